"""Every statistic meets every option and model: two ways to say one thing give one answer."""

import numpy as np
import pandas as pd
import pytest
from statistics_grid import OUTCOMES, STATISTICS, differing, fitted, results, simulated

DATA = simulated()
TERMS = "x + z + I(z^2) + b + g"
BY_ROW = ("predict own rows", "residuals", "influence", "optimism")
EXPANDED = DATA.loc[DATA.index.repeat(DATA.copies)]
SURVEY = {"sampling_weights": "weight", "cluster": "unit", "strata": "stratum"}
OPTIONS = {
    "plain": {},
    "offset": {"offset": "shift"},
    "HC1": {"cov_type": "HC1"},
    "cluster": {"cluster": "unit"},
    "sampling": {"sampling_weights": "weight"},
    "survey": SURVEY | {"subpop": "inside"},
    "firth": {"firth": True},
}
GRID = [(m, o) for m in OUTCOMES for o in OPTIONS if o != "firth" or m == "logit"]
every_model = pytest.mark.parametrize("model", OUTCOMES)


def assert_same(first, second, without=()):
    assert differing(results(first, without), results(second, without)) == []


def refused(fit):
    return {name for name, table in results(fit).items() if table is None}


def starting(*prefixes):
    return {name for name in STATISTICS if name.startswith(prefixes)}


@pytest.mark.parametrize(("model", "option"), GRID)
def test_counts_aliasing_and_gaps_change_nothing_and_only_the_meaningless_is_refused(model, option):
    gaps = DATA.head(6).assign(x=np.nan)
    awkward = pd.concat([DATA, gaps], ignore_index=True).assign(twin=lambda d: 2 * d.x)
    keywords = OPTIONS[option]
    counted = results(fitted(model, f"{TERMS} + twin", awkward, freq_weights="copies", **keywords))
    assert differing(counted, results(fitted(model, TERMS, EXPANDED, **keywords), BY_ROW)) == []

    expected = set() if model == "ologit" else {"proportional_odds_test"}
    if model != "logit":
        expected |= starting("residuals", "influence", "hosmer", "optimism")
        expected |= {"net_benefit", "compare_auc"}
    if model == "clogit":
        expected |= starting("performance", "confusion")
        expected |= {"margins", "risk ratios", "adjusted_probabilities", "classify"}
        expected |= {"predict", "predict own rows"}
    if option in ("HC1", "cluster", "sampling", "survey"):
        expected |= {"llr_pvalue", "profile", "compare"}
        expected |= {name for name in STATISTICS if name.endswith((" lr", " score"))}
    if option in ("cluster", "sampling", "survey"):
        expected |= {"hosmer_lemeshow"}
    if option in ("sampling", "survey"):
        expected |= {"aic", "bic", "llr"}
    if option == "firth":
        expected |= {"compare"} | {name for name in STATISTICS if name.endswith(" score")}
    assert {name for name, table in counted.items() if table is None} == expected


@every_model
def test_the_scale_of_sampling_weights_changes_nothing(model):
    rescaled = DATA.assign(weight=DATA.weight * 1000)
    assert_same(fitted(model, TERMS, DATA, **SURVEY), fitted(model, TERMS, rescaled, **SURVEY))


@every_model
def test_a_subpopulation_without_a_design_is_a_subset(model):
    part, subset = (
        fitted(model, TERMS, DATA, subpop="inside"),
        fitted(model, TERMS, DATA[DATA.inside]),
    )
    assert_same(part, subset, ["performance new"])  # subpop= selects among new rows too


@pytest.mark.parametrize("option", ["plain", "offset", "cluster", "survey", "firth"])
def test_trials_equal_a_row_for_each_trial(option):
    rows = DATA.loc[DATA.index.repeat(DATA.n)]
    rows = rows.assign(k=(rows.groupby(level=0).cumcount() < rows.k).astype(int))
    # As in R, these take a row as the unit.
    by_unit = ("deviance", "null_d", "llf", "llnull", "aic", "bic", "nobs", "df_resid", "pool")
    without = (*BY_ROW, *by_unit, "compare", "classify", "odds_ratios_for q", "performance new")
    counted = fitted("logit", TERMS, DATA, "k", trials="n", **OPTIONS[option])
    assert_same(counted, fitted("logit", TERMS, rows, "k", **OPTIONS[option]), without)


@pytest.mark.parametrize("model", ["logit", "mlogit"])
def test_a_factor_can_stand_in_for_the_intercept(model):
    by_coding = ("params", "bse", "pvalues", "null", "llnull", "llr", "df_model", "pseudo", "pool")
    without = (*by_coding, "profile", "anova", "crude", "update", "vif")
    assert_same(fitted(model, f"0 + {TERMS}", DATA), fitted(model, TERMS, DATA), without)


@pytest.mark.parametrize("model", ["mlogit", "ologit"])
@pytest.mark.parametrize("option", ["offset", "survey"])
def test_two_classes_equal_logit(model, option):
    ours, binary = (fitted(each, TERMS, DATA, "y", **OPTIONS[option]) for each in (model, "logit"))
    shared = ("deviance", "null", "ll", "aic", "bic", "df_", "cost", "anova", "wald", "nonlin")
    others = STATISTICS.keys() - starting(*shared, "classify", "vif")
    assert_same(ours, binary, others)
    effects = ours.margins().query("outcome == 1").drop(columns="outcome").reset_index(drop=True)
    pd.testing.assert_frame_equal(effects, binary.margins(), rtol=1e-5)
    np.testing.assert_allclose(ours.predict(interval=True)[1], binary.predict(interval=True), 1e-6)


@every_model
def test_a_separated_level_leaves_the_rest_as_without_its_rows(model):
    rare = DATA.head(12).assign(g="d", y=0, m="bus", o=0, matched=lambda d: d.index * 2)
    fit = fitted(model, TERMS, pd.concat([DATA, rare], ignore_index=True))
    reduced = fitted(model, TERMS, DATA)
    assert fit.separated
    assert refused(fit) - refused(reduced) <= {"optimism", "pool", "proportional_odds_test"}
    kept = ("params", "bse", "pvalues", "deviance", "profile", "wald", "contrast", "nonlin")
    others = STATISTICS.keys() - starting(*kept, "odds_ratios_for n")
    assert_same(fit, reduced, others)
    for test in ("lr", "score"):
        ours, theirs = (each.anova(test=test).drop("g") for each in (fit, reduced))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
def test_collapsed_cells_equal_counts(model):
    whole = DATA.assign(x=DATA.x.round().clip(-1, 1), z=DATA.z.round().clip(2, 4), copies=40)
    many = fitted(model, TERMS, whole.loc[whole.index.repeat(40)])
    assert many._model.sample.sums is not many._model.sample.batches
    assert_same(many, fitted(model, TERMS, whole, freq_weights="copies"), BY_ROW)


@pytest.mark.parametrize(("model", "option"), [("logit", "survey"), ("ologit", "offset")])
def test_many_batches_equal_one(model, option):
    dask = pytest.importorskip("dask.dataframe")
    parts = fitted(model, TERMS, dask.from_pandas(DATA, npartitions=3), **OPTIONS[option])
    slow = ("optimism", "anova 1", "anova 3", "profile", "crude")
    assert_same(parts, fitted(model, TERMS, DATA, **OPTIONS[option]), slow)
