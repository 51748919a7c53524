from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lrstats


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=300), rng.choice(list("abc"), 300)
    latent = x + rng.logistic(size=300)
    columns = {"y": (latent > 0).astype(int), "grade": np.digitize(latent, [-1, 1])}
    return pd.DataFrame({"x": x, "group": group, "set": np.arange(300) // 10, **columns})


@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
@pytest.mark.parametrize(
    ("model", "outcome", "keywords", "peer"),
    [
        ("logit", "y", {}, "Logit"),
        ("logit", "y", {"cluster": "set", "cov_type": "HC0"}, "Logit"),
        ("logit", "y", {"freq_weights": "set"}, "GLM"),
        ("mlogit", "grade", {}, "MNLogit"),
        ("ologit", "grade", {}, "OrderedModel"),
        ("clogit", "y", {"groups": "set"}, "ConditionalLogit"),
    ],
)
def test_statsmodels_agrees(model, outcome, keywords, peer, data):
    fit = getattr(lrstats, model)(f"{outcome} ~ x + group", data, **keywords)
    check = fit.validate()
    assert (check.passed, check.peer) == (True, peer)
    np.testing.assert_allclose(check.table.loc["estimate", "statsmodels"], fit.params, atol=1e-6)
    np.testing.assert_allclose(check.table.loc["std_error", "statsmodels"], fit.bse, rtol=1e-6)


def test_a_wrong_estimate_is_caught(data):
    model = lrstats.logit("y ~ x", data)._model
    spoilt = replace(model, estimate=replace(model.estimate, theta=model.estimate.theta * 1.0001))
    check = lrstats.Fit(spoilt).validate()
    assert check.passed is False
    assert "DISAGREES" in check.reason


def test_what_statsmodels_cannot_fit_is_not_judged(data):
    firth = lrstats.logit("y ~ x", data, firth=True).validate()
    assert (firth.passed, "Firth" in firth.reason) == (None, True)
    with pytest.warns(lrstats.LrstatsWarning):
        separated = lrstats.logit("y ~ group", data.assign(y=data["y"] | (data["group"] == "c")))
    assert separated.validate().passed is None
