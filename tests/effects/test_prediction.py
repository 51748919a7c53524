import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lrstats

FAR = {"x": [-200.0, -60.0, 0.5, 60.0, 200.0]}


def test_terms_add_up_to_the_log_odds(study):
    fit = lrstats.logit("y ~ x * g + day", study)
    log_odds = fit.predict(scale="link")
    assert_allclose(fit.predict(scale="terms").sum(axis=1), log_odds - log_odds.mean(), atol=1e-8)
    classes = lrstats.mlogit("grade ~ x + g", study)
    log_odds = classes.predict(scale="link")[2]
    assert_allclose(classes.predict(scale="terms")[2].sum(axis=1), log_odds - log_odds.mean())


def test_rows_may_be_dicts_or_a_series(study):
    fit = lrstats.logit("y ~ x + g + C(code)", study)
    assert_allclose(fit.predict(study[:3].to_dict("records")), fit.predict()[:3])
    pd.testing.assert_series_equal(fit.predict(study.loc[7]), fit.predict()[7:8])
    assert fit.predict([{"x": 1, "g": "a", "code": 1}, {"x": 1}]).isna().tolist() == [False, True]


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
def test_new_rows_may_be_none_one_or_of_another_dtype(model, fitted, study):
    study["flag"] = study.b == 1
    fit = fitted(model, "x + g + b + flag:z + C(n)", study)
    assert fit.predict(study.head(0), interval=True).empty
    assert fit.classify(study.head(0)).empty
    row = study.head(1).astype(
        {"x": "Float64", "g": "category", "b": bool, "flag": int, "n": float}
    )
    np.testing.assert_allclose(fit.predict(row), fit.predict().head(1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.predict(interval="no"), "interval="),
        (lambda f: f.classify(threshold=np.array([0.1, 0.2])), "one risk"),
    ],
)
def test_wrong_options_of_predictions_are_explained(call, message, fitted):
    with pytest.raises(lrstats.LrstatsError, match=message):
        call(fitted("logit", "x + g + b"))


@pytest.mark.parametrize("model", [lrstats.mlogit, lrstats.ologit])
def test_two_classes_give_the_intervals_of_logit(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=30)  # few rows, so that the far intervals are wide
    data = {"x": x, "y": (x + rng.logistic(size=30) > 0).astype(int)}
    found = model("y ~ x", data).predict(FAR, interval=True)
    assert (found.xs("estimate", axis=1, level=1) == 1).any(axis=None)
    for event in (0, 1):
        expected = lrstats.logit("y ~ x", data, event=event).predict(FAR, interval=True)
        assert_allclose(found[event], expected, rtol=1e-5)


@pytest.mark.parametrize(("used", "given"), [("days", "day"), ("day", "days")])
def test_dates_and_numbers_do_not_pass_for_each_other(used, given, study, tmp_path):
    fit = lrstats.logit(f"y ~ {used}", study)
    fit.save(tmp_path / "model.json")
    for model in (fit, lrstats.load(tmp_path / "model.json")):
        assert np.allclose(model.predict(study), fit.predict())
        with pytest.raises(lrstats.DataError, match="dates"):
            model.predict({used: study[given]})
