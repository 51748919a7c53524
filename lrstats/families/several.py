"""A likelihood at several thetas in one pass. For the binomial, one product serves them all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from lrstats.engine.parts import add, fold
from lrstats.engine.threads import in_order
from lrstats.families.base import Family
from lrstats.families.binomial import Binomial, as_binomial
from lrstats.families.links import LOGIT
from lrstats.families.total import Total
from lrstats.numerics.chunks import CACHED_CELLS, row_chunks
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.numerics.pairs import grams, repays_pairs
from lrstats.sample.batch import Batch

R = TypeVar("R")

_NUDGE = 1e-4  # in eta


class Evaluations(NamedTuple):
    values: np.ndarray
    scores: np.ndarray
    informations: np.ndarray | None


def at_each(total: Total, thetas: np.ndarray, information: bool) -> Evaluations:
    return total.batches.reduce(partial(_of_batch, total.family, thetas, information))


def gathered(found: Sequence[Evaluation], information: bool) -> Evaluations:
    """An impossible theta has no information, so it is given a stand-in."""
    values, scores = np.array([e.value for e in found]), np.array([e.score for e in found])
    if not information:
        return Evaluations(values, scores, None)
    matrices = [e.information if np.isfinite(e.value) else np.eye(len(e.score)) for e in found]
    return Evaluations(values, scores, np.array(matrices))


def bends(total: Total, theta: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """What each move from theta adds to a binomial score, in the second order."""
    family, half = as_binomial(total.family), len(moves) // 2
    if half and np.array_equal(moves[:half], -moves[half:]):  # mirror images bend alike
        return np.tile(bends(total, theta, moves[:half]), (2, 1))

    def of_chunk(batch: Batch) -> np.ndarray:
        eta = batch.eta(theta)
        if family.link == LOGIT:
            p = LOGIT.inverse(eta)
            slopes = p * (1 - p) * (1 - 2 * p) * (1 if batch.trials is None else batch.trials)
        else:
            above, below = (family.rows(batch, eta + by).curvature for by in (_NUDGE, -_NUDGE))
            slopes = (above - below) / (2 * _NUDGE)
        shifts = batch.x.dot(moves)
        shifts *= shifts
        shifts *= batch.weighted(slopes / -2)
        return batch.x.tdot(shifts)

    return total.batches.reduce(partial(over_chunks, of_chunk, len(moves)))


def binomial_sums(
    family: Binomial, batch: Batch, thetas: np.ndarray, information: bool
) -> tuple[Evaluations, np.ndarray, np.ndarray]:
    """With the rows' residuals, and their weighted curvatures if the information is wanted."""
    loss, residuals, curvatures = family.summed(batch, batch.eta(thetas), 2 if information else 1)
    scores, matrices = batch.x.tdot(batch.weighted(residuals)), None
    if information:
        curvatures = batch.weighted(curvatures)
        matrices = grams(batch.x, curvatures)
    return Evaluations(-batch.total(loss), scores, matrices), residuals, curvatures


def over_chunks(function: Callable[[Batch], R], count: int, batch: Batch) -> R:
    """The sum of `function`, of so few rows that an array for `count` thetas stays in the cache."""

    def of_rows(rows: slice) -> R:
        part = batch.take(rows)
        if repays_pairs(part.x, count):
            part = replace(part, x=Matrix.of(part.x.toarray()))
        return function(part)

    if count == 1:
        return function(batch)
    result: R = fold(in_order(of_rows, row_chunks(len(batch), count, CACHED_CELLS, 640)), add)
    return result


def _of_batch(family: Family, thetas: np.ndarray, information: bool, batch: Batch) -> Evaluations:
    if len(thetas) == 1 or not isinstance(family, Binomial):
        return gathered([family.evaluate(batch, each, information) for each in thetas], information)
    return over_chunks(
        lambda part: binomial_sums(family, part, thetas, information)[0], len(thetas), batch
    )
