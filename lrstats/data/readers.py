"""Data as a sequence of tables, each small enough for the cache, whatever their source."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from lrstats.data.columns import Labels, Table
from lrstats.data.labels import keys
from lrstats.data.sources import File, Source, check_names
from lrstats.engine.parts import InMemory, Parts

_BATCH_CELLS = 1_400_000
_SINGLE_BATCH_ROWS = 30_000  # threads do not pay below this


class Reader(Protocol):
    names: Sequence[str]

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        """These columns. Rows that share a value of `together` are adjacent, in one table."""

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        """Tables that came from `tables()` and may have lost rows, with more columns."""

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        """For the tables' joined index: what puts rows in the user's order, and their labels."""

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        """A file's or folder's rows in bounded memory, and the `keep` columns for Arrow."""


class MemoryReader:
    """Its tables are indexed by the rows' positions in the source."""

    def __init__(self, source: Source) -> None:
        self.source, self.names = source, source.names
        self.index: pd.Index = pd.RangeIndex(0)

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        table = self.source.read(names)
        self.index = table.index
        return InMemory(split(Table(table.columns, pd.RangeIndex(len(table))), together))

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        extra = self.source.read(names).columns

        def widen(table: Table) -> Table:
            positions = table.index.to_numpy()
            added = {name: column.take(positions) for name, column in extra.items()}
            return Table(table.columns | added, table.index)

        return tables.map(widen).cached()

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        order = slice(None) if index.is_monotonic_increasing else index.argsort()
        whole = len(index) == len(self.index)
        return order, self.index if whole else self.index.take(index[order])

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        assert isinstance(self.source, File)
        check_names([*names, *keep], list(dict.fromkeys(self.names)))
        return self.source.file.chunks(names, keep)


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
