import base64
import csv as csv_module
import io
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import docx
import openpyxl
import pytest
from docx.enum.section import WD_ORIENT
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from openpyxl.utils.escape import unescape

from lrstats.errors import LrstatsError
from lrstats.output import document as doc
from lrstats.output.writers import (
    REPORT_ENDINGS,
    WRITERS,
    check_ending,
    csv,
    excel,
    html,
    latex,
    markdown,
    save,
    text,
    word,
)
from lrstats.output.writers.characters import one_line, printable

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
FIGURE = doc.Figure(base64.b64decode(PIXEL), (10, 5), "A forest plot", "Figure 1")
TABLE = doc.Grid(
    "Table 1",
    ["Term", "N", "OR (95% CI)", "p"],
    [
        doc.Row(["Race", "", "", ""], "group"),
        doc.Row(["white", "1,096", "Reference", ""], "level"),
        doc.Row(["age", "189", "0.95 (0.89, 1.01)", "0.100"]),
    ],
    align=["left", "right", "center", "right"],
    spans=[doc.Span("", 2), doc.Span("Adjusted", 2)],
    footnotes=["37 dropped.", "Wald."],
)
ALONE = doc.Document("", [TABLE])
REPORT = doc.Document(
    "Births",
    [
        doc.Facts([("Rows", "189"), ("Event", "low")]),
        doc.Callout("NV is separated."),
        doc.Heading("Effects"),
        doc.Bullets(["Smoking raises the odds of a low weight."]),
        TABLE,
        FIGURE,
    ],
)

PIECES = [
    *"\\`*_{}[]()<>#+-=!|~^$%&@\"':;., \t\r\n\0\x1b\x85\ud800\uffffa1é中",
    *["<b>", "</style>", "<!--", "&amp;", "```", "---", "1. ", "[a](b)", "_x0041_", "<0.1", "#N/A"],
]
user_text = st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(one_line)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def everywhere(words):
    """A document with `words` in every place that holds text."""
    rows = [doc.Row([words, words], kind) for kind in ("plain", "group", "level")]
    spans, notes = [doc.Span(words, 2)], [words, words]
    blocks = [
        *(kind(words) for kind in (doc.Heading, doc.Paragraph, doc.Callout)),
        doc.Bullets([words]),
        doc.Facts([(words, words)]),
        doc.Grid(words, [words, words], rows, spans=spans, footnotes=notes),
        replace(FIGURE, alt=words, caption=words),
    ]
    return doc.Document(words, blocks)


def cell_table(words):
    return doc.Document("", [doc.Grid("", ["a"], [doc.Row([words])])])


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts, self.attributes = [], [], {}
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))
        self.attributes[tag] = dict(attributes)

    def handle_data(self, data):
        self.texts.append(data)


def from_markdown(document):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return Page(parser.render(markdown.render(document)))


def from_word(document):
    return docx.Document(io.BytesIO(word.render(document)))


def from_excel(document):
    return openpyxl.load_workbook(io.BytesIO(excel.render(document))).active


def from_csv(document):
    return list(csv_module.reader(io.StringIO(csv.render(document).decode("utf-8-sig"))))


# The document and the registry


@pytest.mark.parametrize(
    "change", [{"rows": [doc.Row(["a"])]}, {"align": ["left"]}, {"spans": [doc.Span("a", 3)]}]
)
def test_a_ragged_table_is_refused(change):
    with pytest.raises(ValueError, match="4 columns"):
        replace(TABLE, **change)


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.filterwarnings("ignore:pdfLaTeX has no font")
def test_every_format_saves_awkward_text_and_an_empty_table(ending, tmp_path):
    blocks = [*everywhere("".join(PIECES)).blocks, doc.Grid("", [""], [])]
    path = tmp_path / f"out{ending.upper()}"
    save(doc.Document("", blocks), path, WRITERS)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes().startswith(b"PK") == (ending in (".docx", ".xlsx"))


@pytest.mark.parametrize("name", ["report.pdf", "report.csv", "report"])
def test_another_ending_is_refused_with_the_choices(name, tmp_path):
    with pytest.raises(LrstatsError, match=rf"{name}: .* one of \.html, \.docx, \.md\.$"):
        save(REPORT, tmp_path / name, REPORT_ENDINGS)
    assert not list(tmp_path.iterdir())


def test_the_ending_can_be_checked_alone():
    assert check_ending("v1.2/Report.HTML", REPORT_ENDINGS) == ".html"


def test_the_light_writers_import_no_office_library():
    script = "import sys; from lrstats.output.writers import text, html; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"docx", "openpyxl"} & set(loaded)


def test_control_characters_are_spelled_out():
    assert printable("a\0\x1b[1m\ud800\tb\r\nc\u2028d") == "a\\x00\\x1b[1m\\ud800 b\nc\nd"


# Plain text

PLAIN = """\
Births
======

Rows:  189
Event: low

! Warning: NV is separated.

Effects
-------

- Smoking raises the odds of a
  low weight.

Table 1
----------------------------------------
                        Adjusted
                ------------------------
Term         N     OR (95% CI)         p
----------------------------------------
Race
  white  1,096      Reference
age        189  0.95 (0.89, 1.01)  0.100
----------------------------------------
37 dropped.
Wald.

[A forest plot] Figure 1
"""


def test_text_wraps_prose_and_aligns_tables():
    assert text.render(REPORT, width=30) == PLAIN


def test_text_aligns_wide_characters_under_a_long_span():
    rows = [doc.Row(["中文", "1"]), doc.Row(["e\u0301", "2"])]
    table = doc.Grid("", ["x", "n"], rows, spans=[doc.Span(""), doc.Span("Model")])
    lines = text.render(doc.Document("", [table])).splitlines()
    assert lines[1:4] == ["      Model", "      -----", "x         n"]
    assert lines[5:7] == ["中文      1", "e\u0301         2"]


@seeded
@given(user_text)
def test_text_sends_no_control_character_to_the_terminal(words):
    assert text.render(everywhere(words)).replace("\n", "").isprintable()


# HTML and Markdown


def test_html_embeds_its_figure_and_marks_up_its_table():
    source = html.render(REPORT)
    assert Page(source).attributes["img"] == {
        "alt": "A forest plot",
        "width": "960",
        "height": "480",
        "src": f"data:image/png;base64,{PIXEL}",
    }
    assert '<td colspan="2"></td><th scope="col" colspan="2"' in source
    assert '<th scope="col" class="right">p</th>' in source
    assert '<tr class="level"><th scope="row" class="left">white</th>' in source
    assert "<title>Table 1</title>" in html.render(ALONE)


@seeded
@given(user_text)
def test_text_stays_text_in_html(words):
    page, plain = Page(html.render(everywhere(words))), Page(html.render(everywhere("QQ")))
    assert page.tags == plain.tags
    assert page.texts == [each.replace("QQ", printable(words)) for each in plain.texts]
    assert page.attributes["img"]["alt"] == printable(words)


def test_markdown_folds_spans_and_puts_pictures_last():
    source = markdown.render(REPORT)
    assert (
        "| Term | N | Adjusted: OR (95% CI) | Adjusted: p |\n"
        "| :--- | ---: | :---: | ---: |\n"
        "| **Race** |  |  |  |\n"
        "| &emsp;white | 1,096 | Reference |  |\n"
    ) in source
    assert source.endswith(f"]: data:image/png;base64,{PIXEL}\n")
    assert from_markdown(REPORT).attributes["img"]["src"].endswith(PIXEL)
    assert "| up_x <0.001 a\\|b |" in markdown.render(cell_table("up_x <0.001 a|b"))


@seeded
@given(user_text)
@example("1. a")
@example("_a_")
@example("a\\|b")
def test_text_stays_text_in_markdown(words):
    page, plain = from_markdown(everywhere(words)), from_markdown(everywhere("QQ"))
    assert page.tags == plain.tags
    expected = "".join(plain.texts).replace("QQ", one_line(words))
    assert "".join("".join(page.texts).split()) == "".join(expected.split())


# Word


def test_word_has_real_styles_and_a_described_picture_that_fits():
    file = from_word(REPORT)
    styles = {paragraph.text: paragraph.style.name for paragraph in file.paragraphs}
    named = [styles[each] for each in ("Births", "Effects", "Table 1", "Figure 1", "Wald.")]
    assert named == ["Title", "Heading 1", "Caption", "Caption", "Table Note"]
    (picture,) = file.inline_shapes
    assert picture._inline.docPr.get("descr") == "A forest plot"
    assert (picture.width.mm, picture.height.mm) == pytest.approx((159.2, 79.6), abs=0.1)


def test_the_word_table_is_native_with_repeated_headers_and_no_vertical_rules():
    (table,) = from_word(ALONE).tables
    assert [[cell.text for cell in row.cells] for row in table.rows] == [
        ["", "", "Adjusted", "Adjusted"],
        ["Term", "N", "OR (95% CI)", "p"],
        *(row.cells for row in TABLE.rows),
    ]
    assert [len(row._tr.xpath(".//w:tblHeader")) for row in table.rows] == [1, 1, 0, 0, 0]
    rules = table.style.element.xpath(".//w:tblBorders/*")
    assert [rule.tag.split("}")[1] for rule in rules] == ["top", "bottom"]
    assert table.cell(2, 0).paragraphs[0].style.font.bold
    assert table.cell(3, 0).paragraphs[0].style.paragraph_format.left_indent.pt == 10
    assert table.columns[2].width > 2 * table.columns[3].width


@pytest.mark.parametrize(("models", "turned"), [(4, False), (6, True), (12, True)])
def test_a_word_table_stays_within_the_margins(models, turned):
    cells = ["age", *["0.95 (0.89, 1.01)"] * models]
    file = from_word(doc.Document("", [doc.Grid("", cells, [doc.Row(cells)])]))
    page = file.sections[0]
    assert (page.orientation == WD_ORIENT.LANDSCAPE) == turned
    width = sum(column.width.pt for column in file.tables[0].columns)
    assert width == pytest.approx(page.page_width.pt - 144, abs=1)


@settings(seeded, max_examples=10)
@given(user_text)
@example("a\r\n\0<b>")
def test_text_stays_text_in_word(words):
    file = from_word(everywhere(words))
    assert file.paragraphs[0].text == file.tables[0].cell(2, 0).text == printable(words)


# LaTeX


def test_latex_sets_the_table_with_booktabs():
    lines = latex.render(ALONE).splitlines()
    assert lines[lines.index(r"\begin{tabular}{lrcr}") + 1 : lines.index(r"\bottomrule")] == [
        r"\toprule",
        r"\multicolumn{2}{c}{} & \multicolumn{2}{c}{Adjusted} \\",
        r"\cmidrule(lr){3-4}",
        r"Term & N & OR (95\% CI) & p \\",
        r"\midrule",
        r"\textbf{Race} &  &  &  \\",
        r"\quad white & 1,096 & Reference &  \\",
        r"age & 189 & 0.95 (0.89, 1.01) & 0.100 \\",
    ]


def test_a_long_latex_table_breaks_across_pages():
    source = latex.render(doc.Document("", [replace(TABLE, rows=TABLE.rows * 20)]))
    assert re.findall(r"\\begin\{(\w+)\}", source) == ["longtable"]
    assert source.count("Term & N") == 2


@pytest.mark.parametrize(
    ("words", "escaped"),
    [
        ("50% & up_x", r"50\% \& up\_x"),
        ("[0, 5)", "{[}0, 5)"),
        ("*a--b", "{*}a-{}-b"),
        ("<1|>2", r"\textless{}1\textbar{}\textgreater{}2"),
        ("~x^2≥", r"\textasciitilde{}x\textasciicircum{}2$\geq$"),
        ("\\a{b}\n\nc", r"\textbackslash{}a\{b\}  c"),
    ],
)
def test_latex_escapes(words, escaped):
    assert escaped + r" \\" in latex.render(cell_table(words)).splitlines()


@pytest.mark.filterwarnings("ignore:pdfLaTeX has no font")
@seeded
@given(user_text)
def test_no_special_character_is_left_bare_in_latex(words):
    row = latex.render(cell_table(words)).split("\\midrule\n")[1].split(" \\\\\n\\bottomrule")[0]
    escapes = r"\\[&%$#_{}]|\\text[a-z]+\{(\\char34)?\}|\{[][*]?\}"
    assert not set(re.sub(escapes, "", row)) & set("\\&%$#_{}<>|~^[*\n")


# Excel and CSV


def test_excel_keeps_the_layout_and_stores_numbers_as_shown():
    sheet = from_excel(ALONE)
    assert list(sheet.values) == [
        ("Table 1", None, None, None),
        (None, None, "Adjusted", None),
        ("Term", "N", "OR (95% CI)", "p"),
        ("Race", None, None, None),
        ("white", 1096, "Reference", None),
        ("age", 189, "0.95 (0.89, 1.01)", 0.1),
        ("37 dropped.", None, None, None),
        ("Wald.", None, None, None),
    ]
    assert (sheet["B5"].number_format, sheet["D6"].number_format) == ("#,##0", "0.000")
    assert str(sheet.merged_cells) == "C2:D2"
    assert (sheet["A4"].font.bold, sheet["A5"].alignment.indent) == (True, 1)
    assert sheet["A3"].border.bottom.style == sheet["A6"].border.bottom.style == "thin"


@settings(seeded, max_examples=30)
@given(user_text)
@example("=1+1")
@example("#N/A")
@example("007")
@example("_x0041_")
def test_text_stays_text_in_excel(words):
    cell = from_excel(cell_table(words))["A2"]
    assert (cell.data_type, unescape(cell.value)) == ("s", printable(words))


def test_csv_is_rectangular_with_one_header_row():
    assert from_csv(ALONE) == [
        ["Term", "N", "Adjusted: OR (95% CI)", "Adjusted: p"],
        *(row.cells for row in TABLE.rows),
        ["37 dropped.", "", "", ""],
        ["Wald.", "", "", ""],
    ]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+1", "-A1", "@SUM(A1)", " =1", "-1 (A1)"])
def test_a_csv_cell_like_a_formula_gets_a_prefix(cell):
    assert from_csv(cell_table(cell))[1] == ["'" + cell]


@pytest.mark.parametrize("cell", ["-1", "-.5", "-1,234.5", "-2e-05", "-0.5 (-1.2, 0.2)", "-"])
def test_a_negative_number_stays_as_it_is_in_csv(cell):
    assert from_csv(cell_table(cell))[1] == [cell]


@seeded
@given(user_text)
def test_text_stays_text_in_csv(words):
    _, (cell,) = from_csv(cell_table(words))
    assert cell in (printable(words), "'" + printable(words))
    assert not cell.lstrip().startswith(("=", "+", "@"))
