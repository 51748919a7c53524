"""Every statistic meets every option and model: two ways to say one thing give one answer."""

import numpy as np
import pandas as pd
import pytest
from statistics_grid import NAMES, differing, results

TERMS = "x + z + I(z^2) + b + g"
BY_ROW = ("predict own rows", "residuals", "influence", "optimism")
SURVEY = {"sampling_weights": "w", "cluster": "unit", "strata": "stratum"}
OPTIONS = {
    "plain": {},
    "offset": {"offset": "shift"},
    "HC1": {"cov_type": "HC1"},
    "cluster": {"cluster": "unit"},
    "sampling": {"sampling_weights": "w"},
    "survey": SURVEY | {"subpop": "inside"},
    "firth": {"firth": True},
}
MODELS = ("logit", "mlogit", "ologit", "clogit")
GRID = [(m, o) for m in MODELS for o in OPTIONS if o != "firth" or m == "logit"]
every_model = pytest.mark.parametrize("model", MODELS)


@pytest.fixture
def assert_same(new_rows):
    def assert_same(first, second, without=()):
        assert (
            differing(results(first, new_rows, without), results(second, new_rows, without)) == []
        )

    return assert_same


@pytest.fixture
def refused(new_rows):
    def refused(fit):
        return {name for name, table in results(fit, new_rows).items() if table is None}

    return refused


def starting(*prefixes):
    return {name for name in NAMES if name.startswith(prefixes)}


@pytest.mark.parametrize(("model", "option"), GRID)
def test_counts_aliasing_and_gaps_change_nothing_and_only_the_meaningless_is_refused(
    model, option, fitted, new_rows, study
):
    gaps = study.head(6).assign(x=np.nan)
    awkward = pd.concat([study, gaps], ignore_index=True)
    keywords, expanded = OPTIONS[option], study.loc[study.index.repeat(study.copies)]
    counted = results(
        fitted(model, f"{TERMS} + twin", awkward, freq_weights="copies", **keywords), new_rows
    )
    assert (
        differing(counted, results(fitted(model, TERMS, expanded, **keywords), new_rows, BY_ROW))
        == []
    )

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
        expected |= {name for name in NAMES if name.endswith((" lr", " score"))}
    if option in ("cluster", "sampling", "survey"):
        expected |= {"hosmer_lemeshow"}
    if option in ("sampling", "survey"):
        expected |= {"aic", "bic", "llr"}
    if option == "firth":
        expected |= {"compare"} | {name for name in NAMES if name.endswith(" score")}
    assert {name for name, table in counted.items() if table is None} == expected


@every_model
def test_the_scale_of_sampling_weights_changes_nothing(model, assert_same, fitted, study):
    rescaled = study.assign(w=study.w * 1000)
    assert_same(fitted(model, TERMS, study, **SURVEY), fitted(model, TERMS, rescaled, **SURVEY))


@every_model
def test_a_subpopulation_without_a_design_is_a_subset(model, assert_same, fitted, study):
    part, subset = (
        fitted(model, TERMS, study, subpop="inside"),
        fitted(model, TERMS, study[study.inside]),
    )
    assert_same(part, subset, ["performance new"])  # subpop= selects among new rows too


@pytest.mark.parametrize("option", ["plain", "offset", "cluster", "survey", "firth"])
def test_trials_equal_a_row_for_each_trial(option, assert_same, fitted, study):
    rows = study.loc[study.index.repeat(study.n)]
    rows = rows.assign(successes=(rows.groupby(level=0).cumcount() < rows.successes).astype(int))
    # As in R, these take a row as the unit.
    by_unit = ("deviance", "null_d", "llf", "llnull", "aic", "bic", "nobs", "df_resid", "pool")
    without = (*BY_ROW, *by_unit, "compare", "classify", "odds_ratios_for q", "performance new")
    counted = fitted("logit", TERMS, study, "successes", trials="n", **OPTIONS[option])
    assert_same(counted, fitted("logit", TERMS, rows, "successes", **OPTIONS[option]), without)


@pytest.mark.parametrize("model", ["logit", "mlogit"])
def test_a_factor_can_stand_in_for_the_intercept(model, assert_same, fitted, study):
    by_coding = ("params", "bse", "pvalues", "null", "llnull", "llr", "df_model", "pseudo", "pool")
    without = (*by_coding, "profile", "anova", "crude", "update", "vif")
    assert_same(fitted(model, f"0 + {TERMS}", study), fitted(model, TERMS, study), without)


@pytest.mark.parametrize("model", ["mlogit", "ologit"])
@pytest.mark.parametrize("option", ["offset", "survey"])
def test_two_classes_equal_logit(model, option, assert_same, fitted, study):
    ours, binary = (fitted(each, TERMS, study, "y", **OPTIONS[option]) for each in (model, "logit"))
    shared = ("deviance", "null", "ll", "aic", "bic", "df_", "cost", "anova", "wald", "nonlin")
    others = NAMES - starting(*shared, "classify", "vif")
    assert_same(ours, binary, others)
    effects = ours.margins().query("outcome == 1").drop(columns="outcome").reset_index(drop=True)
    pd.testing.assert_frame_equal(effects, binary.margins(), rtol=1e-5)
    np.testing.assert_allclose(ours.predict(interval=True)[1], binary.predict(interval=True), 1e-6)


@every_model
def test_a_separated_level_leaves_the_rest_as_without_its_rows(
    model, assert_same, fitted, refused, study
):
    rare = study.head(12).assign(g="d", y=0, kind="bus", grade=0, set=lambda d: d.index * 2)
    fit = fitted(model, TERMS, pd.concat([study, rare], ignore_index=True))
    reduced = fitted(model, TERMS, study)
    assert fit.separated
    assert refused(fit) - refused(reduced) <= {"optimism", "pool", "proportional_odds_test"}
    kept = ("params", "bse", "pvalues", "deviance", "profile", "wald", "contrast", "nonlin")
    others = NAMES - starting(*kept, "odds_ratios_for n")
    assert_same(fit, reduced, others)
    for test in ("lr", "score"):
        ours, theirs = (each.anova(test=test).drop("g") for each in (fit, reduced))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
def test_collapsed_cells_equal_counts(model, assert_same, fitted, study):
    whole = study.assign(x=study.x.round().clip(-1, 1), z=study.z.round().clip(2, 4), copies=40)
    many = fitted(model, TERMS, whole.loc[whole.index.repeat(40)])
    assert many._model.sample.sums is not many._model.sample.batches
    assert_same(many, fitted(model, TERMS, whole, freq_weights="copies"), BY_ROW)


@pytest.mark.parametrize(("model", "option"), [("logit", "survey"), ("ologit", "offset")])
def test_many_batches_equal_one(model, option, assert_same, fitted, study):
    dask = pytest.importorskip("dask.dataframe")
    parts = fitted(model, TERMS, dask.from_pandas(study, npartitions=3), **OPTIONS[option])
    slow = ("optimism", "anova 1", "anova 3", "profile", "crude")
    assert_same(parts, fitted(model, TERMS, study, **OPTIONS[option]), slow)
