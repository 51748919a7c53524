"""Plain text for a terminal. It adds only ASCII, so that it prints under any encoding."""

import textwrap
from collections.abc import Iterable
from typing import assert_never

from lrstats.output import document as doc
from lrstats.output.writers.characters import display_width, one_line

_GAP = "  "
_LABEL_WIDTH = 54


def render(document: doc.Document, width: int = 80) -> str:
    """Prose is wrapped at `width`; in a table only long labels wrap."""
    parts = [_underlined(document.title, "=", width)] if document.title else []
    parts += [_block(block, width) for block in document.blocks]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: doc.Element, width: int) -> str:
    match block:
        case doc.Heading(text, level):
            return _underlined(text, "-" if level == 1 else "", width)
        case doc.Paragraph(text):
            return _wrapped(text, width)
        case doc.Callout(text, label):
            return textwrap.indent(_wrapped(f"{label}: {text}", width - 2), "! ")
        case doc.Bullets(items):
            return "\n".join(_wrapped(item, width, "- ") for item in items)
        case doc.Facts(items):
            labels = [f"{one_line(label)}:" for label, _ in items]
            room = max(map(display_width, labels), default=0) + 1
            return "\n".join(
                _wrapped(value, width, _padded(label, room, "left"))
                for label, (_, value) in zip(labels, items, strict=True)
            )
        case doc.Grid():
            return _table(block, width)
        case doc.Figure(alt=alt, caption=caption):
            return _wrapped(f"[{alt}] {caption}", width)
    assert_never(block)


def _table(table: doc.Grid, width: int) -> str:
    header = list(map(one_line, table.header))
    body = [cells for row in table.rows for cells in _row_lines(row)]
    widths = [max(map(display_width, column)) for column in zip(header, *body, strict=True)]

    def room(start: int, columns: int) -> int:
        return sum(widths[start : start + columns]) + len(_GAP) * (columns - 1)

    def line(cells: Iterable[str]) -> str:
        return _GAP.join(map(_padded, cells, widths, table.align))

    names = rules = ""
    for start, span in table.placed_spans():
        name = one_line(span.text)
        widths[start] += max(0, display_width(name) - room(start, span.width))
        left = room(0, start) + len(_GAP)
        names = _padded(names, left, "left") + _padded(name, room(start, span.width), "center")
        rules = rules.ljust(left) + "-" * room(start, span.width)
    rule = "-" * room(0, len(widths))
    above = filter(None, [_wrapped(table.caption, width), rule, names, rules])
    notes = [_wrapped(note, width) for note in table.footnotes]
    lines = [*above, line(header), rule, *map(line, body), rule, *notes]
    return "\n".join(map(str.rstrip, lines))


def _row_lines(row: doc.Row) -> list[list[str]]:
    """A long label runs on below its row, indented."""
    label, *values = map(one_line, row.cells)
    indent = _GAP * (row.kind == "level")
    first, *rest = _wrapped(label, _LABEL_WIDTH).split("\n")
    return [[indent + first, *values], *([indent + _GAP + s, *[""] * len(values)] for s in rest)]


def _padded(text: str, width: int, align: doc.Align) -> str:
    spare = max(0, width - display_width(text))
    before = {"left": 0, "center": spare // 2, "right": spare}[align]
    return " " * before + text + " " * (spare - before)


def _wrapped(text: str, width: int, lead: str = "") -> str:
    # Names and negative numbers are never split, so that they can be searched for and copied.
    room = max(width - display_width(lead), 20)
    lines = textwrap.wrap(one_line(text), room, break_long_words=False, break_on_hyphens=False)
    return (lead + ("\n" + " " * display_width(lead)).join(lines)).rstrip()


def _underlined(text: str, rule: str, width: int) -> str:
    text = _wrapped(text, width)
    return f"{text}\n{rule * min(display_width(text), width)}".rstrip()
