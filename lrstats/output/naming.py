"""What outcomes, subjects and comparisons are called, with the user's own labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lrstats.data.columns import Level
from lrstats.fitting.model import Model
from lrstats.output.ratios import Effect, Ratio
from lrstats.output.rounding import amount
from lrstats.output.subjects import Comparison, Subject, level_text
from lrstats.sample.outcome import truth_of

Labels = Mapping[str, str] | None


class Line(NamedTuple):
    """A row of a table of odds ratios, or of a forest plot. A heading has no ratio."""

    key: tuple[str, str, str]  # outcome, subject and row: alike in models that share the row
    text: str
    kind: Literal["plain", "group", "level"]
    ratio: Ratio | None = None
    outcome: Level | None = None


@dataclass(frozen=True)
class Naming:
    model: Model
    labels: Labels = None

    def __call__(self, name: str) -> str:
        return (self.labels or {}).get(name, name)

    def subject(self, subject: Subject) -> str:
        labels = self.labels or {}
        if subject.factor and subject.factor.name in labels:
            return labels[subject.factor.name]
        return self(subject.name)

    def event(self, outcome: Level | None = None) -> str:
        """What the odds are of."""
        model = self.model
        name, classes = self(model.outcome.name), model.outcome.classes
        if model.has("ordered"):
            return f"a higher class of {name}"
        if outcome is not None:
            return f"{name} = {level_text(outcome)} rather than {level_text(classes[0])}"
        if model.outcome.response.is_count:
            return f"a success in {name}"
        return name if truth_of(classes[1]) else f"{name} = {level_text(classes[1])}"

    def subgroup(self, comparison: Comparison) -> str:
        return ", ".join(f"{self.subject(s)} = {point.text}" for s, point in comparison.subgroup)

    def lines(self, effects: Sequence[Effect]) -> Iterator[Line]:
        outcome = None
        for effect in effects:
            if effect.outcome != outcome:
                outcome = effect.outcome
                yield Line((str(outcome), "", ""), self.event(outcome), "group")
            yield from self._lines(effect)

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
