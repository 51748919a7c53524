"""The HTML report in a real Chromium, which must be on PATH."""

import io
import os
import shutil

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from lrstats.output import document as doc
from lrstats.output.writers import REPORT_ENDINGS, save

WIDTHS = {"desktop": 1280, "phone": 360}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A report with what tends to overflow: a wide table, a wide figure and a long name."""
    name, png = "a_very_long_name_" * 8, io.BytesIO()
    figure = Figure(figsize=(9, 3))
    figure.subplots().plot([1, 3, 2])
    figure.savefig(png)
    rows = [doc.Row([name, *["2.33 (0.94, 5.77)", "<0.001"] * 4])]
    blocks = [
        doc.Facts([(name, name)]),
        doc.Notice(f"<script>console.error('{name}')</script>"),
        doc.Bullets([name]),
        doc.Code(f"low ~ {name}"),
        doc.Table(name, ["Term", *["OR (95% CI)", "p"] * 4], rows, footnotes=[doc.Footnote(name)]),
        doc.Figure(png.getvalue(), (9, 3), "A line through three points", name),
    ]
    path = tmp_path_factory.mktemp("report") / "report.html"
    save(doc.Document(name, blocks), path, REPORT_ENDINGS)
    return path


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on PATH."
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Root cannot start the sandbox.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, chromium_sandbox=not is_root)
        yield browser
        browser.close()


@pytest.fixture(params=WIDTHS)
def page(request, browser):
    page = browser.new_page(viewport={"width": WIDTHS[request.param], "height": 800}, offline=True)
    yield page
    page.close()


def test_the_report_loads_without_errors_or_requests(page, report):
    errors, requests = [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


def test_the_page_does_not_scroll_sideways(page, report):
    page.goto(report.as_uri())
    root = "document.documentElement"
    assert page.evaluate(f"{root}.scrollWidth") == page.evaluate(f"{root}.clientWidth")


def test_every_picture_is_drawn_and_described(page, report):
    page.goto(report.as_uri())
    pictures = page.evaluate("[...document.images].map(each => [each.naturalWidth, each.alt])")
    assert pictures
    assert all(width and alt for width, alt in pictures)
