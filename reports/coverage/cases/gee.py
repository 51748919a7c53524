"""Estimating equations, with a treatment given to whole clusters. statsmodels has GEE."""

from functools import partial

import numpy as np
from scipy.special import expit
from statsmodels.genmod.cov_struct import Exchangeable
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_estimating_equations import GEE

import lrstats
from reports.coverage.case import Case, Verdict, covers
from reports.coverage.drawing import chances, uneven_clusters, with_intercept


def treatment(rng, count, correlation):
    """With times, each cluster has four visits."""
    time = None if correlation == "exchangeable" else "visit"
    g = np.repeat(np.arange(count), 4) if time else uneven_clusters(rng, count)
    treated = g % 2
    y = (chances(rng, g) < expit(-0.5 + 0.5 * treated)).astype(int)
    data = {"y": y, "treated": treated, "g": g, "visit": np.arange(len(g)) % 4}
    try:
        fit = lrstats.logit("y ~ treated", data, cluster="g", correlation=correlation, time=time)
        ours = covers(fit.conf_int().loc["treated"], 0.5)
    except lrstats.DataError:  # a working correlation that is not positive definite
        ours = np.nan
    if time:
        return Verdict(ours)
    theirs = GEE(y, with_intercept(treated), g, family=Binomial(), cov_struct=Exchangeable()).fit()
    return Verdict(ours, covers(theirs.conf_int()[1], 0.5))


CASES = [
    Case(
        f"gee-{correlation}-{count}",
        f"a treatment of whole clusters, by {correlation} GEE with {count} clusters",
        partial(treatment, count=count, correlation=correlation),
    )
    for correlation in ("exchangeable", "ar1", "unstructured")
    for count in (10, 30)
]
