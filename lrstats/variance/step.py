"""One Newton step without a unit, d = (H - H_g)^-1 s_g, from each form that H_g comes in.

Steps are in whitened parameters, where H is the identity. A unit's own information, H_g, then has
eigenvalues from 0 to 1, and one of 1 is a direction that only this unit knows: it has collapsed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from lrstats.engine.parts import add
from lrstats.families.base import Piece
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.matrix import Matrix

Stepped = tuple[np.ndarray, np.ndarray | None]  # (units, whitened), and what collapsed


@dataclass(frozen=True, eq=False)
class NewtonStep:
    root: np.ndarray  # (whitened, parameters): root' root is the inverse information
    free: np.ndarray  # the parameters that separation has not pinned
    lower: np.ndarray  # (free, whitened): lower lower' is their information
    most: float  # a unit with a larger share of some direction's information counts as having all

    @classmethod
    def of(cls, information: np.ndarray, free: np.ndarray, most: float) -> "NewtonStep":
        factor = Cholesky.of(information[np.ix_(free, free)])
        root = np.zeros((len(free), len(information)))
        root[:, free] = solve_triangular(factor.lower, np.diag(factor.scale), lower=True)
        return cls(root, free, np.tril(factor.lower) / factor.scale[:, None], most)

    def inflation(self, piece: Piece) -> Stepped:
        """1/(1 - h), for scores that are multiples of x. It keeps x's factors as codes."""
        leverage = piece.left.quadratic(self.root.T @ self.root) * piece.right
        if not (is_alone := leverage > self.most).any():
            return 1 / (1 - leverage), None
        lost = piece.left.take(np.flatnonzero(is_alone)).dot(self.root)
        lost /= np.linalg.norm(lost, axis=0)
        return np.where(is_alone, 0.0, 1 / (1 - leverage)), lost @ lost.T

    def by_rows(self, scores: np.ndarray, left: np.ndarray, right: np.ndarray) -> Stepped:
        """By Woodbury's identity, for H_g = left' right with sides of (units, rows, whitened)."""
        if left.shape[1] >= left.shape[2]:
            return self.by_matrices(scores, self.summed(left, right))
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

    def by_matrices(self, scores: np.ndarray, own: np.ndarray) -> Stepped:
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

    def _by_directions(self, score: np.ndarray, shares: np.ndarray, vectors: np.ndarray) -> Stepped:
        """From the eigenvalues and vectors of one H_g, by the generalised inverse."""
        is_lost = shares > self.most
        growth, lost = np.where(is_lost, -1.0, shares / (1 - shares)), vectors[:, is_lost]
        return score + vectors @ (growth * (score @ vectors)), lost @ lost.T if lost.size else None

    def whitened(self, piece: Piece, rows: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some rows of a piece's two sides, each (rows, whitened)."""
        left = piece.left.take(rows).dot(self.root)
        if isinstance(piece.right, Matrix):
            return left.T, piece.right.take(rows).dot(self.root).T
        return left.T, (left * piece.right[rows]).T

    def summed(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Each unit's information, not whitened, from its whitened rows."""
        return (left @ self.lower.T).transpose(0, 2, 1) @ (right @ self.lower.T)
