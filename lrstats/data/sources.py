"""Whatever the user passes as data, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Table
from lrstats.data.files import FileOptions, open_file
from lrstats.data.series import from_series
from lrstats.engine.threads import in_order
from lrstats.errors import DataError, suggestion

_THREADED_ROWS = 50_000


class Source(ABC):
    """Data that fit in memory. Columns are converted only when they are asked for."""

    names: Sequence[str]

    @abstractmethod
    def read(self, names: Sequence[str]) -> Table: ...


class Frame(Source):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame.copy(deep=False)  # so that rows and columns set later do not show
        self.names = list(map(str, frame.columns.tolist()))

    def read(self, names: Sequence[str]) -> Table:
        check_names(names, self.names)
        places = {name: place for place, name in enumerate(self.names)}
        series = [(self._frame.iloc[:, places[name]], name) for name in names]

        def convert(pair: tuple[pd.Series, str]) -> Column:
            return from_series(*pair)

        slow = len(self._frame) > _THREADED_ROWS and any(s.dtype.kind == "O" for s, _ in series)
        columns = (in_order if slow else map)(convert, series)
        return Table(dict(zip(names, columns, strict=True)), self._frame.index)


class ArrowLike(Source):
    """An Arrow table or a Polars frame."""

    def __init__(self, table: Any) -> None:
        self._is_polars = not hasattr(table, "column_names")
        self._table = table.clone() if self._is_polars else table
        self.names = table.columns if self._is_polars else table.column_names

    def read(self, names: Sequence[str]) -> Table:
        import pyarrow

        check_names(names, self.names)
        chosen = self._table.select(list(names))
        frame = pyarrow.table(chosen).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
        for name, dtype in chosen.schema.items() if self._is_polars else ():
            if type(dtype).__name__ == "Categorical":  # its order is that of first appearance
                frame[name] = chosen[name].cast(str).to_pandas().astype("category")
        return Frame(frame if names else pd.DataFrame(index=range(len(self._table)))).read(names)


class File(Source):
    def __init__(self, path: Any, hints: Collection[str], options: FileOptions) -> None:
        self.file = open_file(path, hints, options)
        self.names = self.file.names

    def read(self, names: Sequence[str]) -> Table:
        check_names(names, list(set(self.names)))
        return self.file.read(names)


def check_names(wanted: Sequence[str], names: Sequence[str]) -> None:
    known = set(names)
    for name in wanted:
        if name not in known:
            raise DataError(f"The data have no column {name!r}. {suggestion(name, names)}")
        if len(known) < len(names) and names.count(name) > 1:
            raise DataError(f"The data have more than one column named {name!r}. Rename one.")


def frame_of(columns: Mapping[Any, Any], read_now: Collection[str] = ()) -> pd.DataFrame:
    """A dict as a frame. Single values are repeated, and a dict of them is one row.

    Arrays that are not `read_now` are copied: the user may change them before an update reads them.
    """
    columns = {name: _keeping_whole_numbers(values) for name, values in columns.items()}
    for name, values in columns.items():
        if isinstance(values, np.ndarray) and str(name) not in read_now:
            columns[name] = values.copy()
    lengths = {name: len(c) for name, c in columns.items() if pd.api.types.is_list_like(c)}
    if len(set(lengths.values())) > 1:
        short, long = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
        raise DataError(
            f"The columns differ in length: {short!r} has {lengths[short]} values and {long!r} has "
            f"{lengths[long]}. Give each column one value for each row."
        )
    try:
        return pd.DataFrame(columns, index=None if lengths else [0], copy=False)
    except (ValueError, TypeError) as error:
        raise DataError(f"The dict is not a table of columns: {error}") from None


def _keeping_whole_numbers(values: Any) -> Any:
    """pandas would turn whole numbers with a None among them into floats, and 2 into "2.0"."""
    if isinstance(values, Iterator):
        values = list(values)
    if isinstance(values, list | tuple) and any(value is None for value in values):
        return np.fromiter(values, object)
    return values
