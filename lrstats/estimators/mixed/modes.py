"""The effects' conditional modes, and the part of a score that comes from their moving."""

from typing import NamedTuple

import numpy as np

from lrstats.estimators.mixed.curvature import Blocks, factorised, is_costly
from lrstats.estimators.mixed.pieces import MixedPiece
from lrstats.estimators.mixed.rows import Higher, Losses

_TOLERANCE = 1e-7  # in any row's eta
_STALE = 0.3  # how far eta may move before a costly factorisation is renewed
_MAX_ITER = 300


class NoMode(Exception):
    """At parameters so wild that nothing can be computed."""


class Mode(NamedTuple):
    u: np.ndarray
    v: np.ndarray  # L'z for each row: (effects, rows)
    eta: np.ndarray
    terms: Losses
    curvature: Blocks


def find_mode(
    piece: MixedPiece, fixed: np.ndarray, root: np.ndarray, start: np.ndarray | None
) -> Mode:
    """By Newton's method on all the effects at once. `fixed` is the rest of eta."""
    layout = piece.layout
    v = root[0, 0] * piece.z if len(root) == 1 else np.dot(root.T, piece.z)
    u = np.zeros(layout.size) if start is None else start
    eta = fixed + layout.dot(v, u)
    stale, drift, is_found = _STALE if is_costly(layout) else 0.0, np.inf, False
    for _ in range(_MAX_ITER):
        terms = piece.rows.terms(eta)
        if is_found or drift > stale:
            curvature, drift = factorised(layout, v, terms.curvature), 0.0
        if is_found:
            return Mode(u, v, eta, terms, curvature)
        step = curvature.solve(layout.totals(v, terms.residual) - u)
        move = layout.dot(v, step)
        size = max(move.max(), -move.min())
        if size < _TOLERANCE / 100 and not drift:
            return Mode(u + step, v, eta, terms, curvature)
        if not np.isfinite(size):
            break
        if size > 1:
            step, move = _damped(piece, step, move, size)
        u, eta = u + step, np.add(eta, move, out=eta)
        drift += size
        is_found = size * drift < _TOLERANCE
    if start is None:
        raise NoMode
    return find_mode(piece, fixed, root, None)


def _damped(
    piece: MixedPiece, step: np.ndarray, move: np.ndarray, size: float
) -> tuple[np.ndarray, np.ndarray]:
    """A row's curvature grows at most as exp(move), so a move of 1 + log(size) always gains."""
    layout = piece.layout
    if layout.outer:
        share = (1 + np.log(size)) / size
        return step * share, move * share
    sizes = np.maximum(np.maximum.reduceat(np.abs(move), layout.runs.starts), 1)
    shares = (1 + np.log(sizes)) / sizes
    return step * np.tile(shares, len(layout.inner)), move * layout.runs.spread(shares)


class Movement(NamedTuple):
    """The derivative of pull'u - tr(BH)/2, as the mode u and its curvature H follow theta.

    For Laplace's approximation B is H⁻¹ and the pull is 0. The mode's derivative is never needed:
    one solve gives the adjoint a, which stands in for it.
    """

    higher: Higher
    reach: np.ndarray  # Bv for each row: (effects, rows)
    leverage: np.ndarray  # v'Bv
    adjoint: np.ndarray  # each row's own: (effects, rows)
    shift: np.ndarray  # v'a
    residual: np.ndarray  # the derivative in each row's eta
    by_effect: np.ndarray  # the rest of the derivative in L is z times this: (effects, rows)

    @classmethod
    def of(
        cls, piece: MixedPiece, mode: Mode, covariances: np.ndarray, pull: np.ndarray | float = 0.0
    ) -> "Movement":
        """`covariances` is B among each row's own effects."""
        v, (_, r, w), higher = mode.v, mode.terms, piece.rows.higher(mode.eta, mode.terms)
        reach = np.einsum("abi,bi->ai", covariances, v)
        leverage = np.einsum("ai,ai->i", reach, v)
        tilt = higher.third * leverage / 2
        adjoint = piece.layout.at_rows(mode.curvature.solve(piece.layout.totals(v, tilt) - pull))
        shift = np.einsum("ai,ai->i", adjoint, v)
        by_effect = -(r * adjoint + w * reach)
        return cls(higher, reach, leverage, adjoint, shift, w * shift - tilt, by_effect)
