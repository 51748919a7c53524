import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import lrstats


def test_brants_test_with_clusters_is_a_wald_test_on_the_stacked_binary_fits(study):
    stacked = pd.concat([study.assign(cut=cut, above=(study.stage > cut) * 1) for cut in range(3)])
    expected = lrstats.logit("above ~ C(cut) * (x + v)", stacked, cluster="set").anova(3)
    found = lrstats.ologit("stage ~ x + v", study, cluster="set").proportional_odds_test()
    np.testing.assert_allclose(found.loc[["x", "v"]], expected.loc[["C(cut):x", "C(cut):v"]], 1e-6)


def test_brants_test_follows_his_covariance(study):
    x = sm.add_constant(study[["x", "v"]]).to_numpy()
    fits = [sm.Logit((study.stage > cut).to_numpy() * 1, x).fit(disp=0) for cut in range(3)]

    def block(a, b):
        weight = fits[max(a, b)].predict() * (1 - fits[min(a, b)].predict())
        return (fits[a].cov_params() @ (x.T * weight) @ x @ fits[b].cov_params())[1:, 1:]

    covariance = np.block([[block(a, b) for b in range(3)] for a in range(3)])
    contrasts = np.kron([[1, -1, 0], [1, 0, -1]], np.eye(2))
    gaps = contrasts @ np.concatenate([fit.params[1:] for fit in fits])
    expected = gaps @ np.linalg.solve(contrasts @ covariance @ contrasts.T, gaps)
    found = lrstats.ologit("stage ~ x + v", study).proportional_odds_test()
    assert found.statistic["Omnibus"] == pytest.approx(expected)
