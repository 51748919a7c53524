"""A random intercept, with a treatment given to whole groups. statsmodels has no such maximum."""

from functools import partial

import numpy as np
from scipy.special import expit

import lrstats
from reports.coverage.case import Case, Verdict, covers


def treatment(rng, count):
    g = np.repeat(np.arange(count), rng.integers(10, 41, count))
    arm, x = g % 2, rng.normal(size=len(g))
    eta = -0.5 + 0.5 * arm + 0.5 * x + 0.8 * rng.normal(size=count)[g]
    y = (rng.random(len(g)) < expit(eta)).astype(int)
    fit = lrstats.logit("y ~ arm + x + (1 | g)", {"y": y, "arm": arm, "x": x, "g": g})
    return Verdict(covers(fit.conf_int().loc["arm"], 0.5))


CASES = [
    Case(
        f"random-{count}",
        f"a treatment given to whole groups, with a random intercept for {count}",
        partial(treatment, count=count),
    )
    for count in (10, 30)
]
