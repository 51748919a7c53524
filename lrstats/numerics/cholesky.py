"""Solves, inverses and rank in column order, of symmetric matrices."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from lrstats.numerics.bordered import FEWEST_LEVELS, Bordered, Symmetric, compacted

_SINGULAR = 1e-14  # a squared pivot below this is rounding error
_WEAK = 1e3  # a column is weak if making it orthonormal takes multipliers above this
_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Cholesky:
    """The factor of a symmetric matrix that was first scaled to a unit diagonal."""

    triangle: np.ndarray  # lower; what is above the diagonal means nothing
    scale: np.ndarray
    pivot: float  # the smallest squared pivot; 0 if a ridge had to be added

    @staticmethod
    def of(matrix: Symmetric) -> "Cholesky":
        """Factor `matrix`, with the smallest ridge that makes that possible."""
        matrix = compacted(matrix)
        diagonal = matrix.diagonal()
        scale = 1 / np.sqrt(np.where(diagonal > 1e-290, diagonal, 1.0))
        for ridge in (0, 1e-12, 1e-8, 1e-4, 1.0, len(matrix)):
            if isinstance(matrix, Bordered):
                factor: Cholesky = _BorderedCholesky.attempt(matrix, scale, ridge)
            else:
                scaled = matrix * scale
                scaled *= scale[:, None]
                triangle, pivot = _factored(scaled, ridge)
                factor = Cholesky(triangle, scale, pivot)
            if factor.pivot > _SINGULAR:
                break
        return replace(factor, pivot=0.0) if ridge else factor

    @staticmethod
    def from_root(root: Symmetric) -> "Cholesky":
        """From the R of a QR factorisation, whose R'R is the matrix.

        If it is bordered, its inner columns come first, and its border is above the diagonal only.
        """
        if isinstance(root, Bordered):
            factor: Cholesky = _BorderedCholesky.of_root(root)
        else:
            scale = 1 / _lengths(root)
            triangle = (root * scale).T * np.copysign(1, root.diagonal())
            factor = Cholesky(triangle, scale, _least_square(triangle.diagonal()))
        return factor if factor.pivot > _SINGULAR else Cholesky.of(factor.product())

    @property
    def lower(self) -> np.ndarray:
        """The whole triangle, with the columns taken out in their own order."""
        return self.triangle

    def times(self, multiple: float) -> "Cholesky":
        """The factor of a multiple of the matrix."""
        return replace(self, scale=self.scale / np.sqrt(multiple))

    def product(self) -> np.ndarray:
        """The matrix that was factored."""
        root = np.tril(self.triangle) / self.scale[:, None]
        return np.asarray(root @ root.T)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """The inverse times a vector, or times each row of an array."""
        return np.asarray(_solved(self.triangle, right * self.scale) * self.scale)

    def inverse(self) -> np.ndarray:
        if not len(self.scale):
            return self.triangle
        half = np.tril(lapack.dpotri(self.triangle, lower=True)[0])
        half *= self.scale
        half *= self.scale[:, None]
        whole = half + half.T
        np.fill_diagonal(whole, half.diagonal())
        return whole

    def log_determinant(self) -> float:
        return float(np.log(self.remainders()).sum())

    def remainders(self) -> np.ndarray:
        """What is left of each diagonal entry once the columns before it are taken out.

        The columns of a large diagonal block count as the first.
        """
        return np.asarray((self.triangle.diagonal() / self.scale) ** 2)

    def is_well_conditioned(self) -> bool:
        if not len(self.scale):
            return True
        return self.pivot > 0 and lapack.dpocon(self.triangle, 1.0, uplo="L")[0] > _WEAK**-2


@dataclass(frozen=True, eq=False)
class _BorderedCholesky(Cholesky):
    """The diagonal block goes first. The triangle is of what it leaves of the corner."""

    root: Bordered  # the block's square roots, and the border over them; its corner is not used

    @classmethod
    def attempt(cls, matrix: Bordered, scale: np.ndarray, ridge: float) -> "_BorderedCholesky":
        scaled = matrix.scaled(scale)
        roots = np.sqrt(np.maximum(scaled.block + ridge, _SINGULAR / 2))
        border = scaled.border / roots
        triangle, pivot = _factored(scaled.corner - np.dot(border, border.T), ridge)
        pivot = min(pivot, _least_square(roots))
        return cls(triangle, scale, pivot, replace(scaled, block=roots, border=border))

    @classmethod
    def of_root(cls, root: Bordered) -> "_BorderedCholesky":
        inner = _lengths(root.block[None])
        outer = _lengths(np.vstack([root.border.T, root.corner]))
        triangle = (root.corner / outer).T * np.copysign(1, root.corner.diagonal())
        scaled = replace(root, block=root.block / inner, border=root.border / outer[:, None])
        pivot = min(_least_square(triangle.diagonal()), _least_square(scaled.block))
        return cls(triangle, 1 / root.joined(inner, outer), pivot, scaled)

    @cached_property
    def lower(self) -> np.ndarray:
        return _factored(np.asarray(self._scaled_product()), 0)[0]

    def product(self) -> np.ndarray:
        return np.asarray(self._scaled_product().scaled(1 / self.scale))

    def solve(self, right: np.ndarray) -> np.ndarray:
        root, right = self.root, right * self.scale
        inner = right[..., root.inner] / root.block
        outer = _solved(self.triangle, right[..., root.outer] - np.dot(inner, root.border.T))
        inner = (inner - np.dot(outer, root.border)) / root.block
        return np.asarray(root.joined(inner, outer) * self.scale)

    def inverse(self) -> np.ndarray:
        rows, inner = self._outer_rows() * self.scale, self.root.inner
        whole = np.dot(rows.T, rows)
        whole[inner, inner] += (self.scale[inner] / self.root.block) ** 2
        return np.asarray(whole)

    def remainders(self) -> np.ndarray:
        pivots = self.root.joined(self.root.block, self.triangle.diagonal())
        return np.asarray((pivots / self.scale) ** 2)

    def is_well_conditioned(self) -> bool:
        """The sum bounds the inverse's largest eigenvalue, whatever the order of the columns."""
        return self.pivot > 0 and bool(1 + (self._outer_rows() ** 2).sum() < _WEAK**2)

    def _outer_rows(self) -> np.ndarray:
        """Those of the factor's inverse: (outer, columns). Its other rows have one entry each."""
        root = self.root
        rows = root.joined(-root.border / root.block, np.eye(len(root.outer)))
        return np.asarray(blas.dtrsm(1.0, self.triangle, rows, lower=True)) if len(rows) else rows

    def _scaled_product(self) -> Bordered:
        root, triangle = self.root, np.tril(self.triangle)
        corner = triangle @ triangle.T + root.border @ root.border.T
        return replace(root, block=root.block**2, border=root.border * root.block, corner=corner)


def _factored(matrix: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    """The triangle, in the matrix's memory, and its least squared pivot; 0 if there is none."""
    if not len(matrix):
        return matrix, 1.0
    if ridge:
        matrix.flat[:: len(matrix) + 1] += ridge
    triangle, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    return triangle, 0.0 if failed else _least_square(triangle.diagonal())


def _solved(triangle: np.ndarray, right: np.ndarray) -> np.ndarray:
    return lapack.dpotrs(triangle, right.T, lower=True)[0].T if len(triangle) else right


def _least_square(pivots: np.ndarray) -> float:
    return float(pivots.min(initial=1)) ** 2


def _lengths(columns: np.ndarray) -> np.ndarray:
    """1 for a column of zeros, so that it can be divided by."""
    lengths = np.linalg.norm(columns, axis=0)
    return np.where(lengths > 0, lengths, 1.0)


def inverse_within(matrix: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The inverse of a symmetric matrix's block of `chosen` rows and columns; zero elsewhere."""
    if np.array_equal(chosen, np.arange(len(matrix))):
        return Cholesky.of(matrix).inverse()
    block, result = np.ix_(chosen, chosen), np.zeros_like(matrix)
    result[block] = Cholesky.of(matrix[block]).inverse()
    return result


def inverted(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverses of informations, and their log-determinants: minus infinity if singular."""
    if matrices.shape[1] > FEWEST_LEVELS:  # they may be bordered
        factors = list(map(Cholesky.of, matrices))
        logs = [factor.log_determinant() if factor.pivot else -np.inf for factor in factors]
        return np.array([factor.inverse() for factor in factors]), np.array(logs)
    roots = np.sqrt(matrices.diagonal(axis1=1, axis2=2))
    sizes = roots[:, None] * roots[..., None]
    halves, pivots = matrices / sizes, np.zeros(roots.shape)
    for half, own in zip(halves, pivots, strict=True):
        lower, failed = lapack.dpotrf(half.T, lower=True, overwrite_a=True)
        if not failed:
            own[:] = lower.diagonal()
            half[:] = lapack.dpotri(lower, lower=True, overwrite_c=True)[0].T
    inverses = (halves + halves.mT) / (sizes * (1 + np.eye(roots.shape[1])))
    is_sound = pivots.min(axis=1) ** 2 > _SINGULAR
    return inverses, np.where(is_sound, 2 * np.log(pivots * roots).sum(axis=1), -np.inf)


def weak_columns(gram: Symmetric, norms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that earlier ones nearly determine, and a recipe for what is left of each.

    `gram` is X'X, and `norms` are the sizes against which a remainder counts as small. Row k of
    the recipes is 1 at weak column k, and minus its regression on the sound columns before it.
    """
    size = len(gram)
    norms = np.where(norms > 0, norms, 1.0)
    if (gram.diagonal() > 0.5 * norms**2).all() and Cholesky.of(gram).is_well_conditioned():
        return np.zeros(0, np.intp), np.zeros((0, size))
    gram = np.asarray(gram) / norms / norms[:, None]
    # Gram-Schmidt on recipes, a block of columns at a time so that BLAS does the bulk.
    sound, found = np.zeros((size, size)), 0
    weak, recipes = [], []
    for start in range(0, size, _BLOCK):
        stop = min(start + _BLOCK, size)
        shares = sound[:found, :start] @ gram[:start, start:stop]
        block = np.hstack([-shares.T @ sound[:found, :start], np.eye(stop - start)])
        rest = gram[start:stop, start:stop] - shares.T @ shares
        for k, recipe in enumerate(block):
            if rest[k, k] * _WEAK**2 <= recipe @ recipe:
                weak.append(start + k)
                recipes.append(np.pad(recipe, (0, size - stop)) * norms[start + k] / norms)
                continue
            sound[found, :stop] = recipe / np.sqrt(rest[k, k])
            found += 1
            slopes = rest[k + 1 :, k, None] / rest[k, k]
            block[k + 1 :] -= slopes * recipe
            rest[k + 1 :] -= slopes * rest[k]
    result = np.reshape(recipes, (len(weak), size))
    result[np.arange(len(weak)), weak] = 1.0  # exactly, so that subtracting a mean is exact
    return np.array(weak, np.intp), result
