"""A file's text, decompressed by its ending and decoded."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
from typing import IO, Any

from lrstats.data.files.origin import Origin

_SAMPLE = 16_000_000  # bytes
# Among all encodings, a short Western file is taken for a Baltic or an Asian one.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


def open_text(origin: Origin) -> IO[str]:
    """The first call settles the encoding, for every pass over the file."""
    open_bytes: Any = UNPACKERS.get(os.path.splitext(origin.path)[1].lower(), open)
    if origin.encoding is None:
        import chardet

        with open_bytes(origin.path, "rb") as file:
            sample = file.read(_SAMPLE + 1)  # one more tells chardet that a letter may be cut
        found = chardet.detect(sample, max_bytes=_SAMPLE, include_encodings=_ENCODINGS)["encoding"]
        origin.encoding = "utf-8" if found is None or found == "ascii" else found
        if not origin.encoding.lower().startswith("utf-8"):
            origin.tell(
                f"{origin.name} is not UTF-8, and is read as {found}. If letters come out wrong, "
                f'name its own encoding=. If they are right, encoding="{found}" ends this warning.'
            )
    return io.TextIOWrapper(open_bytes(origin.path, "rb"), origin.encoding, newline="")


def _member(path: str, _mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:  # an open member keeps the archive's file open
        names = [n for n in archive.namelist() if n[-1] != "/" and not n.startswith("__MACOSX/")]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files, and must hold one")
        return archive.open(names[0])


UNPACKERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _member}
