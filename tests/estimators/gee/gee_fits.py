"""Estimating equations for the simulated panel."""

import lrstats

STRUCTURES = ["exchangeable", "ar1", "unstructured"]


def gee(formula, data, correlation="exchangeable", **keywords):
    time = None if correlation == "exchangeable" else "visit"
    return lrstats.logit(
        formula, data, cluster="id", correlation=correlation, time=time, **keywords
    )
