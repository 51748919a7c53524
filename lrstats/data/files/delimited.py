"""Delimited text to columns of cells, a block of lines at a time."""

import csv
import io
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lrstats.data.files.cells import CellReader, decimal_marks
from lrstats.data.files.compressed import open_bytes
from lrstats.data.files.header import HEAD_LINES, SEPARATORS, find_header
from lrstats.data.files.source import Batch, Cells, Origin
from lrstats.data.files.totals import check_inner_totals, footer
from lrstats.engine.threads import thread_count
from lrstats.errors import DataError

LONGEST_LINE = 4_000_000
BLOCK = 2_000_000  # characters parsed at a time
_TAIL = 50_000  # characters in which a footer is looked for
_ENCODING_SAMPLE = 16_000_000
# Among all encodings, detectors take a short Western file for a Baltic or an Asian one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


class TextFile:
    """Opens a file as text, decompressed by its ending."""

    def __init__(self, origin: Origin) -> None:
        import chardet

        self.path, self.encoding = origin.path, origin.options.encoding
        if self.encoding is None:
            with open_bytes(self.path) as file:
                sample = file.read(_ENCODING_SAMPLE + 1)
            self.encoding = chardet.detect(
                sample, max_bytes=_ENCODING_SAMPLE, include_encodings=_ENCODINGS
            )["encoding"]
        if self.encoding is None:
            raise DataError(
                f"{origin.name} is not text. Give it the ending of its format (.xlsx, .parquet, "
                ".dta, .sav, .sas7bdat, .gz, .zip), name its encoding=, or save it as CSV."
            )

    def __call__(self) -> IO[str]:
        return io.TextIOWrapper(open_bytes(self.path), self.encoding, newline="")


class Delimited:
    """Cells are text, and null for a bare NA, which a quoted "NA" is not."""

    def __init__(
        self,
        origin: Origin,
        text: Callable[[], AbstractContextManager[IO[str]]],
        hints: Collection[str],
        separator: str | None,
    ) -> None:
        self._origin, self._text = origin, text
        forced = origin.options.header_row
        above, head, size = (forced or 1) - 1, [], 0
        with text() as stream:
            for line in islice(self._lines(stream), above, above + HEAD_LINES):
                head.append(line.removeprefix("\ufeff"))
                if (size := size + len(line)) > LONGEST_LINE:
                    break
        found = find_header(head, hints, separator or SEPARATORS, bool(forced))
        if found is None:
            place = f" from header_row={forced} on" if forced else ""
            raise DataError(f"{origin.name} is empty{place}. Check that it holds the table.")
        self._separator, self._above, self._sample = found.separator, above + found.end, found.rows
        self.header = names = [" ".join(name.splitlines()) for name in found.names]
        rows = [row for row in found.rows if len(row) == found.width]
        if found.width < len(names) and not any(names[found.width :]):
            self.header = names[: found.width]
        elif found.width == len(names) + 1 and not any(row[-1] for row in rows):
            self.header = [*names, ""]
        elif found.width == len(names) + 1 and len({row[0] for row in rows}) == len(rows):
            # R's write.table. Between commas, a decimal comma is the likelier extra cell.
            plausible = found.separator != "," or head[found.end].startswith('"')
            if plausible:
                self.header = ["", *names]
                origin.tell(f"The first column of {origin.name} is taken as R's row names.")

    def reader(self, place: int) -> CellReader:
        return CellReader(self.header[place], self._origin, self._separator, lambda: self._marks)

    def verbatim(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        return cells.fill_null("NA")

    def batches(self, places: list[int], whole: bool) -> Iterator[Batch]:
        line, places = self._above + 1, sorted({0, *places})
        for text, ending, cells in self._split_ahead(places):
            batch, count = self._numbered(text, cells, places, line)
            line += count
            if batch:
                check_inner_totals(batch.cells[0], batch.lines, self._origin)
                yield batch
            for number, left_out in enumerate(reversed(ending), line):
                if shown := left_out.strip(self._separator + ' "\t\r\n\x1a'):
                    where = self._origin.at(number)
                    self._origin.tell(f"Left out {where}, a total or a note: {shown[:60]!r}.")

    @cached_property
    def _marks(self) -> set[str]:
        return decimal_marks([cell for row in self._sample for cell in row])

    def _lines(self, stream: IO[str]) -> Iterator[str]:
        while line := stream.readline(LONGEST_LINE + 1):
            if len(line) > LONGEST_LINE:
                raise DataError(
                    f"{self._origin.name} has a line of more than {LONGEST_LINE:,} characters. "
                    "Save it as a table with one row to a line."
                )
            yield line

    def _blocks(self) -> Iterator[tuple[str, list[str]]]:
        """Runs of whole rows; the last comes with the lines of the footer."""
        with self._text() as stream:
            lines = self._lines(stream)
            for _ in islice(lines, self._above):
                pass
            ahead = ""
            while True:
                text = "".join([ahead, stream.read(BLOCK), next(lines, "")])
                if '"' in text and _count(text.encode(), '"') % 2:  # perhaps in mid-cell
                    for line in islice(lines, 1000):
                        text += line
                        if line.count('"') % 2:
                            break
                if len(ahead := stream.read(_TAIL)) < _TAIL:
                    break
                yield text, []
        text += ahead
        tail = io.StringIO(text[-_TAIL:], newline="").readlines()[len(text) > _TAIL :]
        ending = footer(tail, self._separator, len(self.header))
        yield text[: len(text) - sum(map(len, ending))], ending

    def _split_ahead(self, places: list[int]) -> Iterator[tuple[str, list[str], Cells | None]]:
        """The blocks in order, split on threads while the next few are read."""
        threads = min(thread_count(), 8)
        waiting: deque[tuple[str, list[str], Future[Cells | None]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for text, ending in self._blocks():
                waiting.append((text, ending, pool.submit(self._split_regular, text, places)))
                if len(waiting) > threads:
                    text, ending, cells = waiting.popleft()
                    yield text, ending, cells.result()
            for text, ending, cells in waiting:
                yield text, ending, cells.result()

    def _split_regular(self, text: str, places: list[int]) -> Cells | None:
        """None unless every line is one full row."""
        data = text.encode()
        try:
            cells = self._split(data, places)
        except pa.ArrowInvalid:
            return None
        lines = _count(data, "\n" if "\n" in text else "\r") + (text[-1] not in "\r\n")
        blank = len(self.header) > 1 and _has_blank_row(cells)
        return cells if len(cells[0]) == lines and not blank else None

    def _numbered(
        self, text: str, cells: Cells | None, places: list[int], line: int
    ) -> tuple[Batch | None, int]:
        """The block's rows, and how many lines it has."""
        if cells:
            return Batch(cells, np.arange(line, line + len(cells[0]))), len(cells[0])
        lines = io.StringIO(text, newline="").readlines()
        if not (rows := dict(self._walk(lines, line))):
            return None, len(lines)
        cells = self._split("".join(rows.values()).encode(), places)
        return Batch(cells, np.array(list(rows))), len(lines)

    def _split(self, data: bytes, places: list[int]) -> Cells:
        wanted = [str(place) for place in places]
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=[str(place) for place in range(len(self.header))],
                use_threads=False,
                block_size=len(data) + 1,
            ),
            pyarrow.csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
                null_values=["NA"],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
        return dict(zip(places, table.columns, strict=True))

    def _walk(self, lines: list[str], first: int) -> Iterator[tuple[int, str]]:
        """Each row's line and text, for a block with empty, ragged or several-line rows."""
        reader, start, width = csv.reader(lines, delimiter=self._separator), 0, len(self.header)
        try:
            for row in reader:
                own = lines[start : reader.line_num]
                if len(own) > 1:  # a stray quote swallows the rows below it
                    next(csv.reader(own, delimiter=self._separator, strict=True))
                if "".join(row).strip() or width == 1:
                    if max(len(row), 1) != width:
                        raise DataError(
                            f"The header has {width} cells and {self._origin.at(first + start)} "
                            f"has {len(row)}: {own[0].strip()[:80]!r}. Correct the line, with "
                            f"quotes round a cell that holds {self._separator!r}, or give "
                            "separator= or header_row=."
                        )
                    yield first + start, "".join(own)
                start = reader.line_num
        except csv.Error as error:
            raise DataError(
                f"A quote on {self._origin.at(first + start)} is not closed, or a cell there is "
                f"too long ({error}). Correct that line."
            ) from None


def _count(data: bytes, character: str) -> int:
    """Several times as fast as bytes.count."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _has_blank_row(cells: Cells) -> bool:
    blank = True
    for column in cells.values():
        empty = pc.or_(pc.equal(pc.binary_length(column), 0), pc.utf8_is_space(column))
        if not pc.any(blank := pc.and_(blank, empty)).as_py():
            return False
    return True
