import numpy as np
import pytest

from lrstats.numerics.grams import NARROW, grams
from lrstats.numerics.matrix import Matrix


@pytest.mark.parametrize("width", [1, 17, NARROW + 1])
def test_each_weighting_has_its_own_gram_matrix(width):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(width, 4000)), rng.normal(size=(3, 4000))
    expected = [(x * each) @ x.T for each in weights]
    np.testing.assert_allclose(grams(Matrix.of(x), weights), expected, atol=1e-9)
