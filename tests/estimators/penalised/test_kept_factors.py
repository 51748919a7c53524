"""Newton's equations of a penalised fit, as their members come and leave."""

import numpy as np
import pytest

from lrstats.estimators.penalised.curvature import Differences, Matrices, System
from lrstats.estimators.penalised.penalty import TermGroups

SIZE = 200


def two_fits(rng):
    roots = rng.normal(size=(2, 300, SIZE)) + rng.normal(size=(2, 300, 1))
    groups = TermGroups(np.arange(2 * SIZE), np.repeat([0, 1], SIZE), np.ones(2 * SIZE), 2)
    return groups, [each.T @ each / 300 for each in roots]


def expected(matrices, system, right):
    found = np.zeros((2, SIZE))
    for fit, matrix in enumerate(matrices):
        members, diagonal, pull = (each.reshape(2, -1)[fit] for each in (*system[:2], right))
        chosen = (matrix + np.diag(diagonal))[np.ix_(members, members)]
        found[fit, members] = np.linalg.solve(chosen, pull[members])
    return found.ravel()


@pytest.mark.parametrize("ridge", [0, 0.1])
def test_a_few_changes_need_no_new_factor(ridge, monkeypatch):
    rng, made, factor = np.random.default_rng(0), [], Matrices._factor
    monkeypatch.setattr(Matrices, "_factor", lambda *given: made.append(1) or factor(*given))
    groups, matrices = two_fits(rng)
    curvature, members = Matrices(groups, matrices), rng.random(2 * SIZE) < 0.75
    for _ in range(8):
        members = members ^ (rng.random(2 * SIZE) < 0.01)
        system = System(members, np.full(2 * SIZE, ridge * 1.0), np.zeros(2 * SIZE))
        right = rng.normal(size=2 * SIZE)
        found = curvature.solve(system, right, np.arange(2))
        assert np.allclose(found, expected(matrices, system, right))
        assert not found[~members].any()
    assert len(made) == 2


def test_a_twin_that_joins_is_damped():
    groups, matrices = two_fits(np.random.default_rng(1))
    twins = np.r_[0, np.arange(SIZE - 1)]
    curvature = Matrices(groups, [each[np.ix_(twins, twins)] for each in matrices])
    right = curvature.times(np.ones(2 * SIZE))
    for members in (np.arange(2 * SIZE) > 0, np.ones(2 * SIZE, bool)):
        found = curvature.solve(System(members, *np.zeros((2, 2 * SIZE))), right, np.arange(2))
    assert np.allclose(found, 1, atol=1e-4)


def test_conjugate_gradients_solve_each_fit_on_its_own_scale():
    rng = np.random.default_rng(2)
    groups, matrices = two_fits(rng)
    exact, zeros = Matrices(groups, matrices), np.zeros(2 * SIZE)
    system = System(rng.random(2 * SIZE) < 0.9, zeros + 0.5, zeros)
    right = rng.normal(size=2 * SIZE) * np.repeat([1, 1e-6], SIZE)
    curvature = Differences(groups, lambda point: -exact.times(point), zeros, zeros)
    found, wanted = curvature.solve(system, right, np.arange(2)), expected(matrices, system, right)
    for at in groups.spans:
        assert np.linalg.norm(found[at] - wanted[at]) < 0.03 * np.linalg.norm(wanted[at])
