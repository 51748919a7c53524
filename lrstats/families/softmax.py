"""Derivatives of the softmax, arranged so that the work grows only with the pairs of classes."""

import numpy as np

from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.pairs import pair_products, weights_by_pair

_FEW_CLASSES, _FEW_COLUMNS = (
    6,
    64,
)  # with more classes and no more columns, one large product is best


def gradient_of_sums(x: Matrix, p: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """The sum over the rows of x times the change in dp[k]/deta[j], as p changes by `rises`.

    For j other than k that derivative is -p[k] p[j], so a rise of p / 2 gives the derivative
    itself. The shape is (classes, parameters).
    """
    count = len(p)
    pairs = np.zeros((count, count, x.width))
    if count > _FEW_CLASSES and x.width <= _FEW_COLUMNS:
        for rows in row_chunks(x.rows, count * x.width, cells=1 << 18, fewest=256):
            pairs += x.take(rows).kronecker(p[:, rows]).tdot(rises[:, rows]).reshape(pairs.shape)
    else:
        for k in range(count - 1):
            pairs[k, k + 1 :] = x.tdot(rises[k] * p[k + 1 :] + p[k] * rises[k + 1 :])
    pairs, own = pairs + pairs.swapaxes(0, 1), np.arange(count)
    pairs[own, own] = 0
    pairs[own, own] = -pairs.sum(axis=1)  # p(1 - p) without 1 - p
    return -pairs[:, 1:].reshape(count, -1)


def log_variances(x: Matrix, p: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Of each class's log probability: (classes, rows).

    Its gradient is that of eta[k] less the mean of eta under p. Both are measured from the
    likeliest class, so that a probability near 1 keeps the digits of its variance.
    """
    count, width, found = len(p), x.width, np.empty(p.shape)
    first, second = np.triu_indices(count - 1)
    blocks = covariance.reshape(count - 1, width, count - 1, width)[first, :, second]
    blocks = (blocks + blocks.swapaxes(1, 2)) / 2
    places = np.full((count, count), len(blocks))  # the first class's eta is 0
    places[first + 1, second + 1] = places[second + 1, first + 1] = np.arange(len(blocks))
    is_dense = count > _FEW_CLASSES and width <= _FEW_COLUMNS
    if is_dense:
        by_pair = weights_by_pair(blocks)
    for rows in row_chunks(x.rows, count**2, cells=1 << (18 if is_dense else 22), fewest=128):
        part = x.take(rows)
        pairs, each = np.zeros((len(blocks) + 1, part.rows)), np.arange(part.rows)
        if is_dense:
            np.dot(by_pair, pair_products(part.toarray()), out=pairs[:-1])
        else:
            pairs[:-1] = [part.quadratic(block) for block in blocks]
        mix = p[:, rows].copy()
        leader = mix.argmax(axis=0)
        mix[leader, each] = 0
        mix[leader, each] = -mix.sum(axis=0)
        with_mix = np.array([np.einsum("jn,jn->n", pairs[row], mix) for row in places])
        own, with_leader = pairs[places.diagonal()], pairs[places[:, leader], each]
        gaps = own - 2 * with_leader + own[leader, each]
        found[:, rows] = gaps - 2 * (with_mix - with_mix[leader, each]) + (mix * with_mix).sum(0)
    return found
