"""The logistic curve, to full relative accuracy in both tails."""

import numpy as np
from scipy.special import expit

from lrstats.matrix import Matrix
from lrstats.models.base import Change

_OVERFLOW = -700.0


def losses(margin: np.ndarray, curvature: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the log-odds of what happened: -log p, 1 - p, and p(1 - p) (empty unless asked for).

    All come from the odds against, so no probability is ever subtracted from 1 or logged.
    `margin` is overwritten.
    """
    beyond = None
    if margin.min(initial=0) < _OVERFLOW:  # from here on the loss is a straight line
        beyond = np.maximum(_OVERFLOW - margin, 0)
        np.maximum(margin, _OVERFLOW, out=margin)
    odds = np.exp(np.negative(margin, out=margin), out=margin)
    loss = np.log1p(odds)
    if beyond is not None:
        loss += beyond
    total = odds + 1
    against = np.divide(odds, total, out=odds)
    return loss, against, np.divide(against, total, out=total) if curvature else np.empty(0)


def density(log_odds: np.ndarray) -> np.ndarray:
    """p(1 - p)."""
    odds = np.exp(-np.abs(log_odds))
    return np.asarray(odds / (1 + odds) ** 2)


def curve_sums(
    x: Matrix, log_odds: np.ndarray, weights: np.ndarray, change: Change | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each equation, the weighted sum of p or of its slope, with two derivatives of that sum.

    The first is in an intercept, and the second in the coefficients of `x`.
    """
    steepness = density(log_odds) * weights
    if change is None:
        return expit(log_odds) @ weights, steepness.sum(axis=1), x.tdot(steepness)
    slopes = steepness * change.log_odds
    bend = slopes * -np.tanh(log_odds / 2)  # 1 - 2p
    return slopes.sum(axis=1), bend.sum(axis=1), x.tdot(bend) + change.x.tdot(steepness)
