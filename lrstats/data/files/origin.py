"""What the reader of a format gives to `DataFile`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa

from lrstats.data.columns import Column
from lrstats.data.files.options import FileOptions
from lrstats.errors import warn

CHUNK_ROWS = 250_000
CellsByPlace = dict[int, pa.ChunkedArray]  # by the column's position


@dataclass
class Origin:
    """A file, and how messages speak of it."""

    path: str
    name: str
    options: FileOptions
    hints: Collection[str] = ()  # the names of the columns in use
    identifiers: Collection[str] = ()  # those that say which rows belong together
    unit: str = "row"
    labels: dict[str, str] = field(default_factory=dict)  # of variables
    told: set[str] = field(default_factory=set)

    def at(self, line: int) -> str:
        return f"{self.unit} {line} of {self.name}"

    def tell(self, message: str) -> None:
        """Warn once, however many passes are made."""
        if message not in self.told:
            self.told.add(message)
            warn(message)


class ColumnReader(Protocol):
    """Surveys all of a column before it converts any, so that every chunk is read alike."""

    def survey(self, cells: pa.ChunkedArray, lines: np.ndarray) -> None: ...

    def convert(self, cells: pa.ChunkedArray) -> Column: ...


class FileFormat(Protocol):
    header: list[str]  # by position; "" where a column has no name

    def blocks(self, places: list[int], whole: bool) -> Iterator["CellBlock"]:
        """The columns at `places`. With `whole`, the blocks will be joined."""

    def reader(self, place: int) -> ColumnReader: ...


@dataclass(frozen=True)
class CellBlock:
    cells: CellsByPlace
    lines: np.ndarray  # where each row is in the file
