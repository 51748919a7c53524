"""The design matrix, which is touched only through its products.

A matrix is a sum of blocks. Numbers are stored by column. A factor is stored as one code for each
row, so its dummy columns never exist. Each block says which columns it stands in; the column
numbered `width`, one past the last, is where a block puts what the matrix does not have.

Products use np.dot, since @ holds the interpreter's lock whenever its result is small.
"""

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lrstats.engine.threads import in_order

RowScale = np.ndarray | float | None  # a multiplier for each row
_NARROW, _WIDE = 24, 2_000  # columns
_SPARSE_ROWS = 30_000  # from which a sparse matrix repays its making
_CHUNK_CELLS = 1 << 16  # dense temporaries of this size stay in the cache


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
        return Dense(self.columns, self.values**2, _times(self.scale, self.scale))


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
        table, scale = _times(self.table, self.table), _times(self.scale, self.scale)
        return Cells(self.columns, self.codes, table, scale)


Block = Dense | Cells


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
        blocks = [_stacked(same) for same in zip(*(x.blocks for x in matrices), strict=True)]
        rows = sum(x.rows for x in matrices)
        return cls(_sharing_codes(blocks, matrices[0].blocks), rows, matrices[0].width)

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
            result[..., block.columns] += block.total(_times(by_row, block.scale))
        return result[..., :-1]

    def gram(self, weights: np.ndarray | None = None) -> np.ndarray:
        """X'WX."""
        if self._plain:
            return _dense_cross(self._plain.values, self._plain.values, weights)
        result = np.zeros((self.width + 1, self.width + 1))
        self.add_gram(weights, result)
        return result[:-1, :-1]

    def add_gram(self, weights: np.ndarray | None, padded: np.ndarray) -> None:
        """Add X'WX to an array with one row and column to spare."""
        for a, b in self._pairs():
            both = _times(_times(weights, a.scale), b.scale)
            if _same_cells(a, b) and isinstance(a, Cells) and a.table is None:
                product = _count(a.codes, both, a.size)  # a diagonal
                here, mirror = (a.columns, b.columns), (b.columns, a.columns)
            else:
                product = _cross(a, b, both)
                here, mirror = (a.columns[:, None], b.columns), (b.columns, a.columns[:, None])
            padded[here] += product
            if a is not b:
                padded[mirror] += product

    def group_sums(self, codes: np.ndarray, groups: int, weights: RowScale = None) -> np.ndarray:
        """The weighted sum of the rows in each group: (groups, width)."""
        group = Cells(np.arange(groups), codes)
        result = np.zeros((self.width + 1, groups))
        for block in self.blocks:
            result[block.columns] += _cross(block, group, _times(weights, block.scale))
        return result[:-1].T

    def group_dot(self, codes: np.ndarray, by_group: np.ndarray) -> np.ndarray:
        """x'v for each row x, with v its group's row of `by_group`."""
        group = Cells(np.arange(len(by_group)), codes)
        padded = np.column_stack([by_group, np.zeros(len(by_group))])
        result = np.zeros(self.rows)
        for block in self.blocks:
            result += _times(_bilinear(block, [(group, padded.T[block.columns])]), block.scale)
        return result

    def quadratic(self, inner: np.ndarray) -> np.ndarray:
        """x'Vx for each row x, with V symmetric."""
        padded = np.zeros((self.width + 1, self.width + 1))
        padded[:-1, :-1] = inner
        result, blocks = (
            np.zeros(self.rows),
            sorted(self.blocks, key=lambda b: isinstance(b, Dense)),
        )
        for at, a in enumerate(blocks):
            partners = [
                (b, padded[a.columns[:, None], b.columns] * (1 if place == at else 2))
                for place, b in enumerate(blocks[: at + 1])
            ]
            result += _times(_bilinear(a, partners), a.scale)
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
                values = _times(block.toarray(), block.scale)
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
        return Matrix(_sharing_codes(blocks, self.blocks), count, self.width)

    def scaled(self, by_row: np.ndarray | float) -> "Matrix":
        blocks = [replace(block, scale=_times(block.scale, by_row)) for block in self.blocks]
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


def row_chunks(rows: int, width: int, cells: int = _CHUNK_CELLS, fewest: int = 1024) -> list[slice]:
    """Slices of the rows, each small enough for a dense array of that width."""
    size = max(cells // max(width, 1), fewest)
    return [slice(start, start + size) for start in range(0, rows, size)]


def _cross(a: Block, b: Block, weights: RowScale) -> np.ndarray:
    """A'WB without the blocks' scales: (a's columns, b's columns)."""
    if isinstance(b, Dense):
        if isinstance(a, Dense):
            return _dense_cross(a.values, b.values, weights)
        return _cross(b, a, weights).T
    if isinstance(a, Dense):
        return b.by_column(_cell_sums(a.values, b, weights))
    if _same_cells(a, b) and a.table is not None and b.table is not None:
        return (a.table.T * _count(a.codes, weights, a.size)) @ b.table
    joint = _count(a.codes * b.size + b.codes, weights, a.size * b.size)
    return a.by_column(b.by_column(joint.reshape(a.size, b.size)).T).T


def _cell_sums(values: np.ndarray, cells: Cells, weights: RowScale) -> np.ndarray:
    """Each column's weighted sum in each cell: (columns, cells)."""
    rows = len(cells.codes)
    if rows < _SPARSE_ROWS or len(values) < 3 or not isinstance(weights, np.ndarray):
        return np.array([_count(cells.codes, _times(v, weights), cells.size) for v in values])
    from scipy.sparse import csc_array  # unlike bincount, it lets the other threads run

    by_cell = csc_array((weights, cells.codes, np.arange(rows + 1)), shape=(cells.size, rows))
    return np.array([by_cell @ column for column in values])


def _dense_cross(a: np.ndarray, b: np.ndarray, weights: RowScale) -> np.ndarray:
    if a is b and _is_narrow(a):
        return _narrow_gram(a, weights)
    if not isinstance(weights, np.ndarray):
        return _times(np.dot(a, b.T), weights)
    # With square roots BLAS sees a symmetric product, and does half the work.
    roots = np.sqrt(weights) if a is b and weights.min(initial=0) >= 0 else None
    result = np.zeros((len(a), len(b)))
    chunks = row_chunks(len(weights), len(a), cells=2 * _CHUNK_CELLS, fewest=2048)
    space = np.empty(a[:, chunks[0]].size if chunks else 0)  # reused, as new pages are slow
    for rows in chunks:
        part = a[:, rows]
        weighted = space[: part.size].reshape(part.shape)
        np.multiply(part, (weights if roots is None else roots)[rows], out=weighted)
        result += np.dot(weighted, (b[:, rows] if roots is None else weighted).T)
    return result


def _is_narrow(values: np.ndarray) -> bool:
    """If so, a column at a time is fastest: BLAS's matrix product would mostly be packing them."""
    return len(values) <= min(_NARROW, values.shape[1] // 256)


def _narrow_gram(values: np.ndarray, weights: RowScale) -> np.ndarray:
    result = np.empty((len(values), len(values)))
    for k, column in enumerate(values):
        result[k, k:] = result[k:, k] = np.dot(values[k:], _times(column, weights))
    return result


def _bilinear(a: Block, partners: Sequence[tuple[Any, np.ndarray]]) -> np.ndarray:
    """The sum of a'Vb over some (b, V) in each row, without a's scale. Cells pair with cells."""
    if isinstance(a, Cells):
        terms = (_times(_cell_products(a, b, inner), b.scale) for b, inner in partners)
        return functools.reduce(operator.iadd, terms)
    result = np.zeros(a.values.shape[1])
    if _is_narrow(a.values):
        for k, column in enumerate(a.values):
            pulls = (_times(b.lookup(inner[k]), b.scale) for b, inner in partners)
            result += operator.imul(functools.reduce(operator.iadd, pulls), column)
        return result
    for rows in row_chunks(len(result), len(a.columns), cells=2 * _CHUNK_CELLS):
        parts = ((b.take(rows), inner) for b, inner in partners)
        pulls = (_times(b.lookup(inner), b.scale) for b, inner in parts)
        np.einsum(
            "ij,ij->j", functools.reduce(operator.iadd, pulls), a.values[:, rows], out=result[rows]
        )
    return result


def _cell_products(a: Cells, b: Cells, inner: np.ndarray) -> np.ndarray:
    by_cell = b.by_cell(a.by_cell(inner.T).T)
    if _same_cells(a, b) and a.size == b.size:
        return by_cell.diagonal().take(a.codes, mode="wrap")
    return by_cell.take(a.codes * b.size + b.codes, mode="wrap")


def _stacked(blocks: Sequence[Any]) -> Block:
    first = blocks[0]
    has_scales = isinstance(first.scale, np.ndarray)
    scale = np.concatenate([block.scale for block in blocks]) if has_scales else first.scale
    if isinstance(first, Dense):
        return Dense(first.columns, np.hstack([block.values for block in blocks]), scale)
    return Cells(first.columns, np.concatenate([b.codes for b in blocks]), first.table, scale)


def _sharing_codes(blocks: list[Block], originals: Sequence[Block]) -> list[Block]:
    """Blocks share their codes where the originals did: `_same_cells` knows them by that."""
    first: dict[int, np.ndarray] = {}
    for at, (block, original) in enumerate(zip(blocks, originals, strict=True)):
        if isinstance(block, Cells) and isinstance(original, Cells):
            codes = first.setdefault(id(original.codes), block.codes)
            blocks[at] = block if codes is block.codes else replace(block, codes=codes)
    return blocks


def _same_cells(a: Block, b: Block) -> bool:
    return (
        isinstance(a, Cells)
        and isinstance(b, Cells)
        and a.codes is b.codes
        and (a.table is None) == (b.table is None)
    )


def _count(codes: np.ndarray, weights: RowScale, size: int) -> np.ndarray:
    if isinstance(weights, np.ndarray):
        return np.bincount(codes, weights, size)
    return np.bincount(codes, minlength=size) * (1.0 if weights is None else weights)


def _times(a: Any, b: Any) -> Any:
    return a if b is None else b if a is None else a * b


def _take(scale: RowScale, rows: Any) -> RowScale:
    return scale[rows] if isinstance(scale, np.ndarray) else scale
