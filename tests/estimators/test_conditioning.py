"""Ill-conditioned designs against 80-digit arithmetic, and aliasing by R's rule."""

import numpy as np
import patsy
import pytest
from fit_data import MODELS, fitted, simulated
from fit_oracle import exact_fit, independent_columns
from numpy.testing import assert_allclose


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "terms",
    ["time + b", "g * time", "year + I(year**2) + I(year**3)", "I(a * 1e12) + I(b / 1e12)"],
)
def test_six_digits(model, terms):
    data = simulated(model, 100)
    data = data.assign(time=1.7e9 + (600 * data.a).round(), year=2005 + (6 * data.a).round())
    fit = fitted(model, f"y ~ {terms}", data)
    x = np.asarray(patsy.dmatrix(terms, data))[:, int(model in ("ologit", "clogit")) :]
    params, bse = exact_fit(model, x, data, fit.params)
    assert_allclose(fit.params, params, rtol=1e-6)
    assert_allclose(fit.bse, bse, rtol=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("terms", "aliased"),
    [
        ("a + b + I(a - 3 * b)", ["I(a - 3 * b)"]),
        ("I(a - 3 * b) + b + a", ["a"]),
        ("a + I(0 * a) + I(0 * a + 7)", ["I(0 * a)", "I(0 * a + 7)"]),
        ("I(g == 1) + g", ["g[T.1]"]),
        ("a + I(a + 1e6)", ["I(a + 1e6)"]),
    ],
)
def test_the_later_column_is_aliased(model, terms, aliased):
    fit = fitted(model, f"y ~ {terms}", simulated(model), "Aliased")
    names = fit.params.index.get_level_values(-1)
    assert list(names[fit.params.isna()].unique()) == aliased


@pytest.mark.parametrize("terms", ["region + g", "g + region", "region / g", "g * h"])
def test_nested_factors_and_empty_cells(terms):
    data = simulated("logit", 3000, levels=24)
    code = data.g.astype(int)
    data["region"] = (code // 6).astype("category")
    data["h"] = ((code + (data.b > 0)) % 6).astype("category")
    x = patsy.dmatrix(terms, data, return_type="dataframe")
    kept = x.columns[independent_columns(x.drop_duplicates().to_numpy())]
    fit = fitted("logit", f"y ~ {terms}", data, "Aliased")
    assert list(fit.params.dropna().index) == list(kept)
    cells = [data.g, data.h] if "h" in terms else data.g
    assert_allclose(fit.predict(), data.y.groupby(cells, observed=True).transform("mean"))
