"""A batch: some complete rows, ready for a likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Numbers, Table
from lrstats.formula.design import Design
from lrstats.numerics.matrix import Matrix
from lrstats.sample.grouping import Grouping
from lrstats.sample.outcome import Outcome
from lrstats.sample.roles import Roles
from lrstats.sample.sets import Sets
from lrstats.sample.weights import RowWeights

_NO_TABLE = Table({}, pd.RangeIndex(0))


@dataclass(frozen=True, eq=False)
class Batch:
    x: Matrix
    y: np.ndarray  # each row's class, or its successes if there are trials
    trials: np.ndarray | None = None
    weights: np.ndarray | None = None  # in the likelihood: counts times sampling weights
    counts: np.ndarray | None = None  # how many identical rows each stands for
    offset: np.ndarray | None = None
    sets: Sets | None = None
    table: Table = _NO_TABLE  # only sums can do without
    # For each column of the `Grouping`, an integer for each row's group: the same in every batch.
    groups: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.x.rows

    @cached_property
    def sign(self) -> np.ndarray:
        """1 for an event and -1 for none."""
        return 2.0 * self.y - 1.0

    @cached_property
    def classes(self) -> np.ndarray:
        """`y` in the type by which NumPy looks up and counts without a copy."""
        return self.y.astype(np.intp)

    @property
    def weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    def weighted(self, by_row: np.ndarray) -> np.ndarray:
        return by_row if self.weights is None else by_row * self.weights

    def total(self, by_row: np.ndarray) -> Any:
        return by_row.sum(axis=-1) if self.weights is None else np.dot(by_row, self.weights)

    def per_copy(self) -> np.ndarray | None:
        """The weight of one copy of each row: its sampling weight, if there is one."""
        if self.weights is None or self.weights is self.counts:
            return None
        return self.weights if self.counts is None else self.weights / self.counts

    def eta(self, coefficients: np.ndarray) -> np.ndarray:
        result = self.x.dot(coefficients)
        if self.offset is not None:
            result += self.offset
        return result

    def take(self, rows: Any) -> "Batch":
        """Some rows, without their table. Matched sets must be taken whole and in order."""
        optional = (self.trials, self.weights, self.counts, self.offset)
        trials, weights, counts, offset = (None if a is None else a[rows] for a in optional)
        return Batch(
            self.x.take(rows),
            self.y[rows],
            trials,
            weights,
            counts,
            offset,
            self.sets and self.sets.take(rows),
            groups={name: key[rows] for name, key in self.groups.items()},
        )

    def part(self, shares: np.ndarray) -> "Batch":
        """For sums over this share of each row's weight."""
        rows = np.flatnonzero(shares)
        return replace(self.take(rows), weights=self.weighted(shares)[rows], counts=None)


def joined_rows(batches: Sequence[Batch]) -> Batch:
    """One batch with the likelihood of several, whose rows are independent and stored alike."""

    def joined(name: str) -> Any:
        arrays = [getattr(batch, name) for batch in batches]
        return None if arrays[0] is None else np.concatenate(arrays)

    x = Matrix.stacked([batch.x for batch in batches])
    return Batch(x, joined("y"), joined("trials"), joined("weights"), offset=joined("offset"))


@dataclass(frozen=True)
class Batcher:
    design: Design
    outcome: Outcome
    roles: Roles
    weight_scale: float = 1.0  # brings sampling weights to a mean of 1
    grouping: Grouping = field(default_factory=Grouping)

    def __call__(self, table: Table) -> Batch:
        design, weights = self.design, RowWeights.of(table, self.roles)
        y, trials = self.outcome.encode(table)
        total, groups = weights.total, self.roles.groups
        if total is not None and weights.sampling is not None:
            total = total * self.weight_scale
        sets = Sets.of(table, groups, y, weights.counts) if groups else None
        x = design.matrix(design.values(table), len(table))
        offset, keys = design.offset(table), self.grouping.keys(table)
        return Batch(x, y, trials, total, weights.counts, offset, sets, table, keys)

    @property
    def together(self) -> str | None:
        """The column whose groups are each adjacent rows of one batch."""
        return self.roles.groups or self.grouping.together

    def owned(self, table: Table) -> Batch:
        """A batch that shares no memory with the user's data.

        A number that enters the model as it is has its one copy in the matrix.
        """
        plain = self.plain_numbers
        columns = {name: c if name in plain else c.copy() for name, c in table.columns.items()}
        batch = self(Table(columns, table.index))
        stored = batch.x.stored_columns()
        for name, place in plain.items():
            column = columns[name]
            assert isinstance(column, Numbers)
            columns[name] = Numbers(stored[place], column.kind, column.zone)
        return batch

    @cached_property
    def plain_numbers(self) -> dict[str, int]:
        """The data's columns that are used only as predictors, with their places in the matrix."""
        design = self.design
        others = {*self.roles.columns, *self.outcome.response.columns, *design.offset_inputs}
        others.update(self.grouping.columns)
        alone = ((design.factors[t.name], t) for t in design.effects if len(t.factors) == 1)
        places = {f.variables[0]: term.start for f, term in alone if f.is_plain_number}
        return {name: place for name, place in places.items() if name not in others}
