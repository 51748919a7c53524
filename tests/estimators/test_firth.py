"""Firth's penalised likelihood may have several peaks, and may be badly conditioned."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import chi2

import lrstats


def penalised(x, y, b):
    """At each row of `b`."""
    eta = b @ x.T
    information = np.einsum("rn,ni,nj->rij", expit(eta) * expit(-eta), x, x)
    with np.errstate(all="ignore"):
        return eta @ y - np.logaddexp(0, eta).sum(axis=1) + np.linalg.slogdet(information)[1] / 2


@pytest.mark.parametrize("seed", range(12))
def test_the_estimate_and_interval_are_those_of_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    marker = np.append(rng.lognormal(-0.3, 0.7, 19), rng.uniform(15, 60))
    y = (rng.random(20) < expit(2 * marker - 2)) * 1.0
    fit = lrstats.logit("y ~ marker", {"y": y, "marker": marker}, firth=True)
    x = np.column_stack([np.ones(20), marker])
    slopes = np.sinh(np.linspace(-2, 6, 321)) / 10
    grid = np.stack(np.meshgrid(np.sinh(np.linspace(-4.5, 2, 261)), slopes), axis=-1)
    profile = penalised(x, y, grid.reshape(-1, 2)).reshape(len(slopes), -1).max(axis=1)
    (best,) = penalised(x, y, fit.params.to_numpy()[None])
    assert best >= profile.max() - 1e-9
    inside = slopes[profile > best - 1.92073]
    assert list(fit.conf_int().loc["marker"]) == pytest.approx(inside[[0, -1]], 0.04, 0.005)


@pytest.mark.parametrize("seed", range(3))
def test_many_measures_of_two_things_in_raw_units(seed):
    rng = np.random.default_rng(seed)
    causes = rng.normal(size=(300, 2))
    x = np.exp(causes @ rng.uniform(0.05, 0.4, (2, 16)) + rng.normal(0, 0.004, (300, 16)))
    x *= 10.0 ** rng.integers(-3, 4, 16)
    y = (causes @ [7, 4] + rng.logistic(size=300) > 0) * 1.0
    fit = lrstats.logit("y ~ .", {f"x{k}": v for k, v in enumerate(x.T)} | {"y": y}, firth=True)
    p = fit.predict().to_numpy()
    basis = np.linalg.qr(np.column_stack([np.ones(300), x]))[0]
    q, r = np.linalg.qr(basis * np.sqrt(p * (1 - p))[:, None])
    score = basis.T @ (y - p + (q**2).sum(axis=1) * (0.5 - p))
    assert np.linalg.norm(np.linalg.solve(r.T, score)) < 1e-5


def test_a_limit_is_found_on_a_ridge_that_no_peak_leads_to():
    datasets = pytest.importorskip("sklearn.datasets")
    data = datasets.load_breast_cancer(as_frame=True).frame
    limits = lrstats.logit("target ~ .", data, firth=True).conf_int()
    assert limits.upper["radius error"] > -3.4  # nearer ridges end at -10.3, -8.5 and -5.4


def test_with_many_levels_each_has_the_interval_of_its_own_counts():
    """Without an intercept the penalty adds half an event and half a non-event to each level."""
    rng = np.random.default_rng(3)
    site = np.repeat(np.arange(110), 25)
    y = rng.random(len(site)) < rng.uniform(0.2, 0.8, 110)[site]
    table = lrstats.logit("y ~ 0 + C(site)", {"y": y, "site": site}, firth=True).tidy()
    yes = np.bincount(site, y) + 0.5
    no = 26 - yes

    def drop(log_odds):
        best = yes * np.log(yes / 26) + no * np.log(no / 26)
        return 2 * (best - yes * log_odds + 26 * np.logaddexp(0, log_odds))

    np.testing.assert_allclose(table["estimate"], np.log(yes / no), atol=1e-8)
    for end in ("lower", "upper"):
        np.testing.assert_allclose(drop(table[end]), chi2.isf(0.05, 1), atol=1e-5)
    np.testing.assert_allclose(table["p_value"], chi2.sf(drop(0.0), 1), rtol=1e-5)
