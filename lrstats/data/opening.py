"""From whatever the user passes as data to its reader."""

import importlib.util
import os
import sys
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from lrstats.data.files import FileOptions
from lrstats.data.readers import MemoryReader, Reader
from lrstats.data.sources import ArrowLike, File, Frame, frame_of
from lrstats.errors import DataError, missing_extra

_DEFAULTS = FileOptions()


def open_reader(data: Any, hints: Collection[str], options: FileOptions = _DEFAULTS) -> Reader:
    """`hints` are names that the caller will want, by which a file's header is found."""
    is_path = isinstance(data, str | os.PathLike)
    if is_path and not is_folder(data):
        return MemoryReader(File(data, hints, options))
    if options != _DEFAULTS:
        given = next(name for name, value in vars(options).items() if value is not None)
        raise DataError(f"{given}= says how to read a file, but the data are not one file's path.")
    if isinstance(data, pd.DataFrame):
        return MemoryReader(Frame(data))
    if isinstance(data, Mapping):
        return MemoryReader(Frame(frame_of(data, hints)))
    if is_path or is_dask_frame(data):
        if importlib.util.find_spec("dask") is None:
            raise missing_extra(f"Reading the folder {data} of Parquet files", "dask")
        from lrstats.data.partitions import PartitionReader

        return PartitionReader(data)
    if _is(data, "polars", "LazyFrame"):
        data = data.collect()
    if _is(data, "polars", "DataFrame") or _is(data, "pyarrow", "Table", "RecordBatch"):
        return MemoryReader(ArrowLike(data))
    raise DataError(
        f"The data cannot be of the type {type(data).__name__}. Pass a pandas, Polars or Dask "
        "frame, an Arrow table, a dict of columns or a file's path."
    )


def is_folder(path: Any) -> bool:
    return os.path.isdir(os.path.expanduser(path))


def is_dask_frame(data: Any) -> bool:
    return _is(data, "dask.dataframe", "DataFrame")


def _is(data: Any, module: str, *classes: str) -> bool:
    """isinstance, without importing a library that the user has not."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(data, tuple(getattr(loaded, c) for c in classes))
