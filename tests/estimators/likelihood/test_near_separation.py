"""Data that only look separated fit without a word, and disguised separation is still found."""

import numpy as np
import pandas as pd
import pytest
from estimators.checked_fits import MODELS, checked_fit
from estimators.fit_oracle import exact_fit
from numpy.testing import assert_allclose

import lrstats


def assert_exact(model, fit, columns, data):
    x = np.column_stack([np.ones(len(data))] * (model in MODELS[:2]) + [data[columns]])
    params, bse = exact_fit(model, x, data, fit.params)
    assert_allclose(fit.params / bse, params / bse, rtol=1e-6, atol=1e-6)
    assert_allclose(fit.bse, bse, rtol=1e-5)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("far", [1e4, 1e9, 1e15])
@pytest.mark.parametrize("side", [1, -1])
def test_a_far_point(model, far, side, simulate_for):
    data = simulate_for(model, 60)
    data.loc[data.y.idxmax(), "a"] = side * far
    assert_exact(model, checked_fit(model, "y ~ a + b", data), ["a", "b"], data)


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize(("gap", "shift"), [(1e-3, 0), (1e-6, 0), (1e-7, 0), (1e-3, 1e6), (1, 1e9)])
def test_a_thin_overlap(model, gap, shift):
    x = np.r_[-np.arange(1, 21), np.arange(1, 21), gap, -gap] + shift
    data = pd.DataFrame({"x": x, "y": np.r_[[0] * 20, [1] * 20, 0, 1]})
    assert_exact(model, checked_fit(model, "y ~ x", data), ["x"], data)


@pytest.mark.parametrize("method", ["newton", "irls", "gd"])
@pytest.mark.parametrize("trials", [10**9, 10**13])
def test_a_few_events_in_a_billion(method, trials):
    data = {"y": [2, 7], "n": [trials, trials], "x": [0, 1]}
    fit = checked_fit("logit", "y ~ x", data, trials="n", method=method)
    assert_allclose(fit.params, [np.log(2 / trials), np.log(3.5)], rtol=1e-6)
    assert_allclose(fit.bse, np.sqrt([1 / 2, 1 / 2 + 1 / 7]), rtol=1e-6)


@pytest.mark.parametrize("model", MODELS[:3])
def test_weights_twelve_orders_apart(model, simulate_for):
    data = simulate_for(model, 60)
    data["w"] = np.where(data.y == (data.a > 0) * data.y.max(), 10**12, 1)
    assert_exact(model, checked_fit(model, "y ~ a + b", data, freq_weights="w"), ["a", "b"], data)


@pytest.mark.parametrize("model", ["logit", "ologit", "clogit"])
@pytest.mark.parametrize("size", [50, 5000])
def test_a_huge_offset_comes_off_the_slope(model, size, simulate_for):
    data = simulate_for(model)
    plain = checked_fit(model, "y ~ a + b", data)
    fit = checked_fit(model, "y ~ a + b", data.assign(o=size * data.a), offset="o")
    assert_allclose(fit.params + size * (fit.params.index == "a"), plain.params, atol=1e-6)
    assert_allclose(fit.bse, plain.bse, rtol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_strong_effects(model, simulate_for):
    data = simulate_for(model, 4000)
    latent = 60 * data.a + np.random.default_rng(1).logistic(size=len(data))
    data["y"] = np.digitize(latent, [-9, 9] if model in ("mlogit", "ologit") else [0])
    data["s"] = np.arange(len(data)) // 50
    fit = checked_fit(model, "y ~ a", data)
    assert 40 < fit.params[fit.params.index.get_level_values(-1) == "a"].iloc[0] < 90


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("scale", "shift"), [(1, 1.7e9), (1e-12, 0), (1e12, 0), (1e3, 1e12)])
def test_separation_beside_an_ill_conditioned_column(model, scale, shift, simulate_for):
    data = simulate_for(model).assign(a=lambda d: (d.a * 64).round(), flag=0.0)
    data.loc[data.index[data.y == 0][[3, 20, 40]], "flag"] = 1.0
    plain = checked_fit(model, "y ~ a + flag + b", data, "Quasi")
    fit = checked_fit(model, "y ~ a + flag + b", data.assign(a=data.a * scale + shift), "Quasi")
    assert fit.separated == plain.separated
    assert fit.llf == pytest.approx(plain.llf)


@pytest.mark.parametrize("shift", [0, 1e3, 1.7e9])
def test_a_tie_on_the_boundary(shift):
    data = {"x": np.array([1, 2, 3, 3, 3, 4, 5]) + shift, "y": [0, 0, 0, 1, 1, 1, 1]}
    fit = checked_fit("logit", "y ~ x", data, "Quasi")
    assert list(fit.params) == [-np.inf, np.inf]
    assert_allclose(fit.predict(), [0, 0, 2 / 3, 2 / 3, 2 / 3, 1, 1])


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("far", [1e6, 1e15])
def test_a_far_point_in_the_separating_column(model, far):
    data = {"x": [0, 0, 0, 1, 2, 3, far], "y": [0, 1, 1, 1, 1, 1, 1]}
    fit = checked_fit(model, "y ~ x", data, "Quasi")
    assert fit.llf == pytest.approx(np.log(4 / 27))
    assert_allclose(pd.DataFrame(fit.predict()).iloc[:, -1], [2 / 3] * 3 + [1] * 4)


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-8])
def test_a_thin_gap_is_complete_separation(gap):
    data = {"x": [0, 1, 2, 2 + gap, 3, 5], "y": [0, 0, 0, 1, 1, 1]}
    with pytest.raises(lrstats.SeparationError):
        lrstats.logit("y ~ x", data)
