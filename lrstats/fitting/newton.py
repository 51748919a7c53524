"""Newton's method with a line search.

Where the information is costly, an old one is reused, with BFGS corrections, for as long as the
steps shrink quickly. A fit ends only on a step made with the exact information at that point.
"""

import itertools
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lrstats.fitting.objective import Objective
from lrstats.linalg import Cholesky
from lrstats.models.base import Evaluation

TOLERANCE = 1e-9
MAX_ITER = 200
_ROUNDING = 1e-13  # relative, in a sum of log-likelihoods
_NOISE = 1e-7  # steps this small that do not shrink are rounding error
_WILD = 1e3  # a step this many times too long points nowhere useful
_SLOW = 0.4  # a step that is not this much smaller than the last calls for new information

Status = Literal["converged", "drifting", "stopped"]


@dataclass(frozen=True, eq=False)
class Ascent:
    theta: np.ndarray
    values: list[float]  # at the start and after each iteration
    status: Status  # "drifting": the value has levelled off, but the steps do not shrink
    step: np.ndarray  # the one that would come next
    factor: Cholesky  # of the information
    advice: str = ""

    @property
    def value(self) -> float:
        return self.values[-1]


def step_size(step: np.ndarray, theta: np.ndarray, units: np.ndarray) -> float:
    """The most that one parameter's step moves the log-odds, relative to its part in them.

    Under separation this never gets small, though the change in the likelihood does.
    """
    return float((np.abs(step) / (1 / units + np.abs(theta))).max(initial=0))


def factored(information: np.ndarray | Cholesky) -> Cholesky:
    return information if isinstance(information, Cholesky) else Cholesky.of(information)


def newton(
    objective: Objective,
    theta: np.ndarray,
    guess: Cholesky | None = None,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITER,
    patience: int | None = 2,
    enough_gain: float = 0.0,
) -> Ascent:
    """Maximise, starting with `guess` for the information if there is one.

    It returns as drifting after `patience` steps that did not shrink. With `enough_gain` only the
    value is wanted: it returns once that is known so closely, even if it is only a limit.
    """
    is_fresh = guess is None or not objective.information_is_costly
    point = objective(theta, is_fresh)
    if not np.isfinite(point.value):
        return Ascent(theta, [-np.inf], "stopped", theta * 0, Cholesky.of(np.eye(len(theta))))
    factor = guess if guess is not None and not is_fresh else factored(point.information)
    values, last_size, stalls = [float(point.value)], np.inf, 0
    corrections: list[tuple[np.ndarray, np.ndarray]] = []
    slack = 16 if objective.information_is_costly else 1  # so that a near miss costs no second try
    status: Status = "stopped"
    for iteration in itertools.count():
        step = _corrected_solve(factor, corrections, point.score)
        size, gain = step_size(step, theta, objective.units), float(step @ point.score)
        rate, is_singular = size / last_size, factor.pivot == 0
        stalls = stalls + 1 if gain < 1 and (rate > 0.6 or is_singular) else 0
        is_noise = size < _NOISE and not is_singular
        at_rest = (size <= tol * slack and not is_singular) or (stalls > 2 and is_noise)
        shrinkage = min(rate, 1) if iteration else 1  # what the next step is expected to keep
        if (is_fresh and at_rest) or abs(gain) * shrinkage < enough_gain:
            theta, values[-1], status = theta + step, values[-1] + gain / 2, "converged"
            break
        if patience is not None and is_fresh and stalls >= patience and not is_noise:
            status = "drifting"
            break
        if iteration == max_iter:
            break
        nearly_there = not enough_gain and size * shrinkage <= 4 * tol
        wants_fresh = not objective.information_is_costly or nearly_there or rate > _SLOW
        found = _line_search(objective, theta, point, step, wants_fresh)
        if found is None:
            status = "stopped" if patience is None else "drifting"
            if is_fresh:
                break
            found, wants_fresh, status = (theta, objective(theta, True)), True, "stopped"
        moved, change = found[0] - theta, point.score - found[1].score
        (theta, point), is_fresh, last_size = found, wants_fresh, max(size, 1e-300)
        values.append(float(point.value))
        if moved @ change > 0:
            corrections = [*corrections[-9:], (moved, change)]
        if is_fresh:
            factor = factored(point.information)
            corrections = [] if objective.information_is_exact else corrections
    return Ascent(theta, values, status, step, factor)


def _line_search(
    objective: Objective, theta: np.ndarray, point: Evaluation, step: np.ndarray, information: bool
) -> tuple[np.ndarray, Evaluation] | None:
    """The first of ever shorter steps that gains a fair part of what its slope promises."""
    units = objective.units
    reach = 10 * (1 + np.abs(theta * units).max(initial=0))
    if np.abs(step * units).max(initial=0) > _WILD * reach and point.information is not None:
        step = _damped_step(point, units, reach)
    length = min(1.0, reach / np.abs(step * units).max(initial=1e-300))
    slope = step @ point.score
    for _ in range(60):
        trial = objective(theta + length * step, information)
        if is_progress(point.value, trial.value, length * slope):
            return theta + length * step, trial
        shortfall = length * slope - (trial.value - point.value)
        peak = length * slope / (2 * shortfall)  # of the parabola through what is known
        length *= min(max(peak, 0.1), 0.5) if np.isfinite(shortfall) else 0.25
    return None


def _damped_step(point: Evaluation, units: np.ndarray, reach: float) -> np.ndarray:
    """Levenberg's step, for where the likelihood is a straight line in some direction.

    That direction swamps Newton's step, and shortening it would halt all the others.
    """
    matrix = point.information
    matrix = matrix.product() if isinstance(matrix, Cholesky) else matrix
    damping = np.abs(point.score / units).max() / reach
    return Cholesky.of(matrix + np.diag(damping * units**2)).solve(point.score)


def is_progress(old: float, new: float, promised: float) -> bool:
    return bool(np.isfinite(new) and new - old >= 1e-4 * promised - _ROUNDING * (abs(old) + 1))


def _corrected_solve(
    factor: Cholesky, corrections: list[tuple[np.ndarray, np.ndarray]], score: np.ndarray
) -> np.ndarray:
    """The L-BFGS recursion, around a solve with the last information."""
    shares = []
    for moved, change in reversed(corrections):
        shares.append(moved @ score / (moved @ change))
        score = score - shares[-1] * change
    step = factor.solve(score)
    for (moved, change), share in zip(corrections, reversed(shares), strict=True):
        step = step + (share - change @ step / (moved @ change)) * moved
    return step
