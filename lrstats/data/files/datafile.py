"""Opening a file by its ending, and reading named columns from it."""

import os
import shutil
import sys
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import pandas as pd
import pyarrow as pa

from lrstats.data.columns import Column, Table
from lrstats.data.files.delimited import Delimited, TextFile
from lrstats.data.files.options import FileOptions
from lrstats.data.files.source import Batch, Origin, Source
from lrstats.data.files.totals import refuse_row_of_sums
from lrstats.data.files.typed import STAT_READERS, Parquet, StatFile
from lrstats.data.files.workbook import WORKBOOKS, open_workbook
from lrstats.engine.threads import in_order
from lrstats.errors import DataError, LrstatsError, suggestion

MOST_COLUMNS = 100_000
_THREADED_ROWS = 50_000


class DataFile:
    """An opened file. It holds no handle: each read opens the file again."""

    def __init__(self, origin: Origin, hints: Collection[str]) -> None:
        self._origin = origin
        with _explained(origin):
            self._stamp = _stamp(origin.path)
            self._source = _open_source(origin, hints)
        if len(self._source.header) > MOST_COLUMNS:
            raise DataError(
                f"{origin.name} has more than {MOST_COLUMNS:,} columns. Save only those in use."
            )
        self.names = [name for name in self._source.header if name]

    def read(self, names: Sequence[str]) -> Table:
        """All rows of these columns. The rows are the same whichever columns are named."""
        places = self._places(names)
        batches = list(self._batches(places.values(), whole=True))
        if not batches:
            raise DataError(
                f"{self._origin.name} has column names and no rows of data. Export it again."
            )
        batch = Batch.join(batches)

        def column(place: int) -> Column:
            reader = self._source.reader(place)
            reader.survey(batch.cells[place], batch.lines)
            return reader.convert(batch.cells[place])

        with _explained(self._origin):
            each = in_order if len(batch.lines) > _THREADED_ROWS else map
            columns = dict(zip(places, each(column, list(places.values())), strict=True))
        if isinstance(self._source, Delimited):
            refuse_row_of_sums(columns, batch.lines, self._origin)
        return Table(columns, pd.RangeIndex(len(batch.lines)))

    def chunks(
        self, names: Sequence[str], keep: Sequence[str] = ()
    ) -> Iterator[tuple[Table, pa.Table]]:
        """The rows of `read` in bounded memory, each chunk with its `keep` columns unchanged.

        A first pass settles how each column is read, so faults come before any chunk does.
        """
        places, kept = self._places(names), self._places(keep)
        readers = {place: self._source.reader(place) for place in places.values()}
        with _explained(self._origin):
            for batch in self._batches(readers, whole=False):
                for place, reader in readers.items():
                    reader.survey(batch.cells[place], batch.lines)
        done = 0
        for batch in self._batches([*readers, *kept.values()], whole=False):
            with _explained(self._origin):
                columns = {name: readers[p].convert(batch.cells[p]) for name, p in places.items()}
            unchanged = {name: self._source.verbatim(batch.cells[p]) for name, p in kept.items()}
            yield Table(columns, pd.RangeIndex(done, done + len(batch.lines))), pa.table(unchanged)
            done += len(batch.lines)

    def _places(self, names: Sequence[str]) -> dict[str, int]:
        counts, file = Counter(self.names), self._origin.name
        for name in names:
            if not counts[name]:
                raise DataError(f"{file} has no column {name!r}. {suggestion(name, self.names)}")
            if counts[name] > 1:
                raise DataError(
                    f"{file} has {counts[name]} columns named {name!r}. Give each its own name."
                )
        places = {name: place for place, name in enumerate(self._source.header)}
        return {name: places[name] for name in names}

    def _batches(self, places: Collection[int], whole: bool) -> Iterator[Batch]:
        self._check_unchanged()
        with _explained(self._origin):
            for batch in self._source.batches(sorted(set(places)), whole):
                self._check_unchanged()
                if len(batch.lines):
                    yield batch

    def _check_unchanged(self) -> None:
        path = self._origin.path
        if not os.path.exists(path) or _stamp(path) != self._stamp:
            raise DataError(
                f"{self._origin.name} has changed or gone since it was opened, so its rows may "
                "not be the same. Start again from the file as it is now."
            )


def open_file(
    path: str | os.PathLike[str], hints: Collection[str], options: FileOptions
) -> DataFile:
    """Open a file, or standard input for "-". `hints` are likely names of its columns."""
    name = os.fsdecode(path)
    if name != "-" and not os.path.exists(name):
        at_home = os.path.expanduser(name)
        if at_home != name:
            return open_file(at_home, hints, options)
        raise DataError(f"There is no file {name!r}. Check the path, from {os.getcwd()}.")
    if name != "-" and os.path.isdir(name):
        raise DataError(f"{name!r} is a folder. Name one data file in it.")
    if name != "-" and os.path.isfile(name):
        return DataFile(Origin(os.path.abspath(name), name, options), hints)
    # A pipe can be read only once, so it is copied to disk.
    handle, copy = tempfile.mkstemp(prefix="lrstats-")
    origin = Origin(copy, "standard input" if name == "-" else name, options)
    weakref.finalize(origin, os.remove, copy)
    with (
        _explained(origin),
        open(handle, "wb") as target,
        nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as pipe,
    ):
        shutil.copyfileobj(pipe, target)
    return DataFile(origin, hints)


def _open_source(origin: Origin, hints: Collection[str]) -> Source:
    def refuse(*options: str) -> None:
        for option in options:
            if getattr(origin.options, option) is not None:
                raise DataError(f"{option}= has no meaning for {origin.name}. Leave it out.")

    if not os.path.getsize(origin.path):
        raise DataError(f"{origin.name} is empty. Save or export the data again.")
    ending = os.path.splitext(origin.path)[1].lower()
    if ending in WORKBOOKS:
        refuse("separator", "encoding")
        return open_workbook(origin, hints)
    if ending in STAT_READERS:
        refuse("sheet", "separator", "decimal", "header_row")
        return StatFile(origin, ending)
    if ending in (".parquet", ".pq"):
        refuse("sheet", "separator", "decimal", "header_row", "encoding")
        return Parquet(origin)
    refuse("sheet")
    origin.unit = "line"
    return Delimited(origin, TextFile(origin), hints, origin.options.separator)


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ino


@contextmanager
def _explained(origin: Origin) -> Iterator[None]:
    """The libraries fail on a damaged file with errors of every class."""
    try:
        yield
    except (LrstatsError, Warning, MemoryError):
        raise
    except UnicodeError as error:
        raise DataError(
            f"{origin.name} is not text in the expected encoding ({error}). "
            'Name its encoding, such as encoding="cp1252", or save it as UTF-8.'
        ) from error
    except PermissionError as error:
        raise DataError(
            f"{origin.name} may not be read. Check its permissions, and close it in other programs."
        ) from error
    except Exception as error:
        raise DataError(
            f"{origin.name} cannot be read ({error}). It is damaged, or is not what its ending "
            "says: correct the ending, or save the data again."
        ) from error
