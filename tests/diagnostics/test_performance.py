import numpy as np
import pytest
import statsmodels.api as sm
from diagnostics.measures_oracle import measures
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import ks_2samp

import lrstats


@pytest.mark.parametrize("rows", [300, 40_000])
def test_measures_are_those_of_fits_to_the_log_odds(rows, simulate, study):
    fit, new = lrstats.logit("y ~ x + noise", study), simulate(rows, 2)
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


def test_counts_are_copies_in_every_measure(study):
    counted = lrstats.logit("y ~ x + g", study, freq_weights="n")
    copied = lrstats.logit("y ~ x + g", study.loc[study.index.repeat(study["n"])])
    assert_allclose(counted.performance(), copied.performance(), rtol=1e-6, atol=1e-8)
    assert_allclose(counted.thresholds(), copied.thresholds(), rtol=1e-6, atol=1e-8)


def test_an_infinite_log_loss_is_explained(new_rows, study):
    with pytest.warns(lrstats.LrstatsWarning, match="separation"):
        fit = lrstats.logit("y ~ x + g", study.assign(y=study["y"] * (study["g"] != "a")))
    with pytest.warns(lrstats.LrstatsWarning, match="log loss is infinite.*ridge"):
        assert fit.performance(new_rows)["log_loss"] == np.inf


@pytest.mark.parametrize("weights", [None, "w"])
def test_performance_and_decisions_on_new_rows(weights, new_rows, study):
    fit = lrstats.logit("y ~ x + v", study, sampling_weights=weights)
    risk, y = fit.predict(new_rows).to_numpy(), new_rows.y.to_numpy()
    w = new_rows.w.to_numpy() / new_rows.w.mean() if weights else np.ones(len(y))
    found = fit.performance(new_rows)
    np.testing.assert_allclose(found[["auc", "brier", "calibration_slope"]], measures(risk, y, w))
    assert w @ (y - expit(logit(risk) + found.calibration_intercept)) == pytest.approx(0, abs=1e-6)
    tp, fp = (w @ ((risk > 0.3) & (y == each)) for each in (1, 0))
    np.testing.assert_allclose(fit.confusion(new_rows, 0.3)[["tp", "fp"]], [tp, fp])
    assert fit.net_benefit(0.3, new_rows).model.item() == pytest.approx((tp - fp * 3 / 7) / len(y))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit, new: fit.performance(new.head(0)), "no complete rows"),
        (lambda fit, new: fit.performance(new.head(1)), "both with and without"),
        (lambda fit, new: fit.performance(new.assign(y=new.y + 1)), "Code it the same way"),
    ],
)
def test_rows_that_cannot_be_judged_are_explained(call, message, fitted, new_rows):
    with pytest.raises(lrstats.LrstatsError, match=message):
        call(fitted("logit", "x + v"), new_rows)


def test_checks_read_new_rows_as_a_fit_does(tmp_path, study):
    data, path = study, tmp_path / "new.csv"
    data.assign(x=data["x"].mask(data.index == 3, -99)).to_csv(path, index=False)
    fit, complete = lrstats.logit("y ~ x", data), data.drop(index=3)
    for check in (fit.performance, fit.confusion, fit.net_benefit):
        with pytest.warns(lrstats.LrstatsWarning, match="1 of the new rows"):
            np.testing.assert_allclose(check(new=path, na_values=[-99]), check(new=complete))
    assert lrstats.read(path, ["x"], na_values=[-99])["x"].isna().sum() == 1
