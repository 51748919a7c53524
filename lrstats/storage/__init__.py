"""Saved models: one strict JSON file, with a version and no rows. docs/saving.md has the format."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lrstats.atomic import write_whole
from lrstats.errors import LrstatsError, check_choice, listed
from lrstats.model import Model
from lrstats.storage import version1
from lrstats.storage.disclosure import without_rows
from lrstats.storage.reading import own_names, read_model
from lrstats.storage.writing import model_content
from lrstats.version import __version__

FORMAT = "lrstats model"
FORMAT_VERSION = 2
_OTHER_ENDINGS = ".csv .tsv .docx .dta .html .md .parquet .pdf .sav .tex .xls .xlsx"


def check_ending(path: str | os.PathLike[str]) -> None:
    """A slip between save and report must not put JSON over a document or a data file."""
    if os.path.splitext(name := _name_of(path))[1].lower() in _OTHER_ENDINGS.split():
        raise LrstatsError(
            f"Cannot save the model as {name}: it is JSON, so end its name in .json. For a "
            "document, ask for a report or a table."
        )


def save(model: Model, path: str | os.PathLike[str], groups: bool = False) -> None:
    check_ending(path)
    check_choice("groups", groups, (False, True))
    content = model_content(without_rows(model, groups))
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "lrstats_version": __version__,
        "sha256": _digest(content),
        "model": content,
    }
    write_whole(_name_of(path), json.dumps(document, allow_nan=False).encode() + b"\n")


def load(path: str | os.PathLike[str], functions: Mapping[str, Any] | None = None) -> Model:
    name = _name_of(path)
    given = functions if isinstance(functions, Mapping) else {}
    own = {key: each for key, each in given.items() if callable(each)}
    with _explained(name):
        document = json.loads(Path(path).expanduser().read_bytes())
        version = _version(document)
    if version > FORMAT_VERSION:
        raise LrstatsError(
            f"{name} has format version {version}, from a newer lrstats; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade lrstats."
        )
    with _explained(name):
        content = document["model"]
        if document["sha256"] != _digest(content):
            raise ValueError("its content does not match its checksum")
        content = version1.upgrade(content) if version == 1 else content
        model = read_model(content, own)
    if lacking := sorted(own_names(model) - own.keys()):
        example = ", ".join(f"{each!r}: {each}" for each in lacking)
        raise LrstatsError(
            f"The model in {name} calls your own {listed(lacking)}, of which it keeps only the "
            f"name. Load it in Python with functions={{{example}}}."
        )
    return model


def _name_of(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise LrstatsError(
            f'A model\'s file is named by a path, as "model.json", not {path!r:.60}.'
        )
    return os.fspath(path)


def _version(document: Any) -> int:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it lacks "format": "{FORMAT}"')
    version = document["format_version"]
    if type(version) is not int or version < 1:
        raise ValueError("its format version is not a positive whole number")
    return version


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Values of the wrong shape fail with errors of every class."""
    try:
        yield
    except OSError as error:
        raise LrstatsError(
            f"Cannot read the model {name}: {error.strerror}. Check the path."
        ) from None
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise LrstatsError(
            f"{name} is damaged or is not a saved model ({cause}). Restore it, or fit and save "
            "again."
        ) from None


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
