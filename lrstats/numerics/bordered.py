"""Symmetric matrices with a large diagonal block, as a factor with many levels makes X'WX."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lrstats.numerics.blocks import Cells
from lrstats.numerics.matrix import Matrix

FEWEST_LEVELS = 100  # a smaller block saves less than its bookkeeping costs
_ROUNDING = 1e-11  # an entry, against the diagonal ones of its row and column


@dataclass(frozen=True, eq=False)
class Bordered:
    """Without its zeros. `np.asarray` gives every entry."""

    inner: np.ndarray  # the columns of the diagonal block
    outer: np.ndarray  # all the others
    block: np.ndarray  # (inner,)
    border: np.ndarray  # (outer, inner)
    corner: np.ndarray  # (outer, outer)

    def __len__(self) -> int:
        return len(self.inner) + len(self.outer)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        inner, outer = self.inner, self.outer[:, None]
        whole = np.zeros((len(self), len(self)), dtype)
        whole[inner, inner] = self.block
        whole[outer, inner] = whole[inner, outer] = self.border
        whole[outer, self.outer] = self.corner
        return whole

    def __add__(self, other: "Symmetric") -> "Symmetric":
        if not (isinstance(other, Bordered) and np.array_equal(self.inner, other.inner)):
            return np.asarray(np.add(self, other))
        block, border = self.block + other.block, self.border + other.border
        return Bordered(self.inner, self.outer, block, border, self.corner + other.corner)

    def __truediv__(self, divisor: float) -> "Bordered":
        return self.scaled(np.full(len(self), divisor**-0.5))

    def diagonal(self) -> np.ndarray:
        return self.joined(self.block, self.corner.diagonal())

    def joined(self, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
        """Values for the inner columns and for the outer ones, in the order of the columns."""
        result = np.empty((*inner.shape[:-1], len(self)))
        result[..., self.inner], result[..., self.outer] = inner, outer
        return result

    def scaled(self, scale: np.ndarray) -> "Bordered":
        """With each row and each column multiplied by its scale."""
        inner, outer = scale[self.inner], scale[self.outer, None]
        block, border = self.block * inner * inner, self.border * inner * outer
        return Bordered(self.inner, self.outer, block, border, self.corner * outer.T * outer)

    def within(self, chosen: np.ndarray) -> "Bordered":
        """These rows and columns, in this order."""
        places = np.full(len(self), -1)
        places[chosen] = np.arange(len(chosen))
        inner, outer = places[self.inner], places[self.outer]
        i, o = np.flatnonzero(inner >= 0), np.flatnonzero(outer >= 0)
        border, corner = self.border[o[:, None], i], self.corner[o[:, None], o]
        return Bordered(inner[i], outer[o], self.block[i], border, corner)


Symmetric = np.ndarray | Bordered


def plus_diagonal(matrix: Symmetric, added: np.ndarray) -> Symmetric:
    if not isinstance(matrix, Bordered):
        return np.asarray(matrix + np.diag(added))
    corner = matrix.corner + np.diag(added[matrix.outer])
    return replace(matrix, block=matrix.block + added[matrix.inner], corner=corner)


def with_exact_zeros(matrix: np.ndarray) -> np.ndarray:
    """In place. Inverting a matrix twice leaves rounding error in its diagonal block."""
    if len(matrix) >= FEWEST_LEVELS:
        sizes = np.sqrt(np.abs(matrix.diagonal()))
        matrix[np.abs(matrix) < np.outer(_ROUNDING * sizes, sizes)] = 0
    return matrix


def compacted(matrix: Symmetric) -> Symmetric:
    """Bordered, if many neighbouring columns turn out to have nothing in common."""
    if isinstance(matrix, Bordered) or len(matrix) < FEWEST_LEVELS:
        return matrix
    if np.count_nonzero(matrix.diagonal(1) == 0) < FEWEST_LEVELS:
        return matrix
    # Of two columns that meet, the one that meets more others goes to the border.
    meets = matrix != 0
    order = np.argsort(meets.sum(axis=1, dtype=np.int32), kind="stable")
    ranks = np.argsort(order).astype(np.int32)
    is_outer = (meets & (ranks < ranks[:, None])).any(axis=1)
    inner, outer = np.flatnonzero(~is_outer), np.flatnonzero(is_outer)
    if len(inner) < max(FEWEST_LEVELS, len(outer) / 2):
        return matrix
    rows = matrix[outer]
    return Bordered(inner, outer, matrix.diagonal()[inner], rows[:, inner], rows[:, outer])


class FactorSplit(NamedTuple):
    """A matrix as its largest factor and the other columns."""

    factor: Cells
    levels: np.ndarray  # the factor's cells that have a column; the reference level has none
    outer: np.ndarray  # the other columns
    rest: Matrix  # of those

    @classmethod
    def of(cls, x: Matrix) -> "FactorSplit | None":
        """None unless a factor has many levels, and its columns to itself."""
        if x.width < FEWEST_LEVELS:
            return None
        factors = [b for b in x.blocks if isinstance(b, Cells) and b.table is None]
        if not factors:
            return None
        factor = max(factors, key=lambda each: np.count_nonzero(each.columns < x.width))
        levels = np.flatnonzero(factor.columns < x.width)
        uses = np.bincount(np.concatenate([block.columns for block in x.blocks]))
        if len(levels) < FEWEST_LEVELS or (uses[factor.columns[levels]] > 1).any():
            return None
        outer = np.delete(np.arange(x.width), factor.columns[levels])
        places = np.full(x.width, len(outer))
        places[outer] = np.arange(len(outer))
        return cls(factor, levels, outer, x.placed(places, len(outer)))

    @property
    def inner(self) -> np.ndarray:
        return np.asarray(self.factor.columns[self.levels])


def compact_gram(x: Matrix, weights: np.ndarray | None = None) -> Symmetric:
    """X'WX, bordered if X has a factor with many levels."""
    split = FactorSplit.of(x)
    if split is None:
        return x.gram(weights)
    factor, levels, outer, rest = split
    once = twice = weights
    if factor.scale is not None:
        once = factor.scale * (np.ones(x.rows) if weights is None else weights)
        twice = once * factor.scale
    block = np.bincount(factor.codes, twice, factor.size)[levels].astype(float)
    border = rest.group_sums(factor.codes, factor.size, once).T[:, levels]
    return Bordered(split.inner, outer, block, border, rest.gram(weights))
