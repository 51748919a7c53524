"""A document's tables as an Excel workbook, one to a sheet."""

import io
import re
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter

from lrstats.output import document as doc
from lrstats.output.writers.characters import display_width, printable

# Only what a number format shows again exactly as it was: not "007", nor more than 15 digits.
_NUMBER = re.compile(
    r"(?!-0\.?0*$)-?(0|[1-9][0-9]{0,8}|[1-9][0-9]{0,2}(,[0-9]{3}){1,2})(\.[0-9]{1,6})?"
)
_RULE = Side(style="thin")
_WIDEST_COLUMN = 60


def render(document: doc.Document) -> bytes:
    book = Workbook()
    book.properties.creator = None
    for number, table in enumerate(document.tables, 1):
        sheet = book.active if number == 1 else book.create_sheet()
        sheet.title = f"Table {number}"
        _fill(sheet, table)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _fill(sheet: Any, table: doc.Grid) -> None:
    top = 1 + bool(table.caption)
    head = top + bool(table.spans)
    bottom = head + len(table.rows)
    header = table.header
    if table.caption:
        _put(sheet.cell(1, 1), table.caption, bold=True)
    for column, (text, align) in enumerate(zip(header, table.align, strict=True), 1):
        _put(sheet.cell(head, column), text, align, bold=True)
        for line, row in enumerate(table.rows, head + 1):
            cell, kind = sheet.cell(line, column), row.kind if column == 1 else "plain"
            _put(cell, row.cells[column - 1], align, bold=kind == "group", indent=kind == "level")
            if align != "left":
                _make_numeric(cell)
        texts = [text, *(row.cells[column - 1] for row in table.rows)]
        width = min(max(map(display_width, texts)) + 4, _WIDEST_COLUMN)
        sheet.column_dimensions[get_column_letter(column)].width = width
        sheet.cell(top, column).border = Border(top=_RULE)
        for line in (head, bottom):
            sheet.cell(line, column).border += Border(bottom=_RULE)
    for start, span in table.placed_spans():
        cell = sheet.cell(top, start + 1)
        _put(cell, span.text, "center", bold=True)
        cell.border = Border(top=_RULE, bottom=_RULE)
        sheet.merge_cells(None, top, start + 1, top, start + span.width)
    for line, note in enumerate(table.footnotes, bottom + 1):
        _put(sheet.cell(line, 1), note)
    sheet.freeze_panes = f"A{head + 1}"
    sheet.sheet_view.showGridLines = False


def _put(
    cell: Any, text: str, align: doc.Align = "left", bold: bool = False, indent: bool = False
) -> None:
    text = printable(text)
    if text:
        # Excel would read _x0041_ as the letter A.
        cell.value = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)
        # openpyxl takes "=1+1" for a formula; and so would Excel, once the cell is edited.
        cell.data_type, cell.number_format = "s", "@"
    cell.font = Font(name="Calibri", size=11, bold=bold)
    cell.alignment = Alignment(align, "top", wrap_text="\n" in text, indent=int(indent))


def _make_numeric(cell: Any) -> None:
    """Store a bare number as one, so that Excel does not flag it and can compute with it."""
    if found := _NUMBER.fullmatch(cell.value or ""):
        _, thousands, decimals = found.groups("")
        cell.value = float(found[0].replace(",", ""))
        cell.number_format = ("#,##0" if thousands else "0") + re.sub("[0-9]", "0", decimals)
