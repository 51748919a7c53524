import re

import numpy as np
import pytest
from output.kinds_of_fit import CASES, fit_of

import lrstats


@pytest.mark.parametrize("case", CASES)
def test_every_fit_has_a_summary_that_survives_saving(case, tmp_path, patients):
    fit = fit_of(case, patients)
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
def test_the_summary_says_what_applies(case, present, absent, patients):
    text = str(fit_of(case, patients).summary())
    assert [each for each in present if each not in text] == []
    assert [each for each in absent if each in text] == []


def test_codes_get_a_hint_and_factors_do_not(patients):
    assert "write C(code)" in str(lrstats.logit("y ~ code + smoke", patients).summary())
    assert "Hint" not in str(lrstats.logit("y ~ C(code) + smoke", patients).summary())


def test_a_factor_with_many_levels_is_cut_short():
    rows = np.arange(3000)
    fit = lrstats.logit("y ~ C(site)", {"y": rows % 2, "site": rows // 10})
    text = str(fit.summary())
    assert len(text.splitlines()) < 80
    assert "and 279 more of C(site)" in text


def test_many_interactions_keep_the_summary_narrow(patients):
    data = patients.rename(columns={"age": "age_at_admission", "dose": "daily_dose_in_mg"})
    fit = lrstats.logit("y ~ (age_at_admission + daily_dose_in_mg + smoke + group)**2", data)
    assert max(map(len, str(fit.summary()).splitlines())) <= 100


def test_a_notebook_shows_the_summary_and_whole_counts(patients):
    fit = lrstats.logit("y ~ age", patients)
    assert fit._repr_html_() == fit.summary()._repr_html_()
    assert re.match(r"tp +\d+\n", repr(fit.confusion()))
