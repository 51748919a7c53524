"""Checks on the files that a command will write, made before any work."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from lrstats.errors import LrstatsError


def check_outputs(paths_by_flag: Mapping[str, str | None], inputs: Sequence[str]) -> None:
    taken: dict[Path, str] = {}
    for flag, name in paths_by_flag.items():
        if name is None:
            continue
        path = _resolved(name)
        if os.path.isdir(path) or name == "-":
            raise LrstatsError(f"{flag} takes the name of a file, not {name!r}.")
        if not os.path.isdir(path.parent):
            raise LrstatsError(f"Cannot write {name}: the folder {path.parent} does not exist.")
        if any(_is_part_of(path, each) for each in inputs):
            raise LrstatsError(f"{flag} {name} would overwrite the input. Choose another name.")
        if taken.setdefault(path, flag) != flag:
            raise LrstatsError(f"{taken[path]} and {flag} both name {name}. Give each its own.")


def _is_part_of(path: Path, source: str) -> bool:
    """Whether `path` is the input by any name, or one of the files of an input folder."""
    with suppress(OSError, ValueError, AttributeError):  # one of the two does not exist
        read = os.fstat(sys.stdin.fileno()) if source == "-" else _resolved(source).stat()
        places = [path, *path.parents]
        return path.is_file() and any(os.path.samestat(each.stat(), read) for each in places)
    return False


def _resolved(name: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(name)))
