"""Rows dealt into folds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lrstats
from lrstats.engine.parts import InMemory
from lrstats.sample.folds import deal


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    columns = {
        "x": rng.normal(size=300),
        "y": rng.random(300) < 0.2,
        "k": rng.integers(3, size=300),
    }
    return pd.DataFrame(columns).assign(g=rng.integers(40, size=300), site=["b", "c", "a"] * 100)


def dealt(fit, *arguments):
    sample = fit._model.sample
    folds = deal(sample, *arguments)
    return pd.Series(*sample.by_row(lambda batch: folds.of(batch.table)))


def test_every_class_is_spread_evenly(data):
    data.loc[::17, "x"] = np.nan
    counts = pd.crosstab(dealt(lrstats.mlogit("k ~ x", data), 7, 1), data["k"])
    assert len(counts) == 7
    assert (counts.max() - counts.min() <= 1).all()


@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
def test_clusters_and_sets_stay_whole(data):
    for fit in (lrstats.logit("y ~ x", data, cluster="g"), lrstats.clogit("y ~ x", data, "g")):
        folds = dealt(fit, 4, 1)
        assert (folds.groupby(data["g"]).nunique() <= 1).all()
        assert folds.value_counts().max() < 1.2 * len(folds) / 4
        assert not dealt(fit, 4, 2).equals(folds)


def test_neither_cuts_between_tables_nor_their_order_matter_and_copies_stay_together(data):
    sample = lrstats.logit("y ~ x", data)._model.sample
    (table,) = sample.tables.collect(lambda table: table)
    cut = replace(sample, tables=InMemory([table.take(slice(77, None)), table.take(slice(77))]))
    assert np.array_equal(deal(sample, 5, 1).of(table), deal(cut, 5, 1).of(table))
    twice = deal(replace(sample, tables=InMemory([table, table])), 5, 1)
    assert np.bincount(twice.of(table)).tolist() == [60] * 5


def test_a_column_gives_its_own_folds(data):
    fit = lrstats.logit("y ~ x", data)
    assert deal(fit._model.sample, "site").labels == ("a", "b", "c")
    assert dealt(fit, "site").tolist() == [1, 2, 0] * 100
    for folds in (1, 2.5, 301, "nowhere"):
        with pytest.raises(lrstats.LrstatsError):
            dealt(fit, folds)
