"""Markdown with GitHub's tables, in one file."""

import re
from base64 import b64encode
from collections.abc import Iterable
from typing import assert_never

from lrstats.output import document as doc
from lrstats.output.writers.characters import one_line

# "<0.001" and snake_case cannot be markup, and are left to read well in the source.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]|~^$#&]|<(?![\d.]+(?: |$))|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+>]))")
_RULES = {"left": ":---", "center": ":---:", "right": "---:"}


def render(document: doc.Document) -> str:
    parts = [f"# {_inline(document.title)}"] if document.title else []
    parts += [_block(block, place) for place, block in enumerate(document.blocks)]
    # The pictures' data come last, out of the way of someone who reads the source.
    parts += [
        f"[figure-{place}]: data:image/png;base64,{b64encode(block.png).decode()}"
        for place, block in enumerate(document.blocks)
        if isinstance(block, doc.Figure)
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: doc.Element, place: int) -> str:
    match block:
        case doc.Heading(text, level):
            return f"{'#' * (level + 1)} {_inline(text)}"
        case doc.Paragraph(text):
            return _paragraph(text)
        case doc.Callout(text, label):
            return f"> {_bold(label + ':')} {_inline(text)}"
        case doc.Bullets(items):
            return "\n".join(f"- {_paragraph(item)}" for item in items)
        case doc.Facts(items):
            # Another bullet than the lists', or neighbouring blocks would merge.
            return "\n".join(f"* {_bold(label + ':')} {_inline(value)}" for label, value in items)
        case doc.Grid():
            return _table(block)
        case doc.Figure(alt=alt, caption=caption):
            return f"![{_inline(alt)}][figure-{place}]\n\n{_paragraph(caption)}".rstrip()
    assert_never(block)


def _table(table: doc.Grid) -> str:
    lines = [
        _line(map(_inline, table.flat_header())),
        _line(_RULES[align] for align in table.align),
        *(_line([_label(row), *map(_inline, row.cells[1:])]) for row in table.rows),
    ]
    notes = map(_paragraph, table.footnotes)
    return "\n\n".join(filter(None, [_bold(table.caption), "\n".join(lines), *notes]))


def _label(row: doc.Row) -> str:
    if row.kind == "group":
        return _bold(row.cells[0])
    return "&emsp;" * (row.kind == "level") + _inline(row.cells[0])


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _bold(text: str) -> str:
    escaped = _inline(text)
    return escaped and f"**{escaped}**"


def _paragraph(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\1\\", _inline(text))


def _inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", one_line(text))
