"""Word, with native tables in a journal's style: horizontal rules only."""

import io
from datetime import UTC, datetime
from typing import Any, assert_never

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Mm, Pt

from lrstats.output import document as doc
from lrstats.output.writers.characters import display_width, one_line, printable
from lrstats.output.writers.word_styles import HEADER_CELL, PAGE_NUMBER, element, restyle

# Lengths are in points. The text fits both A4 and Letter paper.
_MARGIN, _CELL_PADDING = 72, 9
_PORTRAIT_WIDTH = Mm(210).pt - 2 * _MARGIN
_TABLE_FONT_SIZES = (10, 9, 8)
_CHARACTER_WIDTH = 0.5  # Of the font size: a digit in Times New Roman.
_PROSE_CHARACTERS = 22  # A left-aligned column may wrap at this length.
_MOST_STRETCH = 1.6  # Beyond this the eye loses the row between columns.
_ROWS_KEPT_TOGETHER = 25


def render(document: doc.Document) -> bytes:
    word = docx.Document()
    restyle(word)
    about = word.core_properties
    about.title = one_line(document.title)[:255]
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)

    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Pt(_MARGIN)
    smallest = _TABLE_FONT_SIZES[-1]
    if any(sum(_widths(t, smallest, wrapped=True)) > _PORTRAIT_WIDTH for t in document.tables):
        page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Mm(297), Mm(210)

    if document.title:
        page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
        page.footer.paragraphs[0]._p.append(element(PAGE_NUMBER))
        word.add_paragraph(printable(document.title), "Title")
    for block in document.blocks:
        _add(word, block)
    file = io.BytesIO()
    word.save(file)
    return file.getvalue()


def _add(word: Any, block: doc.Element) -> None:
    match block:
        case doc.Heading(text, level):
            word.add_heading(printable(text), level)
        case doc.Paragraph(text):
            word.add_paragraph(printable(text), "Body Text")
        case doc.Callout(text, label):
            _add_labelled(word, f"{printable(label)}: ", text, "Callout")
        case doc.Bullets(items):
            for item in items:
                word.add_paragraph(printable(item), "List Bullet")
        case doc.Facts(items):
            for label, value in items:
                _add_labelled(word, f"{printable(label)}\t", value, "Fact")
        case doc.Grid():
            _add_table(word, block)
        case doc.Figure():
            _add_figure(word, block)
        case _:
            assert_never(block)


def _add_labelled(word: Any, label: str, text: str, style: str) -> None:
    paragraph = word.add_paragraph(style=style)
    paragraph.add_run(label).bold = True
    paragraph.add_run(printable(text))


def _add_figure(word: Any, figure: doc.Figure) -> None:
    (width, height), (across, down) = map(Inches, figure.size), _room(word)
    scale = min(1, across / width.pt, (down - _MARGIN) / height.pt)  # Room for the caption too.
    run = word.add_paragraph(style="Figure").add_run()
    picture = run.add_picture(io.BytesIO(figure.png), round(width * scale), round(height * scale))
    picture._inline.docPr.set("descr", one_line(figure.alt))
    picture._inline.attrib.update({"distL": "0", "distR": "0"})  # Or LibreOffice indents it.
    word.add_paragraph(printable(figure.caption), "Caption")


def _add_table(word: Any, table: doc.Grid) -> None:
    if table.caption:
        word.add_paragraph(
            printable(table.caption), "Caption"
        ).paragraph_format.keep_with_next = True
    size, widths = _fitted(table, _room(word)[0])
    grid = word.add_table(0, len(widths), "Journal Table")
    grid.autofit = False
    is_short = len(table.rows) <= _ROWS_KEPT_TOGETHER
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Pt(width)
    # Looked up once: python-docx searches all the styles each time that it is given one.
    styles = {style.name: style.style_id for style in word.styles}

    def new_row(is_header: bool = False) -> Any:
        row = grid.add_row()
        flags = ["<w:cantSplit/>", "<w:tblHeader/>"] if is_header else ["<w:cantSplit/>"]
        row._tr.get_or_add_trPr().extend(map(element, flags))
        return row.cells

    def put(cell: Any, text: str, style: str, align: str, keep: bool) -> None:
        paragraph = cell.paragraphs[0]
        paragraph._p.style = styles[style]
        paragraph.alignment = getattr(WD_ALIGN_PARAGRAPH, align.upper())
        paragraph.paragraph_format.keep_with_next = keep or None
        paragraph.add_run(printable(text)).font.size = Pt(size)

    if table.spans:
        cells = new_row(is_header=True)
        for cell in cells:
            put(cell, "", "Table Heading", "left", keep=is_short)
        for start, span in table.placed_spans():
            merged = cells[start].merge(cells[start + span.width - 1])
            merged.text, merged.vertical_alignment = "", WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
            put(merged, span.text, "Table Spanner", "center", keep=is_short)
    header = zip(new_row(True), table.header, table.align, strict=True)
    for cell, text, align in header:
        put(cell, text, "Table Heading", align, keep=is_short)
        cell._tc.get_or_add_tcPr().extend(map(element, HEADER_CELL))
    for row in table.rows:
        keep = is_short or row.kind == "group"
        style = {"plain": "Table Text", "group": "Table Group", "level": "Table Level"}[row.kind]
        for cell, text, align in zip(new_row(), row.cells, table.align, strict=True):
            put(cell, text, style, align, keep)
            style = "Table Text"
    # Even without notes a paragraph follows, as Word joins tables that touch.
    for note in table.footnotes or [""]:
        word.add_paragraph(printable(note), style="Table Note")


def _room(word: Any) -> tuple[float, float]:
    page = word.sections[0]
    return page.page_width.pt - 2 * _MARGIN, page.page_height.pt - 2 * _MARGIN


def _fitted(table: doc.Grid, room: float) -> tuple[int, list[float]]:
    """The largest font at which no number wraps, and column widths within `room`."""
    fitting = (size for size in _TABLE_FONT_SIZES if sum(_widths(table, size, True)) <= room)
    size = next(fitting, _TABLE_FONT_SIZES[-1])
    least, most = _widths(table, size, wrapped=True), _widths(table, size, wrapped=False)
    # Spare room goes first to the text that would wrap, then to all columns alike.
    share = min(1, max(0, room - sum(least)) / max(1, sum(most) - sum(least)))
    widths = [low + share * (high - low) for low, high in zip(least, most, strict=True)]
    return size, [width * min(room / sum(widths), _MOST_STRETCH) for width in widths]


def _widths(table: doc.Grid, size: int, wrapped: bool) -> list[float]:
    """What each column needs, with or without wrapping in its header and its prose."""
    widths = []
    for column, header in enumerate(table.header):
        body = max((display_width(row.cells[column]) for row in table.rows), default=0)
        if table.align[column] == "left":
            body = min(body, _PROSE_CHARACTERS) if wrapped else body
            body += 2  # For the indent of a level, or a group's bold.
        words = header.split() if wrapped else [header]
        head = max(map(display_width, words), default=0) + 1  # Bold is wider.
        widths.append(max(body, head) * _CHARACTER_WIDTH * size + _CELL_PADDING)
    return widths
