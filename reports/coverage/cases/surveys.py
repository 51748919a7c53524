"""Sampling weights, for which statsmodels has a GLM's var_weights, and surveys, which it lacks."""

import numpy as np
from scipy.special import expit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

import lrstats
from reports.coverage.case import Case, Verdict, covers, keeps
from reports.coverage.drawing import alike, chances, with_intercept

DESIGN = {"strata": "stratum", "cluster": "unit", "sampling_weights": "w"}


def skewed_weights(rng):
    x, w = rng.normal(size=300), rng.lognormal(0, 1.2, 300)
    y = (rng.random(300) < expit(-0.5 + 0.5 * x)).astype(int)
    ours = lrstats.logit("y ~ x", {"y": y, "x": x, "w": w}, sampling_weights="w")
    theirs = GLM(y, with_intercept(x), Binomial(), var_weights=w).fit(cov_type="HC0")
    return Verdict(covers(ours.conf_int().loc["x"], 0.5), covers(theirs.conf_int()[1], 0.5))


def survey(rng):
    """15 strata of two units, each of 30 rows. The domain is in 5 of the strata."""
    unit = np.repeat(np.arange(30), 30)
    w = rng.lognormal(0, 0.4, len(unit))
    return {"unit": unit, "stratum": unit // 2, "w": w, "domain": unit < 10}


def joint_test(rng):
    rows = survey(rng)
    rows["group"] = rng.integers(0, 8, len(rows["unit"]))
    rows["y"] = chances(rng, rows["unit"]) < 0.4
    return Verdict(keeps(lrstats.logit("y ~ C(group)", rows, **DESIGN).anova()["p_value"].iloc[0]))


def domain_fit(rng, slope):
    rows = survey(rng)
    rows["x"], rows["exposed"] = alike(rng, rows["unit"], 0.3), rng.integers(0, 2, len(rows["w"]))
    rows["y"] = chances(rng, rows["unit"]) < expit(slope * rows["x"] + 0.5 * rows["exposed"])
    return lrstats.logit("y ~ x + exposed", rows, subpop="domain", **DESIGN)


def domain_slope(rng):
    return Verdict(covers(domain_fit(rng, 0.5).conf_int().loc["x"], 0.5))


def adjusted_probability(rng):
    """Since x is symmetric about 0, half of the population would have the event if unexposed."""
    found = domain_fit(rng, 1.5).adjusted_probabilities("exposed", values=[0])
    return Verdict(covers(found[["lower", "upper"]].iloc[0], 0.5))


CASES = [
    Case("weights", "a slope, with skewed sampling weights", skewed_weights),
    Case("survey-test", "a test of 7 coefficients, in 15 strata of 2 units", joint_test),
    Case("domain", "a slope, in a domain that lies in 5 of those strata", domain_slope),
    Case("domain-probability", "an adjusted probability in that domain", adjusted_probability),
]
