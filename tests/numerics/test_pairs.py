import numpy as np
import pytest

from lrstats.numerics.matrix import Matrix
from lrstats.numerics.pairs import grams, quadratics, repays_pairs


@pytest.mark.parametrize(("width", "is_paired"), [(1, True), (8, True), (41, False)])
def test_many_products_at_once_are_those_of_one_at_a_time(width, is_paired):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(width, 4000)), rng.normal(size=(5, 4000))
    assert repays_pairs(Matrix.of(x), len(weights)) == is_paired
    matrices = np.array([(x * each) @ x.T for each in weights])
    np.testing.assert_allclose(grams(Matrix.of(x), weights), matrices, atol=1e-9)
    forms = [(x * (each @ x)).sum(axis=0) for each in matrices]
    np.testing.assert_allclose(quadratics(Matrix.of(x), matrices), forms, atol=1e-8)
