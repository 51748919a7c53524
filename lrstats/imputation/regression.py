"""Draws of a family's coefficients, by Newton and Raftery's weighted likelihood bootstrap.

A draw is the fit with random weights on the rows. Under separation a draw from the normal
approximation can take the wrong sign, and so fill a cell that the data leave empty. This cannot.
"""

from dataclasses import dataclass, replace

import numpy as np

from lrstats.families.base import Family
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.newton import newton
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch

RIDGE = 1e-8  # on standardised columns: it only settles those that are aliased
_PRIOR = 0.1  # the precision of the log-odds' spread along any one direction
_EARLY_DRAWS = 4  # they move far, so each finds the information anew
_ENOUGH = 0.1  # of a draw's own variance: a step that gains less needs no look at where it lands
_LONG_STEP = 0.25


@dataclass(frozen=True, eq=False)
class Regression:
    """On standardised columns, the first of which is the intercept."""

    family: Family
    precision: np.ndarray  # of a weak normal prior, which keeps separated coefficients finite
    theta: np.ndarray
    curvature: Cholesky | None = None
    draws: int = 0

    @classmethod
    def of(cls, family: Family, x: np.ndarray, y: np.ndarray) -> "Regression":
        width, rows = x.shape
        theta = family.start(width, np.bincount(y, minlength=len(family.classes)), 0.0)
        prior = _PRIOR * np.dot(x, x.T) / rows + RIDGE * np.eye(width)
        prior[0, 0] = 1.0 if family.absorbs_intercept else RIDGE  # cutpoints do its work
        slopes = int(np.count_nonzero(family.columns(width) >= 0))
        equations = slopes // width
        between = 2 * (np.eye(equations) - 1 / (equations + 1))  # alike for any reference class
        return cls(family, np.pad(np.kron(between, prior), (0, len(theta) - slopes)), theta)

    def drawn(self, batch: Batch, rng: np.random.Generator) -> "Regression":
        """The last draw is the start, and its information serves again."""
        weights = batch.weighted(rng.standard_exponential(len(batch)))
        objective = _LogPosterior(self.family, replace(batch, weights=weights), self.precision)
        guess = self.curvature if self.draws >= _EARLY_DRAWS else None
        found = newton(objective, self.theta, guess, enough_gain=_ENOUGH * len(self.theta))
        if np.abs(found.step).max() > _LONG_STEP:  # where the likelihood is nearly flat
            found = newton(objective, found.theta - found.step, enough_gain=1e-3)
        return Regression(self.family, self.precision, found.theta, found.factor, self.draws + 1)


@dataclass(frozen=True, eq=False)
class _LogPosterior:
    family: Family
    batch: Batch
    precision: np.ndarray

    information_is_costly = True
    information_is_exact = True

    @property
    def scales(self) -> np.ndarray:
        return np.ones(len(self.precision))

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        value, score, matrix = self.family.evaluate(self.batch, theta, information)
        pull = self.precision @ theta
        matrix = None if matrix is None else matrix + self.precision
        return Evaluation(value - theta @ pull / 2, score - pull, matrix)
