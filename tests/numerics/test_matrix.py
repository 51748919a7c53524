"""Every product of a matrix made of blocks, against dense arithmetic."""

from functools import partial

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lrstats.numerics.blocks import Cells, Dense
from lrstats.numerics.matrix import Matrix

close = partial(assert_allclose, atol=1e-9)


def random_matrix(rng, rows, width, count):
    """Blocks that overlap, share codes and drop columns; and the same matrix, (rows, width)."""
    blocks, plain, shared = [], np.zeros((rows, width + 1)), rng.integers(0, 2, rows)
    for _ in range(count):
        columns = rng.permutation(width + 1)[: rng.integers(2, 5)]
        scale = [None, -2.0, rng.normal(size=rows)][rng.integers(3)]
        kind = rng.choice(["dense", "codes", "table", "shared codes", "shared table"])
        if kind == "dense":
            values = rng.normal(size=(rows, len(columns)))
            blocks.append(Dense(columns, values.T.copy(), scale))
        else:
            columns = columns[:2] if kind == "shared codes" else columns
            cells = 2 if "shared" in kind else len(columns)
            codes = shared if "shared" in kind else rng.integers(0, cells, rows)
            table = rng.normal(size=(cells, len(columns))) if "table" in kind else None
            values = (np.eye(cells) if table is None else table)[codes]
            blocks.append(Cells(columns, codes, table, scale))
        plain[:, columns] += values * np.reshape(1 if scale is None else scale, (-1, 1))
    return Matrix(blocks, rows, width), plain[:, :-1]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(0, 10**6), st.integers(0, 12), st.sampled_from([1, 3, 6, 70]), st.integers(0, 4))
def test_products(seed, rows, width, count):
    rng = np.random.default_rng(seed)
    matrix, x = random_matrix(rng, rows, width, count)
    v, w = rng.normal(size=(2, width)), rng.normal(size=(2, rows))
    close(matrix.toarray().T, x)
    close(matrix.dot(v), v @ x.T)
    close(matrix.dot(v[0]), x @ v[0])
    close(matrix.tdot(w), w @ x)
    close(matrix.tdot(w[0]), w[0] @ x)
    close(matrix.gram(), x.T @ x)
    for weights in (w[0], abs(w[0])):
        close(matrix.gram(weights), (x.T * weights) @ x)
    close(matrix.quadratic(v.T @ v), ((x @ v.T) ** 2).sum(axis=1))
    groups = rng.integers(0, 3, rows)
    close(matrix.group_sums(groups, 3, w[0]), (np.eye(3)[groups].T * w[0]) @ x)
    close(matrix.kronecker(w).toarray(), np.vstack(w[:, None] * x.T))
    some = rng.permutation(rows)[::2]
    close((matrix + matrix.scaled(w[0])).take(some).toarray(), (x.T * (1 + w[0]))[:, some])


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.integers(0, 10**6))
def test_products_of_many_rows(seed):
    rng, rows = np.random.default_rng(seed), 31_000
    matrix, x = random_matrix(rng, rows, 6, 4)
    w, groups = rng.normal(size=rows), rng.integers(0, 3, rows)
    close(matrix.gram(w), (x.T * w) @ x)
    close(matrix.gram(), x.T @ x)
    close(matrix.group_sums(groups, 3, w), (np.eye(3)[groups].T * w) @ x)
    parts = [matrix.take(np.arange(100)), matrix.take(slice(100, None))]
    close(Matrix.stacked(parts).gram(w), (x.T * w) @ x)
