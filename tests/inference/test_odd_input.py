"""Ordinary input that is easy to get wrong, and wrong input that must be explained."""

import numpy as np
import pandas as pd
import pytest
from statistics_grid import fitted, simulated

import lrstats

DATA = simulated().assign(
    total=lambda d: d.x + d.z,
    flag=lambda d: d.b == 1,
    code=lambda d: d.b * 1.0,
    ranked=lambda d: pd.Categorical(d.b.map({0: "low", 1: "high"}), ["low", "high"], True),
    day=lambda d: pd.to_datetime(np.where(d.b, "2021-01-01", "2020-01-01")),
    gappy=lambda d: d.site.where(d.index >= 20),
)


def logit(terms, data=DATA, **keywords):
    return fitted("logit", terms, data, **keywords)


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
def test_every_spelling_of_a_binary_variable_has_one_effect(term, label):
    found = logit(f"{term} + x").margins()
    assert found.contrast[0] == label
    assert found[["estimate", "std_error"]].to_numpy() == effect(logit("b + x").margins())


@pytest.mark.parametrize("name", ["x", "n"])  # both quartiles below 2, and rows exactly at 2
@pytest.mark.parametrize("term", ["I(# > 2)", "I(1 * (# > 2))", "ifelse(# > 2, 1, 0)", "step(#)"])
def test_the_effect_of_a_threshold_is_that_of_crossing_it(name, term):
    data = DATA.assign(x=DATA.x * 2)
    step = above_two
    fit = lrstats.logit(f"y ~ {term.replace('#', name)} + z", data)
    plain = logit("over + z", data.assign(over=step(data[name])))
    assert fit.margins()[["estimate", "std_error"]].to_numpy() == effect(plain.margins())
    assert fit.odds_ratios_for(name).odds_ratio[0] == pytest.approx(np.exp(plain.params["over"]))


def test_a_smooth_function_of_the_callers_keeps_its_slope():
    def hinge(values):
        return np.maximum(values, 0)

    assert list(lrstats.logit("y ~ hinge(x)", DATA).margins().contrast) == ["slope"]


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
@pytest.mark.parametrize("level", ["a", "c"])
@pytest.mark.parametrize("site", ["north", "south"])
def test_what_an_empty_cell_leaves_unknown_is_nan_whichever_cell_it_is(model, level, site):
    fit = fitted(model, "g * site + x", DATA[(DATA.g != level) | (DATA.site != site)])
    odds = fit.odds_ratios_for("g", ["a", "c"], "b", by="site")
    assert odds.odds_ratio.isna().equals((odds.value == level) & (odds.site == site))
    risks = fit.adjusted_probabilities("g", by="site")
    assert risks.estimate.isna().equals((risks.value == level) & (risks.site == site))
    assert fit.margins("site").estimate.isna().all()
    assert fit.margins("x").std_error.notna().all()
    assert fit.margins("x", at={"g": level, "site": site}).estimate.isna().all()
    with pytest.warns(lrstats.LrstatsWarning, match="1 of the new rows"):
        fit.predict({"g": [level, "b"], "site": [site, site], "x": [0, 0]})


def test_an_aliased_number_has_no_effect_and_the_others_keep_theirs():
    found = logit("x + z + total").margins()
    assert found[["estimate", "std_error"]].to_numpy()[:2] == effect(logit("x + z").margins())
    assert found.iloc[2, 2:].isna().all()


def test_rows_without_a_subgroup_are_counted():
    with pytest.warns(lrstats.LrstatsWarning, match="gappy is missing in 20"):
        assert list(logit("x").margins(by="gappy").gappy) == ["north", "south"]


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
def test_new_rows_may_be_none_one_or_of_another_dtype(model):
    fit = fitted(model, "x + g + b + flag:z + C(n)", DATA)
    assert fit.predict(DATA.head(0), interval=True).empty
    assert fit.classify(DATA.head(0)).empty
    row = DATA.head(1).astype({"x": "Float64", "g": "category", "b": bool, "flag": int, "n": float})
    np.testing.assert_allclose(fit.predict(row), fit.predict().head(1))


def test_hypotheses_may_name_any_coefficient():
    data = DATA.assign(
        h=DATA.g.map({"a": "<5", "b": "x: [1], y", "c": "a-b = c"}), **{"a b": DATA.x}
    )
    for fit in (
        logit("h * `a b`", data),
        fitted("mlogit", "h * z", data),
        fitted("ologit", "x", data),
    ):
        for name, z in fit.zvalues.items():
            text = name if isinstance(name, str) else ": ".join(name)
            assert fit.wald_test(f"{text} = 0").statistic == pytest.approx(z**2)
            assert fit.contrast(f"2 * {text}").estimate.item() == pytest.approx(
                2 * fit.params[name]
            )
    assert logit("`a b`", data).wald_test("`a b` = 0").df == 1


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit", "clogit"])
@pytest.mark.parametrize(
    ("small", "big", "nested"),
    [
        ("x", "rcs(x, 4)", True),
        ("total", "x + z", True),
        ("offset(x)", "x", True),
        ("z", "rcs(x, 4)", False),
        ("offset(z)", "x", False),
    ],
)
def test_nesting_is_judged_by_the_columns_and_not_their_names(model, small, big, nested):
    table = lrstats.compare(fitted(model, small, DATA), fitted(model, big, DATA))
    expected = -table.deviance.diff().iloc[1] if nested else np.nan
    assert table.statistic.iloc[1] == pytest.approx(expected, nan_ok=True)


def test_nesting_is_judged_by_the_values_that_each_fit_saw():
    def statistic(small, big):
        return lrstats.compare(logit("total", small), logit("x + z", big)).statistic.iloc[1]

    assert statistic(DATA, DATA.drop(columns="total")) == pytest.approx(statistic(DATA, DATA))
    assert np.isnan(statistic(DATA.assign(total=DATA.weight), DATA))


def test_update_keeps_rows_and_knots():
    fit = logit("rcs(x, 4) + g + gappy")
    changed, direct = fit.update(". ~ . - g - gappy + z"), logit("rcs(x, 4) + z + gappy")
    assert changed.nobs == 220
    np.testing.assert_allclose(changed.update(". ~ . + gappy").params, direct.params, rtol=1e-6)


def test_update_to_another_outcome_keeps_the_event_only_if_it_applies():
    fit = logit("x", DATA.assign(side=DATA.site[::-1].to_numpy()), outcome="site", event="south")
    assert fit.update("side ~ .").event == "south"
    np.testing.assert_allclose(fit.update("y ~ .").params, logit("x").params)
    assert fitted("mlogit", "x", DATA, reference="car").update("g ~ .").classes == list("abc")
    assert fitted("ologit", "x", DATA, "g", order=list("cab")).update("o ~ .").classes == [0, 1, 2]


def test_pool_follows_rubin_and_barnard():
    fits = [logit("x", DATA.assign(x=DATA.x + simulated(seed=s).x / 2)) for s in range(5, 9)]
    within = np.mean([fit.bse["x"] ** 2 for fit in fits])
    between = np.var([fit.params["x"] for fit in fits], ddof=1)
    increase, total = 1.25 * between / within, within + 1.25 * between
    old, observed = 3 * (1 + 1 / increase) ** 2, 239 / 241 * 238 * within / total
    df = old * observed / (old + observed)
    expected = [np.sqrt(total), df, (increase + 2 / (df + 3)) / (increase + 1)]
    found = lrstats.pool(fits).tidy().loc["x", ["std_error", "df", "fmi"]]
    np.testing.assert_allclose(found, expected)


def test_a_confidence_level_given_as_alpha_is_pointed_out():
    with pytest.warns(lrstats.LrstatsWarning, match="gives a 5% interval"):
        logit("x").conf_int(0.95)


def ordinal(terms, **keywords):
    return fitted("ologit", terms, DATA, **keywords)


REFUSED = [
    *(
        (lambda f, t=t: f.wald_test(t), "cannot be read")
        for t in ("", "x/0", "x=1e999", "x*b", "g")
    ),
    (lambda f: f.wald_test(np.eye(2)), "is text"),
    (lambda f: f.wald_test("x = 0, x = 1"), "contradict"),
    (lambda f: f.conf_int(95), "it is 0.05"),
    (lambda f: f.anova("II"), "one of 1, 2, 3"),
    (lambda f: f.predict(interval="no"), "interval="),
    (lambda f: f.classify(threshold=np.array([0.1, 0.2])), "one risk"),
    (lambda f: f.margins(at={"x": [1, 2]}), "one number"),
    (lambda f: f.margins(by="sight"), "Did you mean"),
    (lambda f: f.adjusted_probabilities("x", at={"x": 1}), "values="),
    (lambda f: f.odds_ratios_for("g", "e"), "not a value of g"),
    (lambda f: f.nonlinearity_test("x"), "straight line only"),
    (lambda f: f.update(". ~ . + gappy"), "gappy"),
    (lambda f: lrstats.pool([f, logit("x + g + b", outcome="inside")]), "same outcome"),
    (lambda f: lrstats.pool([logit("x"), logit("x", outcome="b")]), "same outcome"),
    (lambda f: lrstats.pool([logit("x"), logit("x", firth=True)]), "keywords"),
    (lambda f: lrstats.compare(logit("x", DATA[:99]), logit("x + z", DATA[1:100])), "both have 99"),
    (lambda f: lrstats.compare(logit("offset(x)", event=0), logit("z + offset(x)")), "event="),
    (lambda f: lrstats.compare(ordinal("x"), ordinal("x + z", order=[1, 0, 2])), "order="),
]


@pytest.mark.parametrize(("call", "message"), REFUSED)
def test_wrong_input_is_explained(call, message):
    with pytest.raises(lrstats.LrstatsError, match=message):
        call(logit("x + g + b"))
