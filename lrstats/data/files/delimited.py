"""Delimited text to columns of cells, a block of lines at a time.

The blocks are cut here because Arrow's streaming reader parses on one thread, and its threaded
reader cannot say where an odd row is.
"""

import csv
import io
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lrstats.data.files.cells import MISSING, CellReader, decimal_marks
from lrstats.data.files.header import (
    HEAD_LINES,
    NUMBER_FIRST,
    SEPARATORS,
    continuation,
    find_header,
    row_reader,
)
from lrstats.data.files.origin import CellBlock, Origin
from lrstats.data.files.totals import footer, tell_of_inner_totals
from lrstats.engine.threads import in_order
from lrstats.errors import DataError

LONGEST_LINE = 4_000_000
BLOCK = 2_000_000  # characters parsed at a time
_TAIL = 50_000  # characters in which a footer is looked for


class Delimited:
    """Cells are text. A bare NA is null, which lets a column of numbers be cast at once."""

    def __init__(self, origin: Origin, text: Callable[[], IO[str]], separator: str | None) -> None:
        self._origin, self._text = origin, text
        forced = origin.options.header_row
        above, head, size = (forced or 1) - 1, [], 0
        with text() as stream:
            for line in islice(self._lines(stream), above, above + HEAD_LINES):
                head.append(line.removeprefix("\ufeff"))
                if (size := size + len(line)) > LONGEST_LINE:
                    break
        if "\0" in "".join(head[:1]).strip("\0\r\n"):
            raise UnicodeError("it contains null characters")
        found = find_header(head, origin.hints, separator or SEPARATORS, bool(forced))
        if found is None:
            place = f" from header_row={forced} on" if forced else ""
            raise DataError(f"{origin.name} is empty{place}. Check that it holds the table.")
        self._blanks = {"", *MISSING, *origin.options.missing_marks}
        more = continuation(found, self._blanks)
        for number in more:
            self._tell_left_out(above + number, "part of the header", " ".join(found.rows[number]))
        self._separator, self._above = found.separator, above + max([found.end, *more])
        self._names, self._has_short_rows = [name for name in found.names if name], False
        self.header = names = [" ".join(name.splitlines()) for name in found.names]
        self._sample = rows = [row for row in found.rows.values() if len(row) == found.width]
        if found.width < len(names) and not any(names[found.width :]):
            self.header = names[: found.width]
        elif found.width == len(names) + 1 and not any(row[-1] for row in rows):
            self.header = [*names, ""]
        elif found.width == len(names) + 1 and len({row[0] for row in rows}) == len(rows):
            # R's write.table. Between commas, a decimal comma is the likelier extra cell.
            plausible = found.separator != "," or head[found.end].startswith('"')
            if plausible:
                self.header = ["", *names]
                origin.tell(
                    f"The first column of {origin.name} has no name, and is read as the row names "
                    "that R writes."
                )

    def reader(self, place: int) -> CellReader:
        return CellReader(self.header[place], self._origin, self._separator, lambda: self._marks)

    def blocks(self, places: list[int], whole: bool) -> Iterator[CellBlock]:
        first, places = self._above + 1, sorted({0, *places})
        parsed = in_order(lambda run: (*run, self._split_regular(run[0], places)), self._texts())
        for text, ending, cells in parsed:
            if cells:
                count = len(cells[0])
                block = CellBlock(cells, np.arange(first, first + count))
            else:
                lines = io.StringIO(text, newline="").readlines()
                count, rows = len(lines), dict(self._walk(lines, first))
                columns = {p: [row[p] for row in rows.values()] for p in places}
                cells = {p: pa.chunked_array([each], pa.string()) for p, each in columns.items()}
                block = CellBlock(cells, np.array(list(rows), int))
            first += count
            tell_of_inner_totals(cells[0], self._origin)
            yield block
            for number, left_out in enumerate(reversed(ending), first):
                if shown := left_out.strip(self._separator + ' "\t\r\n\x1a'):
                    self._tell_left_out(number, "a total or a note", shown)

    def _tell_left_out(self, line: int, what: str, text: str) -> None:
        self._origin.tell(f"Left out {self._origin.at(line)}, {what}: {text[:60]!r}.")

    @cached_property
    def _marks(self) -> set[str]:
        """Of the columns in use: in another, "1,3" may be two answers to one question."""
        used = set(self._origin.hints or self.header)
        pairs = (zip(self.header, row, strict=False) for row in self._sample)
        return decimal_marks([cell for row in pairs for name, cell in row if name in used])

    def _lines(self, stream: IO[str]) -> Iterator[str]:
        while line := stream.readline(LONGEST_LINE + 1):
            if len(line) > LONGEST_LINE:
                raise DataError(
                    f"{self._origin.name} has a line of more than {LONGEST_LINE:,} characters. "
                    "Save it as a table with one row to a line."
                )
            yield line

    def _texts(self) -> Iterator[tuple[str, list[str]]]:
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

    def _split_regular(self, text: str, places: list[int]) -> dict[int, pa.ChunkedArray] | None:
        """None unless every line is one full row of data."""
        data, names = text.encode(), [str(place) for place in range(len(self.header))]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    include_columns=[names[place] for place in places],
                    column_types={names[place]: pa.string() for place in places},
                    null_values=["NA"],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != _count(data, "\n" if "\n" in text else "\r") + (text[-1] not in "\r\n"):
            return None
        cells, odd = dict(zip(places, table.columns, strict=True)), True
        for place, column in cells.items():  # is some row empty, or the header again?
            empty = pc.or_(pc.equal(pc.binary_length(column), 0), pc.utf8_is_space(column))
            odd = pc.and_(odd, pc.or_(empty, pc.ends_with(column, self.header[place] or "\n")))
            if not pc.any(odd).as_py():
                return cells
        return None

    def _walk(self, lines: list[str], first: int) -> Iterator[tuple[int, list[str]]]:
        """Each row's line and cells, for a block with empty, ragged or several-line rows."""
        reader, start, width = row_reader(lines, self._separator), 0, len(self.header)
        try:
            for row in reader:
                if reader.line_num > start + 1:  # a stray quote swallows the rows below it
                    next(row_reader(lines[start : reader.line_num], self._separator, strict=True))
                if ("".join(row).strip() or width == 1) and not self._is_header(row):
                    if max(len(row), 1) != width:
                        self._check_ragged(row, first + start, lines[start])
                    yield first + start, row + [""] * (width - len(row))
                start = reader.line_num
        except csv.Error as error:
            raise DataError(
                f"A quote on {self._origin.at(first + start)} is not closed, or a cell there is "
                f"too long ({error}). Correct that line."
            ) from None

    def _is_header(self, row: list[str]) -> bool:
        """It comes again where files were joined, or pages printed."""
        names, cells = self._names, (cell.strip('\ufeff" \t') for cell in row if cell.strip())
        return len(names) > 1 and next(cells, "") == names[0] and list(cells) == names[1:]

    @cached_property
    def _sorts(self) -> list[set[str]]:
        """What each column holds in the first rows. A lost middle cell moves others out of it."""
        return [set(map(self._sort, cells)) - {""} for cells in zip(*self._sample, strict=True)]

    def _sort(self, cell: str) -> str:
        if cell.strip() in self._blanks:
            return ""
        return "number" if NUMBER_FIRST.match(cell) else "word"

    def _check_ragged(self, row: list[str], line: int, text: str) -> None:
        """Excel leaves out empty last cells. Between spaces, any cell may be the empty one."""
        trouble = (
            f"The header has {len(self.header)} cells and {self._origin.at(line)} has {len(row)}: "
            f"{text.strip()[:80]!r}."
        )
        pairs = zip(map(self._sort, row), self._sorts, strict=False)
        is_shifted = any(sort and usual and sort not in usual for sort, usual in pairs)
        if is_shifted or not 1 < len(row) < len(self.header) or self._separator == " ":
            raise DataError(
                f"{trouble} Correct the line, with NA for an empty cell and quotes round one that "
                f"holds {self._separator!r}, or give separator= or header_row=."
            )
        if not self._has_short_rows:
            self._origin.tell(f"{trouble} The last cells of such rows are read as missing.")
        self._has_short_rows = True


def _count(data: bytes, character: str) -> int:
    """Several times as fast as bytes.count."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))
