"""Opening a file by its ending, and reading named columns from it."""

import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lrstats.data.columns import Column, Table, check_names
from lrstats.data.files.delimited import Delimited
from lrstats.data.files.origin import CellBlock, FileOptions, Origin
from lrstats.data.files.text import UNPACKERS, open_text
from lrstats.data.files.totals import refuse_row_of_sums
from lrstats.data.files.typed import STAT_READERS, Parquet, StatFile
from lrstats.data.files.workbook import WORKBOOKS, open_workbook
from lrstats.engine.threads import in_order
from lrstats.errors import DataError

MOST_COLUMNS = 100_000
_THREADED_ROWS = 50_000
PARQUET_ENDINGS = (".parquet", ".parq", ".pq")
BINARY_ENDINGS = (*WORKBOOKS, *STAT_READERS, *PARQUET_ENDINGS, *UNPACKERS)


class DataFile:
    """An opened file. It holds no handle: each read opens the file again."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        with origin.explaining():
            self._stamp = _stamp(origin.path)
            self._format = _open_format(origin)
        if len(self._format.header) > MOST_COLUMNS:
            raise DataError(
                f"{origin.name} has more than {MOST_COLUMNS:,} columns. Save only those in use."
            )
        self.names = [name for name in self._format.header if name]
        self.labels, self.guarded = origin.labels, self.names

    def read(self, names: Sequence[str]) -> Table:
        """All rows of these columns. The rows are the same whichever columns are named."""
        places = self._places(names)
        blocks = list(self._blocks(places.values(), whole=True))
        if not blocks:
            raise DataError(
                f"{self._origin.name} has column names and no rows of data. Export it again."
            )
        lines = np.concatenate([block.lines for block in blocks])

        def column(place: int) -> Column:
            reader = self._format.reader(place)
            cells = pa.chunked_array([part for b in blocks for part in b.cells[place].chunks])
            reader.survey(cells, lines)
            return reader.convert(cells)

        with self._origin.explaining():
            each = in_order if len(lines) > _THREADED_ROWS else map
            columns = dict(zip(places, each(column, list(places.values())), strict=True))
        if isinstance(self._format, Delimited):
            refuse_row_of_sums(columns, lines, self._origin)
        return Table(columns, pd.RangeIndex(len(lines)))

    def chunks(
        self, names: Sequence[str], keep: Sequence[str] = ()
    ) -> Iterator[tuple[Table, pa.Table]]:
        """The rows of `read` in bounded memory, each chunk with its `keep` columns unchanged.

        A first pass settles how each column is read, so faults come before any chunk does.
        """
        places, kept = self._places(names), self._places(keep)
        readers = {place: self._format.reader(place) for place in places.values()}
        with self._origin.explaining():
            for block in self._blocks(readers, whole=False):
                for place, reader in readers.items():
                    reader.survey(block.cells[place], block.lines)
        done = 0
        for block in self._blocks([*readers, *kept.values()], whole=False):
            with self._origin.explaining():
                columns = {name: readers[p].convert(block.cells[p]) for name, p in places.items()}
            unchanged = {name: block.cells[place] for name, place in kept.items()}
            if isinstance(self._format, Delimited):
                unchanged = {name: cells.fill_null("NA") for name, cells in unchanged.items()}
            yield Table(columns, pd.RangeIndex(done, done + len(block.lines))), pa.table(unchanged)
            done += len(block.lines)

    def _places(self, names: Sequence[str]) -> dict[str, int]:
        check_names(names, self.names, self._origin.name)
        places = {name: place for place, name in enumerate(self._format.header)}
        return {name: places[name] for name in names}

    def _blocks(self, places: Collection[int], whole: bool) -> Iterator[CellBlock]:
        self._check_unchanged()
        with self._origin.explaining():
            for block in self._format.blocks(sorted(set(places)) or [0], whole):
                self._check_unchanged()
                if len(block.lines):
                    yield block

    def _check_unchanged(self) -> None:
        if not os.path.exists(self._origin.path) or _stamp(self._origin.path) != self._stamp:
            raise DataError(
                f"{self._origin.name} has changed or gone since it was opened, so its rows may "
                "not be the same. Start again from the file as it is now."
            )


def open_file(
    path: Any, hints: Collection[str], options: FileOptions, identifiers: Container[str] | None = ()
) -> DataFile:
    """Open a file, or standard input for "-". `hints` are likely names of its columns."""
    name = os.fsdecode(path)
    name = name if os.path.exists(name) else os.path.expanduser(name)
    origin = Origin(os.path.abspath(name), name, options, hints, identifiers, options.encoding)
    if name == "-":
        origin.name = "standard input"
    elif os.path.isfile(name):
        return DataFile(origin)
    elif os.path.isdir(name):
        raise DataError(f"{name!r} is a folder. Name one data file in it.")
    elif not os.path.exists(name):
        raise DataError(f"There is no file {name!r}. Check the path, from {os.getcwd()}.")
    # A pipe can be read only once, so it is copied to disk.
    handle, origin.path = tempfile.mkstemp(prefix="lrstats-")
    weakref.finalize(origin, os.remove, origin.path)
    with (
        origin.explaining(),
        open(handle, "wb") as target,
        nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as pipe,
    ):
        shutil.copyfileobj(pipe, target)
    return DataFile(origin)


def _open_format(origin: Origin) -> Delimited | Parquet | StatFile:
    """Each has a `header`, `blocks` of cells, and a `reader` to survey and convert a column."""

    def refuse(*options: str) -> None:
        for option in options:
            if getattr(origin.options, option) is not None:
                raise DataError(f"{option}= has no meaning for {origin.name}. Leave it out.")

    ending = os.path.splitext(origin.path)[1].lower()
    if ending in WORKBOOKS:
        refuse("separator", "encoding")
        return open_workbook(origin)
    if ending in STAT_READERS:
        refuse("sheet", "separator", "decimal", "header_row")
        return StatFile(origin, ending)
    if ending in PARQUET_ENDINGS:
        refuse("sheet", "separator", "decimal", "header_row", "encoding")
        return Parquet(origin)
    refuse("sheet")
    origin.unit = "line"
    return Delimited(origin, partial(open_text, origin), origin.options.separator)


def _stamp(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
