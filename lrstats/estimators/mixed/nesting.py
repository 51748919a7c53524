"""What the rows show of the groups before any fit: how many, which hold which, and Z's scale."""

import itertools
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd

from lrstats.data.columns import Column, Labels, Table
from lrstats.data.labels import joint_keys, keys
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, LrstatsError, listed
from lrstats.estimators.mixed.structure import RandomStructure

_ALIASED = 1e-11  # what is left of a column of Z, against its size


@dataclass(frozen=True, eq=False)
class Nesting:
    counts: list[int]  # of each grouping's groups
    widths: list[int]  # of each grouping's effects
    holds: np.ndarray  # [a, b]: whether every group of b lies within one group of a
    largest: int  # the most rows in a group of the finest grouping

    @classmethod
    def of(cls, tables: Parts[Table], structure: RandomStructure) -> "Nesting":
        """`tables` is one table, or streamed ones that must hold their groups whole."""
        found = tables.collect(partial(_census, structure, tables.streamed))
        sizes, holds, distinct = zip(*found, strict=True)
        widths = np.bincount(structure.owners).tolist()
        counts, largest = np.moveaxis(sizes, -1, 0)
        counts, largest = counts.sum(axis=0).tolist(), int(largest.max(axis=0).min())
        nesting = cls(counts, widths, np.all(holds, axis=0), largest)
        if tables.streamed:
            by_grouping = map(np.concatenate, zip(*distinct, strict=True))
            if nesting.outermost is None or not all(pd.Index(k).is_unique for k in by_grouping):
                raise LrstatsError(
                    f"The groups of {listed(structure.groups)} do not lie each within one "
                    "partition. Crossed effects need the data in memory: fit a pandas frame. For "
                    "other groups than a fit had, fit the data again in place of update()."
                )
        return nesting

    @cached_property
    def inner(self) -> int:
        return int(np.argmax(np.multiply(self.counts, self.widths)))

    @cached_property
    def outermost(self) -> int | None:
        """The grouping that holds all the others. None if some are crossed at the top."""
        return next(iter(np.flatnonzero(self.holds.all(axis=1)).tolist()), None)

    @property
    def is_diagonal(self) -> bool:
        """Whether there is one grouping, or one more with one effect, which holds the inner."""
        outer = sum(self.widths) - self.widths[self.inner]
        return outer == 0 or (outer == 1 and self.outermost not in (None, self.inner))


def group_keys(table: Table, structure: RandomStructure) -> list[np.ndarray]:
    """For each grouping, a small whole number for each row's group, in this table alone."""

    def paired(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return pd.factorize(a * (b.max() + 1) + b)[0]

    codes = ([_codes(table.columns[name], name) for name in each] for each in structure.columns)
    return [reduce(paired, each) for each in codes]


def _codes(column: Column, name: str) -> np.ndarray:
    if isinstance(column, Labels):
        return column.codes.astype(np.intp)
    return pd.factorize(keys(column, name))[0]


def _census(
    structure: RandomStructure, wants_keys: bool, table: Table
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Each grouping's count of groups and its largest; which hold which; and the groups' keys."""
    codes = group_keys(table, structure)
    holds = np.eye(len(codes), dtype=bool)
    for a, b in itertools.permutations(range(len(codes)), 2):
        holders = np.zeros(codes[b].max() + 1, np.intp)
        holders[codes[b]] = codes[a]
        holds[a, b] = (holders.take(codes[b]) == codes[a]).all()
    distinct = [
        pd.unique(reduce(joint_keys, (keys(table.columns[name], name) for name in names)))
        for names in (structure.columns if wants_keys else ())
    ]
    sizes = [(np.count_nonzero(each), each.max()) for each in map(np.bincount, codes)]
    return np.array(sizes), holds, distinct


def whitening_of(tables: Parts[Table], structure: RandomStructure, rows: int) -> np.ndarray:
    """The map that makes Z orthonormal within each block, so that no unit or origin matters.

    Effects that are kept uncorrelated are only rescaled, since their model depends on the origin.
    """
    whitening = np.eye(len(structure.effects))
    if not structure.has_slopes:
        return whitening
    roots = np.vstack(tables.collect(lambda table: np.linalg.qr(structure.z(table).T, mode="r")))
    roots = np.vstack([roots, np.zeros_like(whitening)]) / np.sqrt(rows)
    for block in structure.blocks:
        root = np.linalg.qr(roots[:, block]).R
        is_empty = np.abs(root.diagonal()) <= _ALIASED * np.linalg.norm(root, axis=0)
        if is_empty.any():
            effect = block[is_empty.argmax()]
            raise DataError(
                f"The random effect of {structure.effects[effect]} in "
                f"{structure.groups[structure.owners[effect]]} is empty, constant or determined "
                "by the others in its brackets. Remove it."
            )
        whitening[np.ix_(block, block)] = np.linalg.inv(root.T * np.sign(root.diagonal()))
    return whitening
