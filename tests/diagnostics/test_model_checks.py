"""The checks of a model against their definitions, written out row by row."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit

import lrstats


def simulated(rows, seed):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    latent = x + 0.4 * z + rng.logistic(size=rows)
    columns = {"x": x, "z": z, "y": (latent > 0) * 1, "o": np.digitize(latent, [-1, 0, 1])}
    return pd.DataFrame(columns | {"w": rng.uniform(0.5, 3, rows), "unit": np.arange(rows) // 5})


DATA, NEW = simulated(200, 1), simulated(150, 2)
FIT = lrstats.logit("y ~ x + z", DATA)


def measures(risk, y, w):
    events, others = y == 1, y == 0
    wins = (np.sign(risk[events, None] - risk[others]) + 1) / 2
    line = sm.GLM(y, sm.add_constant(logit(risk)), sm.families.Binomial(), var_weights=w).fit()
    auc = np.average(wins, weights=np.outer(w[events], w[others]))
    return np.array([auc, np.average((risk - y) ** 2, weights=w), line.params[1]])


@pytest.mark.parametrize("weights", [None, "w"])
def test_performance_and_decisions_on_new_rows(weights):
    fit = lrstats.logit("y ~ x + z", DATA, sampling_weights=weights)
    risk, y = fit.predict(NEW).to_numpy(), NEW.y.to_numpy()
    w = NEW.w.to_numpy() / NEW.w.mean() if weights else np.ones(len(y))
    found = fit.performance(NEW)
    np.testing.assert_allclose(found[["auc", "brier", "calibration_slope"]], measures(risk, y, w))
    assert w @ (y - expit(logit(risk) + found.calibration_intercept)) == pytest.approx(0, abs=1e-6)
    tp, fp = (w @ ((risk > 0.3) & (y == each)) for each in (1, 0))
    np.testing.assert_allclose(fit.confusion(NEW, 0.3)[["tp", "fp"]], [tp, fp])
    assert fit.net_benefit(0.3, NEW).model.item() == pytest.approx((tp - fp * 3 / 7) / len(y))


def test_hosmer_lemeshow():
    groups = pd.DataFrame({"y": DATA.y, "p": FIT.predict(), "n": 1})
    sums = groups.groupby(pd.qcut(groups.p, 10), observed=True).sum()
    statistic = ((sums.y - sums.p) ** 2 / (sums.p * (1 - sums.p / sums.n))).sum()
    found = FIT.hosmer_lemeshow()
    assert [found.statistic, found.p_value] == pytest.approx(
        [statistic, stats.chi2.sf(statistic, 8)]
    )
    assert FIT.hosmer_lemeshow(new=NEW).df == 10


@pytest.mark.parametrize("firth", [False, True])
def test_optimism_is_that_of_refitting_each_resample(firth):
    rng, gaps = np.random.default_rng(3), []
    for _ in range(4):
        drawn = DATA.iloc[rng.integers(200, size=200)]
        refit = lrstats.logit("y ~ x + z", drawn, firth=firth)
        own, original = (
            measures(refit.predict(rows).to_numpy(), rows.y.to_numpy(), np.ones(200))
            for rows in (drawn, DATA)
        )
        gaps.append(own - original)
    found = lrstats.logit("y ~ x + z", DATA, firth=firth).optimism(4, seed=3)
    np.testing.assert_allclose(found.optimism, np.mean(gaps, axis=0), atol=1e-4)


def test_residuals_and_influence_with_trials_and_an_offset():
    data = DATA.assign(n=3)
    fit = lrstats.logit("o ~ x", data, trials="n", offset="z")
    counts, x = np.column_stack([data.o, 3 - data.o]), sm.add_constant(data.x)
    theirs = sm.GLM(counts, x, sm.families.Binomial(), offset=data.z).fit(tol=1e-12)
    np.testing.assert_allclose(fit.residuals(), theirs.resid_deviance, atol=1e-6)
    np.testing.assert_allclose(fit.residuals("pearson"), theirs.resid_pearson, atol=1e-6)
    np.testing.assert_allclose(fit.influence().leverage, theirs.get_hat_matrix_diag(), atol=1e-6)


def test_brants_test_with_clusters_is_a_wald_test_on_the_stacked_binary_fits():
    stacked = pd.concat([DATA.assign(cut=cut, above=(DATA.o > cut) * 1) for cut in range(3)])
    expected = lrstats.logit("above ~ C(cut) * (x + z)", stacked, cluster="unit").anova(3)
    found = lrstats.ologit("o ~ x + z", DATA, cluster="unit").proportional_odds_test()
    np.testing.assert_allclose(found.loc[["x", "z"]], expected.loc[["C(cut):x", "C(cut):z"]], 1e-6)


def test_brants_test_follows_his_covariance():
    x = sm.add_constant(DATA[["x", "z"]]).to_numpy()
    fits = [sm.Logit((DATA.o > cut).to_numpy() * 1, x).fit(disp=0) for cut in range(3)]

    def block(a, b):
        weight = fits[max(a, b)].predict() * (1 - fits[min(a, b)].predict())
        return (fits[a].cov_params() @ (x.T * weight) @ x @ fits[b].cov_params())[1:, 1:]

    covariance = np.block([[block(a, b) for b in range(3)] for a in range(3)])
    contrasts = np.kron([[1, -1, 0], [1, 0, -1]], np.eye(2))
    gaps = contrasts @ np.concatenate([fit.params[1:] for fit in fits])
    expected = gaps @ np.linalg.solve(contrasts @ covariance @ contrasts.T, gaps)
    found = lrstats.ologit("o ~ x + z", DATA).proportional_odds_test()
    assert found.statistic["Omnibus"] == pytest.approx(expected)


def test_decisions_can_be_counted_on_rows_of_one_class():
    healthy = NEW[NEW.y == 0]
    found = FIT.confusion(healthy)
    assert found.specificity == pytest.approx((FIT.predict(healthy) <= 0.5).mean())
    assert np.isnan(found.sensitivity)
    assert FIT.net_benefit(0.5, healthy).treat_all.item() == -1


def test_compare_auc_never_pairs_different_rows_whose_outcomes_line_up():
    rows = DATA.sort_values("y")
    a, b = lrstats.logit("y ~ x", rows), lrstats.logit("y ~ z", DATA.sort_values(["y", "z"]))
    with pytest.raises(lrstats.LrstatsError, match="same order"):
        lrstats.compare_auc(a, b)
    rows.iloc[0, 0] = rows.iloc[50, 1] = np.nan
    with (
        pytest.warns(lrstats.LrstatsWarning, match="left out"),
        pytest.raises(lrstats.LrstatsError, match="same rows"),
    ):
        lrstats.compare_auc(a, b, rows)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.performance(NEW.head(0)), "no complete rows"),
        (lambda: FIT.performance(NEW.head(1)), "both with and without"),
        (lambda: FIT.performance(NEW.assign(y=NEW.y + 1)), "Code it the same way"),
        (lambda: FIT.confusion(threshold=np.array([0.1, 0.2])), "one risk"),
        (lambda: FIT.net_benefit([[0.1], [0.1, 0.2]]), "thresholds="),
        (lambda: FIT.net_benefit([10, 20]), "thresholds="),
        (lambda: FIT.hosmer_lemeshow(NEW), "type DataFrame"),
        (lambda: FIT.optimism(2.5), "whole number"),
        (lambda: FIT.residuals("student"), "pearson"),
    ],
)
def test_wrong_input_is_explained(call, message):
    with pytest.raises(lrstats.LrstatsError, match=message):
        call()
