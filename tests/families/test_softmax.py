"""The softmax's shortcuts, against each class's gradient written out in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from lrstats.families.softmax import gradient_of_sums, log_variances
from lrstats.numerics.matrix import Matrix


@pytest.mark.parametrize(("classes", "width"), [(2, 3), (4, 5), (9, 4), (8, 66)])
@pytest.mark.parametrize("strength", [1, 40])
def test_gradients_and_variances_keep_their_digits(classes, width, strength):
    rng = np.random.default_rng(classes)
    x, weights = rng.normal(size=(width, 50)), rng.uniform(size=50)
    p = softmax(strength * rng.normal(size=(classes, 50)), axis=0)
    root = rng.normal(size=((classes - 1) * width,) * 2)
    in_eta = -np.broadcast_to(p, (classes, *p.shape)).copy()
    for k in range(classes):
        in_eta[k, k] = np.delete(p, k, axis=0).sum(axis=0)
    of_logs = np.einsum("kjn,cn->kjcn", in_eta[:, 1:], x).reshape(classes, -1, 50)

    variances = log_variances(Matrix.of(x), p, root.T @ root)
    assert_allclose(variances, ((root @ of_logs) ** 2).sum(axis=1), rtol=1e-9, atol=1e-290)
    gradient = gradient_of_sums(Matrix.of(x), p, p * weights / 2)
    assert_allclose(gradient, np.einsum("kpn,kn->kp", of_logs, p * weights), rtol=1e-9)
