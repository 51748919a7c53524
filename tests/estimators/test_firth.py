"""Firth's penalised likelihood may have several peaks, and may be badly conditioned."""

import numpy as np
import pytest
from scipy.special import expit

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
