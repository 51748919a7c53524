"""From a start to the maximum: with how many points, and whether some variance is exactly 0."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lrstats.estimators.mixed.climbing import Goal, Peak, climb
from lrstats.estimators.mixed.marginal import Marginal
from lrstats.numerics.linalg import LinearMap, selection

_LADDER = (5, 7, 11, 17, 25, 37, 55, 83, 125, 187, 281)  # each about half more than the last
_ROUGH = 0.1  # a rule this rough is left at once
_SETTLED = 0.003  # in the log-likelihood, and in standard errors
_QUICK_ITERATIONS = 12  # with an information that may not be exact
_PILOT = Goal(gain=0.05, max_iter=10)
_NOTHING = 2e-5  # twice the log-likelihood that rounding a variance to 0 may cost


class Summit(NamedTuple):
    marginal: Marginal  # with the points that were used
    peak: Peak
    free: np.ndarray  # the places of the parameters that are not held
    is_settled: bool = True  # False if more points would have been needed


def ladder(dimensions: int, most: int) -> list[int]:
    """The numbers of points to try in turn."""
    points = _LADDER[3 - dimensions :]
    return [each for each in points if each <= max(most, points[1])]


def best(marginal: Marginal, free: LinearMap, start: np.ndarray, goal: Goal) -> Peak:
    """With the marginal's own points. The exact information is a last resort, being costly."""
    quick = replace(goal, max_iter=min(goal.max_iter, _QUICK_ITERATIONS))
    peak = climb(marginal, free, start, quick)
    if peak.status != "stopped" or not np.isfinite(peak.value):
        return peak
    return _continued(marginal, free, peak, goal)


def _continued(marginal: Marginal, free: LinearMap, peak: Peak, goal: Goal) -> Peak:
    goal = replace(goal, max_iter=goal.max_iter - len(peak.values) + 1)
    further = climb(marginal.using(is_exact=True), free, peak.theta, goal)
    exact = further.integral._replace(slack=0.0)
    return further._replace(values=peak.values[:-1] + further.values, integral=exact)


def maximum(
    marginal: Marginal, free: np.ndarray, start: np.ndarray, goal: Goal, is_crossed: bool
) -> Summit:
    """With a given number of points."""
    plane = selection(free, len(start))
    if is_crossed:  # the exact information is wanted once, at the very end
        near = climb(
            marginal, plane, start, Goal(1e-3, min(goal.max_iter, _QUICK_ITERATIONS), True)
        )
        return Summit(marginal, _continued(marginal, plane, near, goal), free)
    if pilot := marginal.on_pilot():
        guess = climb(pilot, plane, start, _PILOT)
        start = _off_zero(marginal, guess.theta, free) if guess.status == "converged" else start
    return Summit(marginal, best(marginal, plane, start, goal), free)


def true_maximum(
    marginal: Marginal, free: np.ndarray, start: np.ndarray, goal: Goal, points: list[int]
) -> Summit:
    """With ever more points, until two rules in a row agree."""
    if pilot := marginal.on_pilot():
        guess = true_maximum(pilot, free, start, _PILOT, points)
        if guess.peak.status == "converged":
            start = _off_zero(marginal, guess.peak.theta, free)
            points = points[points.index(guess.marginal.method.points) - 1 :]
    plane, values, last = selection(free, len(start)), list[float](), None
    for count in points:
        rule = marginal.using(points=count)
        left = goal.max_iter - max(len(values) - 1, 0)
        roughness = _ROUGH if count < points[-2] else np.inf
        peak = best(rule, plane, start, replace(goal, max_iter=left, roughness=roughness))
        values = values[:-1] + peak.values
        peak = peak._replace(values=values)
        if last and peak.status == "converged" and _agree(last, peak, goal):
            return Summit(rule, peak, free)
        if peak.status == "endless" or len(values) > goal.max_iter + 1:
            break
        start, last = peak.theta, peak if peak.status == "converged" else None
    return Summit(rule, peak, free, is_settled=False)


def _agree(coarse: Peak, fine: Peak, goal: Goal) -> bool:
    step, close = fine.theta - coarse.theta, max(_SETTLED**2, goal.gain)
    return bool(
        max((fine.value - coarse.value) ** 2, step @ fine.integral.information @ step) < close
    )


def _off_zero(marginal: Marginal, theta: np.ndarray, free: np.ndarray) -> np.ndarray:
    """A pilot's variance may be 0 where that of all the groups is not."""
    diagonal = np.intersect1d(marginal.width + np.flatnonzero(np.equal(*marginal.entries)), free)
    theta = theta.copy()
    theta[diagonal] = np.copysign(np.maximum(np.abs(theta[diagonal]), 0.1), theta[diagonal])
    return theta


def rounded(summit: Summit, plain: np.ndarray, goal: Goal, is_crossed: bool) -> Summit:
    """With each column of L that adds nothing at exactly 0. `plain` is the fit with none."""
    marginal, peak = summit.marginal, summit.peak
    columns, theta, gone = marginal.entries[1], peak.theta.copy(), []
    for column in np.unique(columns):
        places = marginal.width + np.flatnonzero(columns == column)
        cost = theta[places] @ peak.integral.information[np.ix_(places, places)] @ theta[places]
        if abs(cost) < _NOTHING and np.abs(theta[places]).max() < 1:
            gone += places.tolist()
    if not gone:
        return summit
    theta[gone] = 0
    if len(gone) == len(columns):
        theta[: marginal.width] = plain
    free = np.setdiff1d(summit.free, gone)
    held = maximum(replace(marginal, pilot=None), free, theta, goal, is_crossed).peak
    if held.status != "converged" or held.value < peak.value - 5 * _NOTHING:
        return summit
    return summit._replace(peak=held._replace(values=[*peak.values[:-1], held.value]), free=free)
