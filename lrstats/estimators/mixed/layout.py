"""Where each group's effects stand in one long vector, and sums from rows to groups.

The rows are sorted by the *inner* grouping, the one with the most effects, whose part of the
curvature is block diagonal. The effects of all other groupings are *outer*.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.numerics.chunks import row_chunks
from lrstats.sample.grouping import Runs

_DENSE_SHARE = 0.05  # of a matrix's cells, from which BLAS beats a sparse product


class Scattered(NamedTuple):
    """As `Runs`, for groups whose rows may lie anywhere."""

    codes: np.ndarray
    starts: np.ndarray  # any one row of each group

    @classmethod
    def of(cls, codes: np.ndarray, count: int) -> "Scattered":
        starts = np.zeros(count, np.intp)
        starts[codes] = np.arange(len(codes))
        return cls(codes, starts)

    def total(self, by_row: np.ndarray) -> np.ndarray:
        count, rows = len(self.starts), by_row.reshape(-1, len(self.codes))
        sums = [np.bincount(self.codes, each, count) for each in rows]
        return np.reshape(sums, (*by_row.shape[:-1], count))

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return by_group.take(self.codes, axis=-1)


Groups = Runs | Scattered


def groups_of(key: np.ndarray) -> Groups:
    if (key[1:] >= key[:-1]).all():
        return Runs.of(key)
    codes, distinct = pd.factorize(key)
    return Scattered.of(codes, len(distinct))


class EffectLayout:
    def __init__(self, groupings: Sequence[Groups], owners: Sequence[int], inner: int) -> None:
        runs = groupings[inner]
        assert isinstance(runs, Runs)
        self.groupings, self.runs = groupings, runs
        self.groups = [groupings[owner] for owner in owners]  # by effect
        self.inner = [effect for effect, owner in enumerate(owners) if owner == inner]
        self.outer = [effect for effect, owner in enumerate(owners) if owner != inner]
        self.places: dict[int, slice] = {}
        self.size = 0
        for effect in (*self.inner, *self.outer):
            self.places[effect] = slice(self.size, self.size + len(self.groups[effect].starts))
            self.size = self.places[effect].stop
        self.inner_size = len(self.inner) * len(runs.starts)

    def totals(self, v: np.ndarray, by_row: np.ndarray) -> np.ndarray:
        """V'r, where `v` has each row's multiplier of each effect: (..., rows) -> (..., size)."""
        sums = [self.groups[effect].total(v[effect] * by_row) for effect in self.places]
        return sums[0] if len(sums) == 1 else np.concatenate(sums, axis=-1)

    def dot(self, v: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Vu: (..., size) -> (..., rows)."""
        total = None
        for effect, place in self.places.items():
            part = self.groups[effect].spread(effects[..., place])
            part *= v[effect]
            total = part if total is None else np.add(total, part, out=total)
        assert total is not None
        return total

    def at_rows(self, effects: np.ndarray) -> np.ndarray:
        """Each row's own effects: (size,) -> (effects, rows)."""
        return np.array([g.spread(effects[self.places[k]]) for k, g in enumerate(self.groups)])

    @cached_property
    def crossing(self) -> "Crossing":
        return Crossing(self)


class Crossing:
    """The cells in which an inner group meets an outer effect, as a sparse matrix's pattern."""

    def __init__(self, layout: EffectLayout) -> None:
        inner, self.width = layout.runs.codes, layout.size - layout.inner_size
        self.height = len(layout.runs.starts)
        # For each outer effect: each row's column, and the rows of each cell.
        self.columns = [
            layout.groups[effect].codes + (layout.places[effect].start - layout.inner_size)
            for effect in layout.outer
        ]
        self.cells = [groups_of(inner * self.width + column) for column in self.columns]
        ends = np.cumsum([0, *(len(cells.starts) for cells in self.cells)])
        self.places = list(map(slice, ends[:-1], ends[1:]))
        group = np.concatenate([inner[cells.starts] for cells in self.cells])
        column = np.concatenate(
            [c[x.starts] for c, x in zip(self.columns, self.cells, strict=True)]
        )
        self.by_group = Scattered.of(group, self.height)
        self.by_column = Scattered.of(column, self.width)
        self.is_nested = len(group) == self.height  # each inner group has one outer effect
        self._is_dense = len(group) > _DENSE_SHARE * self.height * self.width
        self._order = np.argsort(group, kind="stable")
        self._bounds = np.append(0, np.cumsum(np.bincount(group)))
        self._flat = group * self.width + column

    def matrix(self, by_cell: np.ndarray) -> Any:
        """(inner groups, outer effects), as an array or a sparse one."""
        shape = (self.height, self.width)
        if self._is_dense:
            matrix = np.zeros(self.height * self.width, by_cell.dtype)
            matrix[self._flat] = by_cell
            return matrix.reshape(shape)
        from scipy.sparse import csr_array

        order = self._order
        return csr_array((by_cell[order], self.by_column.codes[order], self._bounds), shape)

    def product(self, by_cell: np.ndarray, square: np.ndarray) -> np.ndarray:
        """The cells of `matrix(by_cell) @ square`."""
        matrix, result = self.matrix(by_cell), np.empty_like(by_cell)
        for some in row_chunks(self.height, self.width, cells=1 << 21, fewest=1):
            bounds = self._bounds[some.start : some.stop + 1]
            cells = self._order[bounds[0] : bounds[-1]]
            result[cells] = (matrix[some] @ square).take(
                self._flat[cells] - some.start * self.width
            )
        return result
