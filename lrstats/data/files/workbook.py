"""Spreadsheets. A sheet is written out as text, so that it is judged as a CSV file is."""

import csv
import io
import os
import re
import zipfile
from contextlib import suppress
from functools import partial
from typing import Any

from lrstats.data.files.delimited import Delimited
from lrstats.data.files.header import HEAD_LINES, find_header
from lrstats.data.files.origin import Origin
from lrstats.errors import DataError, listed, missing_extra, suggestion

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MOST_BYTES = 2 * 10**9
MOST_CELLS = 200_000_000


def open_workbook(origin: Origin) -> Delimited:
    try:
        from python_calamine import CalamineWorkbook
    except ImportError:
        raise missing_extra(f"Reading {origin.name}", "excel") from None
    _check_size(origin)
    with CalamineWorkbook.from_path(origin.path) as book:
        sheet = _choose_sheet(book, origin)
        text = _as_text(sheet, origin, rows=None)
        if len(book.sheet_names) > 1:
            origin.name += f" (sheet {sheet.name!r})"
    origin.identifiers = None  # only cells typed as text can hold both 3.1 and 3.10
    return Delimited(origin, partial(io.StringIO, text, newline=""), ",")


def _choose_sheet(book: Any, origin: Origin) -> Any:
    names, asked = book.sheet_names, origin.options.sheet
    is_ods = origin.path.lower().endswith(".ods")  # the library cannot tell its merged cells
    load = partial(book.get_sheet_by_name, load_merged_cells=not is_ods)
    if asked is not None:
        known = {str(n): name for n, name in enumerate(names, 1)} | {name: name for name in names}
        if str(asked) not in known:
            raise DataError(f"{origin.name} has no sheet {asked!r}. {suggestion(asked, names)}")
        return load(known[str(asked)])
    best: list[Any] = []
    most = -1
    for entry in book.sheets_metadata:
        if entry.visible != type(entry.visible).Visible or entry.typ != type(entry.typ).WorkSheet:
            continue
        sheet = load(entry.name)
        head = _as_text(sheet, origin, HEAD_LINES + (origin.options.header_row or 0))
        header = find_header(head.split("\n"), origin.hints, ",", False)
        if header and header.hits >= most:
            best, most = [*best, sheet] if header.hits == most else [sheet], header.hits
    if not best:
        raise DataError(f"{origin.name} is empty. If its data are hidden, name their sheet=.")
    if len(best) > 1 and (most or not origin.hints):
        raise DataError(
            f"Sheets {listed(repr(sheet.name) for sheet in best)} of {origin.name} could each "
            f"hold the data. Choose one, as sheet={best[0].name!r}."
        )
    return best[0]


def _as_text(sheet: Any, origin: Origin, rows: int | None) -> str:
    from python_calamine import CellError, MergedCellsNotSupported

    def written(cell: Any) -> str:
        if isinstance(cell, float):
            whole = cell.is_integer() and abs(cell) < 2**63
            return str(int(cell)) if whole else repr(cell).replace(".", decimal)
        if isinstance(cell, CellError):
            return cell.value
        # One line to a row keeps the sheet's row numbers in messages.
        return " ".join(str(cell).splitlines())

    decimal = origin.options.decimal or "."
    grid = sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in grid[top + 1 : bottom + 1]:  # one label, merged down its group's rows
                row[left : left + 1] = grid[top][left : left + 1]
    text, margin = io.StringIO(), sheet.start[1] if sheet.start else 0
    csv.writer(text, lineterminator="\n").writerows(map(written, row[margin:]) for row in grid)
    return text.getvalue()


def _check_size(origin: Origin) -> None:
    """A sheet is held as a full rectangle, so one far-off cell could use up all memory."""
    size, cells = os.path.getsize(origin.path), 0
    if zipfile.is_zipfile(origin.path):
        with zipfile.ZipFile(origin.path) as archive:
            size = sum(part.file_size for part in archive.infolist())
            for name in archive.namelist() if size <= MOST_BYTES else ():
                with archive.open(name) as part:
                    head = part.read(4096)
                    # The stated span counts cells that have only a format, which take no memory.
                    if _span(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', head) > MOST_CELLS:
                        filled = rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*>\s*<(?:v|is|f)\b'
                        cells = max(cells, _span(filled, head + part.read()))
    if size > MOST_BYTES or cells > MOST_CELLS:
        raise DataError(
            f"{origin.name} unpacks to more than {MOST_BYTES:,} bytes, or a sheet spans more than "
            f"{MOST_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
        )


def _span(address: bytes, xml: bytes) -> int:
    """The cells from A1 to the furthest column and row among the addresses."""
    width = height = 0
    for found in re.finditer(address, xml):
        width = max(width, sum((c - 64) * 26**at for at, c in enumerate(reversed(found[1]))))
        height = max(height, int(found[2]))
    return width * height
