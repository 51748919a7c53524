"""The rows, sorted once and cut between groups that share no effect, so that integrals add."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.columns import Table
from lrstats.engine.parts import InMemory, Parts
from lrstats.errors import DataError
from lrstats.estimators.basis import Basis
from lrstats.estimators.mixed.layout import EffectLayout, groups_of
from lrstats.estimators.mixed.nesting import Nesting, group_keys
from lrstats.estimators.mixed.rows import Binary, expanded
from lrstats.estimators.mixed.structure import RandomStructure
from lrstats.families.base import Family
from lrstats.families.links import LOGIT
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batcher
from lrstats.sample.grouping import Grouping

_ROWS = 32_000  # of a piece: fewer would keep the threads waiting for the interpreter
_ONE_PIECE_ROWS = 12_000
_CELLS = 1_000_000  # rows times parameters
_OUTER_EFFECTS = 200  # of a piece, where each needs a dense factorisation
_DENSE_WIDTH = 16
_PILOT_STRIDE = 8
_PILOT_ROWS, _PILOT_GROUPS = 40_000, 800  # the fewest that make a pilot worth fitting first

MixedPieces = Parts[list["MixedPiece"]]


@dataclass(frozen=True, eq=False)
class MixedPiece:
    x: Matrix
    offset: np.ndarray | None
    rows: Binary
    z: np.ndarray  # whitened: (effects, rows)
    layout: EffectLayout
    classes: np.ndarray
    labels: list[Table]  # for each grouping, its columns, with a row for each group
    middle_totals: np.ndarray | None = None  # for ordered logits, of classes with two cutpoints
    memory: dict[str, Any] = field(default_factory=dict)  # of the last evaluation, to start from

    def eta(self, coefficients: np.ndarray) -> np.ndarray:
        eta = self.x.dot(coefficients)
        return eta if self.offset is None else np.add(eta, self.offset, out=eta)


class _Cut(NamedTuple):
    rows: np.ndarray
    keys: list[np.ndarray]  # of all the table's rows


@dataclass(frozen=True, eq=False)
class Cutter:
    batcher: Batcher
    basis: Basis
    family: Family
    structure: RandomStructure
    nesting: Nesting
    whitening: np.ndarray

    def __call__(self, table: Table) -> list[MixedPiece]:
        """The table must hold its outermost groups whole."""
        return [self._piece(table, cut) for cut in self._cuts(self._sorted(table))]

    def in_memory(self, table: Table, wants_pilot: bool) -> tuple[MixedPieces, MixedPieces | None]:
        """All the rows' pieces, and perhaps those of an eighth of the groups."""

        def built(cuts: list[_Cut]) -> MixedPieces:
            return InMemory[_Cut](cuts).map(lambda cut: [self._piece(table, cut)]).cached()

        whole, pilot, outermost = self._sorted(table), None, self.nesting.outermost
        is_large = len(table) >= _PILOT_ROWS and min(self.nesting.counts) >= _PILOT_GROUPS
        if wants_pilot and is_large and outermost is not None:
            codes = groups_of(whole.keys[outermost][whole.rows]).codes
            pilot = built(self._cuts(whole._replace(rows=whole.rows[codes % _PILOT_STRIDE == 0])))
        return built(self._cuts(whole)), pilot

    def _sorted(self, table: Table) -> _Cut:
        keys, inner = group_keys(table, self.structure), self.nesting.inner
        if self.nesting.outermost not in (None, inner):
            holders = np.zeros(keys[inner].max() + 1, np.intp)
            holders[keys[inner]] = keys[self.nesting.outermost or 0]
            keys[inner] = np.argsort(np.argsort(holders, kind="stable")).take(keys[inner])
        narrow = keys[inner].astype(np.min_scalar_type(keys[inner].max()))  # these sort fastest
        return _Cut(np.argsort(narrow, kind="stable"), keys)

    def _cuts(self, whole: _Cut) -> list[_Cut]:
        rows, nesting = whole.rows, self.nesting
        cuts = [whole]
        if nesting.outermost is not None:
            width = self.family.size(self.batcher.design.width)
            most = max(min(_ROWS, _CELLS // max(width, 1)), 1_000)
            count = (
                1 if len(rows) <= min(most, _ONE_PIECE_ROWS) else 2 * -(len(rows) // -(2 * most))
            )
            if not nesting.is_diagonal:
                count = max(count, math.ceil(self._outer_effects(whole) / _OUTER_EFFECTS))
            key = whole.keys[nesting.outermost][rows]
            starts = np.append(np.flatnonzero(np.diff(key)) + 1, len(rows))
            ends = np.unique(
                starts[np.searchsorted(starts, np.linspace(0, len(rows), count + 1)[1:])]
            )
            cuts = [whole._replace(rows=some) for some in np.split(rows, ends[:-1])]
        if not nesting.is_diagonal:
            self._check_size(max(map(self._outer_effects, cuts)))
        return cuts

    def _outer_effects(self, cut: _Cut) -> int:
        outer = (owner for owner in self.structure.owners if owner != self.nesting.inner)
        return sum(len(pd.unique(cut.keys[owner][cut.rows])) for owner in outer)

    def _check_size(self, effects: int) -> None:
        if effects > limits.CROSSED_EFFECTS:
            raise DataError(
                f"Beside those of {self.structure.groups[self.nesting.inner]}, {effects:,} random "
                f"effects are tied together; the limit is {limits.CROSSED_EFFECTS:,}. Leave out a "
                "random term, or all of them and pass two columns as cluster=."
            )

    def _piece(self, whole: Table, cut: _Cut) -> MixedPiece:
        table, family, structure = whole.take(cut.rows), self.family, self.structure
        batch = self.basis.rebase(replace(self.batcher, grouping=Grouping())(table))
        rows, source, x, offset, classes = expanded(batch, family)
        x = Matrix.of(x.toarray()) if x.width <= _DENSE_WIDTH else x
        z = np.dot(self.whitening, structure.z(table))[:, source]
        origins = cut.rows[source]
        groupings = [groups_of(key[origins]) for key in cut.keys]
        labels = [
            Table({name: whole.columns[name] for name in names}, whole.index).take(
                origins[g.starts]
            )
            for names, g in zip(structure.columns, groupings, strict=True)
        ]
        middle = None
        if "ordered" in family.traits and family.link == LOGIT:
            middle = np.bincount(batch.y, batch.weights, len(family.classes))[1:-1]
        layout = EffectLayout(groupings, structure.owners, self.nesting.inner)
        return MixedPiece(x, offset, rows, np.ascontiguousarray(z), layout, classes, labels, middle)
