"""Fisher's scoring, with the correlation estimated anew before each step."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.engine.progress import counting
from lrstats.errors import DataError
from lrstats.estimators.estimate import Estimate
from lrstats.estimators.gee.equations import Clustering, Pearson
from lrstats.estimators.gee.structures import CorrelationStructure
from lrstats.families.binomial import Binomial
from lrstats.numerics.cholesky import Cholesky
from lrstats.sample.batch import Batch
from lrstats.sample.sample import Sample

# Steps are measured by how far they move a typical row's eta.
_LONGEST = 2.0
_SHORT = 0.03  # after which the information is still good
_SHRINKAGE = 0.1  # steps that shrink so fast show that too
_NOISE = 1e-18  # a squared step in standard errors
_REMEMBERED = 5  # iterates
_PERFECT = 1e-12  # a mean square of residuals that are only rounding


class Root(NamedTuple):
    theta: np.ndarray
    correlation: np.ndarray
    information: Cholesky  # of the parameters that separation has not pinned
    losses: list[float]  # of the rows taken as independent, at the start and after each step
    converged: bool


class _Clusters(NamedTuple):
    batch: Batch
    structure: CorrelationStructure
    pearson: Pearson


class Scoring:
    def __init__(
        self, sample: Sample, family: Binomial, clustering: Clustering, start: Estimate
    ) -> None:
        self.family, self.clustering, self.start = family, clustering, start
        self.may_keep, self.free = not sample.is_rebuilt, start.free
        prepared = sample.batches.map(clustering.prepared)
        self.clusters = self._kept(prepared.map(lambda b: (b, clustering.laid_out(b))))

    def solve(self, tol: float, max_iter: int) -> Root:
        theta, free, scales = self.start.theta.copy(), self.free, self.start.scales[self.free]
        past: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_REMEMBERED)
        losses, factor, moved, size = [], None, 0.0, np.inf
        with counting("iterations", None) as advance:
            while True:
                rows = self._at(theta.copy())
                correlation, loss = self._correlation(rows, theta.copy())
                losses.append(loss)
                score = self._score(rows, correlation)
                if factor is None or (
                    moved > _SHORT and self._size(factor.solve(score)) > _SHRINKAGE * size
                ):
                    factor, moved = self._information(rows, correlation), 0.0
                step = factor.solve(score)
                size = self._size(step)
                converged = bool(factor.pivot and (size <= tol or step @ score <= _NOISE))
                if converged or not factor.pivot or len(losses) > max_iter:
                    break
                past.append((theta[free], score))
                step = _extrapolated(past, factor, scales) if step @ score < 1 else step
                size = self._size(step)
                theta[free] += step * min(1, _LONGEST / size)
                moved += size
                advance()
        factor = self._information(rows, correlation) if moved else factor
        return Root(theta, correlation, factor, losses, converged)

    def _size(self, step: np.ndarray) -> float:
        return float(np.abs(step * self.start.scales[self.free]).max(initial=0))

    def _kept(self, parts: Parts[Any]) -> Parts[Any]:
        return parts.cached() if self.may_keep else parts

    def _at(self, theta: np.ndarray) -> Parts[_Clusters]:
        family = self.family

        def rows(each: tuple[Batch, CorrelationStructure]) -> _Clusters:
            return _Clusters(*each, Pearson.of(family, each[0], theta))

        return self._kept(self.clusters.map(rows))

    def _correlation(self, rows: Parts[_Clusters], theta: np.ndarray) -> tuple[np.ndarray, float]:
        family = self.family

        def sums(each: _Clusters) -> tuple[Any, np.ndarray]:
            batch, structure, (residuals, _) = each
            squares = residuals**2
            if batch.trials is None:  # the squares are the odds against what happened
                losses = np.log1p(squares)
            else:
                losses = family.rows(batch, batch.eta(theta), 1).loss
            totals = [losses.sum(), squares.sum(), len(batch), len(structure.runs.sizes)]
            return structure.products(residuals), np.array(totals)

        products, (loss, squares, count, clusters) = rows.reduce(sums)
        if clusters == 1:
            raise DataError(
                f"Every row whose outcome can vary is in one cluster of {self.clustering.cluster}, "
                "and estimating equations need several. Check cluster=."
            )
        if count == clusters:
            raise DataError(
                f"No cluster of {self.clustering.cluster} has two rows whose outcome can vary, so "
                "there is no correlation to estimate. Check cluster=, or leave out correlation=."
            )
        mean_square = squares / count if squares > _PERFECT * count else np.inf
        return self.clustering.structure.estimate(products, mean_square), float(loss)

    def _score(self, rows: Parts[_Clusters], correlation: np.ndarray) -> np.ndarray:
        def score(each: _Clusters) -> np.ndarray:
            residuals, slopes = each.pearson
            return each.batch.x.tdot(slopes * each.structure.inverse(correlation)(residuals))

        return rows.reduce(score)[self.free]

    def _information(self, rows: Parts[_Clusters], correlation: np.ndarray) -> Cholesky:
        def information(each: _Clusters) -> np.ndarray:
            return each.structure.information(each.batch.x.scaled(each.pearson.slopes), correlation)

        return Cholesky.of(rows.reduce(information)[np.ix_(self.free, self.free)])


def _extrapolated(
    past: Sequence[tuple[np.ndarray, np.ndarray]], factor: Cholesky, scales: np.ndarray
) -> np.ndarray:
    """Anderson's step, from the mixture of recent iterates whose own step would be least.

    Scoring ignores how the correlation follows the coefficients. With few clusters it then crawls,
    or swings for ever.
    """
    thetas, scores = map(np.array, zip(*past, strict=True))
    steps = factor.solve(scores)
    changes = np.diff(steps, axis=0)
    mixture = np.linalg.lstsq((changes * scales).T, steps[-1] * scales, rcond=1e-10)[0]
    step = steps[-1] - mixture @ (np.diff(thetas, axis=0) + changes)
    return step if step @ factor.product() @ step < 1 else steps[-1]
