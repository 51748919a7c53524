import numpy as np
from scipy.special import expit

import lrstats


def test_overdispersion_is_told_and_binomial_counts_pass():
    rng = np.random.default_rng(3)
    x, n = rng.normal(size=80), rng.integers(2, 60, 80)

    def fit(spread, shift=0, **keywords):
        y = rng.binomial(n, expit(shift + x + rng.normal(0, spread, 80)))
        return lrstats.logit("y ~ x", {"y": y, "x": x, "n": n}, trials="n", **keywords)

    assert "Overdispersion" in str(fit(0.7).summary())
    assert "Overdispersion" not in str(fit(0.7, cov_type="HC3").summary())
    for shift in (0, -2, -4) * 5:
        assert "Overdispersion" not in str(fit(0, shift).summary())
