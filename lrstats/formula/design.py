"""The `Design`: a frozen value that turns columns into the model's matrix."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lrstats.data.columns import Column, Numbers, Table, code_type, is_date
from lrstats.data.labels import as_labels, places, spelt_like, unplaced
from lrstats.errors import DataError, listed
from lrstats.formula.factors import Factor, Term
from lrstats.formula.functions import numeric
from lrstats.formula.gaps import refuse_undefined
from lrstats.formula.interpreter import OwnFunctions, blaming, evaluate
from lrstats.formula.layout import Layout
from lrstats.formula.slopes import slope
from lrstats.formula.tree import Node, Ref, columns_of
from lrstats.numerics.matrix import Matrix

Values = dict[str, np.ndarray]  # by factor: numbers, or codes into its levels (-1 if missing)

_DENSE_CELLS = 120_000  # a matrix this small is fastest as one array


@dataclass(frozen=True, eq=False)
class Design:
    factors: dict[str, Factor]
    terms: tuple[Term, ...]  # in patsy's order, the intercept first
    names: tuple[str, ...]  # of the columns
    offsets: dict[str, Node]
    own: OwnFunctions = field(default_factory=dict)
    dates: frozenset[str] = frozenset()  # the columns that held dates in the fit
    random: tuple["RandomTerm", ...] = ()

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def has_intercept(self) -> bool:
        return bool(self.terms) and not self.terms[0].factors

    @cached_property
    def effects(self) -> list[Term]:
        """The terms other than the intercept, in R's order: as typed, interactions last."""
        return sorted((term for term in self.terms if term.factors), key=lambda term: term.rank)

    @property
    def r_order(self) -> np.ndarray:
        """The columns in R's order of terms, which decides the one of two twins that is aliased."""
        terms = sorted(self.terms, key=lambda term: term.rank)
        return np.array([column for term in terms for column in term.columns], np.intp)

    @cached_property
    def variables(self) -> list[str]:
        """The columns of the data that the terms use."""
        used = (self.factors[name] for term in self.effects for name in term.factors)
        return columns_of(*(factor.expression for factor in used))

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that a prediction needs."""
        return list(dict.fromkeys([*self.variables, *self.offset_inputs]))

    @cached_property
    def offset_inputs(self) -> list[str]:
        return columns_of(*self.offsets.values())

    @property
    def numbers_per_row(self) -> int:
        """That a large matrix stores."""
        return self._layout.numbers_per_row

    def factors_with(self, variable: str) -> list[Factor]:
        return list(self._factors_by_variable.get(variable, ()))

    def terms_with(self, variable: str) -> list[Term]:
        return list(self._terms_by_variable.get(variable, ()))

    @cached_property
    def _factors_by_variable(self) -> dict[str, list[Factor]]:
        found: dict[str, list[Factor]] = {}
        for factor in self.factors.values():
            for name in factor.variables:
                found.setdefault(name, []).append(factor)
        return found

    @cached_property
    def _terms_by_variable(self) -> dict[str, list[Term]]:
        found: dict[str, list[Term]] = {}
        for term in self.effects:
            for name in self.variables_of(term):
                found.setdefault(name, []).append(term)
        return found

    def variables_of(self, term: Term) -> list[str]:
        return columns_of(*(self.factors[name].expression for name in term.factors))

    def only(self, terms: Iterable[Term], offsets: dict[str, Node] | None = None) -> "Design":
        """A design of the same width in which the other terms' columns are zero."""
        kept = tuple(terms)
        factors = {name: self.factors[name] for term in kept for name in term.factors}
        return replace(self, factors=factors, terms=kept, offsets=offsets or {})

    def check_dates(self, table: Table) -> None:
        """A date is a number of days to us, so only this keeps one from passing for the other."""
        for name in self.inputs:
            column = table.columns[name]
            if isinstance(column, Numbers) and is_date(column) != (name in self.dates):
                then, now = ("numbers", "dates") if is_date(column) else ("dates", "numbers")
                if not column.missing().all():
                    raise DataError(
                        f"Column {name!r} held {then} in the fit, but here it holds {now}. "
                        f"Convert it to {then}."
                    )

    def values(self, table: Table, unseen_is_missing: bool | None = None) -> Values:
        """For new rows, say what becomes of a value that the terms do not cover."""
        values = {}
        for name, factor in self.factors.items():
            column = evaluate(name, factor.expression, table, self.own)
            values[name] = encode(factor, column, bool(unseen_is_missing))
            if unseen_is_missing is False and not isinstance(factor.expression, Ref):
                refuse_undefined(name, factor.expression, column, table, self.own)
        if unseen_is_missing is False:
            for name, node in self.offsets.items():
                refuse_undefined(name, node, evaluate(name, node, table, self.own), table, self.own)
        return values

    def offset(self, table: Table) -> np.ndarray | None:
        total = None
        for name, node in self.offsets.items():
            with blaming(name):
                values = numeric(evaluate(name, node, table, self.own))
                if values.ndim > 1:
                    raise ValueError("an offset must be one column")
            total = values if total is None else total + values
        return total

    def matrix(self, values: Values, rows: int) -> Matrix:
        """The matrix of complete rows."""
        small = rows * self.width <= _DENSE_CELLS and (self.width <= 64 or rows <= 64)
        return (self._dense_layout if small else self._layout).matrix(values, rows)

    def slope_matrix(self, factor: str, variable: str, step: float, table: Table) -> Matrix:
        """How the matrix changes with a variable, through one factor that all terms here have."""
        expression = self.factors[factor].expression
        change = slope(factor, expression, variable, step, table, self.own)
        return self.matrix(self.values(table) | {factor: change}, len(table))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.factors, self.terms, self.width, dense=False)

    @cached_property
    def _dense_layout(self) -> Layout:
        return Layout(self.factors, self.terms, self.width, dense=True)


@dataclass(frozen=True, eq=False)
class RandomTerm:
    groups: tuple[str, ...]  # the columns that together name a row's group
    design: Design  # of the effects that vary between groups
    is_correlated: bool


def encode(factor: Factor, column: Column, unseen_is_missing: bool = False) -> np.ndarray:
    """A factor's column as numbers, or as codes into the levels of the fit."""
    if factor.levels is None:
        if isinstance(column, Numbers):
            return column.values
        column.refuse_if_doubted()
        words = [level for level in column.levels if isinstance(level, str)]
        if words and not column.numbers:
            raise DataError(
                f"{factor.name} was a number in the fit, but here it holds text such as "
                f"{words[0]!r}. Convert it to numbers."
            )
        return np.asarray(numeric(column))
    labels = spelt_like(as_labels(column), factor.levels)
    if labels.levels == factor.levels:
        return labels.codes
    found = places(labels.levels, factor.levels)
    if -1 in found and not unseen_is_missing and (unseen := unplaced(labels, found)):
        labels.refuse_if_doubted()
        raise DataError(
            f"{factor.name} has {listed(unseen)}, which the fit never saw; its levels are "
            f"{listed(map(repr, factor.levels))}. Correct the values or, in predict, pass "
            'unseen="missing".'
        )
    return labels.spread(found, -1, code_type(len(factor.levels)))
