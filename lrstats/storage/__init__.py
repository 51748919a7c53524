"""Saved models: one strict JSON file, with a version and no rows. docs/saving.md has the format."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lrstats.atomic import write_whole
from lrstats.errors import LrstatsError, listed
from lrstats.fitting.model import Model
from lrstats.storage.reading import own_names, read_model
from lrstats.storage.writing import model_content
from lrstats.version import __version__

FORMAT = "lrstats model"
FORMAT_VERSION = 1


def save(model: Model, path: str | os.PathLike[str]) -> None:
    content = model_content(model)
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "lrstats_version": __version__,
        "sha256": _digest(content),
        "model": content,
    }
    write_whole(path, json.dumps(document, allow_nan=False).encode() + b"\n")


def load(path: str | os.PathLike[str], functions: Mapping[str, Any] | None = None) -> Model:
    name = os.fspath(path)
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
        content = _content(document, name)
        if lacking := sorted(
            own_names(content) - {k for k, f in (functions or {}).items() if callable(f)}
        ):
            example = ", ".join(f"{each!r}: {each}" for each in lacking)
            raise LrstatsError(
                f"The model in {name} calls your own {listed(lacking)}, of which it keeps only the "
                f"name. Load it in Python with functions={{{example}}}."
            )
        return read_model(content, dict(functions or {}))
    except OSError as error:
        raise LrstatsError(
            f"Cannot read the model {name}: {error.strerror}. Check the path."
        ) from None
    except LrstatsError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise LrstatsError(
            f"{name} is damaged or is not a saved model ({error}). Restore it, or fit and save again."
        ) from None


def _content(document: Any, name: str) -> dict[str, Any]:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it lacks "format": "{FORMAT}"')
    if document["format_version"] > FORMAT_VERSION:
        raise LrstatsError(
            f"{name} has format version {document['format_version']}, from a newer lrstats; this one "
            f"reads up to version {FORMAT_VERSION}. Upgrade lrstats."
        )
    if document["format_version"] < 1 or document["sha256"] != _digest(document["model"]):
        raise ValueError("its content does not match its checksum")
    return dict(document["model"])


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
