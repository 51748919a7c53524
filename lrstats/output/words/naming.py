"""What outcomes, subjects and comparisons are called, with the user's own labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from lrstats.data.columns import Level
from lrstats.effects.comparisons import Effect, Ratio
from lrstats.effects.subjects import (
    Comparison,
    Point,
    Subject,
    amount,
    check_per,
    level_text,
    point_of,
)
from lrstats.effects.variables import variables
from lrstats.errors import LrstatsError, listed
from lrstats.formula.factors import Term
from lrstats.model import Model
from lrstats.output.words.scales import Scale, scale_of
from lrstats.output.words.spoken import spoken
from lrstats.sample.outcome import truth_of

LevelLabels = Mapping[Any, str]
UserLabels = Mapping[str, str | LevelLabels | tuple[str, LevelLabels]] | None
_MOST_HELD = 8
_TRUTHS = {"False": "0", "True": "1"}


def check_wording(models: Sequence[Model], labels: Any, per: Any) -> None:
    """Labels for other columns are allowed, so that one dict can serve a whole study."""
    if not isinstance(labels, Mapping | None) or not all(map(_is_label, (labels or {}).values())):
        raise LrstatsError(
            'labels= takes a dict of text by variable, such as {"age": "Age"}. For levels, write '
            '{"sex": {0: "Male"}} or, with a name too, {"sex": ("Sex", {0: "Male"})}.'
        )
    check_per(models, per)


def _is_label(given: Any) -> bool:
    name, levels = _name_and_levels(given)
    is_named = isinstance(name, str) or isinstance(given, Mapping)
    return is_named and all(isinstance(each, str) for each in levels.values())


def _name_and_levels(given: Any) -> tuple[Any, LevelLabels]:
    match given:
        case Mapping():
            return None, given
        case (name, Mapping() as levels):
            return name, levels
    return given, {}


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
    """The `labels` of a call come before those that the data had."""

    model: Model
    labels: UserLabels = None
    chosen_scale: Scale | None = None

    @property
    def scale(self) -> Scale:
        return self.chosen_scale or scale_of(self.model)

    def __call__(self, name: str) -> str:
        """Of a column or an expression."""
        if name in self._names or name in self._columns:
            return self._names.get(name, name)
        return spoken(name, lambda column: self._names.get(column, column))

    @cached_property
    def _names(self) -> dict[str, str]:
        model = self.model
        given = {key: _name_and_levels(each)[0] for key, each in (self.labels or {}).items()}
        in_data = model.fitted.reader.labels if model.fitted else {}
        return {**in_data, **model.labels, **{key: text for key, text in given.items() if text}}

    @cached_property
    def _columns(self) -> set[str]:
        model = self.model
        roles = set(model.roles.columns) - {model.roles.subpop}
        in_data = model.fitted.reader.names if model.fitted else ()
        return {*model.design.inputs, *model.outcome.response.columns, *roles, *in_data}

    @cached_property
    def _levels(self) -> dict[str, dict[str, str]]:
        """By text. A labelled column's level is found by its code too."""
        found, known = {}, variables(self.model)
        for name, given in (self.labels or {}).items():
            texts = {level_text(key): text for key, text in _name_and_levels(given)[1].items()}
            codes = dict(_TRUTHS)
            if name in known and (numbers := known[name].numbers):
                levels = map(level_text, known[name].order)
                codes = dict(zip(levels, map(level_text, numbers), strict=True))
            found[name] = {own: texts[code] for own, code in codes.items() if code in texts} | texts
        return found

    def level(self, name: str, text: str) -> str:
        return self._levels.get(name, {}).get(text, text)

    def point(self, subject: Subject, point: Point) -> str:
        return self.level(subject.name, point.text) if subject.shape == "levels" else point.text

    def outcome_class(self, level: Level) -> str:
        return self.level(self.model.outcome.name, level_text(level))

    def is_yes_or_no(self, name: str, levels: Sequence[str]) -> bool:
        """Whether its name alone says what is compared. The reference is the first of `levels`."""
        texts = [self.level(name, each) for each in levels]
        return texts in (list(_TRUTHS), list(_TRUTHS.values()))

    def is_flag(self, subject: Subject) -> bool:
        others = (point for point in subject.points if point != subject.reference)
        levels = [point.text for point in (subject.reference, *others)]
        return subject.shape == "levels" and self.is_yes_or_no(subject.name, levels)

    def subject(self, subject: Subject) -> str:
        if subject.factor and subject.factor.name in self._names:
            return self._names[subject.factor.name]
        return self(subject.name)

    def term(self, term: Term) -> str:
        return " by ".join(map(self, term.factors))

    def coefficient(self, name: str) -> str:
        """C(race)[T.2]:age is "Race = 2 by Age"."""

        def words(found: re.Match[str]) -> str:
            factor, suffix = self.model.design.factors[found["factor"]], found["suffix"] or ""
            text, inside = self(factor.name), suffix.strip(".").removeprefix("[").removesuffix("]")
            if suffix and factor.levels and not factor.contrasts:
                level = re.sub(r"^(-?\d+)\.0$", r"\1", inside.removeprefix("T."))
                level = self.level(factor.variables[0], level)
                text = text if level == "True" else equation(text, level)
            elif suffix:
                is_place = not factor.levels and inside.isdecimal()
                text += f", term {int(inside) + 1}" if is_place else f", contrast {inside}"
            return text + (" by " if found["more"] else "")

        return self._factor_pattern.sub(words, name) if self.model.design.factors else name

    @cached_property
    def _factor_pattern(self) -> re.Pattern[str]:
        names = "|".join(map(re.escape, sorted(self.model.design.factors, key=len, reverse=True)))
        suffix = r"(?P<suffix>\[.*?\]|\.\w+|\^\d+)?"
        return re.compile(rf"(?:^|(?<=:))(?P<factor>{names}){suffix}(?:(?P<more>:)|$|(?= @ ))")

    def event(self, outcome: Level | None = None) -> str:
        """What an effect makes more or less likely."""
        model, called = self.model, self.outcome_class
        name, classes = self(model.outcome.name), model.outcome.classes
        if outcome is not None and self.scale.is_marginal:
            return equation(name, called(outcome))
        if model.has("ordered") and outcome is not None:
            return f"{name} above {called(classes[model.family.equation_names().index(outcome)])}"
        if model.has("ordered"):
            return f"a higher class of {name}"
        if model.family.has_shares:
            return f"the share {name}"
        if outcome is not None:
            return f"{equation(name, called(outcome))} rather than {called(classes[0])}"
        if model.outcome.response.is_count:
            return f"a success in {name}"
        return name if truth_of(called(classes[1])) else equation(name, called(classes[1]))

    @property
    def predicted(self) -> str:
        """Goes before "of" and the event."""
        return "mean" if self.model.family.has_shares else "probability"

    def subgroup(self, comparison: Comparison) -> str:
        pairs = comparison.subgroup
        return ", ".join(equation(self.subject(s), self.point(s, at)) for s, at in pairs)

    def held(self, values: Mapping[str, Any]) -> str:
        """Variables with their values; of many, the first few."""
        known = variables(self.model)
        texts = {name: point_of(known[name], at).text for name, at in values.items()}
        told = (equation(self(name), self.level(name, text)) for name, text in texts.items())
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
        first = max(effect.ratios, key=lambda ratio: not ratio.comparison.is_reference)
        if not first.comparison.subgroup and (subject.shape != "levels" or self.is_flag(subject)):
            kind = "" if subject.shape == "levels" else self.change(first.comparison)
            yield Line(
                (*key, kind or "yes"), self.with_change(first.comparison), "plain", first, outcome
            )
            return
        yield Line((*key, ""), name, "group" if outcome is None else "plain")
        for ratio in effect.ratios:
            each = ratio.comparison
            text = self.point(subject, each.point)
            if each.subgroup:
                change = "" if self.is_flag(subject) else f"{self.change(each)} "
                text = f"{change}at {self.subgroup(each)}"
            yield Line(
                (*key, f" {text}" if each.subgroup else f" {each.point.text}"),
                text,
                "level",
                ratio,
                outcome,
            )
        if effect.left_out:
            yield Line((*key, "..."), f"... and {effect.left_out:,} more", "level")

    def with_change(self, comparison: Comparison) -> str:
        """The subject's name, and what is compared unless that goes without saying."""
        name, change = self.subject(comparison.subject), self.change(comparison)
        if change == "per unit" or self.is_flag(comparison.subject):
            return name
        return f"{name}, {change}" if name.endswith(")") else f"{name} ({change})"

    def change(self, comparison: Comparison) -> str:
        subject = comparison.subject
        if subject.shape == "line":
            step = amount(subject.step)
            return f"per {subject.unit}" if step == "1" else f"per {step} {subject.unit}s"
        if subject.shape == "log":
            return "per doubling"
        return " vs ".join(self.point(subject, at) for at in (comparison.point, subject.reference))
