"""A Dask frame or a folder of Parquet files, read a partition at a time."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
from dask.utils import natural_sort_key

from lrstats.data.columns import Column, Labels, Numbers, Table, check_names
from lrstats.data.files.datafile import PARQUET_ENDINGS
from lrstats.data.files.origin import Origin
from lrstats.data.files.typed import as_series
from lrstats.data.imputed import Imputation
from lrstats.data.labels import bits, keys
from lrstats.data.readers import split
from lrstats.data.sources import Frame
from lrstats.engine.parts import Parts
from lrstats.engine.streamed import Partitions, Streamed
from lrstats.engine.threads import working
from lrstats.errors import DataError

STRETCH_CELLS = 12_000_000  # about 100 MB; a row group is never split, however large
_ENDINGS = (*PARQUET_ENDINGS, "")


class PartitionReader:
    """Its tables keep a Dask frame's own index. A folder's rows are numbered from 0."""

    def __init__(self, data: Any) -> None:
        self._is_folder = isinstance(data, str | os.PathLike)
        self.frame = _folder_frame(data) if self._is_folder else data.copy()
        self.names: Sequence[str] = list(map(str, self.frame.columns))
        self.labels: Mapping[str, str] = {}
        self.imputation: Imputation | None = None
        self.filled: Mapping[str, np.ndarray] = {}
        self._kinds = {str(name): dtype.kind for name, dtype in self.frame.dtypes.items()}

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        if together is not None and self._straddles(together):
            self.frame = self.frame.shuffle(on=together, shuffle_method="tasks")
        return Streamed(self._partitions(names), self._converter(names, together))

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        assert isinstance(tables, Streamed) and isinstance(tables.split, _Converter)
        names = [*tables.split.kinds, *names]
        converter = self._converter(names, tables.split.together)
        return replace(tables, partitions=self._partitions(names), split=converter)

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        is_moved = self._is_folder and not index.is_monotonic_increasing  # to bring sets together
        order = index.argsort() if is_moved else slice(None)
        return order, index[order]

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        convert = self._converter(names).table
        for partition in self._partitions(list(dict.fromkeys([*names, *keep]))).loaded():
            kept = pa.Table.from_pandas(partition[list(keep)], preserve_index=False)
            yield convert(partition), kept

    def lazily(self, names: Sequence[str], function: Callable[[Table], Any]) -> Any:
        """`function` of each partition's table, as a Dask collection that is not yet computed."""
        convert = self._converter(names).table

        def apply(partition: pd.DataFrame) -> Any:
            with working(None):
                return function(convert(partition))

        chosen = self._chosen(names)
        empty = apply(dd.utils.make_meta(chosen))
        return chosen.map_partitions(apply, meta=empty, enforce_metadata=False)

    def _converter(self, names: Sequence[str], together: str | None = None) -> "_Converter":
        check_names(names, self.names)
        return _Converter({name: self._kinds[name] for name in names}, together)

    def _chosen(self, names: Sequence[str]) -> Any:
        check_names(names, self.names)
        return self.frame[[self.frame.columns[self.names.index(name)] for name in names]]

    def _partitions(self, names: Sequence[str]) -> Partitions:
        # Dask would fuse partitions by the share of columns read, and they must stay the same.
        with dask.config.set({"optimization.tune.active": False}):
            return Partitions.of(self._chosen(names).optimize())

    def _straddles(self, name: str) -> bool:
        """Whether some group has rows in more than one partition."""

        def distinct(table: Table) -> np.ndarray:
            column = table.columns[name]
            return np.asarray(pd.unique(keys(column, name)[~column.missing()]))

        tables = Streamed[Table](self._partitions([name]), self._converter([name], name))
        found = tables.collect(distinct)
        return bool(found) and not pd.Index(np.concatenate(found)).is_unique


@dataclass(frozen=True)
class _Converter:
    """Turns a partition into tables."""

    kinds: dict[str, str]  # NumPy's letter for each column's type
    together: str | None

    def __call__(self, partition: pd.DataFrame) -> tuple[dict[str, int], list[Table]]:
        table = self.table(partition)
        return _checksums(table), split(table, self.together) if len(table) else []

    def table(self, partition: pd.DataFrame) -> Table:
        table = Frame(partition).read(list(self.kinds))
        columns = {name: _as_kind(each, self.kinds[name]) for name, each in table.columns.items()}
        return Table(columns, table.index)


def _as_kind(column: Column, kind: str) -> Column:
    """The column in the whole frame's type, which gaps may have changed in one partition."""
    if isinstance(column, Labels) or column.kind != "real" or kind == "f":
        return column
    if kind in "iu":
        return column if np.nansum(column.values % 1) else Numbers(column.values, "whole")
    if not column.missing().all():
        return column
    if kind == "M":
        return Numbers(column.values, "date")
    return Labels(np.full(len(column), -1, np.int8), ())


def _checksums(table: Table) -> dict[str, int]:
    """The same for the same rows in any order, as a shuffle may reorder them.

    Each value is weighted by its row's first, so that values that change rows show too.
    """
    checksums, weights = {}, None
    for name, column in table.columns.items():
        values = bits(column)
        if weights is None:
            weights = (values ^ (values >> 32)) * 2 + 1  # odd, so that no bit is lost
        checksums[name] = len(table) + int(np.einsum("i,i", values, weights))
    return checksums


@dataclass(frozen=True)
class Stretch:
    """Adjacent row groups of one file."""

    path: str
    row_groups: range
    rows: range  # their positions among all the folder's rows
    from_path: dict[str, Any]  # the columns that folders such as year=2020 stand for


def _folder_frame(folder: Any) -> Any:
    """A Dask frame with a partition for each stretch, part.2 before part.10."""
    root = os.path.abspath(os.path.expanduser(folder))
    stretches: list[Stretch] = []
    with Origin(root, root).explaining():
        # Arrow's listing skips what writers mark as no data, such as _SUCCESS.
        listed = pyarrow.dataset.dataset(root, pa.schema([])).files
        paths = [path for path in listed if Path(path).suffix.lower() in _ENDINGS]
        paths.sort(key=natural_sort_key)
        if not paths:
            raise DataError(f"{root} holds no Parquet files. Name one data file in it.")
        dataset = pyarrow.dataset.dataset(paths, partitioning="hive", partition_base_dir=root)
    types = {field.name: field.type for field in dataset.schema}
    start = 0
    for fragment in dataset.get_fragments():
        with Origin(fragment.path, fragment.path).explaining():
            metadata, stored = fragment.metadata, fragment.physical_schema
        known = pyarrow.dataset.get_partition_keys(fragment.partition_expression)
        from_path = {name: value for name, value in known.items() if name not in stored.names}
        for field in stored:  # a file in which a column is empty may not know its type
            if pa.types.is_null(types.get(field.name, pa.null())):
                types[field.name] = field.type
        sizes = [metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)]
        step = max(STRETCH_CELLS // (max(sizes, default=0) * metadata.num_columns + 1), 1)
        for first in range(0, len(sizes) or 1, step):
            groups = range(first, min(first + step, len(sizes)))
            rows = range(start, start + sum(sizes[first : first + step]))
            stretches.append(Stretch(fragment.path, groups, rows, from_path))
            start = rows.stop
    empty = pa.schema(types).empty_table().to_pandas(date_as_object=False)
    # Dask would turn decimals, and booleans with gaps, into text.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(
            _read, stretches, args=[tuple(empty)], meta=empty, enforce_metadata=False
        )


def _read(stretch: Stretch, names: Sequence[str], columns: Any = None) -> pd.DataFrame:
    """Dask passes `columns` when only some of the `names` are wanted."""
    columns = names if columns is None else columns
    rows = pd.RangeIndex.from_range(stretch.rows)
    stored = [name for name in columns if name not in stretch.from_path]
    origin = Origin(stretch.path, stretch.path)
    with origin.explaining(), pyarrow.parquet.ParquetFile(stretch.path) as file:
        if lacking := [name for name in stored if name not in file.schema_arrow.names]:
            raise DataError(
                f"{origin.name} has no column {lacking[0]!r}. Add it, or move the file."
            )
        table = file.read_row_groups(stretch.row_groups, stored, use_threads=False)
        if len(table) != len(rows):
            raise DataError(f"{origin.name} has changed since it was opened. Start again.")
        values = {name: as_series(table[name]).array for name in stored} | stretch.from_path
    return pd.DataFrame({name: values[name] for name in columns}, rows, copy=False)
