"""How far the estimate moves without each unit: one Newton step, d = (H - H_g)^-1 s_g.

All is in whitened parameters, where H is the identity. A unit's own information, H_g, then has
eigenvalues from 0 to 1, and one of 1 is a direction that only this unit knows: it has collapsed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, lapack, solve_triangular

from lrstats.engine.parts import add
from lrstats.families.base import Piece
from lrstats.numerics.linalg import Cholesky
from lrstats.numerics.matrix import Matrix, row_chunks
from lrstats.sample.batch import Batch
from lrstats.variance.equations import Equations, squared_weights
from lrstats.variance.units import KeyedSums, SomeUnits

_ALL = 1 - 1e-7  # of the information in a direction, to within rounding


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

    @classmethod
    def of(cls, equations: Equations, information: np.ndarray) -> "LeavingOut":
        """`information` must be exact: the solver's is from one small step earlier."""
        free = np.flatnonzero(equations.bread.diagonal())
        factor, root = (
            Cholesky.of(information[np.ix_(free, free)]),
            np.zeros((len(free), equations.size)),
        )
        root[:, free] = solve_triangular(factor.lower, np.diag(factor.scale), lower=True)
        return cls(equations, root)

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

        def share(units: SomeUnits) -> _Shares:
            part, codes, count = batch.take(units.rows), units.codes, len(units.keys)
            totals = KeyedSums.of(units.keys, self._totals(part, own, units))
            is_wide = equations.size > 3 * batch.x.width  # then a row has many pieces
            if count == 1 and units.sizes[0] >= size:
                return _Shares(totals, KeyedSums.of(units.keys, self._matrix(part)[None]), [])
            if is_wide and units.sizes.mean() * 4 >= size:
                each = (part.take(np.flatnonzero(codes == code)) for code in range(count))
                return _Shares(
                    totals, KeyedSums.of(units.keys, np.array(list(map(self._matrix, each)))), []
                )
            shares = _Shares(totals, KeyedSums(), [])
            pieces = self._whitened(part, part.weights)
            is_large = units.sizes * len(pieces) >= size
            if is_large.any():
                matrices = reduce(add, (_matrices(a, b, units.sizes, is_large) for a, b in pieces))
                shares = shares._replace(matrices=KeyedSums.of(units.keys[is_large], matrices))
            if len(small := np.flatnonzero(~is_large[codes])):
                keys = units.keys[codes[small]]
                shares.rows.extend((keys, a[:, small].T, b[:, small].T) for a, b in pieces)
            return shares

        return share

    def finish(self, shares: _Shares) -> Moves:
        keys, totals = shares.totals.merged()
        moves, size, found = totals[:, : len(self.root)], len(self.root), pd.Index(keys)
        places, matrices = np.zeros(0, np.intp), np.zeros((0, size, size))
        if shares.matrices.pieces:
            with_matrix, matrices = shares.matrices.merged()
            places = found.get_indexer(with_matrix)
        collapsed = None
        if shares.rows:
            row_keys, left, right = map(np.concatenate, zip(*shares.rows, strict=True))
            slots = np.full(len(keys), -1)
            slots[places] = np.arange(len(places))
            for units, a, b in _stacks(found.get_indexer(row_keys), len(keys), left, right):
                has = slots[units] >= 0
                matrices[slots[units[has]]] += a[has].transpose(0, 2, 1) @ b[has]
                units, a, b = (units[~has], a[~has], b[~has]) if has.any() else (units, a, b)
                moves[units], lost = _by_rows(moves[units], a, b)
                collapsed = add(collapsed, lost)
        moves[places], lost = _by_matrices(moves[places], matrices)
        return Moves(totals.T @ totals, add(collapsed, lost))

    def of_rows(self, batch: Batch, power: float = 1.0) -> Moves:
        """Where each copy of a row is a unit. A `power` of 1/2 gives HC2."""
        equations, total = self.equations, None
        own = equations.own(batch) if equations.own else None
        for rows, part in equations.chunks(batch):
            scores, pieces = equations.scores(part), self._pieces(part)
            if len(pieces) == 1 and isinstance(curvature := pieces[0].right, np.ndarray):
                inflation, collapsed = self._inflation(part, pieces[0].left, curvature)
                scores = equations.with_own(scores.scaled(inflation**power), own, rows)
                mapping = beside_identity(self.root, equations.own_count)
                products = mapping @ scores.gram(squared_weights(part)) @ mapping.T
            else:
                stacked = np.transpose(self._whitened(part, part.per_copy()), (1, 3, 0, 2))
                moves, collapsed = _by_rows(scores.dot(self.root).T, *stacked)
                products = equations.with_own(Matrix.of(moves.T), own, rows).gram(
                    squared_weights(part)
                )
            total = add(total, Moves(products, collapsed))
        assert total is not None
        return total

    def _inflation(
        self, batch: Batch, x: Matrix, curvature: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """1/(1 - h), for scores that are multiples of x. It keeps x's factors as codes."""
        sampling = batch.per_copy()
        leverage = x.quadratic(self.root.T @ self.root) * curvature
        leverage = leverage if sampling is None else leverage * sampling
        if not (is_alone := leverage > _ALL).any():
            return 1 / (1 - leverage), None
        lost = x.take(np.flatnonzero(is_alone)).dot(self.root)
        lost /= np.linalg.norm(lost, axis=0)
        return np.where(is_alone, 0.0, 1 / (1 - leverage)), lost @ lost.T

    def _totals(self, part: Batch, own: np.ndarray | None, units: SomeUnits) -> np.ndarray:
        equations = self.equations
        scores = equations.with_own(equations.scores(part), own, units.rows)
        sums = scores.group_sums(units.codes, len(units.keys), part.weights)
        return np.hstack([sums[:, : equations.size] @ self.root.T, sums[:, equations.size :]])

    def _matrix(self, part: Batch) -> np.ndarray:
        """One unit's information, from only the parameters that it touches."""
        assert self.equations.information
        matrix = self.equations.information(part)
        used = np.flatnonzero(matrix.diagonal())
        return self.root[:, used] @ matrix[np.ix_(used, used)] @ self.root[:, used].T

    def _pieces(self, part: Batch) -> list[Piece]:
        assert self.equations.curvature
        return self.equations.curvature(part)

    def _whitened(
        self, part: Batch, weights: np.ndarray | None
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each piece's two sides, as (whitened, rows)."""
        found = []
        for left, right in self._pieces(part):
            a, by_row = left.dot(self.root), 1.0 if weights is None else weights
            b = (
                a * (right * by_row)
                if isinstance(right, np.ndarray)
                else right.dot(self.root) * by_row
            )
            found.append((a, b))
        return found


def beside_identity(matrix: np.ndarray, count: int) -> np.ndarray:
    """The map that applies `matrix` to the parameters, and leaves so many totals as they are."""
    return block_diag(matrix, np.eye(count)) if count else matrix


def _padded(sizes: np.ndarray, chosen: np.ndarray, width: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Of rows sorted by unit: units of like size, their rows (units, most), and which are real."""
    starts, classes = np.cumsum(sizes) - sizes, np.ceil(2 * np.log2(np.maximum(sizes, 1)))
    for each in np.unique(classes[chosen]):
        alike = np.flatnonzero(chosen & (classes == each))
        steps = np.arange(sizes[alike].max())
        for some in row_chunks(len(alike), len(steps) * width, cells=1 << 18, fewest=1):
            units = alike[some]
            is_real = steps < sizes[units, None]
            yield units, starts[units, None] + steps * is_real, is_real


def _matrices(a: np.ndarray, b: np.ndarray, sizes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """a b' within each chosen unit."""
    found, slots = np.empty((chosen.sum(), len(a), len(a))), np.cumsum(chosen) - 1
    for units, rows, is_real in _padded(sizes, chosen, len(a)):
        left, right = a.take(rows, axis=1), b.take(rows, axis=1)
        right *= is_real
        found[slots[units]] = left.transpose(1, 0, 2) @ right.transpose(1, 2, 0)
    return found


def _stacks(
    codes: np.ndarray, count: int, left: np.ndarray, right: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Some units at a time, with their rows of each side as (units, rows, parameters)."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes, minlength=count)
    for units, rows, is_real in _padded(sizes, sizes > 0, left.shape[1]):
        yield units, left[order[rows]], right[order[rows]] * is_real[..., None]


def _by_rows(
    scores: np.ndarray, left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """Woodbury's identity, for H_g = left' right, where a unit has fewer rows than parameters."""
    if left.shape[1] >= left.shape[2]:
        return _by_matrices(scores, left.transpose(0, 2, 1) @ right)
    inner, moves, collapsed = right @ left.transpose(0, 2, 1), scores.copy(), None
    doubtful = np.flatnonzero(
        np.trace(inner, axis1=1, axis2=2) > _ALL
    )  # the others cannot collapse
    inner[doubtful] = 0
    pull = np.linalg.solve(np.eye(left.shape[1]) - inner, right @ scores[..., None])
    moves += (pull.transpose(0, 2, 1) @ left)[:, 0]
    for unit in doubtful:
        span = np.linalg.qr(left[unit].T)[0]
        shares, vectors = np.linalg.eigh((left[unit] @ span).T @ (right[unit] @ span))
        moves[unit], lost = _by_directions(scores[unit], shares, span @ vectors)
        collapsed = add(collapsed, lost)
    return moves, collapsed


def _by_matrices(scores: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    identity = np.eye(scores.shape[1])
    doubtful = np.flatnonzero(np.trace(own, axis1=1, axis2=2) > _ALL)
    singular = [unit for unit in doubtful if lapack.dpotrf(_ALL * identity - own[unit])[1]]
    rest, collapsed = identity - own, None
    rest[singular] = identity
    moves = np.linalg.solve(rest, scores[..., None])[..., 0]
    for unit in singular:
        moves[unit], lost = _by_directions(scores[unit], *np.linalg.eigh(own[unit]))
        collapsed = add(collapsed, lost)
    return moves, collapsed


def _by_directions(
    score: np.ndarray, shares: np.ndarray, directions: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """From the eigenvalues and vectors of H_g, by the generalised inverse."""
    is_lost = shares > _ALL
    growth = np.where(is_lost, -1.0, shares / (1 - shares))
    lost = directions[:, is_lost]
    return score + directions @ (
        growth * (score @ directions)
    ), lost @ lost.T if lost.size else None
