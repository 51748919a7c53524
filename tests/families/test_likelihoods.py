"""Each likelihood against finite differences, enumeration and the models that it contains."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import lrstats
from lrstats.families import FAMILIES
from lrstats.families.base import Change
from lrstats.families.links import LINKS
from lrstats.numerics.blocks import Cells, Dense
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.sets import Sets

UNMATCHED = [("logit", 2), ("mlogit", 3), ("mlogit", 9), ("ologit", 2), ("ologit", 5)]
UNMATCHED += [
    (f"{m} {k}", n) for m, n in [("logit", 2), ("ologit", 4)] for k in ("probit", "cloglog")
]
ROWS, WIDTH = 36, 4


def slopes(function, theta, step=1e-5):
    moves = step * np.eye(len(theta))
    return np.array([function(theta + d) - function(theta - d) for d in moves]).T / (2 * step)


def example(model, classes, cases=1):
    rng = np.random.default_rng(classes)
    levels = Cells(np.array([WIDTH, 2, 3]), rng.integers(0, 3, ROWS))
    x = Matrix([Dense(np.arange(2), rng.normal(size=(2, ROWS))), levels], ROWS, WIDTH)
    y, weights, sets = np.arange(ROWS) % classes, rng.uniform(1, 3, ROWS), None
    if model == "clogit":
        codes, place = np.divmod(np.arange(ROWS), 6)
        y, weights = (place <= codes % cases) * 1, weights[codes]
        sets = Sets(codes, np.arange(0, ROWS, 6), np.bincount(codes, y), np.full(6, 6.0))
    kind, _, link = model.partition(" ")
    likelihood = FAMILIES[kind](tuple(range(classes)), LINKS[link or "logit"])
    theta = np.sort(rng.normal(size=len(likelihood.columns(WIDTH)))) / (3 if link else 1)
    return likelihood, Batch(x, y, weights=weights, offset=rng.normal(size=ROWS), sets=sets), theta


@pytest.mark.parametrize("case", [*UNMATCHED, ("clogit", 2, 1), ("clogit", 2, 4), "trials"])
def test_score_information_and_row_scores(case):
    likelihood, batch, theta = example(*(("logit", 2) if case == "trials" else case))
    if case == "trials":
        batch = replace(batch, y=np.arange(ROWS) % 4.0, trials=np.full(ROWS, 3.0))
    _, score, information = likelihood.evaluate(batch, theta, True)
    value_slopes = slopes(lambda t: likelihood.evaluate(batch, t, False).value, theta)
    score_slopes = slopes(lambda t: likelihood.evaluate(batch, t, False).score, theta)
    assert_allclose(score, value_slopes, rtol=1e-6, atol=1e-7)
    assert_allclose(information, -score_slopes, rtol=1e-6, atol=1e-7)
    assert_allclose(likelihood.scores(batch, theta).tdot(batch.weights), score, atol=1e-10)


@pytest.mark.parametrize(("model", "classes"), UNMATCHED)
def test_sums_of_probabilities_and_of_their_slopes(model, classes):
    likelihood, batch, theta = example(model, classes)
    x, weights = batch.x, batch.weights
    moved = Matrix.of(np.random.default_rng(0).normal(size=(WIDTH, ROWS)))

    def sums(theta, is_slope):
        log_odds = likelihood.eta(x, theta)
        change = Change(moved, likelihood.eta(x + moved, theta) - log_odds)
        return likelihood.sums(x, log_odds, weights, change if is_slope else None)

    def along(step):
        log_odds = likelihood.eta(x + moved.scaled(step[0]), theta)
        return likelihood.probabilities(log_odds) @ weights

    assert_allclose(sums(theta, False)[0], along([0.0]))
    assert_allclose(sums(theta, True)[0], slopes(along, np.zeros(1))[:, 0], atol=1e-6)
    assert_allclose(sums(theta, False)[1], slopes(lambda t: sums(t, False)[0], theta), atol=1e-6)
    assert_allclose(sums(theta, True)[1], slopes(lambda t: sums(t, True)[0], theta), atol=1e-6)


@pytest.mark.parametrize("cases", [1, 5])
@pytest.mark.parametrize("strength", [0, 1, 30, 2000])
def test_the_conditional_likelihood_by_enumeration(cases, strength):
    likelihood, batch, theta = example("clogit", 2, cases)
    log_odds, value = batch.eta(strength * theta), 0
    for z, y, w in zip(*(a.reshape(6, 6) for a in (log_odds, batch.y, batch.weights)), strict=True):
        value += w[0] * (z @ y - logsumexp([sum(c) for c in itertools.combinations(z, y.sum())]))
    with np.errstate(all="ignore"):  # as in every public call
        found = likelihood.evaluate(batch, strength * theta, False).value
    assert found == pytest.approx(value, rel=1e-12)


def classified(classes, rows):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.normal(size=rows), "g": rng.choice(list("pqr"), rows)})
    return data.assign(y=pd.qcut(data.a / 3 + rng.logistic(size=rows), classes, labels=False))


def test_many_classes_against_statsmodels():
    data = classified(30, 3000)
    fit, other = lrstats.mlogit("y ~ a + g", data), smf.mnlogit("y ~ a + g", data).fit(disp=0)
    assert_allclose(fit.params, other.params.T.to_numpy().ravel(), atol=1e-7)
    assert_allclose(fit.bse, other.bse.T.to_numpy().ravel(), rtol=1e-7)


@pytest.mark.parametrize("keywords", [{}, {"cov_type": "HC1"}, {"offset": "o"}, {"cluster": "c"}])
def test_with_two_classes_mlogit_and_ologit_are_logit(keywords):
    data = classified(2, 200).assign(o=np.sin(np.arange(200)), c=np.arange(200) % 17)
    models = (lrstats.logit, lrstats.mlogit, lrstats.ologit)
    binary, unordered, ordered = (model("y ~ a + g", data, **keywords) for model in models)
    assert_allclose(unordered.params, binary.params)
    assert_allclose(unordered.bse, binary.bse)
    assert_allclose(np.roll(ordered.params, 1) * [-1, 1, 1, 1], binary.params)
    assert_allclose(np.roll(ordered.bse, 1), binary.bse)
    for fit in (unordered, ordered):
        assert_allclose([fit.llf, fit.llnull], [binary.llf, binary.llnull])
        assert_allclose(fit.predict()[1], binary.predict())
