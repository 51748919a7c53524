"""Workbooks, Parquet, Stata, SPSS and SAS."""

import datetime
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from data.files.plain_values import columns, plain, refusal, saved, streamed, values

from lrstats.data.files import FileOptions, open_file, typed
from lrstats.errors import LrstatsError


def workbook(folder, change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


def test_a_workbook_with_a_title_a_margin_and_every_kind_of_cell(tmp_path):
    rows = [
        ["y", "x", "g", "ok", "day"],
        [1, 1.234, "None", True, datetime.date(1970, 1, 2)],
        [],
        [0, "#N/A", " a, b ", False, datetime.datetime(1970, 1, 3, 12)],
        [1, "2.5", None, None, None],
    ]
    path = workbook(tmp_path, data=[[], [None, "A title"], *([None, *row] for row in rows)])
    assert values(path, "y x g ok day") == {
        "y": [1, 0, 1],
        "x": [1.234, None, 2.5],
        "g": ["None", "a, b", None],
        "ok": [True, False, None],
        "day": [1, 2.5, None],
    }
    assert columns(path, "y")["y"].values.dtype == np.int64
    assert streamed(path, ["x"]) == values(path, "x", header_row=3)


def test_an_open_document_sheet(tmp_path):
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(
        f"<table:table-row>{cell.format(a)}{cell.format(b)}</table:table-row>"
        for cell, a, b in [(word, "y", "x"), (number, 1, 2.5)]
    )
    with zipfile.ZipFile(path := tmp_path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert values(path, "y x") == {"y": [1], "x": [2.5]}


def test_ids_typed_as_text_stay_apart(tmp_path):
    path = workbook(tmp_path, data=[["y", "id"], [1, "3.1"], [0, "3.10"]])
    assert values(path, "id") == {"id": ["3.1", "3.10"]}


def test_an_error_cell_is_shown_with_its_row(tmp_path):
    path = workbook(tmp_path, data=[[], ["y", "x"], [1, 2], [0, "#DIV/0!"]])
    assert "'#DIV/0!' on row 4" in columns(path, "x")["x"].doubt


def test_a_label_merged_down_rows_stands_for_each(tmp_path):
    rows = [["g", "y"], ["a", 1], [None, 0], ["b", 1]]
    path = workbook(tmp_path, lambda sheet: sheet.merge_cells("A2:A3"), data=rows)
    assert values(path, "g") == {"g": ["a", "a", "b"]}


def test_the_sheet_is_the_one_that_holds_the_columns(tmp_path):
    data = [["y", "x"], [1, 2]]
    assert values(workbook(tmp_path, empty=[], notes=[["y"]], data=data), "y x")["x"] == [2]
    path = workbook(tmp_path, first=data, second=[["y", "x"], [0, 3]])
    assert "sheet='first'" in refusal(path)
    assert values(path, "x", sheet="second") == values(path, "x", sheet=2) == {"x": [3]}
    assert "Did you mean 'second'" in refusal(path, sheet="secnd")
    assert "is empty" in refusal(workbook(tmp_path, empty=[]))


def test_a_far_off_cell_is_refused_before_it_fills_memory(tmp_path):
    path = workbook(tmp_path, lambda sheet: sheet.cell(50_000, 16_000, 1), data=[["y", "x"]])
    assert "stray cells" in refusal(path)


@pytest.mark.parametrize(
    ("module", "name", "extra"),
    [("python_calamine", "d.xlsx", "excel"), ("pyreadstat", "d.dta", "stat")],
)
def test_a_missing_reader_names_its_extra(module, name, extra, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(LrstatsError, match=f"'{extra}' extra"):
        columns(saved(tmp_path, "x", name), "x")


def test_parquet(tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "CHUNK_ROWS", 2)
    data = {
        "n": [1, 2, None],
        "id": [123456789012345678, 2, 3],
        "g": ["NA", None, " EU"],
        "f": pa.array(["z", "a", "z"]).dictionary_encode(),
        "ok": [True, None, False],
        "day": [datetime.date(1970, 1, 2), None, None],
        "digits": ["1.5", "2", "3"],
        "lists": [[1], [2], [3]],
        "__index_level_0__": [5, 6, 7],
    }
    pq.write_table(pa.table(data), path := tmp_path / "data.parquet")
    file = open_file(path, [], FileOptions())
    assert file.names == list(data)[:-1]
    got = file.read(file.names[:-1]).columns
    assert [got[name].kind for name in ("n", "id", "day")] == ["whole", "whole", "date"]
    assert (plain(got["id"]), plain(got["g"])) == (data["id"], ["NA", None, "EU"])
    assert (plain(got["ok"]), plain(got["day"])) == (data["ok"], [1, None, None])
    assert (got["f"].levels, got["f"].declared) == (("z", "a"), True)
    assert "stored as text" in got["digits"].doubt
    assert streamed(path, list(got)) == values(path, list(got))
    assert [keep["g"].to_pylist() for _, keep in file.chunks([], ["g"])] == [["NA", None], [" EU"]]
    assert values(path, "f n", na_values=["a", 2]) == {"f": ["z", None, "z"], "n": [1, None, None]}
    assert "'lists'" in refusal(path, "lists")


@pytest.mark.parametrize("ending", ["dta", "sav", "xpt"])
def test_statistical_files(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "CHUNK_ROWS", 2)
    data = {
        "n": [0.0, 2.0, 3.0, 4.0],
        "x": [1.0, 2.0, None, 0.5],
        "g": ["NA", "b", "", "b"],
        "day": [None, None, datetime.date(1970, 1, 3), datetime.date(1970, 1, 2)],
    }
    path = tmp_path / f"data.{ending}"
    getattr(pyreadstat, f"write_{ending.replace('xpt', 'xport')}")(pd.DataFrame(data), str(path))
    want = data | {"g": ["NA", "b", None, "b"], "day": [None, None, 2, 1]}
    assert values(path, list(data)) == streamed(path, list(data)) == want
    for table, _ in open_file(path, [], FileOptions()).chunks(["n", "x", "day"], []):
        assert [column.kind for column in table.columns.values()] == ["whole", "real", "date"]


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_value_labels(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "CHUNK_ROWS", 2)
    data = pd.DataFrame({"pain": [10, 2, 1, None], "age": [60, 60, 30, 40], "twin": [1, 2, 1, 1]})
    labels = {
        "pain": {10: "Bad", 1: "Slight", 2: "Mild", 99: "Unused"},
        "age": {60: "60 or older"},
        "twin": {1: "Other", 2: "Other"},
    }
    path = tmp_path / f"data.{ending}"
    getattr(pyreadstat, f"write_{ending}")(data, str(path), variable_value_labels=labels)
    got = columns(path, "pain age twin")
    assert (got["pain"].levels, got["pain"].declared) == (("Slight", "Mild", "Bad"), True)
    assert got["pain"].numbers == (1, 2, 10)
    assert plain(got["pain"]) == ["Bad", "Mild", "Slight", None]
    assert (got["age"].kind, plain(got["age"])) == ("whole", [60, 60, 30, 40])
    assert got["twin"].levels == ("Other (1)", "Other (2)")
    assert streamed(path, list(got)) == values(path, list(got))
    assert values(path, "pain", na_values=["Mild", 10]) == {"pain": [None, None, "Slight", None]}


def test_spss_user_missing_codes_and_labelled_text(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"q": [1, 9, 2], "sex": ["m", "f", ""]}),
        str(path := tmp_path / "data.sav"),
        variable_value_labels={"q": {1: "a", 2: "b", 9: "Refused"}, "sex": {"m": "M", "f": "F"}},
        missing_ranges={"q": [9]},
    )
    assert values(path, "q sex") == {"q": ["a", None, "b"], "sex": ["M", "F", None]}


def test_sas_labels_come_from_the_catalogue_beside_the_data(tmp_path, monkeypatch):
    """No open library writes these two formats, so their readers are stood in for."""
    about = SimpleNamespace(
        column_names=["q"],
        variable_value_labels={},
        variable_to_label={"q": "YESNO5."},
        original_variable_types={},
        column_names_to_labels={},
    )
    catalogue = SimpleNamespace(value_labels={"YESNO.": {0.0: "no", 1.0: "yes"}})
    frame = pd.DataFrame({"q": [1.0, 0.0]})
    monkeypatch.setattr(pyreadstat, "read_sas7bdat", lambda *_, **__: (frame, about))
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalogue))
    path = saved(tmp_path, "x", "data.sas7bdat")
    assert values(path, "q") == {"q": [1, 0]}
    saved(tmp_path, "x", "formats.sas7bcat")
    assert values(path, "q") == {"q": ["yes", "no"]}


@pytest.mark.parametrize("ending", ["dta", "sav", "parquet"])
def test_a_truncated_file_is_refused(ending, tmp_path):
    data, path = pd.DataFrame({"y": np.arange(500.0), "x": 0.5}), tmp_path / f"data.{ending}"
    if ending == "parquet":
        data.to_parquet(path)
    else:
        getattr(pyreadstat, f"write_{ending}")(data, str(path))
    path.write_bytes(path.read_bytes()[:-1600])
    assert "damaged" in refusal(path)


def test_formatting_far_off_and_names_merged_down(tmp_path):
    def change(sheet):
        sheet["AMJ1048576"].number_format = "0.00"
        sheet.merge_cells("A1:A2")
        sheet.merge_cells("B1:B2")

    path = workbook(tmp_path, change, data=[["y", "x"], [], [1, 2], [0, "#NULL!"]])
    assert values(path, "y x") == {"y": [1, 0], "x": [2, None]}


@pytest.mark.parametrize(
    ("writer", "form", "stored"),
    [
        ("dta", "%tdnn/dd/CCYY", 3655),
        ("dta", "%tcHH:MM", 3655 * 86_400_000),
        ("sav", "MOYR8", (datetime.date(1970, 1, 3) - datetime.date(1582, 10, 14)).days * 86_400),
        ("xport", "WORDDATE18.", 3655),
        ("xport", "DTDATE9.", 3655 * 86_400),
    ],
)
def test_a_date_however_it_is_displayed(writer, form, stored, tmp_path):
    path, data = (
        tmp_path / f"d.{writer.replace('xport', 'xpt')}",
        pd.DataFrame({"d": [1.0 * stored]}),
    )
    getattr(pyreadstat, f"write_{writer}")(data, str(path), variable_format={"d": form})
    got = columns(path, "d")["d"]
    assert (got.kind, plain(got)) == ("date", [2])


def test_a_users_format_that_begins_like_a_dates_is_none(tmp_path):
    path, data = tmp_path / "d.xpt", pd.DataFrame({"d": [2.0]})
    pyreadstat.write_xport(data, str(path), variable_format={"d": "DATEGRP."})
    assert columns(path, "d")["d"].kind == "whole"


@pytest.mark.parametrize("word", ["Ťarcha", "Ciężka"])
def test_an_old_stata_file_needs_its_code_page(word, tmp_path):
    pd.DataFrame({"g": ["Severe"]}).to_stata(path := tmp_path / "d.dta", version=117)
    path.write_bytes(path.read_bytes().replace(b"Severe", word.encode("cp1250")))
    assert "encoding=" in refusal(path, "g")
    assert values(path, "g", encoding="cp1250") == {"g": [word]}
