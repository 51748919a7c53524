"""Gathers each unit's score and information, and sums how far the estimate moves without it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lrstats.engine.parts import add
from lrstats.families.base import Piece
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.variance.equations import Equations, squared_weights
from lrstats.variance.step import NewtonStep
from lrstats.variance.units import KeyedSums, SomeUnits, padded, places_in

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
    step: NewtonStep

    # Units of many rows

    @property
    def cells_per_row(self) -> int:
        return len(self.step.root) + self.equations.own_count + 1

    def cells(self, rows: np.ndarray, batches: np.ndarray) -> np.ndarray:
        size = len(self.step.root)
        as_rows = 6 * size * rows + 2 * self.cells_per_row * batches
        return np.where(rows >= size * batches, 3 * (size**2 + self.cells_per_row), as_rows)

    def sharer(self, batch: Batch) -> Callable[[SomeUnits], _Shares]:
        equations, size = self.equations, len(self.step.root)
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
                rows = [(keys, *self.step.whitened(piece, small)) for piece in pieces]
            return _Shares(totals, matrices, rows)

        return share

    def finish(self, shares: _Shares) -> Moves:
        keys, totals = shares.totals.merged()
        step, size, found, collapsed = self.step, self.equations.size, pd.Index(keys), None
        moves = totals[:, :size] @ step.root.T
        places, matrices = np.zeros(0, np.intp), np.zeros((0, len(step.free), len(step.free)))
        if shares.matrices.pieces:
            with_matrix, matrices = shares.matrices.merged()
            places = places_in(found, with_matrix)
            if len(step.free) < size:
                matrices = matrices[:, step.free[:, None], step.free]
        if shares.rows:
            row_keys, left, right = map(np.concatenate, zip(*shares.rows, strict=True))
            slots = np.full(len(keys), -1)
            slots[places] = np.arange(len(places))
            for units, a, b in _stacks(places_in(found, row_keys), len(keys), left, right):
                if (has_matrix := slots[units] >= 0).any():
                    matrices[slots[units[has_matrix]]] += step.summed(a[has_matrix], b[has_matrix])
                    units, a, b = units[~has_matrix], a[~has_matrix], b[~has_matrix]
                moves[units], lost = step.by_rows(moves[units], a, b)
                collapsed = add(collapsed, lost)
        if len(places):
            moves[places], lost = step.by_matrices(moves[places], matrices)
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
        equations, step, found = self.equations, self.step, None
        own = equations.own(batch) if equations.own else None
        for rows, part in equations.chunks(batch):
            scores, pieces = equations.scores(part), self._pieces(part, part.per_copy())
            if len(pieces) == 1 and isinstance(pieces[0].right, np.ndarray):
                inflation, collapsed = step.inflation(pieces[0])
                scores = equations.with_own(scores.scaled(inflation**power), own, rows)
                products = equations.mapped(step.root, scores.gram(squared_weights(part)))
            else:
                sides = np.stack([step.whitened(piece, slice(None)) for piece in pieces], axis=2)
                moves, collapsed = step.by_rows(scores.dot(step.root).T, sides[0], sides[1])
                scores = equations.with_own(Matrix.of(moves.T), own, rows)
                products = scores.gram(squared_weights(part))
            found = add(found, Moves(products, collapsed))
        assert found
        return found

    def _pieces(self, part: Batch, weights: np.ndarray | None) -> list[Piece]:
        assert self.equations.curvature
        pieces = self.equations.curvature(part)
        if weights is None:
            return pieces
        return [
            Piece(a, b.scaled(weights) if isinstance(b, Matrix) else b * weights) for a, b in pieces
        ]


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
