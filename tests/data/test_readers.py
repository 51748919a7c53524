"""Files as frames, columns that are read after the fit, and readers that hold no column."""

import pickle

import numpy as np
import pandas as pd
import pytest
from data.files.plain_values import plain

import lrstats
from lrstats.data.files import FileOptions
from lrstats.data.opening import open_reader, read_frame


def read(data, name):
    return open_reader(data, [name]).tables([name]).collect(lambda t: t.columns[name])[0]


def test_a_frame_keeps_a_files_codes_and_labels(tmp_path):
    pd.DataFrame({"sex": [2, 1, 5], "n": [1, None, 3], "g": list("bab")}).to_stata(
        path := tmp_path / "d.dta",
        write_index=False,
        value_labels={"sex": {1: "Male", 2: "Female", 5: "Other"}},
        variable_labels={"n": "Visits"},
    )
    frame = read_frame(path, None, FileOptions())
    assert open_reader(frame, []).labels == open_reader(path, []).labels == {"n": "Visits"}
    assert all(plain(read(frame, name)) == plain(read(path, name)) for name in frame)
    assert (read(frame, "sex").numbers, read(frame, "n").kind) == ((1, 2, 5), "whole")
    frame = frame[:2].assign(sex=lambda rows: rows["sex"].cat.set_categories(["Female", "Male"]))
    assert read(frame, "sex").numbers == (2, 1)
    renamed = frame.assign(sex=frame["sex"].cat.rename_categories(["F", "M"]))
    assert read(renamed, "sex").numbers is None


def test_a_frame_tells_of_a_column_that_a_fit_would_refuse(tmp_path):
    (path := tmp_path / "d.csv").write_text("Trial\n\nshare;dose\n5%;1,5\n7%;N/A\n")
    with pytest.warns(lrstats.LrstatsWarning, match="kept as text.*'share'"):
        frame = read_frame(path, None, FileOptions())
    assert frame.fillna(0).to_dict("list") == {"share": ["5%", "7%"], "dose": [1.5, 0]}


def test_a_frame_keeps_apart_ids_that_are_equal_as_numbers(tmp_path):
    (path := tmp_path / "d.csv").write_text("id,x\n3.1,1.5\n3.10,2.50\n3.1,1.5\n")
    with pytest.warns(lrstats.LrstatsWarning, match="kept as text.*'id'"):
        frame = read_frame(path, None, FileOptions())
    assert frame.to_dict("list") == {"id": ["3.1", "3.10", "3.1"], "x": [1.5, 2.5, 1.5]}


def test_rows_that_moved_are_not_joined_to_the_fit():
    values = np.random.default_rng(0).integers(0, 2, (80, 3)).astype(float)
    data = pd.DataFrame(values, columns=list("yxz"), copy=False)
    fit = lrstats.logit("y ~ x", data)
    np.testing.assert_allclose(
        fit.update(". ~ . + z").params, lrstats.logit("y ~ x + z", data).params
    )
    values[:] = values[::-1].copy()
    for call in (lambda: fit.update(". ~ . + z"), lambda: fit.margins(by="z")):
        with pytest.raises(lrstats.DataError, match="has changed since the fit"):
            call()


def test_a_detached_reader_holds_no_column():
    reader = open_reader(pd.DataFrame({"x": [1, 2], "email": "a@secret"}, index=["p", "q"]), [])
    tables = reader.tables(["x"])
    pickled = pickle.dumps(reader.detached(["x"]))
    assert b"secret" not in pickled and b"email" not in pickled
    assert list(pickle.loads(pickled).labelled(pd.Index([1]))[1]) == ["q"]
    with pytest.raises(lrstats.DataError, match="pickled or copied"):
        pickle.loads(pickled).widened(tables, ["email"])


def test_a_folder_is_read_in_order_and_as_one_file_is(tmp_path):
    for number in range(12):
        pd.DataFrame({"n": number, "g": [" a", ""]}).to_parquet(tmp_path / f"part.{number}.parquet")
    tables = open_reader(tmp_path, []).tables(["n", "g"]).collect(lambda table: table.columns)
    assert [plain(table["n"])[0] for table in tables] == list(range(12))
    assert plain(tables[0]["g"]) == ["a", None]
