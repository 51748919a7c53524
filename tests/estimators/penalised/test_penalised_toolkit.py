"""A penalised fit with the rest of the package: estimates alone, or a refusal that says why."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import lrstats
from lrstats.cli import main

INFERENCE = re.compile(r"95%|\bCI\b|\bp [=<]|\| p \||\bnan\b|Wald|Std\. error")


@pytest.fixture(scope="module")
def fit(simulate):
    return lrstats.logit("y ~ g * v + rcs(x, 3) + h", simulate(), penalty="lasso", folds="fold")


def test_tables_have_estimates_alone(fit, study):
    tables = [fit.tidy(), fit.odds_ratios(), fit.margins(), fit.odds_ratios_for("x")]
    tables += [fit.adjusted_probabilities("g"), fit.margins("g", pairwise=True)]
    for table in tables:
        assert not {"std_error", "z", "lower", "upper", "p_value"} & set(table)
        assert table.notna().all(axis=None)
    change = (fit.predict(study.assign(g="b")) - fit.predict(study.assign(g="a"))).mean()
    assert fit.margins("g").estimate[0] == pytest.approx(change)
    for text in (fit.summary(), lrstats.table(fit), fit.interpret()):
        assert "penalty" in str(text)
        assert not INFERENCE.search(str(text))


@pytest.mark.parametrize(
    ("model", "formula", "keywords"),
    [
        ("logit", "y ~ x + g", {"link": "probit", "cluster": "set", "sampling_weights": "w"}),
        ("logit", "y ~ x", {"strength": 9, "strata": "h"}),
        ("mlogit", "grade ~ x + g", {"strength": 0.02}),
        ("ologit", "grade ~ x + g", {"strength": 0.02}),
        ("clogit", "case ~ x + g", {"strength": 0.02, "groups": "set"}),
    ],
)
def test_the_report_has_no_inference_on_the_estimates(model, formula, keywords, tmp_path, study):
    getattr(lrstats, model)(formula, study, penalty=0.5, **keywords).report(tmp_path / "r.md")
    text = re.sub(r"data:image[^)\s]*", "", (tmp_path / "r.md").read_text(encoding="utf-8"))
    assert "elastic net (50% lasso)" in text
    estimates = text.split("# Discrimination")[0]
    assert "# Methods" in estimates
    assert [line for line in estimates.splitlines() if INFERENCE.search(line)] == []


@pytest.mark.parametrize(
    "call",
    [
        *(lambda fit, n=n: getattr(fit, n) for n in ("bse", "pvalues", "aic", "bic", "llr_pvalue")),
        *(lambda fit, n=n: getattr(fit, n)() for n in ("conf_int", "anova", "crude", "influence")),
        lambda fit: fit.tidy(method="wald"),
        lambda fit: fit.df_resid,
        lambda fit: fit.contrast("v"),
        lambda fit: fit.hosmer_lemeshow(),
        lambda fit: lrstats.table(fit, crude=True),
        lambda fit: lrstats.compare(fit, fit),
        lambda fit: lrstats.pool([fit, fit]),
    ],
)
def test_inference_is_refused(fit, call):
    with pytest.raises(lrstats.LrstatsError, match="penalised fit"):
        call(fit)


@pytest.mark.parametrize(
    ("formula", "keywords", "message"),
    [
        ("y ~ x", {"penalty": "l2"}, "ridge"),
        ("y ~ x", {"penalty": True}, "penalty="),
        ("y ~ x", {"folds": 5}, "Pass penalty="),
        ("y ~ x", {"penalty": 1, "strength": 0}, "positive"),
        ("y ~ x", {"penalty": 1, "folds": "flod"}, "fold"),
        ("y ~ x", {"penalty": 1, "unpenalised": "X"}, "no term"),
        ("y ~ x", {"penalty": 1, "cov_type": "HC0"}, "no standard errors"),
        ("y ~ x", {"penalty": 1, "method": "gd"}, "own solver"),
        ("y ~ x - 1", {"penalty": 1}, "intercept"),
        ("y ~ x", {"penalty": 1, "folds": "y"}, "Without fold"),
        ("y ~ x + v", {"penalty": 1, "strength": 0.01, "max_iter": 1}, "max_iter"),
        ("y ~ x + I(grade == 2)", {"penalty": 1, "unpenalised": "grade"}, "perfectly.*grade"),
    ],
)
def test_bad_keywords_are_named(formula, keywords, message, study):
    with pytest.raises(lrstats.LrstatsError, match=message):
        lrstats.logit(formula, study, **keywords)


def test_unequal_slopes_are_refused(study):
    with pytest.raises(lrstats.LrstatsError, match="unequal="):
        lrstats.ologit("grade ~ x + v", study, unequal=["x"], penalty="ridge")


def test_saving_and_pickling_keep_the_path(fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    for copy in (lrstats.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert (copy.strength, copy.selected) == (fit.strength, fit.selected)
        assert copy.path().equals(fit.path())
        assert str(copy.summary()) == str(fit.summary())


def test_a_given_strength_finds_its_path_when_asked(study):
    given, chosen = (
        lrstats.ologit("grade ~ x + g", study, penalty="ridge", folds=3, strength=each)
        for each in (0.1, "min")
    )
    assert given.path().equals(chosen.path())
    assert given.strength == 0.1


def test_update_chooses_anew_and_may_drop_an_unpenalised_term(study):
    keywords = {"penalty": "lasso", "folds": 3}
    updated = lrstats.logit("y ~ x + v", study, unpenalised="v", **keywords).update(". ~ . - v + g")
    assert_allclose(updated.params, lrstats.logit("y ~ x + g", study, **keywords).params)


def test_cross_validation_chooses_the_strength_without_the_held_out_rows(study):
    keywords = {"penalty": "lasso", "folds": "h"}
    found = lrstats.logit("y ~ x + v + g", study, **keywords).cross_validate("fold").predictions
    apart = lrstats.logit("y ~ x + v + g", study[study.fold > 0], **keywords)
    assert_allclose(found[study.fold == 0], apart.predict(study[study.fold == 0]), rtol=1e-6)


def test_new_rows_need_no_folds(fit, study):
    new = study.drop(columns="fold")
    assert fit.performance(new)["auc"] == pytest.approx(fit.performance()["auc"])


def test_validation_survives_a_fit_with_no_term(simulate_wide):
    empty = lrstats.logit("y ~ .", simulate_wide(80, 45, seed=0), penalty="lasso", strength=5)
    assert empty.selected == []
    assert empty.optimism(n=3, seed=0).loc["auc", "corrected"] == pytest.approx(0.5)
    assert abs(empty.cross_validate(4, seed=0).performance["auc"] - 0.5) < 0.06
    assert "left out every term" in empty.interpret()[0]
    assert "Terms kept:    0 of 45" in str(empty.summary())


def test_plots(fit):
    curve = fit.plot.path().lines[0]
    assert_allclose(curve.get_ydata(), fit.path().cv_deviance)
    assert fit.plot.forest().get_xlabel() == "Odds ratio"
    assert np.isfinite(fit.plot.effect("x").lines[0].get_ydata()).all()
    pyplot.close("all")


def test_the_command_line(tmp_path, capsys, study):
    study.to_csv(tmp_path / "d.csv", index=False)
    flags = [
        "--penalty",
        "0.5",
        "--strength",
        "1se",
        "--folds",
        "3",
        "--seed",
        "4",
        "--unpenalised",
        "v",
        "--json",
    ]
    assert main(["fit", str(tmp_path / "d.csv"), "y ~ x + v + h", *flags]) == 0
    found = json.loads(capsys.readouterr().out)
    keywords = {"penalty": 0.5, "strength": "1se", "folds": 3, "seed": 4, "unpenalised": "v"}
    fit = lrstats.logit("y ~ x + v + h", study, **keywords)
    assert (found["strength"], found["selected"]) == (pytest.approx(fit.strength), fit.selected)
    assert set(found["coefficients"][0]) == {"name", "estimate", "odds_ratio"}
    assert len(found["path"]) == 100


def test_a_few_rows_of_many_trials_have_the_whole_grid():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(12, 15))).add_prefix("x")
    formula = "y ~ " + " + ".join(data.columns)
    data = data.assign(y=rng.integers(500, 1500, 12), n=2000)
    grid = lrstats.logit(formula, data, trials="n", penalty="lasso", seed=1).path()["strength"]
    assert grid.iloc[0] / grid.iloc[-1] == pytest.approx(1e4)
