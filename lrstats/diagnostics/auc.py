"""The area under the ROC curve, with DeLong's variance, and the paired test of two areas."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from lrstats.diagnostics.scored import Scored, scored
from lrstats.engine.parts import InMemory
from lrstats.errors import LrstatsError, warn
from lrstats.inference.compare import check_same_rows, is_nested
from lrstats.inference.distributions import critical, two_sided
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.variance.equations import Equations, Observations, squared_weights
from lrstats.variance.sandwich import Sandwich
from lrstats.variance.survey import Linearised

_ROUNDING = 1e-13


@dataclass(frozen=True)
class AucComparison:
    """The first model's AUC less the second's, with DeLong's z and its p-value."""

    difference: float
    std_error: float
    statistic: float
    p_value: float


def placements(totals: np.ndarray) -> np.ndarray:
    """At each log-odds: the share of events above a non-event, and of non-events below an event."""
    below = (np.cumsum(totals, axis=1) - totals / 2) / totals.sum(axis=1, keepdims=True)
    return np.array([1 - below[1], below[0]])


def area(totals: np.ndarray) -> float:
    return float(placements(totals)[1] @ totals[1] / totals[1].sum())


def influence_on_area(rows: Scored) -> np.ndarray:
    """How much one unit of each entry's weight moves the area."""
    shares = (placements(rows.totals) - area(rows.totals)) / rows.totals.sum(axis=1, keepdims=True)
    return np.asarray(shares[rows.y, rows.ranking.places])


def area_error(rows: Scored, influence: np.ndarray) -> tuple[float, int | None]:
    """DeLong's; with clusters or strata the design's, of the same influences, and its df."""
    x, sizes = Matrix.of(influence[None]), np.bincount(rows.y, rows.counts)
    batch = Batch(x, rows.y, None, rows.weights, rows.counts, table=rows.units)
    if not (rows.survey or rows.roles.cluster):
        weights = squared_weights(batch) * (sizes / (sizes - 1)).take(rows.y)
        return float(np.sqrt(weights @ influence**2)), None
    observations = Observations(InMemory([batch]), rows.roles, rows.survey, int(sizes.sum()))
    design = Linearised("adjust") if rows.survey else Sandwich()
    found = design.covariance(observations, Equations(lambda each: each.x, np.eye(1)))
    return float(np.sqrt(found.matrix[0, 0])), found.df or min(found.clusters) - 1


def area_with_interval(rows: Scored, alpha: float) -> tuple[float, float, float]:
    """On the logit scale and with t: near 1, the error itself rests on a few rows."""
    auc, (error, df) = area(rows.totals), area_error(rows, influence_on_area(rows))
    smaller = np.bincount(rows.y, rows.counts).min() - 1
    if not _ROUNDING < auc < 1 - _ROUNDING:
        return auc, np.nan, np.nan
    half = critical(alpha, min(smaller, df or smaller)) * error / (auc * (1 - auc))
    return auc, expit(logit(auc) - half), expit(logit(auc) + half)


def compare_auc(a: Model, b: Model, new: Any = None) -> AucComparison:
    first, second = (scored(model, new, "compare_auc()") for model in (a, b))
    if new is None:
        check_same_rows(a, b, "compare_auc()")
    if not (
        np.array_equal(first.y, second.y)
        and first.left_out == second.left_out
        and not (new is None and _are_reordered(a, b))
        and np.allclose(first.weights, second.weights)
        and (a.roles.cluster, a.roles.strata) == (b.roles.cluster, b.roles.strata)
    ):
        raise LrstatsError(
            "compare_auc() needs both fits to score the same rows, in the same order, with the "
            "same event, weights and clusters. Drop the rows that either cannot predict, or use "
            "update."
        )
    if new is None:
        _warn_if_nested(a, b)
    difference = area(first.totals) - area(second.totals)
    error, df = area_error(first, influence_on_area(first) - influence_on_area(second))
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


def _are_reordered(a: Model, b: Model) -> bool:
    """Rows sorted by their outcome can differ in order and still have outcomes that line up."""
    first, second = a.sample.row_labels(), b.sample.row_labels()
    return not first.equals(second) and bool(first.isin(second).all())
