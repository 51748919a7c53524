"""The working columns: aliased ones left out, and nearly aliased ones made well conditioned.

A column that earlier ones nearly determine (a timestamp, the cube of a year) is replaced by what
is left of it after regression on them. That is computed from the rows, so it keeps the digits
that X'X would lose, and most data need none of it.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.errors import DataError
from lrstats.numerics.blocks import Dense
from lrstats.numerics.bordered import Symmetric, compact_gram
from lrstats.numerics.cholesky import weak_columns
from lrstats.numerics.chunks import slices
from lrstats.numerics.linalg import LinearMap, entries, linear_map, within
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.sets import Sets

_ALIASED = 1e-11  # as in R's glm: what is left of a column, against the sizes that made it


@dataclass(frozen=True, eq=False)
class Basis:
    width: int  # of the design
    kept: np.ndarray  # the design's column behind each working column
    recipes: dict[int, np.ndarray]  # for the columns that were replaced: weights on all columns
    relations: dict[int, np.ndarray]  # for the aliased ones: weights that sum to zero in every row

    @classmethod
    def identity(cls, width: int) -> "Basis":
        return cls(width, np.arange(width), {}, {})

    @cached_property
    def map(self) -> LinearMap:
        """From coefficients of the working columns to those of the design's."""
        plain = np.delete(np.arange(len(self.kept)), self._replaced)
        which, rows, values = entries(self._stacked(self.recipes))
        return linear_map(
            np.concatenate([self.kept[plain], rows]),
            np.concatenate([plain, self._replaced[which]]),
            np.concatenate([np.ones(len(plain)), values]),
            (self.width, len(self.kept)),
        )

    def apply(self, x: Matrix, sets: Sets | None = None) -> Matrix:
        size = len(self.kept)
        if size == self.width and not self.recipes:
            return x
        places = np.full(self.width, size)
        places[self.kept] = np.arange(size)
        places[list(self.recipes)] = size
        result = x.placed(places, size)
        if self.recipes:
            remainders = _combined(x, self._stacked(self.recipes), sets)
            result += Matrix([Dense(self._replaced, remainders)], x.rows, size)
        return result

    def rebase(self, batch: Batch) -> Batch:
        x = self.apply(batch.x, batch.sets)
        return batch if x is batch.x else replace(batch, x=x)

    def without_intercept(self) -> "Basis":
        return replace(self, kept=self.kept[self.kept > 0])

    @cached_property
    def _replaced(self) -> np.ndarray:
        return np.searchsorted(self.kept, list(self.recipes)).astype(np.intp)

    def _stacked(self, rows: dict[int, np.ndarray]) -> np.ndarray:
        return np.reshape(list(rows.values()), (len(rows), self.width))


class Conditioned(NamedTuple):
    basis: Basis
    sizes: np.ndarray  # the working columns' root mean squares
    mean_gram: Symmetric  # X'WX over the total weight, in the rows that were examined


def already_sound(pilot: Parts[Batch], basis: Basis) -> Conditioned | None:
    """The basis as it is, if a part of the rows has no weak column: the whole then has none."""
    gram, squares, weight = pilot.reduce(partial(_spread, basis))
    if not squares.all() or len(weak_columns(gram, np.sqrt(squares))[0]):
        return None
    return Conditioned(basis, np.sqrt(squares / weight), gram / weight)


def condition(
    batches: Parts[Batch], order: np.ndarray, basis: Basis, may_alias: bool = True
) -> Conditioned:
    """A sound basis. Of two columns that are twins, the later in `order` goes."""
    design_norms = np.zeros(basis.width)
    for turn in range(40):  # each turn settles at least the first weak column
        gram, squares, weight = batches.reduce(partial(_spread, basis))
        ranked = np.argsort(np.argsort(order)[basis.kept])
        weak, recipes = weak_columns(within(gram, ranked), np.sqrt(squares[ranked]))
        if not len(weak):
            return Conditioned(basis, np.sqrt(squares / weight), gram / weight)
        if turn == 0:
            design_norms[basis.kept] = np.sqrt(squares)
        recipes = (basis.map @ recipes[:, np.argsort(ranked)].T).T
        sizes, aliased = np.abs(recipes) @ design_norms, np.zeros(len(weak), bool)
        if may_alias:
            aliased = np.sqrt(batches.reduce(partial(_squares, recipes))) <= _ALIASED * sizes
        sizes = np.where(sizes > 0, sizes / np.sqrt(weight), 1.0)
        basis = _revised(basis, basis.kept[ranked[weak]].tolist(), recipes, aliased, sizes)
    raise DataError(
        "The predictors are too close to collinear to be told apart. Use poly() or a spline in "
        "place of raw powers, or leave out near copies of a column."
    )


def _revised(
    basis: Basis, columns: list[int], recipes: np.ndarray, aliased: np.ndarray, sizes: np.ndarray
) -> Basis:
    found = list(zip(columns, recipes, aliased, sizes, strict=True))
    relations = basis.relations | {c: recipe / size for c, recipe, gone, size in found if gone}
    replaced = basis.recipes | {column: recipe for column, recipe, _, _ in found}
    return Basis(
        basis.width,
        np.setdiff1d(basis.kept, list(relations)).astype(np.intp),
        {column: recipe for column, recipe in replaced.items() if column not in relations},
        relations,
    )


def _spread(basis: Basis, batch: Batch) -> tuple[Symmetric, np.ndarray, float]:
    """X'WX, taken within matched sets if there are any; its plain diagonal; the total weight."""
    batch = basis.rebase(batch)
    gram = compact_gram(batch.x, batch.weights)
    squares = gram.diagonal().copy()
    if sets := batch.sets:
        sums = batch.x.group_sums(sets.codes, len(sets), batch.weights)
        gram = np.asarray(gram) - (sums.T / np.bincount(sets.codes, batch.weights)) @ sums
    return gram, squares, batch.weight


def _squares(recipes: np.ndarray, batch: Batch) -> np.ndarray:
    some = slices(len(recipes), 16)
    return np.concatenate(
        [batch.total(_combined(batch.x, recipes[s], batch.sets) ** 2) for s in some]
    )


def _combined(x: Matrix, recipes: np.ndarray, sets: Sets | None) -> np.ndarray:
    """X times each recipe, within matched sets if there are any.

    The large terms cancel, so they are rounded to a grid on which whole numbers sum exactly, and
    the rest is added afterwards. Otherwise rounding would break the ties that decide separation.
    """
    _, exponents = np.frexp(np.abs(recipes).max(axis=1, keepdims=True))
    grid = np.minimum(2.0 ** (exponents - 48), 1.0)
    coarse = np.round(recipes / grid) * grid
    large, small = x.dot(coarse), x.dot(recipes - coarse)
    return sets.from_first(large) + sets.from_first(small) if sets else large + small
