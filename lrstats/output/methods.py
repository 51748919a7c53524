"""The methods paragraph, to paste into a paper."""

from collections.abc import Sequence

from lrstats.effects.subjects import Subject, amount, level_text
from lrstats.effects.variables import variable_design
from lrstats.errors import listed
from lrstats.formula.factors import Factor
from lrstats.formula.tree import Call, Constant, Ref
from lrstats.output import description
from lrstats.output.naming import Naming, plain
from lrstats.output.rounding import counted
from lrstats.version import __version__

_SPLINES = {"rcs basis": "restricted cubic spline", "ns basis": "natural cubic spline"}


def methods(naming: Naming, subjects: Sequence[Subject], checks: Sequence[str]) -> str:
    """`checks` are sentences about the tests and measures that the report holds."""
    parts = [*_model(naming, subjects), *_rows(naming), *_estimation(naming), *checks]
    return " ".join([*parts, f"The analysis used lrstats {__version__} for Python."])


def _model(naming: Naming, subjects: Sequence[Subject]) -> list[str]:
    model, design = naming.model, variable_design(naming.model)
    title = model.family.title
    predictors = listed(dict.fromkeys(map(naming.subject, subjects)), 40) or "no predictors"
    outcome = naming.event() if model.family.has_one_prediction else naming(model.outcome.name)
    parts = [f"We used {title[0].lower()}{title[1:]} to relate {outcome} to {predictors}."]
    if model.family.has_effects_by_class:
        parts.append(f"Each class was compared with {level_text(model.outcome.classes[0])}.")
    if unequal := listed(plain(term.name) for term in model.family.unequal_terms):
        parts.append(f"The slopes of {unequal} were free to differ between cutpoints.")
    for each in subjects:
        if each.shape in ("curve", "log"):
            forms = listed(map(_form, design.factors_with(each.name)))
            parts.append(f"We modelled {naming.subject(each)} as {forms}.")
    by_column = {name: naming.subject(each) for each in subjects for name in each.columns}
    products = dict.fromkeys(
        " by ".join(dict.fromkeys(by_column[name] for name in design.variables_of(term)))
        for term in design.effects
        if len(term.factors) > 1
    )
    if products:
        parts.append(f"The model included the interaction of {listed(products, 20)}.")
    if design.offsets:
        parts.append(f"It had the offset {listed(map(plain, design.offsets))}.")
    if not design.has_intercept:
        parts.append("It had no intercept.")
    return parts


def _form(factor: Factor) -> str:
    """A spline by its name and knots; anything else by its expression."""
    node = factor.expression
    if not (isinstance(node, Call) and node.function in _SPLINES and isinstance(node.args[0], Ref)):
        return plain(factor.name)
    knots = node.kwargs["knots"]
    assert isinstance(knots, Constant)
    return f"a {_SPLINES[node.function]} with knots at {listed(map(amount, knots.value), 20)}"


def _rows(naming: Naming) -> list[str]:
    roles, tally = naming.model.roles, naming.model.tally
    text = f"The analysis included {counted(tally.nobs, 'observation')}"
    if tally.sets:
        text += f" in {counted(tally.sets, 'informative matched set')}"
    if roles.subpop:
        text += f" of the subpopulation {naming(roles.subpop)}"
    if tally.dropped:
        text += f", after excluding {tally.dropped:,} with missing values (complete-case analysis)"
    weights = {"frequencies": roles.freq_weights, "sampling weights": roles.sampling_weights}
    return [
        f"{text}.",
        *(f"Rows were weighted by the {k} in {naming(v)}." for k, v in weights.items() if v),
    ]


def _estimation(naming: Naming) -> list[str]:
    model = naming.model
    parts = [f"Coefficients were estimated by {model.wording.method}."]
    if not model.estimate.converged:
        return [*parts, "The fit did not converge, so no inference is reported."]
    labels, parameters = model.parameters.labels, model.parameters
    for marked, fate in (
        (parameters.is_aliased, "Collinearity left no estimate for"),
        (model.is_separated, "Separation left no finite estimate for"),
    ):
        if marked.any():
            parts.append(f"{fate} {listed(plain(labels[k]) for k in marked.nonzero()[0])}.")
    parts += model.estimate.extra.methods() if model.estimate.extra else []
    if not model.has("errors"):
        return parts
    intervals = description.intervals(model).replace("Wald", "by Wald's method")
    parts += [
        f"Standard errors are {description.errors(model)}.",
        f"Confidence intervals (95%) and two-sided p-values are {intervals}.",
    ]
    if model.uncertainty.df is not None:
        kind = "Hotelling's F" if model.uncertainty.is_hotelling else "F"
        parts.append(f"Joint Wald tests use {kind}.")
    return parts
