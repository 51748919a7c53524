"""The outcome: reading it, and deciding which class each value is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lrstats import limits
from lrstats.data.columns import Column, Labels, Level, Numbers, Table, code_type
from lrstats.data.labels import (
    as_labels,
    check_spellings,
    only_levels,
    places,
    places_in,
    spelt_like,
    unplaced,
)
from lrstats.errors import DataError, listed, quoted, suggestion
from lrstats.formula.functions import numeric
from lrstats.formula.interpreter import OwnFunctions, blaming, evaluate
from lrstats.formula.tree import Node, Ref, columns_of

_TRUTHS: dict[Any, bool] = {
    **dict.fromkeys((1, "1", "yes", "y", "true"), True),
    **dict.fromkeys((0, -1, "0", "-1", "no", "n", "false"), False),
}
Totals = Mapping[Level, float]


def truth_of(level: Level) -> bool | None:
    """True or False for a value that leaves no doubt which it means."""
    return _TRUTHS.get(_folded(level))


def truths_of(labels: Labels) -> list[bool | None]:
    """What each level means. Codes of 0 and 1 decide, unless their labels contradict them."""
    by_label = [truth_of(level) for level in labels.levels]
    if not labels.numbers:
        return by_label
    by_code = [bool(number) if number in (0, 1) else None for number in labels.numbers]
    if 0 not in labels.numbers and {False, True} <= set(by_label):  # such as 1 for yes and 2 for no
        return by_label
    both = zip(by_label, by_code, strict=True)
    return [code if label in (None, code) else None for label, code in both]


@dataclass(frozen=True)
class ClassChoice:
    """What the user said of the outcome's classes."""

    event: Any = None
    reference: Any = None
    order: Sequence[Any] | None = None


@dataclass(frozen=True)
class Response:
    """How to compute the outcome from a table. With `failures` or `trials` it is a count."""

    name: str
    expression: Node
    failures: Node | None
    trials: str | None
    own: OwnFunctions
    is_share: bool = False  # then it is read as a part of one trial

    @property
    def is_count(self) -> bool:
        return bool(self.failures or self.trials)

    @property
    def columns(self) -> list[str]:
        others = [self.failures, Ref(self.trials) if self.trials else None]
        return columns_of(self.expression, *filter(None, others))

    def read(self, table: Table) -> tuple[Column, Numbers | None]:
        """The outcome, and the number of trials if there is one."""
        outcome = evaluate(self.name, self.expression, table, self.own)
        with blaming(self.name):
            if isinstance(outcome, Numbers) and outcome.values.ndim > 1:
                raise ValueError("an outcome must be one column")
            if self.is_share:
                return Numbers(numeric(outcome)), Numbers(np.ones(len(table)))
            if not self.is_count:
                return outcome, None
            successes = numeric(outcome)
        with blaming(self.trials or self.name):
            second = self.failures or Ref(str(self.trials))
            other = numeric(evaluate(self.name, second, table, self.own))
            if other.ndim > 1:
                raise ValueError("the failures must be one column")
        return Numbers(successes), Numbers(successes + other if self.failures else other)

    def check_counts(self, successes: Column, trials: Numbers, rows: np.ndarray | None) -> None:
        yes, n = (numeric(each)[... if rows is None else rows] for each in (successes, trials))
        if self.is_share:
            for wrong in yes[(yes < 0) | (yes > 1)]:
                raise DataError(
                    f"{self.name} has the value {wrong:g}, and fractional=True needs shares from 0 "
                    f"to 1. For percentages, write I({quoted(self.name)} / 100) ~ ..."
                )
            return
        are_whole = (yes == np.floor(yes)) & (n == np.floor(n)) & (n < np.inf)
        possible = are_whole & (yes >= 0) & (yes <= n)
        if not possible.all():
            row = np.argmin(possible)
            raise DataError(
                f"In {listed(self.columns)}, a row has {yes[row]:g} successes in {n[row]:g} "
                "trials. Both must be whole numbers, with the successes between 0 and the trials. "
                "Give counts, not proportions; for shares with no trials, pass fractional=True."
            )


@dataclass(frozen=True)
class Outcome:
    response: Response
    classes: tuple[Level, ...]  # the reference or the lowest first; of two, the event is second

    @property
    def name(self) -> str:
        return self.response.name

    def encode(self, table: Table) -> tuple[np.ndarray, np.ndarray | None]:
        """Each row's class, -1 if missing; or its successes and trials."""
        column, trials = self.response.read(table)
        if trials is not None:
            return numeric(column), trials.values
        labels = spelt_like(as_labels(column), self.classes)
        labels.refuse_if_doubted()
        if labels.levels == self.classes:
            return labels.codes, None
        found = self.classes_of(labels.levels)
        if labels.numbers:  # to a labelled outcome 0 is a code, and does not mean no
            exact = zip(labels.levels, found, places(labels.levels, self.classes), strict=True)
            found = [at if isinstance(level, str | bool) else code for level, at, code in exact]
        if -1 in found and (odd := unplaced(labels, found)):
            raise DataError(
                f"The outcome {self.name} has {listed(odd)}, where the fit had "
                f"{listed(map(repr, self.classes))}. Code it the same way."
            )
        return labels.spread(found, -1, code_type(len(self.classes))), None

    def classes_of(self, levels: Sequence[Level]) -> list[int]:
        """The class of each value, in whatever way it is spelt; -1 if it has none."""
        meanings = {_meaning(level): place for place, level in enumerate(self.classes)}
        found = zip(levels, places(levels, self.classes), strict=True)
        return [meanings.get(_meaning(level), -1) if at < 0 else at for level, at in found]


def two_classes(name: str, labels: Labels, totals: Totals, choice: ClassChoice) -> list[Level]:
    levels = _occurring(labels, totals)
    have_one_meaning = len({_meaning(level) for level in levels}) == 1
    if len(levels) > 2 or (have_one_meaning and not labels.declared):
        levels = _one_spelling_each(levels, totals)
    _check_varies(name, levels)
    if len(levels) > 2:
        raise DataError(
            f"The outcome {name} has {len(levels):,} values ({listed(map(repr, levels))}), and "
            f"this model needs two. Recode it, as in I({name} == {levels[-1]!r}) ~ ...; for counts "
            "pass trials=; for shares from 0 to 1 pass fractional=True; for more classes use "
            "mlogit or ologit."
        )
    if choice.event is not None:
        place = _chosen("event", choice.event, name, only_levels(labels, levels))
        return [levels[1 - place], levels[place]]
    truths = truths_of(only_levels(labels, levels))
    if set(truths) == {False, True}:
        return levels if truths[1] else levels[::-1]
    if labels.ordered:
        return levels
    raise DataError(
        f"The outcome {name} has the values {levels[0]!r} and {levels[1]!r}. Say which one is "
        f"modelled, as event={levels[1]!r} or event={levels[0]!r}: a guess could flip every sign."
    )


def unordered_classes(
    name: str, labels: Labels, totals: Totals, choice: ClassChoice
) -> list[Level]:
    levels = _several(name, labels, totals, limits.UNORDERED_CLASSES)
    if choice.reference is not None:
        levels.insert(
            0,
            levels.pop(_chosen("reference", choice.reference, name, only_levels(labels, levels))),
        )
    return levels


def ordered_classes(name: str, labels: Labels, totals: Totals, choice: ClassChoice) -> list[Level]:
    levels = _several(name, labels, totals, limits.ORDERED_CLASSES)
    if choice.order is None:
        if labels.numbers:
            codes = only_levels(labels, levels).numbers or ()
            return [levels[place] for place in np.argsort(codes)]
        if labels.ordered or not any(isinstance(level, str) for level in levels):
            return levels
        raise DataError(
            f"The outcome {name} is text, so its order is not known. Pass order= with its values "
            f"({listed(map(repr, levels))}) from lowest to highest, or make it an ordered "
            "categorical."
        )
    order = stated_order(labels, choice)
    ranks = places(levels, order)
    if -1 in ranks or len(set(order)) < len(order):
        raise DataError(
            f"order= must list each value of {name} once, lowest first. They are "
            f"{listed(map(repr, levels), 20)}."
        )
    return [levels[place] for place in np.argsort(ranks)]


def stated_order(labels: Labels, choice: ClassChoice) -> list[Level]:
    """What order= lists, with labels in place of codes."""
    order = np.array(choice.order, object).ravel().tolist()  # from a list, an array or a Series
    if not labels.numbers:
        return list(order)
    found = zip(order, places_in(order, labels), strict=True)
    return [value if at < 0 else labels.levels[at] for value, at in found]


def _occurring(labels: Labels, totals: Totals) -> list[Level]:
    labels.refuse_if_doubted()
    return [level for level in labels.levels if totals.get(level)]


def _several(name: str, labels: Labels, totals: Totals, most: int) -> list[Level]:
    levels = _occurring(labels, totals)
    if not labels.declared:
        if all(isinstance(level, str) and truth_of(level) is not None for level in levels):
            levels = _one_spelling_each(levels, totals)
        check_spellings(levels, name)
    _check_varies(name, levels)
    if len(levels) > most:
        raise DataError(
            f"The outcome {name} has {len(levels):,} values; the limit for this model is {most:,}. "
            "Round it, or merge its rare classes."
        )
    return levels


def _one_spelling_each(levels: Sequence[Level], totals: Totals) -> list[Level]:
    """Yes, yes and YES are one class, under the commonest spelling."""
    spellings: dict[Any, list[Level]] = {}
    for level in levels:
        spellings.setdefault(_meaning(level), []).append(level)
    return [max(group, key=totals.__getitem__) for group in spellings.values()]


def _chosen(keyword: str, value: Any, name: str, labels: Labels) -> int:
    levels = labels.levels
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Level):
        folded = replace(labels, levels=tuple(map(_folded, levels)))
        for (place,) in (places_in([value], labels), places_in([_folded(value)], folded)):
            if place >= 0:
                return place
    raise DataError(f"{keyword}={value!r} is not a value of {name}. {suggestion(value, levels)}")


def _check_varies(name: str, levels: Sequence[Level]) -> None:
    if len(levels) < 2:
        raise DataError(
            f"The outcome {name} is {levels[0]!r} in every row used, so there is nothing to "
            "explain. Check its coding, and which rows were dropped."
        )


def _folded(level: Level) -> Level:
    return level.strip().casefold() if isinstance(level, str) else level


def _meaning(level: Level) -> Any:
    """Words for yes and no are known by their sense. Numbers stay apart: -1 is not 0."""
    folded = _folded(level)
    return _TRUTHS.get(folded, folded) if isinstance(folded, str) and folded.isalpha() else folded
