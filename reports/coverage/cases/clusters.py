"""Binary outcomes in clusters. statsmodels has cov_type="cluster"."""

from functools import partial

import numpy as np
from scipy.special import expit, ndtr
from statsmodels.discrete.discrete_model import Logit, Probit

import lrstats
from reports.coverage.case import Case, Verdict, covers, keeps
from reports.coverage.drawing import alike, chances, uneven_clusters, with_intercept

LINKS = {"logit": (expit, Logit), "probit": (ndtr, Probit)}


def clustered(model, clusters, **keywords):
    return model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": clusters}, **keywords)


def slope(rng, count, link="logit"):
    curve, their_model = LINKS[link]
    g = uneven_clusters(rng, count)
    x = alike(rng, g, 0.7)
    y = (chances(rng, g) < curve(-0.5 + 0.5 * x)).astype(int)
    ours = lrstats.logit("y ~ x", {"y": y, "x": x, "g": g}, cluster="g", link=link)
    theirs = clustered(their_model(y, with_intercept(x)), g)
    return Verdict(covers(ours.conf_int().loc["x"], 0.5), covers(theirs.conf_int()[1], 0.5))


def joint_test(rng):
    g = uneven_clusters(rng, 20)
    xs = {name: alike(rng, g, 0.5) for name in "abcde"}
    y = (chances(rng, g) < 0.4).astype(int)
    ours = lrstats.logit("y ~ a + b + c + d + e", {"y": y, "g": g, **xs}, cluster="g")
    theirs = clustered(Logit(y, with_intercept(*xs.values())), g)
    return Verdict(
        keeps(ours.wald_test("a = 0, b = 0, c = 0, d = 0, e = 0").p_value),
        keeps(theirs.wald_test(np.eye(6)[1:], scalar=True).pvalue),
    )


def term_for_each(rng, name, place, truth):
    g = np.repeat(np.arange(8), 80)
    x = rng.normal(size=len(g))
    y = (rng.random(len(g)) < expit(-0.5 + 0.5 * x + 0.1 * g)).astype(int)
    ours = lrstats.logit("y ~ x + C(g)", {"y": y, "x": x, "g": g}, cluster="g")
    theirs = clustered(Logit(y, with_intercept(x, np.eye(8)[g, 1:])), g)
    return Verdict(
        covers(ours.conf_int().loc[name], truth), covers(theirs.conf_int()[place], truth)
    )


CASES = [
    *(
        Case(f"clusters-{count}", f"a slope, with {count} clusters", partial(slope, count=count))
        for count in (6, 12, 30)
    ),
    Case("clusters-test", "a test of 5 coefficients, with 20 clusters", joint_test),
    Case("probit", "a probit slope, with 12 clusters", partial(slope, count=12, link="probit")),
    Case(
        "cluster-terms-slope",
        "a slope, beside a term for each of 8 clusters",
        partial(term_for_each, name="x", place=1, truth=0.5),
    ),
    Case(
        "cluster-terms",
        "one of those terms, which has no clustered error",
        partial(term_for_each, name="C(g)[T.1]", place=2, truth=0.1),
    ),
]
