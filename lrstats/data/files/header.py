"""Finding the header and the separator from the names that the model needs."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

SEPARATORS = ",;\t| "
HEAD_LINES = 200
NUMBER_FIRST = re.compile(r"\W*\d")
_ROWS_COMPARED = 20
_NUMBER = re.compile(r"[-+]?[\d.,]+")


class Header(NamedTuple):
    names: list[str]
    separator: str
    end: int  # lines up to and including the header
    rows: dict[int, list[str]]  # the first rows below it, by the line on which each ends
    width: int  # cells in most of those rows
    hits: int  # hints among the names


def find_header(
    lines: Sequence[str], hints: Collection[str], separators: str, forced: bool
) -> Header | None:
    """The first row with the most hints and, among equals, the shape of the rows below it.

    With `forced`, the header is the first line, and only the separator is in question.
    """
    wanted = {hint.casefold() for hint in hints if not _NUMBER.fullmatch(hint)}
    best: Header | None = None
    best_rank: tuple[int, ...] = ()
    for separator in separators:
        if separator not in separators[:2] and not any(separator in line for line in lines):
            continue
        records = list(_records(lines, separator))
        rows = [row for row, _ in records]
        widths = [len(row) for row in rows]
        for at, (row, end) in enumerate(records[:1] if forced else records):
            named = [place for place, cell in enumerate(row) if cell.casefold() in wanted]
            if best and best.hits > len(named):
                continue
            apart = rows[: max(at - 1, 0)] + rows[at + 2 :]  # a header of two rows repeats names
            hits = len({row[place] for place in named if not _recurs(row, place, apart)})
            width = Counter(widths[at + 1 :][:_ROWS_COMPARED] or [len(row)]).most_common(1)[0][0]
            fits = min(len(row), width) > 1 and abs(len(row) - width) <= 1
            if separator == " " != separators and not (fits and all(row)):
                continue  # any title splits at spaces
            words = sum(bool(cell) and not _NUMBER.fullmatch(cell) for cell in row)
            rank = (hits, fits, 2 * words > width, len(row) == width == 1, -end)
            if rank > best_rank:
                below = {line: cells for cells, line in records[at + 1 :]}
                best, best_rank = Header(row, separator, end, below, width, hits), rank
    return best


def continuation(header: Header, blank: set[str]) -> list[int]:
    """The lines of questions or units under the names: words above two columns of numbers."""
    rows = list(header.rows.values())
    found: list[int] = []
    for line, row in list(header.rows.items())[:2]:
        worded = 0
        for place, cell in enumerate(row):
            below = {each[place] for each in rows[2:] if place < len(each)} - blank
            if cell in below or _NUMBER.fullmatch(cell):
                return found
            if below and cell not in blank and not NUMBER_FIRST.match(cell):
                worded += all(map(_NUMBER.fullmatch, below))
        if worded < 2:
            break
        found.append(line)
    return found


def row_reader(lines: Sequence[str], separator: str, **dialect: Any) -> Any:
    """A run of spaces is one separator, as in a table that is aligned with them."""
    if separator == " ":
        lines, dialect["skipinitialspace"] = [line.rstrip() + "\n" for line in lines], True
    return csv.reader(lines, delimiter=separator, **dialect)


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
    reader = row_reader(lines, separator, skipinitialspace=True)
    with suppress(csv.Error):  # a very long cell only ends the sample
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield cells, reader.line_num


def _recurs(row: list[str], place: int, rows: list[list[str]]) -> bool:
    """A word that comes again in its column is a value, unless the whole header does."""
    return any(len(r) == len(row) and r[place] == row[place] and r != row for r in rows)
