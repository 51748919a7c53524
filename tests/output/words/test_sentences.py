import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from output.kinds_of_fit import fit_of

import lrstats


def told(sentence):
    """The odds ratio and its bounds."""
    found = re.search(r"odds by (\S+) \(95% CI (\S+) to (\S+);", sentence)
    return [float(each) for each in found.groups()]


def close(values):
    return pytest.approx(np.ravel(values), abs=0.0051)


@pytest.mark.parametrize(
    ("term", "peer", "lead"),
    [
        ("age", "age", "Each extra unit of age"),
        ("I(age / 10)", "I(age / 10)", "Each extra 10 units of age"),
        ("I(-age)", "age", "Each extra unit of age"),
        ("scale(age)", "I(age / age.std())", "Each extra {spread:.4g} units of age"),
        ("log(dose)", "np.log2(dose)", "Each doubling of dose"),
        ("I(age / dose)", "I(age / dose)", "Each extra unit of age / dose"),
        ("I(age > 50)", "I(age > 50)", "Having (age > 50) = True rather than False"),
        ("smoke", "smoke", "Having smoke = 1 rather than 0"),
        ("day", "np.arange(400)", "Each extra day of day"),
    ],
)
def test_a_transform_is_told_in_the_variables_own_units(term, peer, lead, patients):
    (sentence,) = lrstats.logit(f"y ~ {term}", patients).interpret()
    other = smf.logit(f"y ~ {peer}", patients).fit(disp=False)
    assert sentence.startswith(lead.format(spread=patients.age.std()) + " is associated with")
    assert told(sentence) == close(np.exp([other.params.iloc[1], *other.conf_int().iloc[1]]))


@pytest.mark.parametrize("formula", ["C(group, Sum)", "C(group, Poly)", "0 + group"])
def test_the_coding_of_a_factor_changes_no_sentence(formula, patients):
    usual = lrstats.logit("y ~ group + age", patients).interpret()
    assert lrstats.logit(f"y ~ {formula} + age", patients).interpret() == usual


def test_a_curve_is_told_between_its_quartiles(patients):
    formula = "y ~ age + I(age**2)"
    (sentence,) = lrstats.logit(formula, patients).interpret()
    low, high = patients.age.quantile([0.25, 0.75])
    peer = smf.logit(formula, patients).fit(disp=False).t_test([[0, high - low, high**2 - low**2]])
    assert f"age at {high:.4g} rather than {low:.4g}" in sentence
    assert told(sentence) == close(np.exp([*peer.effect, *peer.conf_int()[0]]))


def test_an_interaction_is_told_only_by_subgroup(patients):
    sentences = lrstats.logit("y ~ smoke * group", patients).interpret()
    assert all(each.startswith("Where ") for each in sentences)
    for level, rows in patients.groupby("group"):
        (sentence,) = (s for s in sentences if s.startswith(f"Where group = {level}, having smoke"))
        (a, b), (c, d) = pd.crosstab(rows.smoke, rows.y).to_numpy()
        assert told(sentence)[:1] == close(a * d / (b * c))


def test_each_model_names_what_the_odds_are_of(patients):
    assert "grade = 2 rather than 0" in fit_of("mlogit", patients).interpret()[-1]
    assert "a higher class of grade" in fit_of("ologit", patients).interpret()[0]
    assert fit_of("clogit", patients).interpret()[0].startswith("Within a matched set")
    assert "log-odds of y = 0" in lrstats.logit("y ~ age", patients, event=0).interpret()[0]


def test_troubled_terms_get_no_number(patients):
    assert "no estimate for y, because of aliasing" in fit_of("aliased", patients).interpret()[1]
    assert "separation leaves no finite estimate" in fit_of("separated", patients).interpret()[1]
    with pytest.raises(lrstats.LrstatsError, match="did not converge"):
        fit_of("unconverged", patients).interpret()


def test_firth_sentences_have_the_profile_interval(patients):
    fit = fit_of("firth", patients)
    expected = fit.odds_ratios().loc["rare"].iloc[:3]
    assert told(fit.interpret()[0]) == close(expected)
    assert "Wald CI" in fit.interpret()[1]


def test_dask_data_read_the_same(patients):
    dd = pytest.importorskip("dask.dataframe")
    formula, data = "y ~ ns(age, df=2) + group", patients[["y", "age", "group"]]
    streamed = lrstats.logit(formula, dd.from_pandas(data, npartitions=2))
    assert streamed.interpret() == lrstats.logit(formula, data).interpret()


def test_a_number_with_two_codes(ax, patients):
    fit = lrstats.logit("y ~ wing", patients)
    assert "C(wing)" in str(fit.summary())
    assert fit.interpret()[0].startswith("Having wing = 2 rather than 1 ")
    (line,) = fit.plot.effect("wing", ax=ax).lines
    assert list(line.get_xdata()) == list(ax.get_xticks()) == [1, 2]
    assert np.allclose(line.get_ydata(), patients.groupby("wing").y.mean())


def test_a_separated_level_is_told_with_its_rows(patients):
    data = patients.assign(site=patients.site.mask(patients.y[30:].idxmax() == patients.index, "c"))
    with pytest.warns(lrstats.LrstatsWarning):
        told = lrstats.logit("y ~ site", data).interpret()[1]
    assert "not an estimate of size" in told and "associated" not in told
    assert "level c has 1 row and level a has 30 rows" in told


def test_a_comparison_with_an_empty_reference_cell_is_never_told(study):
    with pytest.warns(lrstats.LrstatsWarning, match="Aliased"):
        fit = lrstats.logit("y ~ region * g", study.query("region == 'south' or g != 'b'"))
    (told,) = [s for s in fit.interpret() if "g = b" in s and "south rather than north" in s]
    assert "CI" not in told
    assert fit.odds_ratios_for("region", by="g")["odds_ratio"].isna().tolist() == [
        False,
        True,
        False,
    ]
