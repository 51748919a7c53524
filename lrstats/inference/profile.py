"""Profile-likelihood intervals: where the best fit with a coefficient held falls short enough."""

import numpy as np

from lrstats.engine.progress import track
from lrstats.fitting.model import Model
from lrstats.inference.distributions import critical
from lrstats.linalg import inverse_within

_CHEAP_STEPS = 6  # made with the information at the maximum
_STEPS = 16


def profile_intervals(model: Model, alpha: float) -> np.ndarray:
    """(2, coefficients). Under separation, one or both ends may be infinite."""
    model.require("A profile interval", "likelihood", "convergence")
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
    if np.isfinite(estimate) and (found := _by_newton(model, row, side, target)) is not None:
        return found
    return _by_bracketing(model, row, side, target, estimate)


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
    model: Model, row: np.ndarray, side: int, target: float, estimate: float
) -> float:
    """Slower and sure: maximise at each trial value, and find the root."""
    from scipy.optimize import brentq

    def excess(value: float) -> float:
        return model.held(row[None], np.array([value])).value - target

    if np.isfinite(estimate):
        here, stride = estimate, side * np.sqrt(row @ model.estimate.bread @ row)
    else:
        here, stride = 0.0, side * np.abs(row / model.estimate.units).sum()
    is_inside = np.isfinite(estimate) or excess(here) > 0
    stride = stride if is_inside else -stride
    for _ in range(60):
        if (excess(here + stride) > 0) != is_inside:
            return float(brentq(excess, here, here + stride, xtol=1e-10 * abs(stride), rtol=1e-12))
        here, stride = here + stride, 2 * stride
    return side * np.inf
