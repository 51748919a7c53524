"""Variables set to chosen values: which to compare or group by, and the rows that they give."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table
from lrstats.effects.variables import Variable, quartiles, variable
from lrstats.errors import LrstatsError
from lrstats.fitting.model import Model
from lrstats.formula.design import Design, encode
from lrstats.formula.interpreter import evaluate
from lrstats.formula.tree import columns_of


def usual_contrast(model: Model, name: str) -> tuple[list[Level], Level]:
    """The values to compare and their reference: other levels, or the upper and lower quartile.

    Quartiles that the model cannot tell apart give way to the extremes.
    """
    each = variable(model, name)
    if each.kind == "factor":
        return list(each.levels[1:]), each.levels[0]
    lower, _, upper = quartiles(model, name)
    if lower == upper or (each.kind == "steps" and _on_one_step(model.design, each, lower, upper)):
        return [each.high], each.low
    return [upper], lower


def _on_one_step(design: Design, subject: Variable, lower: float, upper: float) -> bool:
    table = Table({subject.name: subject.column([lower, upper])}, pd.RangeIndex(2))
    for factor in design.factors_with(subject.name):
        if len(factor.variables) == 1:
            column = evaluate(factor.name, factor.expression, table, design.own)
            values = encode(factor, column, unseen_is_missing=True)
            if (values[..., 0] != values[..., 1]).any():
                return False
    return True


def settings(model: Model, at: Mapping[str, Any] | None) -> dict[str, Level]:
    if not isinstance(at, Mapping | None):
        raise LrstatsError('at= takes a dict of one value for each variable, such as {"age": 30}.')
    return {name: variable(model, name).value(value) for name, value in (at or {}).items()}


def assigned(table: Table, values: Mapping[str, Level], known: Mapping[str, Variable]) -> Table:
    """The table with each of these variables the same in every row."""
    columns = {name: known[name].column([value], len(table)) for name, value in values.items()}
    return Table(table.columns | columns, table.index)


def subgroup_values(model: Model, name: str) -> list[Level]:
    """A variable's levels or few values; otherwise its quartiles and median."""
    return list(variable(model, name).levels or dict.fromkeys(quartiles(model, name)))


def group_column(by: str, taken: Sequence[str]) -> str:
    """The name of the `by` column, which must not hide a column of results."""
    results = ("estimate", "std_error", "odds_ratio", "lower", "upper", "p_value")
    return f"by_{by}" if by in (*taken, *results) else by


def part_with(model: Model, name: str) -> Design:
    """The terms and offsets that a variable is in."""
    design = model.design
    offsets = {key: node for key, node in design.offsets.items() if name in columns_of(node)}
    return design.only(design.terms_with(name), offsets)


def design_rows(
    model: Model, design: Design, values: Mapping[str, Sequence[Any] | np.ndarray]
) -> tuple[np.ndarray, Any]:
    """The design's (rows, columns) at these values of its variables, and the offset."""
    columns = {name: variable(model, name).column(each) for name, each in values.items()}
    table = Table(columns, pd.RangeIndex(len(next(iter(values.values())))))
    encoded, offset = design.values(table), design.offset(table)
    rows = design.matrix(encoded, len(table)).toarray().T
    for name, codes in encoded.items():
        if design.factors[name].levels:
            rows[codes < 0] = np.nan
    return rows, 0.0 if offset is None else offset
