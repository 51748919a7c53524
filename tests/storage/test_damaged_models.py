"""Files that are not what `save` wrote."""

import hashlib
import json
import os
import pickle

import pytest
from storage.version1_models import KEPT, kept_rows

import lrstats
from lrstats import LrstatsError

GOOD = (KEPT / "mlogit.json").read_bytes()


def edited(change):
    """The good file with a change, and a checksum that matches it."""
    document = json.loads(GOOD)
    change(document["model"])
    text = json.dumps(document["model"], sort_keys=True)
    return json.dumps(document | {"sha256": hashlib.sha256(text.encode()).hexdigest()}).encode()


BAD = {
    "empty": (b"", "damaged"),
    "cut short": (GOOD[:900], "damaged"),
    "foreign": (b'{"weights": [1, 2]}', "not a saved model"),
    "list": (b"[]", "not a saved model"),
    "pickle": (pickle.dumps([1]), "not a saved model"),
    "nested": (b"[" * 200_000, "damaged"),
    "one digit": (GOOD.replace(b'"nobs": 400', b'"nobs": 401'), "checksum"),
    "newer": (GOOD.replace(b'"format_version": 1', b'"format_version": 3'), "Upgrade"),
    "odd version": (GOOD.replace(b'"format_version": 1', b'"format_version": "1"'), "damaged"),
    "no estimate": (edited(lambda model: model.pop("estimate")), "lacks 'estimate'"),
    "short": (edited(lambda model: model["estimate"]["theta"].pop()), "damaged"),
    "odd model": (edited(lambda model: model["options"].update(model="probit")), "damaged"),
    "odd option": (edited(lambda model: model["options"].update(method="x")), "damaged"),
}


@pytest.mark.parametrize("name", BAD)
def test_the_error_names_the_file(name, tmp_path):
    content, cause = BAD[name]
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(LrstatsError, match=rf"bad\.json.*{cause}"):
        lrstats.load(tmp_path / "bad.json")


def test_what_is_not_a_file(tmp_path):
    for path in (tmp_path / "none.json", tmp_path):
        with pytest.raises(LrstatsError, match=path.name):
            lrstats.load(path)
    for call in (lrstats.load, lrstats.load(KEPT / "mlogit.json").save):
        with pytest.raises(LrstatsError, match="path"):
            call(None)


def test_layout_and_line_endings_do_not_matter(tmp_path):
    text = json.dumps(json.loads(GOOD), indent=2, ensure_ascii=False)
    (tmp_path / "model.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert lrstats.load(tmp_path / "model.json").nobs == 400


def test_no_text_of_the_file_is_run(tmp_path):
    code, path = f"open({str(tmp_path / 'ran')!r}, 'w')", tmp_path / "model.json"
    path.write_bytes(edited(lambda model: model.update(formula=f"g ~ I({code})")))
    assert lrstats.load(path).predict(kept_rows(5)).notna().all(axis=None)
    for kind in ("call", "own"):
        tree = {kind: "eval", "args": [{"constant": code}], "kwargs": {}}
        path.write_bytes(edited(lambda m, t=tree: m["design"]["factors"][0].update(expression=t)))
        with pytest.raises(LrstatsError, match="eval"):
            lrstats.load(path)
    assert not (tmp_path / "ran").exists()


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.json").write_bytes(GOOD)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LrstatsError, match=r"model\.json: No space"):
        lrstats.logit("y ~ x0", kept_rows()).save(path)
    assert path.read_bytes() == GOOD
    assert list(tmp_path.iterdir()) == [path]


def test_a_model_is_never_saved_over_a_document(study, tmp_path):
    (path := tmp_path / "table.docx").write_text("a table")
    with pytest.raises(lrstats.LrstatsError, match=r"\.json"):
        lrstats.logit("y ~ days", study).save(path)
    assert path.read_text() == "a table"
