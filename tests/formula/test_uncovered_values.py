"""Levels that do not exist, and values that a term's bins, keys or domain do not cover."""

import numpy as np
import pandas as pd
import pytest
from formula.matrices import sample_of
from numpy.testing import assert_allclose

import lrstats
from lrstats import DataError, FormulaError, LrstatsWarning
from lrstats.formula.tree import Constant, walk


@pytest.mark.parametrize(
    "formula",
    [
        *("y ~ I(f == 'B')", "y ~ I('B' != f)", "y ~ f.eq('B')", "y ~ I(f == 1)"),
        *("y ~ I(f %in% c('a', 'B'))", "y ~ I(f not in ['a', 'B'])", "y ~ np.isin(f, ['B'])"),
        *("y ~ f.map({'a': 1, 'B': 2, 'c': 3})", "y ~ f.replace({'B': 'a'})"),
        *("y ~ f.replace('B', 'a')", "y ~ I(x - mean(f == 'B'))"),
        *("y ~ I(f.str.lower() == 'B')", "I(f %in% c('a', 'B')) ~ x", "y ~ x + offset(f == 'B')"),
    ],
)
def test_a_value_that_is_no_level_is_refused(formula, typed):
    with pytest.raises(FormulaError, match="'a', 'b' and 'c'"):
        lrstats.logit(formula, typed)


def test_on_dask_a_level_may_be_in_any_partition(typed):
    frame = pytest.importorskip("dask.dataframe").from_pandas(
        typed.sort_values("f", ignore_index=True), npartitions=5
    )
    formula = "y ~ I(f == 'c') + x:I(f == 'a')"
    assert_allclose(lrstats.logit(formula, frame).params, lrstats.logit(formula, typed).params)
    with pytest.raises(FormulaError, match="'a', 'b' and 'c'"):
        lrstats.logit("y ~ I(f == 'C')", frame)


def test_new_rows_need_not_have_the_level_and_spare_keys_are_harmless(typed):
    fit = lrstats.logit("y ~ I(f == 'a') + g.map({'u': 1, 'v': 2, 'w': 3})", typed)
    others = typed[typed.f == "b"]
    assert_allclose(fit.predict(others), fit.predict()[others.index])


def test_trees_hold_no_values_that_the_formula_does_not_name(typed):
    names = "person " + (typed.index % 100).astype(str)
    data = typed.assign(name=names, ranked=pd.Categorical(names, ordered=True))
    design = sample_of("y ~ I(name == 'person 3') + I(ranked > 'person 3')", data).batcher.design
    nodes = (node for factor in design.factors.values() for node in walk(factor.expression))
    assert {str(node.value) for node in nodes if isinstance(node, Constant)} == {"person 3"}


@pytest.mark.parametrize(
    "term",
    [
        *("pd.qcut(z, 4)", "pd.qcut(z, 3, labels=False)", "cut(z, 3)", "pd.cut(z, 3, right=False)"),
        *("cut(z, quantile(z), include.lowest=TRUE)", "cut(z, c(min(z), 3, max(z)), NULL, TRUE)"),
    ],
)
def test_learned_bins_are_open_ended(term, typed):
    fit = lrstats.logit(f"y ~ {term}", typed)
    ends = fit.predict({"z": [typed.z.min(), typed.z.max(), np.nan]})
    assert_allclose(fit.predict({"z": [-50, 50, np.nan]}), ends)


@pytest.mark.parametrize(
    ("terms", "odd"),
    [
        ("cut(z, c(0, 3, 5))", {"z": 6}),
        ("cut(z, c(0, median(z), max(z)))", {"z": -1}),
        ("log(z)", {"z": -1}),
        ("I(sqrt(z) > 1.5)", {"z": -1}),
        ("x + offset(log(z))", {"z": -1}),
        ("f.map({'a': 1, 'b': 2, 'c': 4})", {"f": "d"}),
        ("f.map({'a': 1, 'b': 2, 'c': NA})", {"f": "d"}),
    ],
)
def test_a_new_value_that_a_term_does_not_cover_is_refused(terms, odd, typed):
    fit = lrstats.logit(f"y ~ {terms}", typed)
    ((name, value),) = odd.items()
    with pytest.raises(DataError, match=f"where {name} is {value}"):
        fit.predict(typed[:1].assign(**odd))
    assert fit.predict(typed[:1].assign(**odd), unseen="missing").isna().all()
    assert fit.predict(typed[:1].assign(**{name: np.nan})).isna().all()
    assert len(fit.predict(typed).dropna()) == fit.nobs


def test_fitted_rows_outside_the_bins_are_told_apart_from_missing_ones(typed):
    with pytest.warns(
        LrstatsWarning, match=f"{(typed.z > 4).sum()} of the rows .* outside the bins"
    ):
        lrstats.logit("y ~ cut(z, c(0, 2, 4))", typed)
