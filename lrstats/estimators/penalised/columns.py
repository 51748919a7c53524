"""The working columns: near the origin, so that their squares keep their digits.

Each differs from the design's only by the intercept and by other columns of its own term or of the
terms that this contains. So no term's part in the log-odds changes.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from lrstats.estimators.basis import Basis, condition
from lrstats.estimators.penalised.empty_cells import extended
from lrstats.estimators.penalised.moments import Stack
from lrstats.estimators.penalised.rows import Folded, FoldedByShares, FoldedRows, by_fold
from lrstats.families.base import Family
from lrstats.numerics.blocks import Dense
from lrstats.numerics.linalg import LinearMap, linear_map
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.folds import AnyFolds, SharedFolds
from lrstats.sample.sample import Sample

_COLUMNS_PER_CODE = 16  # with stacked vectors, so many plain columns cost as much as one of codes
_MOST_DENSE_CELLS = 30_000_000


@dataclass(frozen=True, eq=False)
class WorkingColumns:
    family: Family
    basis: Basis  # it keeps every column, and replaces the nearly aliased
    origins: np.ndarray  # what is then taken from each of the design's columns
    is_dense: bool
    # Recipes that are the same in the fitted rows, and also right in cells that have none.
    extensions: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, family: Family) -> "WorkingColumns":
        design = sample.batcher.design
        sums = sample.sums.reduce(lambda batch: batch.x.tdot(batch.weighted(np.ones(len(batch)))))
        origins = sums / sums[0]
        origins[0] = 0
        for term in design.effects:
            if any(design.factors[name].levels for name in term.factors):  # it may be held as codes
                origins[term.start : term.stop] = 0
        is_dense = (
            design.width <= _COLUMNS_PER_CODE * design.numbers_per_row
            and design.width * sample.rows <= _MOST_DENSE_CELLS
        )
        return cls(family, plain_basis(design.width, family), origins, is_dense)

    def conditioned(self, sample: Sample, weak: list[Stack]) -> "WorkingColumns":
        """With these terms' weak columns replaced: by what is left of them, or else by zeros."""
        recipes, extensions, width = {}, {}, self.basis.width
        for stack in weak:
            for each in stack.columns:
                columns = np.append(0, each)
                batches = sample.sums.map(partial(_with_columns, columns))
                start = Basis.identity(len(columns))
                start = start.without_intercept() if sample.roles.groups else start
                sound = condition(batches, np.arange(len(columns)), start)
                found = sound.basis
                empty = dict.fromkeys(found.relations, np.zeros(len(columns)))
                for place, recipe in (found.recipes | empty).items():
                    if place > stack.inner:
                        recipes[int(columns[place])] = np.bincount(columns, recipe, width)
                for place, recipe in extended(sample, columns, stack.inner, sound).items():
                    extensions[int(columns[place])] = np.bincount(columns, recipe, width)
        origins = self.origins.copy()
        origins[list(recipes)] = 0
        basis = replace(self.basis, recipes=recipes)
        return replace(self, basis=basis, origins=origins, extensions=extensions)

    def rows(self, sample: Sample, folds: AnyFolds | None) -> FoldedRows:
        batches = sample.sums if folds is None else sample.batches  # counted rows have no one fold
        folded = batches.map(partial(self._folded, folds)).cached()
        return FoldedRows(self.family, folded, sample.rows, len(self.basis.kept))

    def coefficients(self, thetas: np.ndarray) -> np.ndarray:
        """The design's, from rows of coefficients of the working columns."""
        return np.asarray(self._report @ thetas.T).T

    @cached_property
    def _report(self) -> LinearMap:
        kept, width = self.basis.kept, self.basis.width
        moved = np.flatnonzero(self.origins[kept])
        entries = np.zeros_like(moved), moved, self.origins[kept[moved]]
        basis = replace(self.basis, recipes=self.basis.recipes | self.extensions)
        return self.family.reported(basis.map - linear_map(*entries, (width, len(kept))))

    def _folded(self, folds: AnyFolds | None, batch: Batch) -> list[Folded]:
        if isinstance(folds, SharedFolds):
            batch, shares = folds.shares(batch)
            return [FoldedByShares.of(replace(batch, x=self._matrix(batch)), shares)]
        pieces = by_fold(batch, None if folds is None else folds.of(batch.table))
        return [Folded(replace(p.batch, x=self._matrix(p.batch)), p.spans) for p in pieces]

    def _matrix(self, batch: Batch) -> Matrix:
        x, origins = self.basis.apply(batch.x, batch.sets), self.origins[self.basis.kept]
        if sets := batch.sets:
            values, weights = sets.from_first(x.toarray()), batch.weighted(np.ones(len(batch)))
            means = np.add.reduceat(values * weights, sets.starts, axis=1) / sets.total(weights)
            return Matrix.of(values - sets.spread(means))
        if self.is_dense or all(isinstance(block, Dense) for block in x.blocks):
            return Matrix.of(x.toarray() - origins[:, None])
        blocks = list(x.only(np.arange(x.width)).blocks)
        for at, block in enumerate(blocks):
            if isinstance(block, Dense):
                blocks[at] = replace(block, values=block.values - origins[block.columns, None])
        return Matrix(blocks, x.rows, x.width)


def plain_basis(width: int, family: Family) -> Basis:
    basis = Basis.identity(width)
    return basis.without_intercept() if family.absorbs_intercept else basis


def _with_columns(columns: np.ndarray, batch: Batch) -> Batch:
    return replace(batch, x=batch.x.only(columns))
