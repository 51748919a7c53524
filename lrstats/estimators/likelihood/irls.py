"""Iteratively reweighted least squares, by QR. X'WX is never formed.

The dummy columns of a factor with many levels are orthogonal already. So their rows of R are sums
within levels, and only the other columns, less their means within levels, are left to factorise.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lrstats.families.base import Family
from lrstats.families.binomial import as_binomial
from lrstats.families.total import Total
from lrstats.numerics.blocks import Cells
from lrstats.numerics.bordered import Bordered, FactorSplit
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch


class _Levels(NamedTuple):
    """The rows of R that belong to a factor's levels."""

    columns: np.ndarray
    lengths: np.ndarray  # on the diagonal
    shares: np.ndarray  # (levels, other columns and z)


class _Triangulated(NamedTuple):
    """The R of some rows, with the working residuals z for a last column."""

    value: float  # their log-likelihood
    triangle: np.ndarray
    levels: _Levels | None


@dataclass(frozen=True, eq=False)
class LeastSquares(Total):
    """Each evaluation regresses the working residuals on X, with the variances as weights.

    Batches combine by stacking their R factors. With R and c = Q'z, the step solves R d = c.
    """

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        value, stacked, levels = self.batches.reduce(partial(_root, self.family, theta), _stacked)
        size = stacked.shape[1] - 1
        square = np.zeros((size, size + 1))
        square[: len(stacked)] = stacked[:size]
        corner, projected = square[:, :size], square[:, size]
        if levels is None:
            return Evaluation(value, projected @ corner, Cholesky.from_root(corner))
        border, by_level = levels.shares[:, :size].T, levels.shares[:, size]
        outer = np.delete(np.arange(len(theta)), levels.columns)
        root = Bordered(levels.columns, outer, levels.lengths, border, corner)
        score = root.joined(by_level * levels.lengths, border @ by_level + projected @ corner)
        return Evaluation(value, score, Cholesky.from_root(root))


def _root(family: Family, theta: np.ndarray, batch: Batch) -> _Triangulated:
    loss, residual, variance = as_binomial(family).rows(batch, batch.eta(theta))
    # A row far on the wrong side has a residual but no variance; the floor keeps z finite.
    roots = np.sqrt(batch.weighted(np.maximum(variance, 1e-16 * residual**2 + 1e-300)))
    working = batch.weighted(residual) / roots
    x, levels, explained = batch.x, None, None
    if split := FactorSplit.of(x):
        x, (levels, explained) = split.rest, _on_levels(split, roots, working)
    triangles = []
    for rows in row_chunks(len(batch), x.width + 1, fewest=8 * x.width):
        columns = x.take(rows).toarray()
        problem = np.empty((x.width + 1, columns.shape[1]))
        np.multiply(columns, roots[rows], out=problem[:-1])
        problem[-1] = working[rows]
        if explained:
            problem -= explained.take(rows).toarray()
        triangles.append(_triangle(problem.T))
        if len(triangles) * x.width > problem.shape[1]:  # or a wide model's would pile up
            triangles = [_triangle(np.vstack(triangles))]
    return _Triangulated(-batch.total(loss), _triangle(np.vstack(triangles)), levels)


def _on_levels(
    split: FactorSplit, roots: np.ndarray, working: np.ndarray
) -> tuple[_Levels, Matrix]:
    """The levels' rows of R, and what the levels explain of the other columns and of z."""
    factor, rest = split.factor, split.rest
    dummies = roots if factor.scale is None else roots * factor.scale
    lengths = np.sqrt(np.bincount(factor.codes, dummies**2, factor.size))[split.levels]
    inverses = np.zeros(factor.size)
    inverses[split.levels] = 1 / np.where(lengths > 0, lengths, np.inf)
    q = dummies * inverses.take(factor.codes)  # each row's entry in its level's column of Q
    of_columns = rest.group_sums(factor.codes, factor.size, q * roots)
    shares = np.column_stack([of_columns, np.bincount(factor.codes, q * working, factor.size)])
    explained = Cells(np.arange(rest.width + 1), factor.codes, np.asfortranarray(shares), q)
    levels = _Levels(split.inner, lengths, shares[split.levels])
    return levels, Matrix([explained], rest.rows, rest.width + 1)


def _stacked(a: _Triangulated, b: _Triangulated) -> _Triangulated:
    """A rotation merges each level's two rows into one, and leaves a row without the level."""
    rows, levels = [a.triangle, b.triangle], None
    if a.levels and b.levels:
        lengths = np.hypot(a.levels.lengths, b.levels.lengths)
        divisors = np.where(lengths > 0, lengths, 1.0)
        cos, sin = (a.levels.lengths / divisors)[:, None], (b.levels.lengths / divisors)[:, None]
        levels = _Levels(a.levels.columns, lengths, cos * a.levels.shares + sin * b.levels.shares)
        rows.append(cos * b.levels.shares - sin * a.levels.shares)
    return _Triangulated(a.value + b.value, _triangle(np.vstack(rows)), levels)


def _triangle(rows: np.ndarray) -> np.ndarray:
    """The R of a QR factorisation. NumPy's own would copy, and hold the interpreter's lock."""
    width = rows.shape[1]
    return np.triu(lapack.dgeqrf(rows, lwork=64 * width, overwrite_a=True)[0][:width])
