"""The Cholesky factor of one fit's equations, which outlasts a few changes of their members."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

LARGE = 100  # members, from which a factor is worth a thread, and worth amending


class KeptFactor(NamedTuple):
    places: np.ndarray  # of the coordinates that were factored, in the order in which they came
    upper: np.ndarray
    pivot: float  # the least, squared; 0 if the matrix is not positive definite
    # Coordinates that have since left are held at 0, by taking these directions out of a solve.
    held: np.ndarray | None = None  # orthonormal: (places, those that left)
    is_damped: bool = False

    @classmethod
    def of(cls, places: np.ndarray, matrix: np.ndarray) -> "KeptFactor":
        """`matrix` may be overwritten."""
        if len(matrix) > LARGE:  # NumPy's is slower to call, but lets other threads run
            try:
                upper, failed = np.linalg.cholesky(matrix).T, False
            except np.linalg.LinAlgError:
                upper, failed = matrix, True
        else:
            upper, failed = lapack.dpotrf(matrix.T, clean=0, overwrite_a=1)
        return cls(places, upper, 0.0 if failed else upper.diagonal().min(initial=np.inf) ** 2)

    def joined_by(self, places: np.ndarray, rows: np.ndarray) -> "KeptFactor":
        """With more coordinates. `rows` are theirs of the matrix, with their own columns last."""
        size = len(self.places)
        border = blas.dtrsm(1.0, self.upper, rows[:, :size].T, trans_a=1)
        corner = KeptFactor.of(places, rows[:, size:] - np.dot(border.T, border))
        upper = np.empty((rows.shape[1],) * 2, order="F")  # nothing reads below the diagonal
        upper[:size, :size], upper[:size, size:] = self.upper, border
        upper[size:, size:] = corner.upper
        return KeptFactor(
            np.concatenate([self.places, places]), upper, min(self.pivot, corner.pivot)
        )

    def holding(self, left: np.ndarray) -> "KeptFactor":
        """With the coordinates at these positions held at 0, and no others."""
        if not len(left):
            return self._replace(held=None)
        units = np.zeros((len(self.places), len(left)), order="F")
        units[left, np.arange(len(left))] = 1
        directions = blas.dtrsm(1.0, self.upper, units, trans_a=1, overwrite_b=1)
        reflections, lengths, *_ = lapack.dgeqrf(directions, overwrite_a=1)
        return self._replace(held=lapack.dorgqr(reflections, lengths, overwrite_a=1)[0])

    def solve(self, right: np.ndarray) -> np.ndarray:
        half = blas.dtrsv(self.upper, right, trans=1)
        if self.held is not None:
            half -= self.held.dot(half.dot(self.held))
        return np.asarray(blas.dtrsv(self.upper, half, overwrite_x=1))
