"""Following the optimum as the strength falls, with as few passes over the rows as will do."""

import math
from collections import deque

import numpy as np

from lrstats.errors import ConvergenceError
from lrstats.estimators.estimate import history_of
from lrstats.estimators.penalised.penalty import Penalty
from lrstats.estimators.penalised.solver import Precision, ProximalNewton, lengths
from lrstats.estimators.penalised.team import Position

_DEVIANCE_ERROR = 2e-5  # relative; what an optimum that no pass has checked may be expected to have
_LONGEST_LEAP = 0.06  # from the last pass, in standard deviations of eta


class Follower:
    def __init__(self, solver: ProximalNewton, share: float, precision: Precision) -> None:
        self._solver, self._share, self._precision = solver, share, precision
        self._optima = deque([solver.here.point] * 2, maxlen=2)
        self._passes: deque[tuple[float, Position]] = deque(maxlen=3)  # each with its strength
        self._leap = self._miss = 0.0  # the last checked prediction's length, and its error

    def optimum(self, strength: float) -> np.ndarray:
        solver, penalty = self._solver, Penalty.of(strength, self._share)
        if not self._passes:
            found = converged(solver, penalty, self._precision)
            self._passes.append((strength, solver.here))
        else:
            known, floor = self._expected(strength), self._precision.floor
            found, is_solved = solver.quadratic_minimum(penalty, self._guess(), known, floor)
            leap = lengths(found - solver.here.point).max()
            if not (is_solved and self._is_safe(leap)):
                predicted, found = found, converged(solver, penalty, self._precision, found)
                self._leap, self._miss = leap, lengths(found - predicted).max()
                self._passes.append((strength, solver.here))
        self._optima.append(found)
        return found

    def _guess(self) -> np.ndarray:
        """As far again as the last step, but no group passes 0."""
        groups, (before, last) = self._solver.team.groups, self._optima
        guess = 2 * last - before
        stays = groups.total((guess * last).ravel()) > 0
        return np.where(groups.spread(stays).reshape(last.shape), guess, 0)

    def _expected(self, strength: float) -> Position:
        """The last passes, extrapolated to this strength by Lagrange's polynomial.

        A quadratic through that point has the errors of its curvature extrapolated away too.
        """
        strengths, positions = zip(*self._passes, strict=True)
        weights = [
            math.prod((strength - other) / (own - other) for other in strengths if other != own)
            for own in strengths
        ]
        fields = zip(*positions, strict=True)
        return Position._make(sum(map(np.multiply, weights, each)) for each in fields)

    def _is_safe(self, leap: float) -> bool:
        """Whether a prediction needs no pass, to judge by the last that had one."""
        solver, here = self._solver, self._solver.here
        if solver.is_screened:  # only a pass can find the groups that it leaves out
            return False
        if not 0 < leap < min(2 * self._leap, _LONGEST_LEAP):
            return False
        growth = leap / self._leap
        # The cost's slope: in the fitted rows it is the score, and in others noise is added.
        noise = np.sqrt(here.point.shape[1] / solver.team.rows.count) / 2
        slope = (lengths(here.score) + noise) / here.cost
        return bool(self._miss * max(growth, growth**3) * slope.max() < _DEVIANCE_ERROR)


def converged(
    solver: ProximalNewton, penalty: Penalty, precision: Precision, trial: np.ndarray | None = None
) -> np.ndarray:
    found, is_done = solver.minimum(penalty, precision, trial)
    if not is_done.all():
        raise ConvergenceError(
            f"The penalised fit at the strength {sum(penalty):.4g} did not converge in "
            f"{precision.iterations:,} iterations. Raise max_iter=, or give a higher strength=.",
            history_of(np.array(solver.costs)),
        )
    return found
