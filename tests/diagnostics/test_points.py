import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from lrstats.diagnostics.performance import measures
from lrstats.diagnostics.points import Points
from lrstats.diagnostics.scored import Scored
from lrstats.sample.batch import Batch


def entries(size, scale=1.0, slope=1.0, outlier=0.0):
    rng = np.random.default_rng(2)
    log_odds, ones = rng.normal(size=size) * scale - 1, np.ones(size)
    y = rng.random(size) < expit(slope * (log_odds + 1) - 0.7)
    log_odds[0] += outlier
    return Scored(log_odds[None], y.astype(np.int8), ones, ones)


@pytest.mark.parametrize(
    "shape", [{}, {"scale": 1e-4, "slope": 1e4}, {"slope": 300}, {"scale": 0.01, "outlier": 15}]
)
def test_binned_entries_give_the_measures_of_the_entries_themselves(shape, monkeypatch):
    rows = entries(30_000, **shape)
    with np.errstate(all="ignore"):
        binned = measures(rows, 0.05)
        assert rows.points.are_pairs
        monkeypatch.setattr(Points, "of", Points.exact)
        exact = measures(entries(30_000, **shape), 0.05)
    pd.testing.assert_series_equal(binned, exact, rtol=1e-8, atol=1e-8)


def test_the_calibration_fits_do_not_grow_with_the_rows(monkeypatch):
    sizes, eta = [], Batch.eta

    def counted(batch, theta):
        sizes.append(len(batch))
        return eta(batch, theta)

    monkeypatch.setattr(Batch, "eta", counted)
    measures(entries(200_000), 0.05)
    assert 0 < max(sizes) < 10_000
