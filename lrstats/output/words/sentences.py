"""Each effect as a plain sentence, worded as an association."""

from collections.abc import Mapping

import numpy as np

from lrstats.data.columns import Level
from lrstats.effects.comparisons import Effect, Models, Ratio, effects
from lrstats.effects.counts import class_counts
from lrstats.effects.subjects import Comparison, Subject, amount, counted_at
from lrstats.effects.variables import variables
from lrstats.model import Model
from lrstats.output import rounding
from lrstats.output.words import absences
from lrstats.output.words.naming import Naming, UserLabels, check_wording, equation


def interpret(
    models: Models, alpha: float, labels: UserLabels, per: Mapping[str, float] | None
) -> list[str]:
    model = models[0]
    model.require("interpret()", "estimates")
    check_wording([model], labels, per)
    return sentences(Naming(model, labels), effects(models, alpha, per), alpha)


def sentences(
    naming: Naming, found: list[Effect], alpha: float, as_results: bool = False
) -> list[str]:
    """For a student, who wants the log-odds; or `as_results`, the way that a paper has them."""
    if not found and naming.model.design.effects:
        return ["The penalty left out every term, so the model describes no association."]
    if not found:
        return ["The model has no predictors, so it describes no association."]
    subjects, told = len({tuple(effect.subject.columns) for effect in found}), []
    for effect in found:
        ratios = [ratio for ratio in effect.ratios if not ratio.comparison.is_reference]
        for ratio in ratios:
            is_usual = np.isfinite([ratio.estimate, ratio.lower]).all() and ratio.estimate != 0
            word = _result if as_results and is_usual and naming.scale.has_intervals else _sentence
            adjusted = subjects > 1 + len(ratio.comparison.subgroup)
            told.append(word(naming, effect, ratio, alpha, adjusted))
        tests = [
            f"{rounding.p_statement(p)} for {test}"
            for test, p in effect.tests.items()
            if not np.isnan(p)
        ]
        if tests and ratios:
            told[-1] += f" Over the whole curve, {' and '.join(tests)}."
    return told


def _result(naming: Naming, effect: Effect, ratio: Ratio, alpha: float, adjusted: bool) -> str:
    comparison, scale, subject = ratio.comparison, naming.scale, effect.subject
    name, is_clear = naming.subject(subject), not ratio.lower <= 0 <= ratio.upper
    direction = "higher" if ratio.estimate > 0 else "lower"
    noun = f"{'odds' if scale.is_ratio else naming.predicted} of {naming.event(effect.outcome)}"
    is_per = subject.shape in ("line", "log")
    if subject.shape == "curve":
        value, reference = comparison.point.text, subject.reference.text
        verb = f"{'were' if scale.is_ratio else 'was'} {direction}"
        verb, than = (verb, "than at") if is_clear else ("did not clearly differ", "and at")
        claim = f"the {noun} {verb} with {name} at {value} {than} {reference}"
    else:
        article = "" if scale.is_ratio else "a "
        claim = f"{name if is_per else naming.with_change(comparison)} was "
        claim += (
            f"associated with {article}{direction} {noun}"
            if is_clear
            else f"not clearly associated with the {noun}"
        )
    estimate, lower, upper = scale.numbers(ratio.estimate, ratio.lower, ratio.upper)
    measure = f"{'adjusted ' if adjusted else ''}{scale.abbreviation or scale.name} {estimate}"
    measure += f" {naming.change(comparison)}" if is_per else ""
    numbers = f"{measure}, {_interval_name(ratio, alpha)} {lower} to {upper}"
    text = ", ".join([*_settings(naming, comparison), claim])
    return f"{_capitalised(text)} ({numbers}; {rounding.p_statement(ratio.p_value)})."


def _capitalised(text: str) -> str:
    """Unless it begins with a word such as pH."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def _settings(naming: Naming, comparison: Comparison) -> list[str]:
    settings = ["within a matched set"] if naming.model.roles.groups else []
    settings += filter(None, [naming.model.wording.setting])
    return settings + ([f"where {naming.subgroup(comparison)}"] if comparison.subgroup else [])


def _interval_name(ratio: Ratio, alpha: float) -> str:
    return f"{rounding.confidence(alpha)} {'Wald CI' if ratio.is_wald_under_firth else 'CI'}"


def _sentence(naming: Naming, effect: Effect, ratio: Ratio, alpha: float, adjusted: bool) -> str:
    comparison, event = ratio.comparison, naming.event(effect.outcome)
    lead = _capitalised(", ".join([*_settings(naming, comparison), _change(naming, comparison)]))
    if np.isnan(ratio.estimate):
        is_separated = naming.model.estimate.limit is not None
        causes = ["aliasing"] if naming.model.basis.relations else []
        causes += ["separation"] if is_separated else []
        cause = " or ".join(causes) or "an undefined term"
        sizes = _sizes(naming, comparison) if is_separated else ""
        return f"{lead} has no estimate for {event}, because of {cause}.{sizes}"
    if ratio.estimate == 0 and not naming.scale.has_intervals:
        return f"{lead} makes no difference in this model of {event}: the penalty left it out."
    if np.isinf(ratio.estimate):
        return (
            f"{lead} has {naming.scale.one} of {naming.scale.limit(ratio.estimate)} for {event}, "
            "which is not an estimate of size: separation leaves no finite estimate."
            f"{_sizes(naming, comparison)}"
        )
    estimate, lower, upper = naming.scale.numbers(ratio.estimate, ratio.lower, ratio.upper)
    predictor = _predictor(naming, event, effect.outcome)
    if naming.scale.is_ratio:
        change = (
            f"{'rise' if ratio.estimate > 0 else 'fall'} of {rounding.number(abs(ratio.estimate))} "
            f"in {predictor}, which multiplies the odds by {estimate}"
        )
    else:  # signed, as its interval is
        change = f"change of {estimate} in {predictor}"
    doubt = (
        f"{_interval_name(ratio, alpha)} {lower} to {upper}; {rounding.p_statement(ratio.p_value)}"
    )
    if not naming.scale.has_intervals:
        doubt = "as shrunk by the penalty"
    elif np.isnan(ratio.lower):
        doubt = f"no interval, as {absences.no_error(naming.model)}"
    elif np.isnan(ratio.p_value):
        doubt = "no interval"
    return (
        f"{lead} is associated with a {change} ({doubt})"
        f"{', other variables being equal' if adjusted else ''}."
    )


def _predictor(naming: Naming, event: str, cut: Level | None) -> str:
    """Of ordered classes, the link is of the lower ones, and need not hold for the higher."""
    model = naming.model
    if model.has("ordered") and not model.has("odds"):
        at = "" if cut is None else f" at the cutpoint {cut}"
        return f"{naming(model.outcome.name)}, on its latent {model.family.link.scale} scale{at}"
    return f"the {model.family.link.scale} of {event}"


def _sizes(naming: Naming, comparison: Comparison) -> str:
    """Of both levels, as either may be the one that is separated."""
    model = naming.model
    subject, counts, told = comparison.subject, class_counts(model), []
    noun = "trial" if model.outcome.response.is_count else "row"
    for point in (comparison.point, subject.reference):
        if not (found := counted_at(model, subject, point)):
            return ""
        factor, place = found
        size = counts[factor][place].sum()
        told.append(f"level {naming.point(subject, point)} has {rounding.counted(size, noun)}")
    lead = "Over all subgroups," if comparison.subgroup else "The"
    return f" {lead} {' and '.join(told)}."


def _two_codes(model: Model, subject: Subject) -> tuple[str, str] | None:
    """The higher and lower value of a number that has just two, one step apart."""
    if subject.shape != "line" or subject.factor or subject.unit != "unit":
        return None
    each = variables(model)[subject.name]
    is_one_step = len(each.levels) == 2 and each.high - each.low == subject.step
    return (str(each.levels[1]), str(each.levels[0])) if is_one_step else None


def _change(naming: Naming, comparison: Comparison) -> str:
    subject = comparison.subject
    name, step = naming.subject(subject), amount(subject.step)
    value, reference = (naming.point(subject, at) for at in (comparison.point, subject.reference))
    if codes := _two_codes(naming.model, subject):
        value, reference = (naming.level(subject.name, code) for code in codes)
    if codes or subject.shape == "levels":
        return f"having {equation(name, value)} rather than {reference}"
    if subject.shape == "missing":
        return f"having {name} missing rather than at {reference}"
    if subject.shape == "curve":
        return f"on its curve, {name} at {value} rather than {reference}"
    if subject.shape == "log":
        return f"each doubling of {name}"
    units = subject.unit if step == "1" else f"{step} {subject.unit}s"
    return f"each extra {units} of {name}"
