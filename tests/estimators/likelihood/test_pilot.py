"""The fit to a part of large data saves passes, and changes no answer."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import lrstats


def simulated(intercept, count=90_000):
    rng = np.random.default_rng(3)
    rows = pd.DataFrame({"x": rng.normal(size=count), "site": rng.integers(6, size=count)})
    eta = intercept + rows["x"] + rows["site"] / 5
    return rows.assign(y=(eta + rng.logistic(size=count) > 0) * 1, w=rng.integers(1, 3, count))


@pytest.mark.parametrize("intercept", [-7, 0, 6])
def test_a_rare_class_needs_no_more_iterations(intercept):
    rows = simulated(intercept)
    fit = lrstats.logit("y ~ x * C(site)", rows)
    theirs = smf.logit("y ~ x * C(site)", rows).fit(disp=0, tol=1e-12)
    assert_allclose(fit.params, theirs.params, rtol=1e-9)
    assert_allclose(fit.bse, theirs.bse, rtol=2e-7)
    assert len(fit.history) <= 8


def test_a_rare_class_with_weights():
    rows = simulated(-7)
    fit = lrstats.logit("y ~ x + C(site)", rows, freq_weights="w")
    repeated = lrstats.logit("y ~ x + C(site)", rows.loc[rows.index.repeat(rows["w"])])
    assert_allclose([fit.params, fit.bse], [repeated.params, repeated.bse], rtol=2e-7)


def test_batches_that_missing_values_have_left_small():
    rows = simulated(0, 600_000)
    rows.loc[50:99_999, "x"] = np.nan
    fit, complete = (lrstats.logit("y ~ x + C(site)", d) for d in (rows, rows.dropna()))
    assert_allclose([fit.params, fit.bse], [complete.params, complete.bse], rtol=2e-7)


def test_sorted_rows_change_the_pilot_and_not_the_answer():
    rows = simulated(0, 600_000)
    shuffled = lrstats.logit("y ~ x + C(site)", rows)
    for order in ("y", "x", "site"):
        ranked = lrstats.logit("y ~ x + C(site)", rows.sort_values(order))
        assert_allclose([ranked.params, ranked.bse], [shuffled.params, shuffled.bse], rtol=1e-8)
