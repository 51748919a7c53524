"""pandas Series of every dtype to columns, and back."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Level, Numbers, booleans, sorted_labels
from lrstats.errors import DataError

_DAY = pd.Timedelta(days=1)
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATES = {"datetime", "datetime64", "date"}


def from_series(series: pd.Series, name: str) -> Column:
    """The series as a column, which may share its memory."""
    dtype = series.dtype
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        series = series.array.__arrow_array__().to_pandas()  # a dictionary is a categorical
        dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = tuple(map(_level, dtype.categories.tolist()))
        return Labels(series.array.codes, levels, declared=True, ordered=bool(dtype.ordered))
    if dtype.kind in "iu":
        if isinstance(dtype, np.dtype):
            return Numbers(series.to_numpy(), "whole")
        if series.hasnans:
            return Numbers(series.to_numpy(np.float64, na_value=np.nan), "whole")
        return Numbers(series.to_numpy(dtype.numpy_dtype), "whole")
    if dtype.kind == "f":
        if isinstance(dtype, np.dtype):
            return Numbers(series.to_numpy().astype(np.float64, copy=False))
        return Numbers(series.to_numpy(np.float64, na_value=np.nan))
    if dtype.kind == "b":
        return booleans(series.to_numpy(bool, na_value=False), series.isna().to_numpy())
    if dtype.kind == "M":
        return _days(series, name)
    if dtype.kind == "m":
        return Numbers((series.astype("timedelta64[us]") / _DAY).to_numpy(np.float64))
    if dtype.kind == "c" or isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        raise _unreadable(name, f"has the type {dtype}")
    return _from_objects(series, name)


def to_series(column: Column) -> pd.Series:
    """The column as users' own functions expect it, with no integers narrow enough to wrap."""
    if isinstance(column, Numbers):
        if column.kind == "date":
            return pd.Series(pd.to_datetime(column.values, unit="D")).dt.round("ms")
        return pd.Series(column.floats(), copy=True)
    if column.is_boolean and not column.missing().any():
        return pd.Series(column.spread(column.levels, False, bool))
    if column.ordered:
        return pd.Series(pd.Categorical.from_codes(column.codes, column.levels, ordered=True))
    return pd.Series(column.spread(column.levels, None, object)).infer_objects()


def _from_objects(series: pd.Series, name: str) -> Column:
    try:
        codes, uniques = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise _unreadable(name, "holds lists or other containers") from None
    found = np.asarray(uniques, dtype=object)
    kind = pd.api.types.infer_dtype(found)
    if kind in _NUMBERS:
        if kind == "integer" and codes.min() >= 0 and max(map(abs, found)) < 2**63:
            return Numbers(found.astype(np.int64).take(codes), "whole")
        values = np.append(found.astype(np.float64), np.nan).take(codes)
        return Numbers(values, "whole" if kind == "integer" else "real")
    if kind in _DATES:
        return _days(series, name)
    if kind == "timedelta":
        return from_series(pd.to_timedelta(series), name)
    if kind == "boolean":
        return booleans(np.append(found.astype(bool), False).take(codes), codes < 0)
    if kind == "string":
        return sorted_labels(codes, found.tolist())
    if not all(isinstance(value, str | int | float | np.number | np.bool_) for value in found):
        odd = next(value for value in found if not isinstance(value, str | int | float))
        raise _unreadable(name, f"holds {odd!r}, of the type {type(odd).__name__}")
    levels = [_level(value) for value in found]
    word = next((level for level in levels if isinstance(level, str)), levels[0])
    doubt = (
        f"Column {name!r} mixes numbers with other values, such as {word!r}. Correct those cells, "
        f"or write C({name}) if every value is a category."
    )
    return replace(sorted_labels(codes, levels), doubt=doubt)


def _days(series: pd.Series, name: str) -> Numbers:
    try:
        moments = pd.to_datetime(series, utc=True).astype("datetime64[us, UTC]")
    except (ValueError, TypeError) as error:
        raise _unreadable(name, f"holds dates that cannot be read ({error})") from None
    since = moments - pd.Timestamp(0, tz=datetime.UTC).as_unit("us")
    return Numbers((since / _DAY).to_numpy(np.float64), "date")


def _level(value: Any) -> Level:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def _unreadable(name: str, trouble: str) -> DataError:
    return DataError(
        f"Column {name!r} {trouble}, which a model cannot use. Convert it to numbers or to text."
    )
