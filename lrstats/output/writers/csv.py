"""A document's tables as CSV: one header row, the body, then any footnotes."""

import csv
import io
import re

from lrstats.output import document as doc
from lrstats.output.writers.characters import printable

_NUMBER = r"-?(?:\d*\.)?\d+(?:[eE][-+]?\d+)?%?"
# A lone hyphen, a number, or an estimate with its interval, such as "-0.5 (-1.2, 0.2)".
_HARMLESS = re.compile(rf"-|{_NUMBER}\**(?:(?:, ?| to | \(){_NUMBER})*\)?\**")


def render(document: doc.Document) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    for place, table in enumerate(document.tables):
        if place:
            writer.writerow([])
        padding = [""] * (len(table.header) - 1)
        rows = [
            table.flat_header(),
            *(row.cells for row in table.rows),
            *([note, *padding] for note in table.footnotes),
        ]
        writer.writerows(map(_cell, row) for row in rows)
    # Without the byte order mark, Excel reads UTF-8 as the system's code page.
    return file.getvalue().encode("utf-8-sig")


def _cell(text: str) -> str:
    text = printable(text)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _HARMLESS.fullmatch(text)
    return "'" + text if is_formula else text
