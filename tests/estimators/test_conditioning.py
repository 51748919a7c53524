"""Ill-conditioned designs against 80-digit arithmetic, and aliasing by R's rule."""

import numpy as np
import patsy
import pytest
from estimators.checked_fits import MODELS, checked_fit
from estimators.fit_oracle import exact_fit, independent_columns
from numpy.testing import assert_allclose


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "terms",
    ["time + b", "g * time", "year + I(year**2) + I(year**3)", "I(a * 1e12) + I(b / 1e12)"],
)
def test_six_digits(model, terms, simulate_for):
    data = simulate_for(model, 100)
    data = data.assign(time=1.7e9 + (600 * data.a).round(), year=2005 + (6 * data.a).round())
    fit = checked_fit(model, f"y ~ {terms}", data)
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
def test_the_later_column_is_aliased(model, terms, aliased, simulate_for):
    fit = checked_fit(model, f"y ~ {terms}", simulate_for(model), "Aliased")
    names = fit.params.index.get_level_values(-1)
    assert list(names[fit.params.isna()].unique()) == aliased


@pytest.mark.parametrize("terms", ["region + g", "g + region", "region / g", "g * h"])
def test_nested_factors_and_empty_cells(terms, simulate_for):
    data = simulate_for("logit", 3000, levels=24)
    code = data.g.astype(int)
    data["region"] = (code // 6).astype("category")
    data["h"] = ((code + (data.b > 0)) % 6).astype("category")
    x = patsy.dmatrix(terms, data, return_type="dataframe")
    kept = x.columns[independent_columns(x.drop_duplicates().to_numpy())]
    fit = checked_fit("logit", f"y ~ {terms}", data, "Aliased")
    assert list(fit.params.dropna().index) == list(kept)
    cells = [data.g, data.h] if "h" in terms else data.g
    assert_allclose(fit.predict(), data.y.groupby(cells, observed=True).transform("mean"))


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
@pytest.mark.parametrize(
    ("origin", "unit", "terms"),
    [(2000, 5, "t + I(t^2) + I(t^3)"), (1.7e9, 1e6, "t + I(t^2)"), (1.7e9, 1e6, "t * g + I(t^2)")],
)
def test_years_and_timestamps_give_what_small_numbers_give(
    model, origin, unit, terms, fitted, study
):
    raw, tame = (
        fitted(model, f"{terms} + b", study.assign(t=t)) for t in (origin + unit * study.z, study.z)
    )
    for statistic in (
        lambda fit: fit.anova(1).statistic,
        lambda fit: fit.anova(1, "wald").statistic,
        lambda fit: fit.anova(1, "score").statistic,
        lambda fit: fit.nonlinearity_test("t").statistic,
        lambda fit: fit.margins().p_value,
        lambda fit: fit.vif().gvif["b"],
        lambda fit: fit.conf_int(method="profile").loc[fit.params.index.isin(["b"], level=-1)],
    ):
        np.testing.assert_allclose(statistic(raw), statistic(tame), rtol=1e-4, atol=1e-7)


def test_a_square_that_rounding_aliases_leaves_the_effect_of_the_line(fitted, study):
    data = study.assign(t=1.7e9 + 1e3 * study.z)
    fit, line = fitted("logit", "t + I(t^2)", data), fitted("logit", "t", data)
    assert fit.aliased
    np.testing.assert_allclose(fit.margins().estimate, line.margins().estimate, rtol=1e-6)
    assert fit.odds_ratios_for("t").p_value[0] == pytest.approx(line.pvalues["t"])
