"""A file's text, decompressed by its ending."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
from typing import IO, Any


def open_text(path: str, encoding: str | None) -> IO[str]:
    openers: dict[str, Any] = {
        ".gz": gzip.open,
        ".bz2": bz2.open,
        ".xz": lzma.open,
        ".zip": _member,
    }
    file = openers.get(os.path.splitext(path)[1].lower(), open)(path, "rb")
    return io.TextIOWrapper(file, encoding or "utf-8", newline="")


def _member(path: str, _mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:  # an open member keeps the archive's file open
        names = [n for n in archive.namelist() if n[-1] != "/" and not n.startswith("__MACOSX/")]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files, and must hold one")
        return archive.open(names[0])
