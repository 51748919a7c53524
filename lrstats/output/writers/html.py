"""HTML: a page that needs no other file, or a fragment for a notebook."""

from base64 import b64encode
from html import escape
from typing import assert_never

from lrstats.output import document as doc
from lrstats.output.writers.characters import printable

# Every rule is scoped, and colours are inherited or translucent, so that a notebook keeps its
# own look, light or dark. `!important` undoes the stripes that Jupyter puts on every table,
# and the selectors of alignment are long so as to outweigh Jupyter's, which sets all to the right.
_STYLE = """
.lrstats { line-height: 1.5; overflow-wrap: anywhere; }
.lrstats h1 { font-size: 1.7em; line-height: 1.2; margin: 0 0 .7em; }
.lrstats h2 { font-size: 1.3em; line-height: 1.25; margin: 1.7em 0 .5em; }
.lrstats h3 { font-size: 1.05em; margin: 1.4em 0 .4em; }
.lrstats .notice { border-left: 4px solid #d55e00; background: #d55e001f; padding: .6em .9em; }
.lrstats dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: .2em 1.2em; }
.lrstats dl > dt { font-weight: 600; float: none; width: auto; padding: 0; }
.lrstats dl > dd { margin: 0; float: none; width: auto; padding: 0; }
.lrstats figure { margin: 1.5em 0; }
.lrstats figcaption { font-size: .95em; font-weight: 600; margin: .4em 0; }
.lrstats img { display: block; max-width: 100%; height: auto; background: #fff; }
.lrstats img + figcaption { font-weight: 400; }
.lrstats .scroll { overflow-x: auto; }
.lrstats .scroll table { border-collapse: collapse; border-block: 2px solid; margin: 0;
  color: inherit; font-size: .95em; font-variant-numeric: tabular-nums; table-layout: auto; }
.lrstats tr { background: none !important; }
.lrstats .scroll thead { border-bottom: 1px solid; }
.lrstats .scroll :is(th, td) { padding: .25em .7em; vertical-align: top; overflow-wrap: normal; }
.lrstats .scroll thead th { font-weight: 600; vertical-align: bottom; }
.lrstats .scroll tbody th { font-weight: 400; min-width: 8em; overflow-wrap: anywhere; }
.lrstats .scroll .group th { font-weight: 600; }
.lrstats .scroll .level th { padding-left: 1.9em; }
.lrstats .spanner { border-bottom: 1px solid; padding-bottom: .2em; white-space: normal; }
.lrstats .scroll table .left { text-align: left; }
.lrstats .scroll table .center { text-align: center; white-space: nowrap; }
.lrstats .scroll table .right { text-align: right; white-space: nowrap; }
.lrstats .footnote { font-size: .85em; margin: .35em 0 0; }
"""
_PAGE_STYLE = """
html { color: #1a1a1a; background: #fff; -webkit-text-size-adjust: 100%; }
body { font-family: -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif;
  max-width: 56rem; margin: 0 auto; padding: 2rem 1rem; }
@media screen and (max-width: 30rem) {
  .lrstats .scroll { font-size: .8em; }
  .lrstats .scroll :is(th, td) { padding-inline: .35em; }
}
@page { margin: 18mm; }
@media print {
  body { font-size: 10pt; max-width: none; padding: 0; }
  h1, h2, h3, figcaption:first-child, .group { break-after: avoid; }
  figure, tr, .notice { break-inside: avoid; }
  .lrstats img { max-height: 220mm; object-fit: contain; object-position: left; }
  .lrstats .scroll { overflow: visible; font-size: 9.5pt; }
  .lrstats .scroll :is(th, td) { padding-inline: .5em; }
  /* Paper cannot scroll, so a table of ten columns or more wraps its cells. */
  .lrstats tr:has(> :nth-child(10)) > * { white-space: normal !important; }
}
"""
_LOAD_NOTHING = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render(document: doc.Document) -> str:
    """A whole page."""
    titles = [document.title, *(table.caption for table in document.tables), "lrstats"]
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_LOAD_NOTHING}">
<title>{_text(next(filter(None, titles)))}</title>
<link rel="icon" href="data:,">
<style>{_STYLE}{_PAGE_STYLE}</style>
</head>
<body>
<main class="lrstats">
{_content(document)}
</main>
</body>
</html>
"""


def fragment(document: doc.Document) -> str:
    """What `_repr_html_` returns."""
    # Without the last two classes, a notebook sets text between dollar signs as mathematics.
    classes = "lrstats tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">\n<style>{_STYLE}</style>\n{_content(document)}\n</div>'


def _content(document: doc.Document) -> str:
    title = [_element("h1", document.title)] if document.title else []
    return "\n".join([*title, *map(_block, document.blocks)])


def _block(block: doc.Element) -> str:
    match block:
        case doc.Heading(text, level):
            return _element(f"h{level + 1}", text)
        case doc.Paragraph(text):
            return _element("p", text)
        case doc.Callout(text, label):
            lead = _element("strong", f"{label}:")
            return f'<p class="notice" role="note">{lead} {_text(text)}</p>'
        case doc.Bullets(items):
            return "\n".join(["<ul>", *(_element("li", item) for item in items), "</ul>"])
        case doc.Facts(items):
            pairs = [_element("dt", label) + _element("dd", value) for label, value in items]
            return "\n".join(["<dl>", *pairs, "</dl>"])
        case doc.Grid():
            return _table(block)
        case doc.Figure(png, (width, height), alt, caption):
            return (
                f'<figure><img alt="{_text(alt)}" width="{width * 96:.0f}" '
                f'height="{height * 96:.0f}" src="data:image/png;base64,{b64encode(png).decode()}">'
                f"{_caption(caption)}</figure>"
            )
    assert_never(block)


def _table(table: doc.Grid) -> str:
    spans = "".join(
        f'<th scope="col" colspan="{span.width}" class="center">'
        f'<div class="spanner">{_text(span.text)}</div></th>'
        if span.text
        else f'<td colspan="{span.width}"></td>'
        for span in table.spans
    )
    header = "".join(
        f'<th scope="col" class="{align}">{_text(text)}</th>'
        for text, align in zip(table.header, table.align, strict=True)
    )
    lines = [
        f"<figure>{_caption(table.caption)}",
        # The box takes focus so that it can be scrolled from the keyboard.
        f'<div class="scroll" role="region" tabindex="0" aria-label="{_text(table.caption)}">',
        f"<table><thead>{spans and f'<tr>{spans}</tr>'}<tr>{header}</tr></thead><tbody>",
        *(_row(row, table) for row in table.rows),
        "</tbody></table></div>",
        *(f'<p class="footnote">{_text(note)}</p>' for note in table.footnotes),
        "</figure>",
    ]
    return "\n".join(lines)


def _row(row: doc.Row, table: doc.Grid) -> str:
    label = f'<th scope="row" class="{table.align[0]}">{_text(row.cells[0])}</th>'
    values = "".join(
        f'<td class="{align}">{_text(text)}</td>'
        for text, align in zip(row.cells[1:], table.align[1:], strict=True)
    )
    return f'<tr class="{row.kind}">{label}{values}</tr>'


def _caption(text: str) -> str:
    return text and _element("figcaption", text)


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{_text(text)}</{tag}>"


def _text(text: str) -> str:
    return escape(printable(text))
