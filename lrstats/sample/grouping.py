"""The groups of rows that an estimator must be able to tell apart."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Column, Labels, Table
from lrstats.data.labels import keys
from lrstats.data.readers import split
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

    def keys(self, table: Table) -> dict[str, np.ndarray]:
        return {name: keys(table.columns[name], name) for name in self.columns}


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
    first, *rest = pieces = tables.collect(lambda table: table)
    columns = {name: _joined([each.columns[name] for each in pieces]) for name in first.columns}
    return InMemory(split(Table(columns, first.index.append([t.index for t in rest])), together))


def _joined(pieces: list[Column]) -> Column:
    """Pieces of one column in memory, which share their levels."""
    whole = np.concatenate([c.codes if isinstance(c, Labels) else c.values for c in pieces])
    first = pieces[0]
    return (
        replace(first, codes=whole) if isinstance(first, Labels) else replace(first, values=whole)
    )
