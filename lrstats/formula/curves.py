"""Splines and polynomials, given their knots or coefficients. Each returns (columns, rows)."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import patsy

Floats = Sequence[float]


def rescaled(x: np.ndarray, shift: Any, scale: Any) -> np.ndarray:
    return ((x.T - np.asarray(shift)) / np.asarray(scale)).T


def powers(x: np.ndarray, degree: int) -> np.ndarray:
    return np.cumprod(np.broadcast_to(x, (degree, len(x))), axis=0)


def orthogonal(x: np.ndarray, centres: Floats, norms: Floats) -> np.ndarray:
    """R's poly(), by the three-term recurrence. `norms` are squared lengths, from degree 0."""
    return monic(x, centres, norms)[1:] / np.sqrt(norms[1:])[:, None]


def monic(x: np.ndarray, centres: Floats, norms: Floats) -> np.ndarray:
    result = np.ones((len(centres) + 1, len(x)))
    for k, centre in enumerate(centres):
        result[k + 1] = (x - centre) * result[k]
        if k:
            result[k + 1] -= norms[k] / norms[k - 1] * result[k - 1]
    return result


def b_spline(x: np.ndarray, knots: Floats, degree: int, intercept: bool) -> np.ndarray:
    """patsy's and R's bs(). Beyond the outer knots the end pieces continue, as in R."""
    return _piecewise(x, *_b_pieces(tuple(knots), degree))[not intercept :]


def natural(x: np.ndarray, knots: Floats, intercept: bool) -> np.ndarray:
    """R's ns(): cubic between the outer knots and straight beyond them."""
    return _piecewise(x, *_natural_pieces(tuple(knots), intercept))


def restricted_cubic(x: np.ndarray, knots: Floats) -> np.ndarray:
    """rms's rcs(): x itself, then a truncated cubic for each knot but the last two."""
    at = np.array(knots)[:, None]
    excess = np.maximum(x - at, 0) / (at[-1] - at[0]) ** (2 / 3)
    cubes = excess * excess * excess
    tails = (at[-2] - at[:-2]) * cubes[-1] - (at[-1] - at[:-2]) * cubes[-2]
    return np.vstack([x, cubes[:-2] + tails / (at[-1] - at[-2])])


def cubic_regression(x: np.ndarray, knots: Floats, cyclic: bool, constraints: Any) -> np.ndarray:
    spline = patsy.cc if cyclic else patsy.cr
    bounds = {"lower_bound": knots[0], "upper_bound": knots[-1]}
    return np.asarray(spline(x, knots=np.array(knots[1:-1]), constraints=constraints, **bounds)).T


def tensor(*margins: np.ndarray, constraints: Any) -> np.ndarray:
    return np.asarray(patsy.te(*(each.T for each in margins), constraints=constraints)).T


Pieces = tuple[np.ndarray, np.ndarray]  # where each starts; (powers, columns, pieces) about there


@lru_cache(maxsize=256)
def _b_pieces(knots: tuple[float, ...], degree: int) -> Pieces:
    starts = np.unique(knots)[:-1]
    return starts, _taylor(_splines(knots, degree), starts, degree)


@lru_cache(maxsize=256)
def _natural_pieces(knots: tuple[float, ...], intercept: bool) -> Pieces:
    cubic, ends = _splines(knots, 3), np.array([knots[0], knots[-1]])
    straight_ends = np.linalg.qr(cubic(ends, nu=2).T[not intercept :], mode="complete")[0][:, 2:]
    starts = np.append(knots[0], np.unique(knots))  # a first and last piece for the straight ends
    powers = straight_ends.T @ _taylor(cubic, starts, 3)[:, not intercept :]
    powers[2:, :, [0, -1]] = 0
    return starts, powers


def _taylor(splines: Any, points: np.ndarray, degree: int) -> np.ndarray:
    return np.array([splines(points, nu=k).T / math.factorial(k) for k in range(degree + 1)])


def _piecewise(x: np.ndarray, starts: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Horner's rule. SciPy's own evaluation is slower, and holds the interpreter's lock."""
    piece = np.zeros(len(x), np.int8)
    for start in starts[1:]:
        piece += x >= start
    places = piece.astype(np.intp)
    distance, result = x - starts.take(places), powers[-1].take(places, axis=1)
    for coefficients in powers[-2::-1]:
        result *= distance
        result += coefficients.take(places, axis=1, mode="clip")
    return np.asarray(result)


def _splines(knots: Floats, degree: int) -> Any:
    from scipy.interpolate import BSpline

    padded = np.pad(np.array(knots, float), degree, mode="edge")
    return BSpline.construct_fast(padded, np.eye(len(padded) - degree - 1), degree)


# Saved models store these names.
CURVES: dict[str, Callable[..., np.ndarray]] = {
    "rescaled by": rescaled,
    "power basis": powers,
    "orthogonal basis": orthogonal,
    "bs basis": b_spline,
    "ns basis": natural,
    "rcs basis": restricted_cubic,
    "cr basis": cubic_regression,
    "te basis": tensor,
}
