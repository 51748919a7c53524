"""The best that a likelihood can do when linear functions of its parameters are held fixed."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lrstats.errors import ConvergenceError
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import sandwich, solutions
from lrstats.numerics.newton import Ascent, newton
from lrstats.numerics.objective import Objective, Restricted

_ENOUGH_GAIN = 2e-10
NO_SUPREMUM = (
    "A model with some coefficients held fixed did not converge. Use the Wald form of this test "
    "or interval."
)


class Supremum(NamedTuple):
    value: float
    theta: np.ndarray


def supremum(
    objective: Objective,
    constraints: np.ndarray,
    targets: np.ndarray,
    starts: Iterable[np.ndarray],
    information: np.ndarray | None = None,
) -> Supremum:
    """The highest value on `constraints @ theta == targets`, even if it is only a limit.

    Each start is tried in turn. If the first is a maximum with this `information`, the quadratic
    approximation there says where to begin.
    """
    origin, plane, free = solutions(constraints, targets, objective.scales)
    restricted = Restricted(objective, origin, plane)
    for theta in starts:
        start, guess = theta[free], None
        if information is not None:
            guess = Cholesky.of(sandwich(plane.T, information))
            score = information @ (theta - restricted.expand(start))
            start = start + guess.solve(plane.T @ score)
            information = None
        ascent = newton(restricted, start, guess, patience=None, enough_gain=_ENOUGH_GAIN)
        if ascent.status == "converged":
            return Supremum(ascent.value, restricted.expand(ascent.theta))
    raise ConvergenceError(NO_SUPREMUM)


def highest(
    objective: Objective,
    constraints: np.ndarray,
    targets: np.ndarray,
    peaks: Iterable[Ascent],
    cold: np.ndarray,
) -> Supremum:
    """The same for an objective with several peaks: the best that any of them leads to."""
    found = []
    for start, information in [*((p.theta, p.factor.product()) for p in peaks), (cold, None)]:
        with contextlib.suppress(ConvergenceError):
            found.append(supremum(objective, constraints, targets, [start], information))
    if not found:
        return supremum(objective, constraints, targets, [peak.theta for peak in peaks])
    return max(found, key=lambda each: each.value)
