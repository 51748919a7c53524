from dataclasses import replace

import numpy as np
import pytest

import lrstats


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
def test_statsmodels_agrees(model, outcome, keywords, peer, study):
    fit = getattr(lrstats, model)(f"{outcome} ~ x + g", study, **keywords)
    check = fit.validate()
    assert (check.passed, check.peer) == (True, peer)
    np.testing.assert_allclose(check.table.loc["estimate", "statsmodels"], fit.params, atol=1e-6)
    np.testing.assert_allclose(check.table.loc["std_error", "statsmodels"], fit.bse, rtol=1e-6)


def test_a_wrong_estimate_is_caught(study):
    model = lrstats.logit("y ~ x", study)._model
    spoilt = replace(model, estimate=replace(model.estimate, theta=model.estimate.theta * 1.0001))
    check = lrstats.Fit(spoilt).validate()
    assert check.passed is False
    assert "DISAGREES" in check.reason


def test_what_statsmodels_cannot_fit_is_not_judged(study):
    firth = lrstats.logit("y ~ x", study, firth=True).validate()
    assert (firth.passed, "Firth" in firth.reason) == (None, True)
    with pytest.warns(lrstats.LrstatsWarning):
        separated = lrstats.logit("y ~ g", study.assign(y=study["y"] | (study["g"] == "c")))
    assert separated.validate().passed is None
