"""A cheap fit to a fraction of large data, which gives the real fit its start."""

from dataclasses import dataclass

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.families.total import Total
from lrstats.numerics.bordered import plus_diagonal
from lrstats.numerics.linalg import Cholesky
from lrstats.numerics.newton import newton
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch
from lrstats.sample.sample import Sample

STRIDE = 8
_RUN = 16
_GLANCE = 400  # rows
_FEWEST_ROWS = 40_000
_ROWS_PER_PARAMETER = 100


def pilot_batches(sample: Sample, parameters: int) -> Parts[Batch] | None:
    """About an eighth of the rows, from all over the data, if that is worth fitting first."""
    is_collapsed = sample.sums is not sample.batches
    if is_collapsed or sample.rows < max(_FEWEST_ROWS, _ROWS_PER_PARAMETER * parameters):
        return None
    whole_batches = sample.sums.thinned(STRIDE)
    if sample.sums.streamed or sample.together:
        return whole_batches
    if whole_batches and not sample.is_rebuilt and _look_alike(whole_batches):
        return whole_batches  # which need no copy
    return sample.sums.map(_thinned).cached()


def _look_alike(batches: Parts[Batch]) -> bool:
    """False for sorted rows, where a few whole batches would not stand for the rest."""

    def first_rows(batch: Batch) -> np.ndarray:
        rows = batch.take(np.arange(_GLANCE) % len(batch))
        return np.vstack([rows.x.toarray(), rows.y])

    heads = np.array(batches.collect(first_rows))  # (batches, columns, rows)
    gaps = np.ptp(heads.mean(axis=2), axis=0)
    return bool((gaps <= 8 * heads.std(axis=(0, 2)) / np.sqrt(_GLANCE)).all())


def _thinned(batch: Batch) -> Batch:
    """In short runs, since memory is read in runs."""
    rows = np.add.outer(np.arange(0, len(batch), _RUN * STRIDE), np.arange(_RUN)).ravel()
    return batch.take(rows[rows < len(batch)])


@dataclass(frozen=True, eq=False)
class _Shrunk:
    """With a weak prior on the levels' effects: a rare level may have one outcome in the pilot."""

    whole: Total
    precision: np.ndarray
    scales: np.ndarray
    information_is_costly: bool
    information_is_exact = True

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        value, score, matrix = self.whole(theta, information)
        pull = self.precision * theta
        if matrix is not None:
            matrix = plus_diagonal(matrix, self.precision)
        return Evaluation(value - pull @ theta / 2, score - pull, matrix)


def warm_start(
    pilot: Total, null: np.ndarray, guess: Cholesky, is_level: np.ndarray
) -> tuple[np.ndarray, Cholesky | None]:
    """The pilot's estimate and information; or the null model, if the pilot has no estimate."""
    shrunk = _Shrunk(pilot, is_level * 1.0, pilot.scales, pilot.information_is_costly)
    # Its own noise is half a unit of log-likelihood for each parameter, so this is close enough.
    ascent = newton(shrunk, null, guess, max_iter=25, enough_gain=0.01)
    if ascent.status != "converged":
        return null, None
    _, score, information = shrunk(ascent.theta, True)
    factor = Cholesky.of(information)
    return (ascent.theta + factor.solve(score), factor) if factor.pivot else (null, None)
