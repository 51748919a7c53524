import numpy as np
import pandas as pd
import pytest

import lrstats


def effect(table):
    return pytest.approx(table[["estimate", "std_error"]].to_numpy())


def above_two(values):
    return (values > 2) * 1.0


@pytest.mark.parametrize(
    ("term", "label"),
    [
        ("flag", "True - False"),
        ("code", "1 - 0"),
        ("ranked", "high - low"),
        ("C(day)", "2021-01-01 - 2020-01-01"),
    ],
)
def test_every_spelling_of_a_binary_variable_has_one_effect(term, label, fitted, study):
    data = study.assign(
        flag=study.b == 1,
        code=study.b * 1.0,
        ranked=pd.Categorical.from_codes(study.b, ["low", "high"], ordered=True),
        day=pd.to_datetime(np.where(study.b, "2021-01-01", "2020-01-01")),
    )
    found = fitted("logit", f"{term} + x", data).margins()
    assert found.contrast[0] == label
    assert found[["estimate", "std_error"]].to_numpy() == effect(fitted("logit", "b + x").margins())


@pytest.mark.parametrize("name", ["x", "n"])  # both quartiles below 2, and rows exactly at 2
@pytest.mark.parametrize("term", ["I(# > 2)", "I(1 * (# > 2))", "ifelse(# > 2, 1, 0)", "step(#)"])
def test_the_effect_of_a_threshold_is_that_of_crossing_it(name, term, fitted, study):
    data = study.assign(x=study.x * 2)
    step = above_two
    fit = lrstats.logit(f"y ~ {term.replace('#', name)} + z", data)
    plain = fitted("logit", "over + z", data.assign(over=step(data[name])))
    assert fit.margins()[["estimate", "std_error"]].to_numpy() == effect(plain.margins())
    assert fit.odds_ratios_for(name).odds_ratio[0] == pytest.approx(np.exp(plain.params["over"]))


def test_a_smooth_function_of_the_callers_keeps_its_slope(study):
    def hinge(values):
        return np.maximum(values, 0)

    assert list(lrstats.logit("y ~ hinge(x)", study).margins().contrast) == ["slope"]


def test_an_aliased_number_has_no_effect_and_the_others_keep_theirs(fitted, study):
    found = fitted("logit", "x + z + total", study.eval("total = x + z")).margins()
    assert found[["estimate", "std_error"]].to_numpy()[:2] == effect(
        fitted("logit", "x + z").margins()
    )
    assert found.iloc[2, 2:].isna().all()


def test_rows_without_a_subgroup_are_counted(fitted, study):
    data = study.assign(gappy=study.region.where(study.index >= 20))
    with pytest.warns(lrstats.LrstatsWarning, match="gappy is missing in 20"):
        assert list(fitted("logit", "x", data).margins(by="gappy").gappy) == ["north", "south"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.margins(at={"x": [1, 2]}), "one number"),
        (lambda f: f.margins(by="regoin"), "Did you mean"),
        (lambda f: f.adjusted_probabilities("x", at={"x": 1}), "values="),
    ],
)
def test_wrong_options_of_margins_are_explained(call, message, fitted):
    with pytest.raises(lrstats.LrstatsError, match=message):
        call(fitted("logit", "x + g + b"))
