"""A table of counts is cross-validated as its people would be."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lrstats
from lrstats.diagnostics.resamples import Resamples
from lrstats.sample.folds import Folds, deal


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": np.repeat(np.arange(6.0), 2), "g": list("ab") * 6, "n": 60})
    return data.assign(yes=rng.binomial(60, 0.3 + 0.05 * data["x"]), w=rng.uniform(1, 2, 12))


@pytest.fixture
def table(cells):
    both = [cells.assign(y=0, n=cells["n"] - cells["yes"]), cells.assign(y=1, n=cells["yes"])]
    return pd.concat(both).set_axis(range(100, 124))


def people_of(table, counts):
    """A row for each person, with the fold that they were dealt."""
    cells = pd.DataFrame(counts, table.index).stack()
    rows, folds = (cells.index.get_level_values(k).repeat(cells.astype(int)) for k in (0, 1))
    return table.loc[rows].assign(fold=folds, row=rows).reset_index(drop=True)


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ scale(x) + g"])
@pytest.mark.parametrize("keywords", [{}, {"sampling_weights": "w"}, {"firth": True}])
def test_counts_give_what_their_people_give_in_the_same_folds(table, formula, keywords):
    found = lrstats.logit(formula, table, freq_weights="n", **keywords).cross_validate(5, seed=1)
    assert found.folds.sum(axis=1).equals(table["n"])
    by_class = found.folds.groupby(table["y"]).sum()
    assert (np.ptp(by_class, axis=1) <= 1).all()
    people = people_of(table, found.folds)
    want = lrstats.logit(formula, people, **keywords).cross_validate("fold")
    assert found.performance["auc"] > 0.53
    assert_allclose(found.performance, want.performance, atol=1e-5)
    assert_allclose(found.by_fold, want.by_fold, atol=1e-4)
    assert_allclose(found.predictions, want.predictions.groupby(people["row"]).mean(), atol=1e-6)


@pytest.mark.parametrize("terms", ["x + g", "scale(x) + g"])
def test_trials_are_dealt_as_counts_are(cells, table, terms):
    want = lrstats.logit(f"y ~ {terms}", table, freq_weights="n").cross_validate(5, seed=1)
    for fit in (
        lrstats.logit(f"yes ~ {terms}", cells, trials="n"),
        lrstats.logit(f"cbind(yes, n - yes) ~ {terms}", cells),
    ):
        found = fit.cross_validate(5, seed=1)
        assert found.predictions.index.equals(cells.index)
        assert_allclose(found.performance, want.performance, atol=1e-5)


@pytest.mark.parametrize("model", [lrstats.logit, lrstats.mlogit])
def test_a_penalty_is_chosen_as_for_the_people(table, model):
    fit = model("y ~ x + g", table, freq_weights="n", penalty="lasso", folds=4)
    people = people_of(table, deal(fit._model.sample, 4, 0).counts[:, 0].T)
    want = model("y ~ x + g", people, penalty="lasso", folds="fold")
    assert_allclose(fit.path(), want.path(), rtol=2e-3)


def test_a_penalty_with_trials_keeps_its_deviance(cells, table):
    fit = lrstats.logit("yes ~ x + g", cells, trials="n", penalty="lasso", folds=4)
    want = lrstats.logit("y ~ x + g", table, freq_weights="n", penalty="lasso", folds=4)
    assert_allclose(fit.params, want.params, atol=1e-6)
    path, gaps = fit.path(), want.path() - fit.path()
    assert_allclose(path["deviance"][path["cv_deviance"].argmin()], fit.deviance, rtol=1e-3)
    assert_allclose(gaps["cv_deviance"], gaps["deviance"], rtol=1e-5)
    assert_allclose(path["cv_std_error"], want.path()["cv_std_error"], rtol=2e-3)
    assert fit.cross_validate(3, seed=1).performance["auc"] > 0.53
    assert abs(fit.optimism(n=3, seed=1).loc["auc", "optimism"]) < 0.06


def test_the_deal_is_random_and_takes_any_count(table):
    sample = lrstats.logit("y ~ x", table, freq_weights="n")._model.sample
    first = [deal(sample, 5, seed).counts[0, 0, 0] for seed in range(200)]
    assert np.var(first) == pytest.approx(table["n"].iloc[0] * 0.2 * 0.8, rel=0.35)
    huge = table.assign(n=table["n"] * 10**7)
    found = lrstats.logit("y ~ x", huge, freq_weights="n").cross_validate(5, seed=1)
    assert found.folds.sum(axis=1).equals(huge["n"])
    assert_allclose(found.by_fold["n"], huge["n"].sum() / 5, rtol=1e-3)


def test_a_bootstraps_copies_of_one_person_stay_together(table):
    def resampled(counts):
        model = lrstats.logit("y ~ x", table.assign(n=counts), freq_weights="n")._model
        resamples = Resamples(model, np.random.default_rng(0))
        return deal(resamples.refit(np.full(len(table), 9)).sample, 5, 1)

    assert isinstance(resampled(1), Folds)
    counts = resampled([1, 2, 50] * 8).counts[:, 0]
    assert (counts.sum(axis=0) == 9).all()
    spans = (counts > 0).sum(axis=0).reshape(8, 3)
    assert spans[:, :2].max(axis=0).tolist() == [1, 2]
    assert spans[:, 2].min() > 2
