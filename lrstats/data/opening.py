"""From whatever the user passes as data to its reader."""

import importlib.util
import json
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from lrstats.data.columns import Labels
from lrstats.data.files import FileOptions, open_file
from lrstats.data.readers import ColumnSource, MemoryReader, Reader
from lrstats.data.series import to_user_series
from lrstats.data.sources import CODES, ArrowLike, Frame, frame_of, frame_of_rows
from lrstats.errors import DataError, missing_extra, warn

_DEFAULTS = FileOptions()


def open_reader(
    data: Any,
    hints: Collection[str],
    options: FileOptions = _DEFAULTS,
    identifiers: Collection[str] = (),
) -> Reader:
    """`hints` are names that the caller will want, by which a file's header is found.

    `identifiers` name the columns of clusters, strata and sets, where "3.1" is not "3.10".
    """
    is_path = isinstance(data, str | os.PathLike)
    if is_path and not os.path.isdir(os.path.expanduser(data)):
        return MemoryReader(open_file(data, hints, options, identifiers))
    if options != _DEFAULTS:
        given = next(name for name, value in vars(options).items() if value is not None)
        raise DataError(f"{given}= says how to read a file, but the data are not one file's path.")
    if isinstance(data, pd.DataFrame):
        return MemoryReader(Frame(data))
    if (rows := frame_of_rows(data)) is not None:
        return MemoryReader(rows)
    if isinstance(data, Mapping):
        return MemoryReader(frame_of(data, hints))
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
        "frame, an Arrow table, a dict of columns, a list of dicts or a file's path."
    )


def read_frame(path: Any, columns: Sequence[str] | None, options: FileOptions) -> pd.DataFrame:
    """A file as a frame, read as a fit reads it."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"Give a file's path to read, not a {type(path).__name__}.")
    names = [columns] if isinstance(columns, str) else list(() if columns is None else columns)
    file = open_file(path, names, options, identifiers=None)
    return as_frame(file, file.names if columns is None else names)


def as_frame(source: ColumnSource, names: Sequence[str]) -> pd.DataFrame:
    table = source.read(names)
    for column in table.columns.values():
        if isinstance(column, Labels) and column.doubt:
            warn(f"A column is kept as text. {column.doubt}")
    frame = pd.DataFrame({n: to_user_series(c) for n, c in table.columns.items()}, table.index)
    frame.attrs["labels"] = {name: text for name, text in source.labels.items() if name in frame}
    labels = {name: c for name, c in table.columns.items() if isinstance(c, Labels)}
    if codes := {name: column.codebook for name, column in labels.items() if column.numbers}:
        frame.attrs[CODES] = json.dumps(codes)
    return frame


def is_dask_frame(data: Any) -> bool:
    return _is(data, "dask.dataframe", "DataFrame")


def _is(data: Any, module: str, *classes: str) -> bool:
    """isinstance, without importing a library that the user has not."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(data, tuple(getattr(loaded, c) for c in classes))
