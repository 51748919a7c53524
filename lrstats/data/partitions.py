"""A Dask frame or a folder of Parquet files, read a partition at a time."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow
from dask.utils import natural_sort_key

from lrstats.data.columns import Column, Labels, Numbers, Table, check_names
from lrstats.data.files.folder import read_stretch, survey_folder
from lrstats.data.labels import keys, level_keys
from lrstats.data.readers import DetachedReader, Reader, split
from lrstats.data.sources import Frame
from lrstats.engine.parts import Parts
from lrstats.engine.streamed import Partitions, Streamed
from lrstats.engine.threads import working


class PartitionReader:
    """Its tables keep a Dask frame's own index. A folder's rows are numbered from 0."""

    def __init__(self, data: Any) -> None:
        self._is_folder = isinstance(data, str | os.PathLike)
        self.frame = _folder_frame(data) if self._is_folder else data.copy()
        self.names: Sequence[str] = list(map(str, self.frame.columns))
        self.labels: Mapping[str, str] = {}
        self._kinds = {str(name): dtype.kind for name, dtype in self.frame.dtypes.items()}

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        if together is not None and self._straddles(together):
            self.frame = self.frame.shuffle(on=together, shuffle_method="tasks")
        return Streamed(self._partitions(names), _Splitter(self._converter(names), together))

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        assert isinstance(tables, Streamed) and isinstance(tables.split, _Splitter)
        names = [*tables.split.convert.kinds, *names]
        splitter = replace(tables.split, convert=self._converter(names))
        return replace(tables, partitions=self._partitions(names), split=splitter)

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        return _in_order(self._is_folder, index)

    def detached(self, names: Sequence[str]) -> Reader:
        return DetachedReader(list(names), self.labels, partial(_in_order, self._is_folder))

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        convert = self._converter(names)
        for partition in self._partitions(list(dict.fromkeys([*names, *keep]))).loaded():
            kept = pyarrow.Table.from_pandas(partition[list(keep)], preserve_index=False)
            yield convert(partition), kept

    def lazily(self, names: Sequence[str], function: Callable[[Table], Any]) -> Any:
        """`function` of each partition's table, as a Dask collection that is not yet computed."""
        convert = self._converter(names)

        def apply(partition: pd.DataFrame) -> Any:
            with working(None):
                return function(convert(partition))

        chosen = self._chosen(names)
        empty = apply(dd.utils.make_meta(chosen))
        return chosen.map_partitions(apply, meta=empty, enforce_metadata=False)

    def _converter(self, names: Sequence[str]) -> "_Converter":
        check_names(names, self.names)
        return _Converter({name: self._kinds[name] for name in names})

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

        splitter = _Splitter(self._converter([name]), together=None, in_batches=False)
        found = Streamed[Table](self._partitions([name]), splitter).collect(distinct)
        return bool(found) and not pd.Index(np.concatenate(found)).is_unique


def _in_order(is_folder: bool, index: pd.Index) -> tuple[Any, pd.Index]:
    is_moved = is_folder and not index.is_monotonic_increasing  # sets were brought together
    order = index.argsort() if is_moved else slice(None)
    return order, index[order]


@dataclass(frozen=True)
class _Converter:
    """Gives a column the whole frame's type, which gaps may have changed in one partition."""

    kinds: dict[str, str]  # NumPy's letter for each column's type

    def __call__(self, partition: pd.DataFrame) -> Table:
        table = Frame(partition).read(list(self.kinds))
        columns = {name: _as_kind(each, self.kinds[name]) for name, each in table.columns.items()}
        return Table(columns, table.index)


def _as_kind(column: Column, kind: str) -> Column:
    if isinstance(column, Labels) or column.kind != "real" or kind == "f":
        return column
    if kind in "iu":
        return column if np.nansum(column.values % 1) else Numbers(column.values, "whole")
    if not column.missing().all():
        return column
    if kind == "M":
        return Numbers(column.values, "date")
    return Labels(np.full(len(column), -1, np.int8), ())


@dataclass(frozen=True)
class _Splitter:
    convert: _Converter
    together: str | None
    in_batches: bool = True

    def __call__(self, partition: pd.DataFrame) -> tuple[dict[str, int], list[Table]]:
        table = self.convert(partition)
        if not len(table):
            return dict.fromkeys(table.columns, 0), []
        return _checksums(table), split(table, self.together) if self.in_batches else [table]


def _checksums(table: Table) -> dict[str, int]:
    """The same for the same rows in any order, as a shuffle may reorder them.

    Each value is weighted by its row's first, so that values that change rows show too.
    """
    checksums, weights = {}, None
    for name, column in table.columns.items():
        bits = _bits(column)
        if weights is None:
            weights = bits >> 32
            weights ^= bits
            weights <<= 1
            weights |= 1  # odd, so that no bit is lost
        checksums[name] = len(table) + int(np.einsum("i,i", bits, weights))
    return checksums


def _bits(column: Column) -> np.ndarray:
    if isinstance(column, Labels):
        return level_keys(column.levels).take(column.codes)
    values = column.values
    return (
        values.view(np.int64) if values.dtype.kind == "f" else values.astype(np.int64, copy=False)
    )


def _folder_frame(folder: Any) -> Any:
    stretches, empty = survey_folder(folder, natural_sort_key)  # part.2 before part.10
    # Dask would turn decimals, and booleans with gaps, into text.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(
            read_stretch, stretches, args=[tuple(empty)], meta=empty, enforce_metadata=False
        )
