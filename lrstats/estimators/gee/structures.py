"""Working correlations R: how each is estimated, and how its inverse is applied.

Each is fitted to the products z of two Pearson residuals of a cluster, over their mean square.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lrstats import limits
from lrstats.errors import DataError
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.matrix import Matrix
from lrstats.sample.grouping import Runs
from lrstats.variance.equations import CHUNK_CELLS
from lrstats.variance.units import KeyedSums

Inverse = Callable[[np.ndarray], np.ndarray]  # R^-1 times each row of (..., rows)

_SINGULAR = 1e-8  # an eigenvalue of a cluster's matrix
_RATES = 120  # that are tried before the best is refined
_NO_MEMORY = 36.0  # exp(-36) is lost beside 1


class CorrelationStructure(ABC):
    """The clusters of one batch, whose rows are adjacent and in any order of time."""

    name: ClassVar[str]  # as correlation= takes it
    title: ClassVar[str]  # goes before "working correlation"

    def __init__(self, clusters: np.ndarray, times: np.ndarray) -> None:
        self.runs, self.times = Runs.of(clusters), times

    @cached_property
    def order(self) -> np.ndarray:
        """What sorts each cluster's rows by time."""
        return np.lexsort((self.times, self.runs.codes))

    @abstractmethod
    def products(self, residuals: np.ndarray) -> Any:
        """Sums over the pairs of rows, which add across batches."""

    @staticmethod
    @abstractmethod
    def estimate(products: Any, mean_square: float) -> np.ndarray:
        """Its parameters."""

    @abstractmethod
    def inverse(self, parameters: np.ndarray) -> Inverse:
        """Refuses a matrix that is not positive definite."""

    def information(self, x: Matrix, parameters: np.ndarray) -> np.ndarray:
        """X' R^-1 X, a few columns at a time."""
        inverse, identity = self.inverse(parameters), np.eye(x.width)
        some = row_chunks(x.width, x.rows, CHUNK_CELLS, fewest=1)
        return np.vstack([x.tdot(inverse(x.dot(identity[each]))) for each in some])


class Exchangeable(CorrelationStructure):
    """One correlation a for every pair. R^-1 is (I - c 11') / (1 - a), so no matrix is formed."""

    name = title = "exchangeable"

    def products(self, residuals: np.ndarray) -> np.ndarray:
        totals, sizes = self.runs.total(residuals), self.runs.sizes
        return np.array([totals @ totals - residuals @ residuals, sizes @ (sizes - 1.0)])

    @staticmethod
    def estimate(products: np.ndarray, mean_square: float) -> np.ndarray:
        return products[:1] / products[1] / mean_square

    def inverse(self, parameters: np.ndarray) -> Inverse:
        runs, (alpha,), shares = self.runs, parameters, self._shares(parameters)
        return lambda values: (values - runs.spread(shares * runs.total(values))) / (1 - alpha)

    def information(self, x: Matrix, parameters: np.ndarray) -> np.ndarray:
        count = len(self.runs.sizes)
        if count * x.width > 4 * CHUNK_CELLS:
            return super().information(x, parameters)
        shares, totals = self._shares(parameters), x.group_sums(self.runs.codes, count)
        return (x.gram() - np.dot(totals.T * shares, totals)) / (1 - parameters[0])

    def _shares(self, parameters: np.ndarray) -> np.ndarray:
        """Each cluster's c."""
        (alpha,), sizes = parameters, self.runs.sizes
        if alpha > 1 - _SINGULAR:
            raise _too_alike()
        if 1 + (sizes.max() - 1) * alpha < _SINGULAR:
            raise _indefinite(f"no {sizes.max():,} rows can all have a correlation of {alpha:.3g}")
        return alpha / (1 + (sizes - 1) * alpha)


class Autoregressive(CorrelationStructure):
    """a^gap, whose inverse is tridiagonal.

    Its parameters are the sign of a and the rate -log|a|, which keeps its digits in any units.
    """

    name, title = "ar1", "first-order autoregressive"

    def products(self, residuals: np.ndarray) -> KeyedSums:
        """By gap: the sum of the products, and their number."""
        runs, times, values = self.runs, self.times[self.order], residuals[self.order]
        first, ends = np.arange(len(values)), runs.spread(runs.starts + runs.sizes)
        sums = KeyedSums()
        for lag in range(1, runs.sizes.max()):
            first = first[first + lag < ends[first]]
            gaps, codes = np.unique(times[first + lag] - times[first], return_inverse=True)
            totals = np.bincount(codes, values[first] * values[first + lag])
            sums += KeyedSums.of(gaps, np.column_stack([totals, np.bincount(codes)]))
            sums = KeyedSums.of(*_few_enough(sums))
        return sums

    @staticmethod
    def estimate(products: KeyedSums, mean_square: float) -> np.ndarray:
        gaps, sums = _few_enough(products)
        totals, counts = sums[:, 0] / mean_square, sums[:, 1]
        can_alternate = not (gaps % 1).any() and (gaps % 2).any()
        fits = [
            (*_best_rate(gaps, totals * sign**gaps, counts), sign)
            for sign in ((1.0, -1.0) if can_alternate else (1.0,))
        ]
        _, rate, sign = min(fits, key=lambda each: each[0])
        return np.array([sign, rate])

    def inverse(self, parameters: np.ndarray) -> Inverse:
        (sign, rate), order, is_pair = parameters, self.order, np.diff(self.runs.codes) == 0
        if not rate:
            raise _too_alike()
        gaps = np.diff(self.times[order])[is_pair]
        links, room = np.zeros(len(is_pair)), np.ones(len(is_pair))
        links[is_pair] = sign**gaps * np.exp(-rate * gaps)
        room[is_pair] = -np.expm1(-2 * rate * gaps)

        def apply(values: np.ndarray) -> np.ndarray:
            """What the row before does not foretell, over its variance; then the transpose."""
            news, result = values.take(order, axis=-1), np.empty(values.shape)
            news[..., 1:] = (news[..., 1:] - links * news[..., :-1]) / room
            news[..., :-1] -= links * news[..., 1:]
            result[..., order] = news
            return result

        return apply


class _OfOneSize(NamedTuple):
    rows: np.ndarray  # (clusters, size), by time
    patterns: np.ndarray  # (patterns, size): the sets of times that occur
    which: np.ndarray  # each cluster's pattern


class Unstructured(CorrelationStructure):
    """A correlation for each two times, which are numbered from 0. NaN if no cluster has both."""

    name = title = "unstructured"

    def products(self, residuals: np.ndarray) -> np.ndarray:
        sums = np.zeros((2, limits.UNSTRUCTURED_TIMES, limits.UNSTRUCTURED_TIMES))
        both = np.zeros((2, self.times.max() + 1, len(self.runs.sizes)))
        both[0, self.times, self.runs.codes], both[1, self.times, self.runs.codes] = residuals, 1
        sums[:, : both.shape[1], : both.shape[1]] = both @ both.transpose(0, 2, 1)
        return sums

    @staticmethod
    def estimate(products: np.ndarray, mean_square: float) -> np.ndarray:
        totals, counts = products
        matrix = totals / np.where(counts > 0, counts, np.nan) / mean_square
        np.fill_diagonal(matrix, 1.0)
        return matrix

    def inverse(self, parameters: np.ndarray) -> Inverse:
        inverses = []
        for _, patterns, _ in self._by_size:
            matrices = parameters[patterns[:, :, None], patterns[:, None]]
            if np.linalg.eigvalsh(matrices).min() < _SINGULAR:
                raise _indefinite(
                    "the correlations of the pairs of times cannot all hold at once",
                    'Use correlation="exchangeable" or "ar1", or leave it out',
                )
            inverses.append(np.linalg.inv(matrices))

        def apply(values: np.ndarray) -> np.ndarray:
            columns = np.atleast_2d(values).T
            result = np.empty(columns.shape)
            for (rows, _, which), each in zip(self._by_size, inverses, strict=True):
                result[rows] = (each[which] if len(each) > 1 else each) @ columns[rows]
            return result.T.reshape(values.shape)

        return apply

    @cached_property
    def _by_size(self) -> list[_OfOneSize]:
        found, runs = [], self.runs
        masks = runs.total(1 << self.times)  # a bit for each time
        for size in np.unique(runs.sizes):
            chosen = runs.sizes == size
            rows = self.order[runs.starts[chosen, None] + np.arange(size)]
            _, first, which = np.unique(masks[chosen], return_index=True, return_inverse=True)
            found.append(_OfOneSize(rows, self.times[rows[first]], which))
        return found


STRUCTURES: dict[str, type[CorrelationStructure]] = {
    each.name: each for each in (Exchangeable, Autoregressive, Unstructured)
}


def _best_rate(gaps: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The least sum of (z - exp(-rate gap))², less that of z², and its rate.

    There may be several minima, so a grid comes first.
    """
    from scipy.optimize import brentq

    def excess(rates: np.ndarray) -> np.ndarray:
        fitted = np.exp(-np.multiply.outer(rates, gaps))
        return (fitted * (counts * fitted - 2 * totals)).sum(axis=-1)

    def slope(rate: float) -> float:
        fitted = np.exp(-rate * gaps)
        return float((totals - counts * fitted) @ (gaps * fitted))

    rates = np.geomspace(_SINGULAR / gaps.max(), _NO_MEMORY / gaps.min(), _RATES)
    values = np.concatenate([excess(rates[s]) for s in row_chunks(_RATES, len(gaps), fewest=1)])
    best = int(values.argmin())
    if best == 0:
        return values[0], 0.0
    if best == _RATES - 1:
        return 0.0, np.inf
    low, rate, high = rates[best - 1 : best + 2]
    if slope(low) < 0 < slope(high):
        rate = brentq(slope, low, high, xtol=low * 1e-15)
    return float(excess(np.array(rate))), rate


def _few_enough(sums: KeyedSums) -> tuple[np.ndarray, np.ndarray]:
    gaps, totals = sums.merged()
    if len(gaps) > limits.AR1_GAPS:
        raise DataError(
            f"The times have more than the limit of {limits.AR1_GAPS:,} different gaps between "
            'them. Round the column of time=, or use correlation="exchangeable".'
        )
    return gaps, totals


def _too_alike() -> DataError:
    return _indefinite("the rows of a cluster are so alike that their correlation reaches 1 or -1")


def _indefinite(cause: str, advice: str = "Leave out correlation=") -> DataError:
    return DataError(
        f"The working correlation is not positive definite: {cause}. {advice}: cluster= alone "
        "estimates the same coefficients, with valid errors."
    )
