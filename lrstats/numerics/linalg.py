"""Solves, rank in column order, and linear maps that are mostly zeros."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack, qr

LinearMap = Any  # an ndarray or, if large, a scipy.sparse array: both have @ and .T

_SINGULAR = 1e-14  # a squared pivot below this is rounding error
_WEAK = 1e3  # a column is weak if making it orthonormal takes multipliers above this
_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Cholesky:
    """The factor of a symmetric matrix that was first scaled to a unit diagonal."""

    lower: np.ndarray
    scale: np.ndarray
    pivot: float  # the smallest squared pivot; 0 if a ridge had to be added

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Cholesky":
        """Factor `matrix`, with the smallest ridge that makes that possible."""
        if not len(matrix):
            return cls(matrix, np.zeros(0), 1.0)
        diagonal = matrix.diagonal()
        scale = 1 / np.sqrt(np.where(diagonal > 1e-290, diagonal, 1.0))
        for ridge in (0, 1e-12, 1e-8, 1e-4, 1.0, len(matrix)):
            scaled = matrix * scale
            scaled *= scale[:, None]
            if ridge:
                scaled.flat[:: len(matrix) + 1] += ridge
            lower, failed = lapack.dpotrf(scaled.T, lower=True, overwrite_a=True, clean=False)
            pivot = lower.diagonal().min() ** 2
            if not failed and pivot > _SINGULAR:
                break
        return cls(lower, scale, 0.0 if ridge else float(pivot))

    @classmethod
    def from_root(cls, upper: np.ndarray) -> "Cholesky":
        """From the R of a QR factorisation, whose R'R is the matrix."""
        lengths = np.linalg.norm(upper, axis=0)
        lower = (upper / lengths).T * np.sign(upper.diagonal())
        pivot = float(lower.diagonal().min(initial=1) ** 2)
        return cls(lower, 1 / lengths, pivot) if pivot > _SINGULAR else cls.of(upper.T @ upper)

    def times(self, multiple: float) -> "Cholesky":
        """The factor of a multiple of the matrix."""
        return Cholesky(self.lower, self.scale / np.sqrt(multiple), self.pivot)

    def product(self) -> np.ndarray:
        """The matrix that was factored."""
        root = np.tril(self.lower) / self.scale[:, None]
        return np.asarray(root @ root.T)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """The inverse times a vector, or times each row of an array."""
        if not len(self.scale):
            return right
        return lapack.dpotrs(self.lower, (right * self.scale).T, lower=True)[0].T * self.scale

    def inverse(self) -> np.ndarray:
        if not len(self.scale):
            return self.lower
        half = np.tril(lapack.dpotri(self.lower, lower=True)[0])
        half *= self.scale
        half *= self.scale[:, None]
        whole = half + half.T
        np.fill_diagonal(whole, half.diagonal())
        return whole

    def log_determinant(self) -> float:
        return float(np.log(self.remainders()).sum())

    def remainders(self) -> np.ndarray:
        """What is left of each diagonal entry once the columns before it are taken out."""
        return np.asarray((self.lower.diagonal() / self.scale) ** 2)

    def is_well_conditioned(self) -> bool:
        if not len(self.scale):
            return True
        return self.pivot > 0 and lapack.dpocon(self.lower, 1.0, uplo="L")[0] > _WEAK**-2


def inverse_within(matrix: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The inverse of a symmetric matrix's block of `chosen` rows and columns; zero elsewhere."""
    block, result = np.ix_(chosen, chosen), np.zeros_like(matrix)
    result[block] = Cholesky.of(matrix[block]).inverse()
    return result


def weak_columns(gram: np.ndarray, norms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that earlier ones nearly determine, and a recipe for what is left of each.

    `gram` is X'X, and `norms` are the sizes against which a remainder counts as small. Row k of
    the recipes is 1 at weak column k, and minus its regression on the sound columns before it.
    """
    size = len(gram)
    norms = np.where(norms > 0, norms, 1.0)
    if (gram.diagonal() > 0.5 * norms**2).all() and Cholesky.of(gram).is_well_conditioned():
        return np.zeros(0, np.intp), np.zeros((0, size))
    gram = gram / norms / norms[:, None]
    # Gram-Schmidt on recipes, a block of columns at a time so that BLAS does the bulk.
    sound, found = np.zeros((size, size)), 0
    weak, recipes = [], []
    for start in range(0, size, _BLOCK):
        stop = min(start + _BLOCK, size)
        shares = sound[:found, :start] @ gram[:start, start:stop]
        block = np.hstack([-shares.T @ sound[:found, :start], np.eye(stop - start)])
        rest = gram[start:stop, start:stop] - shares.T @ shares
        for k, recipe in enumerate(block):
            if rest[k, k] * _WEAK**2 <= recipe @ recipe:
                weak.append(start + k)
                recipes.append(np.pad(recipe, (0, size - stop)) * norms[start + k] / norms)
                continue
            sound[found, :stop] = recipe / np.sqrt(rest[k, k])
            found += 1
            slopes = rest[k + 1 :, k, None] / rest[k, k]
            block[k + 1 :] -= slopes * recipe
            rest[k + 1 :] -= slopes * rest[k]
    result = np.reshape(recipes, (len(weak), size))
    result[np.arange(len(weak)), weak] = 1.0  # exactly, so that subtracting a mean is exact
    return np.array(weak, np.intp), result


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


def sandwich(mapping: LinearMap, symmetric: np.ndarray) -> np.ndarray:
    """A S A'."""
    return mapping @ (mapping @ symmetric).T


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
