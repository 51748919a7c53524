"""One writer a format, chosen by a file's ending.

A writer is a module here with `render(document)`, which returns text (saved as UTF-8) or bytes.
"""

import os
from collections.abc import Collection
from importlib import import_module

from lrstats.atomic import write_whole
from lrstats.errors import LrstatsError
from lrstats.output.document import Document

# By name, so that a writer's library is imported only when its format is asked for.
REPORT_WRITERS = {".html": "html", ".docx": "word", ".md": "markdown"}
WRITERS = REPORT_WRITERS | {".tex": "latex", ".xlsx": "excel", ".csv": "csv"}
REPORT_ENDINGS = tuple(REPORT_WRITERS)
TABLE_ENDINGS = tuple(WRITERS)


def check_ending(path: str | os.PathLike[str], endings: Collection[str]) -> str:
    """The ending of `path` in lower case. Refuses one that is not among `endings`."""
    ending = os.path.splitext(path)[1].lower()
    if ending not in endings:
        raise LrstatsError(
            f"Cannot write {os.fspath(path)}: the ending chooses the format, "
            f"and must be one of {', '.join(endings)}."
        )
    return ending


def save(document: Document, path: str | os.PathLike[str], endings: Collection[str]) -> None:
    """Write `document`, whole or not at all, in the format that the ending of `path` names."""
    writer = import_module(f"{__name__}.{WRITERS[check_ending(path, endings)]}")
    content = writer.render(document)
    write_whole(path, content.encode() if isinstance(content, str) else content)
