"""A Dask frame or a folder of Parquet files, read a partition at a time. The only user of Dask frames."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow

from lrstats.data.columns import Column, Labels, Numbers, Table
from lrstats.data.labels import keys, level_counts, level_keys
from lrstats.data.readers import split
from lrstats.data.sources import Frame, check_names
from lrstats.engine.parts import Parts
from lrstats.engine.streamed import Streamed
from lrstats.engine.threads import working
from lrstats.errors import DataError

_PARTITION_BYTES = "96MB"


class PartitionReader:
    """Its tables keep the partitions' own index."""

    def __init__(self, data: Any) -> None:
        self.frame = _parquet(data) if isinstance(data, str | os.PathLike) else data.copy()
        self.names = list(map(str, self.frame.columns))

    def tables(self, names: Sequence[str], together: str | None = None) -> Parts[Table]:
        if together is not None and self._straddles(together):
            self.frame = self.frame.shuffle(on=together, shuffle_method="tasks")
        return Streamed(self._partitions(names), _Splitter(tuple(names), together, self._whole))

    def widened(self, tables: Parts[Table], names: Sequence[str]) -> Parts[Table]:
        assert isinstance(tables, Streamed) and isinstance(tables.split, _Splitter)
        splitter = replace(tables.split, names=(*tables.split.names, *names))
        return replace(tables, partitions=self._partitions(splitter.names), split=splitter)

    def labelled(self, index: pd.Index) -> tuple[Any, pd.Index]:
        return slice(None), index

    def chunks(self, names: Sequence[str], keep: Sequence[str]) -> Iterator[tuple[Table, Any]]:
        for _, load in self._partitions(list(dict.fromkeys([*names, *keep]))):
            partition = load.compute()
            kept = pyarrow.Table.from_pandas(partition[list(keep)], preserve_index=False)
            yield Frame(partition).read(names), kept

    def lazily(self, names: Sequence[str], function: Callable[[Table], Any]) -> Any:
        """`function` of each partition's table, as a Dask collection that is not yet computed."""

        def apply(partition: pd.DataFrame) -> Any:
            with working(None):
                return function(Frame(partition).read(names))

        chosen = self._chosen(names)
        return chosen.map_partitions(apply, meta=apply(chosen._meta), enforce_metadata=False)

    @property
    def _whole(self) -> frozenset[str]:
        return frozenset(
            str(name) for name, dtype in self.frame.dtypes.items() if dtype.kind in "iu"
        )

    def _chosen(self, names: Sequence[str]) -> Any:
        check_names(names, self.names)
        return self.frame[[self.frame.columns[self.names.index(name)] for name in names]]

    def _partitions(self, names: Sequence[str]) -> list[tuple[int, Any]]:
        # Dask would fuse partitions by the share of columns read, and they must stay the same.
        with dask.config.set({"optimization.tune.active": False}):
            return list(enumerate(self._chosen(names).to_delayed()))

    def _straddles(self, name: str) -> bool:
        """Whether some group has rows in more than one partition."""

        def distinct(table: Table) -> np.ndarray:
            return np.asarray(pd.unique(keys(table.columns[name], name)))

        whole = Streamed[Table](
            self._partitions([name]), _Splitter((name,), None, self._whole, False)
        )
        return not pd.Index(
            np.concatenate([np.zeros(0, np.int64), *whole.collect(distinct)])
        ).is_unique


@dataclass(frozen=True)
class _Splitter:
    names: tuple[str, ...]
    together: str | None
    whole: frozenset[str]  # integer columns, which a gap turns to floats in its partition alone
    in_batches: bool = True

    def __call__(self, partition: pd.DataFrame) -> tuple[dict[str, int], list[Table]]:
        table = Frame(partition).read(self.names)
        for name in self.whole.intersection(self.names):
            column = table.columns[name]
            if (
                isinstance(column, Numbers)
                and column.kind == "real"
                and not np.nansum(column.values % 1)
            ):
                table.columns[name] = replace(column, kind="whole")
        checksums = {name: _checksum(column) for name, column in table.columns.items()}
        pieces = split(table, self.together) if self.in_batches else [table]
        return checksums, pieces if len(table) else []


def _checksum(column: Column) -> int:
    """The same for the same values in any order, as a shuffle may reorder them."""
    if isinstance(column, Labels):
        return len(column) + int(level_keys(column.levels)[:-1] @ level_counts(column))
    values = column.values
    bits = values.view(np.int64) if values.dtype.kind == "f" else values
    return len(column) + int(bits.sum(dtype=np.int64))


def _parquet(folder: Any) -> Any:
    try:
        frame = dd.read_parquet(os.path.expanduser(folder), blocksize=_PARTITION_BYTES)
        if len(frame.columns):
            return frame
        trouble = "it holds none"
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        trouble = str(error)
    raise DataError(
        f"The folder {os.fspath(folder)} cannot be read as Parquet files: {trouble.rstrip('.')}. "
        "Pass one data file, or a folder of .parquet files with the same columns."
    )
