"""Tables, sentences, margins and plots tell the same comparisons, and keep no private text."""

import numpy as np
import pandas as pd
import pytest

import lrstats


@pytest.fixture
def study(study):
    edu = study.index % 3 > 0
    return study.assign(
        grade=study.g.map({"a": "low", "b": "mid", "c": "top"}),
        email=[f"person{k}@a.{'edu' if each else 'com'}" for k, each in enumerate(edu)],
        edu=edu,
        gappy=study.x.mask(study.index % 5 == 0),
    )


def test_chosen_comparisons_take_per_and_firths_intervals(study):
    fit = lrstats.logit("y ~ x + b", study, firth=True)
    expected = fit.odds_ratios(per={"x": 10})
    for name in ("x", "b"):
        found = fit.odds_ratios_for(name, per={"x": 10})
        np.testing.assert_allclose(found[expected.columns].iloc[0], expected.loc[name])


def test_subgroups_without_an_interaction_are_told(study):
    with pytest.warns(lrstats.LrstatsWarning, match="no interaction"):
        lrstats.logit("y ~ b + grade", study).odds_ratios_for("b", by="grade")


@pytest.mark.parametrize("form", ["# * x", "ifelse(#, x, 0) + x"])
def test_text_is_told_by_its_expression_and_never_saved(form, tmp_path, study):
    fit = lrstats.logit("y ~ " + form.replace("#", 'email.str.endswith("edu")'), study)
    plain = lrstats.logit("y ~ " + form.replace("#", "edu"), study)
    np.testing.assert_allclose(fit.margins().std_error, plain.margins().std_error)
    ours, theirs = (lrstats.table(each, crude=True).to_frame() for each in (fit, plain))
    assert ours.to_numpy().tolist() == theirs.to_numpy().tolist()
    fit.save(tmp_path / "model.json")
    assert "person" not in (tmp_path / "model.json").read_text()
    assert lrstats.load(tmp_path / "model.json").interpret() == fit.interpret()


def test_dummies_of_one_text_column_change_together(study):
    fit = lrstats.logit('y ~ I(grade == "mid") + I(grade == "top")', study)
    plain = lrstats.logit("y ~ grade", study)
    np.testing.assert_allclose(fit.margins().estimate, plain.margins().estimate)


def test_scores_have_one_odds_ratio(study):
    fit = lrstats.logit('y ~ grade.map({"low": 1, "mid": 2, "top": 3})', study)
    assert len(lrstats.table(fit).to_frame()) == len(fit.interpret()) == 1


def test_a_curve_has_its_tests_alone_and_pooled(study):
    fit = lrstats.logit("y ~ rcs(noise, 4)", study)
    expected = fit.anova(test="wald").p_value.iloc[0], fit.nonlinearity_test("noise").p_value
    for text in (lrstats.table(fit), fit.summary(), fit.interpret()):
        assert all(f"{p:.3f}" in str(text) for p in expected)
    pooled = lrstats.table(lrstats.pool([fit, fit])).to_frame()["p"].iloc[1:].astype(float)
    np.testing.assert_allclose(pooled, expected, atol=0.005)


def test_a_missing_value_is_compared_with_the_median_whatever_fills_it(study):
    fills = ("0.5", "gappy.median()")
    fits = [lrstats.logit(f"y ~ gappy.fillna({fill}) + gappy.isna()", study) for fill in fills]
    assert fits[0].interpret() == fits[1].interpret()
    assert f"{np.exp(fits[1].params['gappy.isna()[T.True]']):.2f}" in fits[0].interpret()[1]
    assert fits[0].margins().contrast.iloc[-1].startswith("missing - ")


def test_each_curve_keeps_its_own_crude_ratio(study):
    fits = [lrstats.logit(f"y ~ poly(x, {degree})", study) for degree in (2, 5)]
    cells = lrstats.table(*fits, crude=True).to_frame().filter(like="OR").iloc[0]
    assert len(cells) == 4 and cells.iloc[0] == cells.iloc[1] != cells.iloc[2] == cells.iloc[3]


def test_an_effect_plot_draws_adjusted_probabilities(ax, study):
    fit = lrstats.logit("y ~ x * b + grade", study)
    lines = fit.plot.effect("x", ax=ax).lines
    expected = fit.adjusted_probabilities("x", lines[0].get_xdata(), by="b").estimate
    np.testing.assert_allclose(np.concatenate([line.get_ydata() for line in lines]), expected)


def test_other_codes_in_new_rows_are_told_and_a_mean_is_not(tmp_path, study):
    lrstats.logit("y ~ b + x", study).save(tmp_path / "model.json")
    fit = lrstats.load(tmp_path / "model.json")
    for call in (fit.predict, fit.classify, fit.performance):
        with pytest.warns(lrstats.LrstatsWarning, match="b beyond 0 and 1"):
            call(study.assign(b=study.b + 1))
    assert fit.predict({"b": [0.4], "x": [0]}).notna().all()


def test_thresholds_of_one_scale_change_together(study):
    data = study.assign(grade=pd.Categorical(study.grade, ["low", "mid", "top"], ordered=True))
    fit = lrstats.logit('y ~ I(grade >= "mid") + I(grade >= "top")', data)
    plain = lrstats.logit("y ~ grade", study)
    np.testing.assert_allclose(fit.margins().estimate, plain.margins().estimate)
