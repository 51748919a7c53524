"""Many small logistic fits at once, where one at a time would spend its time in Python.

There is no line search and no check of the data. A fit that goes smoothly is at its maximum, since
the likelihood is concave. Any other is marked, for a careful solver to repeat.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lrstats.families.links import LOGIT
from lrstats.numerics.pairs import as_symmetric, pair_products

_ITERATIONS = 10
_RIDGE = 1e-12  # keeps a singular information invertible, so that its variances show it
_LOOSEST = 1e7  # variance, times the rows; a well-determined column of size 1 has about 4
_MOST_PAIR_CELLS = 4_000_000


class StackedFits(NamedTuple):
    eta: np.ndarray  # (fits, rows)
    own: np.ndarray  # (fits, own columns): the coefficients
    variances: np.ndarray  # and their variances
    is_sure: np.ndarray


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
    ) -> StackedFits:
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
        return StackedFits(eta, theta[:, width:], variances[:, width:], is_sound & is_at_rest)

    def log_likelihoods(self, eta: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        each = self.y * eta - np.maximum(eta, 0) - np.log(1 + np.exp(-np.abs(eta)))
        return np.asarray((each if weights is None else each * weights).sum(axis=1))

    def _derivatives(
        self, eta: np.ndarray, weights: np.ndarray | None, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        p, width = LOGIT.inverse(eta), len(self.shared)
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
        return as_symmetric(np.dot(weights, self._products.T), len(shared))

    @cached_property
    def _products(self) -> np.ndarray:
        return pair_products(self.shared)
