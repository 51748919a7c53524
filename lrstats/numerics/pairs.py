"""X'WX under many weightings, and x'Vx for many V, from the products of pairs of columns."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lrstats.numerics.chunks import CACHED_CELLS, row_chunks
from lrstats.numerics.matrix import Matrix

MOST_PAIRED = 48  # columns
_CALL_ROWS = 3_000  # whose arithmetic takes as long as the calls for one product


def repays_pairs(x: Matrix, count: int) -> bool:
    """Whether so many products repay writing out factors as columns, and columns as pairs."""
    return count > 1 and x.width <= min(count * (1 + _CALL_ROWS / max(x.rows, 1)), MOST_PAIRED)


def grams(x: Matrix, weights: np.ndarray) -> np.ndarray:
    """X'WX for each row of `weights`: (weightings, width, width)."""
    if not repays_pairs(x, len(weights)):
        return np.array([x.gram(each) for each in weights])
    sums = np.zeros((len(weights), x.width * (x.width + 1) // 2))
    for rows, products in _in_chunks(x):
        sums += np.dot(products, weights[:, rows].T).T
    return as_symmetric(sums, x.width)


def quadratics(x: Matrix, matrices: np.ndarray) -> np.ndarray:
    """x'Vx for each symmetric matrix V and each row x."""
    if not repays_pairs(x, len(matrices)):
        return np.array([x.quadratic(each) for each in matrices])
    by_pair = weights_by_pair(matrices)
    return np.hstack([np.dot(by_pair, products) for _, products in _in_chunks(x)])


def pair_products(columns: np.ndarray) -> np.ndarray:
    """(columns, rows) -> (pairs, rows). Each column is paired with itself too."""
    width = len(columns)
    first, _, places = _triangle(width)
    products = np.empty((len(first), columns.shape[1]))
    for k, start in enumerate(places.diagonal().tolist()):
        np.multiply(columns[k], columns[k:], out=products[start : start + width - k])
    return products


def weights_by_pair(matrices: np.ndarray) -> np.ndarray:
    """Of each symmetric matrix V, what multiplies each pair's product in x'Vx."""
    first, second, _ = _triangle(matrices.shape[-1])
    return np.asarray(matrices[:, first, second] * np.where(first == second, 1, 2))


def as_symmetric(by_pair: np.ndarray, width: int) -> np.ndarray:
    """Symmetric matrices, with each pair's value on both sides of the diagonal."""
    return by_pair.take(_triangle(width)[2], axis=1)


def _in_chunks(x: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    columns = x.toarray()
    chunks = row_chunks(x.rows, x.width**2 // 2 + 1, 2 * CACHED_CELLS, 640)
    return ((rows, pair_products(columns[:, rows])) for rows in chunks)


@lru_cache(maxsize=8)
def _triangle(width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two columns of each pair, and the pair of each two columns."""
    first, second = np.triu_indices(width)
    places = np.empty((width, width), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, places
