"""Penalised fits are the optimum that the manual defines, and glmnet's where it has one."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators.penalised.optimum_oracle import check_optimal
from numpy.testing import assert_allclose

import lrstats

GLMNET = json.loads(Path(__file__).with_name("glmnet.json").read_text())
TERMS = "g * v + x * noise + h"
MODELS = {"logit": "y", "mlogit": "grade", "ologit": "grade", "clogit": "case"}
KINDS = [(m, "logit") for m in MODELS]
KINDS += [(m, link) for m in ("logit", "ologit") for link in ("probit", "cloglog")]


def fit_model(model, terms, data, **keywords):
    keywords |= {"groups": "set"} if model == "clogit" else {}
    return getattr(lrstats, model)(f"{MODELS[model]} ~ {terms}", data, **keywords)


@pytest.mark.parametrize("share", [0, 0.4, 1])
@pytest.mark.parametrize(("model", "link"), KINDS)
def test_the_conditions_of_the_optimum_hold(model, link, share, simulate):
    for seed in range(4):
        data, strength = simulate(168, seed), 10 ** np.random.default_rng(seed).uniform(-3.5, -0.8)
        keywords, known = {"link": link, "penalty": share, "strength": strength}, {}
        if seed % 2:
            keywords["sampling_weights"], known["w"] = "w", data.w
        if seed >= 2:
            keywords["unpenalised"] = known["free"] = ["h", "x:noise"]
        if seed == 3 and model != "mlogit":
            keywords["offset"], known["offset"] = "shift", data["shift"]
        check_optimal(fit_model(model, TERMS, data, **keywords), data, share, model, link, **known)


@pytest.mark.parametrize(("model", "link"), KINDS[:5])
def test_the_path_is_that_of_separate_fits_to_each_fold(model, link, simulate):
    data = simulate(120, 5)
    keywords = {"link": link, "penalty": 0.8, "unpenalised": "x"}
    row = fit_model(model, TERMS, data, folds="fold", **keywords).path().iloc[25]
    keywords["strength"] = row.strength
    whole = fit_model(model, TERMS, data, **keywords)
    assert (row.deviance, row.terms) == (pytest.approx(whole.deviance, 1e-4), len(whole.selected))
    total = 0
    for _, test in data.groupby("fold"):
        fit = fit_model(model, TERMS, data.drop(test.index), **keywords)
        if model == "clogit":
            odds = np.exp(fit.predict(test, scale="log_odds"))
            chances = (odds / odds.groupby(test.set).transform("sum"))[test.case == 1]
        elif model == "logit":
            chances = abs(1 - test.y - fit.predict(test))
        else:
            chances = fit.predict(test).to_numpy()[np.arange(len(test)), test.grade]
        total -= 2 * np.log(chances).sum()
    assert row.cv_deviance == pytest.approx(total, 1e-4)


def waves():
    """As in glmnet.R."""
    i = np.arange(1, 151)
    x = pd.DataFrame({f"x{j}": j * np.sin(0.7 * i * j + j**2) + np.cos(i) for j in range(1, 7)})
    y = (x.x1 - 0.4 * x.x3 + 2.5 * np.sin(i**2) > 0).astype(int)
    return x.assign(y=y, grade=y + (x.x2 + 3 * np.cos(i**2) > 0), fold=i % 7)


def test_the_values_are_glmnets():
    data, terms = waves(), "x1 + x2 + x3 + x4 + x5 + x6"
    cases = {"lasso": ("logit", 1, 0.03), "ridge": ("logit", 0, 0.1), "net": ("logit", 0.3, 0.08)}
    for name, (model, share, strength) in (cases | {"grouped": ("mlogit", 1, 0.03)}).items():
        found = fit_model(model, terms, data, penalty=share, strength=strength).params
        assert_allclose(found, GLMNET[name], atol=1e-6)
        assert list(found == 0) == [each == 0 for each in GLMNET[name]]
    fits = [
        fit_model("logit", terms, data, penalty="lasso", strength=rule, folds="fold")
        for rule in ("min", "1se")
    ]
    assert_allclose([fit.strength for fit in fits], GLMNET["choices"], rtol=1e-6)
    for name, column in fits[0].path().drop(columns="terms").items():
        assert_allclose(column[::9], GLMNET[name], rtol=1e-4, atol=0.01 * (name == "cv_std_error"))


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
def test_nothing_depends_on_coding_even_in_an_empty_cell(model, simulate):
    every = simulate(240, 1).assign(s=lambda d: (d.noise > 0) * 1)
    other = every.assign(
        g=every.g.map({"a": "c", "b": "a", "c": "b"}),
        h=every.h.map({"p": "z", "q": "q", "r": "r", "s": "s"}),
        v=1.7e9 + 1000 * every.v,
        x=every.x * -1e-7,
        s=1 - every.s,
    )
    seen = ~((every.g == "a") & (every.h == "p")) & ~((every.g == "c") & (every.s == 1))
    for share in (0, 1):
        a, b = (
            fit_model(model, "g * (h + s + v) + x * v", d[seen], penalty=share, strength=0.004)
            for d in (every, other)
        )
        assert (a.selected, a.aliased) == (b.selected, [])
        assert_allclose(a.predict(every), b.predict(other), atol=1e-6)


def test_a_level_that_a_fold_lacks_does_not_make_the_reference_matter(simulate):
    data = simulate(168, 2)
    data.loc[(data.fold == 0) & (data.v > 0), "h"] = "a"
    a, b = (
        lrstats.logit("y ~ x + h", d, penalty=0.5, folds="fold").path()
        for d in (data, data.replace({"h": {"a": "z"}}))
    )
    assert_allclose(a, b, rtol=2e-4)


def test_twins_and_constants_are_not_aliased(simulate):
    data = simulate(168, 3).eval("twin = 1 - 2 * x").assign(same=0.1)
    plain = lrstats.logit("y ~ x + v", data, penalty="lasso", strength=0.01)
    fit = lrstats.logit("y ~ x + twin + same + v", data, penalty="lasso", strength=0.01)
    assert (fit.params["same"], fit.aliased) == (0, [])
    assert_allclose(fit.predict(), plain.predict(), rtol=1e-6)
    free = lrstats.logit("y ~ x + twin", data, penalty=1, strength=1, unpenalised=["x", "twin"])
    assert_allclose(free.predict(), lrstats.logit("y ~ x", data).predict(), rtol=1e-6)


def test_a_factor_of_many_levels_stays_as_codes(simulate):
    data = simulate(1600, 4)
    data["h"] = [f"h{k}" for k in np.random.default_rng(0).integers(90, size=1600)]
    fit = lrstats.logit("y ~ h + x", data, penalty="lasso", strength=0.003)
    assert "h" in fit.selected
    check_optimal(fit, data, 1)


@pytest.mark.parametrize(("share", "strength"), [(1, 1e-4), (0.02, 0.05), (0, 0.05)])
def test_more_columns_than_rows(share, strength, simulate_wide):
    data = simulate_wide(40, 500, seed=0)
    fit = lrstats.logit("y ~ .", data, penalty=share, strength=strength)
    x = data.drop(columns="y")
    u, residuals = fit.params[x.columns] * x.std(ddof=0), data.y - fit.predict()
    pull = residuals @ ((x - x.mean()) / x.std(ddof=0)) / len(x) - strength * (1 - share) * u
    assert_allclose(pull[u != 0], strength * share * np.sign(u[u != 0]), atol=1e-8)
    assert abs(pull).max() < strength * share + 1e-8


def test_a_wide_fit_holds_no_matrix_of_coefficients_by_coefficients(tmp_path, simulate_wide):
    data = simulate_wide(20, 5100, seed=1)
    with pytest.raises(lrstats.FormulaError, match="5,000"):
        lrstats.logit("y ~ .", data)
    tracemalloc.start()
    fit = lrstats.logit("y ~ .", data, penalty="ridge", strength=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5100**2 * 8 / 4
    fit.save(tmp_path / "wide.json")
    assert lrstats.load(tmp_path / "wide.json").params.equals(fit.params)
    assert "Only the 40 largest of the 5,100 terms" in str(fit.summary())


def test_counts_are_their_rows(simulate):
    data = simulate(168, 6).assign(n=lambda d: d.grade + 1, hits=lambda d: d.y * d.grade)
    rows = data.loc[data.index.repeat(data.n)]
    rows["hit"] = (rows.groupby(level=0).cumcount() < rows.hits).astype(int)
    keywords = {"penalty": "lasso", "folds": "fold"}
    a = lrstats.logit("hits ~ x + g", data, trials="n", **keywords)
    b = lrstats.logit("hit ~ x + g", rows, **keywords)
    assert_allclose(a.params, b.params, atol=1e-7)
    gap = b.deviance - a.deviance  # the saturated model's
    assert_allclose(a.path().cv_deviance + gap, b.path().cv_deviance, rtol=1e-4)


def test_more_folds_than_move_together(simulate):
    data = simulate(24, 7)
    row = lrstats.logit("y ~ x + v", data, penalty="ridge", folds=24).path().iloc[50]
    fits = (
        lrstats.logit("y ~ x + v", data.drop(k), penalty="ridge", strength=row.strength)
        for k in data.index
    )
    risks = pd.concat(fit.predict(data.loc[[k]]) for k, fit in enumerate(fits))
    assert row.cv_deviance == pytest.approx(-2 * np.log(abs(1 - data.y - risks)).sum(), 1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_dask_gives_the_same_answer(model, simulate):
    frames = pytest.importorskip("dask.dataframe")
    data = simulate(168, 8)
    split, keywords = frames.from_pandas(data, npartitions=2), {"penalty": 0.7, "strength": 0.02}
    a, b = (fit_model(model, "g + x", each, **keywords) for each in (data, split))
    assert_allclose(a.params, b.params, atol=1e-8)
    with pytest.raises(lrstats.LrstatsError, match="strength= as a number"):
        fit_model(model, "x", split, penalty="lasso")
