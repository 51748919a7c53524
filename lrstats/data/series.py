"""pandas Series of every dtype to columns, and back."""

import datetime
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from lrstats.data.columns import Column, Labels, Level, Numbers, booleans, code_type, sorted_labels
from lrstats.errors import DataError, quoted

_DAY = pd.Timedelta(days=1)
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATES = {"datetime", "datetime64", "date"}


def from_series(series: pd.Series, name: str) -> Column:
    """The series as a column, which may share its memory."""
    series = _unpacked(series)
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = tuple(map(as_level, dtype.categories.tolist()))
        return Labels(series.array.codes, levels, declared=True, ordered=bool(dtype.ordered))
    if dtype.kind in "iu" and (isinstance(dtype, np.dtype) or not series.hasnans):
        exact: np.dtype = getattr(dtype, "numpy_dtype", None) or np.dtype(dtype.type)
        return Numbers(series.to_numpy(exact), "whole")
    if dtype.kind in "iuf":
        values = series.to_numpy(np.float64, na_value=np.nan)
        return Numbers(values, "real" if dtype.kind == "f" else "whole")
    if dtype.kind == "b":
        return booleans(series.to_numpy(bool, na_value=False), series.isna().to_numpy())
    if dtype.kind == "M":
        return _days(series, name)
    if dtype.kind == "m":
        return Numbers((series.astype("timedelta64[us]") / _DAY).to_numpy(np.float64))
    if isinstance(series.array, pd.arrays.ArrowStringArray):
        text = series.array.__arrow_array__()
        if text.null_count < len(text):  # an empty column has no type
            return _from_arrow_text(text)
    return _from_objects(series, name)


def to_series(column: Column) -> pd.Series:
    """The column as users' own functions expect it, with no integers narrow enough to wrap."""
    if isinstance(column, Numbers):
        if column.kind == "date":
            moments = pd.to_datetime(column.values, unit="D", utc=True).round("ms")
            return pd.Series(moments.tz_convert(column.zone))
        return pd.Series(column.floats(), copy=True)
    if column.is_boolean and not column.missing().any():
        return pd.Series(column.spread(column.levels, False, bool))
    if column.ordered:
        return _categorical(column)
    return pd.Series(column.spread(column.levels, None, object)).infer_objects()


def _categorical(column: Labels) -> pd.Series:
    dtype = pd.CategoricalDtype(list(column.levels), column.ordered)
    return pd.Series(pd.Categorical.from_codes(column.codes, dtype=dtype))


def to_user_series(column: Column) -> pd.Series:
    """The column in the type from which `from_series` gives it back."""
    if isinstance(column, Labels) and column.declared:
        return _categorical(column)
    if isinstance(column, Numbers) and column.kind == "whole":
        dtype = "Int64" if column.missing().any() else None
        return pd.Series(column.values, dtype=dtype, copy=True)
    return to_series(column)


def as_level(value: Any) -> Level:
    """A Python scalar. A date is spelt alike whatever its type and whatever dates are beside it."""
    if isinstance(value, datetime.datetime):
        return str(value.replace(tzinfo=None)).removesuffix(" 00:00:00")
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def _unpacked(series: pd.Series) -> pd.Series:
    """Without the forms of storage that pandas supports only in part."""
    dtype = series.dtype
    if isinstance(dtype, pd.SparseDtype):
        return pd.Series(np.asarray(series))
    if isinstance(dtype, pd.ArrowDtype):
        arrow, name = series.array.__arrow_array__(), str(dtype.pyarrow_dtype)
        if name == "string_view":
            return pd.Series(pd.arrays.ArrowExtensionArray(arrow.cast("large_string")))
        if name.startswith(("dictionary", "timestamp", "duration", "null")):
            return arrow.to_pandas()
    return series


def _from_arrow_text(text: pyarrow.ChunkedArray) -> Labels:
    """pandas' usual text. Its own factorize would copy the codes twice more."""
    coded = text.dictionary_encode().combine_chunks()
    order = pyarrow.compute.sort_indices(coded.dictionary)
    ranks = np.full(len(order) + 1, -1, code_type(len(order)))
    ranks[order] = np.arange(len(order))
    codes = coded.indices.fill_null(len(order)) if coded.null_count else coded.indices
    levels = tuple(coded.dictionary.take(order).to_pylist())
    return Labels(ranks.take(codes.to_numpy(), mode="wrap"), levels)


def _from_objects(series: pd.Series, name: str) -> Column:
    try:
        # As an array, so that pandas infers no other type for the distinct values.
        codes, uniques = pd.factorize(series.to_numpy() if series.dtype == object else series)
    except (TypeError, ValueError, NotImplementedError):
        raise _unreadable(name, "holds lists or other containers") from None
    found = np.asarray(uniques, dtype=object)
    kind = pd.api.types.infer_dtype(found)
    if kind in _NUMBERS:
        largest = max(map(abs, found), default=0)
        if isinstance(largest, int) and largest > sys.float_info.max:
            raise _unreadable(name, "holds a whole number of over 300 digits")
        if kind == "integer" and codes.min() >= 0 and largest < 2**63:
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
        ranks, words = pd.factorize(uniques, sort=True)  # quicker than Python for a million IDs
        codes = np.append(ranks, -1).astype(code_type(len(words))).take(codes)
        return Labels(codes, tuple(map(str, np.asarray(words, object))))
    for value in found:
        if not isinstance(value, str | int | float | np.integer | np.floating | np.bool_):
            raise _unreadable(name, f"holds {value!r:.40}, of the type {type(value).__name__}")
    levels = [as_level(value) for value in found]
    word = next((level for level in levels if isinstance(level, str)), levels[0])
    doubt = (
        f"Column {name!r} mixes numbers with other values, such as {word!r}. Correct those cells, "
        f"or write C({quoted(name)}) if every value is a category."
    )
    return replace(sorted_labels(codes, levels), doubt=doubt)


def _days(series: pd.Series, name: str) -> Numbers:
    try:
        moments = pd.to_datetime(series, utc=True).astype("datetime64[us, UTC]")
    except (ValueError, TypeError) as error:
        raise _unreadable(name, f"holds dates that cannot be read ({error})") from None
    since = moments - pd.Timestamp(0, tz=datetime.UTC).as_unit("us")
    zone = getattr(next(iter(series.dropna()), None), "tzinfo", None)
    return Numbers((since / _DAY).to_numpy(np.float64), "date", zone)


def _unreadable(name: str, trouble: str) -> DataError:
    return DataError(
        f"Column {name!r} {trouble}, which a model cannot use. Convert it to numbers or to text."
    )
