"""Columns used as labels: their levels, their keys, and doubts about them."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Level, code_type, sorted_labels
from lrstats.data.series import as_level, to_series
from lrstats.errors import DataError, listed

_SMALL_RANGE = 64
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([T ].*)?")


def as_labels(column: Column) -> Labels:
    """The column with each value a level. Some levels may not occur."""
    if isinstance(column, Labels):
        return column
    values = column.values
    if values.dtype.kind in "iu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < _SMALL_RANGE:
            # The narrowing may wrap, and the subtraction then wraps back.
            narrow = values.astype(np.int8) - np.asarray(low).astype(np.int8)
            return Labels(narrow, tuple(range(low, high + 1)))
    codes, uniques = pd.factorize(values, sort=True)
    if column.kind == "date":
        moments = to_series(replace(column, values=uniques))
        return sorted_labels(codes, [as_level(moment) for moment in moments])
    if column.kind == "whole" and uniques.dtype.kind == "f":
        _check_digits_kept(uniques, "A column that is used as categories")
        uniques = uniques.astype(np.int64)
    return Labels(codes.astype(code_type(len(uniques))), tuple(uniques.tolist()))


def level_counts(labels: Labels, weights: np.ndarray | None = None) -> np.ndarray:
    """How many rows, or how much weight, each level has."""
    if weights is None and len(labels.levels) <= 4:  # spares a widened copy of the codes
        counts = [np.count_nonzero(labels.codes == code) for code in range(len(labels.levels))]
        return np.array(counts, np.intp)
    codes = np.add(labels.codes, 1, dtype=np.intp)
    return np.bincount(codes, weights, len(labels.levels) + 1)[1:]


def places(values: Sequence[Level], levels: Sequence[Level]) -> list[int]:
    """Where each value stands among `levels`, or -1. The text "2" finds the number 2, and back."""
    exact = {level: place for place, level in enumerate(levels)}
    found = [exact.get(value, -1) for value in values]
    if -1 not in found:
        return found
    spelt = {_spelling(level): place for level, place in exact.items()}
    return [exact[value] if value in exact else spelt.get(_spelling(value), -1) for value in values]


def places_in(values: Sequence[Level], labels: Labels) -> list[int]:
    """Where each value stands among a column's levels, or -1. A number is a label's code."""
    found = places(values, labels.levels)
    if not labels.numbers:
        return found
    both = zip(values, found, places(values, labels.numbers), strict=True)
    return [
        by_label if isinstance(v, str) and by_label >= 0 else code for v, by_label, code in both
    ]


def unplaced(labels: Labels, found: Iterable[int]) -> list[str]:
    """For a message: the levels that occur, and whose place was not `found`."""
    rows = zip(labels.levels, found, level_counts(labels), strict=True)
    return [repr(level) for level, place, count in rows if place < 0 and count]


def is_word(level: Level) -> bool:
    """Whether it is text that no number could be equal to."""
    return (
        isinstance(level, str)
        and not _NUMBER.fullmatch(level)
        and _spelling(level) not in ("true", "false")
    )


def spelt_like(labels: Labels, known: Sequence[Level]) -> Labels:
    """A labelled column by its codes, where the fit knew only numbers."""
    if not labels.numbers or any(isinstance(level, str) for level in known):
        return labels
    return replace(labels, levels=labels.numbers)


def only_levels(labels: Labels, levels: Sequence[Level]) -> Labels:
    """A column without rows that has these of the levels, with their codes."""
    numbers = labels.numbers and tuple(labels.numbers[at] for at in places(levels, labels.levels))
    return replace(labels, codes=labels.codes[:0], levels=tuple(levels), numbers=numbers)


def with_codebook(labels: Labels, codebook: Mapping[Level, float]) -> Labels:
    """Labels, codes or both, as the labels and codes of the fit.

    A label decides, since two files may number the same labels differently. One that the fit did
    not have keeps its own code if that is free, and otherwise has NaN.
    """
    names = {number: label for label, number in codebook.items()}
    own_numbers = labels.numbers or (math.nan,) * len(labels.levels)
    entries: list[tuple[Level, float]] = []
    for level, number in zip(labels.levels, own_numbers, strict=True):
        code = level if labels.numbers else _spelling(level)
        if isinstance(level, str) and level in codebook:
            entries.append((level, codebook[level]))
        elif isinstance(code, str):
            entries.append((level, math.nan if number in names else number))
        else:
            entries.append((names.get(code, level), code))
    merged = dict(entries)
    codes = labels.codes
    if len(merged) < len(entries):  # a label in some rows, and its code in others
        found = places([level for level, _ in entries], list(merged))
        codes = labels.spread(found, -1, codes.dtype)
    return Labels(codes, tuple(merged), True, labels.ordered, numbers=tuple(merged.values()))


def keys(column: Column, name: str) -> np.ndarray:
    """For each row an integer that stands for its value, the same in every partition."""
    if isinstance(column, Labels):
        # A batch lists the levels of all the rows, which may be far more than it has.
        codes, present = pd.factorize(column.codes)
        texts = np.array(
            [repr(column.levels[k]) if k >= 0 else "" for k in present.tolist()], object
        )
        return pd.util.hash_array(texts, categorize=False).view(np.int64).take(codes)
    values = column.values
    if values.dtype.kind in "iu":
        return values.astype(np.int64, copy=False)
    _check_digits_kept(values, f"Column {name!r}")
    whole = values.astype(np.int64)
    return np.where(whole == values, whole, values.view(np.int64))


def bits(column: Column) -> np.ndarray:
    """For each row an integer that changes when its value does."""
    if isinstance(column, Labels) or column.values.dtype.kind in "iu":
        return keys(column, "")
    return column.values.view(np.int64)


def joint_keys(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Keys for pairs of keys."""
    return pd.util.hash_array(outer).view(np.int64) + inner


def check_meant_as_labels(levels: Sequence[Level], name: str) -> None:
    """Refuse text that is really numbers or dates, or has one level spelt in two ways."""
    words = [level for level in levels if isinstance(level, str)]
    keep = f"or write C({name}) if each is a category of its own."
    numbers = [word for word in words if _NUMBER.fullmatch(word)]
    if numbers and (numbers == words or len(numbers) >= max(5, 0.75 * len(words))):
        strays = listed((repr(word) for word in words if not _NUMBER.fullmatch(word)), 3)
        found = f"and also {strays}. Correct those cells" if strays else f"such as {numbers[0]!r}"
        raise DataError(
            f"Column {name!r} holds numbers stored as text, {found}. Convert them with "
            f"pandas.to_numeric, {keep}"
        )
    if 2 * sum(bool(_DATE.fullmatch(word)) for word in words) > len(words):
        raise DataError(
            f"Column {name!r} holds dates stored as text, such as {words[0]!r}. Convert them with "
            f"pandas.to_datetime, {keep}"
        )
    check_spellings(words, name)


def check_spellings(levels: Sequence[Level], name: str) -> None:
    spellings = defaultdict(list)
    for level in levels:
        plain = unicodedata.normalize("NFKC", str(level)).strip().casefold()
        spellings[plain.removesuffix(".") or plain].append(level)
    if twins := [" / ".join(map(repr, group)) for group in spellings.values() if len(group) > 1]:
        raise DataError(
            f"Column {name!r} has levels that differ only in letter case, spaces or a full stop: "
            f"{listed(twins)}. Give them one spelling, or write C({name}) to keep them apart."
        )


def _check_digits_kept(floats: np.ndarray, subject: str) -> None:
    if (largest := np.nanmax(np.abs(floats), initial=0)) > 2**53:
        raise DataError(
            f"{subject} holds numbers too long to keep all their digits, such as {largest:g}, so "
            "different groups could merge. Store it as text."
        )


def _spelling(level: Level) -> str | float:
    if isinstance(level, str) and _NUMBER.fullmatch(level) and "," not in level:
        return float(level)
    if isinstance(level, bool) or str(level).casefold() in ("true", "false"):
        return str(level).casefold()
    return level
