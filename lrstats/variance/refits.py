"""The maximum under each set of replicate weights.

All start from the full fit and move together, so one pass over the rows is a step for them all.
Each keeps the information that it has at the start. The few that stray are fitted alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from lrstats.engine.parts import add, fold
from lrstats.engine.progress import track
from lrstats.engine.threads import in_order
from lrstats.errors import DataError
from lrstats.families.base import Family
from lrstats.families.binomial import Binomial, as_binomial
from lrstats.families.total import Total
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.linalg import selection
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.newton import newton
from lrstats.numerics.objective import Restricted
from lrstats.numerics.pairs import grams
from lrstats.sample.batch import Batch
from lrstats.sample.replicates import replicate_columns
from lrstats.sample.roles import Roles
from lrstats.variance.equations import Equations, Observations

R = TypeVar("R")

_ACCURACY = 1e-7  # of a replicate's distance from the full fit
_ROUNDING = 1e-10  # of a standard error
_SLOW = 0.5  # a step that keeps more of the last one is not on its way to a near maximum
_FAINT = 1e-8  # of the full fit's information
_HELD_CELLS = 2_000_000  # of the informations that are held at once
_MOST_STACKED = 40  # columns, up to which a dense copy beats a pass for each replicate
_ITERATIONS = 50  # only separation takes more


class Refits:
    def __init__(self, observations: Observations, equations: Equations) -> None:
        assert equations.maximum
        self.family, self.theta = equations.maximum
        self.batches, self.roles = observations.batches, observations.roles
        self.free = equations.free
        self.errors = np.sqrt(equations.bread.diagonal()[self.free])
        self.scales = 1 / (self.errors * np.sqrt(observations.nobs))

    def moves(self) -> np.ndarray:
        """(replicates, parameters): from the full fit to each one's maximum."""
        every = np.arange(len(self.roles.replicate_weights))
        found = np.zeros((len(every), len(self.theta)))
        lots = row_chunks(len(every), len(self.theta) ** 2, _HELD_CELLS, fewest=1)
        for lot in track(lots if len(self.free) else [], "sets of replicates"):
            found[lot, self.free] = self._together(every[lot])
        for stray in track(np.flatnonzero(np.isnan(found).any(axis=1)).tolist(), "replicates"):
            found[stray, self.free] = self._alone(stray)
        return found

    def _together(self, chosen: np.ndarray) -> np.ndarray:
        """NaN for those that stray."""
        free, stack = self.free, _ReplicateSums(self.family, self.roles, chosen)
        scores, informations = self.batches.reduce(partial(stack.at_start, self.theta))
        factors = [Cholesky.of(each[free[:, None], free]) for each in informations]
        inverses = np.array([factor.inverse() for factor in factors])
        moves, sizes = np.zeros((len(chosen), len(free))), np.full(len(chosen), np.inf)
        moves[[self._is_faint(factor) for factor in factors]] = np.nan
        moving = np.arange(len(chosen))
        while True:
            steps = np.einsum("rij,rj->ri", inverses[moving], scores[:, free])
            moves[moving] += steps
            size, whole = (np.abs(a / self.errors).max(axis=1) for a in (steps, moves[moving]))
            rate = np.where(np.isinf(sizes[moving]), _SLOW, size / sizes[moving])
            is_done = size * np.minimum(2 * rate, 1) <= _ACCURACY * whole + _ROUNDING
            is_on_course = (rate <= _SLOW) & np.isfinite(whole)
            moves[moving[~is_done & ~is_on_course]] = np.nan
            sizes[moving], moving = size, moving[~is_done & is_on_course]
            if not len(moving):
                return moves
            thetas = np.tile(self.theta, (len(moving), 1))
            thetas[:, free] += moves[moving]
            scores = self.batches.reduce(partial(replace(stack, chosen=chosen[moving]).at, thetas))

    def _alone(self, place: int) -> np.ndarray:
        size, stack = len(self.theta), _ReplicateSums(self.family, self.roles, np.array([place]))
        scales = np.ones(size)
        scales[self.free] = self.scales
        total = Total(
            self.family, self.batches.map(lambda batch: next(stack.in_turn(batch))), scales
        )
        objective = Restricted(total, self.theta, selection(self.free, size))
        ascent = newton(objective, np.zeros(len(self.free)), max_iter=_ITERATIONS, patience=None)
        if ascent.status == "converged" and not self._is_faint(ascent.factor):
            return ascent.theta
        name = self.roles.replicate_weights[place]
        if not total.batches.reduce(lambda batch: batch.weight):
            raise DataError(
                f"The replicate {name!r} is 0 in every fitted row, so it has no estimate. Check "
                "that column, or fit more rows."
            )
        raise DataError(
            f"The replicate {name!r} has no finite estimate: in the rows that it keeps, some "
            "level or class is absent, or predicts the outcome perfectly. Merge rare levels or "
            "classes, or drop the term."
        )

    def _is_faint(self, factor: Cholesky) -> bool:
        """Far along a direction of separation the score rounds to zero, as at a maximum."""
        return not factor.pivot or bool((factor.remainders() * self.errors**2 < _FAINT).any())


@dataclass(frozen=True, eq=False)
class _ReplicateSums:
    """The sums of some replicates over one batch. It travels to Dask's workers."""

    family: Family
    roles: Roles
    chosen: np.ndarray

    def at_start(self, theta: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The scores and the informations, where all have the same parameters."""
        if not self._is_stacked(batch):
            found = [self.family.evaluate(each, theta, True) for each in self.in_turn(batch)]
            return np.array([e.score for e in found]), np.array([e.information for e in found])
        family = as_binomial(self.family)

        def sums(part: Batch, x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            terms = family.rows(part, part.eta(theta))
            scores = np.dot(weights, (x * part.weighted(terms.residual)).T)
            weights *= part.weighted(terms.curvature)
            return scores, grams(Matrix.of(x), weights)

        return self._over_chunks(sums, batch)

    def at(self, thetas: np.ndarray, batch: Batch) -> np.ndarray:
        """The scores, each at its own parameters. NaN where those are impossible."""
        if not self._is_stacked(batch):
            pairs = zip(self.in_turn(batch), thetas, strict=True)
            found = (self.family.evaluate(each, theta, False) for each, theta in pairs)
            return np.array([np.where(np.isfinite(e.value), e.score, np.nan) for e in found])
        family = as_binomial(self.family)

        def scores(part: Batch, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
            eta = np.dot(thetas, x)
            if part.offset is not None:
                eta += part.offset
            weights *= family.residuals(part, eta)
            return np.asarray(np.dot(weights, part.weighted(x).T))

        return self._over_chunks(scores, batch)

    def _is_stacked(self, batch: Batch) -> bool:
        return isinstance(self.family, Binomial) and batch.x.width <= _MOST_STACKED

    def in_turn(self, batch: Batch) -> Iterator[Batch]:
        columns, factor = replicate_columns(batch, self.roles)
        return (replace(batch, weights=columns[k] * factor) for k in self.chosen)

    def _over_chunks(
        self, function: Callable[[Batch, np.ndarray, np.ndarray], R], batch: Batch
    ) -> R:
        """A sum over some rows, weighted by what all replicates share; their matrix; and the rest.

        Many replicates make even one small batch worth several threads.
        """
        columns, factor = replicate_columns(batch, self.roles)
        columns, batch = [columns[k] for k in self.chosen], replace(batch, weights=factor)

        def of_chunk(rows: slice) -> R:
            part = batch.take(rows)
            return function(part, part.x.toarray(), np.array([column[rows] for column in columns]))

        chunks = row_chunks(len(batch), len(columns), 1 << 18, fewest=256)
        found: R = fold(in_order(of_chunk, chunks), add)
        return found
