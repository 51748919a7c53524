"""Logistic fits of the outcome on the predicted log-odds: the intercept, the slope, the curve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lrstats.data.distribution import Distribution
from lrstats.diagnostics.points import Points
from lrstats.diagnostics.scored import Scored
from lrstats.engine.parts import InMemory
from lrstats.errors import DataError
from lrstats.families.binomial import Binomial
from lrstats.families.links import LOGIT
from lrstats.families.total import Total
from lrstats.formula.curves import restricted_cubic
from lrstats.formula.knots import harrell_knots
from lrstats.inference.distributions import critical
from lrstats.numerics.chunks import slices
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.newton import Ascent
from lrstats.sample.batch import Batch
from lrstats.variance.base import Uncertainty
from lrstats.variance.equations import Equations, Observations

Columns = Callable[[np.ndarray], np.ndarray]  # from log-odds to (columns, entries)

_FAMILY = Binomial((0, 1))
_CHUNK = 32_768
_KNOT_SHARES = np.linspace(0.05, 0.95, 4)
_MANY_RISKS = 100
_NOTHING = np.full(3, np.nan)


@dataclass(frozen=True, eq=False)
class Correction:
    """The observed log-odds, as the predicted ones plus some multiples of `columns`."""

    rows: Scored
    columns: Columns
    points: Batch  # which stand for the rows in any sum
    ascent: Ascent

    def estimate(self, gradients: np.ndarray, alpha: float) -> np.ndarray:
        """Linear functions of the multiples, with their Wald intervals: (3, functions)."""
        x, half = Matrix.of(gradients), np.nan
        if found := self._uncertainty:
            half = critical(alpha, found.df) * found.errors(x.quadratic)
        middle = x.dot(self.ascent.theta)
        return np.array([middle, middle - half, middle + half])

    def risks(self, log_odds: np.ndarray, alpha: float) -> np.ndarray:
        return LOGIT.inverse(log_odds + self.estimate(self.columns(log_odds), alpha))

    def total_gap(self) -> float:
        """Between the observed risk and the predicted one."""
        points = self.points
        assert points.offset is not None
        observed = LOGIT.inverse(points.eta(self.ascent.theta))
        return float(points.total(np.abs(observed - LOGIT.inverse(points.offset))))

    @cached_property
    def _uncertainty(self) -> Uncertainty | None:
        rows = self.rows
        chunks: InMemory[slice] = InMemory(slices(len(rows.y), _CHUNK))
        batches = chunks.map(partial(_batch, rows, self.columns))
        observations = Observations(batches, rows.roles, rows.survey, int(rows.counts.sum()))
        equations = Equations.of(_FAMILY, self.ascent.theta, self.ascent.factor.inverse())
        try:
            return rows.variance.covariance(observations, equations)
        except DataError:  # too few sampling units, as in one fold of a survey
            return None


@dataclass(frozen=True, eq=False)
class Calibration:
    """What cannot be fitted is NaN, or None."""

    every: Scored

    def intercept(self, alpha: float) -> np.ndarray:
        """With the slope held at 1; then the ends of its interval."""
        found = self._fit(lambda log_odds: np.ones((1, len(log_odds))))
        return found.estimate(np.ones((1, 1)), alpha)[:, 0] if found else _NOTHING

    def slope(self, alpha: float) -> np.ndarray:
        if not (self._rows and len(self._rows.distinct) > 1):
            return _NOTHING
        centre, spread = self._scale
        found = self._fit(lambda log_odds: _with_intercept((log_odds[None] - centre) / spread))
        return 1 + found.estimate(np.array([[0], [1 / spread]]), alpha)[:, 0] if found else _NOTHING

    @cached_property
    def curve(self) -> Correction | None:
        """On rcs(log_odds, 4)."""
        if not (self._rows and (knots := _knots(self._rows))):
            return None
        centre, spread = self._scale
        scaled = [(knot - centre) / spread for knot in knots]
        return self._fit(lambda x: _with_intercept(restricted_cubic((x - centre) / spread, scaled)))

    def mean_gap(self) -> float:
        """To the curve or, of too few distinct risks for one, to the share of events at each."""
        rows, total = self._rows, self.every.cumulative[:, -1].sum()
        if self.curve:
            return self.curve.total_gap() / total
        if not rows or _knots(rows):
            return np.nan
        return float(np.abs(rows.totals[1] - rows.risks * rows.totals.sum(axis=0)).sum() / total)

    @cached_property
    def _rows(self) -> Scored | None:
        """A certain prediction says nothing if it is right, and defeats any fit if it is wrong."""
        rows = self.every
        if np.isfinite(rows.distinct[[0, -1]]).all():
            return rows if rows.has_both_classes else None
        is_certain = np.isinf(rows.log_odds)
        if ((rows.log_odds > 0) != rows.y)[is_certain].any():
            return None
        rows = rows.take(np.flatnonzero(~is_certain))
        return rows if rows.has_both_classes else None

    @cached_property
    def _scale(self) -> tuple[float, float]:
        assert self._rows
        distinct = self._rows.distinct
        return distinct[len(distinct) // 2], (distinct[-1] - distinct[0]) / 4

    def _fit(self, columns: Columns) -> Correction | None:
        if not (rows := self._rows):
            return None
        found = _correction(rows, columns, rows.points)
        if found and rows.points.can_follow(found.points.eta(found.ascent.theta)):
            return found
        if not rows.points.are_pairs:
            return None
        # The fit is so steep, or so near separation, that the bins blur it.
        return _correction(rows, columns, Points.exact(rows.distinct, rows.totals))


def _correction(rows: Scored, columns: Columns, points: Points) -> Correction | None:
    x = Matrix.of(columns(points.log_odds))
    batch = Batch(x, points.y, weights=points.weights, offset=points.log_odds)
    ascent = Total(_FAMILY, InMemory([batch]), np.ones(x.width)).refit(np.zeros(x.width))
    return Correction(rows, columns, batch, ascent) if ascent else None


def _with_intercept(columns: np.ndarray) -> np.ndarray:
    return np.vstack([np.ones(columns.shape[1]), columns])


def _batch(rows: Scored, columns: Columns, some: slice) -> Batch:
    log_odds, counts, weights = rows.log_odds[some], None, None
    if not rows.is_unweighted:
        counts = rows.counts[some]
        weights = counts if rows.weights is rows.counts else rows.weights[some]
    table = rows.units.take(some)
    x = Matrix.of(columns(log_odds))
    return Batch(x, rows.y[some], None, weights, counts, log_odds, table=table)


def _knots(rows: Scored) -> list[float]:
    """As in a formula, sampling weights do not count. Empty if the risks are too few."""
    distinct, totals, cumulative = rows.distinct, rows.totals, rows.cumulative
    if rows.weights is not rows.counts:
        totals = rows.ranking.totals(rows.y, rows.counts)
        cumulative = np.cumsum(totals, axis=1)
    ends = cumulative[0] + cumulative[1]
    if totals.max() * _MANY_RISKS < ends[-1]:  # no value is common, so rms has no special case
        ranks, parts = np.divmod(_KNOT_SHARES * (ends[-1] - 1), 1)
        low, high = (distinct[ends.searchsorted(ranks + step, "right")] for step in (0, 1))
        return list(low + parts * (high - low))
    try:
        return harrell_knots(Distribution(InMemory([(distinct, totals.sum(axis=0))])), 4)
    except ValueError:
        return []
