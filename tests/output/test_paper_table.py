"""lrstats.table()."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
from output_cases import CASES, fitted, study

import lrstats

DATA = study()
OR = "OR (95% CI)"


def numbers(cell):
    return pytest.approx([float(each) for each in re.findall(r"[\d.]+", cell)], abs=0.0051)


def peer(formula, name, units=1):
    fit = smf.logit(formula, DATA).fit(disp=False)
    return list(np.exp(units * np.array([fit.params[name], *fit.conf_int().loc[name]])))


def test_counts_crude_and_adjusted_ratios():
    fit = lrstats.logit("y ~ age + group", DATA)
    frame = lrstats.table(fit, crude=True, labels={"age": "Age"}, per={"age": 10}).to_frame()
    assert list(frame.index) == ["Age (per 10 units)", "group", "a", "b", "c"]
    assert frame.loc["a", f"Adjusted: {OR}"] == "Reference"
    rows = DATA[DATA.group == "b"]
    assert list(frame.loc["b", ["N", "Events"]]) == [str(len(rows)), str(rows.y.sum())]
    assert numbers(frame.loc["b", f"Crude: {OR}"]) == peer("y ~ group", "group[T.b]")
    assert numbers(frame.iloc[0][f"Adjusted: {OR}"]) == peer("y ~ age + group", "age", 10)


def test_fits_to_other_rows_have_their_own_counts():
    fits = [lrstats.logit(f"y ~ {terms}", DATA) for terms in ("age", "age + smoke", "age + gappy")]
    frame = lrstats.table(*fits, names=["A", "B", "C"]).to_frame()
    assert frame.filter(like=": N").loc["age"].to_dict() == {"A: N": "400", "C: N": "393"}
    assert frame.loc["gappy", f"A: {OR}"] == ""


def test_frequency_weights_equal_expanded_rows():
    formula = "y ~ rcs(age, 3) + smoke + group"
    weighted = lrstats.logit(formula, DATA, freq_weights="copies")
    expanded = lrstats.logit(formula, DATA.loc[DATA.index.repeat(DATA.copies)])
    assert str(lrstats.table(weighted, crude=True)) == str(lrstats.table(expanded, crude=True))


def test_pooled_fits_follow_rubins_rules():
    noise = np.random.default_rng(1).normal(0, 6, (4, len(DATA)))
    pooled = lrstats.pool(
        lrstats.logit("y ~ age + smoke", DATA.assign(age=DATA.age + each)) for each in noise
    )
    expected = pooled.odds_ratios(per={"age": 20}).loc["age"]
    row = lrstats.table(pooled, crude=True, per={"age": 20}).to_frame().iloc[0]
    assert numbers(row[f"Adjusted: {OR}"]) == list(expected.iloc[:3])
    assert "4 imputations" in str(pooled.summary())


@pytest.mark.parametrize("case", sorted(set(CASES) - {"unconverged"}))
def test_a_loaded_model_has_the_table_of_its_fit(case, tmp_path):
    fit = fitted(case)
    fit.save(tmp_path / "model.json")
    assert str(lrstats.table(lrstats.load(tmp_path / "model.json"))) == str(lrstats.table(fit))
    assert "Crude" in str(lrstats.table(fit, crude=True))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"names": ["a", "b"]}, "a name for each"),
        ({"per": {"aeg": 10}}, "Did you mean 'age'"),
        ({"per": {"dose": 10}}, "straight line"),
        ({"per": {"age": 0}}, "number of units"),
        ({"labels": ["Age"]}, "dict"),
        ({"alpha": 95}, "alpha"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(lrstats.LrstatsError, match=message):
        lrstats.table(lrstats.logit("y ~ age + log(dose)", DATA), **keywords)
