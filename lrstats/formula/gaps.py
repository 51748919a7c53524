"""Rows in which a term has no value although its columns have, such as those beyond its bins."""

import re

import numpy as np

from lrstats.data.columns import Column, Table, any_missing
from lrstats.data.series import to_series
from lrstats.errors import DataError, listed
from lrstats.formula.interpreter import OwnFunctions, evaluate
from lrstats.formula.tree import Call, Constant, Node, call, calls_in, columns_of, walk


def asks_for_missing(node: Node) -> bool:
    """Whether a missing result may be meant, as in ifelse(x == 99, NA, x)."""
    constants = (each.value for each in walk(node) if isinstance(each, Constant))
    return any(re.search(r"\bnan\b|: None\b", repr(value)) for value in constants)


def lookups(node: Node) -> list[Call]:
    """The calls that give a value only to what their bins or keys cover."""
    return [each for each in calls_in(node) if each.function in (".map", "binned by")]


def refuse_undefined(
    name: str, node: Node, column: Column, table: Table, own: OwnFunctions
) -> None:
    lost = column.missing()
    if lost.any() and asks_for_missing(node):
        uncovered = [_uncovered(name, each, table, own) for each in lookups(node)]
        lost = lost & np.any(uncovered, axis=0)
    if not lost.any():
        return
    inputs = columns_of(node)
    lost &= ~any_missing(table.columns[each] for each in inputs)
    if lost.any():
        values = values_in(table.take(np.flatnonzero(lost)[:1]), inputs)
        cause = "outside its bins or keys" if lookups(node) else "undefined"
        raise DataError(
            f"{name} is {cause} in a row where {values}. Correct or drop such rows or, in "
            'predict, pass unseen="missing".'
        )


def values_in(row: Table, names: list[str]) -> str:
    """For a message: "age is 3 and sex is male". Missing values are passed over."""
    present = (name for name in names if not row.columns[name].missing()[0])
    return listed(f"{name} is {to_series(row.columns[name])[0]}" for name in present)


def _uncovered(name: str, lookup: Call, table: Table, own: OwnFunctions) -> np.ndarray:
    match lookup.args:
        case [operand, Constant(dict(scores))]:  # a key whose value is NA is covered
            lookup = call(".map", operand, dict.fromkeys(scores, 1))
    before, after = (evaluate(name, each, table, own) for each in (lookup.args[0], lookup))
    return np.asarray(after.missing() & ~before.missing())
