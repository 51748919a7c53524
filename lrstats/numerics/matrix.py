"""The design matrix, which is touched only through its products.

A matrix is a sum of blocks. Numbers are stored by column. A factor is stored as one code for each
row, so its dummy columns never exist. Each block says which columns it stands in; the column
numbered `width`, one past the last, is where a block puts what the matrix does not have.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lrstats.numerics.block_products import bilinear, cross, dense_cross, weighted_counts
from lrstats.numerics.blocks import (
    Block,
    Cells,
    Dense,
    RowScale,
    joined_rows,
    same_cells,
    sharing_codes,
    times,
)


class Matrix:
    __slots__ = ("_plain", "blocks", "rows", "width")

    def __init__(self, blocks: Sequence[Block], rows: int, width: int) -> None:
        self.blocks, self.rows, self.width = tuple(blocks), rows, width
        self._plain: Dense | None = None  # the only block, where it needs no bookkeeping
        if len(blocks) == 1 and isinstance(block := blocks[0], Dense) and block.scale is None:
            in_order = len(block.columns) == width and (block.columns == np.arange(width)).all()
            self._plain = block if in_order else None

    @classmethod
    def of(cls, values: np.ndarray) -> "Matrix":
        """From an array of shape (columns, rows)."""
        width, rows = values.shape
        return cls([Dense(np.arange(width), values)], rows, width)

    @classmethod
    def stacked(cls, matrices: Sequence["Matrix"]) -> "Matrix":
        """The rows of matrices of one `form`, one below another."""
        blocks = [joined_rows(same) for same in zip(*(x.blocks for x in matrices), strict=True)]
        rows = sum(x.rows for x in matrices)
        return cls(sharing_codes(blocks, matrices[0].blocks), rows, matrices[0].width)

    @property
    def form(self) -> list[int]:
        """Tells apart the ways in which one design is stored."""
        return [len(block.columns) for block in self.blocks]

    # Products

    def dot(self, coefficients: np.ndarray) -> np.ndarray:
        """Xv: (..., width) -> (..., rows), a new array."""
        if self._plain:
            return self._plain.lookup(coefficients)
        padded = np.zeros((*coefficients.shape[:-1], self.width + 1))
        padded[..., :-1] = coefficients
        result = None
        for block in self.blocks:
            term = block.lookup(padded.take(block.columns, axis=-1))
            if block.scale is not None:
                term *= block.scale
            result = term if result is None else np.add(result, term, out=result)
        return np.zeros((*coefficients.shape[:-1], self.rows)) if result is None else result

    def tdot(self, by_row: np.ndarray) -> np.ndarray:
        """X'v: (..., rows) -> (..., width)."""
        if self._plain:
            return self._plain.total(by_row)
        result = np.zeros((*by_row.shape[:-1], self.width + 1))
        for block in self.blocks:
            result[..., block.columns] += block.total(times(by_row, block.scale))
        return result[..., :-1]

    def gram(self, weights: np.ndarray | None = None) -> np.ndarray:
        """X'WX."""
        if self._plain:
            return dense_cross(self._plain.values, self._plain.values, weights)
        result = np.zeros((self.width + 1, self.width + 1))
        self.add_gram(weights, result)
        return result[:-1, :-1]

    def add_gram(self, weights: np.ndarray | None, padded: np.ndarray) -> None:
        """Add X'WX to an array with one row and column to spare."""
        for a, b in self._pairs():
            both = times(times(weights, a.scale), b.scale)
            if same_cells(a, b) and isinstance(a, Cells) and a.table is None:
                product = weighted_counts(a.codes, both, a.size)  # a diagonal
                here, mirror = (a.columns, b.columns), (b.columns, a.columns)
            else:
                product = cross(a, b, both)
                here, mirror = (a.columns[:, None], b.columns), (b.columns, a.columns[:, None])
            padded[here] += product
            if a is not b:
                padded[mirror] += product

    def group_sums(self, codes: np.ndarray, groups: int, weights: RowScale = None) -> np.ndarray:
        """The weighted sum of the rows in each group: (groups, width)."""
        group = Cells(np.arange(groups), codes)
        result = np.zeros((self.width + 1, groups))
        for block in self.blocks:
            result[block.columns] += cross(block, group, times(weights, block.scale))
        return result[:-1].T

    def group_dot(self, codes: np.ndarray, by_group: np.ndarray) -> np.ndarray:
        """x'v for each row x, with v its group's row of `by_group`."""
        group = Cells(np.arange(len(by_group)), codes)
        padded = np.column_stack([by_group, np.zeros(len(by_group))])
        result = np.zeros(self.rows)
        for block in self.blocks:
            result += times(bilinear(block, [(group, padded.T[block.columns])]), block.scale)
        return result

    def quadratic(self, inner: np.ndarray) -> np.ndarray:
        """x'Vx for each row x, with V symmetric."""
        padded = np.zeros((self.width + 1, self.width + 1))
        padded[:-1, :-1] = inner
        result = np.zeros(self.rows)
        # Cells go first, since `bilinear` pairs them only with cells.
        blocks = sorted(self.blocks, key=lambda b: isinstance(b, Dense))
        for at, a in enumerate(blocks):
            partners = [(b, 2 * padded[a.columns[:, None], b.columns]) for b in blocks[:at]]
            partners.append((a, padded[a.columns[:, None], a.columns]))
            result += times(bilinear(a, partners), a.scale)
        return result

    def toarray(self) -> np.ndarray:
        """Every entry, with shape (width, rows). It may be the matrix's own memory."""
        if self._plain:
            return self._plain.values
        result, is_filled = np.zeros((self.width + 1, self.rows)), np.zeros(self.width + 1, bool)
        for block in self.blocks:
            if isinstance(block, Cells) and block.table is None:
                ones = 1.0 if block.scale is None else block.scale
                result[block.columns.take(block.codes), np.arange(self.rows)] += ones
            else:
                values = times(block.toarray(), block.scale)
                is_first = not is_filled[block.columns].any()
                result[block.columns] = values if is_first else result[block.columns] + values
            is_filled[block.columns] = True
        return result[:-1]

    def stored_columns(self) -> dict[int, np.ndarray]:
        """Views of the columns that are held as plain numbers."""
        plain = (b for b in self.blocks if isinstance(b, Dense) and b.scale is None)
        return {k: v for b in plain for k, v in zip(b.columns.tolist(), b.values, strict=True)}

    # Other matrices, which share this one's memory where they can

    def take(self, rows: Any) -> "Matrix":
        """Some rows, by slice or by position."""
        count = len(range(self.rows)[rows] if isinstance(rows, slice) else rows)
        blocks = [block.take(rows) for block in self.blocks]
        return Matrix(sharing_codes(blocks, self.blocks), count, self.width)

    def scaled(self, by_row: np.ndarray | float) -> "Matrix":
        blocks = [replace(block, scale=times(block.scale, by_row)) for block in self.blocks]
        return Matrix(blocks, self.rows, self.width)

    def squared_blocks(self) -> "Matrix":
        """Each block's entries squared, so that blocks in the same column cannot cancel."""
        return Matrix([block.squared() for block in self.blocks], self.rows, self.width)

    def placed(self, places: np.ndarray, width: int) -> "Matrix":
        """Column j moved to `places[j]` of a matrix so wide; to `width` to leave it out."""
        padded = np.append(places, width)
        blocks = [replace(block, columns=padded.take(block.columns)) for block in self.blocks]
        return Matrix([b for b in blocks if (b.columns < width).any()], self.rows, width)

    def only(self, columns: np.ndarray) -> "Matrix":
        """These columns. Its products cost nothing for the numbers that are left out."""
        places = np.full(self.width, len(columns))
        places[columns] = np.arange(len(columns))
        blocks = list(self.placed(places, len(columns)).blocks)
        for at, block in enumerate(blocks):
            if isinstance(block, Dense):
                kept = np.flatnonzero(block.columns < len(columns))
                blocks[at] = Dense(block.columns[kept], block.values[kept], block.scale)
        return Matrix(blocks, self.rows, len(columns))

    def shifted(self, start: int, width: int) -> "Matrix":
        return self.placed(np.arange(start, start + self.width), width)

    def __add__(self, other: "Matrix") -> "Matrix":
        return Matrix(self.blocks + other.blocks, self.rows, self.width)

    def kronecker(self, multipliers: np.ndarray) -> "Matrix":
        """Copies side by side, with the rows of copy k scaled by `multipliers[k]`."""
        width = len(multipliers) * self.width
        if self.width <= 64:  # one large product beats many small ones
            return Matrix.of((multipliers[:, None] * self.toarray()).reshape(width, self.rows))
        copies = (self.scaled(m).shifted(k * self.width, width) for k, m in enumerate(multipliers))
        return Matrix([block for copy in copies for block in copy.blocks], self.rows, width)

    def _pairs(self) -> Iterator[tuple[Block, Block]]:
        for i, a in enumerate(self.blocks):
            for b in self.blocks[i:]:
                yield a, b
