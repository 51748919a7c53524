import dask.dataframe as dd
import numpy as np
import pytest
from numpy.testing import assert_allclose

import lrstats


@pytest.fixture
def study(simulate):
    """Three strata of 50 sets."""
    return simulate(900).eval("stratum = set % 3")


DESIGN = {"strata": "stratum", "cluster": "set", "sampling_weights": "w"}


def test_each_stratum_keeps_its_unsampled_part(study):
    data = study.assign(size=study.stratum.map({0: 50, 1: 100, 2: 500}))
    fit = lrstats.logit("y ~ x", data, fpc="size", **DESIGN)
    x, p = np.column_stack([np.ones(len(data)), data.x]), fit.predict()
    bread = np.linalg.inv((x.T * (data.w * p * (1 - p)).to_numpy()) @ x)
    scores = data.assign(a=data.w * (data.y - p)).eval("b = a * x")
    totals = scores.groupby(["stratum", "set"])[["a", "b"]].sum()
    meat = sum(50 * rest * totals.loc[k].cov().to_numpy() for k, rest in enumerate([0, 0.5, 0.9]))
    assert_allclose(fit.cov_params(), bread @ meat @ bread, rtol=1e-6)
    streamed = dd.from_pandas(data.eval("size = 50 / size"), npartitions=3)
    assert_allclose(lrstats.logit("y ~ x", streamed, fpc="size", **DESIGN).bse, fit.bse)
    assert "correction size" in str(fit.summary())


def test_one_fraction_scales_every_error(study):
    data = study.assign(f=0.36, one=1)
    fit, plain = (
        lrstats.logit("y ~ x", data, **each) for each in ({"fpc": "f"}, {"strata": "one"})
    )
    assert_allclose(fit.bse, 0.8 * plain.bse)
    assert_allclose(fit.margins()["std_error"], 0.8 * plain.margins()["std_error"])
    assert fit.performance()["auc_lower"] > plain.performance()["auc_lower"]


def test_a_stratum_taken_whole_may_have_one_unit(study):
    data = study.assign(stratum=study.stratum.mask(study.set == 0, 9))
    fit = lrstats.logit("y ~ x", data.eval("f = 1 * (set == 0)"), fpc="f", **DESIGN)
    assert fit.bse.notna().all()
    with pytest.raises(lrstats.DataError, match="only one sampling unit"):
        lrstats.logit("y ~ x", data.assign(f=0.5), fpc="f", **DESIGN)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda d: d.stratum.map({0: 99, 1: 49, 2: 99}), "'f' is 49 in the stratum 1 of stratum"),
        (lambda d: d.stratum.map({0: 99, 1: 0.5, 2: 99}), "'f' is 0.5 in the stratum 1"),
        (lambda d: 99 + (d.index == 13), "'f' varies within the stratum 2"),
        (1, "whole population"),
    ],
)
def test_impossible_populations_are_named(values, message, study):
    with pytest.raises(lrstats.DataError, match=message):
        lrstats.logit("y ~ x", study.assign(f=values), fpc="f", **DESIGN)


def test_unequal_fractions_need_weights(study):
    design = {"strata": "stratum", "cluster": "set", "fpc": "size"}
    data = study.assign(size=study.stratum.map({0: 50, 1: 100, 2: 500}), one=1)
    with pytest.raises(lrstats.DataError, match=r"from 0\.1 to 1,.*sampling_weights="):
        lrstats.logit("y ~ x", data, **design)
    plain = lrstats.logit("y ~ x", data).params
    assert_allclose(lrstats.logit("y ~ x", data, sampling_weights="one", **design).params, plain)
    assert_allclose(lrstats.logit("y ~ x", data.assign(size=200), **design).params, plain)


def test_an_estimate_from_strata_taken_whole_is_told_to_have_no_error(study):
    data = study.assign(size=study.stratum.map({0: 50, 1: 50, 2: 500}))
    with pytest.warns(
        lrstats.LrstatsWarning, match=r"for Intercept and C\(stratum\)\[T.1\]:.*whole"
    ):
        lrstats.logit("y ~ C(stratum)", data, fpc="size", **DESIGN)
    with pytest.warns(lrstats.LrstatsWarning, match="No sampling error for Intercept and x"):
        lrstats.logit("y ~ x", data, fpc="size", subpop="stratum == 0", **DESIGN)


def test_one_rate_that_was_rounded_needs_no_weights(study):
    data = study.assign(size=study.stratum.map({0: 497, 1: 500, 2: 504}))
    fit = lrstats.logit("y ~ x", data, fpc="size", strata="stratum", cluster="set")
    assert_allclose(fit.params, lrstats.logit("y ~ x", data).params)


def test_new_rows_without_weights_can_recalibrate(study):
    data = study.assign(size=study.stratum.map({0: 60, 1: 100, 2: 500}))
    fit, new = lrstats.logit("y ~ x", data, fpc="size", **DESIGN), data.drop(columns="w")
    assert_allclose(fit.recalibrate(new).bse, fit.recalibrate(new.drop(columns="size")).bse)
