"""Rubin's rules over proper imputations. statsmodels pools only those that it makes itself."""

import numpy as np
from scipy.special import expit

import lrstats
from reports.coverage.case import Case, Verdict, covers
from reports.coverage.drawing import alike, chances, uneven_clusters


def imputed(rng, x, y, is_missing):
    """A draw from the posterior of a 0/1 predictor's rate in each class of the outcome."""
    counts = np.bincount((2 * y + x)[~is_missing], minlength=4).reshape(2, 2)
    rates = rng.beta(counts[:, 1] + 0.5, counts[:, 0] + 0.5)
    return np.where(is_missing, rng.random(len(x)) < rates[y], x)


def pooled_slope(rng):
    g = uneven_clusters(rng, 12)
    x = (alike(rng, g, 0.5) > 0).astype(int)
    y = (chances(rng, g) < expit(-0.5 + 0.5 * x)).astype(int)
    is_missing = rng.random(len(g)) < 0.15 + 0.2 * y
    copies = ({"y": y, "x": imputed(rng, x, y, is_missing), "g": g} for _ in range(5))
    pooled = lrstats.pool(lrstats.logit("y ~ x", copy, cluster="g") for copy in copies)
    return Verdict(covers(pooled.conf_int().loc["x"], 0.5))


CASES = [Case("pooled", "a slope pooled over 5 imputations, with 12 clusters", pooled_slope)]
