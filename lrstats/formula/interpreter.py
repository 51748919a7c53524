"""Running a tree on a table, and settling beforehand whatever depends on all the rows."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np

from lrstats import limits
from lrstats.data.columns import Column, Labels, Level, Numbers, Table
from lrstats.data.distribution import Distribution, Weighted, weighted
from lrstats.engine.parts import Parts
from lrstats.errors import FormulaError, LrstatsError
from lrstats.formula.functions import FUNCTIONS, POSITIONS_OR_VALUES, numeric, through_pandas
from lrstats.formula.learning import LEARNERS, Argument
from lrstats.formula.mentions import Mention, Sighting
from lrstats.formula.tree import Call, Constant, Node, Ref, call, columns_of

OwnFunctions = Mapping[str, Callable[..., Any]]
_PROBE_ROWS = 256
_INEQUALITIES = {"<", "<=", ">", ">=", ".lt", ".le", ".gt", ".ge"}
FACTOR_FUNCTIONS = {"C", "factor", "as.factor", "ordered", "as.ordered"}


def evaluate(name: str, node: Node, table: Table, own: OwnFunctions) -> Column:
    """The column that the term `name` has in this table."""
    if isinstance(node, Ref):
        return table.columns[node.name]
    with blaming(name):
        result = _run(node, table.columns, own)
        if not isinstance(result, Column) or len(result) != len(table):
            raise ValueError("it uses no column of the data")
        return result


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Whatever goes wrong in a term, the caller's own functions included, names the term."""
    try:
        yield
    except LrstatsError:
        raise
    except Exception as error:
        # Python's complaint about an argument begins with the name of a private function of ours.
        cause = re.sub(r"^(_|<lambda>)[\w.<>]*\(\) ", "the function ", str(error)).rstrip(".")
        raise FormulaError(f"{name} cannot be computed: {cause}.") from error


def _run(node: Node, columns: Mapping[str, Column], own: OwnFunctions) -> Any:
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Ref):
        return columns[node.name]
    args = [_run(each, columns, own) for each in node.args]
    kwargs = {key: _run(each, columns, own) for key, each in node.kwargs.items()}
    if node.own:
        return through_pandas(own[node.function], *args, **kwargs)
    if node.function not in FUNCTIONS:
        raise ValueError(f"{node.function}() cannot stand here")
    return FUNCTIONS[node.function](*args, **kwargs)


@dataclass(frozen=True)
class Teacher:
    """Turns a tree into one that works row by row, by learning from the data."""

    tables: Parts[Table]
    counts: Callable[[Table], np.ndarray | None]  # how many times each row counts
    own: OwnFunctions
    mentions: list[Mention] = field(default_factory=list)  # gathered as trees are settled
    learners: set[str] = field(default_factory=set)  # the terms that have studied the rows

    def settle(self, name: str, node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        with blaming(name):
            return self._settle(name, node)

    def with_labels(self, node: Node) -> Node:
        """A labelled column keeps its codebook, so new rows may have its codes or its labels."""
        column = self._labelled.get(node.name) if isinstance(node, Ref) else None
        if column is None or len(column.levels) > limits.SCALE_LEVELS:
            return node
        return call("labelled by", node, column.codebook)

    @cached_property
    def _labelled(self) -> dict[str, Labels]:
        def labelled(table: Table) -> dict[str, Labels]:
            return {n: c for n, c in table.columns.items() if isinstance(c, Labels) and c.numbers}

        if self.tables.streamed:  # only files that are read whole have value labels
            return {}
        return self.tables.reduce(labelled, lambda first, _: first) or {}

    def _settle(self, name: str, typed: Node) -> Node:
        if not isinstance(typed, Call):
            return self.with_labels(typed)
        if typed.function == "labelled by":
            return typed
        _check_arguments(typed)
        args = tuple(self._settle(name, each) for each in typed.args)
        kwargs = {key: self._settle(name, each) for key, each in typed.kwargs.items()}
        node = Call(typed.function, args, kwargs, typed.own)
        if all(isinstance(each, Constant) for each in node.arguments):
            if node.own or node.function not in LEARNERS:
                return Constant(_run(node, {}, self.own))
        elif node.function == "range":  # of a column, so it is R's
            node = replace(node, function="range of")
        if node.function in LEARNERS and not node.own:
            return self._learn(name, node, bool(columns_of(*typed.arguments[1:])))
        if node.own:
            own = self.own
            self.tables.reduce(lambda table: _check_row_by_row(name, node, table, own))
        elif node.function in _INEQUALITIES and any(map(_is_text, args)):
            return replace(node, args=tuple(map(self._keeping_order, args)))
        elif mention := Mention.of(name, node):
            self.mentions.append(mention)
        return node

    def _keeping_order(self, node: Node) -> Node:
        """An ordered categorical keeps the order of the fit, however new data are stored."""
        if not isinstance(node, Ref):
            return node

        def order(table: Table) -> list[Level]:
            column = table.columns[node.name]
            return list(column.levels) if isinstance(column, Labels) and column.ordered else []

        levels = self.tables.reduce(order, lambda a, b: a or b)
        is_scale = levels and len(levels) <= limits.SCALE_LEVELS
        return call("C", node, levels=levels, ordered=True) if is_scale else node

    def _learn(self, name: str, node: Call, has_learned_company: bool) -> Node:
        counts, own = self.counts, self.own

        def study(argument: Node) -> Distribution:
            self.learners.add(name)

            def values(table: Table) -> Weighted | None:
                with blaming(name):
                    return weighted(numeric(_run(argument, table.columns, own)), counts(table))

            distribution = Distribution(self.tables.map(values).cached())
            if not distribution.count:
                raise ValueError("its variable has no values that are present and finite")
            return distribution

        def given(argument: Node) -> Any:
            return (
                argument.value
                if isinstance(argument, Constant)
                else Argument(argument, study, has_learned_company)
            )

        if not node.args or isinstance(node.args[0], Constant):
            raise ValueError(f"the first argument of {node.function}() must be a column")
        kwargs = {key: given(each) for key, each in node.kwargs.items()}
        return LEARNERS[node.function](*map(given, node.args), **kwargs)


def sightings(mentions: list[Mention], table: Table, own: OwnFunctions) -> dict[int, Sighting]:
    """What this table shows of each mention that concerns labels, by its place in the list."""
    seen = (each.sighting(evaluate(each.term, each.operand, table, own)) for each in mentions)
    return {place: each for place, each in enumerate(seen) if each}


def _check_arguments(node: Call) -> None:
    if node.own:
        return
    if node.function in FACTOR_FUNCTIONS and "labels" in node.kwargs and not states_levels(node):
        raise TypeError("labels= needs levels= beside it, to say which value gets which")
    if node.function in ("as.numeric", "as.integer") and any(map(is_factor_call, node.args)):
        raise TypeError(POSITIONS_OR_VALUES)


def is_factor_call(node: Node) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function in FACTOR_FUNCTIONS and not node.own


def states_levels(node: Node) -> bool:
    """Whether it is a factor whose levels the formula lists."""
    return is_factor_call(node) and (len(node.args) > 1 or "levels" in node.kwargs)


def _is_text(node: Node) -> bool:
    return isinstance(node, Constant) and isinstance(node.value, str)


def _check_row_by_row(name: str, node: Call, table: Table, own: OwnFunctions) -> None:
    """Refuse a function of the caller's whose value for a row changes with the other rows."""
    if not len(table):
        return
    together = evaluate(name, node, table, own)
    for rows in _probes(table, columns_of(node)):
        try:
            same = _alike(evaluate(name, node, table.take(rows), own), together.take(rows))
        except FormulaError:
            same = False
        if not same:
            raise FormulaError(
                f"In {name}, the value of {node.function}() for a row depends on the other rows, "
                "so predictions would too. Compute it as a column of the data, or use scale(), "
                "center() or x.mean(), which keep the values of the fit."
            )


def _probes(table: Table, names: list[str]) -> Iterator[np.ndarray]:
    """Rows to compute apart. Extremes are among them, since trimming changes no others."""
    sample = np.unique(np.linspace(0, len(table) - 1, _PROBE_ROWS).astype(np.intp))
    yield from (sample[::-1], sample[:1], sample[-1:])
    for name in names:
        column = table.columns[name]
        values = column.codes if isinstance(column, Labels) else column.values
        if len(present := np.flatnonzero(~column.missing())):
            yield present[[values[present].argmin()]]
            yield present[[values[present].argmax()]]
        yield from filter(len, np.array_split(sample[np.argsort(values[sample])], 2))


def _alike(some: Column, expected: Column) -> bool:
    if some.missing().all() and expected.missing().all():
        return True
    if isinstance(some, Labels) and isinstance(expected, Labels):
        a, b = (each.spread(each.levels, None, object) for each in (some, expected))
        return bool((a == b).all())
    return (
        isinstance(some, Numbers)
        and isinstance(expected, Numbers)
        and some.values.shape == expected.values.shape
        and np.allclose(some.values, expected.values, rtol=1e-9, atol=0, equal_nan=True)
    )
