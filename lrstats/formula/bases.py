"""Splines and polynomials, given their knots or coefficients. Each returns (columns, rows)."""

from collections.abc import Callable, Sequence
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
    return _splines(knots, degree)(x).T[not intercept :]


def natural(x: np.ndarray, knots: Floats, intercept: bool) -> np.ndarray:
    """R's ns(): cubic between the outer knots and straight beyond them."""
    cubic, ends = _splines(knots, 3), np.array([knots[0], knots[-1]])
    straight_ends = np.linalg.qr(cubic(ends, nu=2).T[not intercept :], mode="complete")[0][:, 2:]
    inside = np.clip(x, *ends)
    values = cubic(inside)
    if len(beyond := np.flatnonzero(x != inside)):
        values[beyond] += (x - inside)[beyond, None] * cubic(inside[beyond], nu=1)
    return straight_ends.T @ values.T[not intercept :]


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


def _splines(knots: Floats, degree: int) -> Any:
    from scipy.interpolate import BSpline

    padded = np.pad(np.array(knots, float), degree, mode="edge")
    return BSpline.construct_fast(padded, np.eye(len(padded) - degree - 1), degree)


BASES: dict[str, Callable[..., np.ndarray]] = {
    "rescaled by": rescaled,
    "power basis": powers,
    "orthogonal basis": orthogonal,
    "bs basis": b_spline,
    "ns basis": natural,
    "rcs basis": restricted_cubic,
    "cr basis": cubic_regression,
    "te basis": tensor,
}
