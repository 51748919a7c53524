"""Iteratively reweighted least squares, by QR. X'WX is never formed."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import lapack

from lrstats.families.base import Family
from lrstats.families.binomial import as_binomial
from lrstats.families.total import Total
from lrstats.numerics.linalg import Cholesky
from lrstats.numerics.matrix import row_chunks
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch


@dataclass(frozen=True, eq=False)
class LeastSquares(Total):
    """Each evaluation regresses the working residuals on X, with the variances as weights.

    Batches combine by stacking their R factors. With R and c = Q'z, the step solves R d = c.
    """

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        def stack(
            a: tuple[float, np.ndarray], b: tuple[float, np.ndarray]
        ) -> tuple[float, np.ndarray]:
            return a[0] + b[0], _triangle(np.vstack([a[1], b[1]]))

        value, stacked = self.batches.reduce(partial(_factor, self.family, theta), stack)
        size = len(theta)
        square = np.zeros((size, size + 1))
        square[: len(stacked)] = stacked[:size]
        root, projected = square[:, :size], square[:, size]
        return Evaluation(value, projected @ root, Cholesky.from_root(root))


def _factor(family: Family, theta: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
    loss, residual, variance = as_binomial(family).rows(batch, batch.eta(theta))
    # A row far on the wrong side has a residual but no variance; the floor keeps z finite.
    roots = np.sqrt(batch.weighted(np.maximum(variance, 1e-16 * residual**2 + 1e-300)))
    working = batch.weighted(residual) / roots
    triangles = []
    for rows in row_chunks(len(batch), len(theta) + 1, fewest=8 * len(theta)):
        columns = batch.x.take(rows).toarray()
        problem = np.empty((len(theta) + 1, columns.shape[1]))
        np.multiply(columns, roots[rows], out=problem[:-1])
        problem[-1] = working[rows]
        triangles.append(_triangle(problem.T))
        if len(triangles) * len(theta) > problem.shape[1]:  # or a wide model's would pile up
            triangles = [_triangle(np.vstack(triangles))]
    return -batch.total(loss), _triangle(np.vstack(triangles))


def _triangle(rows: np.ndarray) -> np.ndarray:
    """The R of a QR factorisation. NumPy's own would copy, and hold the interpreter's lock."""
    width = rows.shape[1]
    return np.triu(lapack.dgeqrf(rows, lwork=64 * width, overwrite_a=True)[0][:width])
