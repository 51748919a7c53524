"""What a column of text cells becomes, whole and in chunks."""

import csv
import io

import numpy as np
import pytest
from data.files.plain_values import columns, plain, saved, streamed, values
from hypothesis import given, settings
from hypothesis import strategies as st

from lrstats.data.files import FileOptions, delimited, open_file
from lrstats.errors import LrstatsWarning


def table(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def column(folder, cells, separator=",", beside="1", **options):
    path = saved(folder, table([("y", "x"), *((beside, cell) for cell in cells)], separator))
    return columns(path, "y x", **options)["x"]


@pytest.mark.parametrize(
    ("cells", "kind", "want"),
    [
        (["1", "+2", " 3 ", "\u22124"], "whole", [1, 2, 3, -4]),
        (["1.0", "2.00", ""], "whole", [1, 2, None]),
        (["123456789012345678", "1"], "whole", [123456789012345678, 1]),
        (["1,234,567", "1,000", "12"], "whole", [1234567, 1000, 12]),
        (["1", "NA", "n/a", "NaN", ".", "#N/A", ""], "whole", [1, *[None] * 6]),
        (["1.234", "2.345"], "real", [1.234, 2.345]),
        (["1e3", "-.5", "2.5e0", "Inf"], "real", [1000, -0.5, 2.5, np.inf]),
        (["1,234", "0,5", "2,0"], "real", [1.234, 0.5, 2]),
        (["1,5", "1.0", "2.00", ",0"], "real", [1.5, 1, 2, 0]),
        (["1.5", "1,00"], "real", [1.5, 1]),
        (["100000000000000000000.0", "1"], "real", [1e20, 1]),
        (["1,234.50", "2,000", "1,00,000"], "real", [1234.5, 2000, 100000]),
        (["1.234,50", "2.000"], "real", [1234.5, 2000]),
        (["1 234,5", "1\u00a0000", "1'000"], "real", [1234.5, 1000, 1000]),
        (["1"] * 150 + ["2.5"], "real", [1] * 150 + [2.5]),
        (["1970-01-02", "1970-01-03 12:00", "NA"], "date", [1, 2.5, None]),
        (["1970/01/02", "1970-01-02T06:00:00+06:00"], "date", [1, 1]),
        (["13/01/1970", "01/02/1970"], "date", [12, 31]),
        (["1/13/1970 6:00 PM", "1/2/1970 12:00 AM"], "date", [12.75, 1]),
        (["02jan1970", "3-May-1970"], "date", [1, 122]),
        (["January 2, 1970", "May 3, 1970"], "date", [1, 122]),
    ],
)
def test_numbers_and_dates(cells, kind, want, tmp_path):
    got = column(tmp_path, cells)
    assert (got.kind, plain(got)) == (kind, want)
    assert got.values.dtype == (np.int64 if kind == "whole" and None not in want else np.float64)


@pytest.mark.parametrize(
    ("cells", "want"),
    [
        (["TRUE", "false", "NA"], [True, False, None]),
        (["None", "Mild ", "", "NA", " NA", "#N/A", "Na"], ["None", "Mild", *[None] * 4, "Na"]),
        (["\u00e9", "e\u0301", "\u00e9\u200b", "NA"], ["\u00e9"] * 3 + [None]),
        (["Male", "male"], ["Male", "male"]),
        (["0", "1-5", "6+"], ["0", "1-5", "6+"]),
        (["10 mg", "20 mg"], ["10 mg", "20 mg"]),
    ],
)
def test_labels(cells, want, tmp_path):
    got = column(tmp_path, cells)
    assert (plain(got), got.doubt, got.declared) == (want, None, False)


def test_identifiers_that_are_equal_as_numbers_stay_apart(tmp_path):
    path = saved(tmp_path, "id,site,x\n3.1,1.5,3.1\n3.10,2.5,3.10\n")
    got = open_file(path, [], FileOptions(), ["id", "site"]).read(["id", "site", "x"]).columns
    assert list(map(plain, got.values())) == [["3.1", "3.10"], [1.5, 2.5], [3.1, 3.1]]


@pytest.mark.parametrize(
    ("cells", "at"),
    [
        (["1", "2", "<5"], 2),
        (["1.5"] * 200 + ["12 kg"], 200),
        (["1", "TRUE"], 1),
        (["2.5", "2,5"], 1),
        (["1.234", "2,5"], 0),
        (["01/02/2024", "03/04/2024"], 0),
        (["13/02/24", "14/02/24"], 0),
        (["2024-02-30", "2024-01-01"], 0),
        (["2024-01-01", "2024-01-02", "soon"], 2),
        (["12%", "15%"], 0),
        (["$1,200.50", "$3"], 0),
        ([f"{n} kg" for n in range(40)], 0),
        (["12345678901234567890", "12345678901234567891"], 0),
        (["123456789012345678", "", "123456789012345679"], 0),
    ],
)
def test_doubts_show_the_cell_and_keep_the_text(cells, at, tmp_path):
    got = column(tmp_path, cells)
    assert f"{cells[at]!r} on line {at + 2} of" in got.doubt
    assert all(part in got.doubt for part in ("'x'", "data.csv", "C(x)"))
    assert plain(got) == [cell or None for cell in cells]


def test_lines_count_titles_empty_rows_and_cells_of_two_lines(tmp_path):
    path = saved(tmp_path, 'Title\n\ny,x,n\n1,2,"a\nb"\n\n0,3,c\n1,<5,d\n')
    assert "line 8 of" in columns(path, "y x")["x"].doubt


def test_three_digits_after_a_mark_follow_the_other_columns_in_use(tmp_path):
    assert plain(column(tmp_path, ["1,234"], ";", beside="0,5")) == [1.234]
    with pytest.warns(LrstatsWarning, match="is read as 1234"):
        assert plain(column(tmp_path, ["1.234"], ";", beside="0,5")) == [1234]
        assert plain(column(tmp_path, ["1,234"], ",", beside="0.5")) == [1234]
    path = saved(tmp_path, "y\tx\treasons\n0.5\t1.234\t1,3\n")
    assert values(path, "y x")["x"] == [1.234]
    assert plain(column(tmp_path, ["1.234"], ";", decimal=".")) == [1.234]
    for cell in ("1.234", "1,234"):
        assert 'decimal=","' in column(tmp_path, [cell], ";").doubt
    with pytest.warns(LrstatsWarning, match="'1,234' is read as 1234"):
        assert plain(column(tmp_path, ["1,234"])) == [1234]


def test_a_given_decimal_mark_is_never_overruled(tmp_path):
    assert "'2.5'" in column(tmp_path, ["2.5"], ";", decimal=",").doubt


def test_a_missing_code_matches_however_it_is_written(tmp_path):
    assert plain(column(tmp_path, ["-99.0", "-99", "1.5"], na_values="-99")) == [None, None, 1.5]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 60)
    monkeypatch.setattr(delimited, "_TAIL", 20)


def test_kept_cells_are_unchanged(tmp_path, small_blocks):
    kept = ["007", "NA", "1.50", "", " a ", "p,\r\nq", "12345678901234567890"] * 5
    path = saved(tmp_path, table([("x", "id"), *enumerate(kept)]))
    chunks = list(open_file(path, ["x"], FileOptions()).chunks(["x"], ["id", "x"]))
    assert len(chunks) > 2
    assert [cell for _, keep in chunks for cell in keep["id"].to_pylist()] == kept
    assert [row for rows, _ in chunks for row in rows.index] == list(range(len(kept)))


@pytest.mark.parametrize(
    ("usual", "last", "first"),
    [("1,234", "0,5", 1.234), ("1,234", "1,234.5", 1234), ("01/02/1970", "13/01/1970", 31)],
)
def test_the_last_chunk_settles_the_first(usual, last, first, tmp_path, small_blocks):
    path = saved(tmp_path, "y;x\n" + f"1;{usual}\n" * 300 + f"0;{last}\n")
    assert streamed(path, ["x"])["x"][:300] == [first] * 300


CELLS = ["1", "007", "2.5", "2,5", "1.234", "1,234", "1,234.5", "3.0", "", "NA", ".", "a", "TRUE"]
CELLS += ["2024-01-02", "13/01/2024", 'p"q', "p\nq", "nan", "123456789012345678", "5%", "1e3"]


@pytest.mark.filterwarnings("ignore::lrstats.errors.LrstatsWarning")
@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(st.tuples(st.sampled_from(CELLS), st.integers(1, 12)), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_chunks_agree_with_one_read(tmp_path_factory, runs, separator):
    cells = [cell for cell, times in runs for _ in range(times)]
    path = saved(tmp_path_factory.getbasetemp(), table([("y", "x"), *enumerate(cells)], separator))
    want = values(path, "y x")
    assert want["y"] == list(range(len(cells)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", 30)
        patch.setattr(delimited, "_TAIL", 10)
        assert streamed(path, ["y", "x"]) == want


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(st.none() | st.integers(-(10**11), 10**11), max_size=20),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{:,.2f}", "{:.2f}", "{:,.3f}", "{:.14e}"]),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_numbers_survive_any_spelling(tmp_path_factory, cents, marks, form, separator, quoting):
    numbers = [123456.25] + [None if cent is None else cent / 100 for cent in cents]
    local = str.maketrans(",.", marks)
    cells = ["NA" if n is None else form.format(n).translate(local) for n in numbers]
    text = table([("y", "x"), *enumerate(cells)], separator, quoting=quoting)
    assert values(saved(tmp_path_factory.getbasetemp(), text), "x") == {"x": numbers}
