import numpy as np
import pandas as pd
import pytest

import lrstats
from lrstats.families.binomial import Binomial
from lrstats.variance import survey

DESIGN = {"sampling_weights": "w", "cluster": "unit", "strata": "stratum"}


@pytest.fixture(scope="module")
def data():
    """In two batches, which share most units."""
    rng, size = np.random.default_rng(0), 32_000
    columns = {
        "x": rng.normal(size=size),
        "y": rng.integers(2, size=size),
        "w": rng.uniform(1, 5, size),
        "unit": rng.integers(200, size=size),
        "stratum": rng.choice(list("abcdefghijklmnopqrst"), size),
    }
    return pd.DataFrame(columns)


def test_holding_every_units_total_changes_no_error(data, monkeypatch):
    at_once = lrstats.logit("y ~ x", data, **DESIGN)
    monkeypatch.setattr(survey, "CHUNK_CELLS", 0)
    pd.testing.assert_frame_equal(
        lrstats.logit("y ~ x", data, **DESIGN).tidy(), at_once.tidy(), rtol=1e-11
    )


def test_each_row_is_scored_once(data, monkeypatch):
    sizes, scores = [], Binomial.scores

    def counted(self, batch, theta):
        sizes.append(len(batch))
        return scores(self, batch, theta)

    monkeypatch.setattr(Binomial, "scores", counted)
    lrstats.logit("y ~ x", data, **DESIGN)
    assert sum(sizes) == len(data)
