"""What kind each variable of a model is, and what values it takes in the fitted rows."""

import contextlib
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Level, Numbers, Table
from lrstats.data.distribution import Distribution, weighted
from lrstats.data.labels import as_labels, places
from lrstats.data.series import from_series
from lrstats.effects.jumps import flat_expressions, has_steps
from lrstats.errors import DataError, LrstatsError, suggestion
from lrstats.fitting.model import Model
from lrstats.formula.design import Design
from lrstats.formula.factors import Factor
from lrstats.formula.functions import numeric
from lrstats.formula.tree import Call, Ref
from lrstats.sample.screening import Seen
from lrstats.sample.weights import RowWeights

_FEW = 6


@dataclass(frozen=True)
class Variable:
    """A column of the data as the model uses it.

    A "factor" has `levels`, the reference first; a 0/1 column is one. A "number" enters smoothly,
    and "steps" is a number that enters through bins or a threshold. A number with only a few
    whole values has them as its `levels`.
    """

    name: str
    kind: Literal["factor", "number", "steps"]
    stored: Literal["labels", "ordered", "real", "whole", "date"]
    levels: tuple[Level, ...] = ()
    order: tuple[Level, ...] = ()  # the levels in their own order
    low: float = 0.0
    high: float = 0.0

    def value(self, given: Any) -> Level:
        """What the user gave, as one of the levels or as a number."""
        given = given.item() if isinstance(given, np.generic) and given.dtype.kind != "M" else given
        is_text = self.stored in ("labels", "ordered")
        is_level = self.kind == "factor" and isinstance(given, Level)
        if is_level and (at := places([given], self.levels)[0]) >= 0:
            return self.levels[at]
        if self.stored == "date" and not isinstance(given, numbers.Real):
            with contextlib.suppress(ValueError, TypeError):
                given = float(numeric(from_series(pd.Series([pd.Timestamp(given)]), self.name))[0])
        if is_text or not isinstance(given, int | float) or not np.isfinite(given):
            advice = suggestion(given, self.levels) if self.kind == "factor" else "Give one number."
            raise DataError(f"{given!r} is not a value of {self.name}. {advice}")
        return given

    def shown(self, value: Any) -> Any:
        """A value as users know it: a date is not its number of days."""
        is_date = self.stored == "date" and not isinstance(value, str)
        return pd.Timestamp(value, unit="D").round("s") if is_date else value

    def column(self, values: Sequence[Level] | np.ndarray, repeat: int = 1) -> Column:
        if self.stored == "labels" or self.stored == "ordered":
            codes = np.array(places(list(values), self.order), np.int32)
            return Labels(codes.repeat(repeat), self.order, True, self.stored == "ordered")
        floats = np.array(values, float)
        kind = "real" if self.stored == "whole" and (floats % 1).any() else self.stored
        return Numbers(floats.repeat(repeat), kind)


def variables(model: Model) -> dict[str, Variable]:
    """Every input of the model, offsets included."""
    found: dict[str, Variable] = model.remember("variables", lambda: _survey_variables(model))
    return found


def variable(model: Model, name: Any) -> Variable:
    known = variables(model)
    if not isinstance(name, str) or name not in known:
        raise LrstatsError(f"{name!r} is not a variable of the model. {suggestion(name, known)}")
    return known[name]


def quartiles(model: Model, name: str) -> tuple[float, float, float]:
    """R's default quartiles and median of a number, in the fitted rows."""
    options = model.options

    def values(table: Table) -> Any:
        return weighted(numeric(table.columns[name]), RowWeights.of(table, options).counts)

    def compute() -> np.ndarray:
        return Distribution(model.sample.tables.map(values).cached()).quantiles([0.25, 0.5, 0.75])

    lower, median, upper = map(float, model.remember(f"quartiles {name}", compute))
    return lower, median, upper


class _Extent(NamedTuple):
    kind: Any
    low: float
    high: float
    few: frozenset[float] | None  # its values, if they are few and whole
    flat: frozenset[int]  # see flat_expressions


def _survey_variables(model: Model) -> dict[str, Variable]:
    design = model.design
    direct = {name: _direct_factor(design, name) for name in design.inputs}

    def look(table: Table) -> dict[str, Any]:
        return {name: _look(name, table, design, direct[name]) for name in design.inputs}

    def merge(a: dict[str, Any], b: dict[str, Any]) -> dict[str, Any]:
        return {name: _merged(a[name], b[name]) for name in a}

    found = model.sample.tables.reduce(look, merge)
    return {name: _described(name, each, design, direct[name]) for name, each in found.items()}


def _direct_factor(design: Design, name: str) -> Factor | None:
    """The factor whose levels are this column's values, if there is one."""
    for factor in design.factors_with(name):
        node = factor.expression
        while isinstance(node, Call) and node.function in ("C", "as.factor") and not node.own:
            node = node.args[0]
        if factor.levels and isinstance(node, Ref):
            return factor
    return None


def _look(
    name: str, table: Table, design: Design, direct: Factor | None
) -> tuple[Any, Seen] | _Extent:
    column = table.columns[name]
    if isinstance(column, Labels):
        return "ordered" if column.ordered else "labels", Seen.of(name, column)
    if direct and column.kind != "date":
        return column.kind, Seen.of(name, as_labels(column))
    for rows in (slice(64), slice(None)):  # most measurements show themselves at once
        few = pd.unique(column.values[rows])
        if len(few) > _FEW or (few % 1).any():
            few = None
            break
    low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    values = None if few is None else frozenset(few.tolist())
    flat = flat_expressions(design, name, table)
    return _Extent(column.kind, float(low), float(high), values, flat)


def _merged(a: Any, b: Any) -> Any:
    if not isinstance(a, _Extent):
        return a[0], a[1] + b[1]
    few = a.few and b.few and a.few | b.few
    few = few if few and len(few) <= _FEW else None
    return _Extent(a.kind, min(a.low, b.low), max(a.high, b.high), few, a.flat & b.flat)


def _described(name: str, found: Any, design: Design, direct: Factor | None) -> Variable:
    if isinstance(found, _Extent):
        few = tuple(sorted(map(int, found.few or ())))
        is_stepped = found.flat or has_steps(design, name)
        kind: Any = "factor" if few == (0, 1) else "steps" if is_stepped else "number"
        return Variable(name, kind, found.kind, few, few, found.low, found.high)
    stored, seen = found
    levels = list(seen.levels)
    if direct and direct.levels:
        reference = direct.levels[direct.reference]
        ranks = places(levels, [reference, *(each for each in direct.levels if each != reference)])
        levels = [levels[at] for at in np.argsort(ranks, kind="stable")]
    return Variable(name, "factor", stored, tuple(levels), seen.levels)
