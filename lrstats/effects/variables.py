"""What kind each variable of a model is, and what values it takes in the fitted rows."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Level, Numbers, Table
from lrstats.data.distribution import Distribution, weighted
from lrstats.data.labels import as_labels, places
from lrstats.data.series import from_series
from lrstats.effects.expressions import (
    Expressions,
    expressions_of,
    is_summed,
    named_values,
    reading,
    with_columns_for,
    without_coding,
)
from lrstats.effects.jumps import flat_expressions, has_steps
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, LrstatsError, listed, suggestion
from lrstats.formula.design import Design
from lrstats.formula.factors import Factor
from lrstats.formula.functions import numeric
from lrstats.formula.tree import Call, Ref, columns_of
from lrstats.model import Model
from lrstats.sample.screening import Seen
from lrstats.sample.weights import RowWeights

_FEW = 6
_OTHER = "(other)"  # the words of a column that the formula does not name


@dataclass(frozen=True)
class Variable:
    """A column of the data as the model uses it, or an expression that stands in for text.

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
    numbers: tuple[float, ...] | None = None  # the codes of a labelled column, for `order`

    def value(self, given: Any) -> Level:
        """What the user gave, as one of the levels or as a number."""
        given = given.item() if isinstance(given, np.generic) and given.dtype.kind != "M" else given
        is_text = self.stored in ("labels", "ordered")
        is_level = self.kind == "factor" and isinstance(given, Level)
        if is_level and (at := places([given], self.levels)[0]) >= 0:
            return self.levels[at]
        if is_level and given in (self.numbers or ()):  # a labelled column's code
            return self.order[(self.numbers or ()).index(given)]
        if self.stored == "date" and not isinstance(given, Real):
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
            is_ordered = self.stored == "ordered"
            return Labels(codes.repeat(repeat), self.order, True, is_ordered, numbers=self.numbers)
        floats = np.array(values, float)
        kind = "real" if self.stored == "whole" and (floats % 1).any() else self.stored
        return Numbers(floats.repeat(repeat), kind)


def variables(model: Model) -> dict[str, Variable]:
    """Every input of the model, offsets included."""
    found: dict[str, Variable] = model.remember("variables", lambda: _survey_variables(model))
    return found


def variable(model: Model, name: Any) -> Variable:
    """A text column's name finds the expression that stands in for it, if there is just one."""
    known = variables(model)
    if isinstance(name, str) and name not in known:
        found = [key for key, node in stand_ins(model).items() if name in columns_of(node)]
        if len(found) > 1:
            raise LrstatsError(f"{name} enters the model as {listed(found)}. Name one of those.")
        name = found[0] if found else name
    if not isinstance(name, str) or name not in known:
        raise LrstatsError(f"{name!r} is not a variable of the model. {suggestion(name, known)}")
    return known[name]


def stand_ins(model: Model) -> Expressions:
    """The expressions that are variables in place of columns of text."""

    def compute() -> Expressions:
        texts = set(model.design.inputs).difference(variables(model))
        return expressions_of(model.design, texts) if texts else {}

    found: Expressions = model.remember("stand-ins", compute)
    return found


def variable_design(model: Model, source: Model | None = None) -> Design:
    """The design as a function of `variables`: its own, or those of `source`."""
    return reading(model.design, stand_ins(source or model))


def variable_tables(model: Model, extra: Sequence[str] = ()) -> Parts[Table]:
    """The fitted rows, with a column for each of `variables`."""
    tables = model.sample.tables_with(list(extra)) if extra else model.sample.tables
    return tables.map(partial(with_columns_for, stand_ins(model), model.design))


def quartiles(model: Model, name: str) -> tuple[float, float, float]:
    """R's default quartiles and median of a number, in the fitted rows."""
    roles = model.roles

    def values(table: Table) -> Any:
        return weighted(numeric(table.columns[name]), RowWeights.of(table, roles).counts)

    def compute() -> np.ndarray:
        return Distribution(variable_tables(model).map(values).cached()).quantiles(
            [0.25, 0.5, 0.75]
        )

    lower, median, upper = map(float, model.remember(f"quartiles {name}", compute))
    return lower, median, upper


class _Extent(NamedTuple):
    kind: Any
    low: float
    high: float
    few: frozenset[float] | None  # its values, if they are few and whole
    flat: frozenset[int]  # see flat_expressions


def _survey_variables(model: Model) -> dict[str, Variable]:
    whole = model.design
    indirect = [name for name in whole.inputs if not _direct_factor(whole, name)]

    def look(table: Table) -> dict[str, Any]:
        texts = [name for name in indirect if _is_free_text(whole, name, table.columns[name])]
        named = {name: words for name in texts if (words := named_values(whole, name))}
        expressions = expressions_of(whole, set(texts).difference(named))
        design, table = reading(whole, expressions), with_columns_for(expressions, whole, table)
        table.columns.update({name: _only(named[name], table.columns[name]) for name in named})
        return {name: _look(name, table, design) for name in design.inputs}

    def merge(a: dict[str, Any], b: dict[str, Any]) -> dict[str, Any]:
        return {name: _merged(a[name], b[name]) for name in a}

    found = model.sample.tables.reduce(look, merge)
    design = reading(whole, expressions_of(whole, set(whole.inputs).difference(found)))
    return {name: _described(name, each, design) for name, each in found.items()}


def _is_free_text(design: Design, name: str, column: Column) -> bool:
    """A scale with several thresholds or dummies is not: they must change together."""
    if is_summed(design):
        return True
    if not isinstance(column, Labels) or not any(isinstance(each, str) for each in column.levels):
        return False
    is_scale = column.ordered or column.numbers is not None
    return not (is_scale and len(expressions_of(design, [name])) > 1)


def _only(words: set[str], column: Column) -> Labels:
    """With every other value as one level, which comes first."""
    labels = as_labels(column)
    levels = (_OTHER, *(level for level in labels.levels if level in words))
    codes = np.maximum(places(labels.levels, levels), 0)
    return Labels(labels.spread(codes, 0, np.int32), levels, declared=True)


def _direct_factor(design: Design, name: str) -> Factor | None:
    """The factor whose levels are this column's values, if there is one."""
    direct = (f for f in design.factors_with(name) if without_coding(f.expression) == Ref(name))
    return next((factor for factor in direct if factor.levels), None)


def _few_whole(values: np.ndarray) -> frozenset[float] | None:
    few = pd.unique(values)
    return None if len(few) > _FEW or (few % 1).any() else frozenset(few.tolist())


def _filled_levels(design: Design, name: str) -> tuple[Level, ...]:
    """Those of C(x.fillna(-9)), the reference first, if x enters in no other way."""
    match design.factors_with(name):
        case [factor] if factor.levels and factor.variables == [name]:
            node = without_coding(factor.expression)
            if isinstance(node, Call) and node.function == ".fillna" and node.args[0] == Ref(name):
                return tuple(dict.fromkeys([factor.levels[factor.reference], *factor.levels]))
    return ()


def _look(name: str, table: Table, design: Design) -> tuple[Any, Seen] | _Extent:
    column = table.columns[name]
    if isinstance(column, Labels):
        return "ordered" if column.ordered else "labels", Seen.of(name, column)
    if _direct_factor(design, name) and column.kind != "date":
        return column.kind, Seen.of(name, as_labels(column))
    # Most measurements show themselves in the first rows.
    values = _few_whole(column.values[:64]) and _few_whole(column.values)
    low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    flat = flat_expressions(design, name, table)
    return _Extent(column.kind, float(low), float(high), values, flat)


def _merged(a: Any, b: Any) -> Any:
    if not isinstance(a, _Extent):
        return a[0], a[1] + b[1]
    few = a.few and b.few and a.few | b.few
    few = few if few and len(few) <= _FEW else None
    return _Extent(a.kind, min(a.low, b.low), max(a.high, b.high), few, a.flat & b.flat)


def _described(name: str, found: Any, design: Design) -> Variable:
    if isinstance(found, _Extent):
        if filled := _filled_levels(design, name):
            order = tuple(sorted(filled))
            return Variable(name, "factor", found.kind, filled, order, found.low, found.high)
        few = tuple(sorted(map(int, found.few or ())))
        is_stepped = found.flat or has_steps(design, name)
        kind: Any = "factor" if few == (0, 1) else "steps" if is_stepped else "number"
        return Variable(name, kind, found.kind, few, few, found.low, found.high)
    stored, seen = found
    levels, direct = list(seen.levels), _direct_factor(design, name)
    if direct and direct.levels:
        reference = direct.levels[direct.reference]
        ranks = places(levels, [reference, *(each for each in direct.levels if each != reference)])
        levels = [levels[at] for at in np.argsort(ranks, kind="stable")]
    codes = seen.labels.codebook
    numbers = tuple(codes[level] for level in seen.levels) if codes else None
    return Variable(name, "factor", stored, tuple(levels), seen.levels, numbers=numbers)


def featured_variables(model: Model, is_brief: bool) -> list[str]:
    """All of them or, of a penalised fit's many, those of the terms that tables show."""
    design, terms = variable_design(model), model.featured(is_brief)
    if terms is None:
        return design.variables
    return list(dict.fromkeys(name for term in terms for name in design.variables_of(term)))
