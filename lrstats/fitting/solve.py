"""Running the chosen method to the maximum or, under separation, to the limit."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from lrstats.fitting import descent, newton
from lrstats.fitting.newton import Ascent
from lrstats.fitting.objective import Objective, Restricted, Total
from lrstats.fitting.separation import CompleteSeparation, Limit, find_limit
from lrstats.linalg import Cholesky, LinearMap, dense, sandwich, selection
from lrstats.sample.options import Options


@dataclass(frozen=True, eq=False)
class Solution:
    ascent: Ascent  # its theta is in all the parameters, with the push under separation
    limit: Limit | None = None

    def inverse_information(self) -> np.ndarray:
        inverse = self.ascent.factor.inverse()
        return inverse if self.limit is None else sandwich(_free(self.limit), inverse)


@dataclass(frozen=True, eq=False)
class Problem:
    objective: Total  # perhaps penalised, or in the form of least squares
    report: LinearMap  # from theta to the coefficients that are not aliased
    weight: float
    options: Options

    def by_newton(self, theta: np.ndarray, guess: Cholesky | None) -> Solution:
        tol, max_iter = (
            self.options.tol or newton.TOLERANCE,
            self.options.max_iter or newton.MAX_ITER,
        )
        # A looser tolerance could mistake the endless steps of separation for convergence.
        return self._to_the_limit(theta, guess, min(tol, 1e-4), max_iter)

    def by_descent(self, theta: np.ndarray, null: np.ndarray, whitening: Cholesky) -> Solution:
        objective, options = self.objective, self.options
        move: descent.FixedStep | descent.TunedStep
        if options.learning_rate is None:
            move = descent.TunedStep(objective, whitening)
        else:
            inverse = np.linalg.inv(dense(self.report))
            gives_up = not options.allow_unconverged
            move = descent.FixedStep(
                objective, options.learning_rate, self.weight, inverse, gives_up
            )

        @functools.cache
        def separated() -> Solution | None:
            """No descent can reach a limit, so that is always left to Newton's method."""
            if options.allow_unconverged:
                return None
            solution = self._to_the_limit(null, None, newton.TOLERANCE, newton.MAX_ITER)
            return solution if solution.limit else None

        tol, max_iter = (
            min(options.tol or descent.TOLERANCE, 1e-4),
            options.max_iter or descent.MAX_ITER,
        )
        ascent = descent.descend(objective, theta, move, tol, max_iter, lambda: bool(separated()))
        return (ascent.status != "converged" and separated()) or Solution(ascent)

    def _to_the_limit(
        self, theta: np.ndarray, guess: Cholesky | None, tol: float, max_iter: int
    ) -> Solution:
        """Alternate between Newton's method and, when it drifts, the search for separation.

        A direction found proves that rows are separated; convergence, that no others are.
        """
        given = self.objective
        total = Total(given.likelihood, given.batches, given.units, given.information_is_costly)
        objective: Objective = given
        limit: Limit | None = None
        values: list[float] = []
        patience = None if self.options.firth else 2
        while True:
            left = max_iter - max(len(values) - 1, 0)
            start = theta if limit is None else _free(limit).T @ theta
            ascent = newton.newton(objective, start, guess, tol, left, patience)
            theta, step, guess = ascent.theta, ascent.step, None
            if isinstance(objective, Restricted):
                theta, step = objective.expand(theta), objective.basis @ step
            values = values[:-1] + ascent.values
            if ascent.status != "drifting" or patience is None:
                return Solution(replace(ascent, theta=theta, step=step, values=values), limit)
            try:
                found = find_limit(total, theta, step, self.report)
            except CompleteSeparation:
                if not self.options.allow_unconverged:
                    raise
                found = None
            if found and (limit is None or len(found.pinned) > len(limit.pinned)):
                theta = theta - (limit.push if limit else 0) + found.push
                limit, free = found, _free(found)
                objective = Restricted(total, theta - free @ (free.T @ theta), free)
            else:
                patience = 2 * patience if patience < 32 else None


def _free(limit: Limit) -> LinearMap:
    size = len(limit.push)
    return selection(np.delete(np.arange(size), limit.pinned), size)
