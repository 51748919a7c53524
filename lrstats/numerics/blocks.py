"""The two kinds of block that a `Matrix` sums: numbers, and a factor's codes.

Products use np.dot, since @ holds the interpreter's lock whenever its result is small.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lrstats.engine.threads import in_order

RowScale = np.ndarray | float | None  # a multiplier for each row
_WIDE = 2_000  # columns


@dataclass(frozen=True, eq=False)
class Dense:
    columns: np.ndarray
    values: np.ndarray  # (columns, rows)
    scale: RowScale = None

    def lookup(self, coefficients: np.ndarray) -> np.ndarray:
        """(..., columns) -> (..., rows), without the scale."""
        return np.dot(coefficients, self.values)

    def total(self, by_row: np.ndarray) -> np.ndarray:
        """(..., rows) -> (..., columns), without the scale."""
        if by_row.ndim == 1 or len(self.values) < _WIDE:
            return np.dot(by_row, self.values.T)
        # Wide data are a single batch, so the threads share the columns.
        halves = in_order(lambda half: np.dot(half, by_row.T), np.array_split(self.values, 2))
        return np.concatenate(list(halves)).T

    def toarray(self) -> np.ndarray:
        return self.values

    def take(self, rows: Any) -> "Dense":
        values = self.values[:, rows] if isinstance(rows, slice) else self.values.take(rows, axis=1)
        return Dense(self.columns, values, _take(self.scale, rows))

    def squared(self) -> "Dense":
        return Dense(self.columns, self.values**2, times(self.scale, self.scale))


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row lies in one cell: a level, or a combination of levels.

    Row i is `table[codes[i]]`. With no table, it is 1 in column `columns[codes[i]]`.
    """

    columns: np.ndarray
    codes: np.ndarray
    table: np.ndarray | None = None  # (cells, columns)
    scale: RowScale = None

    @property
    def size(self) -> int:
        return len(self.columns if self.table is None else self.table)

    def by_cell(self, by_column: np.ndarray) -> np.ndarray:
        return by_column if self.table is None else by_column @ self.table.T

    def by_column(self, by_cell: np.ndarray) -> np.ndarray:
        return by_cell if self.table is None else by_cell @ self.table

    def lookup(self, coefficients: np.ndarray) -> np.ndarray:
        return self.by_cell(coefficients).take(self.codes, axis=-1, mode="wrap")

    def total(self, by_row: np.ndarray) -> np.ndarray:
        if by_row.ndim == 1:
            return self.by_column(np.bincount(self.codes, by_row, self.size))
        return self.by_column(np.array([np.bincount(self.codes, row, self.size) for row in by_row]))

    def toarray(self) -> np.ndarray:
        assert self.table is not None
        return self.table.T.take(self.codes, axis=1, mode="wrap")

    def take(self, rows: Any) -> "Cells":
        return Cells(self.columns, self.codes[rows], self.table, _take(self.scale, rows))

    def squared(self) -> "Cells":
        table, scale = times(self.table, self.table), times(self.scale, self.scale)
        return Cells(self.columns, self.codes, table, scale)


Block = Dense | Cells


def joined_rows(blocks: Sequence[Any]) -> Block:
    first = blocks[0]
    has_scales = isinstance(first.scale, np.ndarray)
    scale = np.concatenate([block.scale for block in blocks]) if has_scales else first.scale
    if isinstance(first, Dense):
        return Dense(first.columns, np.hstack([block.values for block in blocks]), scale)
    return Cells(first.columns, np.concatenate([b.codes for b in blocks]), first.table, scale)


def sharing_codes(blocks: list[Block], originals: Sequence[Block]) -> list[Block]:
    """Blocks share their codes where the originals did: `same_cells` knows them by that."""
    first: dict[int, np.ndarray] = {}
    for at, (block, original) in enumerate(zip(blocks, originals, strict=True)):
        if isinstance(block, Cells) and isinstance(original, Cells):
            codes = first.setdefault(id(original.codes), block.codes)
            blocks[at] = block if codes is block.codes else replace(block, codes=codes)
    return blocks


def same_cells(a: Block, b: Block) -> bool:
    return (
        isinstance(a, Cells)
        and isinstance(b, Cells)
        and a.codes is b.codes
        and (a.table is None) == (b.table is None)
    )


def times(a: Any, b: Any) -> Any:
    """None stands for 1, so that no weights cost no pass."""
    return a if b is None else b if a is None else a * b


def _take(scale: RowScale, rows: Any) -> RowScale:
    return scale[rows] if isinstance(scale, np.ndarray) else scale
