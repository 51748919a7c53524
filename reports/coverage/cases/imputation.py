"""Values missing at random, given the outcome and another predictor, and filled by `impute`."""

import numpy as np
import pandas as pd
from scipy.special import expit

import lrstats
from reports.coverage.case import Case, Verdict, covers

ROWS, COPIES = 500, 5


def pooled_interval(rng, formula, log_odds, name):
    """About 40% of x is missing."""
    z = rng.normal(size=ROWS)
    x = 0.3 * z + rng.normal(size=ROWS)
    y = (rng.random(ROWS) < expit(log_odds(x, z))).astype(int)
    x[rng.random(ROWS) < expit(-0.5 + (2 * y - 1) * z)] = np.nan
    data = pd.DataFrame({"y": y, "x": x, "z": z})
    copies = lrstats.impute(formula, data, COPIES, seed=int(rng.integers(2**31)))
    return lrstats.pool(lrstats.logit(formula, copy) for copy in copies).conf_int().loc[name]


def judged(interval, truth):
    return Verdict(covers(interval, truth), error=interval.mean() / truth - 1)


def interaction(rng):
    def log_odds(x, z):
        return -0.5 + 0.5 * x + 0.5 * z + x * z

    return judged(pooled_interval(rng, "y ~ x * z", log_odds, "x:z"), 1)


def curve(rng):
    def log_odds(x, z):
        return -1 + 0.3 * x + 0.7 * x**2 + 0.5 * z

    return judged(pooled_interval(rng, "y ~ x + I(x * x) + z", log_odds, "I(x * x)"), 0.7)


ABOUT = f"in {ROWS} rows with 40% of x missing at random, over {COPIES} imputed copies"
CASES = [
    Case("imputed-interaction", f"an interaction of x and z, {ABOUT}", interaction),
    Case("imputed-curve", f"the square of x, {ABOUT}", curve),
]
