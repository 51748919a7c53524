import numpy as np
import pytest
from diagnostics.designs import DESIGNS, GEE
from numpy.testing import assert_allclose

import lrstats


@pytest.mark.parametrize("terms", ["x + g", "ns(x, df=3) + v"])
@pytest.mark.parametrize(("outcome", "keywords"), [*DESIGNS, GEE])
def test_each_fold_is_predicted_by_a_fit_to_the_others(terms, outcome, keywords, study):
    formula = f"{outcome} ~ {terms}"
    is_counted = "freq_weights" in keywords or "trials" in keywords  # then random folds part rows
    found = lrstats.logit(formula, study, **keywords).cross_validate(
        "visit" if is_counted else 3, 1
    )
    inside = found.folds == 2
    others = lrstats.logit(formula, study[~inside], **keywords)
    assert_allclose(found.predictions[inside], others.predict(study[inside]), rtol=1e-5)
    assert_allclose(found.by_fold.loc[2, "auc"], others.performance(study[inside])["auc"])


@pytest.mark.parametrize("model", [lrstats.mlogit, lrstats.ologit])
def test_folds_of_several_classes(model, study):
    found = model("grade ~ x + g", study).cross_validate("visit")
    inside = study["visit"] == 1
    want = model("grade ~ x + g", study[~inside]).predict(study[inside])
    assert_allclose(found.predictions[inside], want, rtol=1e-6)


def test_a_level_of_one_fold_is_not_predicted(study):
    data = study.assign(g=study["g"].mask((study["visit"] == 0) & (study.index < 60), "a rare one"))
    with pytest.warns(lrstats.LrstatsWarning, match="10 rows have a level"):
        found = lrstats.logit("y ~ x + g", data).cross_validate("visit")
    assert found.predictions.isna().equals(data["g"] == "a rare one")


def test_pure_noise_is_seen_through(simulate_wide):
    data = simulate_wide(400, 15).assign(y=np.arange(400) % 2)
    fit = lrstats.logit("y ~ .", data)
    assert (
        fit.performance()["auc_lower"] > 0.5 > fit.cross_validate(seed=1).performance["auc_lower"]
    )
    assert fit.optimism(30, seed=1).loc["auc", "optimism"] > 0.05


def test_a_penalty_is_chosen_anew_in_each_fold_and_resample(study):
    fit = lrstats.logit("y ~ x + v + noise + g", study, penalty="lasso", folds=3, cluster="set")
    found, inside = fit.cross_validate("stratum"), study["stratum"] == 4
    others = lrstats.logit(fit.formula, study[~inside], penalty="lasso", folds=3, cluster="set")
    assert others.strength != fit.strength
    assert_allclose(found.predictions[inside], others.predict(study[inside]), rtol=1e-6)
    assert fit.optimism(3, seed=1).notna().all(axis=None)
