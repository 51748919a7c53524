"""Matched sets, whose rows are adjacent in a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lrstats.data.columns import Table
from lrstats.data.labels import keys
from lrstats.errors import DataError
from lrstats.sample.grouping import Runs
from lrstats.sample.roles import Roles


@dataclass(frozen=True, eq=False)
class Sets:
    codes: np.ndarray  # each row's set
    starts: np.ndarray  # each set's first row
    cases: np.ndarray
    sizes: np.ndarray  # unlike those of `Runs`, they count a row once for each copy

    @classmethod
    def of(cls, table: Table, name: str, y: np.ndarray, counts: np.ndarray | None) -> "Sets":
        codes, starts, _ = Runs.of(keys(table.columns[name], name))
        cases = np.bincount(codes, y if counts is None else y * counts)
        return cls(codes, starts, cases, np.bincount(codes, counts).astype(float))

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Any) -> "Sets":
        old = self.codes[rows]
        codes, starts, _ = Runs.of(old)
        kept = old[starts]
        return Sets(codes, starts, self.cases[kept], self.sizes[kept])

    @property
    def informative(self) -> np.ndarray:
        """Only a set with both a case and a control says anything."""
        return np.asarray((self.cases > 0) & (self.cases < self.sizes))

    def total(self, by_row: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes, by_row, len(self))

    def spread(self, by_set: np.ndarray) -> np.ndarray:
        return by_set.take(self.codes, axis=-1)

    def from_first(self, by_row: np.ndarray) -> np.ndarray:
        """Each value less that of its set's first row: exactly 0 if it is constant in the set."""
        return np.asarray(by_row - self.spread(by_row.take(self.starts, axis=-1)))

    def check_whole(self, table: Table, roles: Roles) -> None:
        """A set is one observation, so it has one cluster, one stratum and one sampling weight."""
        for name, keyword in roles.columns.items():
            is_of_sets = keyword in ("cluster", "strata", "sampling_weights", "replicate_weights")
            if is_of_sets and self.from_first(keys(table.columns[name], name)).any():
                raise DataError(
                    f"Column {name!r} varies within a matched set, but {keyword}= applies to whole "
                    "sets. Give every row of a set the same value."
                )
