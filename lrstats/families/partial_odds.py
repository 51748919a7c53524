"""Ordered classes where some terms have a slope at each cutpoint: partial proportional odds.

Theta has each column's slope, or its slopes at every cutpoint in turn, and then the cutpoints. Rows
of one class lie between the same two cutpoints, so sums are taken class by class.
"""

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
        return np.isin(columns, [column for term in self.terms for column in term.columns])

    @cached_property
    def _is_unequal(self) -> np.ndarray:
        return self._varies(self.kept)

    @cached_property
    def _places(self) -> np.ndarray:
        """(cutpoints, columns + 1): where theta has each slope, and last the cutpoint itself."""
        return _places_of(self._is_unequal, self._cuts)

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
        pairs = np.array([shown[:, rows].ravel(), self._places[:, columns].ravel()])
        (rows, columns), first = np.unique(pairs, axis=1, return_index=True)
        return linear_map(rows, columns, values[first], (int(shown[-1, -1]) + 1, self._size))

    def start(self, width: int, shares: np.ndarray | None, offset: float) -> np.ndarray:
        return super().start(self._size - self._cuts, shares, offset)

    # Fitting

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        # The cutpoints beyond the first and the last class get spare places, which are cut off.
        size, (slopes, cuts) = self._size, self._with_ends(theta)
        places = np.pad(self._places, ((1, 1), (0, 0)), constant_values=size)
        signs = np.append(np.full(batch.x.width, -1.0), 1.0)
        value, score = 0.0, np.zeros(size + 1)
        total = np.zeros((size + 1, size + 1)) if information else None
        for y, part in self._by_class(batch):
            lower, upper = cuts[y : y + 2, None] - part.eta(slopes[y : y + 2])
            if not (upper > lower).all():
                return Evaluation(-np.inf, np.zeros(size))
            rows = self._bounded(upper, lower, 2 if information else 1)
            value -= part.total(rows.loss)
            sides = [
                (places[y + 1], rows.up, rows.upper_bend),
                (places[y], -rows.down, rows.lower_bend),
            ]
            for own, residual, bend in sides[y == self._cuts : 1 + (y > 0)]:
                residual = part.weighted(residual)
                score[own] += signs * np.append(part.x.tdot(residual), residual.sum())
                if total is not None:
                    total[own[:, None], own] += _gram(part.x, part.weighted(bend))
            if total is not None and 0 < y < self._cuts:
                self._add_stiffness(part, rows, places[y : y + 2], total)
        return Evaluation(value, score[:-1], None if total is None else total[:-1, :-1])

    def _add_stiffness(
        self, part: Batch, rows: Bounded, places: np.ndarray, total: np.ndarray
    ) -> None:
        """That of the gap between two cutpoints, in which the equal slopes have no part."""
        assert rows.stiffness is not None
        gram = _gram(self._unequal_part(part.x), part.weighted(rows.stiffness))
        both = places[:, np.append(self._is_unequal, True)].ravel()
        total[both[:, None], both] += np.kron([[1, -1], [-1, 1]], gram)

    def _by_class(self, batch: Batch) -> Iterator[tuple[int, Batch]]:
        """A row that a replicate leaves out may lie where the slopes cross."""
        classes = batch.y if batch.weights is None else np.where(batch.weights > 0, batch.y, -1)
        for y in range(len(self.classes)):
            if len(rows := np.flatnonzero(classes == y)):
                yield y, batch.take(rows)

    def _with_ends(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes and the cutpoints, with those at minus and plus infinity."""
        slopes = np.pad(theta[self._places[:, :-1]], ((1, 1), (0, 0)))
        return slopes, np.concatenate([[-np.inf], theta[-self._cuts :], [np.inf]])

    def _bounded(self, upper: np.ndarray, lower: np.ndarray, order: int) -> Bounded:
        """The bounds are overwritten."""
        if self.link != LOGIT:
            return between(self.link, upper, lower)
        widen = 1 / np.expm1(upper - lower)
        a, b = LOGIT.of_margins(upper, order), LOGIT.of_margins(-lower, order)
        loss, up, down = a.loss + b.loss + np.log1p(widen), a.residual + widen, b.residual + widen
        return Bounded(loss, up, down, a.curvature, b.curvature, widen * (1 + widen))

    def _by_row(self, batch: Batch, theta: np.ndarray) -> tuple[Bounded, np.ndarray, np.ndarray]:
        """With two arrays, (cutpoints, rows), that mark each row's upper and lower cutpoint."""
        y, (slopes, cuts) = batch.y.astype(np.intp), self._with_ends(theta)
        offset = 0.0 if batch.offset is None else batch.offset
        upper, lower = (cuts[at] - batch.x.group_dot(at, slopes) - offset for at in (y + 1, y))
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
        count = int(self._is_unequal.sum())
        return x.placed(np.where(self._is_unequal, np.cumsum(self._is_unequal) - 1, count), count)

    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        for y, part in self._by_class(batch):
            if y < self._cuts:
                yield self._equation_at(part.x, y)
            if y > 0:
                yield self._equation_at(part.x, y - 1).scaled(-1.0)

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


def _gram(x: Matrix, weights: np.ndarray) -> np.ndarray:
    """Of minus x, with a last column of ones."""
    found = np.empty((x.width + 1, x.width + 1))
    found[:-1, :-1], found[-1, -1] = x.gram(weights), weights.sum()
    found[-1, :-1] = found[:-1, -1] = -x.tdot(weights)
    return found
