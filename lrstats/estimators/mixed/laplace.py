"""Laplace's approximation, with its exact score and information, for any groupings.

Its loss is F + log|H|/2 at the mode, where F is the rows' loss plus u'u/2 and H its curvature in u.
"""

import numpy as np

from lrstats.estimators.mixed.integral import Integral, RootEntries
from lrstats.estimators.mixed.modes import Mode, Movement, find_mode
from lrstats.estimators.mixed.pieces import MixedPiece
from lrstats.estimators.mixed.rows import stiffness_information
from lrstats.estimators.mixed.structure import root_of

_NOISE = 1e-9  # for each group, from the modes' tolerance


def mode_at(piece: MixedPiece, theta: np.ndarray, entries: RootEntries) -> Mode:
    """Starting from the last one, carried along its slopes in theta if those are known."""
    last, start, slopes = piece.memory.get("mode", (None, None, None))
    if slopes is not None:
        start = start + np.dot(theta - last, slopes)
    width = piece.x.width
    mode = find_mode(piece, piece.eta(theta[:width]), root_of(theta[width:], entries), start)
    piece.memory["mode"] = (theta, mode.u, None)
    return mode


def laplace(
    piece: MixedPiece, theta: np.ndarray, entries: RootEntries, information: bool, is_exact: bool
) -> Integral:
    mode = mode_at(piece, theta, entries)
    covariances = mode.curvature.covariances()
    movement, u = Movement.of(piece, mode, covariances), piece.layout.at_rows(mode.u)
    residual = mode.terms.residual + movement.residual
    in_root = np.dot(piece.z, (residual * u + movement.by_effect).T)
    score = np.append(piece.x.tdot(residual), in_root[entries])
    value = -mode.terms.loss - (np.dot(mode.u, mode.u) + mode.curvature.log_determinant) / 2
    matrix, groups = None, len(piece.layout.runs.starts)
    if information:
        mode_slopes, slopes = _slopes(piece, mode, u, entries)
        if mode_slopes.size <= 4 * len(residual):  # or they would outweigh the rows
            piece.memory["mode"] = (theta, mode.u, mode_slopes)
        matrix = _information(piece, mode, movement, covariances, mode_slopes, slopes, entries)
        matrix -= _trace(piece, mode, movement.higher.third, slopes, entries, is_exact) / 2
    return Integral(value, score, matrix, groups, noise=_NOISE * groups)


def _slopes(
    piece: MixedPiece, mode: Mode, u: np.ndarray, entries: RootEntries
) -> tuple[np.ndarray, np.ndarray]:
    """In theta: of the mode, (parameters, size), and of eta at the mode, (parameters, rows)."""
    layout, (_, r, w) = piece.layout, mode.terms
    slopes = np.vstack([piece.x.toarray(), piece.z[entries[0]] * u[entries[1]]])
    pulls = layout.totals(mode.v * -w, slopes)
    for k, (a, b) in enumerate(zip(*entries, strict=True), piece.x.width):
        pulls[k, layout.places[b]] += layout.groups[b].total(piece.z[a] * r)
    mode_slopes = mode.curvature.solve(pulls)
    slopes += layout.dot(mode.v, mode_slopes)
    return mode_slopes, slopes


def _information(
    piece: MixedPiece,
    mode: Mode,
    movement: Movement,
    covariances: np.ndarray,
    mode_slopes: np.ndarray,
    slopes: np.ndarray,
    entries: RootEntries,
) -> np.ndarray:
    """All but the trace: second derivatives along the mode's path, with the adjoint held."""
    layout, z, width, (_, r, w) = piece.layout, piece.z, piece.x.width, mode.terms
    third, fourth, stiffness = movement.higher
    half_leverage, residual = movement.leverage / 2, r + movement.residual
    bend = w + fourth * half_leverage - third * movement.shift
    matrix = np.dot(slopes * bend, slopes.T) + np.dot(mode_slopes, mode_slopes.T)
    pulls = third * movement.reach - w * movement.adjoint
    for k, (a, b) in enumerate(zip(*entries, strict=True), width):
        cross = np.dot(slopes, z[a] * pulls[b])
        cross -= np.dot(mode_slopes[:, layout.places[b]], layout.groups[b].total(z[a] * residual))
        matrix[k] += cross
        matrix[:, k] += cross
        matrix[k, width:] += np.dot(z[entries[0]] * covariances[b, entries[1]], z[a] * w)
    if stiffness is not None:
        by_pair = (
            stiffness[0] + stiffness[2] * half_leverage[::2] - stiffness[1] * movement.shift[::2]
        )
        matrix[:width, :width] += stiffness_information(piece.x, by_pair)
    return np.asarray(matrix)


def _trace(
    piece: MixedPiece,
    mode: Mode,
    third: np.ndarray,
    slopes: np.ndarray,
    entries: RootEntries,
    is_exact: bool,
) -> np.ndarray:
    v, weighted = mode.v, piece.z * mode.terms.curvature

    def changes(j: int, k: int) -> np.ndarray:
        """Of w v_j v_k."""
        found = slopes * (third * v[j] * v[k])
        for place, (a, b) in enumerate(zip(*entries, strict=True), piece.x.width):
            if b == j:
                found[place] += weighted[a] * v[k]
            if b == k:
                found[place] += weighted[a] * v[j]
        return np.asarray(found)

    return mode.curvature.trace(changes, is_exact)
