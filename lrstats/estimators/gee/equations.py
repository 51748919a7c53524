"""The equations X'D R^-1 e = 0, summed over whole clusters.

e has the Pearson residuals, and D each mean's slope in eta over its standard deviation. The
dispersion cancels from the estimate and from its robust variance, so it is left out.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lrstats.estimators.gee.structures import CorrelationStructure
from lrstats.estimators.gee.times import Clock
from lrstats.families.base import Piece
from lrstats.families.binomial import Binomial
from lrstats.families.links import LOGIT
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch

_FAR = 600.0  # log-odds at which a residual can still be squared
_PUSHED = 30.0  # half of the least push that a separated row gets


class Pearson(NamedTuple):
    residuals: np.ndarray
    slopes: np.ndarray  # D; squared, they weigh the rows in the expected information

    @classmethod
    def of(cls, family: Binomial, batch: Batch, theta: np.ndarray) -> "Pearson":
        eta = batch.eta(theta)
        if family.link == LOGIT and batch.trials is None:  # one exponential gives both
            size = np.exp(np.clip(eta, -_FAR, _FAR, out=eta) * batch.sign * -0.5)
            return cls(size * batch.sign, size / (1 + size * size))
        residuals, variances = family.pearson(batch, eta)
        deviations = np.sqrt(np.maximum(variances, np.exp(-_FAR)))
        slopes = family.link.density(eta) * (1 if batch.trials is None else batch.trials)
        return cls(residuals / deviations, slopes / deviations)


@dataclass(frozen=True, eq=False)
class Clustering:
    """How any batch of whole clusters is laid out. It holds no rows."""

    structure: type[CorrelationStructure]
    cluster: str
    clock: Clock | None
    push: np.ndarray | None = None  # under separation

    def prepared(self, batch: Batch) -> Batch | None:
        """With its times, and without separated rows: what cannot vary has no correlation."""
        times = self.clock(batch) if self.clock else batch.groups[self.cluster]
        batch = replace(batch, groups={"cluster": batch.groups[self.cluster], "time": times})
        if self.push is None:
            return batch
        rows = np.flatnonzero(np.abs(batch.x.dot(self.push)) < _PUSHED)
        return replace(batch.take(rows), table=batch.table.take(rows)) if len(rows) else None

    def laid_out(self, prepared: Batch) -> CorrelationStructure:
        return self.structure(prepared.groups["cluster"], prepared.groups["time"])


@dataclass(frozen=True, eq=False)
class Solved:
    """The equations at the estimate, as `variance.Equations` takes them."""

    family: Binomial
    clustering: Clustering
    theta: np.ndarray
    correlation: np.ndarray

    def scores(self, batch: Batch) -> Matrix:
        residuals, slopes = Pearson.of(self.family, batch, self.theta)
        inverse = self.clustering.laid_out(batch).inverse(self.correlation)
        return batch.x.scaled(slopes * inverse(residuals))

    def curvature(self, batch: Batch) -> list[Piece]:
        x, inverse = (
            self._weighted(batch),
            self.clustering.laid_out(batch).inverse(self.correlation),
        )
        return [Piece(x, Matrix.of(inverse(x.toarray())))]

    def information(self, batch: Batch) -> np.ndarray:
        return self.clustering.laid_out(batch).information(self._weighted(batch), self.correlation)

    def _weighted(self, batch: Batch) -> Matrix:
        return batch.x.scaled(Pearson.of(self.family, batch, self.theta).slopes)
