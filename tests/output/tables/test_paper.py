import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
from output.kinds_of_fit import CASES, fit_of

import lrstats

OR = "OR (95% CI)"


def numbers(cell):
    return pytest.approx([float(each) for each in re.findall(r"[\d.]+", cell)], abs=0.0051)


def peer(data, formula, name, units=1):
    fit = smf.logit(formula, data).fit(disp=False)
    return list(np.exp(units * np.array([fit.params[name], *fit.conf_int().loc[name]])))


def test_counts_crude_and_adjusted_ratios(patients):
    fit = lrstats.logit("y ~ age + group", patients)
    frame = lrstats.table(fit, crude=True, labels={"age": "Age"}, per={"age": 10}).to_frame()
    assert list(frame.index) == ["Age (per 10 units)", "group", "a", "b", "c"]
    assert frame.loc["a", f"Adjusted: {OR}"] == "Reference"
    rows = patients[patients.group == "b"]
    assert list(frame.loc["b", ["N", "Events"]]) == [str(len(rows)), str(rows.y.sum())]
    assert numbers(frame.loc["b", f"Crude: {OR}"]) == peer(patients, "y ~ group", "group[T.b]")
    assert numbers(frame.iloc[0][f"Adjusted: {OR}"]) == peer(patients, "y ~ age + group", "age", 10)


def test_fits_to_other_rows_have_their_own_counts(patients):
    fits = [
        lrstats.logit(f"y ~ {terms}", patients) for terms in ("age", "age + smoke", "age + gappy")
    ]
    frame = lrstats.table(*fits, names=["A", "B", "C"]).to_frame()
    assert frame.filter(like=": N").loc["age"].to_dict() == {"A: N": "400", "C: N": "393"}
    assert frame.loc["gappy", f"A: {OR}"] == ""


def test_frequency_weights_equal_expanded_rows(patients):
    formula = "y ~ rcs(age, 3) + smoke + group"
    weighted = lrstats.logit(formula, patients, freq_weights="copies")
    expanded = lrstats.logit(formula, patients.loc[patients.index.repeat(patients.copies)])
    assert str(lrstats.table(weighted, crude=True)) == str(lrstats.table(expanded, crude=True))


def test_pooled_fits_follow_rubins_rules(patients):
    noise = np.random.default_rng(1).normal(0, 6, (4, len(patients)))
    pooled = lrstats.pool(
        lrstats.logit("y ~ age + smoke", patients.assign(age=patients.age + each)) for each in noise
    )
    expected = pooled.odds_ratios(per={"age": 20}).loc["age"]
    row = lrstats.table(pooled, crude=True, per={"age": 20}).to_frame().iloc[0]
    assert numbers(row[f"Adjusted: {OR}"]) == list(expected.iloc[:3])
    assert "4 imputations" in str(pooled.summary())


@pytest.mark.parametrize("case", sorted(set(CASES) - {"unconverged"}))
def test_a_loaded_model_has_the_table_of_its_fit(case, tmp_path, patients):
    fit = fit_of(case, patients)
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
def test_bad_keywords_are_named(keywords, message, patients):
    with pytest.raises(lrstats.LrstatsError, match=message):
        lrstats.table(lrstats.logit("y ~ age + log(dose)", patients), **keywords)


def test_risk_tables_have_the_numbers_of_margins(patients):
    fit = lrstats.ologit("grade ~ age + smoke", patients)
    cells = lrstats.table(fit, scale="risk_difference", per={"age": 10}).to_frame()
    margins = fit.margins("age").set_index("outcome")["estimate"]
    shown = cells.loc["age (per 10 units)", "RD (95% CI)"].str.split().str[0].astype(float)
    np.testing.assert_allclose(shown, 10 * margins, atol=6e-4)


def test_a_curve_keeps_one_row_where_samples_differ(patients):
    fits = [lrstats.logit("y ~ rcs(age, 3) + smoke", rows) for rows in (patients, patients[100:])]
    index = lrstats.table(*fits).to_frame().index
    assert [name[:5] for name in index] == ["age (", "p for", "p for", "smoke"]


def test_labels_are_saved_but_only_the_models_own(tmp_path, patients):
    data = patients.copy()
    data.attrs["labels"] = {"age": "Age <b>", "dose": "Secret"}
    lrstats.logit("y ~ age + group", data).save(path := tmp_path / "m.json")
    assert "Secret" not in path.read_text(encoding="utf-8")
    table = lrstats.table(lrstats.load(path), labels={"group": ("Ward", {"b": "East"})})
    assert list(table.to_frame().index) == ["Age <b>", "Ward", "a", "East", "c"]


def test_risks_under_random_effects_are_said_to_be_the_populations(study):
    fit = lrstats.logit("y ~ x + (1 | site)", study)
    risks = str(lrstats.table(fit, scale="risk_difference"))
    assert "averaged over the random effects" in risks
    assert "within a group" not in risks
    assert "within a group" in str(lrstats.table(fit))


def test_a_fit_without_intervals_has_estimates_alone(patients):
    fit = lrstats.logit("y ~ smoke", patients, penalty="ridge", strength=0.1)
    cells = lrstats.table(fit).to_frame().filter(like="OR").iloc[-1]
    assert cells.to_dict() == {"OR": f"{np.exp(fit.params['smoke']):.2f}"}


def test_the_notes_say_which_model_has_which_overall_test(study):
    plain, robust = (lrstats.logit("y ~ x + g", study, cov_type=kind) for kind in ("model", "HC1"))
    text = str(lrstats.table(plain, robust, plain, names=["A", "B", "C"], tests=True))
    assert "Overall p for A and C: the likelihood-ratio test" in text
    assert "Overall p for B: the Wald test" in text
    assert str(lrstats.table(plain, plain, tests=True)).count("Overall p: the likelihood") == 1
