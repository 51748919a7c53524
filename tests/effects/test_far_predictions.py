"""Intervals keep their digits where a probability rounds to 1."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lrstats

FAR = {"x": [-200.0, -60.0, 0.5, 60.0, 200.0]}


@pytest.mark.parametrize("model", [lrstats.mlogit, lrstats.ologit])
def test_two_classes_give_the_intervals_of_logit(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=30)  # few rows, so that the far intervals are wide
    data = {"x": x, "y": (x + rng.logistic(size=30) > 0).astype(int)}
    found = model("y ~ x", data).predict(FAR, interval=True)
    assert (found.xs("estimate", axis=1, level=1) == 1).any(axis=None)
    for event in (0, 1):
        expected = lrstats.logit("y ~ x", data, event=event).predict(FAR, interval=True)
        assert_allclose(found[event], expected, rtol=1e-5)
