"""A new link is one class and one line, and gets the shared machinery."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.stats import norm

import lrstats
from lrstats.api import fitted_model
from lrstats.models import LIKELIHOODS
from lrstats.models.binary import Binary, RowTerms


class Probit(Binary):
    title = "Probit regression"
    keywords = frozenset({"event"})
    traits = frozenset({"probabilities"})

    def rows(self, batch, theta, curvature=True):
        margin = batch.log_odds(theta) * batch.sign
        mills = np.exp(norm.logpdf(margin) - norm.logcdf(margin))
        return RowTerms(-norm.logcdf(margin), mills * batch.sign, mills * (mills + margin))

    def probabilities(self, log_odds):
        return norm.cdf(np.vstack([-log_odds, log_odds]))

    def class_log_odds(self, x, log_odds, covariance):
        p, q = norm.cdf(log_odds), norm.sf(log_odds)
        return np.log(p / q), np.sqrt(x.quadratic(covariance)) * norm.pdf(log_odds) / (p * q)

    def sums(self, x, log_odds, weights, change=None):
        density = norm.pdf(log_odds) * weights
        value, gradient = norm.cdf(log_odds) @ weights, x.tdot(density)
        if change:
            slopes = density * change.log_odds
            value, gradient = slopes.sum(axis=1), change.x.tdot(density) - x.tdot(slopes * log_odds)
        return np.append(np.nan, value), np.vstack([-gradient, gradient])


def test_probit(monkeypatch):
    monkeypatch.setitem(LIKELIHOODS, "probit", Probit)
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=400), "g": rng.choice(list("abc"), 400)})
    data["y"] = (data["x"] + rng.normal(size=400) > 0).astype(int)

    def probit(**keywords):
        return lrstats.Fit(fitted_model("probit", "y ~ g + x", data, keywords, {}))

    fit, theirs = probit(), smf.probit("y ~ g + x", data).fit(disp=False)
    assert_allclose([fit.params, fit.bse], [theirs.params, theirs.bse], rtol=1e-7)
    assert_allclose(fit.predict(data, interval=True)["estimate"], theirs.predict())
    robust = theirs.model.fit(disp=False, cov_type="HC0")
    assert_allclose(probit(cov_type="HC0").bse, robust.bse, rtol=1e-7)
    without = smf.probit("y ~ x", data).fit(disp=False)
    assert fit.anova().loc["g", "statistic"] == pytest.approx(2 * (theirs.llf - without.llf))
    slope = theirs.get_margeff().summary_frame().loc["x"].iloc[:2]
    assert_allclose(fit.margins("x").loc[0, ["estimate", "std_error"]].astype(float), slope)
    assert fit.validate().passed is None
    for speaks_of_odds in (
        fit.odds_ratios,
        lrstats.pool([fit, fit]).odds_ratios,
        lambda: fit.predict(scale="log_odds"),
    ):
        with pytest.raises(lrstats.LrstatsError, match="log-odds"):
            speaks_of_odds()
