"""One look at the groups beside the plain fit: whether a maximum can exist, and where to start."""

import itertools
import math
from functools import partial
from typing import NamedTuple

import numpy as np

from lrstats.engine.parts import add, fold
from lrstats.errors import DataError, SeparationError, listed
from lrstats.estimators.mixed.layout import Groups
from lrstats.estimators.mixed.nesting import Nesting
from lrstats.estimators.mixed.pieces import MixedPiece, MixedPieces
from lrstats.estimators.mixed.structure import RandomStructure
from lrstats.families.links import LOGIT, Link
from lrstats.numerics.matrix import Matrix

FEW_GROUPS = 100  # up to this many, tests between groups use t
_SEPARATED = 1e-20  # the curvature of a row whose outcome the fixed effects make certain
_WITHIN_SHARE = 0.05  # a column that varies less than this within groups compares whole groups


class FirstLook(NamedTuple):
    """Of one grouping. It adds over pieces."""

    varied: int  # the pieces in which some group's outcome varies
    excess: np.ndarray  # by effect: how far the groups' scores vary beyond chance
    exposure: np.ndarray  # what one unit of variance would add to that
    curvature: float
    overlap: np.ndarray  # the Gram matrix of what each variance and covariance does to the rows
    squares: np.ndarray | None  # by column of X: its count, sum, squares, and those within groups

    def between(self) -> np.ndarray:
        """The columns of X that, group by group, the random effects could stand in for."""
        assert self.squares is not None
        count, total, squares, within = self.squares
        spread = squares - total**2 / count
        return np.asarray(within <= _WITHIN_SHARE * spread + 1e-9 * squares)


def check_counts(structure: RandomStructure, nesting: Nesting, observations: float) -> None:
    names = structure.groups
    for name, count in zip(names, nesting.counts, strict=True):
        if count == 1:
            raise DataError(
                f"{name} has a single group in the rows used, so no variance between groups can "
                "be estimated. Leave out its random term."
            )
        if count == observations:
            raise DataError(
                f"Each group of {name} has only one observation, which says nothing of the "
                "variance between groups. Leave out its random term, or name a column that rows "
                "share."
            )
    for a, b in itertools.combinations(range(len(names)), 2):
        first, second = ({structure.effects[k] for k in structure.effects_of(g)} for g in (a, b))
        if nesting.holds[a, b] and nesting.holds[b, a] and first & second:
            raise DataError(
                f"{names[a]} and {names[b]} make the same groups, so their variances cannot be "
                "told apart. Leave out one of them."
            )


def looked_at(
    pieces: MixedPieces,
    structure: RandomStructure,
    nesting: Nesting,
    plain: np.ndarray,
    outcome: str,
) -> tuple[FirstLook, ...]:
    looks: tuple[FirstLook, ...] = pieces.reduce(partial(_total, structure, nesting.counts, plain))
    for grouping, (name, look) in enumerate(zip(structure.groups, looks, strict=True)):
        if not look.varied:
            raise SeparationError(
                f"{outcome} never varies within a group of {name}, unless the fixed terms predict "
                "it perfectly, so the variance between groups has no finite estimate. Fit one row "
                "for each group, or leave out the random term and pass cluster=."
            )
        sizes = np.sqrt(look.overlap.diagonal()) + 1e-150
        if np.linalg.eigvalsh(look.overlap / sizes / sizes[:, None])[0] < 1e-10:
            effects = listed(structure.effects[k] for k in structure.effects_of(grouping))
            raise DataError(
                f"The variances of {effects} in {name} cannot be told apart. A random slope needs "
                "a variable that varies within groups, and no effect may be named twice. Leave "
                "one out."
            )
    return looks


def deviations(
    looks: tuple[FirstLook, ...],
    structure: RandomStructure,
    nesting: Nesting,
    link: Link,
    rows: float,
) -> np.ndarray:
    """A guess for each effect, by moments. Those of the plain fit are attenuated."""
    units = link.variance / LOGIT.variance
    moments = np.concatenate([each.excess / (each.exposure + 1e-300) for each in looks]).clip(0)
    correlations = np.minimum(moments * looks[0].curvature / rows, 0.6)
    totals = np.log1p(moments / units) / (1 - correlations) ** 2.7
    variances, owners = totals.copy(), structure.owners
    for a, b in itertools.permutations(
        range(len(owners)), 2
    ):  # a group's moments hold its holder's
        is_held = owners[a] != owners[b] and nesting.holds[owners[a], owners[b]]
        if is_held and structure.effects[a] == structure.effects[b]:
            variances[b] -= totals[a]
    return np.asarray(np.sqrt(variances.clip(0.04, 16) * units))


def between_degrees(
    look: FirstLook, groups: int, effects: int, cuts: int
) -> tuple[int, np.ndarray]:
    """The degrees of freedom between groups, and the fixed parameters that rest on them."""
    is_between = look.between()
    slopes = len(is_between) - cuts
    is_between[slopes:] = True  # the cutpoints stand in for one intercept
    used = math.ceil((is_between[:slopes].sum() + bool(cuts)) / effects)
    return max(groups - used, 1), np.flatnonzero(is_between)


def _total(
    structure: RandomStructure, counts: list[int], plain: np.ndarray, pieces: list[MixedPiece]
) -> tuple[FirstLook, ...]:
    return tuple(fold((_of_piece(structure, counts, plain, piece) for piece in pieces), add))


def _of_piece(
    structure: RandomStructure, counts: list[int], plain: np.ndarray, piece: MixedPiece
) -> tuple[FirstLook, ...]:
    _, r, w = piece.rows.terms(piece.eta(plain))
    unsure, found = np.flatnonzero(w > _SEPARATED), []
    rows = slice(None) if len(unsure) == len(w) else unsure
    for grouping, groups in enumerate(piece.layout.groupings):
        effects = structure.effects_of(grouping)
        z, codes, classes = piece.z[effects], groups.codes[rows], piece.classes[rows]
        one = np.zeros(len(groups.starts), classes.dtype)
        one[codes] = classes
        scores, blocks = groups.total(z * r), groups.total(z[:, None] * (z * w))
        sizes = blocks.diagonal().T
        a, b = (each[np.isin(each, effects)] - effects[0] for each in structure.entries)
        unit = blocks / (blocks.trace() + 1e-300)
        overlap = (
            unit[a[:, None], a] * unit[b[:, None], b] + unit[a[:, None], b] * unit[b[:, None], a]
        )
        found.append(
            FirstLook(
                int((one.take(codes) != classes).any()),
                ((scores**2 - sizes) / (1 + sizes)).sum(axis=1),
                (sizes**2 / (1 + sizes)).sum(axis=1),
                float(w.sum()),
                overlap.sum(axis=-1),
                _squares(piece.x, z, groups) if counts[grouping] <= FEW_GROUPS else None,
            )
        )
    return tuple(found)


def _squares(x: Matrix, z: np.ndarray, groups: Groups) -> np.ndarray:
    columns = x.toarray()
    sums = np.array([groups.total(columns * each) for each in z])
    inverses = np.linalg.pinv(groups.total(z[:, None] * z).T, 1e-10, hermitian=True)
    explained = np.einsum("apg,gab,bpg->p", sums, inverses, sums)
    squares = np.einsum("pi,pi->p", columns, columns)
    return np.array([np.full(x.width, x.rows), columns.sum(axis=1), squares, squares - explained])
