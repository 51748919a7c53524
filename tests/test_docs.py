"""The manual's examples print what it shows, and its reference is complete.

An example is a `python` block, or an `sh` block that is one `lrstats` command with a result. Its
result is the `text` block straight after it: what it prints, its warnings and any error. A result
that has a line `...` shows only the paragraphs that start with the same word as one of its own.

`python tests/test_docs.py [PAGE ...]` writes the results anew.
"""

import contextlib
import io
import itertools
import re
import shlex
import sys
import tempfile
import textwrap
import warnings
from decimal import Decimal
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot

import lrstats
import lrstats.cli

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(
    r"^(?P<source>```(?P<language>python|sh)\n(?P<code>.*?)^```\n)"
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if "```python" in page.read_text(encoding="utf-8")
]
DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?)")
WIDTH = 100


def show_warning(message, category, *_):
    if issubclass(category, lrstats.LrstatsWarning):
        print(f"LrstatsWarning: {message}")


def run(example, namespace):
    """What the example prints. It may raise only the error that its result shows."""
    shown = example["shown"] or ""
    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
        warnings.simplefilter("always", lrstats.LrstatsWarning)
        warnings.showwarning = show_warning
        try:
            if example["language"] == "python":
                exec(example["code"], namespace)
            elif shown:
                _, *arguments = shlex.split(example["code"].replace("\\\n", ""))
                assert lrstats.cli.main(arguments) == 0
        except lrstats.LrstatsError as error:
            if not shown.startswith(type(error).__name__):
                raise
            print(f"{type(error).__name__}: {error}")
    return excerpt(wrapped(output.getvalue()), shown)


def wrapped(printed):
    """Long sentences are folded. A table's lines, which have runs of spaces, are not."""
    lines = (line.rstrip() for line in printed.splitlines())
    return "\n".join(
        line
        if "  " in line
        else textwrap.fill(line, WIDTH, break_on_hyphens=False, break_long_words=False)
        for line in lines
    )


def excerpt(printed, shown):
    if "..." not in shown.splitlines():
        return printed
    openings = {part.split()[0] for part in shown.split("\n\n")}
    parts = [part if part.split()[0] in openings else "..." for part in printed.split("\n\n")]
    return "\n\n".join(part for part, _ in itertools.groupby(parts))


def agree(shown, printed):
    """The same words and counts, and decimals within one in their last digit."""
    ours, theirs = pieces(shown), pieces(printed)
    return ours[::2] == theirs[::2] and all(map(is_close, ours[1::2], theirs[1::2]))


def pieces(text):
    """Words and decimals by turns, without the layout or what depends on pandas' version."""
    text = re.sub(r"dtype: \w+|-{3,}", "", text)
    return [piece.split() for piece in DECIMAL.split(text)]


def is_close(*decimals):
    first, second = (Decimal(text) for [text] in decimals)
    last_digit = min(first.as_tuple().exponent, second.as_tuple().exponent)
    return abs(first - second) <= Decimal(10) ** last_digit


def with_true_results(page):
    """The page's text, with each result that its example does not print put right."""
    namespace = {"__name__": "example"}

    def renewed(example):
        printed = run(example, namespace)
        if agree(example["shown"] or "", printed):
            return example[0]
        return example["source"] + (f"\n```text\n{printed}\n```\n" if printed else "")

    text = page.read_text(encoding="utf-8")
    matplotlib.use("agg")
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        pd.option_context("display.width", WIDTH, "display.max_columns", None),
    ):
        text = EXAMPLE.sub(renewed, text)
    pyplot.close("all")
    return text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(page):
    shown = page.read_text(encoding="utf-8")
    assert shown == with_true_results(page), "Run python tests/test_docs.py, and read the diff."


@pytest.mark.parametrize(
    ("printed", "is_same"),
    [
        ("age   1.26  -0.000 (944 rows)\ndtype: str", True),
        ("age 1.27 0.000 (944 rows)", False),
        ("age -1.25 0.000 (944 rows)", False),
        ("age 1.25 0.000 (945 rows)", False),
        ("sex 1.25 0.000 (944 rows)", False),
        ("age 1.25 NaN (944 rows)", False),
        ("", False),
    ],
)
def test_a_result_may_differ_only_in_layout_and_the_last_digit(printed, is_same):
    assert agree("age 1.25 0.000 (944 rows)\ndtype: object", printed) == is_same


def public_names():
    fit = lrstats.logit("y ~ x", {"y": [0, 1, 0, 1, 1], "x": [1.5, 2, 3, 4, 5]})
    yield from ((lrstats, name) for name in lrstats.__all__ if name != "__version__")
    for owner in (lrstats.Fit, lrstats.Pooled, type(fit.plot), type(lrstats.table(fit))):
        yield from ((owner, name) for name in dir(owner) if not name.startswith("_"))


def test_every_public_name_has_a_docstring_and_a_place_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    for owner, name in public_names():
        assert getattr(owner, name).__doc__, name
        assert re.search(rf"[`.]{name}[`(]", reference), name


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or PAGES):
        page.write_text(with_true_results(page), encoding="utf-8")
