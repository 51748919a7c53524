"""Files that are written whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lrstats.errors import LrstatsError


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write `content` to `path`. A failure leaves the old file as it was."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block ends without error.

    Any OSError in the block is reported as a failure to write `path`.
    """
    target = Path(os.path.expanduser(path))
    try:
        if target.exists() and not target.is_file():
            # A device or a pipe must be written to, not renamed over.
            with open(target, "wb") as file:
                yield file
        else:
            # Through the real path, so that a symbolic link stays a link.
            with _draft_of(Path(os.path.realpath(target))) as file:
                yield file
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, FileNotFoundError) and not target.parent.exists():
            cause = f"the folder {target.parent} does not exist"
        raise LrstatsError(f"Cannot write {os.fspath(path)}: {cause}.") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only")
    # Beside the target, as a rename is atomic only within one file system. Not made by
    # tempfile, whose files only their owner can read.
    draft = target.with_name(f".lrstats-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(OSError):  # There is no old file, or the file system has no modes.
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
