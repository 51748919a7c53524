"""Data as a sequence of tables, each small enough for the cache, whatever their source."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, Protocol

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Table
from lrstats.data.files import DataFile
from lrstats.data.labels import keys
from lrstats.data.sources import ColumnSource
from lrstats.engine.parts import InMemory, Parts
from lrstats.errors import DataError

_BATCH_CELLS = 1_400_000
_SINGLE_BATCH_ROWS = 30_000  # threads do not pay below this


class Reader(Protocol):
    names: Sequence[str]
    labels: Mapping[str, str]  # of variables, where the data have them

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        """These columns. Rows that share a value of `together` are adjacent, in one table."""

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        """Tables that came from `tables()` and may have lost rows, with more columns."""

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        """For the tables' joined index: what puts rows in the user's order, and their labels."""

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        """A file's or folder's rows in bounded memory, and the `keep` columns for Arrow."""

    def detached(self, names: Sequence[str]) -> "Reader":
        """A reader that knows these names and the rows' labels, and holds no column."""


@dataclass
class DetachedReader:
    names: Sequence[str]
    labels: Mapping[str, str]
    _labelled: Callable[[pd.Index], tuple[Any, pd.Index]]

    def __post_init__(self) -> None:
        self.labels = {name: self.labels[name] for name in self.names if name in self.labels}

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        return self._labelled(index)

    def detached(self, names: Sequence[str]) -> Reader:
        return DetachedReader(list(names), self.labels, self._labelled)

    def tables(self, *_: Any, **__: Any) -> NoReturn:
        raise DataError(
            "A pickled or copied fit holds only the columns that its model uses. Fit the data "
            "again to use others."
        )

    widened = chunks = tables


class MemoryReader:
    """Its tables are indexed by the rows' positions in the source."""

    def __init__(self, source: ColumnSource) -> None:
        self.source = source
        self.names: Sequence[str] = source.names
        self.labels: Mapping[str, str] = source.labels
        self.index: pd.Index = pd.RangeIndex(0)

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        table = self.source.read(names)
        self.index = table.index
        return InMemory(split(Table(table.columns, pd.RangeIndex(len(table))), together))

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        """The source may share the user's memory, so the columns held must still match it."""
        is_guarded = set(names) <= set(self.source.guarded)
        held = [] if is_guarded else tables.collect(lambda table: list(table.columns))[0]
        now = self.source.read([*(name for name in held if name in self.names), *names]).columns

        def widen(table: Table) -> Table:
            positions = table.index.to_numpy()
            columns = {name: column.take(positions) for name, column in now.items()}
            for name in held:
                if name in columns and not _same(columns[name], table.columns[name]):
                    raise DataError(
                        f"Column {name!r} has changed since the fit, so {names[0]!r} may no longer "
                        "belong to the same rows. Fit the data again as they are now."
                    )
            return Table(columns | table.columns, table.index)

        return tables.map(widen).cached()

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        return _in_source_order(self.index, index)

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        assert isinstance(self.source, DataFile)
        return self.source.chunks(names, keep)

    def detached(self, names: Sequence[str]) -> Reader:
        return DetachedReader(list(names), self.labels, partial(_in_source_order, self.index))


def _in_source_order(labels: pd.Index, positions: pd.Index) -> tuple[Any, pd.Index]:
    order = slice(None) if positions.is_monotonic_increasing else positions.argsort()
    return order, labels if len(positions) == len(labels) else labels.take(positions[order])


def _same(one: Column, other: Column) -> bool:
    if isinstance(one, Labels) and isinstance(other, Labels):
        return one.levels == other.levels and np.array_equal(one.codes, other.codes)
    if isinstance(one, Labels) or isinstance(other, Labels):
        return False
    return np.array_equal(one.values, other.values, equal_nan=True)


def split(table: Table, together: str | None) -> list[Table]:
    cuts = batch_bounds(table)
    if together is not None:
        table, starts = grouped(table, together)
        cuts = np.unique(starts[np.searchsorted(starts, cuts)]).tolist()
    if len(cuts) <= 2:
        return [table]
    return [table.take(slice(*pair)) for pair in itertools.pairwise(cuts)]


def batch_bounds(table: Table) -> list[int]:
    """Where batches begin and end. It depends on the data alone, not on the machine."""
    rows, columns = len(table), table.columns.values()
    size = min(max(_BATCH_CELLS // max(len(columns), 1), 25_000), 65_536)
    # Each batch returns a matrix as large as the number of levels squared.
    levels = sum(len(each.levels) for each in columns if isinstance(each, Labels))
    size = max(size, min(levels**2 // 4, 262_144))
    pairs = math.ceil(rows / (2 * size))  # an even number keeps two threads equally busy
    count = 1 if rows <= min(size, _SINGLE_BATCH_ROWS) else 2 * pairs
    return [rows * k // count for k in range(count + 1)]


def grouped(table: Table, name: str) -> tuple[Table, np.ndarray]:
    """The table with each group's rows adjacent, and where each group starts, and the end."""
    key = keys(table.columns[name], name)
    if (key[1:] < key[:-1]).any():
        key = pd.factorize(key)[0]
        if (key[1:] < key[:-1]).any():
            order = np.argsort(key, kind="stable")
            table, key = table.take(order), key[order]
    return table, np.concatenate([[0], np.flatnonzero(np.diff(key)) + 1, [len(key)]])
