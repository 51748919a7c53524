"""Linear maps that are mostly zeros, and the solutions of linear constraints."""

from typing import Any

import numpy as np
from scipy.linalg import qr

from lrstats.numerics.bordered import Bordered, Symmetric

LinearMap = Any  # an ndarray or, if large, a scipy.sparse array: both have @ and .T


def linear_map(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> LinearMap:
    """A map from its non-zero entries."""
    if shape[0] * shape[1] > 150**2:
        from scipy.sparse import csr_array

        return csr_array((values, (rows, columns)), shape=shape)
    result = np.zeros(shape)
    result[rows, columns] = values
    return result


def entries(mapping: LinearMap) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and values from which `linear_map` would build this map."""
    rows, columns = mapping.nonzero()
    return rows, columns, np.asarray(mapping[rows, columns]) if len(rows) else np.zeros(0)


def dense(mapping: LinearMap) -> np.ndarray:
    return mapping if isinstance(mapping, np.ndarray) else mapping.toarray()


def selection(chosen: np.ndarray, size: int) -> LinearMap:
    """The map that puts a short vector at the `chosen` places of a long one."""
    return linear_map(chosen, np.arange(len(chosen)), np.ones(len(chosen)), (size, len(chosen)))


def selected(mapping: LinearMap) -> np.ndarray | None:
    """The entries that a large map picks, if all that it does is to pick some, each once."""
    if isinstance(mapping, np.ndarray) or mapping.nnz != mapping.shape[0]:
        return None
    by_row = mapping.tocsr()
    picks = (np.diff(by_row.indptr) == 1).all() and (by_row.data == 1).all()
    return by_row.indices if picks and np.bincount(by_row.indices).max(initial=1) == 1 else None


def within(matrix: Symmetric, chosen: np.ndarray) -> Symmetric:
    """Some rows of a symmetric matrix, and the same columns."""
    if isinstance(matrix, Bordered):
        return matrix.within(chosen)
    if np.array_equal(chosen, np.arange(len(matrix))):
        return matrix.copy()
    return matrix.take(chosen, axis=0).take(chosen, axis=1)


def sandwich(mapping: LinearMap, symmetric: Symmetric) -> Any:
    """A S A'. It is an array if S is."""
    if (chosen := selected(mapping)) is not None:
        return within(symmetric, chosen)
    return mapping @ (mapping @ np.asarray(symmetric)).T


def quadratic_forms(rows: LinearMap, symmetric: np.ndarray) -> np.ndarray:
    """The diagonal of A S A'."""
    if (chosen := selected(rows)) is not None:
        return symmetric.diagonal()[chosen]
    return np.asarray((rows * (rows @ symmetric)).sum(axis=-1))


def pivots(rows: np.ndarray) -> np.ndarray:
    """For independent rows, as many columns that together determine them well."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return qr(rows, mode="r", pivoting=True, check_finite=False)[1][: len(rows)]


def independent(rows: np.ndarray) -> np.ndarray:
    """The places of as many rows as are independent."""
    triangle, order = qr(
        (rows / np.linalg.norm(rows, axis=1, keepdims=True)).T, mode="r", pivoting=True
    )
    return np.sort(order[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-10)])


def solutions(
    constraints: np.ndarray, targets: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, LinearMap, np.ndarray]:
    """Every theta with `constraints @ theta == targets`, as `origin + plane @ theta[free]`.

    The constraints must be independent. `scales` make the entries of theta comparable.
    """
    size = len(scales)
    if not len(constraints):
        return np.zeros(size), selection(np.arange(size), size), np.arange(size)
    used = np.flatnonzero(constraints.any(axis=0))
    origin = np.zeros(size)
    if len(used) == len(constraints) and not targets.any():
        free = np.delete(np.arange(size), used)
        return origin, selection(free, size), free
    scaled = constraints / scales
    lengths = np.linalg.norm(scaled, axis=1)
    bound = used[pivots(scaled[:, used])]
    free = np.delete(np.arange(size), bound)
    scaled = np.column_stack([scaled, targets]) / lengths[:, None]
    solved = np.linalg.solve(scaled[:, bound], scaled[:, [*free, size]]) / scales[bound, None]
    origin[bound] = solved[:, -1]
    rows, columns, values = entries(-solved[:, :-1] * scales[free])
    plane = linear_map(
        np.concatenate([free, bound[rows]]),
        np.concatenate([np.arange(len(free)), columns]),
        np.concatenate([np.ones(len(free)), values]),
        (size, len(free)),
    )
    return origin, plane, free
