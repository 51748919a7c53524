"""The manual's examples run, and its reference is complete."""

import re
from pathlib import Path

import matplotlib
import pytest

import lrstats

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in BLOCK.findall(page.read_text(encoding="utf-8")):
        exec(compile(block, page.name, "exec"), namespace)
    assert "lrstats" in namespace
    from matplotlib import pyplot

    pyplot.close("all")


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
