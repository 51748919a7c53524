"""A labelled column answers to its codes and to its labels, in the fit and in new rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lrstats
from lrstats import DataError, LrstatsError

pytest.importorskip("pyreadstat")


@pytest.fixture
def codes(typed):
    return pd.DataFrame(
        {
            "y": typed.y,
            "x": typed.x,
            "sex": typed.b + 1,
            "health": typed.k,
            "ill": typed.y + 1,
            "inside": (typed.z > 2).astype(int),
        }
    )


LABELS = {
    "y": {0: "Well", 1: "Admitted"},
    "sex": {1: "Male", 2: "Female"},
    "health": {1: "Poor", 2: "Fair", 3: "Good", 4: "Excellent"},
    "ill": {1: "No", 2: "Yes"},
    "inside": {0: "Rural", 1: "City"},
}


@pytest.fixture
def text(codes):
    return codes.assign(**{name: codes[name].map(labels) for name, labels in LABELS.items()})


def written(folder, data, labels=LABELS):
    data.to_stata(folder / "data.dta", write_index=False, value_labels=labels)
    return folder / "data.dta"


@pytest.fixture
def stata(tmp_path_factory, codes):
    return written(tmp_path_factory.mktemp("labelled"), codes)


@pytest.mark.parametrize(
    ("terms", "by_codes"),
    [
        ("sex + health", "C(sex) + C(health)"),
        ("I(sex == 'Male')", "I(sex == 1)"),
        ("I(health >= 'Good')", "I(health >= 3)"),
        ("health.isin(['Poor', 3])", "health.isin([1, 3])"),
        ("ifelse(health == 2, NA, health)", "C(ifelse(health == 2, NA, health))"),
        ("relevel(health, ref=3)", "C(health, Treatment(3))"),
        ("C(health, Treatment('Fair'))", "C(health, Treatment(2))"),
        ("sex.map({'Male': 0, 'Female': 5})", "sex.map({1: 0, 2: 5})"),
        *(
            (terms, terms)
            for terms in (
                *("I(sex == 1)", "I(2 != sex)", "I(health %in% 2:3)", "I(health >= 3)"),
                *("I(health - 1) + I(x * sex)", "as.numeric(health)", "health.astype(float)"),
                *("C(health, Treatment(2))", "C(health, Sum(2))", "C(health, levels=[4, 2, 1, 3])"),
                *("factor(sex, 1:2, c('m', 'f'))", "health.between(2, 3)", "I(health > sex)"),
                *("sex.map({1: 0, 2: 5})", "poly(health, 2)", "cut(health, c(0, 2, 4))"),
                *("ifelse(sex == 2, health, 0)", "interaction(sex, inside)", "x + offset(sex)"),
            )
        ),
    ],
)
def test_same_as_with_plain_codes_however_new_rows_come(
    terms, by_codes, stata, tmp_path, codes, text
):
    fit, plain = lrstats.logit(f"y ~ {terms}", stata), lrstats.logit(f"y ~ {by_codes}", codes)
    assert_allclose(fit.params, plain.params, atol=1e-9)
    fit.save(tmp_path / "model.json")
    loaded = lrstats.load(tmp_path / "model.json")
    for new in (stata, codes, text):
        assert_allclose(loaded.predict(new), plain.predict(codes))
    assert_allclose(fit.predict(codes[:1]), plain.predict(codes[:1]))


@pytest.mark.parametrize("terms", ["C(health)", "health", "I(sex == 1)", "I(health %in% 1:2)"])
def test_a_fit_to_codes_takes_a_labelled_file_and_refuses_text(terms, stata, codes, text):
    fit = lrstats.logit(f"y ~ x + {terms}", codes)
    assert_allclose(fit.predict(stata), fit.predict())
    assert fit.performance(stata).equals(fit.performance(codes))
    with pytest.raises(LrstatsError, match=r"sex|health"):
        fit.predict(text)


def test_labels_decide_where_a_new_file_numbers_them_differently(stata, tmp_path, codes):
    fit = lrstats.logit("y ~ sex + x:I(sex == 1)", stata)
    turned = written(tmp_path, codes.assign(sex=3 - codes.sex), {"sex": {1: "Female", 2: "Male"}})
    assert_allclose(fit.predict(turned), fit.predict())
    translated = written(tmp_path, codes, {"sex": {1: "Homme", 2: "Femme"}})
    with pytest.raises(LrstatsError, match="Homme"):
        lrstats.logit("y ~ I(sex == 'Male')", stata).predict(translated)


@pytest.mark.parametrize(
    ("outcome", "keywords"), [("y", {}), ("ill", {}), ("ill", {"event": 2}), ("I(ill == 2)", {})]
)
def test_outcomes(outcome, keywords, stata, codes, text):
    fit, plain = lrstats.logit(f"{outcome} ~ x", stata, **keywords), lrstats.logit("y ~ x", codes)
    assert_allclose(fit.params, plain.params)
    for new in (stata, codes, text):
        assert fit.performance(new).equals(fit.performance(stata))


def test_an_outcome_in_other_codes_is_refused(stata, codes):
    with pytest.raises(DataError, match="Code it the same way"):
        lrstats.logit("ill ~ x", stata).performance(codes.assign(ill=codes.y))


def test_labels_that_contradict_0_and_1_need_an_event(tmp_path, codes):
    with pytest.raises(DataError, match="event="):
        lrstats.logit("y ~ x", written(tmp_path, codes, labels={"y": {0: "Yes", 1: "No"}}))


@pytest.mark.parametrize(
    ("model", "formula", "keywords"),
    [
        (lrstats.ologit, "health ~ x", {}),
        (lrstats.ologit, "health ~ x", {"order": [4, 2, 3, 1]}),
        (lrstats.mlogit, "health ~ x", {"reference": 3}),
        (lrstats.logit, "y ~ x", {"subpop": "inside", "sampling_weights": "sex"}),
        (lrstats.logit, "y ~ x", {"freq_weights": "health"}),
        (lrstats.logit, "y ~ x", {"trials": "health"}),
    ],
)
def test_keywords_take_codes(model, formula, keywords, stata, codes):
    found, expected = (model(formula, data, **keywords) for data in (stata, codes))
    assert_allclose(found.params, expected.params)


def test_margins_of_a_scale_cut_at_a_code(stata, codes):
    fit = lrstats.logit("y ~ I(health >= 3)", stata)
    risk = codes.y.groupby(codes.health >= 3).mean()
    assert_allclose(fit.margins().estimate.iloc[-1], np.diff(risk)[0])


def test_a_code_that_is_no_level_is_refused(stata):
    with pytest.raises(LrstatsError, match=r"'Male' \(1\) and 'Female' \(2\)"):
        lrstats.logit("y ~ I(sex == 0)", stata)
