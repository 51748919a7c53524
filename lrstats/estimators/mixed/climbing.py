"""Newton's method for a likelihood that is not concave.

L's signs are free, so a variance of zero is an ordinary point and needs no bounds. It is always
stationary, so it counts as a maximum only where no direction curves upwards.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lrstats.engine import progress
from lrstats.estimators.mixed.integral import Integral
from lrstats.estimators.mixed.marginal import Marginal
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import LinearMap, sandwich
from lrstats.numerics.newton import step_size

LARGEST_DEVIATION = 30.0  # in eta. Beyond it the variance is taken to have no finite maximum.
_LONGEST = 0.6  # step, relative to the parameters
_SHORT = 1e-2  # a longer step that gains nothing may be a drift towards a limit
_NEGLIGIBLE = 2e-4  # a step this short leaves the information as it is
_ROUNDING = 1e-8
_PATIENCE = 20  # long steps that gain nothing

Ending = Literal["converged", "rough", "endless", "stopped"]


@dataclass(frozen=True)
class Goal:
    gain: float = 1e-6  # g'H⁻¹g, which has no units: the square of a step in standard errors
    max_iter: int = 200
    is_value: bool = False  # only the value is wanted, even if it is a limit
    roughness: float = np.inf  # at which to give up, for more points


class Peak(NamedTuple):
    theta: np.ndarray
    values: list[float]  # at the start and after each iteration
    status: Ending
    seen: np.ndarray  # where the last evaluation was, a negligible step from `theta`
    integral: Integral

    @property
    def value(self) -> float:
        return self.values[-1]


class _Aim(NamedTuple):
    step: np.ndarray
    gain: float
    way_up: np.ndarray | None  # a direction that curves upwards


def climb(marginal: Marginal, free: LinearMap, theta: np.ndarray, goal: Goal) -> Peak:
    """The maximum over theta + free @ anything."""
    with progress.counting("iterations", None) as advance:
        return _climb(marginal, free, theta, goal, advance)


def _climb(
    marginal: Marginal, free: LinearMap, theta: np.ndarray, goal: Goal, advance: Callable[[], None]
) -> Peak:
    point, scales = marginal(theta), np.sqrt((free * free).T @ marginal.scales**2)
    values, stalls, secant = [float(point.value)], 0, _Secant(len(scales))
    while not (status := _reason_to_stop(marginal, theta, point, goal)):
        score = free.T @ point.score
        aim = secant.aim(score, sandwich(free.T, point.information), scales)
        move = free @ aim.step
        size = step_size(move, theta, marginal.scales)
        stalls = stalls + 1 if aim.gain < goal.gain else 0
        is_at_rest = stalls and (goal.is_value or size < _SHORT or stalls > _PATIENCE)
        if is_at_rest or (size < _NEGLIGIBLE and aim.gain < 1000 * goal.gain):
            found = (
                None if aim.way_up is None else _escape(marginal, theta, point, free @ aim.way_up)
            )
            if found is None:
                values[-1] += aim.gain / 2
                return Peak(
                    theta + move if size < _SHORT else theta, values, "converged", theta, point
                )
            secant.took(0.0)
        elif len(values) > goal.max_iter:
            return Peak(theta, values, "stopped", theta, point)
        elif found := _line_search(marginal, theta, point, move, min(1, _LONGEST / size), aim.gain):
            secant.took(found[0])
        else:
            return Peak(theta, values, "converged" if aim.gain < 1e-5 else "stopped", theta, point)
        _, theta, point = found
        values.append(float(point.value))
        advance()
    return Peak(theta, values, status, theta, point)


def _reason_to_stop(
    marginal: Marginal, theta: np.ndarray, point: Integral, goal: Goal
) -> Ending | None:
    if not np.isfinite(point.value):
        return "stopped"
    if point.roughness > goal.roughness:
        return "rough"
    return "endless" if np.abs(theta[marginal.width :]).max() > LARGEST_DEVIATION else None


class _Secant:
    """Where steps near the top shrink slowly, the information is off; the scores show how."""

    def __init__(self, size: int) -> None:
        self.correction = np.zeros((size, size))
        self.last: tuple[_Aim, np.ndarray, np.ndarray] | None = None
        self.length = 0.0

    def took(self, length: float) -> None:
        self.length = length

    def aim(self, score: np.ndarray, information: np.ndarray, scales: np.ndarray) -> _Aim:
        aim = _aim(score, information + self.correction, scales)
        if self.last and self.length:
            last, last_score, last_information = self.last
            step = last.step * self.length
            if last.gain > 1 or last.way_up is not None:
                self.correction = np.zeros_like(self.correction)
            elif aim.gain > 0.01 * last.gain:  # Powell's symmetric update, in the last metric
                expected = ((information + last_information) / 2 + self.correction) @ step
                miss, toward = last_score - score - expected, last_score / (last_score @ step)
                half = np.outer(miss - (miss @ step) * toward / 2, toward)
                self.correction = self.correction + half + half.T
                aim = _aim(score, information + self.correction, scales)
        self.last = aim, score, information
        return aim


def _aim(score: np.ndarray, information: np.ndarray, scales: np.ndarray) -> _Aim:
    """Newton's step, with absolute eigenvalues where some are negative."""
    factor, way_up = Cholesky.of(information), None
    if factor.pivot:
        step = factor.solve(score)
    else:
        sizes, axes = np.linalg.eigh(information / scales / scales[:, None])
        axes = axes / scales[:, None]
        step = axes @ (
            score @ axes / np.maximum(np.abs(sizes), 1e-12 * np.abs(sizes).max() + 1e-300)
        )
        way_up = np.copysign(1, score @ axes[:, 0]) * axes[:, 0] if sizes[0] < 0 else None
    return _Aim(step, float(step @ score), way_up)


_Found = tuple[float, np.ndarray, Integral]  # the share of the step, and where it leads


def _line_search(
    marginal: Marginal,
    theta: np.ndarray,
    point: Integral,
    move: np.ndarray,
    length: float,
    gain: float,
) -> _Found | None:
    slack = point.noise + _ROUNDING + 1e-13 * abs(point.value)
    for _ in range(14):
        trial = marginal(theta + length * move)
        if trial.value - point.value >= 1e-4 * length * gain - slack:
            return length, theta + length * move, trial
        length *= 0.4
    return None


def _escape(
    marginal: Marginal, theta: np.ndarray, point: Integral, way: np.ndarray
) -> _Found | None:
    """From a saddle, if the way up leads anywhere."""
    for size in (0.2, 0.03):
        moved = theta + way * size / step_size(way, theta, marginal.scales)
        if (trial := marginal(moved)).value > point.value + 10 * _ROUNDING:
            return 0.0, moved, trial
    return None
