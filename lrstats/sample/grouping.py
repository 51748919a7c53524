"""The groups of rows that an estimator must be able to tell apart."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Column, Labels, Table
from lrstats.data.labels import keys
from lrstats.data.readers import MemoryReader, Reader, split
from lrstats.engine.parts import InMemory, Parts
from lrstats.errors import LrstatsError


@dataclass(frozen=True)
class Grouping:
    """Its columns may have any type and any number of values. A row that lacks one is missing.

    With any column, identical rows are not collapsed into one.
    """

    columns: tuple[str, ...] = ()
    # One of them, whose groups are each adjacent rows of one batch, and are never thinned.
    together: str | None = None
    # For an estimator that sorts rows in memory itself: partitions are to keep together the groups
    # of one of these, that with the fewest.
    holders: tuple[str, ...] = ()
    is_keyed: bool = True  # whether batches carry the keys

    def keys(self, table: Table) -> dict[str, np.ndarray]:
        return {name: keys(table.columns[name], name) for name in self.columns if self.is_keyed}

    def holder(self, reader: Reader) -> str | None:
        if not self.holders or isinstance(reader, MemoryReader):
            return None
        if len(self.holders) == 1:
            return self.holders[0]

        def distinct(table: Table) -> dict[str, list[np.ndarray]]:
            return {name: [np.unique(keys(each, name))] for name, each in table.columns.items()}

        found = reader.tables(self.holders).reduce(distinct) or {}
        return min(found, key=lambda name: len(np.unique(np.hstack(found[name]))), default=None)


class Runs(NamedTuple):
    """Groups whose rows are adjacent, numbered from 0."""

    codes: np.ndarray  # each row's group
    starts: np.ndarray  # each group's first row
    sizes: np.ndarray

    @classmethod
    def of(cls, key: np.ndarray) -> "Runs":
        starts = np.flatnonzero(np.append(True, key[1:] != key[:-1]))
        sizes = np.diff(starts, append=len(key))
        return cls(np.repeat(np.arange(len(starts)), sizes), starts, sizes)

    def total(self, by_row: np.ndarray) -> np.ndarray:
        """(..., rows) -> (..., groups)."""
        return np.add.reduceat(by_row, self.starts, axis=-1)

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return by_group.take(self.codes, axis=-1)


def regrouped(tables: Parts[Table], together: str) -> Parts[Table]:
    """Another fit's rows, which were split without regard to these groups."""
    if tables.streamed:
        raise LrstatsError(
            f"This fit's partitions do not keep the groups of {together} together. Fit the new "
            "model to the data directly."
        )
    return InMemory(split(as_one_table(tables), together))


def as_one_table(tables: Parts[Table]) -> Table:
    """Of tables in memory."""
    first, *rest = pieces = tables.collect(lambda table: table)
    columns = {name: _joined([each.columns[name] for each in pieces]) for name in first.columns}
    return Table(columns, first.index.append([table.index for table in rest]))


def _joined(pieces: list[Column]) -> Column:
    """Pieces of one column in memory, which share their levels."""
    whole = np.concatenate([c.codes if isinstance(c, Labels) else c.values for c in pieces])
    first = pieces[0]
    return (
        replace(first, codes=whole) if isinstance(first, Labels) else replace(first, values=whole)
    )
