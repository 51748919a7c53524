"""summary() and interpret(). Expected numbers come from statsmodels, or from closed forms."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from output_cases import CASES, fitted, study

import lrstats
from lrstats.output import rounding

DATA = study()


def told(sentence):
    """The odds ratio and its bounds."""
    found = re.search(r"odds by (\S+) \(95% CI (\S+) to (\S+);", sentence)
    return [float(each) for each in found.groups()]


def close(values):
    return pytest.approx(np.ravel(values), abs=0.0051)


@pytest.mark.parametrize("case", CASES)
def test_every_fit_has_a_summary_that_survives_saving(case, tmp_path):
    fit = fitted(case)
    text = str(fit.summary())
    assert max(map(len, text.splitlines())) <= 100
    assert text.isascii() and not re.search(r"\bnan\b", text)
    assert "<table>" in fit.summary()._repr_html_()
    fit.save(tmp_path / "model.json")
    loaded = lrstats.load(tmp_path / "model.json")
    assert str(loaded.summary()) == text
    if fit.converged:
        assert loaded.interpret() == fit.interpret()


@pytest.mark.parametrize(
    ("case", "present", "absent"),
    [
        ("survey", ["Wald F(3, 34)", "strata stratum", "36 degrees"], ["AIC", "likelihood-ratio"]),
        ("offset and HC3", ["Wald chi-square(3)", "HC3", "Offset"], ["likelihood-ratio"]),
        ("firth", ["penalised profile", "Fisher information", "For age, a comparison"], []),
        ("aliased", ["! Warning: Aliased", "not estimable"], []),
        ("separated", ["! Warning: Quasi", "infinite (separated)", "no Wald test"], []),
        ("no intercept", ["7, for missing values in gappy (7)"], ["Intercept"]),
        ("unconverged", ["not converged"], ["Std. error", "Odds ratio", "AIC"]),
        ("intercept only", ["Intercept"], ["Odds ratio", "Against the null"]),
        ("ologit", ["0|1", "dose (per doubling)"], []),
        ("clogit", ["matched sets", "not estimable"], []),
    ],
)
def test_the_summary_says_what_applies(case, present, absent):
    text = str(fitted(case).summary())
    assert [each for each in present if each not in text] == []
    assert [each for each in absent if each in text] == []


def test_codes_get_a_hint_and_factors_do_not():
    assert "write C(code)" in str(lrstats.logit("y ~ code + smoke", DATA).summary())
    assert "Hint" not in str(lrstats.logit("y ~ C(code) + smoke", DATA).summary())


def test_a_factor_with_many_levels_is_cut_short():
    rows = np.arange(3000)
    fit = lrstats.logit("y ~ C(site)", {"y": rows % 2, "site": rows // 10})
    text = str(fit.summary())
    assert len(text.splitlines()) < 80
    assert "and 279 more of C(site)" in text


@pytest.mark.parametrize(
    ("term", "peer", "lead"),
    [
        ("age", "age", "Each extra unit of age"),
        ("I(age / 10)", "I(age / 10)", "Each extra 10 units of age"),
        ("I(-age)", "age", "Each extra unit of age"),
        ("scale(age)", "I(age / age.std())", f"Each extra {DATA.age.std():.4g} units of age"),
        ("log(dose)", "np.log2(dose)", "Each doubling of dose"),
        ("I(age / dose)", "I(age / dose)", "Each extra unit of age / dose"),
        ("I(age > 50)", "I(age > 50)", "Having (age > 50) = True rather than False"),
        ("smoke", "smoke", "Having smoke = 1 rather than 0"),
        ("day", "np.arange(400)", "Each extra day of day"),
    ],
)
def test_a_transform_is_told_in_the_variables_own_units(term, peer, lead):
    (sentence,) = lrstats.logit(f"y ~ {term}", DATA).interpret()
    other = smf.logit(f"y ~ {peer}", DATA).fit(disp=False)
    assert sentence.startswith(f"{lead} is associated with")
    assert told(sentence) == close(np.exp([other.params.iloc[1], *other.conf_int().iloc[1]]))


@pytest.mark.parametrize("formula", ["C(group, Sum)", "C(group, Poly)", "0 + group"])
def test_the_coding_of_a_factor_changes_no_sentence(formula):
    usual = lrstats.logit("y ~ group + age", DATA).interpret()
    assert lrstats.logit(f"y ~ {formula} + age", DATA).interpret() == usual


def test_a_curve_is_told_between_its_quartiles():
    formula = "y ~ age + I(age**2)"
    (sentence,) = lrstats.logit(formula, DATA).interpret()
    low, high = DATA.age.quantile([0.25, 0.75])
    peer = smf.logit(formula, DATA).fit(disp=False).t_test([[0, high - low, high**2 - low**2]])
    assert f"age at {high:.4g} rather than {low:.4g}" in sentence
    assert told(sentence) == close(np.exp([*peer.effect, *peer.conf_int()[0]]))


def test_an_interaction_is_told_only_by_subgroup():
    sentences = lrstats.logit("y ~ smoke * group", DATA).interpret()
    assert all(each.startswith("Where ") for each in sentences)
    for level, rows in DATA.groupby("group"):
        (sentence,) = (s for s in sentences if s.startswith(f"Where group = {level}, having smoke"))
        (a, b), (c, d) = pd.crosstab(rows.smoke, rows.y).to_numpy()
        assert told(sentence)[:1] == close(a * d / (b * c))


def test_each_model_names_what_the_odds_are_of():
    assert "grade = 2 rather than 0" in fitted("mlogit").interpret()[-1]
    assert "a higher class of grade" in fitted("ologit").interpret()[0]
    assert fitted("clogit").interpret()[0].startswith("Within a matched set")
    assert "log-odds of y = 0" in lrstats.logit("y ~ age", DATA, event=0).interpret()[0]


def test_troubled_terms_get_no_number():
    assert "no estimate for y, because of aliasing" in fitted("aliased").interpret()[1]
    assert "separation leaves no finite estimate" in fitted("separated").interpret()[1]
    with pytest.raises(lrstats.LrstatsError, match="did not converge"):
        fitted("unconverged").interpret()


def test_firth_sentences_have_the_profile_interval():
    fit = fitted("firth")
    expected = fit.odds_ratios().loc["rare"].iloc[:3]
    assert told(fit.interpret()[0]) == close(expected)
    assert "Wald CI" in fit.interpret()[1]


def test_dask_data_read_the_same():
    dd = pytest.importorskip("dask.dataframe")
    formula, data = "y ~ ns(age, df=2) + group", DATA[["y", "age", "group"]]
    streamed = lrstats.logit(formula, dd.from_pandas(data, npartitions=2))
    assert streamed.interpret() == lrstats.logit(formula, data).interpret()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((2.5, 1.2, 5.2), ["2.50", "1.20", "5.20"]),
        ((1.0002, 1.0001, 1.0003), ["1.00020", "1.00010", "1.00030"]),
        ((0.012, 0.00004, 3e7), ["0.012", "4.00e-05", "3.00e+07"]),
    ],
)
def test_rounding_keeps_an_intervals_ends_apart(values, expected):
    assert rounding.ratios(*np.log(values)) == expected


def test_many_interactions_keep_the_summary_narrow():
    data = DATA.rename(columns={"age": "age_at_admission", "dose": "daily_dose_in_mg"})
    fit = lrstats.logit("y ~ (age_at_admission + daily_dose_in_mg + smoke + group)**2", data)
    assert max(map(len, str(fit.summary()).splitlines())) <= 100
