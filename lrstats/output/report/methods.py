"""The methods paragraph, to paste into a paper."""

from collections.abc import Sequence

from lrstats.effects.comparisons import Models
from lrstats.effects.curves import knots_of
from lrstats.effects.subjects import Subject, amount, subjects_of
from lrstats.effects.variables import variable_design
from lrstats.errors import listed
from lrstats.formula.factors import Factor
from lrstats.formula.tree import Call
from lrstats.output.rounding import counted
from lrstats.output.words import description, imputed
from lrstats.output.words.naming import Naming
from lrstats.version import __version__

_SPLINES = {
    "rcs basis": "restricted cubic spline",
    "ns basis": "natural cubic spline",
    "bs basis": "B-spline",
    "cr basis": "cubic regression spline",
}


def methods(models: Models, naming: Naming, checks: Sequence[str]) -> str:
    """`checks` are sentences about the tests and measures that the report holds."""
    model = _model(naming, subjects_of(naming.model))
    filling = imputed.imputation_method(models, naming) if len(models) > 1 else []
    parts = [*model, *_rows(naming, len(models) > 1), *filling]
    parts += [*_estimation(naming, len(models) > 1), *checks]
    return " ".join([*parts, f"The analysis used lrstats {__version__} for Python."])


def _model(naming: Naming, subjects: Sequence[Subject]) -> list[str]:
    model, design = naming.model, variable_design(naming.model)
    title = model.family.title
    predictors = listed(dict.fromkeys(map(naming.subject, subjects)), 40) or "no predictors"
    outcome = naming.event() if model.family.has_one_prediction else naming(model.outcome.name)
    parts = [f"We used {title[0].lower()}{title[1:]} to relate {outcome} to {predictors}."]
    if model.family.has_effects_by_class:
        parts.append(
            f"Each class was compared with {naming.outcome_class(model.outcome.classes[0])}."
        )
    if unequal := listed(map(naming.term, model.family.unequal_terms)):
        parts.append(f"The slopes of {unequal} were free to differ between cutpoints.")
    for each in subjects:
        if each.shape == "log":
            parts.append(f"We modelled {naming.subject(each)} on a logarithmic scale.")
        elif each.shape == "curve":
            forms = listed(_form(naming, factor) for factor in design.factors_with(each.name))
            parts.append(f"We modelled {naming.subject(each)} with {forms}.")
    by_column = {name: naming.subject(each) for each in subjects for name in each.columns}
    products = dict.fromkeys(
        " by ".join(dict.fromkeys(by_column[name] for name in design.variables_of(term)))
        for term in design.effects
        if len(term.factors) > 1
    )
    if products:
        parts.append(f"The model included the interaction of {listed(products, 20)}.")
    if design.offsets:
        parts.append(f"It had the offset {listed(map(naming, design.offsets))}.")
    if not design.has_intercept:
        parts.append("It had no intercept.")
    return parts


def _form(naming: Naming, factor: Factor) -> str:
    """A spline by its name and knots; anything else in words."""
    node = factor.expression
    if isinstance(node, Call) and node.function in _SPLINES and (knots := knots_of(factor)):
        return f"a {_SPLINES[node.function]} with knots at {listed(map(amount, knots), 20)}"
    return "a linear term" if factor.is_plain_number else f"the {naming(factor.name)}"


def _rows(naming: Naming, is_pooled: bool) -> list[str]:
    roles, tally = naming.model.roles, naming.model.tally
    text = f"The analysis included {counted(tally.nobs, 'observation')}"
    if tally.sets:
        text += f" in {counted(tally.sets, 'informative matched set')}"
    if roles.subpop:
        text += f" of the subpopulation {naming(roles.subpop)}"
    if tally.dropped:
        text += f", after excluding {tally.dropped:,} with missing values"
        text += " that were not imputed" if is_pooled else " (complete-case analysis)"
    weights = {"frequencies": roles.freq_weights, "sampling weights": roles.sampling_weights}
    return [
        f"{text}.",
        *(f"Rows were weighted by the {k} in {naming(v)}." for k, v in weights.items() if v),
    ]


def _estimation(naming: Naming, is_pooled: bool) -> list[str]:
    model = naming.model
    parts = [f"Coefficients were estimated by {model.wording.method}."]
    if not model.estimate.converged:
        return [*parts, "The fit did not converge, so no inference is reported."]
    parameters = model.parameters
    for marked, fate in (
        (parameters.is_aliased, "Collinearity left no estimate for"),
        (model.is_separated, "Separation left no finite estimate for"),
    ):
        if marked.any():
            names = dict.fromkeys(parameters.names[marked].get_level_values(-1))
            parts.append(f"{fate} {listed(map(naming.coefficient, names))}.")
    parts += model.estimate.extra.methods() if model.estimate.extra else []
    if not model.has("errors"):
        return parts
    intervals = description.intervals(model).replace("Wald", "by Wald's method")
    if is_pooled:
        return [*parts, *imputed.pooling_method(naming)]
    parts += [
        f"Standard errors are {description.errors(model)}.",
        f"Confidence intervals (95%) and two-sided p-values are {intervals}.",
    ]
    if model.uncertainty.df is not None:
        kind = "Hotelling's F" if model.uncertainty.is_hotelling else "F"
        parts.append(f"Joint Wald tests use {kind}.")
    return parts
