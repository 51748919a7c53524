import numpy as np
import pytest
import statsmodels.api as sm

import lrstats


def test_residuals_and_influence_with_trials_and_an_offset(study):
    data = study.assign(n=3)
    fit = lrstats.logit("stage ~ x", data, trials="n", offset="v")
    counts, x = np.column_stack([data.stage, 3 - data.stage]), sm.add_constant(data.x)
    theirs = sm.GLM(counts, x, sm.families.Binomial(), offset=data.v).fit(tol=1e-12)
    np.testing.assert_allclose(fit.residuals(), theirs.resid_deviance, atol=1e-6)
    np.testing.assert_allclose(fit.residuals("pearson"), theirs.resid_pearson, atol=1e-6)
    np.testing.assert_allclose(fit.influence().leverage, theirs.get_hat_matrix_diag(), atol=1e-6)


def test_an_unknown_kind_is_answered_with_the_choices(fitted):
    with pytest.raises(lrstats.LrstatsError, match="pearson"):
        fitted("logit", "x + v").residuals("student")
