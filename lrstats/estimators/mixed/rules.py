"""Nodes and weights for integrands that are roughly a standard normal density."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import roots_hermitenorm

_HERMITE_POINTS = 17  # with more, an open rule is a grid
_STRETCH = 2.0  # deviations, past which the grid widens
_NEGLIGIBLE_RADIUS = 7.0


class Rule(NamedTuple):
    points: int  # in each dimension
    nodes: np.ndarray  # (dimensions, nodes)
    log_weights: np.ndarray  # for an integrand without the normal density's constant


@lru_cache(maxsize=32)
def rule_of(points: int, dimensions: int, is_open: bool) -> Rule:
    """Gauss and Hermite's, unless the rule `is_open` to choice: then the corners are cut too.

    A small group with a large variance has a cliff beside its mode and a long tail. Hermite's
    points must grow with the variance to see both, and a stretched grid's only with the deviation.
    """
    if is_open and points > _HERMITE_POINTS:
        radius = _STRETCH * np.arcsinh((6 + 1.5 * np.sqrt(points)) / _STRETCH)
        even, step = np.linspace(-radius, radius, points, retstep=True)
        nodes = _STRETCH * np.sinh(even / _STRETCH)
        log_weights = np.log(step * np.cosh(even / _STRETCH))
    else:
        nodes, weights = roots_hermitenorm(points)
        even, log_weights = nodes, np.log(weights) + nodes**2 / 2
        radius = _NEGLIGIBLE_RADIUS if is_open else np.inf
    grid = np.indices((points,) * dimensions).reshape(dimensions, -1)
    grid = grid[:, np.linalg.norm(even[grid], axis=0) <= radius + 1e-9]
    return Rule(points, nodes[grid], (log_weights[grid] - np.log(2 * np.pi) / 2).sum(axis=0))
