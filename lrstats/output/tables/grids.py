"""What the paper's tables share: the object that users hold, and columns side by side."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from lrstats.output import document as doc
from lrstats.output import writers
from lrstats.output.printed import Printed
from lrstats.output.words.naming import Line
from lrstats.output.writers import latex

Key = tuple[str, str, str]
_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
STARS_NOTE = "* p < 0.05, ** p < 0.01, *** p < 0.001."


class PaperTable(Printed):
    """A table for a paper. It prints, and shows in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        """The cells as text, as they are printed, indexed by the first column."""
        (table,) = self._document.tables
        first, *others = table.flat_header()
        index = pd.Index([row.cells[0] for row in table.rows], name=first)
        return pd.DataFrame([row.cells[1:] for row in table.rows], index, others)

    def to_latex(self) -> str:
        """The text that `save` writes to a .tex file."""
        return latex.render(self._document)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as .docx, .html, .md, .tex, .xlsx or .csv, by the ending of `path`."""
        writers.save(self._document, path, writers.TABLE_ENDINGS)


@dataclass(frozen=True)
class ColumnGroup:
    """Neighbouring columns under one name."""

    name: str
    header: list[str]
    cells: dict[Key, list[str]]


def side_by_side(
    lines: Sequence[Line], columns: Sequence[ColumnGroup], notes: Sequence[str]
) -> doc.Grid:
    rows = []
    for line in lines:
        cells = (each.cells.get(line.key, [""] * len(each.header)) for each in columns)
        rows.append(doc.Row([line.text, *(cell for some in cells for cell in some)], line.kind))
    header = ["Variable", *(text for each in columns for text in each.header)]
    spans = [doc.Span(""), *(doc.Span(each.name, len(each.header)) for each in columns)]
    shown = spans if any(span.text for span in spans) else ()
    return doc.Grid("", header, rows, spans=shown, footnotes=list(dict.fromkeys(notes)))


def merged(lines: Sequence[Sequence[Line]]) -> list[Line]:
    """Every model's rows, with those of one outcome and of one subject together."""
    unique = {line.key: line for each in lines for line in each}
    first: dict[tuple[str, ...], int] = {("",): -1}  # or they would fall under a class's heading
    for place, key in enumerate(unique):
        first.setdefault(key[:1], place)
        first.setdefault(key[:2], place)
    return sorted(unique.values(), key=lambda line: (first[line.key[:1]], first[line.key[:2]]))


def stars(p: float) -> str:
    return next((marks for level, marks in _STARS.items() if p < level), "")
