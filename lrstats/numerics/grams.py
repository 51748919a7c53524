"""X'WX under many weightings of the same rows."""

import numpy as np

from lrstats.numerics.matrix import Matrix, row_chunks

NARROW = 40  # columns, up to which products of dense columns beat a pass for each weighting


def grams(x: Matrix, weights: np.ndarray) -> np.ndarray:
    """(weightings, rows) -> (weightings, width, width)."""
    if x.width > NARROW:
        return np.array([x.gram(each) for each in weights])
    width, (first, second) = x.width, np.triu_indices(x.width)
    starts, sums = np.flatnonzero(first == second).tolist(), np.zeros((len(weights), len(first)))
    for rows in row_chunks(x.rows, len(first), 1 << 18, fewest=256):
        columns = x.take(rows).toarray()
        products = np.empty((len(first), columns.shape[1]))
        for k, start in enumerate(starts):
            np.multiply(columns[k], columns[k:], out=products[start : start + width - k])
        sums += np.dot(weights[:, rows], products.T)
    found = np.empty((len(weights), width, width))
    found[:, first, second] = found[:, second, first] = sums
    return found
