"""The AUC of new rows, for which statsmodels has no interval."""

from functools import cache

import numpy as np
from scipy.special import ndtri

import lrstats
from reports.coverage.case import Case, Verdict, covers


@cache
def rising_model():
    """The AUC depends only on the order of the risks, so any positive slope will do."""
    return lrstats.logit("y ~ x", {"y": [0, 0, 1, 0, 1, 1], "x": [-2.5, -1, 0, 0.5, 1, 2]})


def high_auc(rng):
    y = np.repeat([1, 0], [25, 225])
    x = rng.normal(size=len(y)) + np.sqrt(2) * ndtri(0.95) * y
    found = rising_model().performance({"y": y, "x": x})
    return Verdict(covers(found[["auc_lower", "auc_upper"]], 0.95))


CASES = [Case("auc", "an AUC of 0.95, with 25 events in 250 rows", high_auc)]
