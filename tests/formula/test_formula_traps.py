"""What patsy does silently, and we must not; and that a row is predicted on its own."""

import numpy as np
import pandas as pd
import pytest
from formula.matrices import matrix_of

import lrstats
from lrstats import DataError, FormulaError


@pytest.fixture
def gappy(typed):
    return typed.assign(x=typed.x.mask(typed.index == 3))


def test_arithmetic_is_on_real_numbers(typed):
    data = typed.assign(v=(typed.k * 30).astype("int8"))
    found = matrix_of("0 + I(k^2) + I(v**2) + I(b + b)", data)
    np.testing.assert_array_equal(found.T, [typed.k**2, (typed.k * 30) ** 2, 2 * typed.b])


@pytest.mark.parametrize("term", ["center(x)", "standardize(x)", "bs(x, df=4)", "I(x > 0)"])
def test_one_missing_value_drops_one_row(term, gappy, typed):
    assert matrix_of(term, gappy).equals(matrix_of(term, typed.drop(3)))


def test_levels_without_rows_get_no_column(typed):
    data = typed.assign(h=typed.h.cat.add_categories("unused"), x=typed.x.mask(typed.h == "r"))
    assert list(matrix_of("h + x", data)) == ["Intercept", "h[T.p]", "h[T.q]", "x"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda d: d.k.astype(str), "numbers stored as text"),
        (lambda d: "2020-01-0" + d.k.astype(str), "dates stored as text"),
        (lambda d: d.f.mask(d.b, "A "), "letter case, spaces"),
    ],
)
def test_text_that_is_not_labels_needs_c(values, message, typed):
    with pytest.raises(DataError, match=message):
        matrix_of("v", typed.assign(v=values))
    assert matrix_of("C(v)", typed.assign(v=values)).shape[1] == values(typed).nunique()


@pytest.mark.parametrize("term", ["w", "I(x + w)", "np.log(w)", "C(w)", "I(w)"])
def test_callers_array_is_no_column(term, typed):
    with pytest.raises(FormulaError):
        matrix_of(term, typed, {"w": typed.z})


def test_column_wins_over_callers_variable(typed):
    assert (
        matrix_of("I(x + z)", typed, {"z": 5}).iloc[:, 1].tolist() == (typed.x + typed.z).tolist()
    )


def test_callers_function_wins_over_ours(typed):
    found = matrix_of("scale(x)", typed, {"scale": np.vectorize(lambda v: v / 10)})
    np.testing.assert_allclose(found["scale(x)"], typed.x / 10)


@pytest.mark.parametrize("term", ["x**2", "x^2", "log(z)^2", "(x)^2", "(x - 1)^2", "(x - z)**2"])
def test_power_outside_i_is_refused(term, typed):
    with pytest.raises(FormulaError, match="Write I"):
        matrix_of(term, typed)


def test_column_named_like_an_expression_is_not_merged_with_it(typed):
    with pytest.raises(FormulaError, match="both a column and an expression"):
        matrix_of("`log(z)` + log(z)", typed.assign(**{"log(z)": typed.x}))


@pytest.mark.parametrize(
    "function",
    [
        lambda v: v - v.mean(),
        lambda v: v.rank(),
        lambda v: v.shift(),
        lambda v: v.cumsum(),
        lambda v: v > v.median(),
        lambda v: np.minimum(v, v.mean() + 3.5 * np.std(v)),
        lambda v: v.clip(upper=v.quantile(0.999, interpolation="higher")),
    ],
)
def test_function_that_looks_at_other_rows_is_refused(function, simulate_types):
    with pytest.raises(FormulaError, match="depends on the other rows"):
        matrix_of("own(x)", simulate_types(20_000), {"own": function})


@pytest.mark.parametrize(
    "terms",
    [
        "I(x - x.mean()) + I(z / max(z))",
        "pd.qcut(x, 3) + cut(z, 2)",
        "scale(x) * f + poly(z, 2)",
        "ns(x, 3) + bs(z, 4) + C(k, Sum)",
        "rcs(x, 3) + cr(z, df=3, constraints='center')",
        "ifelse(x > 0, 'hi', 'lo') + ifelse(z > 3, 2, b)",
        "f.map({'a': 1, 'b': 2, 'c': 4}) + g.str.upper() + x.fillna(x.median())",
        "squares(x) + I(h > 's')",
    ],
)
def test_prediction_ignores_the_rows_beside_it(terms, gappy, typed):
    def squares(v):
        return np.column_stack([v, v**2])

    data = gappy.assign(h=typed.h.cat.as_ordered())
    fit = lrstats.logit(f"y ~ {terms}", data)
    together = fit.predict(data)
    np.testing.assert_allclose(together.dropna(), fit.predict())
    alone = [fit.predict(data.iloc[row].to_dict()).item() for row in range(6)]
    np.testing.assert_allclose(alone, together[:6])
    assert fit.predict(data[:0]).empty


def test_bs_continues_beyond_its_knots(typed):
    fit = lrstats.logit("y ~ bs(z, df=3)", typed)
    cubic = lrstats.logit("y ~ z + I(z^2) + I(z^3)", typed)
    np.testing.assert_allclose(fit.predict({"z": [0, 6]}), cubic.predict({"z": [0, 6]}))


def test_center_takes_huge_numbers(typed):
    found = matrix_of("center(t)", typed.assign(t=1e18 + typed.k * 1e12))
    np.testing.assert_allclose(found["center(t)"] / 1e12, typed.k - typed.k.mean(), atol=1e-6)


def test_data_and_fit_do_not_change_each_other(typed):
    columns = {name: typed[name].to_numpy(copy=True) for name in "yxzkbg"}
    shifts = {"by": [1.0]}

    def careless(v):
        v += 1
        return v

    fit = lrstats.logit("y ~ x + C(k) + b + careless(z) + I(x * z + shifts['by'][0])", columns)
    pd.testing.assert_frame_equal(pd.DataFrame(columns), typed[list("yxzkbg")])
    before = [fit.predict(), fit.predict(typed), fit.residuals(), fit.update(". ~ . + g").params]
    shifts["by"][0] = 9
    for values in columns.values():
        values[:] = 0
    after = [fit.predict(), fit.predict(typed), fit.residuals(), fit.update(". ~ . + g").params]
    assert all(map(pd.Series.equals, before, after))


@pytest.mark.parametrize("spelling", ["south.", "\uff53outh"])
def test_a_level_with_a_stray_mark_is_not_a_new_level(spelling, study):
    study.loc[0, "region"] = spelling
    with pytest.raises(lrstats.DataError, match="one spelling"):
        lrstats.logit("y ~ region", study)
