"""How a design's columns are stored: which are dense, and which factors share one code."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lrstats.formula.factors import Factor, Subterm, Term
from lrstats.numerics.blocks import Block, Cells, Dense
from lrstats.numerics.matrix import Matrix

# Small factors are merged into one code, since a product costs the same for any number of cells.
_MERGED_CELLS = 512
_TABLE_COLUMNS = 100  # a treatment-coded subterm wider than this needs no table
_DENSE_COLUMNS = 2  # so few are cheaper as plain numbers

Product = tuple[tuple[str, int], ...]  # numeric factors, each with one of its columns


@dataclass
class _Group:
    """Columns that are one product of numbers times a function of some factors' levels."""

    numbers: Product
    factors: tuple[str, ...]
    members: list[tuple[Subterm, np.ndarray]]  # categorical factors, and the columns they fill
    columns: np.ndarray
    table: np.ndarray | None = None


class Layout:
    def __init__(
        self, factors: Mapping[str, Factor], terms: Sequence[Term], width: int, dense: bool
    ) -> None:
        self.factors, self.width = factors, width
        self.sizes = {name: len(each.levels) for name, each in factors.items() if each.levels}
        groups = list(self._groups(terms))
        self.coded = [] if dense else self._merged([g for g in groups if g.factors])
        self.coded = [g for g in self.coded if len(g.columns) > _DENSE_COLUMNS]
        self._lodge_intercept(groups)
        in_codes = {id(member) for group in self.coded for member in group.members}
        self.dense = [group for group in groups if id(group.members[0]) not in in_codes]
        dense_columns = sorted(column for group in self.dense for column in group.columns.tolist())
        self.dense_columns = np.array(dense_columns, np.intp)
        self.dense_rows = [self.dense_columns.searchsorted(g.columns) for g in self.dense]
        for group in (*self.dense, *self.coded):
            if group.factors:
                self._tabulate(group)

    @property
    def numbers_per_row(self) -> int:
        return len(self.dense_columns) + sum(1 + bool(group.numbers) for group in self.coded)

    def matrix(self, values: Mapping[str, np.ndarray], rows: int) -> Matrix:
        crossings = {group.factors for group in (*self.dense, *self.coded) if group.factors}
        cells = {factors: self._cell_codes(factors, values) for factors in crossings}
        dense = np.empty((len(self.dense_columns), rows))
        for group, places in zip(self.dense, self.dense_rows, strict=True):
            product = _product(group.numbers, values)
            if not group.factors:
                dense[places[0]] = 1.0 if product is None else product
                continue
            if group.table is None:
                columns = group.columns[group.columns < self.width]
                coded = columns[:, None] == group.columns.take(cells[group.factors])
            else:
                coded = group.table.T.take(cells[group.factors], axis=1)
            dense[places] = coded if product is None else coded * product
        blocks: list[Block] = [Dense(self.dense_columns, dense)] if len(dense) else []
        for group in self.coded:
            product = _product(group.numbers, values)
            scale = None if product is None else np.array(product, float)
            blocks.append(Cells(group.columns, cells[group.factors], group.table, scale))
        return Matrix(blocks, rows, self.width)

    def _groups(self, terms: Sequence[Term]) -> Iterator[_Group]:
        for term in terms:
            start = term.start
            for subterm in term.subterms:
                if len(subterm) == 1 and (name := subterm[0][0]) not in self.sizes:
                    for i in range(self.factors[name].width):  # most terms, so spared the grid
                        columns = np.array([start + i])
                        yield _Group(((name, i),), (), [((), columns)], columns)
                    continue
                counts = [self.factors[name].columns(full) for name, full in subterm]
                grid = start + np.arange(math.prod(counts)).reshape(counts, order="F")
                start += grid.size
                coded = tuple(each for each in subterm if each[0] in self.sizes)
                axes: list[Sequence[Any]] = [
                    [slice(None)] if name in self.sizes else range(count)
                    for (name, _), count in zip(subterm, counts, strict=True)
                ]
                for index in itertools.product(*axes):
                    pairs = zip(subterm, index, strict=True)
                    numbers = tuple((name, i) for (name, _), i in pairs if isinstance(i, int))
                    columns = np.ravel(grid[index])
                    yield _Group(numbers, tuple(n for n, _ in coded), [(coded, columns)], columns)

    def _merged(self, groups: list[_Group]) -> list[_Group]:
        merged: list[_Group] = []
        for group in sorted(groups, key=lambda each: -self._cells(each.factors)):
            for host in merged:
                union = tuple(dict.fromkeys(host.factors + group.factors))
                if (
                    host.numbers == group.numbers
                    and len(host.columns) + len(group.columns) <= _TABLE_COLUMNS
                    and self._cells(union) <= _MERGED_CELLS
                ):
                    host.factors, host.members = union, host.members + group.members
                    host.columns = np.concatenate([host.columns, group.columns])
                    break
            else:
                merged.append(_Group(group.numbers, group.factors, group.members, group.columns))
        return merged

    def _lodge_intercept(self, groups: list[_Group]) -> None:
        """In a small factor's table it costs nothing, where a column of ones costs in every row."""
        hosts = [g for g in self.coded if not g.numbers and len(g.columns) < _TABLE_COLUMNS]
        if hosts and not (groups[0].numbers or groups[0].factors):
            hosts[0].members = hosts[0].members + groups[0].members
            hosts[0].columns = np.append(hosts[0].columns, groups[0].columns)

    def _tabulate(self, group: _Group) -> None:
        """Give the group a table from cells to columns or, where that will do, a column a cell."""
        shape = [self.sizes[name] for name in group.factors]
        levels = dict(zip(group.factors, np.indices(shape).reshape(len(shape), -1), strict=True))
        coded, columns = group.members[0]
        if len(group.members) == 1 and not any(self.factors[n].contrasts for n, _ in coded):
            present = np.ones(math.prod(shape), bool)
            for name, full in coded:
                present &= full or levels[name] != self.factors[name].reference
            group.columns = np.full(len(present), self.width)
            group.columns[present] = columns
            return
        tables = []
        for coded, _ in group.members:
            table = np.ones((math.prod(shape), 1))
            for name, full in coded:
                rows = self._contrast(name, full)[levels[name]]
                table = (table[:, :, None] * rows[:, None, :]).reshape(len(table), -1)
            tables.append(table)
        group.table = np.hstack(tables)

    def _contrast(self, name: str, full: bool) -> np.ndarray:
        factor = self.factors[name]
        if factor.contrasts:
            return factor.contrasts[full]
        identity = np.eye(self.sizes[name])
        return identity if full else np.delete(identity, factor.reference, axis=1)

    def _cells(self, factors: Sequence[str]) -> int:
        return math.prod(self.sizes[name] for name in factors)

    def _cell_codes(self, factors: Sequence[str], values: Mapping[str, np.ndarray]) -> np.ndarray:
        codes = values[factors[0]].astype(np.intp)
        for name in factors[1:]:
            codes *= self.sizes[name]
            codes += values[name]
        return codes


def _product(numbers: Product, values: Mapping[str, np.ndarray]) -> np.ndarray | None:
    result = None
    for name, column in numbers:
        each = values[name] if values[name].ndim == 1 else values[name][column]
        result = each if result is None else np.multiply(result, each, dtype=float)
    return result
