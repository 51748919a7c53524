"""A new estimator is refused everywhere until it opts in."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import lrstats
from lrstats.estimators.likelihood.estimator import MaximumLikelihood


@dataclass(frozen=True)
class Novel(MaximumLikelihood):
    offers = frozenset()

    def wording(self, aim):
        return super().wording(aim)._replace(name="a novel method")


CALLS = [
    *("bse", "pvalues", "aic", "bic", "llr", "llr_pvalue", "cov_params()", "conf_int()", "tidy()"),
    *("odds_ratios()", "crude()", "anova()", "wald_test('x = 0')", "contrast('x')", "margins()"),
    *("odds_ratios_for('x')", "adjusted_probabilities('x')", "predict()", "classify()", "vif()"),
    *("residuals()", "influence()", "hosmer_lemeshow()", "performance()", "optimism()"),
    *("confusion()", "net_benefit()", "interpret()"),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_new_estimator_is_refused(call):
    rng = np.random.default_rng(0)
    model = lrstats.logit("y ~ x", {"x": rng.normal(size=50), "y": rng.integers(2, size=50)})._model
    fit = lrstats.Fit(replace(model, plan=replace(model.plan, estimator=Novel())))
    assert fit.params.notna().all()
    assert fit.validate().passed is None
    with pytest.raises(lrstats.LrstatsError, match="not defined for a novel method"):
        eval(f"fit.{call}", {"fit": fit})
