"""The record that an imputed copy carries in its `attrs`: how it was made, and which cells."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lrstats.data.columns import Column, Labels, Table
from lrstats.data.labels import bits

RECORD = "lrstats.imputation"  # the key in `attrs`. As JSON, it costs nothing to copy.


class FilledCells(NamedTuple):
    """Of one column."""

    places: str  # a bit for each row
    checksum: int  # pandas keeps `attrs` when rows are sorted, chosen or changed

    @classmethod
    def of(cls, column: Column, is_filled: np.ndarray) -> "FilledCells":
        return cls(base64.b64encode(np.packbits(is_filled).tobytes()).decode(), _checksum(column))


@dataclass(frozen=True)
class Imputation:
    """The settings that the copies of one call share."""

    outcome: str
    terms: list[list[str]]  # the columns of each term in the outcome's model
    straight: list[str]  # the filled numbers that it has only as straight lines
    auxiliary: list[str]
    counts: dict[str, int]  # of the values filled, by column
    rows: int
    rounds: int  # of the chain behind each copy
    seed: int

    def record(self, cells: Mapping[str, FilledCells]) -> str:
        return json.dumps([vars(self), cells])


def read_record(attrs: Mapping[Any, Any]) -> tuple[Imputation | None, dict[str, FilledCells]]:
    if RECORD not in attrs:
        return None, {}
    settings, cells = json.loads(attrs[RECORD])
    return Imputation(**settings), {name: FilledCells(*each) for name, each in cells.items()}


def filled_rows(cells: Mapping[str, FilledCells], table: Table) -> dict[str, np.ndarray]:
    """For each column that is still as it was filled, whether each row's value is imputed."""
    return {
        name: np.unpackbits(np.frombuffer(base64.b64decode(each.places), np.uint8)).astype(bool)
        for name, each in cells.items()
        if name in table.columns and each.checksum == _checksum(table.columns[name])
    }


def as_observed(filled: Mapping[str, np.ndarray], table: Table) -> Table:
    """With its gaps again, so that every copy learns the same knots. Its index holds positions."""
    columns = dict(table.columns)
    for name in filled.keys() & columns.keys():
        column, is_filled = columns[name], filled[name][table.index]
        if isinstance(column, Labels):
            columns[name] = replace(column, codes=np.where(is_filled, -1, column.codes))
        else:
            columns[name] = replace(column, values=np.where(is_filled, np.nan, column.values))
    return Table(columns, table.index)


def _checksum(column: Column) -> int:
    return zlib.crc32((bits(column) if isinstance(column, Labels) else column.floats()).tobytes())
