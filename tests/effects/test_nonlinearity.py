import numpy as np
import pandas as pd
import pytest

import lrstats


def test_a_straight_line_has_no_test(fitted):
    with pytest.raises(lrstats.LrstatsError, match="straight line only"):
        fitted("logit", "x + g + b").nonlinearity_test("x")


@pytest.fixture
def straight():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(1, 9, 500), "g": rng.choice(["a", "b"], 500)})
    return data.assign(y=data.x - 5 + rng.logistic(size=500) > 0)


@pytest.mark.parametrize(
    "terms",
    ["log1p(x)", "I(x^2) + g", "sqrt(x) * g", "sqrt(x) + log(x)", "rcs(log(x), 3)", "pmin(x, 7)"],
)
def test_a_curve_that_cannot_be_a_line_has_no_test_of_bending(terms, straight):
    fit = lrstats.logit(f"y ~ {terms}", straight)
    with pytest.raises(lrstats.LrstatsError, match="Add x itself"):
        fit.nonlinearity_test("x")
    for text in (fit.summary(), fit.interpret(), lrstats.table(fit, crude=True)):
        assert "non-linearity" not in str(text)
    assert fit.update(". ~ . + x").nonlinearity_test("x").df == fit.params.filter(like="x").size


@pytest.mark.parametrize("terms", ["ns(x, 3)", "bs(x, df=4)", "poly(x, 3)", "0 + cr(x, df=4)"])
def test_a_line_is_found_among_columns_that_all_bend(terms, straight):
    fit = lrstats.logit(f"y ~ {terms}", straight)
    assert fit.nonlinearity_test("x").df == len(fit.params) - 2
    assert "non-linearity" in str(fit.summary())
