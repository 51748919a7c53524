"""Data files as people save them, read one needed column at a time."""

from lrstats.data.files.datafile import DataFile, open_file
from lrstats.data.files.origin import FileOptions, file_options

__all__ = ["DataFile", "FileOptions", "file_options", "open_file"]
