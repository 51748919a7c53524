"""Profile-likelihood intervals: where the best fit with a coefficient held falls short enough."""

import functools

import numpy as np

from lrstats.engine.progress import track
from lrstats.errors import ConvergenceError
from lrstats.inference.distributions import critical
from lrstats.model import Model
from lrstats.numerics.linalg import inverse_within
from lrstats.numerics.restriction import Supremum, supremum

_CHEAP_STEPS = 6  # made with the information at the maximum
_STEPS = 16


def profile_intervals(model: Model, alpha: float) -> np.ndarray:
    """(2, coefficients). Under separation, one or both ends may be infinite."""
    model.require("A profile interval", "likelihood", "errors")
    drop = float(critical(alpha)) ** 2 / 2

    def compute() -> np.ndarray:
        bounds = np.full((2, len(model.coefficients)), np.nan)
        for place in track(np.flatnonzero(~model.parameters.is_aliased).tolist(), "coefficients"):
            bounds[:, place] = [
                _bound(model, place, side, model.maximum - drop) for side in (-1, 1)
            ]
        return bounds

    return np.array(model.remember(f"profile {alpha:.12g}", compute))


def _bound(model: Model, place: int, side: int, target: float) -> float:
    (row,), estimate = model.parameters.rows([place]), model.coefficients[place]
    if np.isnan(estimate) or estimate == side * np.inf:
        return side * np.inf
    found = _by_newton(model, row, side, target) if np.isfinite(estimate) else None
    if found is None:
        found = _by_bracketing(model, row, side, target, estimate)
    return _past_other_peaks(model, row, side, target, found) if model.estimate.peaks else found


def _past_other_peaks(
    model: Model, row: np.ndarray, side: int, target: float, bound: float
) -> float:
    """The interval holds every peak that is high enough, and the slopes of each."""
    for peak in model.estimate.peaks:
        if peak.value > target and side * (row @ peak.theta) > side * bound:
            bound = _by_bracketing(model, row, side, target, row @ peak.theta, peak.theta)
    while np.isfinite(bound):
        best = model.held(row[None], np.array([bound]))
        if best.value < target + 1e-5:
            break
        bound = _by_bracketing(model, row, side, target, bound, best.theta)
    return bound


def _by_newton(model: Model, row: np.ndarray, side: int, target: float) -> float | None:
    """Venzon and Moolgavkar's method: step to the bound of the local quadratic, until it stays."""
    theta, inverse = model.estimate.point, model.estimate.bread
    value, score, size = model.maximum, np.zeros(len(theta)), np.inf
    is_costly = model.objective.information_is_costly
    for step in range(_STEPS):
        toward, along = inverse @ score, inverse @ row
        room = 2 * (value - target) + score @ toward
        if not room > 0:
            return None
        pull = side * np.sqrt(room / (row @ along))
        move = toward + pull * along
        theta = theta + move
        # The bound's error is the size of this move, squared, times the rate at which moves shrink.
        size, last_size = abs(move @ (score + pull * row)), size
        if size * min(np.sqrt(size / last_size), 1) < 1e-9 and step:
            return float(row @ theta)
        value, score, information = model.objective(theta, not is_costly or step >= _CHEAP_STEPS)
        if information is not None and np.isfinite(value):
            inverse = inverse_within(information, model.estimate.free)
    return None


def _by_bracketing(
    model: Model,
    row: np.ndarray,
    side: int,
    target: float,
    estimate: float,
    near: np.ndarray | None = None,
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
            best = _along_ridge(model, row, value, near, target)
            near = best.theta if best.value > target else near
        # The root of the shortfall is nearly a straight line in the coefficient.
        return float(np.sqrt(model.maximum - target) - np.sqrt(abs(model.maximum - best.value)))

    if np.isfinite(estimate):
        here, stride = estimate, side * np.sqrt(row @ model.estimate.bread @ row)
    else:
        here, stride = 0.0, side * np.abs(row / model.estimate.scales).sum()
    is_inside = excess(here) > 0
    stride = stride if is_inside else -stride
    for _ in range(60):
        if (excess(here + stride) > 0) != is_inside:
            return float(brentq(excess, here, here + stride, xtol=1e-8 * abs(stride), rtol=1e-12))
        here, stride = here + stride, 2 * stride
    return side * np.inf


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
