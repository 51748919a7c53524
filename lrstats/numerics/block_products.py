"""Products of two blocks, each by the way that is fastest for their kinds and sizes."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from lrstats.numerics.blocks import Block, Cells, Dense, RowScale, same_cells, times
from lrstats.numerics.chunks import row_chunks

_FEW_COLUMNS = 16
_SPARSE_ROWS = 30_000  # from which a sparse matrix repays its making
_CHUNK_CELLS = 1 << 17


def cross(a: Block, b: Block, weights: RowScale) -> np.ndarray:
    """A'WB without the blocks' scales: (a's columns, b's columns)."""
    if isinstance(b, Dense):
        if isinstance(a, Dense):
            return dense_cross(a.values, b.values, weights)
        return cross(b, a, weights).T
    if isinstance(a, Dense):
        return b.by_column(_cell_sums(a.values, b, weights))
    if same_cells(a, b) and a.table is not None and b.table is not None:
        return (a.table.T * weighted_counts(a.codes, weights, a.size)) @ b.table
    joint = weighted_counts(a.codes * b.size + b.codes, weights, a.size * b.size)
    return a.by_column(b.by_column(joint.reshape(a.size, b.size)).T).T


def _cell_sums(values: np.ndarray, cells: Cells, weights: RowScale) -> np.ndarray:
    """Each column's weighted sum in each cell: (columns, cells)."""
    rows = len(cells.codes)
    if rows < _SPARSE_ROWS or len(values) < 3 or not isinstance(weights, np.ndarray):
        return np.array(
            [weighted_counts(cells.codes, times(v, weights), cells.size) for v in values]
        )
    from scipy.sparse import csc_array  # unlike bincount, it lets the other threads run

    by_cell = csc_array((weights, cells.codes, np.arange(rows + 1)), shape=(cells.size, rows))
    return np.array([by_cell @ column for column in values])


def dense_cross(a: np.ndarray, b: np.ndarray, weights: RowScale) -> np.ndarray:
    if a is b and _is_best_by_column(a):
        return _narrow_gram(a, weights)
    if not isinstance(weights, np.ndarray):
        return times(np.dot(a, b.T), weights)
    # With square roots BLAS sees a symmetric product, and does half the work.
    roots = np.sqrt(weights) if a is b and weights.min(initial=0) >= 0 else None
    result = np.zeros((len(a), len(b)))
    chunks = row_chunks(len(weights), len(a), cells=_CHUNK_CELLS, fewest=2048)
    space = np.empty(a[:, chunks[0]].size if chunks else 0)  # reused, as new pages are slow
    for rows in chunks:
        part = a[:, rows]
        weighted = space[: part.size].reshape(part.shape)
        np.multiply(part, (weights if roots is None else roots)[rows], out=weighted)
        result += np.dot(weighted, (b[:, rows] if roots is None else weighted).T)
    return result


def _is_best_by_column(values: np.ndarray) -> bool:
    """With few and long columns, BLAS's matrix product would mostly be packing them."""
    return len(values) <= min(_FEW_COLUMNS, values.shape[1] // 256)


def _narrow_gram(values: np.ndarray, weights: RowScale) -> np.ndarray:
    result = np.empty((len(values), len(values)))
    for k, column in enumerate(values):
        result[k, k:] = result[k:, k] = np.dot(values[k:], times(column, weights))
    return result


def bilinear(a: Block, partners: Sequence[tuple[Any, np.ndarray]]) -> np.ndarray:
    """The sum of a'Vb over some (b, V) in each row, without a's scale. Cells pair with cells."""
    if isinstance(a, Cells):
        terms = (times(_cell_products(a, b, inner), b.scale) for b, inner in partners)
        return functools.reduce(operator.iadd, terms)
    result = np.zeros(a.values.shape[1])
    if _is_best_by_column(a.values):
        for k, column in enumerate(a.values):
            pulls = (times(_pull(a, b, inner[k], k), b.scale) for b, inner in partners)
            result += operator.imul(functools.reduce(operator.iadd, pulls), column)
        return result
    for rows in row_chunks(len(result), len(a.columns), cells=_CHUNK_CELLS):
        parts = ((b.take(rows), inner) for b, inner in partners)
        pulls = (times(b.lookup(inner), b.scale) for b, inner in parts)
        np.einsum(
            "ij,ij->j", functools.reduce(operator.iadd, pulls), a.values[:, rows], out=result[rows]
        )
    return result


def _pull(a: Dense, b: Block, inner: np.ndarray, column: int) -> np.ndarray:
    """What multiplies one of a's columns. Within a itself V is symmetric, so half of it will do."""
    if b is not a:
        return b.lookup(inner)
    return np.dot(np.append(inner[column], 2 * inner[column + 1 :]), a.values[column:])


def _cell_products(a: Cells, b: Cells, inner: np.ndarray) -> np.ndarray:
    by_cell = b.by_cell(a.by_cell(inner.T).T)
    if same_cells(a, b) and a.size == b.size:
        return by_cell.diagonal().take(a.codes, mode="wrap")
    return by_cell.take(a.codes * b.size + b.codes, mode="wrap")


def weighted_counts(codes: np.ndarray, weights: RowScale, size: int) -> np.ndarray:
    if isinstance(weights, np.ndarray):
        return np.bincount(codes, weights, size)
    return np.bincount(codes, minlength=size) * (1.0 if weights is None else weights)
