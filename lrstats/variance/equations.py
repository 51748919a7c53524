"""Estimating equations and the rows that they sum over: all that a robust variance starts from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from lrstats.data.labels import joint_keys, keys
from lrstats.engine.parts import Parts
from lrstats.families.base import Family, Piece
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.linalg import sandwich
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.sample.sample import Sample
from lrstats.sample.survey import Survey

UnitKeys = Callable[[Batch], np.ndarray]  # for each row, an integer that stands for its unit
CHUNK_CELLS = 1 << 19


class Observations(NamedTuple):
    batches: Parts[Batch]
    roles: Roles
    survey: Survey | None
    nobs: int  # rows, with their copies

    @classmethod
    def of(cls, sample: Sample) -> "Observations":
        return cls(sample.batches, sample.roles, sample.survey, sample.tally.nobs)


@dataclass(frozen=True, eq=False)
class Equations:
    """Functions of some rows, each for one copy of a row and without its weight.

    They travel to Dask's workers, so they must hold no rows.
    """

    scores: Callable[[Batch], Matrix]
    bread: np.ndarray  # the inverse information; zero in parameters that separation has pinned
    curvature: Callable[[Batch], list[Piece]] | None = None  # None for plain totals
    information: Callable[[Batch], np.ndarray] | None = None  # the pieces' weighted sum
    # Further totals, wanted beside the parameters. From a whole batch, it gives (totals, rows).
    own: Callable[[Batch], np.ndarray] | None = None
    own_count: int = 0
    maximum: tuple[Family, np.ndarray] | None = None  # of one likelihood, which can be refitted

    @classmethod
    def of(cls, family: Family, theta: np.ndarray, bread: np.ndarray) -> "Equations":
        scores = partial(family.scores, theta=theta)
        curvature = partial(family.curvature, theta=theta)

        def information(batch: Batch) -> np.ndarray:
            return family.evaluate(batch, theta, True).information

        return cls(scores, bread, curvature, information, maximum=(family, theta))

    @property
    def size(self) -> int:
        return len(self.bread)

    @property
    def free(self) -> np.ndarray:
        """The places of the parameters that separation has not pinned."""
        return np.flatnonzero(self.bread.diagonal())

    def chunks(self, batch: Batch) -> Iterator[tuple[slice, Batch]]:
        """Small enough that no array of all the rows by all the parameters exists."""
        if self.size <= batch.x.width:
            yield slice(None), batch
        else:
            for rows in row_chunks(len(batch), self.size, CHUNK_CELLS):
                yield rows, batch.take(rows)

    def scored_chunks(self, batch: Batch) -> Iterator[tuple[slice, Batch, Matrix]]:
        """Each chunk with its scores and further totals."""
        own = self.own(batch) if self.own else None
        for rows, part in self.chunks(batch):
            yield rows, part, self.with_own(self.scores(part), own, rows)

    def mapped(self, mapping: np.ndarray, scatter: np.ndarray) -> np.ndarray:
        """A S A', where A applies `mapping` to the parameters and leaves the further totals."""
        if self.own_count:
            mapping = block_diag(mapping, np.eye(self.own_count))
        found = sandwich(mapping, scatter)
        return (found + found.T) / 2

    def with_own(self, scores: Matrix, own: np.ndarray | None, rows: slice | np.ndarray) -> Matrix:
        """The further totals' values as more columns."""
        if own is None:
            return scores
        width = scores.width + len(own)
        return scores.shifted(0, width) + Matrix.of(own[:, rows]).shifted(scores.width, width)


def keys_of(*names: str) -> UnitKeys:
    """The units of one column, or the cells of two."""

    def find(batch: Batch) -> np.ndarray:
        each = [keys(batch.table.columns[name], name) for name in names]
        return joint_keys(*each) if len(each) > 1 else each[0]

    return find


def squared_weights(batch: Batch) -> np.ndarray:
    """Where each copy of a row is a unit: its copies, times its sampling weight squared."""
    sampling = batch.per_copy()
    return batch.weighted(np.ones(len(batch)) if sampling is None else sampling)
