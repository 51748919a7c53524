"""A cheap fit to a fraction of large data, which gives the real fit its start."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lrstats.engine.parts import InMemory, Parts
from lrstats.engine.threads import in_order
from lrstats.families.total import Total
from lrstats.numerics.bordered import plus_diagonal
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.newton import newton
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch, joined_rows
from lrstats.sample.sample import Sample

STRIDE = 8
_RUN = 64
_RARE = 0.02  # of the weight
_THREADED_CELLS = 5_000_000  # rows times parameters, from which the pilot gains by threads
_FEWEST_ROWS = 40_000
_ROWS_PER_PARAMETER = 100


def pilot_batches(sample: Sample, parameters: int) -> Parts[Batch] | None:
    """About an eighth of the rows, from all over the data, if that is worth fitting first."""
    is_collapsed = sample.sums is not sample.batches
    if is_collapsed or sample.rows < max(_FEWEST_ROWS, _ROWS_PER_PARAMETER * parameters):
        return None
    if sample.sums.streamed or sample.batcher.together:
        return sample.sums.thinned(STRIDE)
    pieces = sample.sums.collect(partial(_thinned, _rare_class(sample)))
    is_small = sample.rows * parameters < _THREADED_CELLS
    count = 1 if is_small else 2 * math.ceil(len(pieces) / (2 * STRIDE))
    joinable = _joinable(pieces, math.ceil(len(pieces) / count))  # as small batches are slow
    return InMemory(list((map if is_small else in_order)(joined_rows, joinable)))


def _rare_class(sample: Sample) -> int | None:
    totals = sample.tally.class_totals
    is_rare = len(totals) == 2 and min(totals) < _RARE * sum(totals)
    return int(np.argmin(totals)) if is_rare else None


def _thinned(rare: int | None, batch: Batch) -> Batch:
    """In short runs, since memory is read in runs.

    A rare class holds most of the information, so all its rows stay, and weigh less.
    """
    rows = np.add.outer(np.arange(0, len(batch), _RUN * STRIDE), np.arange(_RUN)).ravel()
    rows = rows[rows < len(batch)]
    if rare is None or batch.trials is not None:
        return batch.take(rows)
    is_rare = batch.y == rare
    some = batch.take(np.append(rows[~is_rare[rows]], np.flatnonzero(is_rare)))
    return replace(some, weights=some.weighted(np.where(some.y == rare, 1 / STRIDE, 1.0)))


def _joinable(pieces: list[Batch], each: int) -> Iterator[list[Batch]]:
    """At most `each` at a time. It empties `pieces`, so that they are freed once joined."""
    while pieces:
        together = pieces[:each]
        del pieces[:each]
        for _, alike in itertools.groupby(together, key=lambda batch: batch.x.form):
            yield list(alike)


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
    pilot: Total, null: np.ndarray, guess: Cholesky | None, is_level: np.ndarray
) -> tuple[np.ndarray, Cholesky | None]:
    """The pilot's estimate and information; or the null model, if the pilot has no estimate."""
    shrunk = _Shrunk(pilot, is_level * 1.0, pilot.scales, pilot.information_is_costly)
    # Its own noise is half a unit of log-likelihood for each parameter, and two more steps follow.
    ascent = newton(shrunk, null, guess, max_iter=25, enough_gain=4 * len(null))
    if ascent.status != "converged":
        return null, None
    theta, factor = ascent.theta, ascent.factor
    if not ascent.is_fresh:
        _, score, information = shrunk(theta, True)
        factor = Cholesky.of(information)
        theta = theta + factor.solve(score)
    return (theta, factor) if factor.pivot else (null, None)
