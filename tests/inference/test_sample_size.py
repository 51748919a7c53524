import numpy as np
from numpy.testing import assert_allclose

import lrstats


def test_the_sample_size_of_an_auc_is_that_of_its_simulated_r2():
    rng = np.random.default_rng(0)
    y = np.arange(100_000) % 5 == 0
    fit = lrstats.logit("y ~ x", {"y": y, "x": rng.normal(size=len(y)) + y})
    by_auc = lrstats.sample_size(20, 0.2, auc=fit.performance()["auc"])
    assert_allclose(by_auc, lrstats.sample_size(20, 0.2, r2=fit.pseudo_r2["cox_snell"]), rtol=0.02)
    assert lrstats.sample_size(24, 0.174, r2=0.288)["n"] == 662  # Riley et al. (2019)
