import numpy as np
import pandas as pd
import pytest
from imputation.pooling import pooled
from scipy.special import expit

import lrstats

FORMULA = "y ~ x + v + g"


@pytest.fixture
def assert_near_complete(with_gaps):
    def assert_near_complete(formula, data, names, fit=lrstats.logit, **keywords):
        """Within three deviations of what the gaps alone add to an estimate."""
        holed = with_gaps(data, *names)
        copies = lrstats.impute(formula, holed, 5, seed=1, model=fit.__name__, **keywords)
        found, whole = pooled(formula, copies, fit, **keywords), fit(formula, data, **keywords)
        np.testing.assert_array_less(abs(found.params - whole.params), 2.2 * whole.bse + 1e-9)

    return assert_near_complete


@pytest.mark.parametrize(
    ("formula", "fit", "keywords"),
    [
        ("y ~ x * g + v", lrstats.logit, {}),
        ("y ~ x + v + g", lrstats.logit, {"link": "probit"}),
        ("y ~ v + g + offset(0.8 * x)", lrstats.logit, {}),
        ("y ~ 0 + g + x + I(x > 0) + v", lrstats.logit, {}),
        ("grade ~ x + v + g", lrstats.ologit, {}),
        ("grade ~ x + v + g", lrstats.mlogit, {}),
    ],
)
def test_estimates_are_near_those_of_the_complete_data(
    formula, fit, keywords, assert_near_complete, simulate
):
    assert_near_complete(formula, simulate(3000), ["x", "g"], fit, **keywords)


@pytest.mark.parametrize("shape", [np.exp, lambda v: np.maximum(v - 0.3, 0) * 2])
def test_a_skewed_or_mostly_zero_number_keeps_its_shape_and_effect(
    shape, assert_near_complete, simulate, with_gaps
):
    data = simulate(6000).eval("x = x * 0.8").pipe(lambda d: d.assign(x=shape(d["x"])))
    risk = expit(-1 + 0.7 * data["x"] - 0.5 * data["v"])
    data["y"] = (np.random.default_rng(2).random(len(data)) < risk) * 1
    assert_near_complete("y ~ x + v", data, ["x"])
    holed = with_gaps(data, "x")
    filled = lrstats.impute("y ~ x + v", holed, 2, seed=1)[0]["x"][holed["x"].isna()]
    for share in (0.25, 0.75, 0.95):
        assert (filled <= data["x"][filled.index].quantile(share) + 1e-9).mean() == pytest.approx(
            (data["x"][filled.index] <= data["x"][filled.index].quantile(share)).mean(), abs=0.04
        )


@pytest.mark.parametrize("dtype", ["object", "str", "category", "string[pyarrow]"])
def test_only_the_gaps_change(dtype, study, with_gaps):
    data = with_gaps(study, "x", "g", "w").astype({"g": dtype, "x": "Float32"})
    data = data.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(data["site"], "D"))
    data = with_gaps(data, "day", "y", seed=5).set_axis(np.arange(len(data)) // 2)
    data.attrs["labels"] = {"x": "Dose"}
    for copy in lrstats.impute("y ~ x + g + day", data, 2, auxiliary="w", seed=1):
        assert copy.attrs["labels"] == {"x": "Dose"}
        assert copy[["x", "g", "day"]].notna().all(axis=None)
        pd.testing.assert_frame_equal(copy[["y", "w", "v"]], data[["y", "w", "v"]])
        for name in ("x", "g", "day"):
            known = data[name].notna().to_numpy()
            pd.testing.assert_series_equal(copy[name][known], data[name][known])
            assert set(copy[name]) <= set(data[name][known])


def test_the_threads_and_the_number_of_copies_change_no_value(monkeypatch, study, with_gaps):
    data, found = with_gaps(study, "x", "g"), []
    for threads, count in (("1", 3), ("2", 4)):
        monkeypatch.setenv("LRSTATS_THREADS", threads)
        found.append(pd.concat(lrstats.impute(FORMULA, data, count, seed=7)[:3]))
    pd.testing.assert_frame_equal(*found)


def test_a_file_gives_the_copies_of_its_frame(tmp_path, study, with_gaps):
    with_gaps(study, "x", "g").to_csv(path := tmp_path / "study.csv", index=False, sep=";")
    a, b = (lrstats.impute(FORMULA, each, 2, seed=1)[1] for each in (path, lrstats.read(path)))
    pd.testing.assert_frame_equal(a, b)


def test_knots_are_those_of_the_observed_values_until_a_copy_is_changed(study, with_gaps):
    data, formula = with_gaps(study, "x"), "y ~ rcs(x, 4) + scale(x):v"
    copies = lrstats.impute(formula, data, 2, seed=1)
    changed = copies[0].assign(x=copies[0]["x"] * 10)
    for rows, source in ((copies[0], data), (copies[1], data), (changed, changed)):
        knots = source["x"].quantile([0.05, 0.35, 0.65, 0.95]).tolist()
        given = lrstats.logit(formula.replace("4", str(knots)), rows)
        np.testing.assert_allclose(lrstats.logit(formula, rows).params, given.params, rtol=1e-6)


def test_an_empty_cell_stays_empty_and_a_rare_level_stays_rare(simulate, with_gaps):
    data = simulate(1500)
    data["pregnant"] = ((data["site"] < 6) & (data["x"] > 0)) * 1.0
    data = with_gaps(data.assign(male=data["site"] >= 6), "pregnant", "g")
    data.loc[data.index[data["g"].notna()][:3], "g"] = "rare"
    copies = pd.concat(lrstats.impute("y ~ pregnant + male + v + g", data, 5, seed=1))
    assert copies["pregnant"][copies["male"]].mean() < 0.003
    assert (copies["g"] == "rare").sum() / 5 < 8


def test_a_term_is_defined_at_every_imputed_value(study, with_gaps):
    data = study.eval("top = v + w")
    for copy in lrstats.impute("y ~ log(top - v)", with_gaps(data, "top"), 2, seed=1):
        assert (copy["top"] > copy["v"]).all()


def test_data_without_gaps_are_copied_with_a_warning(study):
    with pytest.warns(lrstats.LrstatsWarning, match="No predictor"):
        pd.testing.assert_frame_equal(lrstats.impute(FORMULA, study, 2)[1], study)


@pytest.mark.parametrize(
    ("formula", "keywords", "cause"),
    [
        ("y ~ x + (1 | site)", {}, "random effects"),
        ("y ~ x + strata(site)", {}, "matched sets"),
        ("y ~ x", {"model": "clogit"}, "matched sets"),
        ("y ~ x", {"model": "probit"}, "not known"),
        ("y ~ x", {"cluster": "site"}, "cluster="),
        ("y ~ x", {"sampling_weights": "w"}, "sampling_weights="),
        ("y ~ x", {"freq_weights": "site"}, "same value"),
        ("cbind(y, site) ~ x", {}, "same value"),
        ("y ~ x.fillna(0)", {}, "fillna"),
        ("y ~ x + ticked", {}, "only one value"),
        ("y ~ x", {"auxiliary": ["vv"]}, "Did you mean 'v'"),
        ("y ~ x", {"n": 1}, "from 2 to"),
        ("y ~ x", {"seed": -1}, "seed"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(formula, keywords, cause, study, with_gaps):
    data = with_gaps(study.assign(ticked=1), "x", "ticked")
    with pytest.raises(lrstats.LrstatsError, match=cause):
        lrstats.impute(formula, data, **keywords)


@pytest.mark.parametrize(
    ("formula", "keywords", "cause"),
    [
        ("y ~ x * v", {}, "without x by v"),
        ("y ~ rcs(x, 3) + v", {}, "a curve in x"),
        ("I(grade > 1) ~ x", {}, "the outcome"),
        ("y ~ x + v", {"cluster": "site"}, "rows are independent"),
        ("y ~ x + v", {"sampling_weights": "w"}, "no account of w"),
    ],
)
def test_pool_warns_of_a_model_that_the_copies_were_not_made_for(
    formula, keywords, cause, study, with_gaps
):
    copies = lrstats.impute("y ~ x + v", with_gaps(study, "x"), 2, seed=1)
    with pytest.warns(lrstats.LrstatsWarning, match=cause):
        pooled(formula, copies, **keywords)
