"""A column with gaps, as a choice for each row among the values that the column has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Table
from lrstats.data.imputed import RECORD, FilledCells, Imputation
from lrstats.errors import DataError

Choices = dict[str, np.ndarray]  # by column: each row's place among the column's values


@dataclass(frozen=True, eq=False)
class Incomplete:
    name: str
    values: Column  # the distinct ones, rising
    donors: np.ndarray  # for each of them, a row that has it
    observed: np.ndarray  # the place of each known value
    is_missing: np.ndarray

    @classmethod
    def of(cls, name: str, column: Column) -> "Incomplete":
        is_missing = column.missing()
        known = np.flatnonzero(~is_missing)
        raw = column.codes if isinstance(column, Labels) else column.values
        _, firsts, places = np.unique(raw[known], return_index=True, return_inverse=True)
        if len(firsts) < 2:
            raise DataError(
                f"{name} has {'only one value' if len(firsts) else 'no values'}, so there is "
                "nothing to impute from. If a gap has a meaning, such as no, fill that in; "
                "otherwise leave the column out."
            )
        return cls(name, column.take(known[firsts]), known[firsts], places, is_missing)

    def at_random(self, rng: np.random.Generator) -> np.ndarray:
        """Every row's place, with each gap given the value of any known row."""
        places = rng.choice(self.observed, len(self.is_missing))
        places[~self.is_missing] = self.observed
        return places


def completed(table: Table, columns: Sequence[Incomplete], choices: Choices) -> Table:
    filled = {each.name: each.values.take(choices[each.name]) for each in columns}
    return Table(table.columns | filled, table.index)


def copy_of(
    frame: pd.DataFrame,
    columns: Sequence[Incomplete],
    choices: Mapping[str, np.ndarray],
    settings: Imputation,
) -> pd.DataFrame:
    """Each gap takes its donor's own cell, so no type changes."""
    copy, cells, names = frame.copy(), {}, list(map(str, frame.columns))
    for each in columns:
        places, position = choices[each.name], names.index(each.name)
        rows = np.where(each.is_missing, each.donors[places], np.arange(len(frame)))
        copy[frame.columns[position]] = frame.iloc[:, position].take(rows).set_axis(frame.index)
        cells[each.name] = FilledCells.of(each.values.take(places), each.is_missing)
    copy.attrs[RECORD] = settings.record(cells)
    return copy
