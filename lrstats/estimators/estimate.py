"""The `Estimate`: everything that a fit found, and no rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.estimators.extra import Extra
from lrstats.families.base import limit_of
from lrstats.numerics.linalg import LinearMap
from lrstats.numerics.newton import Ascent


@dataclass(frozen=True, eq=False)
class Limit:
    """theta + push is as good as the limit. The parameters `pinned` no longer matter there."""

    push: np.ndarray
    rays: np.ndarray  # directions of separation: `push` first, then the edges of their cone
    pinned: np.ndarray


@dataclass(frozen=True, eq=False)
class Estimate:
    """All in the working parameters, where variances lose no digits to cancellation."""

    theta: np.ndarray  # under separation, the finite part
    scales: np.ndarray  # how much one unit of each typically moves a row's log-odds
    bread: np.ndarray  # the inverse information
    limit: Limit | None
    value: float  # the log-likelihood, without binomial coefficients or Firth's penalty
    null_value: float
    likelihood_ratio: float  # against the null model; penalised with Firth's method
    costs: np.ndarray  # at the start and after each iteration
    converged: bool
    peaks: tuple[Ascent, ...] = ()  # of an objective that may have several, highest first
    extra: Extra | None = None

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
        noise = 0.01 * ((weights > 0) @ (np.abs(rays) * self.scales[:, None]))
        noise[:, 1:] = 0.1
        sizes = weights @ np.abs(rays) + noise * (weights @ (1 / self.scales))[:, None]
        return limit_of(values, (rows @ rays / np.where(sizes > 0, sizes, 1)).T)


def history_of(costs: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"cost": costs}).rename_axis("iteration")
