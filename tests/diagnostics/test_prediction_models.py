"""Measures, validation and recalibration, each against the plain way to compute it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from prediction_data import patients
from scipy.special import expit
from scipy.stats import ks_2samp

import lrstats
from lrstats.diagnostics import optimism

DATA, NEW = patients(0), patients(1)
DESIGNS = [
    ("y", {}),
    ("y", {"link": "cloglog", "offset": "c"}),
    ("y", {"firth": True}),
    ("y", {"freq_weights": "n"}),
    ("y", {"cluster": "unit"}),
    ("y", {"sampling_weights": "w", "strata": "stratum"}),
    ("y", {"sampling_weights": "w", "strata": "stratum", "cluster": "unit"}),
    ("successes", {"trials": "n"}),
    ("cbind(successes, n - successes)", {"cluster": "unit"}),
]
GEE = ("y", {"cluster": "unit", "correlation": "ar1", "time": "visit"})


@pytest.mark.parametrize("rows", [300, 40_000])
def test_measures_are_those_of_fits_to_the_log_odds(rows):
    fit, new = lrstats.logit("y ~ a + c", DATA), patients(2, rows)
    new["eta"] = fit.predict(new, scale="log_odds")
    found, risk = fit.performance(new), expit(new["eta"])
    line = sm.Logit(new["y"], sm.add_constant(new["eta"])).fit(disp=0)
    ends = found[["calibration_slope_lower", "calibration_slope_upper"]]
    assert_allclose(ends, line.conf_int().loc["eta"], rtol=1e-6)
    smooth = lrstats.logit("y ~ rcs(eta, 4)", new).predict()
    assert_allclose(found["ici"], (smooth - risk).abs().mean(), rtol=1e-6)
    assert_allclose(found["ks"], ks_2samp(risk[new.y == 1], risk[new.y == 0]).statistic)
    assert_allclose(found["observed_expected"], new["y"].sum() / risk.sum())
    precision = new.sort_values("eta", ascending=False)["y"].expanding().mean()
    assert_allclose(found["average_precision"], precision[new.y == 1].mean())


def test_counts_are_copies_in_every_measure():
    counted = lrstats.logit("y ~ a + g", DATA, freq_weights="n")
    copied = lrstats.logit("y ~ a + g", DATA.loc[DATA.index.repeat(DATA["n"])])
    assert_allclose(counted.performance(), copied.performance(), rtol=1e-6, atol=1e-8)
    assert_allclose(counted.thresholds(), copied.thresholds(), rtol=1e-6, atol=1e-8)


def test_an_infinite_log_loss_is_explained():
    with pytest.warns(lrstats.LrstatsWarning, match="separation"):
        fit = lrstats.logit("y ~ a + g", DATA.assign(y=DATA["y"] * (DATA["g"] != "p")))
    with pytest.warns(lrstats.LrstatsWarning, match="log loss is infinite.*ridge"):
        assert fit.performance(NEW)["log_loss"] == np.inf


@pytest.mark.filterwarnings("ignore:.*goes into the same fold")
@pytest.mark.parametrize("terms", ["a + g", "ns(a, df=3) + b"])
@pytest.mark.parametrize(("outcome", "keywords"), [*DESIGNS, GEE])
def test_each_fold_is_predicted_by_a_fit_to_the_others(terms, outcome, keywords):
    formula = f"{outcome} ~ {terms}"
    found = lrstats.logit(formula, DATA, **keywords).cross_validate(3, seed=1)
    inside = found.folds == 2
    others = lrstats.logit(formula, DATA[~inside], **keywords)
    assert_allclose(found.predictions[inside], others.predict(DATA[inside]), rtol=1e-5)
    assert_allclose(found.by_fold.loc[2, "auc"], others.performance(DATA[inside])["auc"])


@pytest.mark.parametrize("model", [lrstats.mlogit, lrstats.ologit])
def test_folds_of_several_classes(model):
    found = model("k ~ a + g", DATA).cross_validate("visit")
    inside = DATA["visit"] == 1
    want = model("k ~ a + g", DATA[~inside]).predict(DATA[inside])
    assert_allclose(found.predictions[inside], want, rtol=1e-6)


def test_a_level_of_one_fold_is_not_predicted():
    data = DATA.assign(g=DATA["g"].mask((DATA["visit"] == 0) & (DATA.index < 60), "a rare one"))
    with pytest.warns(lrstats.LrstatsWarning, match="20 rows have a level"):
        found = lrstats.logit("y ~ a + g", data).cross_validate("visit")
    assert found.predictions.isna().equals(data["g"] == "a rare one")


@pytest.mark.parametrize(("outcome", "keywords"), DESIGNS)
def test_resampling_rows_is_reweighting_them(outcome, keywords, monkeypatch):
    fit = lrstats.logit(f"{outcome} ~ a + b + g", DATA, **keywords)
    cheap = fit.optimism(4, seed=1)
    monkeypatch.setattr(optimism, "learns_only_coefficients", lambda model: False)
    assert_allclose(fit.optimism(4, seed=1), cheap, atol=2e-4)
    assert_allclose(cheap["apparent"], fit.performance()[cheap.index], rtol=1e-6)


def test_optimism_learns_knots_anew_and_serves_estimating_equations():
    knots = DATA["a"].quantile([0.1, 0.5, 0.9]).tolist()
    fixed, learned = (
        lrstats.logit(f"y ~ rcs(a, {given})", DATA).optimism(4, seed=1) for given in (knots, 3)
    )
    assert_allclose(fixed["apparent"], learned["apparent"])
    assert not np.allclose(fixed["optimism"], learned["optimism"])
    plain, gee = (
        lrstats.logit("y ~ a + b", DATA, **keywords).optimism(4, seed=1)
        for keywords in ({"cluster": "unit"}, GEE[1])
    )
    assert_allclose(gee, plain, atol=0.03)


def test_pure_noise_is_seen_through():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(400, 15))).add_prefix("x").assign(y=np.arange(400) % 2)
    fit = lrstats.logit("y ~ .", data)
    assert (
        fit.performance()["auc_lower"] > 0.5 > fit.cross_validate(seed=1).performance["auc_lower"]
    )
    assert fit.optimism(30, seed=1).loc["auc", "optimism"] > 0.05


@pytest.mark.parametrize("slope", [True, False])
@pytest.mark.parametrize(
    ("formula", "keywords"),
    [
        ("y ~ ns(a, df=2) * g + C(code, Sum) * b + day", {"offset": "c"}),
        ("y ~ 0 + g + I(a > 0) + scale(b)", {"link": "probit"}),
        ("successes ~ a + b", {"trials": "n", "cluster": "unit"}),
        ("y ~ a + b", GEE[1]),
    ],
)
def test_a_recalibration_is_a_line_in_the_old_predictions(formula, keywords, slope, tmp_path):
    fit = lrstats.logit(formula, DATA, **keywords)
    updated = fit.recalibrate(NEW, slope)
    a, b = updated.params if slope else (*updated.params, 1)
    updated.save(tmp_path / "model.json")
    for each in (updated, lrstats.load(tmp_path / "model.json")):
        assert_allclose(each.predict(DATA, "link"), a + b * fit.predict(DATA, "link"), atol=1e-9)
        assert "Intercept" in str(each.summary())


def test_a_recalibration_treats_unseen_levels_as_a_fit_does():
    updated = lrstats.logit("y ~ a + g", DATA).recalibrate(NEW)
    with pytest.raises(lrstats.DataError, match="unseen"):
        updated.predict({"a": 0, "g": "z"})
    assert updated.predict({"a": 0, "g": "z"}, unseen="missing").isna().all()


def test_terms_add_up_to_the_log_odds():
    fit = lrstats.logit("y ~ a * g + day", DATA)
    log_odds = fit.predict(scale="link")
    assert_allclose(fit.predict(scale="terms").sum(axis=1), log_odds - log_odds.mean(), atol=1e-8)
    classes = lrstats.mlogit("k ~ a + g", DATA)
    log_odds = classes.predict(scale="link")[2]
    assert_allclose(classes.predict(scale="terms")[2].sum(axis=1), log_odds - log_odds.mean())


def test_rows_may_be_dicts_or_a_series():
    fit = lrstats.logit("y ~ a + g + C(code)", DATA)
    assert_allclose(fit.predict(DATA[:3].to_dict("records")), fit.predict()[:3])
    pd.testing.assert_series_equal(fit.predict(DATA.loc[7]), fit.predict()[7:8])
    assert fit.predict([{"a": 1, "g": "p", "code": 1}, {"a": 1}]).isna().tolist() == [False, True]


def test_other_libraries_names_get_our_way():
    fit = lrstats.logit("y ~ a", DATA)
    for name, ours in [("fit", "already"), ("get_margeff", "margins"), ("parms", "params")]:
        assert not hasattr(fit, name)
        with pytest.raises(lrstats.LrstatsError, match=ours):
            getattr(fit, name)
    with pytest.raises(lrstats.LrstatsError, match="assign"):
        lrstats.logit(DATA["y"], DATA[["a"]])
    with pytest.raises(lrstats.LrstatsError, match="thresholds"):
        lrstats.logit("y ~ a", DATA, class_weight="balanced")


def test_an_external_validation_of_any_model(tmp_path):
    new, path = NEW.assign(a=NEW["a"].mask(NEW.index < 5)), tmp_path / "report.md"
    lrstats.logit("y ~ a + g", DATA, cluster="unit").save(tmp_path / "model.json")
    for fit in (lrstats.load(tmp_path / "model.json"), lrstats.ologit("k ~ a", DATA)):
        with pytest.warns(lrstats.LrstatsWarning, match="5 of the new rows"):
            fit.report(path, new=new)
        text = path.read_text(encoding="utf-8")
        assert f"{fit.performance(new[5:])['brier']:.3f}" in text
        assert "| Rows left out | 0 | 5 |" in text


def test_a_penalty_is_chosen_anew_in_each_fold_and_resample():
    fit = lrstats.logit("y ~ a + b + c + g", DATA, penalty="lasso", folds=3, cluster="unit")
    found, inside = fit.cross_validate("stratum"), DATA["stratum"] == 4
    others = lrstats.logit(fit.formula, DATA[~inside], penalty="lasso", folds=3, cluster="unit")
    assert others.strength != fit.strength
    assert_allclose(found.predictions[inside], others.predict(DATA[inside]), rtol=1e-6)
    assert fit.optimism(3, seed=1).notna().all(axis=None)


def test_a_loaded_model_describes_its_rows_as_the_fit_does(tmp_path):
    fit = lrstats.logit("y ~ a + relevel(g, ref='q') + C(code)", DATA)
    fit.save(tmp_path / "model.json")
    tables = []
    for each in (fit, lrstats.load(tmp_path / "model.json")):
        each.report(tmp_path / "report.md", new=NEW)
        text = (tmp_path / "report.md").read_text(encoding="utf-8")
        tables.append(text[text.index("| Development") : text.index("Numeric variables are")])
    assert tables[0] == tables[1]


def test_what_has_no_answer_is_refused():
    shares = lrstats.logit("I(successes / n) ~ a + b", DATA, fractional=True)
    unequal, matched = lrstats.ologit("k ~ a + b", DATA, unequal=["b"]), DATA.eval("y = visit == 0")
    for call in (
        shares.cross_validate,
        shares.performance,
        lambda: shares.recalibrate(NEW),
        lambda: unequal.predict(scale="terms"),
        lrstats.clogit("y ~ a", matched, "unit").cross_validate,
        lrstats.logit("y ~ a * b", DATA).plot.nomogram,
    ):
        with pytest.raises(lrstats.LrstatsError):
            call()
