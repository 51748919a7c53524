"""Whatever the user passes as data, behind one interface."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from lrstats.data.columns import Column, Labels, Table, check_names
from lrstats.data.imputed import read_record
from lrstats.data.series import from_series
from lrstats.engine.threads import in_order
from lrstats.errors import DataError, listed

# The key in `attrs` for each labelled column's code by label. As JSON, it costs nothing to copy.
CODES = "lrstats.codes"
_THREADED_ROWS = 15_000


class Frame:
    """`labels` are of variables. `guarded` names the columns that cannot change unnoticed."""

    def __init__(self, frame: pd.DataFrame, copied: Collection[str] = ()) -> None:
        self._frame = frame.copy(deep=False)  # so that rows and columns set later do not show
        self.names, self.guarded = list(map(str, keys := frame.columns.tolist())), list(copied)
        self._keys = dict(zip(self.names, keys, strict=True))
        attrs, self._frame.attrs = self._frame.attrs, {}  # pandas would copy them for each column
        labels, codes = attrs.get("labels"), attrs.get(CODES, "{}")
        pairs = labels.items() if isinstance(labels, Mapping) else ()
        self.labels = {str(name): text for name, text in pairs if text and isinstance(text, str)}
        self._codes = json.loads(codes)
        self.imputation, self.cells = read_record(attrs)

    def read(self, names: Sequence[str]) -> Table:
        check_names(names, self.names)
        series = {name: self._frame[self._keys[name]] for name in names}

        def convert(name: str) -> Column:
            column, codes = from_series(series[name], name), self._codes.get(name)
            if codes and isinstance(column, Labels) and set(column.levels) <= codes.keys():
                return replace(column, numbers=tuple(codes[level] for level in column.levels))
            return column

        columns = {}
        if len(self._frame) > _THREADED_ROWS:  # only text is slow enough for threads to pay
            texts = [
                name for name, one in series.items() if pd.api.types.is_string_dtype(one.dtype)
            ]
            columns = dict(zip(texts, in_order(convert, texts), strict=True))
        columns = {name: columns[name] if name in columns else convert(name) for name in names}
        return Table(columns, self._frame.index)


class ArrowLike:
    """An Arrow table or a Polars frame."""

    def __init__(self, table: Any) -> None:
        self._is_polars = not hasattr(table, "column_names")
        self._table = table.clone() if self._is_polars else table
        self.names = table.columns if self._is_polars else table.column_names
        self.labels: dict[str, str] = {}
        self.guarded: list[str] = []  # it may lie over the user's arrays

    def read(self, names: Sequence[str]) -> Table:
        check_names(names, self.names)
        chosen = self._table.select(list(names))
        frame = pyarrow.table(chosen).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
        for name, dtype in chosen.schema.items() if self._is_polars else ():
            if type(dtype).__name__ == "Categorical":  # its order is that of first appearance
                frame[name] = chosen[name].cast(str).to_pandas().astype("category")
        return Frame(frame if names else pd.DataFrame(index=range(len(self._table)))).read(names)


def frame_of(columns: Mapping[Any, Any], read_now: Collection[str] = ()) -> Frame:
    """A dict as a frame. Single values are repeated, and a dict of them is one row.

    Arrays that are not `read_now` are copied: the user may change them before an update reads them.
    """
    columns = {name: _keeping_whole_numbers(values) for name, values in columns.items()}
    later = [n for n, c in columns.items() if isinstance(c, np.ndarray) and str(n) not in read_now]
    columns |= {name: columns[name].copy() for name in later}
    lengths = {name: len(c) for name, c in columns.items() if pd.api.types.is_list_like(c)}
    try:
        if len(set(lengths.values())) > 1:  # pandas would pad a short Series
            ends = (extreme(lengths, key=lengths.__getitem__) for extreme in (min, max))
            sizes = listed(f"{name!r} has {lengths[name]} values" for name in ends)
            raise ValueError(f"they differ in length: {sizes}. Give each one value for each row.")
        return Frame(pd.DataFrame(columns, index=None if lengths else [0], copy=False), later)
    except (ValueError, TypeError) as error:
        raise DataError(f"The dict is not a table of columns: {error}") from None


def frame_of_rows(data: Any) -> Frame | None:
    """A list of dicts, or one row of a frame. None for anything else."""
    index = None
    if isinstance(data, pd.Series) and data.index.inferred_type == "string":
        data, index = [data.to_dict()], [0 if data.name is None else data.name]
    if not (isinstance(data, list | tuple) and data and all(isinstance(r, Mapping) for r in data)):
        return None
    names = dict.fromkeys(name for row in data for name in row)
    columns = {name: _keeping_whole_numbers([row.get(name) for row in data]) for name in names}
    return Frame(pd.DataFrame(columns, index))


def _keeping_whole_numbers(values: Any) -> Any:
    """pandas would turn whole numbers with a None among them into floats, and 2 into "2.0"."""
    if isinstance(values, Iterator):
        values = list(values)
    if isinstance(values, list | tuple) and any(value is None for value in values):
        return np.fromiter(values, object)
    return values
