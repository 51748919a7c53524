"""Replicate weights against their definition: a whole new analysis with each column of weights."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lrstats
from lrstats import cli

pytestmark = pytest.mark.filterwarnings("ignore:.*matched sets:lrstats.LrstatsWarning")


REPLICATES = [f"rep{k}" for k in range(6)]
SCALES = np.linspace(0.1, 0.6, 6)
DESIGN = {"sampling_weights": "w", "replicate_weights": r"rep\d", "replicate_scale": SCALES}


def with_replicates(data):
    factors = np.random.default_rng(1).choice([0, 1, 2], (len(data), 6))[data.set]
    return data.assign(**dict(zip(REPLICATES, data.w.to_numpy() * factors.T, strict=True)))


@pytest.fixture
def study(simulate):
    return with_replicates(simulate(600))


MODELS = [
    ("logit", "y ~ x + v + g", {}),
    ("logit", "y ~ x * g", {"link": "probit", "offset": "shift", "subpop": "inside"}),
    ("logit", "successes ~ x + g", {"trials": "n", "freq_weights": "copies"}),
    ("logit", "share ~ x + g", {"fractional": True, "link": "cloglog"}),
    ("mlogit", "grade ~ x + g", {}),
    ("ologit", "grade ~ x + g", {"offset": "shift"}),
    ("ologit", "grade ~ x + g", {"unequal": ["g"]}),
    ("clogit", "y ~ x + g + strata(set)", {}),
]


def by_definition(statistic, fit_with):
    full = np.asarray(statistic(fit_with("w")))
    moves = np.array([np.asarray(statistic(fit_with(name))) - full for name in REPLICATES])
    return np.sqrt(SCALES @ moves**2)


@pytest.mark.parametrize(("model", "formula", "keywords"), MODELS)
def test_errors_are_the_scatter_of_refits(model, formula, keywords, study):
    call = getattr(lrstats, model)
    fit = call(formula, study, **keywords, **DESIGN)
    fits = {w: call(formula, study, sampling_weights=w, **keywords) for w in ["w", *REPLICATES]}
    assert fit.df_design == 5
    assert_allclose(fit.bse, by_definition(lambda each: each.params, fits.get), rtol=1e-6)
    if model != "clogit":
        for statistic in (
            lambda each: each.margins(),
            lambda each: each.adjusted_probabilities("x", values=[0.5], by="g"),
        ):
            want = by_definition(lambda each, s=statistic: s(each)["estimate"], fits.get)
            assert_allclose(statistic(fit)["std_error"], want, rtol=1e-5)


def test_risk_ratios_and_the_area_are_computed_in_each_replicate(study):
    fit = lrstats.logit("y ~ x + g", study, **DESIGN)

    def fit_with(name):
        return lrstats.logit("y ~ x + g", study, sampling_weights=name)

    ratios = fit.margins("g", scale="ratio")
    want = by_definition(lambda f: np.log(f.margins("g", scale="ratio")["estimate"]), fit_with)
    assert_allclose(ratios["std_error"] / ratios["estimate"], want, rtol=1e-5)

    other, plain = fit.update(". ~ v"), study.drop(columns=REPLICATES)

    def difference(name):
        rows = plain.assign(w=study[name])
        return fit.performance(rows)["auc"] - other.performance(rows)["auc"]

    want = by_definition(difference, lambda name: name)
    assert_allclose(lrstats.compare_auc(fit, other).std_error, want)
    assert_allclose(fit.performance(), fit.performance(study))
    assert fit.performance().notna().all()


def test_brants_test_has_the_replicates_covariance(study):
    def gap(name):
        fits = (lrstats.logit(f"I(grade <= {k}) ~ x", study, sampling_weights=name) for k in (0, 1))
        return np.diff([each.params["x"] for each in fits])[0]

    test = lrstats.ologit("grade ~ x", study, **DESIGN).proportional_odds_test().loc["x"]
    assert_allclose(test["statistic"], (gap("w") / by_definition(gap, str)) ** 2, rtol=1e-5)
    assert test["df_denominator"] == 5


def test_a_wild_replicate_and_a_wide_model_are_fitted_too(simulate):
    data = (
        with_replicates(simulate(2000))
        .eval("rep0 = w * exp(3 * (2 * y - 1) + x)")
        .eval("many = set % 45")
    )
    for formula in ("y ~ x + v", "y ~ x + C(many)"):
        data[REPLICATES[1:]] += 1
        fits = {w: lrstats.logit(formula, data, sampling_weights=w) for w in ["w", *REPLICATES]}
        want = by_definition(lambda each: each.params, fits.get)
        assert_allclose(lrstats.logit(formula, data, **DESIGN).bse, want, rtol=1e-6)


@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
def test_separated_rows_leave_the_other_errors(study):
    data = study.assign(y=study.y.mask(study.g == "c", 1))
    fit, rest = (lrstats.logit("y ~ x + g", d, **DESIGN) for d in (data, data[data.g != "c"]))
    assert_allclose(fit.bse[rest.bse.index], rest.bse, rtol=1e-6)


def test_every_way_in_and_out(tmp_path, capsys, reloaded, study):
    fit = lrstats.logit("y ~ x + g", study, **DESIGN)
    streamed = lrstats.logit("y ~ x + g", dd.from_pandas(study, npartitions=3), **DESIGN)
    for statistic in (
        lambda f: f.tidy(),
        lambda f: f.margins()["std_error"],
        lrstats.Fit.performance,
    ):
        assert_allclose(statistic(streamed), statistic(fit), rtol=1e-6, atol=1e-12)
    assert str(reloaded(fit).summary()) == str(fit.summary())
    assert "from 6 replicate weights" in str(fit.summary())
    alone = lrstats.logit("y ~ x", study, **DESIGN)
    assert_allclose(fit.update(". ~ . - g").bse, alone.bse)
    assert_allclose(fit.crude().loc["x"], alone.odds_ratios().loc["x"])
    assert_allclose(lrstats.pool([fit, fit]).margins()["std_error"], fit.margins()["std_error"])
    study.to_csv(path := tmp_path / "people.csv", index=False)
    flags = ["--sampling-weights", "w", "--replicate-weights", r"rep\d", "--replicate-scale"]
    assert cli.main(["fit", str(path), "y ~ x + g", *flags, ",".join(map(str, SCALES))]) == 0
    assert str(fit.summary()) in capsys.readouterr().out
    for refused in (fit.optimism, fit.cross_validate):
        with pytest.raises(lrstats.LrstatsError, match="sampling units whole"):
            refused()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rep3": lambda d: d.rep3.mask(d.index == 7, -2)}, "'rep3' .* -2 in row 107"),
        ({"rep3": lambda d: d.rep3.mask(d.index == 7, np.inf)}, "'rep3' .* inf in row 107"),
        ({"w": lambda d: d.w.mask(d.index == 7, 0)}, "in row 107. The sampling weight is 0"),
        ({"rep2": "none"}, "'rep2' cannot be a weight"),
        ({"rep4": 0}, "'rep4' is 0 in every fitted row"),
        ({"rep4": lambda d: d.w * (d.g != "a")}, "'rep4' has no finite estimate"),
        ({"rep4": lambda d: d.w * ((d.g != "a") | d.y)}, "'rep4' has no finite estimate"),
        (
            {name: lambda d, name=name: d[name] / d.w for name in REPLICATES},
            "look like multipliers",
        ),
    ],
)
def test_impossible_weights_are_named(change, message, study):
    data = study.assign(**change).set_index(pd.RangeIndex(100, 700))
    with pytest.raises(lrstats.DataError, match=message):
        lrstats.logit("y ~ x + g", data, **DESIGN)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replicate_weights": r"rep\d|w"}, "includes 'w'"),
        ({"replicate_weights": ["rep1", "rep1"]}, "includes 'rep1'"),
        ({"replicate_weights": "rep("}, "not a valid regular expression"),
        ({"replicate_weights": None}, "is for replicate_weights="),
        ({"replicate_scale": -1}, "a positive number"),
        ({"replicate_scale": "fay"}, "'jackknife'"),
        ({"cluster": "set"}, "Leave out cluster="),
        ({"penalty": "lasso"}, "penalty= cannot go with replicate_weights="),
    ],
)
def test_impossible_keywords_are_named(change, message, study):
    with pytest.raises(lrstats.LrstatsError, match=message):
        lrstats.logit("y ~ x", study, **DESIGN | change)


def test_replicates_that_do_not_vary_are_told_of(study):
    with pytest.warns(lrstats.LrstatsWarning, match="every replicate gives the same"):
        lrstats.logit("y ~ x", study.assign(**dict.fromkeys(REPLICATES, study.w)), **DESIGN)


def test_blank_replicates_and_wrong_scales_are_named(study):
    with pytest.raises(lrstats.DataError, match="fill in 0"):
        lrstats.logit("y ~ x", study.assign(rep2=np.nan), **DESIGN)
    with pytest.raises(lrstats.LrstatsError, match="cannot be '4/80'"):
        lrstats.logit("y ~ x", study, **DESIGN | {"replicate_scale": "4/80"})
