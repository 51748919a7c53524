"""A file's bytes, decompressed by its ending."""

import bz2
import gzip
import lzma
import os
import zipfile
from collections.abc import Callable
from typing import IO, Any


def open_bytes(path: str) -> IO[bytes]:
    ending = os.path.splitext(path)[1].lower()
    return _OPENERS.get(ending, open)(path, "rb")


def _only_member(path: str, _mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:  # an open member keeps the archive's file open
        names = [
            each.filename
            for each in archive.infolist()
            if not each.is_dir() and not each.filename.startswith("__MACOSX/")
        ]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files, and must hold one")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[str, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}
