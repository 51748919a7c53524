"""Means and exact quantiles of weighted values that come in parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from lrstats.engine.parts import Parts

Weighted = tuple[np.ndarray, np.ndarray]  # finite values, and how many times each counts

_MARKS = 257  # order statistics that each part sends to bracket a quantile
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
        if not self.parts.streamed and len(self._totals[0]) == 1:
            return _ranked(*self.parts.reduce(lambda part: part), ranks)
        edges, enclosed = np.array([[-np.inf], [np.inf]]), self.count
        for _ in range(_ROUNDS):
            edges, share = self._brackets(ranks, edges)
            if (enclosed := enclosed * share) < _FEW_ENOUGH:
                break
        pieces = self.parts.reduce(partial(_condensed, edges))
        return _ranked(*_joined(pieces), ranks)

    def _brackets(self, ranks: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, float]:
        """Narrower edges, (2, ranks), that surely enclose each rank; and the share they keep."""

        def marks(part: Weighted) -> tuple[list[Weighted], float]:
            inside, outside = _parted(edges, part)
            if not (total := inside[1].sum()):
                return [outside], 0.0
            values = _ranked(*inside, np.linspace(0, total, _MARKS))
            return [outside, (values, np.full(_MARKS, total / (_MARKS - 1)))], total

        pieces, total = self.parts.reduce(marks)
        slack = 2 * total / (_MARKS - 1)  # each part misplaces at most one mark's weight
        lows, highs = (_ranked(*_joined(pieces), ranks + side * slack) for side in (-1, 1))
        # A slack that reaches a stand-in has reached the old edge, which is as far as is needed.
        old_lows, old_highs = np.broadcast_to(edges, (2, len(ranks)))
        narrower = np.array([np.maximum(lows, old_lows), np.minimum(highs, old_highs)])
        return narrower, 2 * len(ranks) / (_MARKS - 1)


def _parted(edges: np.ndarray, part: Weighted) -> tuple[Weighted, Weighted]:
    """The values inside the brackets; and the others' weight, at a stand-in for each gap."""
    values, weights = part
    if np.isinf(edges).all():
        return part, (values[:0], weights[:0])
    lows, highs = np.sort(edges, axis=1)
    gap = np.searchsorted(lows, values, side="right")
    outside = gap == np.searchsorted(highs, values, side="left")
    stand_ins = np.append(-np.inf, np.nextafter(highs, np.inf))
    totals = np.bincount(gap[outside], weights[outside], len(stand_ins))
    return (values[~outside], weights[~outside]), (stand_ins, totals)


def _condensed(edges: np.ndarray, part: Weighted) -> list[Weighted]:
    (values, weights), outside = _parted(edges, part)
    distinct, codes = np.unique(values, return_inverse=True)
    return [(distinct, np.bincount(codes, weights)), outside]


def _joined(pieces: Sequence[Weighted]) -> Weighted:
    values, weights = map(np.concatenate, zip(*pieces, strict=True))
    return values, weights


def _ranked(values: np.ndarray, weights: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    if (weights == 1).all():
        return np.sort(values).take(ranks.astype(np.intp), mode="clip")
    order = np.flatnonzero(weights)
    order = order[np.argsort(values[order])]
    places = np.searchsorted(np.cumsum(weights[order]), ranks + 1e-9, side="right")
    return values[order.take(places, mode="clip")]
