"""Variables set to chosen values: which to compare or group by, and the rows that they give."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table
from lrstats.data.labels import as_labels
from lrstats.effects.variables import (
    Variable,
    quartiles,
    stand_ins,
    variable,
    variable_design,
    variable_tables,
    variables,
)
from lrstats.errors import LrstatsError, listed
from lrstats.formula.design import Design, Values, encode
from lrstats.formula.factors import Factor, Term
from lrstats.formula.interpreter import evaluate
from lrstats.formula.tree import columns_of
from lrstats.model import Model


def usual_contrast(model: Model, name: str) -> tuple[list[Level], Level]:
    """The values to compare and their reference: other levels, or the upper and lower quartile.

    Quartiles that the model cannot tell apart give way to the extremes.
    """
    each = variable(model, name)
    if each.kind == "factor":
        return list(each.levels[1:]), each.levels[0]
    lower, _, upper = quartiles(model, name)
    if lower == upper or (
        each.kind == "steps" and _on_one_step(variable_design(model), each, lower, upper)
    ):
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


def fixed_values(model: Model, at: Mapping[str, Any] | None) -> dict[str, Level]:
    if not isinstance(at, Mapping | None):
        raise LrstatsError('at= takes a dict of one value for each variable, such as {"age": 30}.')
    chosen = [(variable(model, name), value) for name, value in (at or {}).items()]
    return {each.name: each.value(value) for each, value in chosen}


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


def part_with(model: Model, name: str, source: Model | None = None) -> Design:
    """The terms and offsets that a variable is in. It may be a variable of `source`."""
    return part_of(variable_design(model, source), name)


def part_of(design: Design, *names: str) -> Design:
    offsets = {key: node for key, node in design.offsets.items() if {*names} & {*columns_of(node)}}
    terms = {term for name in names for term in design.terms_with(name)}
    return design.only(sorted(terms, key=lambda term: term.rank), offsets)


def table_of(known: Mapping[str, Variable], values: Mapping[str, Any], rows: int) -> Table:
    """From a list of values for each variable."""
    columns = {name: known[name].column(each) for name, each in values.items()}
    return Table(columns, pd.RangeIndex(rows))


def factor_values(design: Design, factors: Sequence[Factor], table: Table) -> Values:
    terms = [Term((factor.name,), (), 0, 0, 0) for factor in factors]
    return design.only(terms).values(table, unseen_is_missing=True)


def design_rows(design: Design, table: Table, given: Values) -> tuple[np.ndarray, np.ndarray]:
    """(rows, columns), NaN where a term is not defined; and the offset. `given` sets factors."""
    computed = [factor for name, factor in design.factors.items() if name not in given]
    values = given | factor_values(design, computed, table)
    x, offset = design.matrix(values, len(table)).toarray().T, design.offset(table)
    for factor in computed:
        if factor.levels:
            x[values[factor.name] < 0] = np.nan
    return x, np.zeros(len(table)) if offset is None else offset


def check_free_to_vary(model: Model, name: str, fixed: Collection[str]) -> None:
    """Expressions of one column of text cannot always be varied one at a time.

    No address ends in both ".edu" and ".com", so no average may include one that does.
    """
    known = variables(model)
    sources = {
        key: set(columns_of(node))
        for key, node in stand_ins(model).items()
        if known[key].kind == "factor" and (key == name or key not in fixed)
    }
    own = sources.pop(name, set())
    if not (others := [key for key, columns in sources.items() if columns & own]):
        return

    def combinations(table: Table) -> set[tuple[Any, ...]]:
        labels = [as_labels(table.columns[key]) for key in (name, *others)]
        codes = pd.DataFrame({place: each.codes for place, each in enumerate(labels)})
        rows = codes.drop_duplicates().to_numpy()
        return {
            tuple(each.levels[at] for each, at in zip(labels, row, strict=True)) for row in rows
        }

    seen: set[tuple[Any, ...]] = set()  # a loaded model cannot tell which combinations occur
    if model.has("rows"):
        seen = variable_tables(model).reduce(combinations, lambda a, b: a | b)
    if not seen or len(seen) < len(known[name].levels) * len({each[1:] for each in seen}):
        held = {key: known[key].levels[0] for key in others}
        raise LrstatsError(
            f"{name} is made from the same text as {listed(others)}, and changing it alone may "
            "give combinations that no row has. Make one column of the categories and "
            f"fit that, or ask for this variable alone with at={held}."
        )
