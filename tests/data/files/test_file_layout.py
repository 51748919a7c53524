"""Text files: encodings, separators, headers, odd rows and failures."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile
from contextlib import nullcontext

import pytest
from data.files.plain_values import columns, refusal, saved, values

from lrstats.data.files import FileOptions, delimited, open_file
from lrstats.errors import DataError, LrstatsWarning

CLEAN = "y,x,g\n1,2.5,a\n0,3.25,b\n1,4,a\n"
WANT = {"y": [1, 0, 1], "x": [2.5, 3.25, 4], "g": ["a", "b", "a"]}
FORMS = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces between": CLEAN.replace(",", " "),
    "aligned": "  y     x  g\n  1   2.5  a \n\n  0  3.25  b\n  1     4  a\n",
    "header again": CLEAN.replace("\n0", "\n\ufeffy,x,g\n0"),
    "spaces around": CLEAN.replace(",", " , "),
    "space before quotes": CLEAN.replace(",a", ', "a"').replace(",g", ', "g"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "titles": "Study of y and x\nExported 3 May, 1987\n\n" + CLEAN,
    "padded titles": "Study,,\n,,\n" + CLEAN,
    "metadata": "Outcome,y\nPredictor,x\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n0", "\n\n,,\n  \n0") + ",,\n\n",
    "ctrl-z": "\n" * 100 + CLEAN + "\x1a",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": CLEAN.replace("\n", ",\n").replace("g,", "g"),
    "trailing separator in header": CLEAN.replace("g\n", "g,\n"),
    "row names": '"",y,x,g\n"1",1,2.5,a\n"2",0,3.25,b\n"3",1,4,a\n',
    "notes of two lines": 'y,x,g,note\n1,2.5,a,"p,\n\nq"\n0,3.25,b,5" pipe\n1,4,a,"r\ns t u"\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_read_alike(form, tmp_path):
    assert values(saved(tmp_path, FORMS[form]), "y x g") == WANT


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("hints", [["y"], ["Y", "xx"]])
def test_the_header_is_found_with_few_or_misspelt_hints(form, hints, tmp_path):
    if form != "metadata":
        assert open_file(saved(tmp_path, FORMS[form]), hints, FileOptions()).names[:3] == [*"yxg"]


@pytest.mark.parametrize("form", ["clean", "semicolons", "tabs", "padded titles", "row names"])
def test_the_header_is_found_with_no_right_hint(form, tmp_path):
    assert open_file(saved(tmp_path, FORMS[form]), ["a"], FileOptions()).names == [*"yxg"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Légère", "Größe", "€", "São João"])
@pytest.mark.parametrize("rows", [0, 30_000])
def test_encodings(encoding, word, rows, tmp_path):
    path = saved(tmp_path, ("y;g\n" + "0;a\n" * rows + f"1;{word}\n").encode(encoding))
    told = pytest.warns(LrstatsWarning, match="(?i)read as (utf-16|windows-1252).*encoding=")
    with nullcontext() if encoding.startswith("utf-8") else told:
        got = columns(path, "y g")["g"]
    assert got.levels == tuple(sorted({word, "a"} if rows else {word}))
    assert columns(path, "y g", encoding=encoding)["g"].levels == got.levels


@pytest.mark.parametrize("sample", range(196, 212))
def test_utf8_wherever_the_sample_ends(sample, tmp_path, monkeypatch):
    monkeypatch.setattr("lrstats.data.files.text._SAMPLE", sample)
    path = saved(tmp_path, "y,g\n" + "0,a\n" * 50 + "1,€é\n")
    assert values(path, "g")["g"][-1] == "€é"


def test_a_byte_past_the_sample_that_does_not_decode(tmp_path, monkeypatch):
    monkeypatch.setattr("lrstats.data.files.text._SAMPLE", 100)
    assert "encoding=" in refusal(saved(tmp_path, b"y,x\n" + b"0,a\n" * 50 + b"1,\xe9\n"))


def test_overrides(tmp_path):
    path = saved(tmp_path, "y:x\n\ny:x\n1,234:Łódź\n-99:?\n".encode("cp1250"))
    options = {"separator": ":", "header_row": 3, "encoding": "cp1250", "decimal": ","}
    got = values(path, "y x", na_values=["?", -99], **options)
    assert got == {"y": [1.234, None], "x": ["Łódź", None]}


@pytest.mark.parametrize(
    "option",
    [
        {"separator": ";;"},
        {"decimal": "comma"},
        {"encoding": 8},
        {"header_row": 0},
        {"header_row": True},
        {"sheet": 1.5},
        {"na_values": {"x": "?"}},
    ],
)
def test_bad_overrides_are_named(option):
    with pytest.raises(DataError, match=f"{next(iter(option))}="):
        FileOptions(**option)


@pytest.mark.parametrize("name", ["klingon", "hex"])
def test_an_unknown_encoding_is_named(name, tmp_path):
    message = refusal(saved(tmp_path, CLEAN), encoding=name)
    assert name in message and "encoding=" in message


def zipped(data, names=("data.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("ending", "pack"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("ZIP", zipped)],
)
def test_compressed(ending, pack, tmp_path):
    assert values(saved(tmp_path, pack(CLEAN.encode()), f"d.csv.{ending}"), "y x g") == WANT


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-8-sig"))))
    file = open_file("-", ["y"], FileOptions())
    assert file.read(["y"]).columns["y"].values.tolist() == WANT["y"]
    assert file.read(["x"]).columns["x"].values.tolist() == WANT["x"]


def test_rows_are_the_same_whichever_columns_are_read(tmp_path):
    file = open_file(saved(tmp_path, "y,x,g\n1,2,a\n,,b\n,,\n0,3,\n"), ["y"], FileOptions())
    assert [len(file.read(names)) for names in (["y"], ["g"], ["x", "y"], [])] == [3] * 4
    assert len(pickle.loads(pickle.dumps(file)).read(["x"])) == 3


def test_a_changed_file_is_refused(tmp_path):
    file = open_file(saved(tmp_path, CLEAN), ["y"], FileOptions())
    saved(tmp_path, CLEAN + "0,1,b\n")
    with pytest.raises(DataError, match="has changed"):
        file.read(["y"])


def test_r_row_names_without_a_header_cell(tmp_path):
    with pytest.warns(LrstatsWarning, match="row names"):
        got = values(saved(tmp_path, '"y" "x"\n"1" 0 2.5\n"2" 1 3\n'), "y x")
    assert got == {"y": [0, 1], "x": [2.5, 3]}


def test_a_duplicate_name_matters_only_when_read(tmp_path):
    path = saved(tmp_path, "y,x,x \n1,2,3\n")
    assert values(path, "y") == {"y": [1]}
    assert "more than one column named 'x'" in refusal(path)


def test_joined_files_do_not_lose_their_first_part(tmp_path):
    assert values(saved(tmp_path, CLEAN + CLEAN), "g") == {"g": WANT["g"] * 2}


def test_short_rows_lack_their_last_cells(tmp_path):
    with pytest.warns(LrstatsWarning, match="line 3 of .* has 2") as caught:
        got = values(saved(tmp_path, "y,x,g\n1,2,a\n0,3\n1,4\n0,5,b\n"), "x g")
    assert (got, len(caught)) == ({"x": [2, 3, 4, 5], "g": ["a", None, None, "b"]}, 1)
    assert "line 3" in refusal(saved(tmp_path, "y   x  g\n1   2  a\n0      b\n1   3  a\n"))


@pytest.mark.parametrize("row", ["0,b", "0,3,7"])
def test_a_short_row_whose_cells_have_moved_is_refused(row, tmp_path):
    path = saved(tmp_path, f"y,x,g,z\n1,2,a,5\n{row}\n0,5,b,6\n1,4,a,7\n")
    assert "line 3" in refusal(path, "y z")


def test_questions_under_the_names_are_not_data(tmp_path):
    with pytest.warns(LrstatsWarning, match="line 2 of"):
        assert values(saved(tmp_path, CLEAN.replace("g\n", "g\nIll?,Dose,Ward\n")), "y x g") == WANT
    assert len(columns(saved(tmp_path, CLEAN.replace("g\n", "g\nlost,lost,a\n")), "g")["g"]) == 4


SCHOOLS = "school,y,x\n" + "".join(f"S{i},{i},{2 * i}\n" for i in range(10))


@pytest.mark.parametrize(
    "footer",
    ["Total,45,90\n", "\nTOTAL:,45,\nMean,4.5,9\n\n", "Source: a, b\n", "Made by the office,,"],
)
def test_totals_and_notes_at_the_end_are_left_out(footer, tmp_path):
    with pytest.warns(LrstatsWarning, match="Left out line 1[234] of"):
        assert values(saved(tmp_path, SCHOOLS + footer), "y") == {"y": list(range(10))}


def test_other_totals_are_refused(tmp_path):
    assert "line 12" in refusal(saved(tmp_path, SCHOOLS + ",45,90\n"))
    assert "line 2" in refusal(saved(tmp_path, SCHOOLS.replace("x\n", "x\nAll,45,90\n")))


def test_rows_that_only_look_like_a_footer_stay(tmp_path):
    path = saved(tmp_path, "hip,y\n" + "Subtotal,0\nTotal,1\n" * 6)
    with pytest.warns(LrstatsWarning, match="read as data"):
        assert values(path, "y") == {"y": [0, 1] * 6}
    assert len(columns(saved(tmp_path, "g,y\nVery high,\nVery low,\n"), "g")["g"]) == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.csv", "", "is empty"),
        ("d.csv", "\n \n", "is empty"),
        ("d.csv", "y,x\n", "no rows"),
        ("d.csv", "y,x\n1,2\n\n0,3,4\n1,5\n", "line 4"),
        ("d.csv", "y,x\n1,2\n0,3\n1\n", "line 4"),
        ("d.csv", "y,x\n1,2,5\n2,3,5\n", "line 2"),
        ("d.csv", 'y,x,n\n1,2,"a\n0,3,b\n1,4,c\n', "quote on line 2"),
        ("d.csv", 'y,n,x\n1,"a,2\n0,"b",3\n1,c,4\n', "quote on line 2"),
        ("d.csv", "y,z\n1,2\n", "no column 'x'"),
        ("d.csv", zipped(CLEAN), "not text"),
        ("d.csv", gzip.compress(SCHOOLS.encode(), mtime=0), "not text"),
        ("d.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        ("d.zip", zipped(CLEAN, ["a.csv", "b.csv"]), "holds 2 files"),
        *[
            (f"d.{e}", CLEAN, "ending")
            for e in ["xlsx", "xls", "ods", "parquet", "dta", "sav", "sas7bdat", "xpt"]
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_failures_name_the_file_and_the_cause(name, content, cause, tmp_path):
    message = refusal(saved(tmp_path, content, name))
    assert name in message
    assert cause in message


def test_paths_and_options_that_cannot_be_used(tmp_path):
    assert "no file" in refusal(tmp_path / "absent.csv")
    assert "folder" in refusal(tmp_path)
    assert "sheet=" in refusal(saved(tmp_path, CLEAN), sheet="a")
    assert "header_row=9" in refusal(saved(tmp_path, CLEAN), header_row=9)
    assert "line of more than" in refusal(saved(tmp_path, "y" * (delimited.LONGEST_LINE + 1)))
