"""Sums of probabilities at many shifts of eta, from those at a few.

Such a sum is analytic in the shift, so its Chebyshev series converges geometrically, and the last
coefficients show the error.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

NODES = 24
_WIDEST, _NARROWEST = 4.5, 0.5  # ranges of shifts that one series covers
_ERROR = 1e-11  # of the least sum, so that a ratio of rare risks keeps its digits


class Interpolated(NamedTuple):
    places: np.ndarray  # of the shifts that it covers
    values: np.ndarray  # (shifts, classes)
    rises: np.ndarray  # their slopes in the shift
    gradients: np.ndarray  # (shifts, classes, parameters), with the shift held


def interpolated(
    sums_at: Callable[[float], tuple[np.ndarray, np.ndarray]], shifts: np.ndarray, classes: slice
) -> Iterator[Interpolated]:
    """It leaves out shifts that are too few to gain by it, or that would not be accurate."""
    nodes, pending = chebyshev.chebpts1(NODES), [np.arange(len(shifts))]
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, NODES - 1))
    while pending:
        if len(places := pending.pop()) <= NODES:
            continue
        own = shifts[places]
        middle, width = (own.min() + own.max()) / 2, max(np.ptp(own), _NARROWEST)
        if width <= _WIDEST:
            found = map(sums_at, middle + nodes * width / 2)
            values, gradients = map(np.array, zip(*found, strict=True))
            series = to_series @ values
            if (np.abs(series[-2:]) < _ERROR * values.min(axis=0)).all():
                # Equal shifts, as a lasso leaves, must differ by exactly 0.
                distinct, which = np.unique(own, return_inverse=True)
                terms = chebyshev.chebvander((distinct - middle) * 2 / width, NODES - 1)
                rises = terms[:, :-1] @ chebyshev.chebder(series[:, classes], scl=2 / width)
                gradients = np.tensordot((terms @ to_series)[which], gradients[:, classes], 1)
                yield Interpolated(
                    places, (terms @ series)[which, classes], rises[which], gradients
                )
                continue
        if width > _NARROWEST:
            pending += [places[own < middle], places[own >= middle]]
