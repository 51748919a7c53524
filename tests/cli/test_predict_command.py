import os
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.running import run

import lrstats


@pytest.fixture
def study(study):
    return study[["y", "x", "g", "code", "set"]].assign(id=study.index.map("{:05}".format))


@pytest.fixture
def saved_fit(study):
    return lrstats.logit("y ~ x + g", study)


@pytest.fixture(autouse=True)
def in_folder_with_model(tmp_path, monkeypatch, saved_fit, study):
    monkeypatch.chdir(tmp_path)
    study.to_csv("d.csv", index=False)
    saved_fit.save("m.json")


def write_folder(data):
    os.mkdir("folder")
    for number, rows in enumerate((data[:0], data[:100], data[100:])):
        rows.to_parquet(f"folder/{number}.parquet")


@pytest.mark.parametrize("source", ["d.csv", "d.parquet", "d.dta", "folder"])
def test_every_source_gives_the_librarys_predictions(source, monkeypatch, saved_fit, study):
    monkeypatch.setattr("lrstats.data.files.delimited.BLOCK", 2000)
    monkeypatch.setattr("lrstats.data.files.delimited._TAIL", 500)
    monkeypatch.setattr("lrstats.data.files.typed.CHUNK_ROWS", 70)
    study.to_parquet("d.parquet")
    study[["id", "x", "g"]].to_stata("d.dta")
    write_folder(study.astype({"g": "category"}))
    flags = ("--keep", "id", "--keep", "g", "--interval", "--alpha", "0.1")
    found = run("predict", "m.json", source, *flags).csv(dtype={"id": str})
    assert list(found) == ["id", "g", "probability", "lower", "upper"]
    assert found[["id", "g"]].to_numpy().tolist() == study[["id", "g"]].to_numpy().tolist()
    np.testing.assert_allclose(
        found.iloc[:, 2:], saved_fit.predict(study, interval=True, alpha=0.1), 1e-12
    )


def test_kept_cells_are_unchanged():
    Path("d.csv").write_text("id,x,g\n007,1.50,a\nNA,,a\n")
    lines = run("predict", "m.json", "d.csv", "--keep", "id", "--keep", "x").out.splitlines()
    assert [line.rpartition(",")[0] for line in lines] == ["id,x", "007,1.50", "NA,"]
    assert lines[2] == "NA,,"
    Path("d.csv").write_text('id,x,g\n"a, ""b""\nc",1,a\n')
    assert run("predict", "m.json", "d.csv", "--keep", "id").csv()["id"].tolist() == ['a, "b"\nc']


def test_a_file_with_only_a_header(study):
    Path("d.csv").write_text("id,x,g\n")
    study[:0].to_parquet("d.parquet")
    for source in ("d.csv", "d.parquet"):
        assert run("predict", "m.json", source, "--keep", "id") == (0, "id,probability\n", "")


def test_unseen_levels():
    Path("d.csv").write_text("x,g\n1,new\n1,a\n")
    status, out, err = run("predict", "m.json", "d.csv")
    assert (status, out) == (2, "") and '--unseen "missing"' in err
    found = run("predict", "m.json", "d.csv", "--unseen", "missing").csv()
    assert found["probability"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("formula", "flags", "columns"),
    [
        ("code ~ x", ["--model", "mlogit"], ["probability_1", "probability_2", "probability_3"]),
        ("code ~ x", ["--model", "ologit"], ["probability_1", "probability_2", "probability_3"]),
        ("y ~ x", ["--model", "clogit", "--groups", "set"], ["log_odds"]),
        ("y ~ 1", [], ["probability"]),
    ],
)
def test_other_models(formula, flags, columns, study):
    run("fit", "d.csv", formula, "--json", "--save", "m.json", *flags).json()
    assert run("predict", "m.json", "d.csv", "--output", "out.csv") == (0, "", "")
    found = pd.read_csv("out.csv")
    expected = lrstats.load("m.json").predict(study, columns[0].removesuffix("_1"))
    assert list(found) == columns
    np.testing.assert_allclose(found.squeeze(), expected, 1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m.json d.csv --output d.csv", "overwrite"),
        ("m.json d.csv --output link.csv", "overwrite"),
        ("m.json d.csv --output m.json", "overwrite"),
        ("m.json - --output d.csv", "overwrite"),
        ("m.json folder --output folder/1.parquet", "overwrite"),
        ("m.json d.csv --output old.csv --keep idd", "'id'"),
        ("m.json folder --output old.csv --keep lists", "CSV cannot hold"),
        ("m.json d.csv --keep probability", "name of a result"),
        ("m.json d.csv --alpha 5", "alpha"),
        ("m.json none.csv", "no file"),
        ("d.csv m.json", "d.csv is damaged or is not a saved model"),
    ],
)
def test_bad_input_exits_2_and_changes_no_file(arguments, message, monkeypatch, study):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    write_folder(study.assign(lists=[[1]] * len(study)))
    os.link("d.csv", "link.csv")
    Path("old.csv").write_text("old")
    before = contents()
    with open("d.csv") as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        status, out, err = run("predict", *arguments.split())
    assert (status, out) == (2, "") and message in err
    assert contents() == before


def test_memory_does_not_grow_with_the_file(monkeypatch, study):
    monkeypatch.setattr("lrstats.data.files.delimited.BLOCK", 100_000)
    monkeypatch.setenv("LRSTATS_THREADS", "2")
    arguments = ("predict", "m.json", "d.csv", "--keep", "id", "--output", "out.csv")
    peaks = []
    for copies in (100, 100, 600):  # the first run pays for imports
        Path("d.csv").write_text(study[:0].to_csv() + study.to_csv(header=False) * copies)
        tracemalloc.start()
        assert run(*arguments, "--encoding", "utf-8").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize("name", ["risks.xlsx", "risks.PARQUET", "risks.dta", "risks.csv.gz"])
def test_csv_is_not_written_under_the_ending_of_another_format(name):
    found = run("predict", "m.json", "d.csv", "--output", name)
    assert found.status == 2
    assert "End its name with .csv" in found.err
    assert not os.path.exists(name)


def test_a_report_validates_the_model_on_the_rows_that_it_scores(saved_fit, study):
    new = study[:200].assign(g=lambda rows: rows.g.astype(str).mask(rows.index < 3, "other"))
    new.to_csv("new.csv", index=False, na_rep="?")
    flags = ("--report", "v.md", "--unseen", "missing", "--na-values", "?")
    assert len(run("predict", "m.json", "new.csv", *flags).csv()) == 200
    text = Path("v.md").read_text(encoding="utf-8")
    assert f"| AUC (c-statistic) | {saved_fit.performance(new[3:])['auc']:.3f} |" in text
    assert "| Rows left out | 0 | 3 |" in text


@pytest.mark.parametrize(
    ("data", "path", "cause"),
    [("-", "v.md", "name the file"), ("d.csv", "v.pdf", ".docx"), ("bare.csv", "v.md", "'y'")],
)
def test_a_report_that_cannot_be_made_leaves_no_output(data, path, cause, study):
    study.drop(columns="y").to_csv("bare.csv", index=False)
    found = run("predict", "m.json", data, "--report", path)
    assert (found.status, found.out, os.path.exists(path)) == (2, "", False)
    assert cause in found.err
