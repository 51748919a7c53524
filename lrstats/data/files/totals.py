"""Totals and notes, which sit among the rows and are not data."""

import csv
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lrstats.data.columns import Column, Numbers
from lrstats.data.files.origin import Origin
from lrstats.errors import DataError, listed

_TOTAL = re.compile(
    r"((grand |sub-?)?total[se]?|totaal|sum|summe|gesamt|overall|mean|average)( ?\(.*\))? ?:?", re.I
)
_NOTE = re.compile(r"[#*]|(source|note)s? ?:", re.I)
_INNER_TOTALS = ["Total", "TOTAL", "Totals", "Subtotal", "SUBTOTAL", "Sub-total", "Grand Total"]
_ROWS_TO_JUDGE = 8  # with fewer, "Total" may well be a level that has not come up before


def footer(lines: list[str], separator: str, width: int) -> list[str]:
    """The last lines that are empty, notes or totals, from the bottom up."""
    found: list[str] = []
    for line in reversed(lines):
        if line.count('"') % 2 or len(line) > csv.field_size_limit():
            break
        row = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
        filled = [cell for cell in row if cell.strip("\x1a")]  # DOS ends a file with Ctrl-Z
        if filled:
            label, above = filled[0], lines[: -len(found) - 1]
            alone = len(filled) == 1 < width and label == row[0]
            # A row padded to full width may be data with gaps, so it must read as a sentence.
            sentence = width > 2 and len(label.split()) > 2
            prose = alone and re.search(r"[^\d\s.,]{2}", label) and (len(row) == 1 or sentence)
            note = prose or ((alone or len(row) < width) and _NOTE.match(label))
            total = _TOTAL.fullmatch(label) and width > 1 and len(above) >= _ROWS_TO_JUDGE
            if not (note or (total and not any(label in other for other in above))):
                break
        found.append(line)
    return found


def tell_of_inner_totals(first: pa.ChunkedArray, origin: Origin) -> None:
    """Above the footer these words may be levels, as kinds of operation are."""
    for label in pc.unique(first.filter(pc.is_in(first, pa.array(_INNER_TOTALS)))).to_pylist():
        origin.tell(
            f"Rows of {origin.name} that begin with {label!r} are read as data. "
            "Delete them if they are sums of other rows."
        )


def refuse_row_of_sums(columns: dict[str, Column], lines: np.ndarray, origin: Origin) -> None:
    """A first or last row that sums the rest in two columns is a total, whatever its label."""
    numbers = {name: c.values for name, c in columns.items() if isinstance(c, Numbers)}
    for row in (0, -1):
        sums = [name for name, values in numbers.items() if _sums_the_rest(values, row)]
        if len(sums) > 1:
            raise DataError(
                f"The values of {listed(map(repr, sums))} on {origin.at(lines[row])} are the sums "
                "of the other rows. Delete this Total row or, if it is real data, move it so that "
                "it is neither first nor last."
            )


def _sums_the_rest(values: np.ndarray, row: int) -> bool:
    rest = values[:-1] if row else values[1:]
    if not 0 < values[row] < np.inf or (rest[:100] >= values[row]).any():
        return False
    rest = rest[np.isfinite(rest)].astype(np.float64)
    return bool(np.count_nonzero(rest) > 3 and np.isclose(rest.sum(), values[row], rtol=1e-4))
