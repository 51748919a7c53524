"""The functions of a formula that make factors."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lrstats import limits
from lrstats.data.columns import Column, Labels, Level, Numbers, any_missing, code_type
from lrstats.data.labels import as_labels, level_counts, places, places_in, unplaced, with_codebook
from lrstats.errors import listed
from lrstats.formula.tree import Node, call


def categorical(
    column: Column,
    levels: Any = None,
    labels: Any = None,
    ordered: bool = False,
    codebook: Mapping[Level, float] | None = None,
) -> Labels:
    coded = _single(column) if codebook is None else with_codebook(_single(column), codebook)
    if levels is None:
        return replace(coded, declared=True, ordered=ordered or coded.ordered, doubt=None)
    levels = np.array(levels, object).tolist()
    names = levels if labels is None else np.array(labels, object).tolist()
    if len(set(names)) != len(levels):
        raise ValueError("it needs one label for each level, and no two alike")
    if coded.numbers:
        named = zip(levels, places_in(levels, coded), strict=True)
        levels = [level if at < 0 else coded.levels[at] for level, at in named]
    found = places(coded.levels, levels)
    if others := unplaced(coded, found):
        raise ValueError(f"levels= lacks {listed(others)}; list every value, or drop those rows")
    return Labels(coded.spread(found, -1, code_type(len(names))), tuple(names), True, ordered)


def labelled(column: Column, codebook: Mapping[Level, float]) -> Labels:
    """A labelled column of the fit, from new rows that have its labels, its codes or both."""
    coded = with_codebook(_single(column), codebook)
    rows = zip(coded.codebook.items(), level_counts(coded), strict=True)
    if unknown := [repr(level) for (level, number), count in rows if count and math.isnan(number)]:
        known = (f"{label!r} ({number:g})" for label, number in codebook.items())
        raise ValueError(
            f"it has {listed(unknown)}, where the fit had the labels {listed(known, 30)}. Use "
            "those labels or their codes"
        )
    every = dict(codebook) | coded.codebook
    if tuple(every) == coded.levels:
        return coded
    codes = coded.spread(places(coded.levels, list(every)), -1, code_type(len(every)))
    return replace(coded, codes=codes, levels=tuple(every), numbers=tuple(every.values()))


def keeping_codes(expression: Node, labels: Labels) -> Node:
    """A factor's expression, such that new rows may give codes in place of these labels."""
    return call("C", expression, codebook=labels.codebook) if labels.numbers else expression


def interaction(*columns: Column, sep: str = ".", drop: bool = False) -> Labels:
    """R's: the first factor varies fastest. Empty levels get no column, whatever `drop` is."""
    factors = [_single(column) for column in columns]
    sizes = [len(each.levels) for each in factors]
    if math.prod(sizes) > limits.COMBINATIONS:
        raise ValueError(f"it may have at most {limits.COMBINATIONS:,} combinations of levels")
    spelt = ([_as_text(level) for level in each.levels] for each in reversed(factors))
    names = tuple(sep.join(each[::-1]) for each in itertools.product(*spelt))
    if len(set(names)) < len(names):
        raise ValueError(f"two combinations get one name with sep={sep!r}; pass another sep=")
    codes = np.zeros(len(factors[0]), np.int64)
    for each in reversed(factors):
        each.refuse_if_doubted()
        codes = codes * len(each.levels) + each.codes
    codes[any_missing(factors)] = -1
    return Labels(codes.astype(code_type(len(names))), names, declared=True)


def _as_text(level: Level) -> str:
    """2 and 2.0 are spelt alike, since a column's type can change with its missing values."""
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def _single(column: Column) -> Labels:
    if not isinstance(column, Column):
        raise TypeError("it needs a column of the data")
    if isinstance(column, Numbers) and column.values.ndim > 1:
        raise TypeError("it needs a single column")
    return as_labels(column)
