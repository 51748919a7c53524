"""How far the estimate moves without each unit: one Newton step, d = (H - H_g)^-1 s_g.

Moves are in whitened parameters, where H is the identity. A unit's own information, H_g, then has
eigenvalues from 0 to 1, and one of 1 is a direction that only this unit knows: it has collapsed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, lapack, solve_triangular

from lrstats.engine.parts import add
from lrstats.families.base import Piece
from lrstats.numerics.linalg import Cholesky
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.variance.equations import Equations, squared_weights
from lrstats.variance.units import KeyedSums, SomeUnits, padded

Moved = tuple[np.ndarray, np.ndarray | None]  # (units, whitened), and what collapsed
_MANY_PIECES = 3  # with more to a row, a unit's matrix is cheaper from the family itself


class Moves(NamedTuple):
    products: np.ndarray  # the sum of d d', with any further totals after d
    collapsed: np.ndarray | None  # the sum of u u' over the directions that collapse


class _Shares(NamedTuple):
    """A unit's information comes as a matrix or, if that is smaller, as its rows' pieces."""

    totals: KeyedSums
    matrices: KeyedSums
    rows: list[tuple[np.ndarray, np.ndarray, np.ndarray]]  # keys, and (rows, parameters) twice


@dataclass(frozen=True, eq=False)
class LeavingOut:
    equations: Equations
    root: np.ndarray  # (whitened, parameters): root' root is the inverse information
    free: np.ndarray  # the parameters that separation has not pinned
    lower: np.ndarray  # (free, whitened): lower lower' is their information
    most: float  # a unit with a larger share of some direction's information counts as having all

    @classmethod
    def of(cls, equations: Equations, information: np.ndarray, most: float) -> "LeavingOut":
        free = equations.free
        factor = Cholesky.of(information[np.ix_(free, free)])
        root = np.zeros((len(free), equations.size))
        root[:, free] = solve_triangular(factor.lower, np.diag(factor.scale), lower=True)
        return cls(equations, root, free, np.tril(factor.lower) / factor.scale[:, None], most)

    # Units of many rows

    @property
    def cells_per_row(self) -> int:
        return len(self.root) + self.equations.own_count + 1

    def cells(self, rows: np.ndarray, batches: np.ndarray) -> np.ndarray:
        size = len(self.root)
        as_rows = 6 * size * rows + 2 * self.cells_per_row * batches
        return np.where(rows >= size * batches, 3 * (size**2 + self.cells_per_row), as_rows)

    def sharer(self, batch: Batch) -> Callable[[SomeUnits], _Shares]:
        equations, size = self.equations, len(self.root)
        own = equations.own(batch) if equations.own else None
        has_many_pieces = equations.size > _MANY_PIECES * batch.x.width

        def share(units: SomeUnits) -> _Shares:
            part, codes, sizes = batch.take(units.rows), units.codes, units.sizes
            scores = equations.with_own(equations.scores(part), own, units.rows)
            totals = KeyedSums.of(units.keys, scores.group_sums(codes, len(sizes), part.weights))
            if (len(sizes) == 1 or has_many_pieces) and sizes.mean() >= batch.x.width:
                return _Shares(totals, KeyedSums.of(units.keys, self._one_by_one(part, sizes)), [])
            pieces = self._pieces(part, part.weights)
            is_large, matrices, rows = sizes * len(pieces) >= size, KeyedSums(), []
            if is_large.any():
                matrices = KeyedSums.of(units.keys[is_large], _matrices(pieces, sizes, is_large))
            if len(small := np.flatnonzero(~is_large[codes])):
                keys = units.keys[codes[small]]
                rows = [(keys, *self._whitened(piece, small)) for piece in pieces]
            return _Shares(totals, matrices, rows)

        return share

    def finish(self, shares: _Shares) -> Moves:
        keys, totals = shares.totals.merged()
        size, found, collapsed = self.equations.size, pd.Index(keys), None
        moves = totals[:, :size] @ self.root.T
        places, matrices = np.zeros(0, np.intp), np.zeros((0, len(self.free), len(self.free)))
        if shares.matrices.pieces:
            with_matrix, matrices = shares.matrices.merged()
            places = found.get_indexer(with_matrix)
            matrices = (
                matrices if len(self.free) == size else matrices[:, self.free[:, None], self.free]
            )
        if shares.rows:
            row_keys, left, right = map(np.concatenate, zip(*shares.rows, strict=True))
            slots = np.full(len(keys), -1)
            slots[places] = np.arange(len(places))
            for units, a, b in _stacks(found.get_indexer(row_keys), len(keys), left, right):
                if (has_matrix := slots[units] >= 0).any():
                    matrices[slots[units[has_matrix]]] += self._summed(a[has_matrix], b[has_matrix])
                    units, a, b = units[~has_matrix], a[~has_matrix], b[~has_matrix]
                moves[units], lost = self._by_rows(moves[units], a, b)
                collapsed = add(collapsed, lost)
        if len(places):
            moves[places], lost = self._by_matrices(moves[places], matrices)
            collapsed = add(collapsed, lost)
        moves = np.hstack([moves, totals[:, size:]])
        return Moves(moves.T @ moves, collapsed)

    def _one_by_one(self, part: Batch, sizes: np.ndarray) -> np.ndarray:
        assert self.equations.information
        each = (
            part.take(slice(end - n, end)) for end, n in zip(sizes.cumsum(), sizes, strict=True)
        )
        return np.array(list(map(self.equations.information, each)))

    # Units of one row

    def of_rows(self, batch: Batch, power: float = 1.0) -> Moves:
        """Where each copy of a row is a unit. A `power` of 1/2 gives HC2."""
        equations, found = self.equations, None
        own = equations.own(batch) if equations.own else None
        for rows, part in equations.chunks(batch):
            scores, pieces = equations.scores(part), self._pieces(part, part.per_copy())
            if len(pieces) == 1 and isinstance(pieces[0].right, np.ndarray):
                inflation, collapsed = self._inflation(pieces[0])
                scores = equations.with_own(scores.scaled(inflation**power), own, rows)
                mapping = beside_identity(self.root, equations.own_count)
                products = mapping @ scores.gram(squared_weights(part)) @ mapping.T
            else:
                sides = np.stack([self._whitened(piece, slice(None)) for piece in pieces], axis=2)
                moves, collapsed = self._by_rows(scores.dot(self.root).T, sides[0], sides[1])
                scores = equations.with_own(Matrix.of(moves.T), own, rows)
                products = scores.gram(squared_weights(part))
            found = add(found, Moves(products, collapsed))
        assert found
        return found

    def _inflation(self, piece: Piece) -> Moved:
        """1/(1 - h), for scores that are multiples of x. It keeps x's factors as codes."""
        leverage = piece.left.quadratic(self.root.T @ self.root) * piece.right
        if not (is_alone := leverage > self.most).any():
            return 1 / (1 - leverage), None
        lost = piece.left.take(np.flatnonzero(is_alone)).dot(self.root)
        lost /= np.linalg.norm(lost, axis=0)
        return np.where(is_alone, 0.0, 1 / (1 - leverage)), lost @ lost.T

    # The step itself

    def _by_rows(self, scores: np.ndarray, left: np.ndarray, right: np.ndarray) -> Moved:
        """By Woodbury's identity, for H_g = left' right with sides of (units, rows, whitened)."""
        if left.shape[1] >= left.shape[2]:
            return self._by_matrices(scores, self._summed(left, right))
        inner, collapsed = right @ left.transpose(0, 2, 1), None
        doubtful = np.flatnonzero(np.trace(inner, axis1=1, axis2=2) > self.most)
        inner[doubtful] = 0
        pull = np.linalg.solve(np.eye(left.shape[1]) - inner, right @ scores[..., None])
        moves = scores + (pull.transpose(0, 2, 1) @ left)[:, 0]
        for unit in doubtful:
            span = np.linalg.qr(left[unit].T)[0]
            shares, vectors = np.linalg.eigh((left[unit] @ span).T @ (right[unit] @ span))
            moves[unit], lost = self._by_directions(scores[unit], shares, span @ vectors)
            collapsed = add(collapsed, lost)
        return moves, collapsed

    def _by_matrices(self, scores: np.ndarray, own: np.ndarray) -> Moved:
        """`own` is not whitened, which would cost more than the solve."""
        root, whole, collapsed = self.root[:, self.free], self.lower @ self.lower.T, None
        doubtful = np.flatnonzero(np.tensordot(own, root.T @ root) > self.most)
        singular = [unit for unit in doubtful if lapack.dpotrf(self.most * whole - own[unit])[1]]
        rest = whole - own
        rest[singular] = whole
        moves = np.linalg.solve(rest, (scores @ self.lower.T)[..., None])[..., 0] @ self.lower
        for unit in singular:
            shares, vectors = np.linalg.eigh(root @ own[unit] @ root.T)
            moves[unit], lost = self._by_directions(scores[unit], shares, vectors)
            collapsed = add(collapsed, lost)
        return moves, collapsed

    def _by_directions(self, score: np.ndarray, shares: np.ndarray, vectors: np.ndarray) -> Moved:
        """From the eigenvalues and vectors of one H_g, by the generalised inverse."""
        is_lost = shares > self.most
        growth, lost = np.where(is_lost, -1.0, shares / (1 - shares)), vectors[:, is_lost]
        return score + vectors @ (growth * (score @ vectors)), lost @ lost.T if lost.size else None

    def _pieces(self, part: Batch, weights: np.ndarray | None) -> list[Piece]:
        assert self.equations.curvature
        pieces = self.equations.curvature(part)
        if weights is None:
            return pieces
        return [
            Piece(a, b.scaled(weights) if isinstance(b, Matrix) else b * weights) for a, b in pieces
        ]

    def _whitened(self, piece: Piece, rows: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some rows of a piece's two sides, each (rows, whitened)."""
        left, right = piece.left.take(rows).dot(self.root), piece.right
        return left.T, (
            right.take(rows).dot(self.root) if isinstance(right, Matrix) else left * right[rows]
        ).T

    def _summed(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Each unit's information, not whitened, from its whitened rows."""
        return (left @ self.lower.T).transpose(0, 2, 1) @ (right @ self.lower.T)


def beside_identity(matrix: np.ndarray, count: int) -> np.ndarray:
    """The map that applies `matrix` to the parameters, and leaves so many totals as they are."""
    return block_diag(matrix, np.eye(count)) if count else matrix


def _matrices(pieces: list[Piece], sizes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each chosen unit's information, for rows that are sorted by unit."""
    width = pieces[0].left.width
    found, slots = np.empty((chosen.sum(), width, width)), np.cumsum(chosen) - 1
    for units, rows, is_real in padded(sizes, chosen, width):
        total = None
        for left, right in pieces:
            a = left.take(rows.ravel()).toarray().reshape(width, *rows.shape)
            if isinstance(right, Matrix):
                b = right.take(rows.ravel()).toarray().reshape(a.shape) * is_real
            else:
                b = a * (right.take(rows) * is_real)
            total = add(total, a.transpose(1, 0, 2) @ b.transpose(1, 2, 0))
        found[slots[units]] = total
    return found


def _stacks(
    codes: np.ndarray, count: int, left: np.ndarray, right: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Some units at a time, with their rows of each side as (units, rows, whitened)."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes, minlength=count)
    for units, rows, is_real in padded(sizes, sizes > 0, left.shape[1]):
        yield units, left[order[rows]], right[order[rows]] * is_real[..., None]
