"""Data as a sequence of tables, each small enough for the cache, whatever their source."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Protocol

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Numbers, Table
from lrstats.data.files import DataFile
from lrstats.data.imputed import Imputation, filled_rows
from lrstats.data.labels import bits, keys
from lrstats.data.sources import ArrowLike, Frame
from lrstats.engine.parts import InMemory, Parts
from lrstats.errors import DataError

ColumnSource = Frame | ArrowLike | DataFile  # each converts a column only when it is asked for

_BATCH_CELLS = 1_400_000
_SINGLE_BATCH_ROWS = 60_000  # threads do not pay below this


class Reader(Protocol):
    names: Sequence[str]
    labels: Mapping[str, str]  # of variables, where the data have them
    imputation: Imputation | None  # if the data are a copy that impute() made
    filled: Mapping[str, np.ndarray]  # then, for the columns read so far, the rows that it filled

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

    def __init__(self, source: ColumnSource) -> None:
        self._source: ColumnSource | None = source
        self.names: Sequence[str] = source.names
        self.labels: Mapping[str, str] = source.labels
        self.index: pd.Index = pd.RangeIndex(0)
        self.imputation = source.imputation if isinstance(source, Frame) else None
        self.filled: Mapping[str, np.ndarray] = {}

    @property
    def source(self) -> ColumnSource:
        if self._source is None:
            raise DataError(
                "A pickled or copied fit holds only the columns that its model uses. Fit the data "
                "again to use others."
            )
        return self._source

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        table = self.source.read(names)
        self.index = table.index
        self._note_filled(table)
        return InMemory(split(Table(table.columns, pd.RangeIndex(len(table))), together))

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        """The source may share the user's memory, so the columns held must still match it."""
        is_guarded = set(names) <= set(self.source.guarded)
        held = [] if is_guarded else tables.collect(lambda table: list(table.columns))[0]
        held = [name for name in held if name in self.names]
        whole = self.source.read([*held, *names])
        self._note_filled(whole)

        def widen(table: Table) -> Table:
            positions = table.index.to_numpy()
            columns = {name: column.take(positions) for name, column in whole.columns.items()}
            for name in held:
                if not np.array_equal(_values(columns[name]), _values(table.columns[name])):
                    raise DataError(
                        f"Column {name!r} has changed since the fit, so {names[0]!r} may no longer "
                        "belong to the same rows. Fit the data again as they are now."
                    )
            return Table(columns | table.columns, table.index)

        return tables.map(widen).cached()

    def _note_filled(self, table: Table) -> None:
        if isinstance(self.source, Frame):
            self.filled = {**self.filled, **filled_rows(self.source.cells, table)}

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        order = slice(None) if index.is_monotonic_increasing else index.argsort()
        is_whole = len(index) == len(self.index)
        return order, self.index if is_whole else self.index.take(index.to_numpy()[order])

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        assert isinstance(self.source, DataFile)
        return self.source.chunks(names, keep)

    def detached(self, names: Sequence[str]) -> "MemoryReader":
        """A reader that knows these names and the rows' labels, and holds no column."""
        reader = copy(self)
        reader._source, reader.names = None, list(names)
        reader.labels = {name: self.labels[name] for name in names if name in self.labels}
        return reader


def _values(column: Column) -> np.ndarray:
    """A fit may hold whole numbers as floats."""
    return bits(column if isinstance(column, Labels) else Numbers(column.floats()))


def split(table: Table, together: str | None, width: int = 0) -> list[Table]:
    """`width` is that of the matrix that the rows will become, if it is known."""
    cuts = batch_bounds(table, width)
    if together is not None:
        key = keys(table.columns[together], together)
        if (key[1:] < key[:-1]).any():
            key = pd.factorize(key)[0]
        if (key[1:] < key[:-1]).any():  # some group's rows are not adjacent
            order = np.argsort(key, kind="stable")
            table, key = table.take(order), key[order]
        starts = np.concatenate([[0], np.flatnonzero(np.diff(key)) + 1, [len(key)]])
        cuts = np.unique(starts[np.searchsorted(starts, cuts)]).tolist()
    if len(cuts) <= 2:
        return [table]
    return [table.take(slice(*pair)) for pair in itertools.pairwise(cuts)]


def batch_bounds(table: Table, width: int) -> list[int]:
    """Where batches begin and end. It depends on the data alone, not on the machine."""
    rows, columns = len(table), table.columns.values()
    size = min(max(_BATCH_CELLS // max(len(columns), width, 1), 25_000), 131_072)
    # Each batch returns a matrix as large as the number of levels squared.
    levels = sum(len(each.levels) for each in columns if isinstance(each, Labels))
    size = max(size, min(levels**2 // 4, 262_144))
    pairs = math.ceil(rows / (2 * size))  # an even number keeps two threads equally busy
    count = 1 if rows <= min(size, _SINGLE_BATCH_ROWS) else 2 * pairs
    return [rows * k // count for k in range(count + 1)]
