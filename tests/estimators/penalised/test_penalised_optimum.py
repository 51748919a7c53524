"""Penalised fits are the optimum that the manual defines, and glmnet's where it has one."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from penalised_cases import check_optimal, mixed, noise, waves

import lrstats

GLMNET = json.loads(Path(__file__).with_name("glmnet.json").read_text())
TERMS = "f * z + x * v + g"
MODELS = {"logit": "y", "mlogit": "kind", "ologit": "kind", "clogit": "case"}
KINDS = [(m, "logit") for m in MODELS]
KINDS += [(m, link) for m in ("logit", "ologit") for link in ("probit", "cloglog")]


def fitted(model, terms, data, **keywords):
    keywords |= {"groups": "set"} if model == "clogit" else {}
    return getattr(lrstats, model)(f"{MODELS[model]} ~ {terms}", data, **keywords)


@pytest.mark.parametrize("share", [0, 0.4, 1])
@pytest.mark.parametrize(("model", "link"), KINDS)
def test_the_conditions_of_the_optimum_hold(model, link, share):
    for seed in range(4):
        data, strength = mixed(seed), 10 ** np.random.default_rng(seed).uniform(-3.5, -0.8)
        keywords, known = {"link": link, "penalty": share, "strength": strength}, {}
        if seed % 2:
            keywords["sampling_weights"], known["w"] = "w", data.w
        if seed >= 2:
            keywords["unpenalised"] = known["free"] = ["g", "x:v"]
        if seed == 3 and model != "mlogit":
            keywords["offset"], known["offset"] = "o", data.o
        check_optimal(fitted(model, TERMS, data, **keywords), data, share, model, link, **known)


@pytest.mark.parametrize(("model", "link"), KINDS[:5])
def test_the_path_is_that_of_separate_fits_to_each_fold(model, link):
    data = mixed(5, rows=120)
    keywords = {"link": link, "penalty": 0.8, "unpenalised": "x"}
    row = fitted(model, TERMS, data, folds="fold", **keywords).path().iloc[25]
    keywords["strength"] = row.strength
    whole = fitted(model, TERMS, data, **keywords)
    assert (row.deviance, row.terms) == (pytest.approx(whole.deviance, 1e-4), len(whole.selected))
    total = 0
    for _, test in data.groupby("fold"):
        fit = fitted(model, TERMS, data.drop(test.index), **keywords)
        if model == "clogit":
            odds = np.exp(fit.predict(test, scale="log_odds"))
            chances = (odds / odds.groupby(test.set).transform("sum"))[test.case == 1]
        elif model == "logit":
            chances = abs(1 - test.y - fit.predict(test))
        else:
            chances = fit.predict(test).to_numpy()[np.arange(len(test)), test.kind]
        total -= 2 * np.log(chances).sum()
    assert row.cv_deviance == pytest.approx(total, 1e-4)


def test_the_values_are_glmnets():
    data, terms = waves(), "x1 + x2 + x3 + x4 + x5 + x6"
    cases = {"lasso": ("logit", 1, 0.03), "ridge": ("logit", 0, 0.1), "net": ("logit", 0.3, 0.08)}
    for name, (model, share, strength) in (cases | {"grouped": ("mlogit", 1, 0.03)}).items():
        found = fitted(model, terms, data, penalty=share, strength=strength).params
        assert_allclose(found, GLMNET[name], atol=1e-6)
        assert list(found == 0) == [each == 0 for each in GLMNET[name]]
    fits = [
        fitted("logit", terms, data, penalty="lasso", strength=rule, folds="fold")
        for rule in ("min", "1se")
    ]
    assert_allclose([fit.strength for fit in fits], GLMNET["choices"], rtol=1e-6)
    for name, column in fits[0].path().drop(columns="terms").items():
        assert_allclose(column[::9], GLMNET[name], rtol=1e-4, atol=0.01 * (name == "cv_std_error"))


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
def test_nothing_depends_on_coding_even_in_an_empty_cell(model):
    every = mixed(1, rows=240).assign(s=lambda d: (d.v > 0) * 1)
    other = every.assign(
        f=every.f.map({"a": "c", "b": "a", "c": "b"}),
        g=every.g.map({"p": "z", "q": "q", "r": "r", "s": "s"}),
        z=1.7e9 + 1000 * every.z,
        x=every.x * -1e-7,
        s=1 - every.s,
    )
    seen = ~((every.f == "a") & (every.g == "p")) & ~((every.f == "c") & (every.s == 1))
    for share in (0, 1):
        a, b = (
            fitted(model, "f * (g + s + z) + x * z", d[seen], penalty=share, strength=0.004)
            for d in (every, other)
        )
        assert (a.selected, a.aliased) == (b.selected, [])
        assert_allclose(a.predict(every), b.predict(other), atol=1e-6)


def test_a_level_that_a_fold_lacks_does_not_make_the_reference_matter():
    data = mixed(2)
    data.loc[(data.fold == 0) & (data.z > 0), "g"] = "a"
    a, b = (
        lrstats.logit("y ~ x + g", d, penalty=0.5, folds="fold").path()
        for d in (data, data.replace({"g": {"a": "z"}}))
    )
    assert_allclose(a, b, rtol=2e-4)


def test_twins_and_constants_are_not_aliased():
    data = mixed(3).eval("twin = 1 - 2 * x").assign(same=0.1)
    plain = lrstats.logit("y ~ x + z", data, penalty="lasso", strength=0.01)
    fit = lrstats.logit("y ~ x + twin + same + z", data, penalty="lasso", strength=0.01)
    assert (fit.params["same"], fit.aliased) == (0, [])
    assert_allclose(fit.predict(), plain.predict(), rtol=1e-6)
    free = lrstats.logit("y ~ x + twin", data, penalty=1, strength=1, unpenalised=["x", "twin"])
    assert_allclose(free.predict(), lrstats.logit("y ~ x", data).predict(), rtol=1e-6)


def test_a_factor_of_many_levels_stays_as_codes():
    data = mixed(4, rows=1600)
    data["g"] = [f"g{k}" for k in np.random.default_rng(0).integers(90, size=1600)]
    fit = lrstats.logit("y ~ g + x", data, penalty="lasso", strength=0.003)
    assert "g" in fit.selected
    check_optimal(fit, data, 1)


@pytest.mark.parametrize(("share", "strength"), [(1, 1e-4), (0.02, 0.05), (0, 0.05)])
def test_more_columns_than_rows(share, strength):
    data = noise(40, 500, seed=0)
    fit = lrstats.logit("y ~ .", data, penalty=share, strength=strength)
    x = data.drop(columns="y")
    u, residuals = fit.params[x.columns] * x.std(ddof=0), data.y - fit.predict()
    pull = residuals @ ((x - x.mean()) / x.std(ddof=0)) / len(x) - strength * (1 - share) * u
    assert_allclose(pull[u != 0], strength * share * np.sign(u[u != 0]), atol=1e-8)
    assert abs(pull).max() < strength * share + 1e-8


def test_a_wide_fit_holds_no_matrix_of_coefficients_by_coefficients(tmp_path):
    data = noise(20, 5100, seed=1)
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


def test_counts_are_their_rows():
    data = mixed(6).assign(n=lambda d: d.kind + 1, hits=lambda d: d.y * d.kind)
    rows = data.loc[data.index.repeat(data.n)]
    rows["hit"] = (rows.groupby(level=0).cumcount() < rows.hits).astype(int)
    keywords = {"penalty": "lasso", "folds": "fold"}
    a = lrstats.logit("hits ~ x + f", data, trials="n", **keywords)
    b = lrstats.logit("hit ~ x + f", rows, **keywords)
    assert_allclose(a.params, b.params, atol=1e-7)
    gap = b.deviance - a.deviance  # the saturated model's
    assert_allclose(a.path().cv_deviance + gap, b.path().cv_deviance, rtol=1e-4)


def test_more_folds_than_move_together():
    data = mixed(7, rows=24)
    row = lrstats.logit("y ~ x + z", data, penalty="ridge", folds=24).path().iloc[50]
    fits = (
        lrstats.logit("y ~ x + z", data.drop(k), penalty="ridge", strength=row.strength)
        for k in data.index
    )
    risks = pd.concat(fit.predict(data.loc[[k]]) for k, fit in enumerate(fits))
    assert row.cv_deviance == pytest.approx(-2 * np.log(abs(1 - data.y - risks)).sum(), 1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_dask_gives_the_same_answer(model):
    frames = pytest.importorskip("dask.dataframe")
    data = mixed(8)
    split, keywords = frames.from_pandas(data, npartitions=2), {"penalty": 0.7, "strength": 0.02}
    a, b = (fitted(model, "f + x", each, **keywords) for each in (data, split))
    assert_allclose(a.params, b.params, atol=1e-8)
    with pytest.raises(lrstats.LrstatsError, match="strength= as a number"):
        fitted(model, "x", split, penalty="lasso")
