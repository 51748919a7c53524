"""What outcomes, subjects and comparisons are called, with the user's own labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from lrstats.data.columns import Level
from lrstats.effects.comparisons import Effect, Ratio
from lrstats.effects.subjects import Comparison, Subject, amount, check_per, level_text, point_of
from lrstats.effects.variables import variables
from lrstats.errors import LrstatsError, listed
from lrstats.model import Model
from lrstats.output.scales import Scale, scale_of
from lrstats.sample.outcome import truth_of

Labels = Mapping[str, str] | None
_MOST_HELD = 8
_CODE = re.compile(
    r"""  `(?P<name>[^`]*)`
        | \bQ\((?P<quote>['"])(?P<quoted>.*?)(?P=quote)\)
        | (?<![\w.])(?<!\w[ ])I(?=\()                    # but not that of a name, Type I(a)
        | (?P<level>\[(?:[A-Z]\.)?-?\d+)\.0(?=\])""",
    re.VERBOSE,
)


def plain(term: str) -> str:
    """A term for a reader: without backticks or I(), and with the level 2.0 as 2."""
    text = _CODE.sub(lambda found: found["name"] or found["quoted"] or found["level"] or "", term)
    return text[1:-1] if term.startswith("I(") and _is_bracketed(text) else text


def _is_bracketed(text: str) -> bool:
    """Whether the first bracket closes at the very end, unlike that of (a + b):(c + d)."""
    depths = list(accumulate((each == "(") - (each == ")") for each in text))
    return all(depths[:-1]) and text.endswith(")")


def check_wording(models: Sequence[Model], labels: Any, per: Any) -> None:
    """Labels for other columns are allowed, so that one dict can serve a whole study."""
    if not isinstance(labels, Mapping | None) or not all(
        isinstance(each, str) for each in (labels or {}).values()
    ):
        raise LrstatsError('labels= takes a dict of text by variable, such as {"age": "Age"}.')
    check_per(models, per)


def equation(name: str, value: str) -> str:
    """A condition is bracketed, as in (age > 30) = True."""
    return f"({name}) = {value}" if re.search("[<>=]", name) else f"{name} = {value}"


class Line(NamedTuple):
    """A row of a table of effects, or of a forest plot. A heading has no ratio."""

    key: tuple[str, str, str]  # outcome, subject and row: alike in models that share the row
    text: str
    kind: Literal["plain", "group", "level"]
    ratio: Ratio | None = None
    outcome: Level | None = None
    p_value: float | None = None  # of a row that is a test


@dataclass(frozen=True)
class Naming:
    model: Model
    labels: Labels = None

    @property
    def scale(self) -> Scale:
        return scale_of(self.model)

    def __call__(self, name: str) -> str:
        is_column = name in self.model.design.inputs
        return (self.labels or {}).get(name, name if is_column else plain(name))

    def subject(self, subject: Subject) -> str:
        labels = self.labels or {}
        if subject.factor and subject.factor.name in labels:
            return labels[subject.factor.name]
        return self(subject.name)

    def event(self, outcome: Level | None = None) -> str:
        """What an effect makes more or less likely."""
        model = self.model
        name, classes = self(model.outcome.name), model.outcome.classes
        if model.has("ordered") and outcome is not None:
            below = classes[model.family.equation_names().index(outcome)]
            return f"{name} above {level_text(below)}"
        if model.has("ordered"):
            return f"a higher class of {name}"
        if model.family.has_shares:
            return f"the share {name}"
        if outcome is not None:
            return f"{equation(name, level_text(outcome))} rather than {level_text(classes[0])}"
        if model.outcome.response.is_count:
            return f"a success in {name}"
        return name if truth_of(classes[1]) else equation(name, level_text(classes[1]))

    @property
    def predicted(self) -> str:
        """Goes before "of" and the event."""
        return "mean" if self.model.family.has_shares else "probability"

    def subgroup(self, comparison: Comparison) -> str:
        return ", ".join(equation(self.subject(s), at.text) for s, at in comparison.subgroup)

    def held(self, values: Mapping[str, Any]) -> str:
        """Variables with their values; of many, the first few."""
        known = variables(self.model)
        told = (equation(self(name), point_of(known[name], at).text) for name, at in values.items())
        return listed(told, _MOST_HELD)

    def lines(self, effects: Sequence[Effect]) -> Iterator[Line]:
        outcome = None
        for effect in effects:
            if effect.outcome != outcome:
                outcome = effect.outcome
                yield Line((str(outcome), "", ""), self.event(outcome), "group")
            yield from self._lines(effect)
            key = "" if outcome is None else str(outcome), effect.subject.name
            for test, p in effect.tests.items():
                yield Line((*key, test), f"p for {test}", "level", p_value=p)

    def _lines(self, effect: Effect) -> Iterator[Line]:
        subject, outcome = effect.subject, effect.outcome
        name, key = self.subject(subject), ("" if outcome is None else str(outcome), subject.name)
        first = effect.ratios[0]
        if subject.shape != "levels" and not first.comparison.subgroup:
            change = _change(first.comparison)
            text = name if change == "per unit" else f"{name} ({change})"
            yield Line((*key, change), text, "plain", first, outcome)
            return
        yield Line((*key, ""), name, "group" if outcome is None else "plain")
        for ratio in effect.ratios:
            each = ratio.comparison
            text = f"{_change(each)} at {self.subgroup(each)}" if each.subgroup else each.point.text
            yield Line((*key, f" {text}"), text, "level", ratio, outcome)
        if effect.left_out:
            yield Line((*key, "..."), f"... and {effect.left_out:,} more", "level")


def _change(comparison: Comparison) -> str:
    subject = comparison.subject
    if subject.shape == "line":
        step = amount(subject.step)
        return f"per {subject.unit}" if step == "1" else f"per {step} {subject.unit}s"
    if subject.shape == "log":
        return "per doubling"
    return f"{comparison.point.text} vs {subject.reference.text}"
