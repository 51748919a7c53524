"""The HTML report in a real Chromium, which must be on PATH."""

import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import lrstats

WIDTHS = {"desktop": 1280, "phone": 360}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A report with what tends to overflow or to run: long names, a warning and markup."""
    name, random = "a_very_long_name_" * 8, np.random.default_rng(0)
    levels = ["plain", name, "<script>console.error('run')</script>"]
    x = random.normal(size=300)
    data = {"y": random.integers(0, 2, 300), name: x, "twin": x, "g": random.choice(levels, 300)}
    with pytest.warns(lrstats.LrstatsWarning, match="twin"):
        fit = lrstats.logit(f"y ~ {name} * g + twin", data)
    path = tmp_path_factory.mktemp("report") / "report.html"
    fit.report(path, title=name)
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


def test_a_notebooks_own_style_does_not_undo_the_alignment(page, study):
    fragment = lrstats.logit("y ~ g", study).summary()._repr_html_()
    aligned = "[...document.querySelectorAll('td, th')].map(c => getComputedStyle(c).textAlign)"
    found = []
    for rule in ("", ".output.html td, .output.html th { text-align: justify; }"):
        page.set_content(f'<div class="output html">{fragment}</div><style>{rule}</style>')
        found.append(page.evaluate(aligned))
    assert {"left", "right"} <= set(found[0])
    assert found[1] == found[0]


def test_a_fragment_styles_nothing_outside_itself_and_takes_the_themes_colour(page, study):
    fragment = lrstats.logit("y ~ g", study).summary()._repr_html_()
    twin = "<h1>a</h1><h2>a</h2><h3>a</h3><p class='notice footnote'>a</p><img><figure></figure>"
    twin += "<dl><dt>a<dd>a</dl><div class=scroll><table><tr><th>a<td class=right>a</table></div>"
    styles = """[...document.querySelectorAll('#other *')].map(getComputedStyle)
        .map(style => [...style].map(name => style.getPropertyValue(name)))"""
    found = []
    for shown in ("", fragment):
        page.set_content(f"<!DOCTYPE html><div id=other>{twin}</div>{shown}")
        page.add_style_tag(content="html { color: rgb(1, 2, 3); overflow-y: scroll; }")
        found.append(page.evaluate(styles))
    assert found[1] == found[0]
    colours = "[...document.querySelectorAll('.lrstats *')].map(c => getComputedStyle(c).color)"
    assert set(page.evaluate(colours)) == {"rgb(1, 2, 3)"}
