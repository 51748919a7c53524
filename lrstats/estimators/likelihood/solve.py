"""Running the chosen method to the maximum or, under separation, to the limit."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from lrstats.estimators.estimate import Limit
from lrstats.estimators.likelihood.culprits import separation_error
from lrstats.estimators.likelihood.irls import LeastSquares
from lrstats.estimators.likelihood.problem import Problem
from lrstats.estimators.likelihood.separation import CompleteSeparation, find_limit
from lrstats.families.total import Total
from lrstats.numerics import descent, newton
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import LinearMap, dense, sandwich, selection
from lrstats.numerics.newton import Ascent
from lrstats.numerics.objective import Objective, Restricted

_LOOSEST = 1e-5  # a looser tolerance could take the endless steps of separation for convergence
_FAINT = 1e-8


@dataclass(frozen=True, eq=False)
class Solution:
    ascent: Ascent  # its theta is in all the parameters, with the push under separation
    limit: Limit | None = None
    peaks: tuple[Ascent, ...] = ()  # of a penalised likelihood that may have several, highest first

    def inverse_information(self) -> np.ndarray:
        inverse = self.ascent.factor.inverse()
        return inverse if self.limit is None else sandwich(_free(self.limit), inverse)


def solve(problem: Problem) -> Solution:
    solver, total = problem.solver, problem.total
    method = descent if solver.method == "gd" else newton
    tol = min(solver.tol or method.TOLERANCE, _LOOSEST)
    max_iter = solver.max_iter or method.MAX_ITER
    theta, guess = problem.start()
    try:
        if solver.method == "gd":
            return _by_descent(problem, theta, tol, max_iter)
        objective = problem.objective
        if solver.method == "irls":
            objective = LeastSquares(total.family, total.batches, total.scales)
        return _to_the_limit(problem, objective, theta, guess, tol, max_iter)
    except CompleteSeparation as found:
        raise separation_error(problem, found.direction) from None


def _by_descent(problem: Problem, theta: np.ndarray, tol: float, max_iter: int) -> Solution:
    objective, solver = problem.objective, problem.solver
    move: descent.Move
    if solver.learning_rate is None:
        move = descent.TunedStep(objective, problem.null_information())
    else:
        to_working = np.linalg.inv(dense(problem.report))
        rate, gives_up = solver.learning_rate / problem.weight, not solver.allow_unconverged
        move = descent.FixedStep(objective, rate, to_working, gives_up)

    @functools.cache
    def separated() -> Solution | None:
        """No descent can reach a limit, so that is always left to Newton's method."""
        if solver.allow_unconverged:
            return None
        solution = _to_the_limit(problem, objective, problem.null)
        return solution if solution.limit else None

    ascent = descent.descend(objective, theta, move, tol, max_iter, lambda: bool(separated()))
    if (ascent.status != "converged" or _is_faint(ascent, objective)) and (found := separated()):
        return found
    return Solution(ascent)


def _is_faint(ascent: Ascent, objective: Objective) -> bool:
    """Far along a direction of separation the score rounds to zero, which looks like a maximum.

    The information in that direction has then all but vanished too.
    """
    factor = ascent.factor
    return bool(factor.pivot < _FAINT or (factor.remainders() < _FAINT * objective.scales**2).any())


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
    patience = None if problem.is_penalised else 2
    while True:
        left = max_iter - max(len(values) - 1, 0)
        if limit is None:
            ascent = newton.newton(objective, theta, guess, tol, left, patience)
            if not np.isfinite(ascent.value):  # a pilot's slopes may cross in the other rows
                ascent = newton.newton(objective, problem.null, None, tol, left, patience)
        else:
            objective, ascent = _at_limit(problem.total, limit, theta, tol, left, patience)
        values, guess = values[:-1] + ascent.values, None
        solution = Solution(replace(ascent, values=values), limit)
        theta = ascent.theta - limit.push if limit else ascent.theta
        if limit and _falls_short(problem.total, limit, ascent):
            limit = replace(limit, push=2 * limit.push)
            continue
        is_drifting = ascent.status == "drifting"
        if patience is None or not (is_drifting or _is_faint(ascent, objective)):
            return solution
        found = _search(problem, ascent)
        if found and (limit is None or len(found.pinned) > len(limit.pinned)):
            limit = found
        elif is_drifting:
            patience = 2 * patience if patience < 32 else None
        else:
            return solution


def _search(problem: Problem, ascent: Ascent) -> Limit | None:
    try:
        return find_limit(problem.in_typical_scales, ascent.theta, ascent.step, problem.report)
    except CompleteSeparation:
        if problem.solver.allow_unconverged:
            return None
        raise


def _at_limit(
    total: Total, limit: Limit, theta: np.ndarray, tol: float, max_iter: int, patience: int | None
) -> tuple[Restricted, Ascent]:
    """Maximise over the parameters that still matter.

    The push stays out of them, since a step is judged small against their size.
    """
    free = _free(limit)
    start = free.T @ theta
    objective = Restricted(total, theta - free @ start + limit.push, free)
    ascent = newton.newton(objective, start, None, tol, max_iter, patience)
    return objective, replace(ascent, theta=objective.expand(ascent.theta), step=free @ ascent.step)


def _falls_short(total: Total, limit: Limit, ascent: Ascent) -> bool:
    """Whether offsets, or a long move in the finite part, brought separated rows back into play."""
    gain = total(ascent.theta + limit.push, False).value - ascent.value
    return bool(gain > 1e-11 * (1 + abs(ascent.value)))


def _free(limit: Limit) -> LinearMap:
    size = len(limit.push)
    return selection(np.delete(np.arange(size), limit.pinned), size)
