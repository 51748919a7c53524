import shutil
import subprocess
import warnings

import pytest

from lrstats import LrstatsWarning
from lrstats.output import document as doc
from lrstats.output.writers import latex


def rendered(*labels):
    grid = doc.Grid("", ["Term", "n"], [doc.Row([label, "1"]) for label in labels])
    return latex.render(doc.Document("", [grid]))


def test_greek_letters_and_small_figures_become_commands():
    source = rendered("\u03b54", "\u0394SpO\u2082", "Stage \u2163")
    assert source.isascii()
    for spelt in (r"$\varepsilon$4", r"$\Delta$SpO\textsubscript{2}", "Stage IV"):
        assert spelt in source


def test_letters_with_no_font_are_named_and_kept():
    with pytest.warns(LrstatsWarning, match="lualatex"):
        assert "\u5973" in rendered("\u5973")


def passes(letter):
    with warnings.catch_warnings(record=True, action="always") as caught:
        rendered(f"1{letter}1")  # a space at an end would be dropped
    return not caught


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_letter_that_passes_without_a_warning_compiles(tmp_path):
    letters = list(filter(passes, map(chr, range(0xA0, 0x2300))))
    assert len(letters) > 400
    table = rendered(*("".join(letters[k : k + 20]) for k in range(0, len(letters), 20)))
    head = (
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx,longtable}"
    )
    paper = "\n".join([head, r"\begin{document}", table, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, [line for line in done.stdout.splitlines() if line[:1] == b"!"]
