"""A document's tables for LaTeX's \\input, set with booktabs."""

import re
from collections.abc import Iterable

from lrstats.output import document as doc
from lrstats.output.writers.characters import one_line

_ROWS_ON_A_PAGE = 40
_SHRINK_IF_TOO_WIDE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_ESCAPES = str.maketrans(
    {special: "\\" + special for special in "&%$#_{}"}
    # After the \\ or the rule that ends a row, a bare [ or * would be read as its argument.
    | {special: "{" + special + "}" for special in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        # pdfLaTeX stops at these, and tables of results are likely to hold them.
        "\N{MINUS SIGN}": "$-$",
        "\N{INFINITY}": r"$\infty$",
        "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
        "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
        "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$",
        "\N{GREEK SMALL LETTER BETA}": r"$\beta$",
        "\N{GREEK SMALL LETTER MU}": r"$\mu$",
        "\N{GREEK SMALL LETTER CHI}": r"$\chi$",
    }
)


def render(document: doc.Document) -> str:
    return "\n".join(map(_table, document.tables))


def _table(table: doc.Grid) -> str:
    columns = "".join(align[0] for align in table.align)
    caption = [rf"\caption{{{_text(table.caption)}}}"] if table.caption else []
    rows = [_line([_label(row), *map(_text, row.cells[1:])]) for row in table.rows]
    notes = [rf"\par\noindent{{\footnotesize {_text(note)}\par}}" for note in table.footnotes]
    if len(rows) > _ROWS_ON_A_PAGE:
        lines = [
            r"% Needs \usepackage{booktabs,longtable}",
            r"\begingroup\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\begin{{longtable}}{{{columns}}}",
            *(_line([each]) for each in caption),
            *[*_head(table), r"\endfirsthead", *_head(table), r"\endhead"],
            *[r"\bottomrule", r"\endfoot", *rows, r"\end{longtable}", *notes, r"\endgroup"],
        ]
    else:
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            *[r"\begin{table}[htbp]", r"\centering\small", *caption, r"\smallskip"],
            _SHRINK_IF_TOO_WIDE + "{%",
            *[rf"\begin{{tabular}}{{{columns}}}", *_head(table), *rows, r"\bottomrule"],
            *[r"\end{tabular}}", r"\par\smallskip\raggedright", *notes, r"\end{table}"],
        ]
    return "\n".join(lines) + "\n"


def _head(table: doc.Grid) -> list[str]:
    lines = [r"\toprule"]
    if table.spans:
        lines += [
            _line(rf"\multicolumn{{{s.width}}}{{c}}{{{_text(s.text)}}}" for s in table.spans),
            *(rf"\cmidrule(lr){{{at + 1}-{at + s.width}}}" for at, s in table.placed_spans()),
        ]
    return [*lines, _line(map(_text, table.header)), r"\midrule"]


def _label(row: doc.Row) -> str:
    text = _text(row.cells[0])
    return {"plain": text, "group": rf"\textbf{{{text}}}", "level": rf"\quad {text}"}[row.kind]


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))
