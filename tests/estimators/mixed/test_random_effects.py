"""Random effects with the rest of the toolkit."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lrstats
from lrstats import limits
from lrstats.cli import main

SLOPE = "y ~ x + arm + (x | site)"


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(4)
    g, x = rng.integers(24, size=900), rng.normal(size=900)
    own = rng.normal(size=(2, 24))
    latent = own[0, g] + (0.5 + 0.9 * own[1, g]) * x + g % 2 + rng.normal(size=6)[g % 6]
    latent += rng.logistic(size=900)
    names = [f"Surname{k}" for k in g]
    columns = {"y": latent > 0.5, "grade": np.digitize(latent, [-1, 1]), "x": x, "arm": g % 2}
    return pd.DataFrame(columns | {"site": names, "town": g % 6, "day": rng.integers(7, size=900)})


@pytest.fixture(scope="module")
def fit(data):
    return lrstats.logit(SLOPE, data)


@pytest.fixture(scope="module")
def intercepts(data):
    return lrstats.logit("y ~ x + arm + (1 | site)", data)


def test_only_terms_between_groups_use_t(intercepts):
    table = intercepts.tidy()
    assert_allclose(table.p_value["x"], 2 * stats.norm.sf(abs(table.z["x"])))
    assert_allclose(table.p_value["arm"], 2 * stats.t.sf(abs(table.z["arm"]), 22))
    for p_value in (
        intercepts.wald_test("arm = 0").p_value,
        intercepts.contrast("arm").p_value.iloc[0],
        intercepts.odds_ratios_for("arm").p_value.iloc[0],
        intercepts.anova(test="wald").p_value["arm"],
    ):
        assert_allclose(p_value, table.p_value["arm"])


def test_update_adds_and_removes_random_terms(data, intercepts):
    plain = intercepts.update(". ~ . - (1 | site)")
    assert_allclose(plain.params, lrstats.logit("y ~ x + arm", data).params)
    assert_allclose(plain.update(". ~ . + (1 | site)").params, intercepts.params, atol=1e-6)
    smaller = intercepts.update(". ~ . - arm")
    statistic = intercepts.anova().statistic["arm"]
    assert_allclose(lrstats.compare(smaller, intercepts).statistic.iloc[1], statistic, atol=1e-3)
    assert_allclose(intercepts.crude().odds_ratio["x"], np.exp(smaller.params["x"]))
    assert_allclose(intercepts.llnull, intercepts.update(". ~ (1 | site)").llf, atol=1e-3)
    dotted = lrstats.logit("y ~ . + (1 | site)", data[["y", "x", "arm", "site"]])
    assert_allclose(dotted.params, intercepts.params)


@pytest.mark.parametrize("model", ["logit", "ologit"])
def test_margins_are_averages_with_the_variances_in_their_errors(data, fit, model):
    fit = fit if model == "logit" else lrstats.ologit(SLOPE.replace("y", "grade"), data)

    def slope(each):
        up, down = (
            each.predict(data.assign(x=data.x + h), random="average") for h in (1e-4, -1e-4)
        )
        return np.atleast_1d((up - down).mean() / 2e-4)

    def moved(step):
        estimate = fit._model.estimate
        extra = replace(estimate.extra, values=estimate.extra.values + step[-3:])
        estimate = replace(estimate, theta=estimate.theta + step[:-3], extra=extra)
        return lrstats.Fit(replace(fit._model, estimate=estimate))

    covariance, table = fit._model.estimate.extra.covariance, fit.margins("x")
    steps = 1e-4 * np.eye(len(covariance))
    gradients = np.array([slope(moved(step)) - slope(moved(-step)) for step in steps]).T / 2e-4
    assert_allclose(table.estimate, slope(fit), atol=1e-7)
    assert_allclose(table.std_error**2, (gradients @ covariance * gradients).sum(1), rtol=1e-3)
    one = fit.predict(data.head(3), random="average", interval=True).to_numpy().reshape(-1, 3)
    assert ((one[:, 1] < one[:, 0]) & (one[:, 0] < one[:, 2])).all()


def test_a_prediction_adds_the_groups_own_effects(data, fit):
    own = (
        fit.random_effects().pivot(index="level", columns="term", values="estimate").loc[data.site]
    )
    shift = own["Intercept"].to_numpy() + own["x"].to_numpy() * data.x
    zero = fit.predict(scale="link", random="zero")
    assert_allclose(fit.predict(scale="link"), zero + shift, atol=1e-9)
    assert np.isnan(fit.predict(data.head(2).assign(site=[None, "Surname1"]))).tolist() == [1, 0]


def test_a_components_interval_ends_where_the_likelihood_has_dropped(data, fit):
    table = fit.variance_components(interval=True)
    assert ((table.lower < table.estimate) & (table.estimate < table.upper)).all()
    # At this level a correlation of 0, the fit with ||, is just at the interval's end.
    statistic = 2 * (fit.llf - lrstats.logit(SLOPE.replace("|", "||"), data).llf)
    ends = fit.variance_components(True, stats.chi2.sf(statistic, 1)).iloc[2]
    assert min(abs(ends.lower), abs(ends.upper)) < 5e-3


def test_no_label_leaves_unasked(data, fit, tmp_path):
    fit.random_effects()
    fit.save(tmp_path / "m.json")
    fit.report(tmp_path / "r.md")
    texts = [(tmp_path / name).read_text() for name in ("m.json", "r.md")] + [str(fit.summary())]
    assert not any("Surname" in text for text in texts)
    assert str(lrstats.load(tmp_path / "m.json").summary()) == str(fit.summary())
    assert "within a group" in " ".join(fit.interpret()).lower()
    assert "within a group" in str(lrstats.table(fit))
    assert_allclose(pickle.loads(pickle.dumps(fit)).predict(data), fit.predict())


def test_the_command_line(data, intercepts, tmp_path):
    rows, model, scores = (str(tmp_path / name) for name in ("d.csv", "m.json", "p.csv"))
    data.to_csv(rows, index=False)
    assert main(["fit", rows, intercepts.formula, "--save", model, "--save-groups"]) == 0
    for random in ("fitted", "average"):
        assert main(["predict", model, rows, "--random", random, "--output", scores]) == 0
        assert_allclose(pd.read_csv(scores).probability, intercepts.predict(random=random), 1e-6)


@pytest.mark.parametrize("terms", ["(1 | site)", "(1 | site) + (1 | town)"])
def test_dask_gives_the_same_answers(data, terms):
    frame = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=2)
    ours, theirs = (lrstats.logit(f"y ~ x + {terms}", d, quadrature=1) for d in (data, frame))
    assert_allclose(theirs.tidy(), ours.tidy(), atol=1e-5)
    pd.testing.assert_frame_equal(theirs.random_effects(), ours.random_effects(), atol=1e-5)


def test_refusals(data, fit, monkeypatch):
    for formula, keywords, cause in [
        (SLOPE, {"cluster": "town"}, "robust"),
        (SLOPE, {"penalty": "lasso"}, "penalty"),
        (SLOPE, {"method": "gd"}, "Newton"),
        ("y ~ x", {"quadrature": 5}, "random effects"),
        ("y ~ x * (1 | site)", {}, "interact"),
        ("y ~ x + (1 | C(site))", {}, "columns"),
        ("y ~ x | site", {}, "brackets"),
        ("y ~ x + (arm | site)", {}, "told apart"),
        ("y ~ x + (1 | site) + (1 | site:town)", {}, "same groups"),
    ]:
        with pytest.raises(lrstats.LrstatsError, match=cause):
            lrstats.logit(formula, data, **keywords)
    for name in ("performance", "residuals", "influence", "optimism", "classify", "icc"):
        with pytest.raises(lrstats.LrstatsError, match="random"):
            getattr(fit, name)()
    with pytest.raises(lrstats.LrstatsError, match="quadrature"):
        lrstats.compare(lrstats.logit("y ~ x + (1 | site)", data, quadrature=1), fit)
    monkeypatch.setattr(limits, "CROSSED_EFFECTS", 5)
    with pytest.raises(lrstats.DataError, match="limit"):
        lrstats.logit("y ~ x + (1 | site) + (1 | day)", data)
