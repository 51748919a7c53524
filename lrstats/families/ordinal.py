"""Proportional odds: logit P(Y <= j) = cutpoint_j - x'b. The slopes come first in theta.

With u and l the log-odds at a class's upper and lower cutpoints, its probability factors as
F(u) F(-l) (1 - exp(l - u)): two binary terms, and one that depends on the cutpoints alone.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from lrstats.data.columns import Level
from lrstats.families.base import Change, Family, curve_sums
from lrstats.families.links import LOGIT
from lrstats.numerics.linalg import LinearMap, dense, entries, linear_map
from lrstats.numerics.matrix import Cells, Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import ordered_classes


class Ordinal(Family):
    kind, title_form = "ologit", "ordinal {} regression (proportional odds)"
    class_rule = staticmethod(ordered_classes)
    traits = frozenset({"ordered", "probabilities"})
    absorbs_intercept = True
    offset_sign = -1.0

    @property
    def _cuts(self) -> int:
        return len(self.classes) - 1

    def columns(self, width: int) -> np.ndarray:
        return np.append(np.arange(width), np.full(self._cuts, -1))

    def names(self, columns: Sequence[str]) -> pd.Index:
        return super().names([*columns, *map(str, self.equation_names())])

    def equation_names(self) -> list[Level]:
        short = [int(c) if isinstance(c, float) and c.is_integer() else c for c in self.classes]
        return [f"{low}|{high}" for low, high in itertools.pairwise(short)]

    def reported(self, basis: LinearMap) -> LinearMap:
        """What the working columns borrow from the intercept comes off every cutpoint."""
        (height, width), cuts = basis[1:].shape, np.arange(self._cuts)
        borrowed = np.tile(-dense(basis[[0]]), (self._cuts, 1))
        slopes, shifts = entries(basis[1:]), entries(borrowed)
        return linear_map(
            np.concatenate([slopes[0], height + shifts[0], height + cuts]),
            np.concatenate([slopes[1], shifts[1], width + cuts]),
            np.concatenate([slopes[2], shifts[2], np.ones(self._cuts)]),
            (height + self._cuts, width + self._cuts),
        )

    def start(self, width: int, shares: np.ndarray | None, offset: float) -> np.ndarray:
        assert shares is not None
        below, above = np.cumsum(shares)[:-1], np.cumsum(shares[::-1])[-2::-1]
        return np.append(np.zeros(width), np.log(below / above) + offset)

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        x, y, count = batch.x, batch.y.astype(np.intp), len(self.classes)
        upper, lower, gaps = self._margins(batch, theta)
        if not (gaps > 0).all():
            return Evaluation(-np.inf, np.zeros(len(theta)))
        upper_loss, up, upper_bend = LOGIT.of_margins(upper, 1 + information)
        lower_loss, down, lower_bend = LOGIT.of_margins(lower, 1 + information)

        def by_class(by_row: np.ndarray) -> np.ndarray:
            return np.bincount(y, batch.weighted(by_row), count)

        sizes, widen = np.bincount(y, batch.weights, count), 1 / np.expm1(gaps)
        value = sizes @ np.log(-np.expm1(-gaps)) - batch.total(upper_loss + lower_loss)
        cut_score = (by_class(up) + sizes * widen)[:-1] - (by_class(down) + sizes * widen)[1:]
        score = np.append(x.tdot(batch.weighted(down - up)), cut_score)
        if not information:
            return Evaluation(value, score)
        stiffness = sizes * widen * (1 + widen)
        own = (by_class(upper_bend) + stiffness)[:-1] + (by_class(lower_bend) + stiffness)[1:]
        cuts = np.diag(own) - np.diag(stiffness[1:-1], 1) - np.diag(stiffness[1:-1], -1)
        mixed = -x.group_sums(y, count, batch.weighted(upper_bend))[:-1]
        mixed -= x.group_sums(y, count, batch.weighted(lower_bend))[1:]
        slopes = x.gram(batch.weighted(upper_bend + lower_bend))
        return Evaluation(value, score, np.block([[slopes, mixed.T], [mixed, cuts]]))

    def _margins(
        self, batch: Batch, theta: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's u and -l, and each class's u - l."""
        cuts = np.concatenate([[-np.inf], theta[-self._cuts :], [np.inf]])
        location = batch.eta(theta[: -self._cuts])
        return cuts[1:].take(batch.y) - location, location - cuts.take(batch.y), np.diff(cuts)

    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        upper, lower, gaps = self._margins(batch, theta)
        up, down = (LOGIT.of_margins(margin, 1)[1] for margin in (upper, lower))
        widen = (1 / np.expm1(gaps)).take(batch.y)
        x, y = batch.x, batch.y.astype(np.intp)
        above = self._at_cut(x, y + 1).scaled(up + widen)
        below = self._at_cut(x, y).scaled(-down - widen)
        return self._padded(x).scaled(down - up) + above + below

    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        for sign, side, end in ((1.0, 1, self._cuts), (-1.0, 0, 0)):
            rows = np.flatnonzero(batch.y != end)
            cut = batch.y[rows].astype(np.intp) + side
            yield self._equation(batch.x.take(rows), cut).scaled(sign)

    def equations(self, x: Matrix) -> list[Matrix]:
        return [
            self._equation(x, np.broadcast_to(np.intp(j + 1), x.rows)) for j in range(self._cuts)
        ]

    def _equation(self, x: Matrix, cut: np.ndarray) -> Matrix:
        return self._at_cut(x, cut) + self._padded(x).scaled(-1.0)

    def _at_cut(self, x: Matrix, cut: np.ndarray) -> Matrix:
        """A 1 at each row's cutpoint, counted from 1; those before and after do not exist."""
        size = x.width + self._cuts
        return Matrix([Cells(np.array([size, *range(x.width, size), size]), cut)], x.rows, size)

    def _padded(self, x: Matrix) -> Matrix:
        return x.shifted(0, x.width + self._cuts)

    def eta(self, x: Matrix, theta: np.ndarray) -> np.ndarray:
        return np.asarray(theta[-self._cuts :, None] - x.dot(theta[: -self._cuts]))

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        ends = np.full((1, eta.shape[1]), np.inf)
        lower, upper = np.vstack([-ends, eta]), np.vstack([eta, ends])
        spans = np.where(lower == upper, 0.0, -np.expm1(lower - upper))
        return np.asarray(self.link.inverse(upper) * self.link.inverse(-lower) * spans)

    def gradients(self, x: Matrix, eta: np.ndarray) -> Iterator[Matrix]:
        none = Matrix([], x.rows, x.width + self._cuts)
        curves = [
            e.scaled(self.link.density(z)) for e, z in zip(self.equations(x), eta, strict=True)
        ]
        return (b + a.scaled(-1.0) for a, b in itertools.pairwise([none, *curves, none]))

    def sums(
        self, x: Matrix, eta: np.ndarray, weights: np.ndarray, change: Change | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        below, in_cuts, in_slopes = curve_sums(self.link, x, eta, weights, change)
        gradient = np.hstack([-in_slopes, np.diag(in_cuts)])
        totals = np.diff(below, prepend=0, append=0 if change else weights.sum())
        return totals, np.diff(gradient, axis=0, prepend=0, append=0)
