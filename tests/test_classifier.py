import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lrstats

pytest.importorskip("sklearn")


def squared(x):
    return x * x


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass():
    from sklearn.utils.estimator_checks import check_estimator

    # Many of their data are separated, and so need a penalty.
    found = check_estimator(lrstats.Classifier(penalty="ridge", strength=0.01), on_fail=None)
    assert [(c["check_name"], c["exception"]) for c in found if c["status"] == "failed"] == []


def test_a_formulas_own_function_travels_with_a_clone(study):
    from sklearn.base import clone

    model = pickle.loads(pickle.dumps(lrstats.Classifier("x + squared(v) + g")))
    found = eval(
        "clone(model).fit(x, y)", {"clone": clone, "model": model, "x": study, "y": study.y}
    )
    want = lrstats.logit("y ~ x + I(v**2) + g", study).predict()
    assert_allclose(found.predict_proba(study)[:, 1], want)


def test_columns_follow_the_classes_whatever_the_event_or_the_order(study):
    x, words = study[["x", "v"]], np.array(["low", "mid", "high"])[study["grade"]]
    plain, flipped = (lrstats.Classifier(event=event).fit(x, study["y"]) for event in (1, 0))
    assert_allclose(plain.predict_proba(x), flipped.predict_proba(x))
    ordered = lrstats.Classifier(order=["low", "mid", "high"]).fit(x, words)
    assert_allclose(
        ordered.predict_proba(x), lrstats.ologit("grade ~ x + v", study).predict()[[2, 0, 1]]
    )
