"""The two kinds of column that the rest of the package sees, and a table of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from lrstats.errors import DataError, suggestion

Level = str | bool | int | float
RowChoice = slice | np.ndarray


@dataclass(frozen=True, eq=False)
class Numbers:
    """float64 values, NaN where missing, or integers of any width. Dates are days since 1970.

    A formula's term may have several columns: `values` is then (columns, rows).
    """

    values: np.ndarray
    kind: Literal["real", "whole", "date"] = "real"
    zone: tzinfo | None = None  # of dates, whose days are counted in UTC

    def __len__(self) -> int:
        return self.values.shape[-1]

    def floats(self) -> np.ndarray:
        return self.values.astype(np.float64, copy=False)

    def missing(self) -> np.ndarray:
        if self.values.dtype.kind != "f":
            return np.zeros(len(self), bool)
        gaps = np.isnan(self.values)
        return gaps if gaps.ndim == 1 else gaps.any(axis=0)

    def take(self, rows: RowChoice) -> Self:
        return type(self)(self.values[..., rows], self.kind, self.zone)

    def copy(self) -> Self:
        return type(self)(self.values.copy(), self.kind, self.zone)


@dataclass(frozen=True, eq=False)
class Labels:
    """Signed integer codes into `levels`, -1 where missing.

    Levels are Python scalars, sorted unless `declared`: then the user chose them and their order
    (a categorical, value labels, `C()`). `doubt` is a reader's reason to think that the column was
    not meant as labels, such as one word among numbers. It is raised as a `DataError` when the
    column is used as a number, an outcome, or a predictor without `C()`. `numbers` has, for a
    labelled column of a Stata, SPSS or SAS file, the number that the file stores for each level.
    """

    codes: np.ndarray
    levels: tuple[Level, ...]
    declared: bool = False
    ordered: bool = False
    doubt: str | None = None
    numbers: tuple[float, ...] | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def is_boolean(self) -> bool:
        return bool(self.levels) and all(isinstance(level, bool) for level in self.levels)

    @property
    def codebook(self) -> dict[Level, float]:
        """Each level's stored number; empty unless the column is labelled."""
        return dict(zip(self.levels, self.numbers or (), strict=False))

    def refuse_if_doubted(self) -> None:
        if self.doubt:
            raise DataError(self.doubt)

    def missing(self) -> np.ndarray:
        return self.codes < 0

    def take(self, rows: RowChoice) -> Self:
        return self.with_codes(self.codes[rows])

    def copy(self) -> Self:
        return self.with_codes(self.codes.copy())

    def with_codes(self, codes: np.ndarray) -> Self:
        return type(self)(codes, self.levels, self.declared, self.ordered, self.doubt, self.numbers)

    def spread(self, by_level: Sequence[Any] | np.ndarray, missing: Any, dtype: Any) -> np.ndarray:
        """For each row, its level's entry in `by_level`."""
        return np.array([*by_level, missing], dtype=dtype).take(self.codes)


Column = Numbers | Labels


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length, with the index that results by row will carry."""

    columns: dict[str, Column]
    index: pd.Index

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: RowChoice) -> "Table":
        return Table({name: c.take(rows) for name, c in self.columns.items()}, self.index[rows])


def check_names(wanted: Sequence[str], names: Sequence[str], file: str | None = None) -> None:
    counts, has = Counter(names), f"{file} has" if file else "The data have"
    for name in wanted:
        if not counts[name]:
            raise DataError(f"{has} no column {name!r}. {suggestion(name, names)}")
        if counts[name] > 1:
            raise DataError(f"{has} more than one column named {name!r}. Rename one.")


def any_missing(columns: Iterable[Column]) -> np.ndarray:
    return np.logical_or.reduce([column.missing() for column in columns])


def is_date(column: Column) -> bool:
    return isinstance(column, Numbers) and column.kind == "date"


def code_type(levels: int) -> np.dtype:
    """The narrowest signed integer that holds the codes of so many levels."""
    return np.min_scalar_type(-levels - 1)


def sort_key(level: Level) -> tuple[bool, Any]:
    """Numbers before text, so that mixed levels can be sorted."""
    return isinstance(level, str), level


def sorted_labels(codes: np.ndarray, levels: Sequence[Level]) -> Labels:
    """Labels from codes into unsorted levels. Levels that are equal are merged."""
    ordered = tuple(sorted(set(levels), key=sort_key))
    place = {level: code for code, level in enumerate(ordered)}
    recoded = np.array([*(place[level] for level in levels), -1], dtype=code_type(len(ordered)))
    return Labels(recoded.take(codes), ordered)


def booleans(truth: np.ndarray, missing: np.ndarray | None = None) -> Labels:
    codes = truth.astype(np.int8)
    if missing is not None:
        codes[missing] = -1
    return Labels(codes, (False, True))
