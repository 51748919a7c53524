"""Tables, sentences, margins and plots tell the same comparisons, and keep no private text."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import lrstats

RNG, SIZE = np.random.default_rng(0), 300
DATA = pd.DataFrame(
    {
        "y": RNG.integers(2, size=SIZE),
        "x": RNG.normal(size=SIZE),
        "smoke": RNG.integers(2, size=SIZE),
        "grade": RNG.choice(["low", "mid", "top"], SIZE),
        "email": [f"person{k}@a.{'edu' if k % 3 else 'com'}" for k in range(SIZE)],
    }
).assign(gappy=lambda d: d.x.mask(d.index % 5 == 0), edu=lambda d: d.email.str.endswith("edu"))


def test_chosen_comparisons_take_per_and_firths_intervals():
    fit = lrstats.logit("y ~ x + smoke", DATA, firth=True)
    expected = fit.odds_ratios(per={"x": 10})
    for name in ("x", "smoke"):
        found = fit.odds_ratios_for(name, per={"x": 10})
        np.testing.assert_allclose(found[expected.columns].iloc[0], expected.loc[name])


def test_subgroups_without_an_interaction_are_told():
    with pytest.warns(lrstats.LrstatsWarning, match="no interaction"):
        lrstats.logit("y ~ smoke + grade", DATA).odds_ratios_for("smoke", by="grade")


@pytest.mark.parametrize("form", ["# * x", "ifelse(#, x, 0) + x"])
def test_text_is_told_by_its_expression_and_never_saved(form, tmp_path):
    fit = lrstats.logit("y ~ " + form.replace("#", 'email.str.endswith("edu")'), DATA)
    plain = lrstats.logit("y ~ " + form.replace("#", "edu"), DATA)
    np.testing.assert_allclose(fit.margins().std_error, plain.margins().std_error)
    ours, theirs = (lrstats.table(each, crude=True).to_frame() for each in (fit, plain))
    assert ours.to_numpy().tolist() == theirs.to_numpy().tolist()
    fit.save(tmp_path / "model.json")
    assert "person" not in (tmp_path / "model.json").read_text()
    assert lrstats.load(tmp_path / "model.json").interpret() == fit.interpret()


def test_dummies_of_one_text_column_change_together():
    fit = lrstats.logit('y ~ I(grade == "mid") + I(grade == "top")', DATA)
    plain = lrstats.logit("y ~ grade", DATA)
    np.testing.assert_allclose(fit.margins().estimate, plain.margins().estimate)


def test_scores_have_one_odds_ratio():
    fit = lrstats.logit('y ~ grade.map({"low": 1, "mid": 2, "top": 3})', DATA)
    assert len(lrstats.table(fit).to_frame()) == len(fit.interpret()) == 1


def test_a_curve_has_its_tests_alone_and_pooled():
    fit = lrstats.logit("y ~ rcs(x, 4)", DATA)
    expected = fit.anova(test="wald").p_value.iloc[0], fit.nonlinearity_test("x").p_value
    for text in (lrstats.table(fit), fit.summary(), fit.interpret()):
        assert all(f"{p:.3f}" in str(text) for p in expected)
    pooled = lrstats.table(lrstats.pool([fit, fit])).to_frame()["p"].iloc[1:].astype(float)
    np.testing.assert_allclose(pooled, expected, atol=0.005)


def test_a_missing_value_is_compared_with_the_median_whatever_fills_it():
    fills = ("0.5", "gappy.median()")
    fits = [lrstats.logit(f"y ~ gappy.fillna({fill}) + gappy.isna()", DATA) for fill in fills]
    assert fits[0].interpret() == fits[1].interpret()
    assert f"{np.exp(fits[1].params['gappy.isna()[T.True]']):.2f}" in fits[0].interpret()[1]
    assert fits[0].margins().contrast.iloc[-1].startswith("missing - ")


def test_each_curve_keeps_its_own_crude_ratio():
    fits = [lrstats.logit(f"y ~ poly(x, {degree})", DATA) for degree in (2, 5)]
    cells = lrstats.table(*fits, crude=True).to_frame().filter(like="OR").iloc[0]
    assert len(cells) == 4 and cells.iloc[0] == cells.iloc[1] != cells.iloc[2] == cells.iloc[3]


def test_an_effect_plot_draws_adjusted_probabilities():
    fit = lrstats.logit("y ~ x * smoke + grade", DATA)
    lines = fit.plot.effect("x", ax=Figure().subplots()).lines
    expected = fit.adjusted_probabilities("x", lines[0].get_xdata(), by="smoke").estimate
    np.testing.assert_allclose(np.concatenate([line.get_ydata() for line in lines]), expected)


def test_other_codes_in_new_rows_are_told_and_a_mean_is_not(tmp_path):
    lrstats.logit("y ~ smoke + x", DATA).save(tmp_path / "model.json")
    fit = lrstats.load(tmp_path / "model.json")
    for call in (fit.predict, fit.classify, fit.performance):
        with pytest.warns(lrstats.LrstatsWarning, match="smoke beyond 0 and 1"):
            call(DATA.assign(smoke=DATA.smoke + 1))
    assert fit.predict({"smoke": [0.4], "x": [0]}).notna().all()


def test_thresholds_of_one_scale_change_together():
    data = DATA.assign(grade=pd.Categorical(DATA.grade, ["low", "mid", "top"], ordered=True))
    fit = lrstats.logit('y ~ I(grade >= "mid") + I(grade >= "top")', data)
    plain = lrstats.logit("y ~ grade", DATA)
    np.testing.assert_allclose(fit.margins().estimate, plain.margins().estimate)
