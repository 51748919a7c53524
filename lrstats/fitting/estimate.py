"""The `Estimate`: everything that a fit found, and no rows."""

from dataclasses import dataclass

import numpy as np

from lrstats.fitting.separation import Limit
from lrstats.linalg import LinearMap
from lrstats.models.base import limit_of


@dataclass(frozen=True, eq=False)
class Estimate:
    """All in the working parameters, where variances lose no digits to cancellation."""

    theta: np.ndarray  # under separation, the finite part
    units: np.ndarray  # how much one unit of each typically moves a row's log-odds
    bread: np.ndarray  # the inverse information
    covariance: np.ndarray  # the same array as `bread`, unless errors are robust
    limit: Limit | None
    value: float  # the log-likelihood, without binomial coefficients or Firth's penalty
    null_value: float
    likelihood_ratio: float  # against the null model; penalised with Firth's method
    costs: np.ndarray  # at the start and after each iteration
    converged: bool
    clusters: tuple[int, ...] = ()
    df_design: int | None = None

    @property
    def point(self) -> np.ndarray:
        """Parameters at which the fitted rows are at their limits, to rounding."""
        return self.theta if self.limit is None else self.theta + self.limit.push

    @property
    def free(self) -> np.ndarray:
        """The places of the parameters that separation has not pinned."""
        return np.flatnonzero(self.bread.diagonal())

    def linear(self, rows: LinearMap) -> np.ndarray:
        """Linear functions of the parameters: infinite or NaN where separation leaves them so."""
        values = np.asarray(rows @ self.theta)
        if self.limit is None:
            return values
        rays, weights = self.limit.rays.T, abs(rows)
        # A ray's small entries are known only to within the rounding of its large ones, and an
        # edge's only to the linear programme's tolerance. Both are given as multiples of TIE.
        noise = 0.01 * ((weights > 0) @ (np.abs(rays) * self.units[:, None]))
        noise[:, 1:] = 0.1
        sizes = weights @ np.abs(rays) + noise * (weights @ (1 / self.units))[:, None]
        return limit_of(values, (rows @ rays / np.where(sizes > 0, sizes, 1)).T)

    def errors(self, rows: LinearMap) -> np.ndarray:
        """Their standard errors, NaN where they are not finite."""
        variances = np.asarray((rows * (rows @ self.covariance)).sum(axis=1))
        return np.where(
            np.isfinite(self.linear(rows)) & (variances >= 0), np.sqrt(np.abs(variances)), np.nan
        )
