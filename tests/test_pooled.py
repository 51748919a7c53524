import numpy as np
import pandas as pd
import pytest
from imputation.pooling import pooled
from numpy.testing import assert_allclose
from scipy.special import logit

import lrstats

FORMULA = "y ~ x + z + g"
NEW = pd.DataFrame({"x": [0.3, -1, np.nan], "z": [0, 1, 2], "g": ["a", "c", "b"], "site": 1})
MICE = [  # from mice.R
    [0.390567764, 2, 49.171266432, 0.678753026],
    [1.325690059, 1, 6.996931191, 0.287393924],
    [0.995047987, 2, 43.738501249, 0.377919238],
]
KINDS = {
    "logit": (lrstats.logit, "y", {}),
    "probit": (lrstats.logit, "y", {"link": "probit"}),
    "clusters": (lrstats.logit, "y", {"cluster": "site"}),
    "survey": (lrstats.logit, "y", {"sampling_weights": "w", "strata": "site"}),
    "gee": (lrstats.logit, "y", {"cluster": "site", "correlation": "exchangeable"}),
    "mlogit": (lrstats.mlogit, "grade", {}),
    "ologit": (lrstats.ologit, "grade", {}),
    "unequal": (lrstats.ologit, "grade", {"unequal": ["z"]}),
}


def hand_made_copies(count, rows=120):
    """By a rule that mice.R repeats, so that they do not rest on impute()."""
    i = np.arange(1, rows + 1)
    z, y = np.cos(2 * i), (np.sin(i) + np.cos(2 * i) / 2 + 2 * np.sin(i * i) > 0) * 1
    for k in range(1, count + 1):
        x = np.where(i % 3 == 0, np.sin(i * k * 7), np.sin(i))
        g = np.where(i % 4 == 0, (i * k // 8) % 3, (i // 5) % 3)
        yield pd.DataFrame({"y": y, "x": x, "z": z, "g": np.array(["a", "b", "c"])[g]})


def test_d1_is_that_of_mice():
    found = pooled(FORMULA, hand_made_copies(6))
    tests = [found.wald_test(each) for each in ("g[T.b], g[T.c]", "x", "x, z")]
    ours = [[t.statistic, t.df, t.df_denominator, t.p_value] for t in tests]
    assert_allclose(ours, MICE, rtol=1e-6)
    table = found.anova()[["statistic", "df", "df_denominator", "p_value"]]
    assert_allclose(table.loc[["g", "x"]], MICE[:2], rtol=1e-6)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_few_copies_give_a_test_near_that_of_the_interval(count):
    found = pooled(FORMULA, hand_made_copies(count))
    assert found.wald_test("x").p_value == pytest.approx(found.pvalues["x"])


@pytest.mark.parametrize("kind", KINDS)
def test_equal_copies_give_the_fits_own_estimates_and_tests(kind, study):
    function, outcome, keywords = KINDS[kind]
    fit = function(f"{outcome} ~ x * g + z", study, **keywords)
    same = lrstats.pool([fit] * 6)
    assert_allclose(same.cov_params(), fit.cov_params(), atol=1e-12)
    for ask in (
        lambda f: f.margins(),
        lambda f: f.margins("g", scale="ratio", pairwise=True),
        lambda f: f.adjusted_probabilities("x", by="g"),
    ):
        columns = ["estimate", "std_error"]
        assert_allclose(ask(same)[columns], ask(fit)[columns], rtol=1e-8)
    for new in (NEW, None):
        pd.testing.assert_frame_equal(
            same.predict(new, interval=True), fit.predict(new, interval=True), rtol=0.1
        )
        assert_allclose(same.predict(new), fit.predict(new), rtol=1e-9)
    for type in (1, 2, 3):
        ours, own = same.anova(type), fit.anova(type, "wald")
        scale = 1 if "df_denominator" in own else own["df"]  # Hotelling's F, or chi-square
        assert_allclose(ours["statistic"], own["statistic"] / scale, rtol=1e-7)
        if "df_denominator" in own:
            assert (ours["df_denominator"] < own["df_denominator"]).all()


def test_a_prediction_is_a_contrast_and_crude_ratios_are_those_of_one_term():
    copies = list(hand_made_copies(4))
    found, ends = pooled(FORMULA, copies), ["estimate", "lower", "upper"]
    ratio = found.contrast("Intercept + 0.3 * x")[["odds_ratio", "lower", "upper"]]
    assert_allclose(logit(found.predict(NEW, interval=True)[ends].head(1)), np.log(ratio))
    alone = pooled("y ~ x", copies).odds_ratios().loc["x"]
    assert_allclose(found.crude().loc["x"], alone, rtol=1e-2)  # the df start from the whole model


def test_what_has_no_errors_or_no_odds_is_refused():
    copies = list(hand_made_copies(2))
    with pytest.raises(lrstats.LrstatsError, match="penalised"):
        pooled(FORMULA, copies, penalty="ridge", strength=0.1)
    with pytest.raises(lrstats.LrstatsError, match="logit link"):
        pooled(FORMULA, copies, link="probit").odds_ratios_for("g")
    with pytest.raises(lrstats.LrstatsError, match="D1"):
        pooled(FORMULA, copies).anova(test="lr")


def test_fits_with_random_effects_are_pooled(study):
    data = study
    data["y"] = data["y"].mask((data["site"] < 4) & (data["z"] > -0.5), 1)
    fit = lrstats.logit("y ~ x + g + (1 | site)", data)
    same = lrstats.pool([fit] * 6)
    assert_allclose(same.predict(NEW), fit.predict(NEW))
    for ask in (
        lambda f: f.predict(NEW, interval=True, random="average"),
        lambda f: f.adjusted_probabilities("g")[["estimate", "lower", "upper"]],
    ):
        assert_allclose(ask(same), ask(fit), rtol=0.05)
    assert_allclose(same.anova().loc["x", "statistic"], fit.zvalues["x"] ** 2)


def test_pool_takes_copies_and_refuses_other_rows(new_rows, study):
    def fit(data):
        return lrstats.logit("y ~ x + v", data)

    data, other = study, new_rows
    copy = data.assign(x=data["x"].where(data.index % 3 > 0, other["x"]))
    for same in (copy, copy.sample(frac=1, random_state=0)):
        assert lrstats.pool([fit(data), fit(same)]).params.notna().all()
    with pytest.raises(lrstats.LrstatsError, match="300 and 299 rows"):
        lrstats.pool([fit(data), fit(copy[1:])])
    with pytest.raises(lrstats.LrstatsError, match="separate samples"):
        lrstats.pool([fit(data), fit(other)])


def test_pool_follows_rubin_and_barnard(fitted, simulate, study):
    fits = [
        fitted("logit", "x", study.assign(x=study.x + simulate(seed=s).x / 2)) for s in range(5, 9)
    ]
    within = np.mean([fit.bse["x"] ** 2 for fit in fits])
    between = np.var([fit.params["x"] for fit in fits], ddof=1)
    increase, total = 1.25 * between / within, within + 1.25 * between
    old, observed = 3 * (1 + 1 / increase) ** 2, 299 / 301 * 298 * within / total
    df = old * observed / (old + observed)
    expected = [np.sqrt(total), df, (increase + 2 / (df + 3)) / (increase + 1)]
    found = lrstats.pool(fits).tidy().loc["x", ["std_error", "df", "fmi"]]
    np.testing.assert_allclose(found, expected)


def test_fits_of_other_outcomes_or_keywords_are_not_pooled(fitted):
    with pytest.raises(lrstats.LrstatsError, match="same outcome"):
        lrstats.pool([fitted("logit", "x + g + b"), fitted("logit", "x + g + b", outcome="inside")])
    with pytest.raises(lrstats.LrstatsError, match="same outcome"):
        lrstats.pool([fitted("logit", "x"), fitted("logit", "x", outcome="b")])
    with pytest.raises(lrstats.LrstatsError, match="keywords"):
        lrstats.pool([fitted("logit", "x"), fitted("logit", "x", firth=True)])


def test_a_pool_points_to_its_fits_for_what_it_lacks(study):
    pooled = lrstats.pool([lrstats.logit("y ~ x", study)] * 2)
    with pytest.raises(lrstats.LrstatsError, match=r"\.fits"):
        pooled.save("pool.json")
