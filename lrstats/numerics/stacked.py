"""Many small logistic fits at once, where one at a time would spend its time in Python.

There is no line search and no check of the data. A fit that goes smoothly is at its maximum, since
the likelihood is concave. Any other is marked, for a careful solver to repeat. The products and
inverses that serve many fits at once are here too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lrstats.numerics.matrix import Matrix, row_chunks

CELLS = 80_000  # fits times rows: what stays in the cache
_ITERATIONS = 10
_RIDGE = 1e-12  # keeps a singular information invertible, so that its variances show it
_LOOSEST = 1e7  # variance, times the rows; a well-determined column of size 1 has about 4
_MOST_PAIRED = 48  # columns
_LEAST_PIVOT = 1e-7  # its square is rounding error
_MOST_PAIR_CELLS = 4_000_000


class Fits(NamedTuple):
    eta: np.ndarray  # (fits, rows)
    own: np.ndarray  # (fits, own columns): the coefficients
    variances: np.ndarray  # and their variances
    is_sure: np.ndarray


def logistic(eta: np.ndarray) -> np.ndarray:
    """SciPy's expit takes several times as long."""
    odds = np.negative(eta)
    np.exp(odds, out=odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


@dataclass(frozen=True, eq=False)
class Stacked:
    shared: np.ndarray  # (columns, rows), orthogonal and with a mean square of 1
    y: np.ndarray  # 0 or 1, or the share of successes

    @classmethod
    def of(cls, columns: np.ndarray, y: np.ndarray) -> "Stacked":
        """`columns` are those that every fit has, and must have full rank."""
        basis = np.linalg.qr(columns.T)[0].T * np.sqrt(len(y))
        return cls(np.ascontiguousarray(basis), y.astype(float))

    def fit(
        self, start: np.ndarray, weights: np.ndarray | None, own: np.ndarray | None, tol: float
    ) -> Fits:
        """From the log-odds `start`, until a step moves none by more than `tol`.

        `start` and `weights` have a row for each fit, or one for all. `own` is (fits, columns,
        rows), with each column of about size 1.
        """
        rows, width = len(self.y), len(self.shared)
        count = max(len(each) for each in (start, weights, own) if each is not None)
        own = np.empty((count, 0, rows)) if own is None else own
        size, total = width + own.shape[1], rows if weights is None else 1 + weights.mean() * rows
        eta, theta, is_sound = start, np.zeros((count, size)), np.ones(count, bool)
        for _ in range(_ITERATIONS):
            score, information = self._derivatives(eta, weights, own)
            inverse = np.linalg.inv(information + _RIDGE * total * np.eye(size))
            variances = inverse.diagonal(axis1=1, axis2=2)
            is_sound &= (np.abs(variances) * total < _LOOSEST).all(axis=1)
            step = np.where(is_sound[:, None], (inverse @ score[..., None])[..., 0], 0)
            change = step[:, :width] @ self.shared
            for k in range(width, size):
                change += step[:, k, None] * own[:, k - width]
            is_at_rest = np.maximum(change.max(axis=1), -change.min(axis=1)) <= tol
            eta, theta = np.add(change, eta, out=change), theta + step
            if is_at_rest.all():
                break
        return Fits(eta, theta[:, width:], variances[:, width:], is_sound & is_at_rest)

    def log_likelihoods(self, eta: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        each = self.y * eta - np.maximum(eta, 0) - np.log(1 + np.exp(-np.abs(eta)))
        return np.asarray((each if weights is None else each * weights).sum(axis=1))

    def _derivatives(
        self, eta: np.ndarray, weights: np.ndarray | None, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        p, width = logistic(eta), len(self.shared)
        residual, curvature = self.y - p, np.multiply(p, 1 - p, out=p)
        if weights is not None:
            residual, curvature = residual * weights, curvature * weights
        size = width + own.shape[1]
        score, information = np.empty((len(own), size)), np.empty((len(own), size, size))
        score[:, :width] = residual @ self.shared.T
        information[:, :width, :width] = self._grams(curvature)
        for k in range(width, size):
            weighted = own[:, k - width] * curvature
            score[:, k] = np.vecdot(own[:, k - width], residual)
            information[:, k, :width] = information[:, :width, k] = weighted @ self.shared.T
            information[:, k, width:] = np.vecdot(own, weighted[:, None])
        return score, information

    def _grams(self, weights: np.ndarray) -> np.ndarray:
        shared = self.shared
        if len(shared) * shared.size > 2 * _MOST_PAIR_CELLS:
            return np.array([(shared * each) @ shared.T for each in weights])
        return self._pairs.grams(weights)

    @cached_property
    def _pairs(self) -> "Pairs":
        return Pairs(self.shared)


def is_narrow(width: int, count: int) -> bool:
    """Whether so many products repay writing out factors as columns, and columns as pairs."""
    return count > 1 and width <= min(4 * count, _MOST_PAIRED)


def grams(x: Matrix, weights: np.ndarray) -> np.ndarray:
    """X'WX for each row of `weights`."""
    if not is_narrow(x.width, len(weights)):
        return np.array([x.gram(each) for each in weights])
    return np.asarray(sum(pairs.grams(weights[:, rows]) for rows, pairs in _in_pairs(x)))


def quadratics(x: Matrix, matrices: np.ndarray) -> np.ndarray:
    """x'Vx for each symmetric matrix V and each row x."""
    if not is_narrow(x.width, len(matrices)):
        return np.array([x.quadratic(each) for each in matrices])
    return np.hstack([pairs.quadratics(matrices) for _, pairs in _in_pairs(x)])


def _in_pairs(x: Matrix) -> Iterator[tuple[slice, "Pairs"]]:
    columns = x.toarray()
    chunks = row_chunks(x.rows, x.width**2 // 2 + 1, 2 * CELLS, 640)
    return ((rows, Pairs(columns[:, rows])) for rows in chunks)


class Pairs:
    """The product of each two columns, so that one multiplication serves many fits."""

    def __init__(self, columns: np.ndarray) -> None:
        width = len(columns)
        self.first, self.second, self.places = _triangle(width)
        self.products = np.empty((len(self.first), columns.shape[1]))
        for k, start in enumerate(self.places.diagonal().tolist()):
            np.multiply(columns[k], columns[k:], out=self.products[start : start + width - k])

    def grams(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(np.dot(weights, self.products.T).take(self.places, axis=1))

    def quadratics(self, matrices: np.ndarray) -> np.ndarray:
        entries = matrices[:, self.first, self.second] * np.where(self.first == self.second, 1, 2)
        return np.asarray(np.dot(entries, self.products))


def inverted(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverses of informations, and their log-determinants: minus infinity if singular."""
    roots = np.sqrt(matrices.diagonal(axis1=1, axis2=2))
    sizes = roots[:, None] * roots[..., None]
    halves, pivots = matrices / sizes, np.zeros(roots.shape)
    for half, own in zip(halves, pivots, strict=True):
        lower, failed = lapack.dpotrf(half.T, lower=True, overwrite_a=True)
        if not failed:
            own[:] = lower.diagonal()
            half[:] = lapack.dpotri(lower, lower=True, overwrite_c=True)[0].T
    inverses = (halves + halves.mT) / (sizes * (1 + np.eye(roots.shape[1])))
    is_sound = pivots.min(axis=1) > _LEAST_PIVOT
    return inverses, np.where(is_sound, 2 * np.log(pivots * roots).sum(axis=1), -np.inf)


@lru_cache(maxsize=8)
def _triangle(width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two columns of each pair, and the pair of each two columns."""
    first, second = np.triu_indices(width)
    places = np.empty((width, width), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, places
