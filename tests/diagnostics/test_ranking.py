import numpy as np
import pytest

from lrstats.diagnostics.ranking import Ranking

RNG = np.random.default_rng(0)
SCORES = {
    "spread": RNG.normal(size=5000),
    "closer than the rough sort sees": 1 + RNG.integers(2000, size=70_000) * 3e-11,
    "tied": RNG.integers(-3, 4, size=5000) * 0.7,
    "far and infinite": RNG.choice([-np.inf, -900, -40, -31, 0, 31, 35, 1e300, np.inf], 5000),
    "one": np.array([0.3]),
}


@pytest.mark.parametrize("name", SCORES)
def test_entries_are_counted_at_each_distinct_score(name):
    scores, rng = SCORES[name], np.random.default_rng(1)
    y, weights = rng.integers(2, size=len(scores), dtype=np.int8), rng.random(len(scores))
    distinct, places = np.unique(scores, return_inverse=True)
    ranking = Ranking.of(scores)
    np.testing.assert_array_equal(ranking.log_odds, distinct)
    for given, each in ((None, 1), (weights, weights)):
        totals = [np.bincount(places, (y == k) * each) for k in (0, 1)]
        np.testing.assert_allclose(ranking.totals(y, given), totals)
    values = rng.random((2, len(distinct)))
    np.testing.assert_array_equal(ranking.spread(values, y), values[y, places])
