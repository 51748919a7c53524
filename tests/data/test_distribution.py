import numpy as np
import pytest

from lrstats.data import distribution
from lrstats.engine.parts import InMemory


@pytest.mark.parametrize("seed", range(30))
def test_quantiles_stay_exact_when_brackets_are_narrowed_again(seed, monkeypatch):
    monkeypatch.setattr(distribution, "_FEW_ENOUGH", 0)
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=6000).round(seed % 6)
    values, counts = np.sort(values) if seed % 2 else values, rng.integers(1, 4, 6000)
    parts = InMemory(
        [(values[k : k + 1000], counts[k : k + 1000] * 1.0) for k in range(0, 6000, 1000)]
    )
    shares = [0, *rng.random(3), 1]
    found = distribution.Distribution(parts).quantiles(shares)
    np.testing.assert_allclose(found, np.quantile(values.repeat(counts), shares), rtol=1e-9)
