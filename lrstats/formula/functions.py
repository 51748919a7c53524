"""Every function that a formula may call. Each works row by row and passes missing values on.

Arguments are columns or constants. A saved model can run these and nothing else.
"""

import functools
import operator
from collections.abc import Callable
from dataclasses import replace
from datetime import date, tzinfo
from typing import Any

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.columns import Column, Labels, Numbers, any_missing, booleans, code_type
from lrstats.data.labels import is_word, places, places_in
from lrstats.data.series import from_series, to_series
from lrstats.errors import listed
from lrstats.formula import categories, curves, products, sequences

Function = Callable[..., Any]

POSITIONS_OR_VALUES = (
    "of a factor, R would give the levels' positions and pandas their values; write "
    ".astype(float) for the values, or .map({...}) to give each level a score"
)
_MIRRORED: dict[Function, Function] = {operator.lt: operator.gt, operator.le: operator.ge}
_MIRRORED |= {mirror: test for test, mirror in _MIRRORED.items()}


def numeric(value: Any) -> Any:
    """A column or a constant as float64, so that nothing wraps and True + True is 2."""
    if isinstance(value, Numbers):
        return value.floats()
    if isinstance(value, Labels):
        value.refuse_if_doubted()
        if value.numbers:
            return value.spread(value.numbers, np.nan, float)
        if words := [level for level in value.levels if isinstance(level, str)]:
            raise TypeError(f"it needs numbers, and has text such as {words[0]!r}")
        return value.spread(value.levels, np.nan, float)
    if isinstance(value, int | float):
        return np.float64(value)
    if isinstance(value, list | np.ndarray):
        raise TypeError("a list or an array cannot stand in for a column; add it to the data")
    raise TypeError(f"it needs numbers, not {value!r:.40}")


def _is_labelled(value: Any) -> bool:
    return isinstance(value, Labels) and bool(value.numbers)


def _by_code(value: Any) -> Any:
    """A labelled column as the numbers that its file stores; anything else as it is."""
    return (
        Numbers(numeric(value), "whole" if _is_whole(value) else "real")
        if _is_labelled(value)
        else value
    )


def through_pandas(function: Function, *args: Any, **kwargs: Any) -> Any:
    """Call a function that expects Series, on the rows where no argument is missing."""
    columns = [each for each in (*args, *kwargs.values()) if isinstance(each, Column)]
    if not columns:
        return function(*args, **kwargs)
    complete = ~any_missing(columns)
    count = int(complete.sum())
    if not count:
        return Numbers(np.full(len(complete), np.nan))

    def given(value: Any) -> Any:
        if not isinstance(value, Column):
            return value
        if isinstance(value, Numbers) and value.values.ndim > 1:
            return value.take(complete).values.T
        return to_series(value.take(complete))

    result = function(*map(given, args), **{key: given(value) for key, value in kwargs.items()})
    if np.ndim(result) not in (1, 2) or len(result) != count:
        raise ValueError("it must give one value for each row")
    if np.ndim(result) == 2:
        column: Column = Numbers(np.asarray(result, dtype=float).T)
    else:
        column = from_series(pd.Series(result), "the result")
    return column if count == len(complete) else _with_gaps(column, complete)


def _with_gaps(column: Column, complete: np.ndarray) -> Column:
    """A column of the complete rows, spread over all the rows."""
    if isinstance(column, Labels):
        codes = np.full(len(complete), -1, column.codes.dtype)
        codes[complete] = column.codes
        return replace(column, codes=codes)
    values = np.full((*column.values.shape[:-1], len(complete)), np.nan)
    values[..., complete] = column.values
    return replace(column, values=values)


def _is_boolean(value: Any) -> bool:
    return value.is_boolean if isinstance(value, Labels) else isinstance(value, bool)


def _is_whole(value: Any) -> bool:
    if isinstance(value, Labels):
        if value.numbers:
            return not np.any(np.mod(value.numbers, 1) > 0)
        return value.is_boolean
    return value.kind == "whole" if isinstance(value, Numbers) else isinstance(value, int)


def _arithmetic(function: Function, keeps_whole: bool = False) -> Function:
    def apply(*args: Any) -> Any:
        if isinstance(function, np.ufunc) and len(args) != function.nin:  # the next one is `out`
            raise TypeError(f"it takes {function.nin} argument(s)")
        if not any(isinstance(each, Column) for each in args):
            constants = [np.asarray(each, dtype=float) for each in args]
            if np.broadcast(*constants).size > limits.SEQUENCE_LENGTH:
                raise ValueError(f"a list may have at most {limits.SEQUENCE_LENGTH:,} values")
            result = function(*constants)
            is_int = keeps_whole and all(map(_is_whole, args)) and abs(result) < 2**53
            return int(result) if is_int else result.tolist()
        values = list(map(numeric, args))
        result = function(*values)
        if result.dtype == bool:
            return booleans(result, np.isnan(sum(values)))
        if function is np.power:  # NumPy says that NaN ** 0 is 1
            result = np.where(np.isnan(sum(values)), np.nan, result)
        return Numbers(result, "whole" if keeps_whole and all(map(_is_whole, args)) else "real")

    return apply


def _comparison(test: Function) -> Function:
    def apply(left: Any, right: Any) -> Any:
        if isinstance(right, Column) and not isinstance(left, Column):
            return _comparison(_MIRRORED.get(test, test))(right, left)
        if _is_labelled(left) and _is_labelled(right):
            left, right = _by_code(left), _by_code(right)
        if isinstance(left, Labels) and isinstance(right, Labels):
            return through_pandas(test, left, right)
        if isinstance(left, Labels) and not isinstance(right, Column):
            return _compare_levels(test, left, right)
        if isinstance(left, Numbers) and left.kind == "date" and isinstance(right, str | date):
            right = _day(right, left.zone)
        return _arithmetic(test)(left, right)

    return apply


def _day(moment: str | date, zone: tzinfo | None) -> float:
    """A date that names no time zone is in that of the column."""
    stamp = pd.Timestamp(moment)
    stamp = stamp if stamp.tzinfo else stamp.tz_localize(zone)
    return float(numeric(from_series(pd.Series([stamp]), ""))[0])


def _compare_levels(test: Function, labels: Labels, constant: Any) -> Labels:
    if test in (operator.eq, operator.ne):
        _check_comparable(labels, [constant])
        return booleans(test(labels.codes, places_in([constant], labels)[0]), labels.missing())
    if isinstance(constant, str) and (labels.ordered or labels.numbers):
        (place,) = places_in([constant], labels)
        if place < 0:
            raise ValueError(f"{constant!r} is not among {listed(map(repr, labels.levels), 12)}")
        if not labels.numbers:
            return booleans(test(labels.codes, place), labels.missing())
        constant = labels.numbers[place]
    return booleans(test(numeric(labels), numeric(constant)), labels.missing())


def _check_comparable(labels: Labels, values: list[Any]) -> None:
    """Words compared with numbers would differ in every row."""
    if any(isinstance(value, str) for value in values):
        return
    labels.refuse_if_doubted()
    if labels.levels and not labels.numbers and all(map(is_word, labels.levels)):
        raise TypeError(
            f"it compares {listed(values)} with text, whose levels are "
            f"{listed(map(repr, labels.levels), 12)}"
        )


def _logic(decisive: bool) -> Function:
    """`and` or `or` as in R: a missing value matters only if the others leave the answer open."""

    def apply(*args: Any) -> Labels:
        values = np.array(np.broadcast_arrays(*map(numeric, args)), ndmin=2)
        missing = np.isnan(values)
        decided = (((values != 0) == decisive) & ~missing).any(axis=0)
        return booleans(decided == decisive, missing.any(axis=0) & ~decided)

    return apply


def _among(column: Column, values: Any) -> Labels:
    values = [values] if isinstance(values, str | int | float) else list(values)
    if isinstance(column, Numbers):
        if column.kind == "date":
            values = [_day(value, column.zone) for value in values]
        return booleans(np.isin(column.values, np.array(values, float)), column.missing())
    _check_comparable(column, values)
    found = np.array(places(column.levels, values)) >= 0
    if column.numbers:
        found = np.isin(np.arange(len(found)), places_in(values, column))
    return booleans(column.spread(found, False, bool), column.missing())


def _ifelse(test: Any, yes: Any, no: Any) -> Column:
    truth = numeric(test)
    for kept, other, rows in ((yes, no, truth != 0), (no, yes, truth == 0)):
        if _is_labelled(kept) and isinstance(other, float) and np.isnan(other):
            return replace(kept, codes=np.where(rows & ~np.isnan(truth), kept.codes, -1))
    if any(isinstance(x, Numbers) or (isinstance(x, int | float) and x == x) for x in (yes, no)):
        yes, no = _by_code(yes), _by_code(no)
    if any(isinstance(each, str | Labels) and not _is_boolean(each) for each in (yes, no)):
        yes, no = (to_series(x).astype(object) if isinstance(x, Column) else x for x in (yes, no))
        chosen = pd.Series(np.where(truth != 0, np.array(yes, object), np.array(no, object)))
        return from_series(chosen.mask(np.isnan(truth)), "the result")
    values = np.where(np.isnan(truth), np.nan, np.where(truth != 0, numeric(yes), numeric(no)))
    if _is_boolean(yes) and _is_boolean(no):
        return booleans(values == 1, np.isnan(values))
    return Numbers(values, "whole" if _is_whole(yes) and _is_whole(no) else "real")


def _binned(
    column: Column,
    edges: list[float],
    names: list[Any],
    right: bool,
    ends: bool,
    endless: Any = (False, False),
) -> Labels:
    """Which interval each value is in. `ends` closes the one end that would be open.

    `endless` says whether the lowest and the highest interval take the values beyond them.
    """
    values = numeric(column)
    codes = np.searchsorted(edges, values, side="left" if right else "right") - 1
    if ends:
        codes[values == edges[0 if right else -1]] = 0 if right else len(names) - 1
    if endless[0]:
        codes[values < edges[0]] = 0
    if endless[1]:
        codes[values > edges[-1]] = len(names) - 1
    codes[codes >= len(names)] = -1
    return Labels(codes.astype(code_type(len(names))), tuple(names), declared=True, ordered=True)


def _curve(function: Function) -> Function:
    """A function of finite numbers that gives several columns."""

    def apply(*columns: Column, **state: Any) -> Numbers:
        values = list(map(numeric, columns))
        finite = np.isfinite(np.vstack(values)).all(axis=0)
        if finite.all():
            return Numbers(function(*values, **state))
        # Any finite stand-in will do: its rows are blanked afterwards.
        result = function(*(np.where(finite, each, 0.0) for each in values), **state)
        return Numbers(np.where(finite, result, np.nan))

    return apply


def _pandas_method(path: str) -> Function:
    def method(series: pd.Series, *args: Any, **kwargs: Any) -> Any:
        found = operator.attrgetter(path)(series)
        return found(*args, **kwargs) if callable(found) or args or kwargs else found

    def apply(column: Any, *args: Any, **kwargs: Any) -> Any:
        has_other_columns = any(isinstance(each, Column) for each in (*args, *kwargs.values()))
        if not isinstance(column, Labels) or has_other_columns:
            return through_pandas(method, column, *args, **kwargs)
        rows, codes = pd.factorize(column.codes)  # once for each level is enough
        return through_pandas(method, column.with_codes(codes), *args, **kwargs).take(rows)

    return apply


def _method_of_values(path: str) -> Function:
    """A method that is given a labelled column's codes, unless it names labels."""
    method = _pandas_method(path)

    def apply(column: Column, *args: Any, **kwargs: Any) -> Any:
        first = next(iter((*args, *kwargs.values())), None)
        named = first if isinstance(first, dict | list) else [first]
        by_label = callable(first) or any(isinstance(each, str) for each in named)
        return method(column if by_label else _by_code(column), *args, **kwargs)

    return apply


def _of_numbers(function: Function) -> Function:
    return lambda *args, **kwargs: through_pandas(function, *map(_by_code, args), **kwargs)


def _as_type(column: Column, kind: str) -> Column:
    if kind in ("category", "str", "string", "object"):
        return categories.categorical(column)
    if kind not in ("int", "float", "bool", "int64", "float64"):
        raise ValueError("the type must be int, float, bool, str or 'category'")
    return through_pandas(lambda series: series.astype(kind), _by_code(column))


def _as_in_r(kind: str) -> Function:
    def apply(column: Column) -> Column:
        if isinstance(column, Labels) and column.declared and not column.numbers:
            raise TypeError(POSITIONS_OR_VALUES)
        return _as_type(column, kind)

    return apply


def _log(value: Any, base: float = np.e) -> Any:
    return _arithmetic(lambda x, b: np.log(x) / np.log(b))(value, base)


def _round(value: Any, digits: int = 0, decimals: int = 0) -> Any:
    return _arithmetic(lambda x: np.round(x, digits or decimals), keeps_whole=True)(value)


def _clip(value: Any, lower: Any = None, upper: Any = None) -> Any:
    value = value if lower is None else FUNCTIONS["pmax"](value, lower)
    return value if upper is None else FUNCTIONS["pmin"](value, upper)


def _flat(*items: Any) -> list[Any]:
    return [each for item in items for each in (item if isinstance(item, list) else [item])]


def _is_missing(column: Column) -> Labels:
    return booleans(column.missing())


def _not(value: Any) -> Any:
    return _arithmetic(operator.eq)(value, 0)


def _named(names: str, function: Function) -> dict[str, Function]:
    return dict.fromkeys(names.split(), function)


def _constants_only(function: Function) -> Function:
    def apply(*args: Any) -> Any:
        if any(isinstance(each, Column) for each in args):
            raise TypeError("lists and indexing are for constants, not for columns")
        return function(*args)

    return apply


_WHOLE = {np.add, np.subtract, np.multiply, np.mod, np.floor_divide, np.negative, np.absolute}
_WHOLE |= {np.minimum, np.maximum, np.sign}
_UFUNCS = {
    f"np.{name}": _arithmetic(ufunc, ufunc in _WHOLE)
    for name, ufunc in vars(np).items()
    if isinstance(ufunc, np.ufunc) and ufunc.nout == 1 and not ufunc.signature
}
_AS_NUMPY = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power", "%": "mod",
    "//": "floor_divide", "ceiling": "ceil", "pmin": "minimum", "pmax": "maximum", ".abs": "abs",
    ".pow": "power", "asin": "arcsin", "acos": "arccos", "atan": "arctan", "asinh": "arcsinh",
}  # fmt: skip
_SAME_IN_R = "abs exp expm1 floor log10 log1p log2 sign sqrt sin cos tan tanh trunc"
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_METHODS = (
    "str.lower str.upper str.strip str.title str.len str.slice str.contains "
    "str.startswith str.endswith dt.year dt.quarter dt.month dt.day dt.day_of_week dt.hour"
)

FUNCTIONS: dict[str, Function] = {
    **_UFUNCS,
    **{name: _UFUNCS[f"np.{ufunc}"] for name, ufunc in _AS_NUMPY.items()},
    **{name: _UFUNCS[f"np.{name}"] for name in _SAME_IN_R.split()},
    **{symbol: _comparison(getattr(operator, name)) for symbol, name in _COMPARISONS.items()},
    **{f".{name}": _comparison(getattr(operator, name)) for name in _COMPARISONS.values()},
    **{f".{path}": _pandas_method(path) for path in _METHODS.split()},
    **{f".{path}": _method_of_values(path) for path in ("between", "map", "replace")},
    **{f"np.{name}": _of_numbers(getattr(np, name)) for name in ("digitize", "interp")},
    **{name: _curve(function) for name, function in curves.CURVES.items()},
    **_named("and np.logical_and", _logic(False)),
    **_named("or np.logical_or", _logic(True)),
    **_named("not np.logical_not", _not),
    **_named("in .isin np.isin", _among),
    **_named("ifelse np.where", _ifelse),
    **_named("is.na np.isnan pd.isna pd.isnull .isna .isnull", _is_missing),
    **_named("pd.notna pd.notnull .notna .notnull", lambda column: _not(_is_missing(column))),
    **_named("C factor as.factor", categories.categorical),
    **_named("ordered as.ordered", functools.partial(categories.categorical, ordered=True)),
    "interaction": categories.interaction,
    "labelled by": categories.labelled,
    "seq": sequences.seq,
    ":": sequences.colon,
    **_named("round np.round .round", _round),
    **_named("np.clip .clip", _clip),
    **_named("I np.array np.asarray .values list", lambda value: value),
    "float": lambda column: _as_type(column, "float"),
    "int": lambda column: _as_type(column, "int"),
    "as.numeric": _as_in_r("float"),
    "as.integer": _as_in_r("int"),
    **_named("range np.arange", sequences.numpy_sequence(np.arange)),
    "np.linspace": sequences.numpy_sequence(np.linspace),
    "not in": lambda column, values: _not(_among(column, values)),
    ".fillna": lambda column, value: _ifelse(_is_missing(column), value, column),
    ".astype": _as_type,
    ".dt.dayofweek": _pandas_method("dt.day_of_week"),
    "log": _log,
    "binned by": _binned,
    products.SUM_OF_PRODUCTS: functools.partial(products.sum_of_products, numeric=numeric),
    "level values": lambda labels: Numbers(numeric(labels), "whole"),
    "c": _constants_only(_flat),
    "list of": _constants_only(lambda *items: list(items)),
    "dict of": _constants_only(lambda *items: dict(zip(items[::2], items[1::2], strict=True))),
    "item of": _constants_only(operator.getitem),
}
