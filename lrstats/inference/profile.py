"""Profile-likelihood intervals: where the best fit with a coefficient held falls short enough."""

import functools

import numpy as np

from lrstats.engine.progress import track
from lrstats.errors import ConvergenceError
from lrstats.inference.distributions import critical
from lrstats.inference.held import groups, highest, most_steps, surface_of
from lrstats.model import Model
from lrstats.numerics.lockstep import Ends, Farthest, Held, from_peak, from_points
from lrstats.numerics.restriction import Supremum, supremum

_HIGHER = 1e-5  # than the floor, for a fit at a limit to show that the interval goes on
_BEYOND = 1e-4  # standard errors, for a point to lie outside an interval
_OTHER_ENDS = 3
_DEPTHS = (2, 4, 8, 16)  # below the floor: the limits of much wider intervals
_MOST_ROUNDS = 100  # each of which finds a new ridge
_ROUGH = 1e-3  # the doubt that may be left in that fit's value, over its distance from the floor


def profile_intervals(model: Model, alpha: float) -> np.ndarray:
    """(2, coefficients). Under separation, one or both ends may be infinite."""
    model.require("A profile interval", "likelihood", "errors")
    drop = float(critical(alpha)) ** 2 / 2

    def compute() -> np.ndarray:
        bounds = np.full((2, len(model.coefficients)), np.nan)
        places = np.flatnonzero(~model.parameters.is_aliased)
        for some in groups(model, places, "groups of coefficients", each=2):
            # A lower limit is minus the upper limit of minus the coefficient.
            rows, estimates = model.parameters.rows(some), model.coefficients[some]
            rows, estimates = np.vstack([-rows, rows]), np.append(-estimates, estimates)
            found = _upper_limits(model, rows, estimates, model.maximum - drop)
            bounds[:, some] = found.reshape(2, -1) * [[-1], [1]]
        return bounds

    return np.array(model.remember(f"profile {alpha:.12g}", compute))


def _upper_limits(
    model: Model, rows: np.ndarray, estimates: np.ndarray, floor: float
) -> np.ndarray:
    limits, estimate = np.where(estimates < np.inf, np.nan, np.inf), model.estimate
    is_finite = np.isfinite(estimates)
    if is_finite.any():
        goal, steps = Farthest(rows[is_finite, None], floor), most_steps(model)
        top = estimate.point, model.maximum, estimate.bread
        ends = from_peak(surface_of(model), goal, *top, steps).thetas
        limits[is_finite] = np.vecdot(rows[is_finite], ends)
    for k in track(np.flatnonzero(np.isnan(limits)).tolist(), "limits"):
        limits[k] = _by_bracketing(model, rows[k], floor, estimates[k])
    return _past_other_peaks(model, rows, floor, limits, ends) if estimate.peaks else limits


def _past_other_peaks(
    model: Model, rows: np.ndarray, floor: float, limits: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The interval holds every peak that is high enough, and the slopes of each.

    Any point that is high enough lies in every interval, so what one limit's climb finds may
    show that another limit is too near.
    """
    errors = np.sqrt(np.vecdot(rows @ model.estimate.bread, rows))
    surface, steps = surface_of(model), most_steps(model)

    def push_out(which: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """From points that are high enough, at or beyond these limits."""
        ends = from_points(surface, Farthest(rows[which, None], floor), starts, steps).thetas
        for k, start, end in zip(which, starts, ends, strict=True):
            inside, limits[k] = rows[k] @ start, rows[k] @ end
            if not limits[k] > inside - _BEYOND * errors[k] / 2:
                limits[k] = _by_bracketing(model, rows[k], floor, inside, start)
        return ends

    high = np.array([peak.theta for peak in model.estimate.peaks if peak.value >= floor - _HIGHER])
    known, is_doubted = np.vstack([high, ends]), np.isfinite(limits)
    known = np.vstack([known, _from_afar(model, rows, floor, ends)])
    for _ in range(_MOST_ROUNDS):
        reached = np.nan_to_num(rows @ known.T, nan=-np.inf)
        which = np.flatnonzero(reached.max(axis=1) > limits + _BEYOND * errors)
        starts = known[reached[which].argmax(axis=1)]
        if not len(which):
            if not len(doubted := np.flatnonzero(is_doubted & np.isfinite(limits))):
                break
            values, thetas = _best_at(model, rows[doubted], limits[doubted], floor)
            which, starts = (each[values > floor + _HIGHER] for each in (doubted, thetas))
            is_doubted[:] = False
        if len(which):
            known, is_doubted[which] = push_out(which, starts), True
    return limits


def _from_afar(model: Model, rows: np.ndarray, floor: float, ends: np.ndarray) -> np.ndarray:
    """More ends for each limit, some of which may lie on other ridges.

    They start from the ends of the other climbs that went farthest its way, and from far beyond it,
    where a ridge that falls more slowly has taken over.
    """
    surface, steps, estimate = surface_of(model), most_steps(model), model.estimate
    reached = np.nan_to_num(rows @ ends.T, nan=-np.inf)
    np.fill_diagonal(reached, -np.inf)
    starts = list(ends[reached.argsort(axis=1)[:, -_OTHER_ENDS:].T])
    top = estimate.point, model.maximum, estimate.bread
    for depth in _DEPTHS:
        starts.append(
            from_peak(surface, Farthest(rows[:, None], floor - depth), *top, steps).thetas
        )
    goal = Farthest(np.vstack([rows] * len(starts))[:, None], floor)
    return from_points(surface, goal, np.nan_to_num(np.vstack(starts)), steps).thetas


def _best_at(model: Model, rows: np.ndarray, limits: np.ndarray, floor: float) -> Ends:
    """Only as closely as it takes to tell whether they are above the floor."""
    goal = Held(rows[:, None], limits[:, None], lambda v: _HIGHER / 10 + _ROUGH * abs(v - floor))
    values, thetas = highest(model, goal)
    for k in np.flatnonzero(np.isnan(values)):
        values[k], thetas[k] = model.held(goal.rows[k], goal.targets[k])
    return Ends(values, thetas)


def _by_bracketing(
    model: Model, row: np.ndarray, floor: float, estimate: float, near: np.ndarray | None = None
) -> float:
    """Slower and sure: maximise at each trial value, and find the root.

    Among several peaks, it follows the ridge from `near`, or from the highest.
    """
    from scipy.optimize import brentq

    if near is None and model.estimate.peaks:
        near = model.estimate.theta

    @functools.cache
    def excess(value: float) -> float:
        nonlocal near
        if near is None:
            best = model.held(row[None], np.array([value]))
        else:
            best = _along_ridge(model, row, value, near, floor)
            near = best.theta if best.value > floor else near
        # The root of the shortfall is nearly a straight line in the coefficient.
        return float(np.sqrt(model.maximum - floor) - np.sqrt(abs(model.maximum - best.value)))

    if np.isfinite(estimate):
        here, stride = estimate, np.sqrt(row @ model.estimate.bread @ row)
    else:
        here, stride = 0.0, np.abs(row / model.estimate.scales).sum()
    is_inside = excess(here) > 0
    stride = stride if is_inside else -stride
    for _ in range(60):
        if (excess(here + stride) > 0) != is_inside:
            return float(brentq(excess, here, here + stride, xtol=1e-8 * abs(stride), rtol=1e-12))
        here, stride = here + stride, 2 * stride
    return np.inf


def _along_ridge(
    model: Model, row: np.ndarray, value: float, near: np.ndarray, floor: float, halvings: int = 12
) -> Supremum:
    """The best fit at `value`, by shorter moves if need be; or one on the way, below `floor`."""
    information = model.objective(near, True).information
    try:
        return supremum(model.objective, row[None], np.array([value]), [near], information)
    except ConvergenceError:
        if not halvings:
            raise
    halfway = _along_ridge(model, row, (value + row @ near) / 2, near, floor, halvings - 1)
    if halfway.value < floor:
        return halfway
    return _along_ridge(model, row, value, halfway.theta, floor, halvings - 1)
