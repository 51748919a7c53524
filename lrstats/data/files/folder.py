"""A folder of Parquet files, as stretches of rows that can each be read alone."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from lrstats.data.files.typed import as_series
from lrstats.errors import DataError

STRETCH_CELLS = 12_000_000  # about 100 MB; a row group is never split, however large
_ENDINGS = (".parquet", ".parq", ".pq", "")


@dataclass(frozen=True)
class Stretch:
    """Adjacent row groups of one file."""

    path: str
    row_groups: range
    rows: range  # their positions among all the folder's rows
    from_path: dict[str, Any]  # the columns that folders such as year=2020 stand for


def survey_folder(folder: Any, order: Callable[[str], Any]) -> tuple[list[Stretch], pd.DataFrame]:
    """The stretches in this `order` of their paths, and a frame of no rows with the columns."""
    root = os.path.abspath(os.path.expanduser(folder))
    stretches: list[Stretch] = []
    with _explained(root):
        # Arrow's listing skips what writers mark as no data, such as _SUCCESS.
        listed = pyarrow.dataset.dataset(root, pa.schema([])).files
        paths = sorted((p for p in listed if Path(p).suffix.lower() in _ENDINGS), key=order)
        if not paths:
            raise ValueError("it holds none")
        dataset = pyarrow.dataset.dataset(paths, partitioning="hive", partition_base_dir=root)
    types = {field.name: field.type for field in dataset.schema}
    start = 0
    for fragment in dataset.get_fragments():
        with _explained(fragment.path):
            metadata = fragment.metadata
            stored = fragment.physical_schema
        known = pyarrow.dataset.get_partition_keys(fragment.partition_expression)
        from_path = {name: value for name, value in known.items() if name not in stored.names}
        for field in stored:  # a file in which a column is empty may not know its type
            if pa.types.is_null(types.get(field.name, pa.null())):
                types[field.name] = field.type
        for groups, count in _runs(metadata):
            stretches.append(Stretch(fragment.path, groups, range(start, start + count), from_path))
            start += count
    return stretches, pa.schema(types).empty_table().to_pandas(date_as_object=False)


def read_stretch(stretch: Stretch, names: Sequence[str], columns: Any = None) -> pd.DataFrame:
    """Dask passes `columns` when only some of the `names` are wanted."""
    columns = names if columns is None else columns
    rows = pd.RangeIndex.from_range(stretch.rows)
    stored = [name for name in columns if name not in stretch.from_path]
    with _explained(stretch.path), pyarrow.parquet.ParquetFile(stretch.path) as file:
        if lacking := [name for name in stored if name not in file.schema_arrow.names]:
            raise ValueError(f"it has no column {lacking[0]!r}")
        table = file.read_row_groups(stretch.row_groups, stored, use_threads=False)
        if len(table) != len(rows):
            raise ValueError("it has changed since the folder was opened")
        values = {name: as_series(table[name]).array for name in stored} | stretch.from_path
    return pd.DataFrame({name: values[name] for name in columns}, rows, copy=False)


def _runs(metadata: Any) -> Iterator[tuple[range, int]]:
    """A file's row groups in runs of bounded size, each with its number of rows."""
    first = rows = 0
    for group in range(metadata.num_row_groups):
        more = metadata.row_group(group).num_rows
        if rows and (rows + more) * metadata.num_columns > STRETCH_CELLS:
            yield range(first, group), rows
            first, rows = group, 0
        rows += more
    yield range(first, metadata.num_row_groups), rows


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, IndexError, pa.ArrowException) as error:
        raise DataError(
            f"{path} cannot be read as Parquet files: {str(error).rstrip('.')}. Pass one data "
            "file, or a folder of .parquet files with the same columns that stay as they are."
        ) from None
