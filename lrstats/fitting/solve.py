"""Running the chosen method to the maximum or, under separation, to the limit."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from lrstats.fitting import descent, newton
from lrstats.fitting.irls import LeastSquares
from lrstats.fitting.newton import Ascent
from lrstats.fitting.notices import separation_error
from lrstats.fitting.objective import Objective, Restricted
from lrstats.fitting.problem import Problem
from lrstats.fitting.separation import CompleteSeparation, Limit, find_limit
from lrstats.linalg import Cholesky, LinearMap, dense, sandwich, selection

_LOOSEST = 1e-5  # a looser tolerance could take the endless steps of separation for convergence


@dataclass(frozen=True, eq=False)
class Solution:
    ascent: Ascent  # its theta is in all the parameters, with the push under separation
    limit: Limit | None = None

    def inverse_information(self) -> np.ndarray:
        inverse = self.ascent.factor.inverse()
        return inverse if self.limit is None else sandwich(_free(self.limit), inverse)


def solve(problem: Problem) -> Solution:
    options, total = problem.options, problem.total
    method = descent if options.method == "gd" else newton
    tol, max_iter = (
        min(options.tol or method.TOLERANCE, _LOOSEST),
        options.max_iter or method.MAX_ITER,
    )
    theta, guess = problem.start()
    try:
        if options.method == "gd":
            return _by_descent(problem, theta, tol, max_iter)
        objective = problem.objective
        if options.method == "irls":
            objective = LeastSquares(total.likelihood, total.batches, total.units)
        return _to_the_limit(problem, objective, theta, guess, tol, max_iter)
    except CompleteSeparation as found:
        outcome = problem.sample.batcher.outcome.name
        error = separation_error(total, problem.parameters, found.direction, problem.null, outcome)
        raise error from None


def _by_descent(problem: Problem, theta: np.ndarray, tol: float, max_iter: int) -> Solution:
    objective, options = problem.objective, problem.options
    move: descent.Move
    if options.learning_rate is None:
        move = descent.TunedStep(objective, problem.null_information())
    else:
        to_working = np.linalg.inv(dense(problem.report))
        rate, gives_up = options.learning_rate / problem.weight, not options.allow_unconverged
        move = descent.FixedStep(objective, rate, to_working, gives_up)

    @functools.cache
    def separated() -> Solution | None:
        """No descent can reach a limit, so that is always left to Newton's method."""
        if options.allow_unconverged:
            return None
        solution = _to_the_limit(problem, objective, problem.null)
        return solution if solution.limit else None

    ascent = descent.descend(objective, theta, move, tol, max_iter, lambda: bool(separated()))
    return (ascent.status != "converged" and separated()) or Solution(ascent)


def _to_the_limit(
    problem: Problem,
    objective: Objective,
    theta: np.ndarray,
    guess: Cholesky | None = None,
    tol: float = newton.TOLERANCE,
    max_iter: int = newton.MAX_ITER,
) -> Solution:
    """Alternate between Newton's method and, when it drifts, the search for separation.

    A direction found proves that some rows are separated; convergence, that no others are.
    """
    limit: Limit | None = None
    values: list[float] = []
    patience = None if problem.options.firth else 2
    while True:
        left = max_iter - max(len(values) - 1, 0)
        start = theta if limit is None else _free(limit).T @ theta
        ascent = newton.newton(objective, start, guess, tol, left, patience)
        theta, step, guess, values = ascent.theta, ascent.step, None, values[:-1] + ascent.values
        if isinstance(objective, Restricted):
            theta, step = objective.expand(theta), objective.basis @ step
        if ascent.status != "drifting" or patience is None:
            return Solution(replace(ascent, theta=theta, step=step, values=values), limit)
        try:
            found = find_limit(problem.total, theta, step, problem.report)
        except CompleteSeparation:
            if not problem.options.allow_unconverged:
                raise
            found = None
        if found and (limit is None or len(found.pinned) > len(limit.pinned)):
            theta = theta - (limit.push if limit else 0) + found.push
            limit, free = found, _free(found)
            objective = Restricted(problem.total, theta - free @ (free.T @ theta), free)
        else:
            patience = 2 * patience if patience < 32 else None


def _free(limit: Limit) -> LinearMap:
    size = len(limit.push)
    return selection(np.delete(np.arange(size), limit.pinned), size)
