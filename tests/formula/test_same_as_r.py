"""R's spellings mean what they mean in R. The values come from r_matrices.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formula.matrices import matrix_of, sample_of

import lrstats

R = json.loads(Path(__file__).with_name("r_matrices.json").read_text())
DATA = pd.DataFrame(R["data"])


@pytest.mark.parametrize("terms", R["matrices"])
def test_matrix(terms):
    order = sample_of(f"y ~ {terms}", DATA).batcher.design.r_order
    found = matrix_of(terms, DATA).iloc[:, order].drop(columns="Intercept", errors="ignore")
    assert found.index.tolist() == R["matrices"][terms]["rows"]
    np.testing.assert_allclose(found.T, R["matrices"][terms]["columns"], atol=1e-8, rtol=1e-8)


@pytest.mark.parametrize("name", R["knots"])
def test_rcs_knots(name):
    x = R["knots"][name]["x"]
    data = {"x": x, "y": np.arange(len(x)) % 2}
    for count, knots in enumerate(R["knots"][name]["knots"], start=3):
        if knots == [None]:
            with pytest.raises(lrstats.FormulaError, match="too few different values"):
                matrix_of(f"rcs(x, {count})", data)
        else:
            found, expected = (matrix_of(f"rcs(x, {each})", data) for each in (count, knots))
            np.testing.assert_allclose(found, expected, atol=1e-7)


def test_cbind_and_offset():
    fit = lrstats.logit("cbind(s, k - s) ~ x + offset(log(z))", DATA)
    np.testing.assert_allclose(fit.params, R["counts"], rtol=1e-7)


def test_dot():
    fit = lrstats.logit("y ~ . - k", DATA[["x", "y", "k", "z"]])
    np.testing.assert_allclose(fit.params, R["dot"], rtol=1e-7)


@pytest.mark.parametrize(
    ("terms", "advice"),
    [
        ("x * (z - 1)", "end the formula with - 1"),
        ("(x + z + 0)^2", "end the formula with - 1"),
        ("x + (z - 1)", "end the formula with - 1"),
        ("x + -1", "end the formula with - 1"),
        ("as.numeric(factor(k))", "positions"),
        ("relevel(factor(f), ref=2)", "ref='b' for that position"),
        ("relevel(factor(k - 1), ref=2)", "ref='1' for that position, or ref='2' for the value"),
        ("relevel(ordered(f), ref='b')", "no reference level"),
        ("C(f, contr.treatment(2))", "without arguments"),
        ("C(f, contr.sum(2))", "without arguments"),
        ("I(x > quantile(x)[2])", "counts positions from 1"),
        ("I(x > c(0, 1)[1])", "counts positions from 1"),
        ("max(x, 0)", "pmax"),
        ("min(x, z)", "pmin"),
        ("I(m %in% c(1, NA))", "is.na"),
        ("I(m == NA)", "is.na"),
        ("I(f == c('a', 'b'))", "%in%"),
        ("dplyr::lag(x)", "dplyr::"),
    ],
)
def test_what_r_and_python_read_differently_is_refused(terms, advice):
    with pytest.raises(lrstats.FormulaError, match=advice):
        lrstats.logit(f"y ~ {terms}", DATA)


def test_update_keeps_the_intercept_out():
    fit = lrstats.logit("y ~ 0 + x", DATA)
    assert list(fit.update(". ~ . * z").params.index) == ["x", "z", "x:z"]
    assert list(fit.update(". ~ . + 1").params.index) == ["Intercept", "x"]


@pytest.mark.parametrize("outcome", ["factor(y, levels=c(1, 0))", "ordered(y, c(1, 0))"])
def test_the_second_level_typed_is_the_event(outcome):
    plain = lrstats.logit("y ~ x", DATA).params
    np.testing.assert_allclose(lrstats.logit(f"{outcome} ~ x", DATA).params, -plain)
    np.testing.assert_allclose(lrstats.logit(f"{outcome} ~ x", DATA, event=1).params, plain)


def test_levels_typed_give_the_order_of_classes():
    fit = lrstats.ologit("factor(f, levels=c('c', 'a', 'b')) ~ x", DATA)
    assert list(fit.classes) == ["c", "a", "b"]


@pytest.mark.parametrize("function", ["factor", "ordered", "C"])
def test_gaps_between_codes_are_not_empty_classes(function):
    data = DATA.assign(rooms=2 * DATA.k)
    fit = lrstats.ologit(f"{function}(rooms) ~ x", data)
    assert list(fit.classes) == [2, 4, 6, 8]
    assert "never occur" not in str(fit.summary())
