"""Finding the header and the separator from the names that the model needs."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

SEPARATORS = ",;\t| "
HEAD_LINES = 200
_ROWS_COMPARED = 20
_NUMBER = re.compile(r"[-+]?[\d.,]+")


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    end: int  # lines up to and including the header
    rows: list[list[str]]  # the first rows of data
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
            below = rows[at + 1 :]
            hits = len({row[place] for place in named if not _recurs(row, place, rows)})
            width = Counter(widths[at + 1 :][:_ROWS_COMPARED] or [len(row)]).most_common(1)[0][0]
            fits = min(len(row), width) > 1 and abs(len(row) - width) <= 1
            if separator == " " != separators and not (fits and all(row)):
                continue  # any title splits at spaces
            words = sum(bool(cell) and not _NUMBER.fullmatch(cell) for cell in row)
            rank = (hits, fits, 2 * words > width, len(row) == width == 1, -end)
            if rank > best_rank:
                best, best_rank = Header(row, separator, end, below, width, hits), rank
    return best


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    with suppress(csv.Error):  # a very long cell only ends the sample
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield cells, reader.line_num


def _recurs(row: list[str], place: int, rows: list[list[str]]) -> bool:
    """A word that comes again in its column is a value, unless the whole header does."""
    return any(len(r) == len(row) and r[place] == row[place] and r != row for r in rows)
