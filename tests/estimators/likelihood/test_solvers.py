"""What must not change a result, and how gradient descent behaves."""

import numpy as np
import pytest
from estimators.checked_fits import MODELS, checked_fit
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import lrstats

FORMULA = "y ~ a + b + g"


def assert_same(one, other, rtol=1e-7):
    assert_allclose(one.params, other.params, rtol=rtol, atol=rtol / 10)
    assert_allclose(one.bse, other.bse, rtol=rtol)
    assert_allclose([one.llf, one.llnull], [other.llf, other.llnull])


@pytest.mark.parametrize("model", MODELS)
class TestInvariance:
    @pytest.mark.parametrize("rows", [240, 48_000])
    def test_row_order(self, model, rows, simulate_for):
        data = simulate_for(model, rows)
        assert_same(
            checked_fit(model, FORMULA, data), checked_fit(model, FORMULA, data.sort_values("y"))
        )

    @pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (-1e9, 0), (1, 1e6), (1e90, 0)])
    def test_units(self, model, scale, shift, simulate_for):
        data = simulate_for(model)
        plain = checked_fit(model, FORMULA, data)
        moved = checked_fit(model, FORMULA, data.assign(a=data.a * scale + shift))
        is_a = plain.params.index.get_level_values(-1) == "a"
        assert_allclose(moved.params[is_a] * scale, plain.params[is_a], rtol=1e-7)
        assert_allclose(moved.bse[is_a] * abs(scale), plain.bse[is_a], rtol=1e-7)

    @pytest.mark.parametrize("cov_type", ["model", "HC1"])
    def test_counts_for_repeated_rows(self, model, cov_type, simulate_for):
        data = simulate_for(model).assign(w=lambda d: 1 + d.index % 3)
        counted = checked_fit(model, FORMULA, data, freq_weights="w", cov_type=cov_type)
        repeated = data.loc[data.index.repeat(data.w)]
        assert_same(counted, checked_fit(model, FORMULA, repeated, cov_type=cov_type))

    def test_threads(self, model, monkeypatch, simulate_for):
        data, fits = simulate_for(model, 150_000), []
        for threads in "13":
            monkeypatch.setenv("LRSTATS_THREADS", threads)
            fits.append(checked_fit(model, FORMULA, data))
        assert_array_equal(fits[0].params, fits[1].params)
        assert_array_equal(fits[0].bse, fits[1].bse)

    def test_method_on_unscaled_correlated_columns(self, model, simulate_for):
        data = simulate_for(model).assign(
            a=lambda d: 5e4 + 1e4 * d.a, b=lambda d: d.a / 1e6 + d.b / 1e4
        )
        for method in ["gd", "irls"][: 1 + (model == "logit")]:
            fit = checked_fit(model, FORMULA, data, method=method)
            assert_same(fit, checked_fit(model, FORMULA, data), rtol=1e-4)

    @pytest.mark.parametrize("method", ["newton", "gd"])
    @pytest.mark.parametrize("size", [40, -1e3])
    def test_start(self, model, method, size, simulate_for):
        data = simulate_for(model)
        plain = checked_fit(model, FORMULA, data)
        start = plain.params + size * (plain.params.index.get_level_values(-1) == "a")
        assert_same(checked_fit(model, FORMULA, data, start=start, method=method), plain, rtol=1e-4)


@pytest.mark.parametrize("shift", [0, 3000])
def test_a_fixed_rate_follows_the_textbook(shift, simulate_for):
    data = simulate_for("logit").assign(a=lambda d: d.a + shift)
    x, beta, costs = np.column_stack([np.ones(len(data)), data.a]), np.zeros(2), []
    rate = 0.5 / (1 + shift**2)
    for _ in range(25):
        costs.append(np.logaddexp(0, (1 - 2 * data.y) * (x @ beta)).mean())
        beta -= rate * x.T @ (expit(x @ beta) - data.y) / len(data)
    keywords = {"method": "gd", "learning_rate": rate, "max_iter": 25, "allow_unconverged": True}
    fit = checked_fit("logit", "y ~ a", data, "did not converge", **keywords)
    assert_allclose(fit.params, beta, rtol=1e-6)
    assert_allclose(fit.history.cost[:25], costs)


@pytest.mark.parametrize("model", MODELS)
def test_a_fixed_rate_converges_or_says_that_it_is_too_large(model, simulate_for):
    data = simulate_for(model)
    fit = checked_fit(model, "y ~ a + b", data, method="gd", learning_rate=1)
    assert_same(fit, checked_fit(model, "y ~ a + b", data), rtol=1e-4)
    for rate in (60, 1e300):
        with pytest.raises(lrstats.ConvergenceError, match="too large"):
            checked_fit(model, "y ~ a + b", data, method="gd", learning_rate=rate)


@pytest.mark.parametrize(("rate", "scale"), [(1e-12, 1), (1, 1e-7)])
def test_a_plateau_is_not_convergence(rate, scale, simulate_for):
    data = simulate_for("logit").assign(a=lambda d: d.a * scale)
    with pytest.raises(lrstats.ConvergenceError, match="levelled off") as caught:
        lrstats.logit("y ~ a", data, method="gd", learning_rate=rate, max_iter=400)
    assert np.ptp(caught.value.history.cost[-5:]) < 1e-10
