"""The area under the ROC curve, with DeLong's variance, and the paired test of two areas."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.special import expit, logit

from lrstats.diagnostics.ranking import TIED, Ranking
from lrstats.diagnostics.scored import Scored, scored
from lrstats.engine.parts import InMemory
from lrstats.errors import DataError, LrstatsError, warn
from lrstats.inference.compare import check_same_rows, is_nested
from lrstats.inference.distributions import critical, two_sided
from lrstats.model import Model
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.replicates import replicate_values
from lrstats.variance.equations import Equations, Observations, squared_weights
from lrstats.variance.replicates import Replicates
from lrstats.variance.sandwich import Sandwich

_ROUNDING = 1e-13


@dataclass(frozen=True)
class AucComparison:
    """The first model's AUC less the second's, with DeLong's z and its p-value."""

    difference: float
    std_error: float
    statistic: float
    p_value: float


def area(totals: np.ndarray, others_so_far: np.ndarray | None = None) -> float:
    others, events = totals
    so_far = np.cumsum(others) if others_so_far is None else others_so_far
    return float((so_far @ events - others @ events / 2) / so_far[-1] / events.sum())


def _area_of(rows: Scored) -> float:
    return area(rows.totals, rows.cumulative[0])


def _influences(rows: Scored, auc: float) -> Iterator[tuple[slice, np.ndarray]]:
    """How much a unit of weight in each class moves the area, at some of the log-odds at a time.

    They are DeLong's placements less the area, over the class's weight. A non-event's placement is
    the share of events above it, and an event's the share of non-events below.
    """
    others, events = rows.cumulative[:, -1]
    centres, pairs = np.array([[(1 - auc) * events], [auc * others]]), others * events
    for some in row_chunks(len(rows.distinct), 2):
        found = rows.totals[::-1, some] * -0.5
        found += rows.cumulative[::-1, some]
        found -= centres
        found *= [[-1 / pairs], [1 / pairs]]
        yield some, found


def areas(log_odds: np.ndarray, y: np.ndarray, weightings: list[np.ndarray]) -> np.ndarray:
    """(weightings, fits), of log-odds that are (fits, entries). One sort serves each weighting."""
    order, found = np.argsort(log_odds, axis=1), np.empty((len(weightings), len(log_odds)))
    flat = order + np.arange(0, order.size, len(y))[:, None]
    is_event = y.take(order)
    for each, weights in zip(found, weightings, strict=True):
        ranked = weights.take(order if len(weights) == 1 else flat)
        events = ranked * is_event
        below = np.cumsum(np.subtract(ranked, events, out=ranked), axis=1)
        each[:] = np.vecdot(events, below) / below[:, -1] / events.sum(axis=1)
    for k in np.flatnonzero(np.diff(log_odds.take(flat)).min(axis=1) <= TIED):
        ranking = Ranking.of(log_odds[k])
        found[:, k] = [area(ranking.totals(y, weights[k % len(weights)])) for weights in weightings]
    return found


def _influence_by_entry(rows: Scored) -> np.ndarray:
    by_total = np.hstack([found for _, found in _influences(rows, _area_of(rows))])
    return rows.ranking.spread(by_total, rows.y)


def _area_moves(rows: Scored) -> np.ndarray:
    """From the full sample's area to each replicate's."""
    weights = (replicate_values(rows.units, name) for name in rows.roles.replicate_weights)
    found = [area(rows.ranking.totals(rows.y, rows.counts * each)) for each in weights]
    return np.array(found) - _area_of(rows)


def area_error(rows: Scored, less: Scored | None = None) -> tuple[float, int | None]:
    """Of an area or of a difference: DeLong's, or else the design's with its df."""
    if isinstance(rows.variance, Replicates):
        moves = _area_moves(rows) - (_area_moves(less) if less else 0)
        return float(np.sqrt(moves**2 @ rows.variance.scales(rows.roles))), len(moves) - 1
    influence = _influence_by_entry(rows) - (_influence_by_entry(less) if less else 0)
    x, sizes = Matrix.of(influence[None]), np.bincount(rows.y, rows.counts)
    batch = Batch(x, rows.y, None, rows.weights, rows.counts, table=rows.units)
    if not (rows.survey or rows.roles.cluster):
        weights = squared_weights(batch) * (sizes / (sizes - 1)).take(rows.y)
        return float(np.sqrt(weights @ influence**2)), None
    observations = Observations(InMemory([batch]), rows.roles, rows.survey, int(sizes.sum()))
    design = rows.variance if rows.survey else Sandwich()
    try:
        found = design.covariance(observations, Equations(lambda each: each.x, np.eye(1)))
    except DataError:  # too few sampling units, as in one fold of a survey
        return np.nan, None
    return float(np.sqrt(found.matrix[0, 0])), found.df or min(found.clusters) - 1


def area_with_interval(rows: Scored, alpha: float) -> tuple[float, float, float]:
    """On the logit scale and with t: near 1, the error itself rests on a few rows."""
    auc, sizes = _area_of(rows), rows.cumulative[:, -1]
    if not _ROUNDING < auc < 1 - _ROUNDING:
        return auc, np.nan, np.nan
    if rows.variance.is_robust:
        error, df = area_error(rows)
        sizes = np.bincount(rows.y, rows.counts)
    else:  # entries with one class and one log-odds have one influence
        influences = _influences(rows, auc)
        squares = sum(np.vecdot(each**2, rows.totals[:, some]) for some, each in influences)
        error, df = np.sqrt((squares * sizes / (sizes - 1)).sum()), None
    smaller = sizes.min() - 1
    half = critical(alpha, min(smaller, df or smaller)) * error / (auc * (1 - auc))
    return auc, expit(logit(auc) - half), expit(logit(auc) + half)


def compare_auc(a: Model, b: Model, new: Any = None) -> AucComparison:
    first, second = (scored(model, new, "compare_auc()") for model in (a, b))
    if new is None:
        check_same_rows(a, b, "compare_auc()")
    if (
        not _are_paired(first, second)
        or not _share_design(a, b)
        or (new is None and _are_reordered(a, b))
    ):
        raise LrstatsError(
            "compare_auc() needs both fits to score the same rows, in the same order, with the "
            "same event, weights and clusters. Drop the rows that either cannot predict, or use "
            "update."
        )
    if new is None:
        _warn_if_nested(a, b)
    difference = _area_of(first) - _area_of(second)
    error, df = area_error(first, second)
    z = difference / error if error else 0.0
    return AucComparison(difference, error, z, float(two_sided(z, df)))


def _warn_if_nested(a: Model, b: Model) -> None:
    """If the added terms do nothing, the two areas' difference is far from normal."""
    small, big = sorted((a, b), key=lambda model: len(model.estimate.theta))
    if len(small.estimate.theta) < len(big.estimate.theta) and is_nested(small, big):
        can_compare = all(m.has("likelihood") and m.has("plain maximum") for m in (a, b))
        test = "lrstats.compare()" if can_compare else "the larger fit's anova() or wald_test()"
        warn(
            "These fits are nested and are judged on their own rows, where DeLong's test is not "
            f"valid and misses real gains. Test the added terms with {test}, or pass new=."
        )


def _are_paired(first: Scored, second: Scored) -> bool:
    if not np.array_equal(first.y, second.y) or first.left_out != second.left_out:
        return False
    are_unweighted = first.is_unweighted and second.is_unweighted
    return are_unweighted or np.allclose(first.weights, second.weights)


def _share_design(a: Model, b: Model) -> bool:
    design = attrgetter("cluster", "strata", "fpc", "replicate_weights")
    return design(a.roles) == design(b.roles)


def _are_reordered(a: Model, b: Model) -> bool:
    """Rows sorted by their outcome can differ in order and still have outcomes that line up."""
    first, second = a.sample.row_labels(), b.sample.row_labels()
    return not first.equals(second) and bool(first.isin(second).all())
