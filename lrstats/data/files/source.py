"""What the reader of a format gives to `DataFile`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa

from lrstats.data.columns import Column
from lrstats.data.files.options import FileOptions
from lrstats.errors import warn

CHUNK_ROWS = 250_000
Cells = dict[int, pa.ChunkedArray]  # by the column's position


@dataclass
class Origin:
    """A file, and how messages speak of it."""

    path: str
    name: str
    options: FileOptions
    unit: str = "row"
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


class Source(Protocol):
    header: list[str]  # by position; "" where a column has no name

    def batches(self, places: list[int], whole: bool) -> Iterator["Batch"]:
        """The columns at `places`. With `whole`, the batches will be joined."""

    def reader(self, place: int) -> ColumnReader: ...

    def verbatim(self, cells: pa.ChunkedArray) -> pa.ChunkedArray: ...


@dataclass(frozen=True)
class Batch:
    cells: Cells
    lines: np.ndarray  # where each row is in the file

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        cells = {
            place: pa.chunked_array([part for b in batches for part in b.cells[place].chunks])
            for place in batches[0].cells
        }
        return cls(cells, np.concatenate([batch.lines for batch in batches]))
