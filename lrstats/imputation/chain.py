"""The chain: draw the outcome's model, then each column's model and its gaps, round after round.

A candidate's chance is its chance given the other predictors, times the chance of the row's own
outcome with it. That is what makes the values compatible with the formula.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.columns import Labels, Table
from lrstats.errors import DataError
from lrstats.families.base import Family
from lrstats.formula.design import Design
from lrstats.formula.tree import columns_of
from lrstats.imputation.incomplete import Choices, Incomplete, completed
from lrstats.imputation.predictors import Categories, Ranks
from lrstats.imputation.regression import Regression
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch

_CANDIDATES = 8  # for a gap in a number
_RARE, _CANDIDATES_IF_RARE = 0.2, 32  # a rare outcome says more of its row, so fewer suit it


class _TermValues(NamedTuple):
    """Some terms, in some rows."""

    x: Matrix
    offset: np.ndarray
    is_defined: np.ndarray

    @classmethod
    def of(cls, design: Design, table: Table) -> "_TermValues":
        values, offset = design.values(table, unseen_is_missing=True), design.offset(table)
        offset = np.zeros(len(table)) if offset is None else offset
        is_defined = np.isfinite(offset)
        for name, each in values.items():
            is_known = each >= 0 if design.factors[name].levels else np.isfinite(each)
            is_defined &= np.atleast_2d(is_known).all(axis=0)
        return cls(design.matrix(values, len(table)), offset, is_defined)


@dataclass(frozen=True, eq=False)
class _Target:
    """An incomplete column's place in the design."""

    column: Incomplete
    part: Design  # the terms and offsets that it is in
    own: np.ndarray  # the design's columns of those terms
    others: np.ndarray  # the rest, which predict it
    blocks: list[tuple[np.ndarray, int]]  # its gaps, with the number of candidates for each

    @classmethod
    def of(cls, column: Incomplete, design: Design, is_rare: np.ndarray) -> "_Target":
        offsets = {k: node for k, node in design.offsets.items() if column.name in columns_of(node)}
        part = design.only(design.terms_with(column.name), offsets)
        own = np.array([place for term in part.terms for place in term.columns], np.intp)
        blocks = []
        for chosen, count in ((~is_rare, _CANDIDATES), (is_rare, _CANDIDATES_IF_RARE)):
            rows = np.flatnonzero(column.is_missing & chosen)
            blocks += [(rows[some], count) for some in row_chunks(len(rows), count)]
        return cls(column, part, own, np.delete(np.arange(design.width), own), blocks)

    @property
    def is_categorical(self) -> bool:
        name, values = self.column.name, self.column.values
        is_unordered = isinstance(values, Labels) and not (values.ordered or values.numbers)
        is_factor = any(
            factor.variables == [name] and len(factor.levels or ()) == len(values)
            for factor in self.part.factors.values()
        )
        return len(values) == 2 or is_unordered or is_factor

    def model(self, x: np.ndarray, places: np.ndarray) -> Categories | Ranks:
        name, levels, width = self.column.name, len(self.column.values), len(self.others)
        if (known := len(self.column.observed)) <= width + 1:
            raise DataError(
                f"{name} is known in only {known:,} rows, too few to predict it from {width:,} "
                "coefficients. Leave it out, or use fewer other predictors."
            )
        if not self.is_categorical:
            return Ranks(np.zeros(width))
        check_size(f"{name}, with its {levels:,} levels,", (levels - 1) * width)
        return Categories.of(x[self.others], places, levels)


def check_size(subject: str, coefficients: int) -> None:
    if coefficients > limits.IMPUTATION_COEFFICIENTS:
        raise DataError(
            f"To impute, the model of {subject} needs {coefficients:,} coefficients; the limit is "
            f"{limits.IMPUTATION_COEFFICIENTS:,}. Merge levels, or use fewer predictors."
        )


class Chain:
    """It keeps the completed data's matrix, standardised, and rewrites only what a draw changes."""

    def __init__(
        self,
        design: Design,
        family: Family,
        table: Table,
        y: np.ndarray,
        columns: Sequence[Incomplete],
        choices: Choices,
    ) -> None:
        """`y` is -1 where the outcome is missing."""
        check_size("the outcome", family.size(design.width))
        self._table, self._columns = table, {each.name: each for each in columns}
        self.choices = choices
        whole = _TermValues.of(design, completed(table, columns, choices))
        self._is_fitted = (y >= 0) & whole.is_defined
        self._y = np.where(self._is_fitted, y, 0).astype(np.intp)
        raw = whole.x.toarray()
        self._centre = raw.mean(axis=1, where=whole.is_defined, keepdims=True)
        spread = raw.std(axis=1, where=whole.is_defined, keepdims=True)
        self._spread = np.where(spread > 1e-12 * np.abs(self._centre), spread, np.inf)
        self._x = self._standardised(whole, np.arange(design.width))
        self._x[0], self._offset = 1.0, np.where(whole.is_defined, whole.offset, 0.0)

        fitted = self._y[self._is_fitted]
        is_rare = self._is_fitted & (np.bincount(fitted) < _RARE * len(fitted))[self._y]
        self._targets = [_Target.of(each, design, is_rare) for each in columns]
        self._outcome = Regression.of(family, self._x, fitted)
        self._models = [t.model(self._x, choices[t.column.name]) for t in self._targets]

    def branch(self) -> "Chain":
        """One that goes on from here by itself."""
        other = copy.copy(self)
        other._x, other._offset = self._x.copy(), self._offset.copy()
        other.choices, other._models = copy.deepcopy(self.choices), list(self._models)
        return other

    def advance(self, rng: np.random.Generator) -> None:
        batch = Batch(Matrix.of(self._x), self._y, weights=self._is_fitted, offset=self._offset)
        self._outcome = self._outcome.drawn(batch, rng)
        for place, target in enumerate(self._targets):
            places = self.choices[target.column.name]
            model = self._models[place].drawn(self._x[target.others], places, rng)
            self._models[place] = model
            for rows, count in target.blocks:
                x = self._x.take(rows, axis=1)
                offered, weights = model.offer(x[target.others], places[rows], count, rng)
                terms = _TermValues.of(target.part, self._with(target, rows, offered))
                taken = _chosen(weights * self._likelihoods(x, rows, terms), rng)
                places[rows] = offered.take(taken)
                self._rewrite(target, rows, terms, taken)

    def _with(self, target: _Target, rows: np.ndarray, offered: np.ndarray) -> Table:
        """These rows once for each candidate, in the columns that the target's terms use."""
        columns, repeated = {}, np.tile(rows, len(offered))
        for name in target.part.inputs:
            if name == target.column.name:
                columns[name] = target.column.values.take(offered.ravel())
            elif name in self._columns:
                columns[name] = self._columns[name].values.take(self.choices[name][repeated])
            else:
                columns[name] = self._table.columns[name].take(repeated)
        return Table(columns, pd.RangeIndex(offered.size))

    def _likelihoods(self, x: np.ndarray, rows: np.ndarray, terms: _TermValues) -> np.ndarray:
        """Of each row's outcome: (candidates, rows). The first candidate is the value held."""
        family, theta = self._outcome.family, self._outcome.theta
        held = family.eta(Matrix.of(x), theta) + family.offset_sign * self._offset[rows]
        moved = family.eta(terms.x, theta / self._spread[family.columns(len(x)), 0])
        moved += family.offset_sign * terms.offset
        eta = moved.reshape(len(moved), -1, len(rows))
        eta = eta + (held - eta[:, 0])[:, None]
        y = np.tile(self._y[rows], eta.shape[1])
        chances = family.probabilities(eta.reshape(len(eta), -1)).take(_flat(y))
        chances[~terms.is_defined] = 0.0
        return np.where(self._is_fitted[rows], chances.reshape(-1, len(rows)), 1.0)

    def _rewrite(
        self, target: _Target, rows: np.ndarray, terms: _TermValues, taken: np.ndarray
    ) -> None:
        new = _TermValues(terms.x.take(taken), terms.offset[taken], terms.is_defined[taken])
        self._x[target.own[:, None], rows] = self._standardised(new, target.own)
        if target.part.offsets:
            change = new.offset - terms.offset[: len(rows)]
            self._offset[rows] += np.where(self._is_fitted[rows], change, 0.0)

    def _standardised(self, terms: _TermValues, columns: np.ndarray) -> np.ndarray:
        x = (terms.x.toarray()[columns] - self._centre[columns]) / self._spread[columns]
        return np.where(terms.is_defined, x, 0.0)


def _chosen(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A candidate for each row, as a place in the flat array; the first, if none has weight."""
    sums = weights.cumsum(axis=0)
    return _flat((sums < rng.random(sums.shape[1]) * sums[-1]).sum(axis=0))


def _flat(choices: np.ndarray) -> np.ndarray:
    """From a row for each column of an array, to places in that array when it is flattened."""
    return np.asarray(choices * len(choices) + np.arange(len(choices)))
