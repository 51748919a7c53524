"""Ordered classes: P(Y <= j) = F(cutpoint_j - x'b). The slopes come first in theta.

With u and l the predictor at a class's upper and lower cutpoints, its probability is F(u) - F(l).
For the logit that factors as F(u) F(-l) (1 - exp(l - u)): two binary terms, and one that depends on
the cutpoints alone.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Level
from lrstats.families.base import Change, Family, HalfWidths, Piece, curve_sums, ordered_intervals
from lrstats.families.links import LOGIT, OVERFLOW, Link, RowTerms
from lrstats.numerics.blocks import Cells
from lrstats.numerics.linalg import LinearMap, dense, entries, linear_map
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import ordered_classes


class Ordinal(Family):
    kind, title_form = "ologit", "ordinal {} regression"
    class_rule = staticmethod(ordered_classes)
    traits = frozenset({"ordered", "probabilities"})
    absorbs_intercept = True
    offset_sign = -1.0

    @property
    def title(self) -> str:
        return f"{super().title} (proportional odds)" if self.link == LOGIT else super().title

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
        return np.append(
            np.zeros(width), self.link.link(below / shares.sum(), above / shares.sum()) + offset
        )

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        x, y, count = batch.x, batch.classes, len(self.classes)
        if not (np.diff(theta[-self._cuts :]) > 0).all():
            return Evaluation(-np.inf, np.zeros(len(theta)))
        rows, gap = self._rows(batch, theta, 2 if information else 1), self._gap(theta)

        def by_class(by_row: np.ndarray) -> np.ndarray:
            return np.bincount(y, batch.weighted(by_row), count)

        sizes = np.bincount(y, batch.weights, count)
        value, widen = -sizes @ gap.loss - batch.total(rows.loss), sizes * gap.residual
        cut_score = (by_class(rows.up) + widen)[:-1] - (by_class(rows.down) + widen)[1:]
        score = np.append(x.tdot(batch.weighted(rows.down - rows.up)), cut_score)
        if not information:
            return Evaluation(value, score)
        stiffness = sizes * gap.curvature if rows.stiffness is None else by_class(rows.stiffness)
        upper, lower = by_class(rows.upper_bend) + stiffness, by_class(rows.lower_bend) + stiffness
        matrix, cuts = np.zeros((len(theta), len(theta))), np.arange(x.width, len(theta))
        matrix[cuts, cuts] = upper[:-1] + lower[1:]
        matrix[cuts[1:], cuts[:-1]] = matrix[cuts[:-1], cuts[1:]] = -stiffness[1:-1]
        mixed = -x.group_sums(y, count, batch.weighted(rows.upper_bend))[:-1]
        mixed -= x.group_sums(y, count, batch.weighted(rows.lower_bend))[1:]
        matrix[x.width :, : x.width], matrix[: x.width, x.width :] = mixed, mixed.T
        matrix[: x.width, : x.width] = x.gram(batch.weighted(rows.upper_bend + rows.lower_bend))
        return Evaluation(value, score, matrix)

    def _rows(self, batch: Batch, theta: np.ndarray, order: int) -> "Bounded":
        """Without the part that `_gap` has. Without weights, only the losses' total is right."""
        cuts, y = np.concatenate([[-np.inf], theta[-self._cuts :], [np.inf]]), batch.classes
        location = batch.eta(theta[: -self._cuts])
        if self.link != LOGIT:
            return between(self.link, cuts[1:].take(y) - location, cuts.take(y) - location)
        reach = max(location.max(initial=0), -location.min(initial=0)) + max(-cuts[1], cuts[-2])
        if reach < OVERFLOW:  # one exponential serves both bounds
            odds = np.exp(location, out=location)
            reach = reach if batch.weights is None else np.inf
            a = LOGIT.of_odds(np.exp(-cuts[1:]).take(y, mode="wrap") * odds, order, reach)
            b = LOGIT.of_odds(np.exp(cuts[:-1]).take(y, mode="wrap") / odds, order, reach)
        else:
            a = LOGIT.of_margins(cuts[1:].take(y) - location, order)
            b = LOGIT.of_margins(location - cuts.take(y), order)
        return Bounded(a.loss + b.loss, a.residual, b.residual, a.curvature, b.curvature, None)

    def _gap(self, theta: np.ndarray) -> RowTerms:
        """For each class, the part of a row's terms that depends only on u - l."""
        if self.link != LOGIT:
            return RowTerms(*np.zeros((3, len(self.classes))))
        cuts = theta[-self._cuts :]
        gaps = np.concatenate([[np.inf], cuts[1:] - cuts[:-1], [np.inf]])
        widen = 1 / np.expm1(gaps)
        return RowTerms(-np.log(-np.expm1(-gaps)), widen, widen * (1 + widen))

    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        x, y = batch.x, batch.classes
        rows, widen = self._rows(batch, theta, 1), self._gap(theta).residual.take(y)
        above = self._at_cut(x, y + 1).scaled(rows.up + widen)
        below = self._at_cut(x, y).scaled(-rows.down - widen)
        return self._padded(x).scaled(rows.down - rows.up) + above + below

    def curvature(self, batch: Batch, theta: np.ndarray) -> list[Piece]:
        x, y, rows = batch.x, batch.classes, self._rows(batch, theta, 2)
        stiffness = self._gap(theta).curvature.take(y) if rows.stiffness is None else rows.stiffness
        return [
            Piece(self._equation(x, y + 1), rows.upper_bend),
            Piece(self._equation(x, y), rows.lower_bend),
            Piece(self._at_cut(x, y + 1) + self._at_cut(x, y).scaled(-1.0), stiffness),
        ]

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
        from_below = self.link.inverse(upper) - self.link.inverse(lower)
        from_above = self.link.complement(lower) - self.link.complement(upper)
        return np.where(lower > -upper, from_above, from_below)  # by the tail that has the digits

    def slopes(self, eta: np.ndarray, change: Change) -> np.ndarray:
        return np.diff(self.link.density(eta) * change.eta, axis=0, prepend=0, append=0)

    def intervals(self, x: Matrix, eta: np.ndarray, half_widths: HalfWidths) -> np.ndarray:
        curves = list(map(Matrix.scaled, self.equations(x), self.link.density(eta)))
        return ordered_intervals(self.probabilities(eta), curves, half_widths)

    def sums(
        self, x: Matrix, eta: np.ndarray, weights: np.ndarray, change: Change | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        below, in_cuts, in_slopes = curve_sums(self.link, x, eta, weights, change)
        totals = np.diff(below, prepend=0, append=0 if change else weights.sum())
        return totals, np.diff(self._in_theta(in_slopes, in_cuts), axis=0, prepend=0, append=0)

    def _in_theta(self, in_slopes: np.ndarray, in_cuts: np.ndarray) -> np.ndarray:
        """Each equation's gradient, from those in its own columns and its own cutpoint."""
        return np.hstack([-in_slopes, np.diag(in_cuts)])


class Bounded(NamedTuple):
    """A row's loss, and derivatives in its two bounds, u and l.

    The information is upper_bend du² + lower_bend dl² + stiffness (du - dl)².
    """

    loss: np.ndarray
    up: np.ndarray  # the score in u
    down: np.ndarray  # the score in -l
    upper_bend: np.ndarray
    lower_bend: np.ndarray
    stiffness: np.ndarray | None


def between(link: Link, upper: np.ndarray, lower: np.ndarray) -> Bounded:
    """As the tail beyond the nearer bound, less the tail beyond the farther, which may be none."""
    is_low = upper < -lower
    sign = np.where(is_low, 1.0, -1.0)
    near, far = np.where(is_low, upper, lower), np.where(is_low, lower, upper)
    has_far = np.isfinite(far)
    a, b = link.losses(near, sign, 2), link.losses(np.where(has_far, far, 0.0), sign, 2)
    share = np.where(has_far, 1 / np.expm1(b.loss - a.loss), 0.0)  # the far tail over the class
    near_score, far_score = a.residual * (1 + share), -share * b.residual
    drift = a.residual - b.residual
    near_bend = (1 + share) * (a.curvature + share * a.residual * drift)
    far_bend = (1 + share) * far_score * drift - share * b.curvature
    return Bounded(
        a.loss + np.log1p(share),
        np.where(is_low, near_score, far_score),
        -np.where(is_low, far_score, near_score),
        np.where(is_low, near_bend, far_bend),
        np.where(is_low, far_bend, near_bend),
        -near_score * far_score,
    )
