"""Data files as people save them, read one needed column at a time."""

from lrstats.data.files.datafile import DataFile, open_file
from lrstats.data.files.origin import FileOptions

__all__ = ["DataFile", "FileOptions", "open_file"]
