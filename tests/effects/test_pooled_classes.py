import numpy as np
import pytest
from numpy.testing import assert_allclose

import lrstats


@pytest.mark.parametrize("model", [lrstats.mlogit, lrstats.ologit])
def test_pooled_probabilities_of_the_classes_sum_to_one(patients, model):
    rng = np.random.default_rng(0)
    data = patients.assign(k=np.digitize(patients.age + rng.normal(0, 9, len(patients)), [45, 55]))
    copies = (data.assign(age=data.age + rng.normal(0, s, len(data))) for s in (1, 5, 15))
    pooled = lrstats.pool(model("k ~ age + smoke", copy) for copy in copies)
    found = pooled.predict(data)
    assert_allclose(found.sum(axis=1), 1, rtol=1e-12)
    assert_allclose(pooled.predict(data, interval=True).xs("estimate", axis=1, level=1), found)
    means = pooled.adjusted_probabilities("age", [30, 70])
    assert_allclose(means.groupby("value")["estimate"].sum(), 1, rtol=1e-12)
