"""Ordered classes where some terms have a slope at each cutpoint: partial proportional odds.

Theta has each column's slope, or its slopes at every cutpoint in turn, and then the cutpoints.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lrstats.errors import LrstatsError, suggestion
from lrstats.families.base import Family, Piece
from lrstats.families.links import LOGIT
from lrstats.families.ordinal import Bounded, Ordinal, between
from lrstats.formula.design import Design
from lrstats.formula.factors import Term
from lrstats.numerics.linalg import LinearMap, dense, entries, linear_map
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch

_NARROW_GAP = 1e-3  # between two bounds: below it, 1 - exp(l - u) would lose digits
_SURE = 300.0  # log-odds that stand in for the outer classes' infinite ones, as exp is slow there
# Up to these, one product of dense columns beats one for each pair of blocks.
_DENSE_WIDTH, _DENSE_ROWS = 32, 3_000


@dataclass(frozen=True)
class PartialOdds(Ordinal):
    unequal: tuple[str, ...] = ()  # as the keyword names them
    terms: tuple[Term, ...] = ()  # none until the design is known
    kept: tuple[int, ...] = ()  # the design's column behind each column of x

    @property
    def title(self) -> str:
        form = "partial proportional odds" if self.link == LOGIT else "unequal slopes"
        return f"{self.title_form.format(self.link.title).capitalize()} ({form})"

    @property
    def keywords(self) -> dict[str, Any]:
        return {"unequal": list(self.unequal)}

    @property
    def unequal_terms(self) -> tuple[Term, ...]:
        return self.terms

    # Parameters

    def check_terms(self, design: Design) -> None:
        for name in self.unequal:
            if not _named(design, name):
                raise LrstatsError(
                    f"unequal= names {name!r}, which is not a term of the formula. "
                    + suggestion(name, (term.name for term in design.effects))
                )

    def for_columns(self, design: Design, kept: np.ndarray | None = None) -> Family:
        """A refit may lack the terms, and one cutpoint has nothing to differ from."""
        chosen = {term for name in self.unequal for term in _named(design, name)}
        if not chosen or self._cuts < 2:
            return Ordinal(self.classes, self.link)
        columns = range(1, design.width) if kept is None else kept.tolist()
        terms = tuple(term for term in design.effects if term in chosen)
        return replace(self, terms=terms, kept=tuple(columns))

    def column_order(self, design: Design) -> np.ndarray:
        """A working column is mixed with earlier ones, and must not give them its many slopes."""
        order = design.r_order
        return order[np.argsort((order > 0) & ~self._varies(order), kind="stable")]

    def _varies(self, columns: Any) -> np.ndarray:
        varying = {column for term in self.terms for column in term.columns}
        return np.array([column in varying for column in columns], bool)

    @cached_property
    def _is_unequal(self) -> np.ndarray:
        return self._varies(self.kept)

    @cached_property
    def _places(self) -> np.ndarray:
        """(cutpoints, columns + 1): where theta has each slope, and last the cutpoint itself."""
        return _places_of(self._is_unequal, self._cuts)

    @cached_property
    def _varying_places(self) -> np.ndarray:
        """The same, without the equal slopes."""
        return self._places[:, np.append(self._is_unequal, True)]

    @cached_property
    def _size(self) -> int:
        return int(self._places[-1, -1]) + 1

    def columns(self, width: int) -> np.ndarray:
        found = np.empty(self._size, np.intp)
        found[self._places] = np.append(np.arange(width), -1)
        return found

    def equation_of(self, width: int) -> np.ndarray:
        found = np.empty(self._size, np.intp)
        found[self._places] = np.arange(self._cuts)[:, None]
        found[self._places[0, :-1][~self._is_unequal]] = -1
        return found

    def names(self, columns: Sequence[str]) -> pd.Index:
        cuts, names = self.equation_names(), []
        for name, is_unequal in zip(columns, self._is_unequal, strict=True):
            names += [f"{name} @ {cut}" for cut in cuts] if is_unequal else [name]
        return pd.Index([*names, *cuts], dtype=object)

    def reported(self, basis: LinearMap) -> LinearMap:
        """At each cutpoint, the slopes and the cutpoint are mapped as with equal slopes."""
        shown = _places_of(self._varies(np.arange(1, basis.shape[0])), self._cuts)
        (rows, columns, values), borrowed = entries(basis[1:]), -dense(basis[[0]])[0]
        rows = np.append(rows, np.full(len(borrowed) + 1, -1))
        columns = np.append(columns, np.arange(len(borrowed) + 1))
        values = np.tile(np.concatenate([values, borrowed, [1.0]]), self._cuts)
        rows, columns = shown[:, rows].ravel(), self._places[:, columns].ravel()
        _, once = np.unique(rows * self._size + columns, return_index=True)
        shape = (int(shown[-1, -1]) + 1, self._size)
        return linear_map(rows[once], columns[once], values[once], shape)

    def start(self, width: int, shares: np.ndarray | None, offset: float) -> np.ndarray:
        return super().start(self._size - self._cuts, shares, offset)

    # Fitting

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        y, count, unequal = batch.classes, len(self.classes), self._unequal_part(batch.x)
        upper, lower = self._bounds(batch, unequal, theta)
        if not (upper > lower).all():
            return Evaluation(-np.inf, np.zeros(self._size))
        rows = self._bounded(upper, lower, 2 if information else 1, batch.weights is None)
        up, down = batch.weighted(rows.up), batch.weighted(rows.down)
        score = np.empty(self._size)
        score[self._places[0, :-1]] = batch.x.tdot(down - up)
        in_cuts = np.bincount(y, up, count)[:-1] - np.bincount(y, down, count)[1:]
        in_slopes = unequal.group_sums(y, count, down)[1:] - unequal.group_sums(y, count, up)[:-1]
        score[self._varying_places] = np.column_stack([in_slopes, in_cuts])
        matrix = self._information(batch, rows) if information else None
        return Evaluation(-batch.total(rows.loss), score, matrix)

    def _information(self, batch: Batch, rows: Bounded) -> np.ndarray:
        """Class by class, since rows of one class lie between the same two cutpoints."""
        assert rows.stiffness is not None
        bends = list(map(batch.weighted, (rows.upper_bend, rows.lower_bend, rows.stiffness)))
        total, varies = np.zeros((self._size, self._size)), np.append(self._is_unequal, True)
        for y, chosen in self._by_class(batch):
            x = _with_cutpoint(batch.x.take(chosen))
            for cut, bend in ((y, bends[0]), (y - 1, bends[1])):
                if 0 <= cut < self._cuts:
                    own = self._places[cut]
                    total[own[:, None], own] += x.gram(bend.take(chosen))
            if 0 < y < self._cuts:  # the equal slopes have no part in the gap between cutpoints
                gram = x.only(np.flatnonzero(varies)).gram(bends[2].take(chosen))
                for a, b in itertools.product((y - 1, y), repeat=2):
                    above, below = self._varying_places[[a, b]]
                    total[above[:, None], below] += gram if a == b else -gram
        return total

    def _by_class(self, batch: Batch) -> Iterator[tuple[int, np.ndarray]]:
        """Each class's rows, but for those that a replicate leaves out."""
        classes = batch.y if batch.weights is None else np.where(batch.weights > 0, batch.y, -1)
        for y in range(len(self.classes)):
            if len(rows := np.flatnonzero(classes == y)):
                yield y, rows

    def _bounds(
        self, batch: Batch, unequal: Matrix, theta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's predictor at its upper and at its lower cutpoint."""
        location = batch.eta(np.where(self._is_unequal, 0, theta[self._places[0, :-1]]))
        ends = np.zeros((self._cuts + 2, unequal.width + 1))
        ends[1:-1], ends[0, -1], ends[-1, -1] = theta[self._varying_places], -np.inf, np.inf
        y = batch.classes
        upper, lower = (
            side[:, -1].take(y, mode="wrap") - location - unequal.group_dot(y, side[:, :-1])
            for side in (ends[1:], ends[:-1])
        )
        if batch.weights is not None:  # a row that a replicate leaves out may lie where they cross
            upper[batch.weights == 0], lower[batch.weights == 0] = 1, 0
        return upper, lower

    def _bounded(
        self, upper: np.ndarray, lower: np.ndarray, order: int, is_summed: bool = False
    ) -> Bounded:
        """The bounds are overwritten. If `is_summed`, only the losses' total is right."""
        if self.link != LOGIT:
            return between(self.link, upper, lower)
        reach = max(-upper.min(initial=0), lower.max(initial=0))
        if reach > _SURE / 2 or (upper - lower).min(initial=1) < _NARROW_GAP:
            return between(LOGIT, upper, lower)
        margins = np.negative(upper, out=upper), lower
        above, below = (np.exp(np.maximum(m, -_SURE, out=m), out=m) for m in margins)
        widen = above * below  # exp(l - u), which so needs no exponential of its own
        widen /= 1 - widen
        reach = max(reach, -np.log(_NARROW_GAP)) if is_summed else np.inf
        a, b, gap = (LOGIT.of_odds(odds, order, reach) for odds in (above, below, widen.copy()))
        up, down = a.residual + widen, b.residual + widen
        stiffness = widen * (1 + widen) if order > 1 else None
        return Bounded(a.loss + b.loss + gap.loss, up, down, a.curvature, b.curvature, stiffness)

    def _by_row(self, batch: Batch, theta: np.ndarray) -> tuple[Bounded, np.ndarray, np.ndarray]:
        """With two arrays, (cutpoints, rows), that mark each row's upper and lower cutpoint."""
        y = batch.classes
        upper, lower = self._bounds(batch, self._unequal_part(batch.x), theta)
        each = np.arange(self._cuts)[:, None]
        return self._bounded(upper, lower, 2), 1.0 * (each == y), 1.0 * (each == y - 1)

    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        rows, above, below = self._by_row(batch, theta)
        return self._mixture(batch.x, above * rows.up - below * rows.down)

    def curvature(self, batch: Batch, theta: np.ndarray) -> list[Piece]:
        x, (rows, above, below) = batch.x, self._by_row(batch, theta)
        gap = (above - below) * rows.stiffness
        return [
            Piece(self._mixture(x, above), self._mixture(x, above * rows.upper_bend + gap)),
            Piece(self._mixture(x, below), self._mixture(x, below * rows.lower_bend - gap)),
        ]

    def _mixture(self, x: Matrix, multipliers: np.ndarray) -> Matrix:
        """The sum of the equations, with the rows of each scaled by its multipliers."""
        size, slopes = self._size, self._places[:, :-1]
        equal = x.placed(np.where(self._is_unequal, size, slopes[0]), size)
        unequal = self._unequal_part(x).kronecker(-multipliers)
        return (
            equal.scaled(-multipliers.sum(axis=0))
            + unequal.placed(slopes[:, self._is_unequal].ravel(), size)
            + Matrix.of(multipliers).placed(self._places[:, -1], size)
        )

    def _unequal_part(self, x: Matrix) -> Matrix:
        return x.only(np.flatnonzero(self._is_unequal))

    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        for y, rows in self._by_class(batch):
            x = batch.x.take(rows)
            if y < self._cuts:
                yield self._equation_at(x, y)
            if y > 0:
                yield self._equation_at(x, y - 1).scaled(-1.0)

    # Predicting

    def equations(self, x: Matrix) -> list[Matrix]:
        return [self._equation_at(x, cut) for cut in range(self._cuts)]

    def _equation_at(self, x: Matrix, cut: int) -> Matrix:
        ones = Matrix.of(np.ones((1, x.rows))).placed(self._places[cut, -1:], self._size)
        return ones + x.placed(self._places[cut, :-1], self._size).scaled(-1.0)

    def eta(self, x: Matrix, theta: np.ndarray) -> np.ndarray:
        return np.asarray(theta[-self._cuts :, None] - x.dot(theta[self._places[:, :-1]]))

    def _in_theta(self, in_slopes: np.ndarray, in_cuts: np.ndarray) -> np.ndarray:
        found = np.zeros((self._cuts, self._size))
        np.put_along_axis(found, self._places, np.column_stack([-in_slopes, in_cuts]), axis=1)
        return found


def _named(design: Design, name: str) -> list[Term]:
    """The term of that name; or else the terms of that column alone, such as C(x) for x."""
    factors = _bare(name).split(":")
    found = [t for t in design.effects if sorted(_bare(t.name).split(":")) == sorted(factors)]
    return found or [term for term in design.effects if design.variables_of(term) == [name]]


def _bare(name: str) -> str:
    return "".join(name.replace("`", "").split())


def _places_of(is_unequal: np.ndarray, cuts: int) -> np.ndarray:
    varies = np.append(is_unequal, True)
    counts = np.where(varies, cuts, 1)
    return np.asarray(np.cumsum(counts) - counts + np.arange(cuts)[:, None] * varies)


def _with_cutpoint(x: Matrix) -> Matrix:
    """With a last column of -1: the slopes and the cutpoint have opposite signs."""
    last = np.full((1, x.rows), -1.0)
    if x.width <= _DENSE_WIDTH and x.rows <= _DENSE_ROWS:
        return Matrix.of(np.concatenate([x.toarray(), last]))
    return x.shifted(0, x.width + 1) + Matrix.of(last).shifted(x.width, x.width + 1)
