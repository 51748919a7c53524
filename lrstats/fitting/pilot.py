"""A cheap fit to a fraction of large data, which gives the real fit its start."""

from dataclasses import dataclass

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.fitting.newton import newton
from lrstats.fitting.objective import Total
from lrstats.linalg import Cholesky
from lrstats.models.base import Evaluation
from lrstats.sample.batch import Batch
from lrstats.sample.sample import Sample

_STRIDE = 8
_FEWEST_ROWS = 40_000
_ROWS_PER_PARAMETER = 100


def pilot_batches(sample: Sample, parameters: int) -> Parts[Batch] | None:
    """About an eighth of the rows, from all over the data, if that is worth fitting first."""
    if sample.sums is not sample.batches or sample.rows < max(
        _FEWEST_ROWS, _ROWS_PER_PARAMETER * parameters
    ):
        return None
    if sample.sums.streamed or sample.tally.sets:
        return sample.sums.thinned(_STRIDE)
    return sample.sums.map(lambda batch: batch.take(np.arange(0, len(batch), _STRIDE))).cached()


@dataclass(frozen=True, eq=False)
class _Shrunk:
    """With a weak prior on the levels' effects: a rare level may have one outcome in the pilot."""

    whole: Total
    precision: np.ndarray
    units: np.ndarray
    information_is_costly = True
    information_is_exact = True

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        value, score, matrix = self.whole(theta, information)
        pull = self.precision * theta
        if matrix is not None:
            matrix[np.diag_indices(len(theta))] += self.precision
        return Evaluation(value - pull @ theta / 2, score - pull, matrix)


def warm_start(
    total: Total, pilot: Parts[Batch], theta: np.ndarray, is_level: np.ndarray, weight: float
) -> tuple[np.ndarray, Cholesky | None]:
    """A start, and a guess at the information of all the rows, which weigh `weight`."""
    objective = _Shrunk(Total(total.likelihood, pilot, total.units), is_level * 1.0, total.units)
    ascent = newton(objective, theta, tol=3e-3, max_iter=25)
    if ascent.status != "converged":
        return theta, None
    if pilot.streamed:  # a pass costs the same with the information as without
        return ascent.theta, None
    return ascent.theta, ascent.factor.times(weight / pilot.reduce(lambda batch: batch.weight))


def whitening(
    total: Total, pilot: Parts[Batch] | None, null: np.ndarray, weight: float
) -> Cholesky:
    """The null model's information: for a binary outcome, a multiple of the columns' X'X."""
    if pilot is not None:
        factor = Cholesky.of(total.on(pilot)(null, True).information)
        if factor.pivot:
            return factor.times(weight / pilot.reduce(lambda batch: batch.weight))
    return Cholesky.of(total(null, True).information)
