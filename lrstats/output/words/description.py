"""What was modelled, on which rows, and how its errors and intervals were found."""

import math
from collections.abc import Sequence

from lrstats.effects.comparisons import Effect
from lrstats.effects.counts import TOTAL, class_counts
from lrstats.effects.subjects import subjects_of
from lrstats.effects.variables import featured_variables, variables
from lrstats.errors import listed, quoted
from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output.rounding import counted
from lrstats.output.words import absences
from lrstats.output.words.naming import Naming, equation


def model_name(model: Model, outcome: str = "") -> str:
    return model.family.title + (outcome and f" of {outcome}") + model.wording.title


def facts(model: Model, naming: Naming | None = None) -> list[tuple[str, str]]:
    """With a `naming` they are for a paper's reader, and so have no formula."""
    formula, naming = "" if naming else model.formula, naming or Naming(model)
    roles, tally = model.roles, model.tally
    used = f"{tally.nobs:,}" + (f" in {counted(tally.sets, 'matched set')}" if tally.sets else "")
    gaps = listed(f"{naming(name)} ({count:,})" for name, count in tally.missing.items())
    weights = {"frequency": roles.freq_weights, "sampling": roles.sampling_weights}
    kind = "Event" if model.family.has_one_prediction else "Classes"
    items = {
        "Model": model_name(model),
        "Formula": formula,
        "Outcome" if model.family.has_shares else kind: outcome(naming),
        "Unequal slopes": listed(map(naming.term, model.family.unequal_terms)),
        "Rows used": used
        + (f", of the subpopulation {naming(roles.subpop)}" if roles.subpop else ""),
        "Rows dropped": f"{tally.dropped:,}, for missing values in {gaps}" if tally.dropped else "",
        "Weights": ", ".join(f"{naming(name)} ({kind})" for kind, name in weights.items() if name),
        "Offset": listed(map(naming, model.design.offsets)),
    }
    return [(label, text) for label, text in items.items() if text]


def outcome(naming: Naming) -> str:
    """With counts that take no account of sampling weights."""
    model = naming.model
    name, (counts,) = naming(model.outcome.name), class_counts(model)[TOTAL]
    classes = list(map(naming.outcome_class, model.outcome.classes))
    if model.family.has_shares:
        mean = model.tally.class_totals[1] / sum(model.tally.class_totals)
        weighted = "weighted " if model.roles.sampling_weights else ""
        return f"{name}, a share ({weighted}mean {mean:.3g} in {counts.sum():,} rows)"
    if model.family.has_one_prediction:
        share = f"{counts[1]:,} of {counts.sum():,}"
        if model.outcome.response.is_count:
            return f"{naming.event()} ({share} trials)"
        return f"{equation(name, classes[1])} ({share} rows), against {classes[0]}"
    sizes = [f"{level} ({count:,})" for level, count in zip(classes, counts, strict=True)]
    if model.has("ordered"):
        return f"{name}, from lowest to highest: {listed(sizes, 12)}"
    return f"{name} = {listed(sizes[1:], 12)}, each against {sizes[0]}"


def errors(model: Model) -> str:
    """Completes "Standard errors are ..."."""
    if model.estimator.intervals == "profile":
        return "from the inverse Fisher information"
    return model.variance.wording(model.roles, model.uncertainty)


def intervals(model: Model) -> str:
    """Completes "Intervals and p-values are ..."."""
    if model.estimator.intervals == "profile":
        return f"from the {model.wording.qualifier}profile likelihood"
    df = model.uncertainty.df
    return "Wald" if df is None else f"Wald, from t on {counted(df, 'degree')} of freedom"


def effect_notes(naming: Naming, found: Sequence[Effect]) -> list[str]:
    """What a reader needs to know to read a table of these effects."""
    model, scale = naming.model, naming.scale
    ratios = [ratio for effect in found for ratio in effect.ratios]
    approximate = dict.fromkeys(r.comparison.subject.name for r in ratios if r.is_wald_under_firth)
    notes, shapes = [], {effect.subject.shape for effect in found}
    if scale.is_marginal and model.design.random:
        notes.append("These are averaged over the random effects, so they are for the population.")
    elif model.wording.note:
        notes.append(model.wording.note)
    if scale.is_marginal:
        notes.append(f"{scale.plural.capitalize()} are standardised to the rows analysed.")
        if "line" in shapes:
            notes[-1] += " For a numeric variable, this is its average slope."
    if model.has("ordered") and not scale.is_marginal:
        notes.append(
            f"{scale.one.capitalize()} above {scale.null} means higher classes of the outcome."
        )
    if model.family.unequal_terms and not scale.is_marginal:
        notes.append(f"A term with unequal slopes has {scale.one} at each cutpoint.")
    if model.family.has_shares and scale.is_ratio and not scale.is_marginal:
        notes.append("The odds of a share are its mean divided by 1 minus its mean.")
    if "curve" in shapes:
        notes.append(
            f"For a {'numeric variable' if scale.is_marginal else 'curve'}, the upper and lower "
            "quartiles are compared or, where those are equal, the highest and lowest values."
        )
        if any(effect.tests for effect in found):
            notes[-1] += (
                " The p-values under it are from Wald tests of the whole curve, with its "
                "interactions."
            )
    if "missing" in shapes:
        notes.append("A missing value is compared with the median of the known ones.")
    if any(ratio.comparison.subgroup for ratio in ratios):
        notes.append(
            f"A variable in an interaction has {scale.one} for each subgroup, and none overall."
        )
    if approximate:
        notes.append(
            f"For {listed(map(naming, approximate))}, a comparison that spans several coefficients "
            "has a Wald interval and p-value."
        )
    has_dash = any(math.isfinite(ratio.estimate) and math.isnan(ratio.lower) for ratio in ratios)
    if has_dash and scale.has_intervals:
        cause = absences.no_mean_error if scale.is_marginal else absences.no_error
        notes.append(f"A dash marks an estimate with no interval, as {cause(model)}.")
    return notes


def featured_notes(model: Model, is_brief: bool) -> list[str]:
    """For a table that leaves out some of a penalised fit's many terms."""
    shown, kept = model.featured(is_brief), model.featured(is_brief=False)
    if shown is None or kept is None or len(shown) == len(model.design.effects):
        return []
    if len(shown) < len(kept):
        return [f"Only the {len(shown)} largest of the {len(kept):,} terms kept are shown."]
    gone = len(model.design.effects) - len(kept)
    return [f"Terms that the penalty left out ({gone:,}) are not shown."]


def hints(model: Model) -> list[doc.Element]:
    """Codes such as 1, 2, 3 are often classes that were meant to be a factor."""
    known, shown = variables(model), set(featured_variables(model, is_brief=True))
    lines = (each.name for each in subjects_of(model) if each.shape == "line" and not each.factor)
    return [
        doc.Paragraph(_hint(name, known[name].levels))
        for name in lines
        if name in shown
        and len(known[name].levels) > 1
        and any(factor.is_plain_number for factor in model.design.factors_with(name))
    ]


def _hint(name: str, values: Sequence[object]) -> str:
    term = f"C({quoted(name)})"
    return (
        f"Hint: {name} has only the values {listed(values)}, and is fitted as a straight line. "
        f"If they are codes for classes, write {term}."
    )
