"""Means and exact quantiles of weighted values that come in parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from lrstats.engine.parts import Parts

Weighted = tuple[np.ndarray, np.ndarray]  # finite values, and how many times each counts

_RUNS = 256  # into which each part's sorted values are cut, to bracket a quantile
_FEW_ENOUGH = 4_000_000  # values to bring together; with more, the brackets are narrowed again
_ROUNDS = 3


def weighted(values: np.ndarray, weights: np.ndarray | None) -> Weighted | None:
    """The values that count, or None if there are none."""
    weights = np.ones(values.shape[-1]) if weights is None else weights
    counts = np.atleast_2d(np.isfinite(values)).all(axis=0) & (weights > 0)
    if not counts.any():
        return None
    return (values, weights) if counts.all() else (values[..., counts], weights[counts])


@dataclass(frozen=True)
class Distribution:
    parts: Parts[Weighted]

    def mean_of(self, function: Callable[[np.ndarray], np.ndarray]) -> Any:
        """The mean of `function` of the values, which may give several rows."""
        return self.parts.reduce(lambda part: function(part[0]) @ part[1]) / self.count

    @cached_property
    def _totals(self) -> np.ndarray:
        totals = self.parts.collect(lambda part: [part[1].sum(), part[0].min(), part[0].max()])
        return np.reshape(totals, (-1, 3)).T

    @property
    def count(self) -> float:
        return float(self._totals[0].sum())

    @property
    def range(self) -> tuple[float, float]:
        return float(self._totals[1].min()), float(self._totals[2].max())

    @cached_property
    def mean(self) -> Any:
        return self.mean_of(lambda values: values)

    def variance(self, ddof: float = 1) -> Any:
        mean, count = self.mean, self.count
        return self.mean_of(lambda values: (values.T - mean).T ** 2) * count / (count - ddof)

    def within(self, low: float, high: float) -> "Distribution":
        def inside(part: Weighted) -> Weighted | None:
            return weighted(part[0], part[1] * ((low <= part[0]) & (part[0] <= high)))

        return Distribution(self.parts.map(inside).cached())

    def distinct(self, most: float = np.inf) -> np.ndarray | None:
        """The sorted distinct values, or None if there are more than `most`."""

        def found(part: Weighted) -> np.ndarray:
            few = np.unique(part[0][:4096])
            values = few if len(few) > most else np.unique(part[0])
            return values[: int(min(most, len(values))) + 1]

        def joined(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return a if len(a) > most else np.union1d(a, b)

        values = self.parts.reduce(found, joined)
        return values if len(values) <= most else None

    def quantiles(self, shares: Sequence[float] | np.ndarray) -> np.ndarray:
        """R's default quantiles of the values, each repeated as often as its weight says."""
        ranks = np.asarray(shares, dtype=float) * (self.count - 1)
        floor = np.floor(ranks + 1e-9)
        low, high = self.ranked(np.concatenate([floor, floor + 1])).reshape(2, -1)
        return low + np.maximum(ranks - floor, 0) * (high - low)

    def ranked(self, ranks: np.ndarray) -> np.ndarray:
        """The values at these ranks, counted from 0."""
        ranks = np.clip(ranks, 0, max(self.count - 1, 0))
        parts, enclosed = self.parts, self.count
        is_one_array = not parts.streamed and len(self._totals[0]) == 1
        for _ in range(0 if is_one_array else _ROUNDS):
            # Each value lies between the ends of its run, and so does the value at each rank.
            firsts, lasts, weights = _joined(parts.collect(_runs))
            lows, highs = (np.sort(_ranked(ends, weights, ranks)) for ends in (firsts, lasts))
            parts = parts.map(partial(_condensed, lows, highs))
            if (enclosed := enclosed * len(ranks) / _RUNS) < _FEW_ENOUGH:
                break
        values, weights = _joined(parts.collect(lambda part: part))
        return _ranked(values, weights, ranks)


def _runs(part: Weighted) -> tuple[np.ndarray, ...]:
    """The first value, the last value and the weight of each run of the sorted values."""
    values, weights = _sorted(*part)
    starts = np.arange(0, len(values), len(values) // _RUNS + 1)
    return values[starts], values[np.append(starts[1:], 0) - 1], np.add.reduceat(weights, starts)


def _condensed(lows: np.ndarray, highs: np.ndarray, part: Weighted) -> Weighted:
    """The distinct values inside the brackets, and one stand-in for those in each gap."""
    values, weights = part
    gap = np.searchsorted(lows, values, side="right")
    outside = gap == np.searchsorted(highs, values, side="left")
    distinct, codes = np.unique(values[~outside], return_inverse=True)
    stand_ins = np.append(-np.inf, np.nextafter(highs, np.inf))
    totals = np.bincount(gap[outside], weights[outside], len(stand_ins))
    return np.append(distinct, stand_ins), np.append(np.bincount(codes, weights[~outside]), totals)


def _joined(pieces: Sequence[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    return [np.concatenate(arrays) for arrays in zip(*pieces, strict=True)]


def _sorted(values: np.ndarray, weights: np.ndarray) -> Weighted:
    if (weights == 1).all():
        return np.sort(values), weights
    order = np.flatnonzero(weights)
    order = order[np.argsort(values[order])]
    return values[order], weights[order]


def _ranked(values: np.ndarray, weights: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    values, weights = _sorted(values, weights)
    return values.take(np.searchsorted(np.cumsum(weights), ranks + 1e-9, "right"), mode="clip")
