"""Replicate weights, finite populations, shares and unequal slopes."""

import numpy as np
from scipy.linalg import hadamard
from scipy.special import expit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

import lrstats
from reports.coverage.case import Case, Verdict, covers, keeps
from reports.coverage.drawing import alike, chances, with_intercept

HALVES = hadamard(16)[:, 1:]


def replicated_fit(rng):
    """15 strata of two units, each of 30 rows, with Fay's 16 balanced replicates."""
    unit = np.repeat(np.arange(30), 30)
    w, x = rng.lognormal(0, 0.4, len(unit)), alike(rng, unit, 0.3)
    exposed = rng.integers(0, 2, len(unit))
    y = chances(rng, unit) < expit(x + 0.5 * exposed)
    weights = w * (1 + 0.5 * HALVES[:, unit // 2] * (-1) ** unit)
    rows = {"y": y, "x": x, "exposed": exposed, "w": w} | {
        f"w{k}": each for k, each in enumerate(weights)
    }
    design = {"sampling_weights": "w", "replicate_weights": r"w\d+", "replicate_scale": 4 / 16}
    return lrstats.logit("y ~ x + exposed", rows, **design)


def replicated_slope(rng):
    return Verdict(covers(replicated_fit(rng).conf_int().loc["x"], 1))


def replicated_probability(rng):
    """Since x is symmetric about 0, half of the population would have the event if unexposed."""
    found = replicated_fit(rng).adjusted_probabilities("exposed", values=[0])
    return Verdict(covers(found[["lower", "upper"]].iloc[0], 0.5))


def finite_population(rng):
    """The truth is the fit to all 600 rows."""
    x = rng.normal(size=600)
    y = rng.random(600) < expit(0.5 * x)
    truth = lrstats.logit("y ~ x", {"y": y, "x": x}).params["x"]
    fit = lrstats.logit("y ~ x", {"y": y[:300], "x": x[:300], "size": 600}, fpc="size")
    return Verdict(covers(fit.conf_int().loc["x"], truth))


def shares(rng):
    x = rng.normal(size=200)
    mean = expit(-0.5 + 0.5 * x)
    share = rng.beta(3 * mean, 3 * (1 - mean))
    ours = lrstats.logit("share ~ x", {"share": share, "x": x}, fractional=True)
    theirs = GLM(share, with_intercept(x), Binomial()).fit(cov_type="HC0")
    return Verdict(covers(ours.conf_int().loc["x"], 0.5), covers(theirs.conf_int()[1], 0.5))


def graded(rng, slopes):
    x, exposed = rng.normal(size=400), rng.integers(0, 2, 400)
    below = expit(np.array([[-1], [0], [1.5]]) - 0.5 * x - np.outer(slopes, exposed))
    return {"grade": (rng.random(400) > below).sum(axis=0), "x": x, "exposed": exposed}


def unequal_slope(rng):
    fit = lrstats.ologit("grade ~ x + exposed", graded(rng, [0.2, 0.5, 1]), unequal="exposed")
    return Verdict(covers(fit.conf_int().loc["exposed @ 2|3"], 1))


def unequal_test(rng):
    rows = graded(rng, [0.5, 0.5, 0.5])
    fits = (lrstats.ologit("grade ~ x + exposed", rows, unequal=each) for each in ([], "exposed"))
    return Verdict(keeps(lrstats.compare(*fits)["p_value"].iloc[1]))


CASES = [
    Case("replicates", "a slope, with 16 of Fay's replicate weights", replicated_slope),
    Case("replicates-probability", "an adjusted probability with those", replicated_probability),
    Case("fpc", "the slope of a population, of which half is sampled", finite_population),
    Case("shares", "a slope for the mean of a share", shares),
    Case("unequal", "an ordinal slope at one cutpoint", unequal_slope),
    Case("unequal-test", "the test of unequal slopes against equal ones", unequal_test),
]
