"""A document's tables for LaTeX's \\input, set with booktabs."""

# ruff: noqa: RUF001  (the letters that look like Latin ones are meant)
import re
import unicodedata
from collections.abc import Iterable

from lrstats.errors import listed, warn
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
    }
)


# pdfLaTeX stops at any character that it has no font for. These it has, with T1 fonts.
_KNOWN = re.compile(r"(?![ĦħĸĿŀŉŦŧſ])[\0-\u017fȘșȚț–—‘’‚“”„†‡•…‰€™]")
_SIGNS = r"""
    − -  ∞ \infty  ≤ \leq  ≥ \geq  ≠ \neq  ≈ \approx  ∼ \sim  √ \surd  ∑ \Sigma  ∆ \Delta  ⋅ \cdot
    ∙ \cdot  ′ {}^\prime  → \rightarrow  ← \leftarrow  ↑ \uparrow  ↓ \downarrow  ↔ \leftrightarrow
    α \alpha  β \beta  γ \gamma  δ \delta  ε \varepsilon  ϵ \epsilon  ζ \zeta  η \eta  θ \theta
    ι \iota  κ \kappa  λ \lambda  μ \mu  ν \nu  ξ \xi  ο o  π \pi  ρ \rho  σ \sigma  ς \varsigma
    τ \tau  υ \upsilon  φ \varphi  ϕ \phi  χ \chi  ψ \psi  ω \omega  Γ \Gamma  Δ \Delta  Θ \Theta
    Λ \Lambda  Ξ \Xi  Π \Pi  Σ \Sigma  Υ \Upsilon  Φ \Phi  Ψ \Psi  Ω \Omega
"""
_IN_MATHS = dict(re.findall(r"(\S) (\S+)", _SIGNS))
_GREEK_AS_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))


def render(document: doc.Document) -> str:
    source = "\n".join(map(_table, document.tables))
    if foreign := sorted(set(_KNOWN.sub("", source))):
        warn(
            f"pdfLaTeX has no font for {listed(foreign)}. Compile this table with lualatex or "
            "xelatex and a font that has them, or rename those labels."
        )
        return "% Needs lualatex or xelatex, and a font with all its letters\n" + source
    return source if source.isascii() else "% Needs \\usepackage[T1]{fontenc}\n" + source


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
    escaped = unicodedata.normalize("NFC", one_line(text)).translate(_ESCAPES)
    # Two hyphens would join into a dash.
    return "".join(map(_spelt, re.sub("-(?=-)", "-{}", escaped)))


def _spelt(character: str) -> str:
    """Greek letters, signs and small figures in commands that need no package."""
    if _KNOWN.match(character):
        return character
    if command := _IN_MATHS.get(character):
        return f"${command}$"
    if character in _GREEK_AS_LATIN:
        return _GREEK_AS_LATIN[character]
    kind, plain = unicodedata.decomposition(character), unicodedata.normalize("NFKC", character)
    if plain == character:
        return character
    if kind.startswith(("<sub>", "<super>")):
        place = "sub" if kind.startswith("<sub>") else "super"
        return rf"\text{place}script{{{_text(plain)}}}"
    return _text(plain)  # a thin space, a ligature, a Roman numeral
