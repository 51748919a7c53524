"""The other three models, with 12 clusters."""

import numpy as np
from scipy.special import expit, softmax
from statsmodels.discrete.discrete_model import Logit, MNLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import lrstats
from reports.coverage.case import Case, Verdict, covers
from reports.coverage.cases.clusters import clustered
from reports.coverage.drawing import alike, chances, uneven_clusters, with_intercept


def multinomial(rng):
    g = uneven_clusters(rng, 12)
    x = alike(rng, g, 0.7)
    cumulative = softmax(np.outer([0, 0.2, 0.5], x), axis=0).cumsum(axis=0)
    y = (chances(rng, g) > cumulative[:2]).sum(axis=0)
    ours = lrstats.mlogit("y ~ x", {"y": y, "x": x, "g": g}, cluster="g")
    theirs = clustered(MNLogit(y, with_intercept(x)), g)
    their_interval = np.reshape(theirs.conf_int(), (-1, 2))[-1]
    return Verdict(covers(ours.conf_int().iloc[-1], 0.5), covers(their_interval, 0.5))


def ordinal(rng):
    g = uneven_clusters(rng, 12)
    x = alike(rng, g, 0.7)
    y = (chances(rng, g) > expit(np.array([[-0.7], [0.7]]) - 0.5 * x)).sum(axis=0)
    ours = lrstats.ologit("y ~ x", {"y": y, "x": x, "g": g}, cluster="g")
    low, high = ours.params[["0|1", "1|2"]]
    start = [ours.params["x"], low, np.log(high - low)]  # only to save time
    model = OrderedModel(y, x[:, None], distr="logit")
    theirs = clustered(model, g, method="bfgs", start_params=start)
    return Verdict(covers(ours.conf_int().loc["x"], 0.5), covers(theirs.conf_int()[0], 0.5))


def matched(rng):
    """ConditionalLogit has no clustered errors, so statsmodels fits the pairs' differences."""
    g = uneven_clusters(rng, 12)
    gap = alike(rng, g, 0.7)
    is_first = (chances(rng, g) < expit(0.5 * gap)).astype(int)
    rows = {
        "y": np.r_[is_first, 1 - is_first],
        "x": np.r_[gap, np.zeros(len(g))],
        "pair": np.tile(np.arange(len(g)), 2),
        "g": np.tile(g, 2),
    }
    ours = lrstats.clogit("y ~ x", rows, groups="pair", cluster="g")
    theirs = clustered(Logit(is_first, gap[:, None]), g)
    return Verdict(covers(ours.conf_int().loc["x"], 0.5), covers(theirs.conf_int()[0], 0.5))


CASES = [
    Case("mlogit", "a multinomial slope, with 12 clusters", multinomial),
    Case("ologit", "an ordinal slope, with 12 clusters", ordinal),
    Case("clogit", "a slope in matched pairs, with 12 clusters", matched),
]
