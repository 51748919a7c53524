"""Sums over whole units, such as clusters, whose rows may lie in any batch.

A unit that lies in one batch is finished there. The others' shares are brought together, in as
many rounds as keep them within a bound, so no array of all the units by all the parameters exists.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from lrstats.engine.parts import add
from lrstats.numerics.chunks import row_chunks
from lrstats.sample.batch import Batch
from lrstats.sample.survey import indexed
from lrstats.variance.equations import CHUNK_CELLS, Observations, UnitKeys

S = TypeVar("S")

_ROUND_CELLS = 4_000_000  # numbers held at once in a round, or one for each row if that is more


@dataclass(frozen=True)
class KeyedSums:
    """Pieces of (keys, sums), where sums has a row for each key. They add by key."""

    pieces: tuple[tuple[np.ndarray, np.ndarray], ...] = ()

    @classmethod
    def of(cls, keys: np.ndarray, sums: np.ndarray) -> "KeyedSums":
        return cls(((keys, sums),))

    def __add__(self, other: "KeyedSums") -> "KeyedSums":
        both = KeyedSums(self.pieces + other.pieces)
        sizes = [sums.size for _, sums in both.pieces] or [0]
        # Merging only when the size has doubled keeps both time and memory linear.
        return KeyedSums.of(*both.merged()) if sum(sizes) > 2 * sizes[0] + _ROUND_CELLS else both

    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """Each key once, with its total."""
        if len(self.pieces) == 1:
            return self.pieces[0]
        codes, keys = pd.factorize(np.concatenate([keys for keys, _ in self.pieces]))
        totals, start = np.zeros((len(keys), *self.pieces[0][1].shape[1:])), 0
        for _, sums in self.pieces:
            totals[codes[start : start + len(sums)]] += sums
            start += len(sums)
        return keys, totals


class SomeUnits(NamedTuple):
    """The rows that some units have in one batch, sorted by unit."""

    keys: np.ndarray
    sizes: np.ndarray
    rows: np.ndarray  # their places in the batch

    @property
    def codes(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.keys)), self.sizes)


class UnitSum(Protocol[S]):
    """What is summed. Shares of a unit, and finished results, combine by `parts.add`."""

    @property
    def cells_per_row(self) -> int:
        """That working on a row takes."""

    def cells(self, rows: np.ndarray, batches: np.ndarray) -> np.ndarray:
        """That the shares take, of units with so many rows in so many batches."""

    def sharer(self, batch: Batch) -> Callable[[SomeUnits], S]: ...

    def finish(self, shares: S) -> Any:
        """From all the shares of some units."""


class Census(NamedTuple):
    keys: pd.Index
    scattered: pd.Index  # the keys of the units that lie in several batches
    rows: np.ndarray  # of each of those
    batches: np.ndarray


def counted(key: UnitKeys, batch: Batch) -> KeyedSums:
    """One batch's part in a census."""
    codes, keys = pd.factorize(key(batch))
    return KeyedSums.of(keys, np.column_stack([np.bincount(codes), np.ones(len(keys))]))


def census_of(counts: KeyedSums) -> Census:
    keys, sums = counts.merged()
    scattered = sums[:, 1] > 1
    return Census(indexed(keys), indexed(keys[scattered]), *sums[scattered].T)


def places_in(index: pd.Index, keys: np.ndarray) -> np.ndarray:
    """-1 for a key that is not there."""
    return index.get_indexer(pd.Index(keys, copy=False))


def take_census(observations: Observations, units: Sequence[UnitKeys]) -> list[Census]:
    if not units:
        return []
    counts = observations.batches.reduce(lambda batch: tuple(counted(key, batch) for key in units))
    return list(map(census_of, counts))


def over_units(observations: Observations, key: UnitKeys, census: Census, what: UnitSum) -> Any:
    """The sum of `what.finish` over all the units."""
    cells = np.cumsum(what.cells(census.rows, census.batches))
    turns = np.append(cells // max(_ROUND_CELLS, observations.nobs), -1)  # -1 for a whole unit
    scattered, total = census.scattered, None

    for turn in np.unique(turns[:-1]).tolist() or [0]:

        def work(batch: Batch, turn: float = turn, is_first: bool = total is None) -> Any:
            codes, keys = pd.factorize(key(batch))
            when, share = turns[places_in(scattered, keys)], what.sharer(batch)
            done = waiting = None
            for units in _chunks(codes, keys, (when < 0) & is_first, what.cells_per_row):
                done = add(done, what.finish(share(units)))
            for units in _chunks(codes, keys, when == turn, what.cells_per_row):
                waiting = add(waiting, share(units))
            return done, waiting

        done, waiting = observations.batches.reduce(work)
        total = add(add(total, done), None if waiting is None else what.finish(waiting))
    return total


def _chunks(
    codes: np.ndarray, keys: np.ndarray, chosen: np.ndarray, cells_per_row: int
) -> Iterator[SomeUnits]:
    """The chosen units, a bounded number of rows at a time. A large unit comes alone."""
    if not chosen.any():
        return
    rows = np.flatnonzero(chosen.take(codes))
    narrow = codes.take(rows).astype(np.min_scalar_type(len(keys)))  # these sort in linear time
    rows, sizes = rows.take(np.argsort(narrow, kind="stable")), np.bincount(codes)[chosen]
    keys, ends, most = keys[chosen], np.cumsum(sizes), max(CHUNK_CELLS // cells_per_row, 1)
    is_large = sizes > most // 4
    cuts = np.flatnonzero((np.diff(ends // most) > 0) | is_large[1:] | is_large[:-1]) + 1
    for first, last in zip([0, *cuts], [*cuts, len(keys)], strict=True):
        some = slice(ends[first] - sizes[first], ends[last - 1])
        yield SomeUnits(keys[first:last], sizes[first:last], rows[some])


def padded(sizes: np.ndarray, chosen: np.ndarray, width: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Units of like size, their rows as (units, most), and which of those are not padding.

    The rows are sorted by unit. Each lot is small enough for the cache, at this width.
    """
    starts, classes = np.cumsum(sizes) - sizes, np.ceil(2 * np.log2(np.maximum(sizes, 1)))
    for each in np.unique(classes[chosen]):
        alike = np.flatnonzero(chosen & (classes == each))
        steps = np.arange(sizes[alike].max())
        for some in row_chunks(len(alike), len(steps) * width, cells=1 << 18, fewest=1):
            units = alike[some]
            is_real = steps < sizes[units, None]
            yield units, starts[units, None] + steps * is_real, is_real
