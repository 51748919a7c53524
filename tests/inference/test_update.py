import numpy as np
import pytest

import lrstats


def test_update_keeps_rows_and_knots(fitted):
    fit = fitted("logit", "rcs(x, 4) + g + gappy")
    changed, direct = fit.update(". ~ . - g - gappy + v"), fitted("logit", "rcs(x, 4) + v + gappy")
    assert changed.nobs == 290
    np.testing.assert_allclose(changed.update(". ~ . + gappy").params, direct.params, rtol=1e-6)


def test_update_to_another_outcome_keeps_the_event_only_if_it_applies(fitted, study):
    fit = fitted(
        "logit",
        "x",
        study.assign(side=study.region[::-1].to_numpy()),
        outcome="region",
        event="south",
    )
    assert fit.update("side ~ .").event == "south"
    np.testing.assert_allclose(fit.update("y ~ .").params, fitted("logit", "x").params)
    assert fitted("mlogit", "x", study, reference="car").update("g ~ .").classes == list("abc")
    assert fitted("ologit", "x", study, "g", order=list("cab")).update("grade ~ .").classes == [
        0,
        1,
        2,
    ]


def test_update_refuses_a_column_that_would_lose_rows(fitted):
    with pytest.raises(lrstats.LrstatsError, match="gappy"):
        fitted("logit", "x + g + b").update(". ~ . + gappy")
