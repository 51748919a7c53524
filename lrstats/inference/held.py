"""The best fits under many constraints, found together."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from lrstats.engine.progress import track
from lrstats.estimators.firth import Jeffreys
from lrstats.families import several
from lrstats.families.binomial import Binomial
from lrstats.families.total import Total
from lrstats.model import Model
from lrstats.numerics.cholesky import inverse_within
from lrstats.numerics.chunks import slices
from lrstats.numerics.linalg import pivots, solutions
from lrstats.numerics.lockstep import Ends, Held, Readings, Surface, from_peak, from_points, stepped
from lrstats.numerics.restriction import Supremum

_CELLS = 4_000_000  # in an array that has a matrix, or all the rows, for each climb
_FEWEST = 16  # climbs to a pass, however many the rows
_MOST_CONSTRAINTS = 100  # of a climb that goes along with others
_ENOUGH_GAIN = 2e-10


def held_at_zero(
    model: Model, constraints: Sequence[np.ndarray], is_relative: bool = True
) -> list[Supremum]:
    """`model.held` of each. If `is_relative`, a large drop is found only to nine digits."""

    def tolerance(values: np.ndarray) -> np.ndarray | float:
        return _ENOUGH_GAIN * (np.maximum(10 * (model.maximum - values), 1) if is_relative else 1)

    found: dict[int, Supremum] = {}
    usual = [k for k, rows in enumerate(constraints) if _goes_along(model, rows)]
    usual.sort(key=lambda k: len(constraints[k]))
    for some in groups(model, np.array(usual, int), "groups of tests"):
        rows = np.zeros((len(some), len(constraints[some[-1]]), len(model.estimate.theta)))
        for padded, k in zip(rows, some, strict=True):
            padded[: len(constraints[k])] = _reduced(constraints[k], model.objective.scales)
        ends = highest(model, Held(rows, np.zeros(rows.shape[:2]), tolerance))
        found |= {k: Supremum(v, t) for k, v, t in zip(some, *ends, strict=True) if np.isfinite(v)}
    for k in track([k for k in range(len(constraints)) if k not in found], "tests"):
        found[k] = model.held(constraints[k])
    return [found[k] for k in range(len(constraints))]


def _reduced(rows: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Rows that are zero at the same thetas, each with a column to itself.

    Those of a timestamp's or a raw polynomial's terms are nearly parallel. A climb solves with
    their covariance, which would lose twice as many digits as this does.
    """
    if np.count_nonzero(rows) == len(rows) or len(rows) == 1:
        return rows
    scaled = rows / scales
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True)
    return np.asarray(np.linalg.solve(scaled[:, pivots(scaled)], scaled) * scales)


def highest(model: Model, goal: Held) -> Ends:
    """From the estimate; or, if there may be several peaks, from each and from the null model."""
    estimate, surface, steps = model.estimate, surface_of(model), most_steps(model)
    if not estimate.peaks:
        return from_peak(surface, goal, estimate.point, model.maximum, estimate.bread, steps)
    null, count = model.parameters.null(model.tally), len(goal.rows)
    points = np.array([*(peak.theta for peak in estimate.peaks), null])
    _, scores, inverses = surface.at(points, True)
    assert inverses is not None
    starts = [stepped(goal, *each) for each in zip(points, scores, inverses, strict=True)]
    starts.append(np.array([_forced(surface, null, *e) for e in zip(*goal[:2], strict=True)]))
    rows, targets = np.vstack([goal.rows] * len(starts)), np.vstack([goal.targets] * len(starts))
    goal = goal._replace(rows=rows, targets=targets)
    values, thetas = from_points(surface, goal, np.vstack(starts), steps)
    best = np.nan_to_num(values, nan=-np.inf).reshape(-1, count).argmax(axis=0)
    best = best * count + np.arange(count)
    return Ends(values[best], thetas[best])


def _forced(
    surface: Surface, theta: np.ndarray, rows: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """With no other coefficient making up for those held: a wild start, which finds far ridges."""
    is_real = rows.any(axis=1)
    origin, plane, free = solutions(rows[is_real], targets[is_real], surface.scales)
    return np.asarray(origin + plane @ theta[free])


def groups(model: Model, places: np.ndarray, label: str, each: int = 1) -> Iterator[np.ndarray]:
    """As many at a time as memory allows, if a place has `each` climbs from every start."""
    most = min(_CELLS // len(model.estimate.theta) ** 2, max(_CELLS // model.sample.rows, _FEWEST))
    size = max(most // (each * (len(model.estimate.peaks) + 1)), 1)
    yield from track([places[some] for some in slices(len(places), size)], label)


def most_steps(model: Model) -> int:
    """Without the penalty's curvature, steps shrink slowly where the data are sparse."""
    return 16 if model.objective.information_is_exact else 100


def surface_of(model: Model) -> Surface:
    objective, estimate = model.objective, model.estimate
    at = objective.at_each if isinstance(objective, Jeffreys) else partial(_at_each, model)
    bends: Callable[[np.ndarray], np.ndarray] | None = None
    if _sums_rows(objective) and isinstance(objective.family, Binomial):
        bends = partial(several.bends, objective, estimate.point)
    return Surface(
        at, bends, objective.scales, objective.information_is_costly, objective.information_is_exact
    )


def _at_each(model: Model, thetas: np.ndarray, information: bool) -> Readings:
    objective, free = model.objective, model.estimate.free
    if _sums_rows(objective):
        values, scores, matrices = several.at_each(objective, thetas, information)
    else:
        found = [objective(theta, information) for theta in thetas]
        values, scores, matrices = several.gathered(found, information)
    if matrices is None:
        return Readings(values, scores)
    return Readings(values, scores, np.array([inverse_within(each, free) for each in matrices]))


def _sums_rows(objective: Total) -> bool:
    """With random effects it does not: every value is a fit of their variances."""
    return type(objective) in (Total, Jeffreys)


def _goes_along(model: Model, rows: np.ndarray) -> bool:
    is_plain = _sums_rows(model.objective) and model.estimate.limit is None
    return is_plain and len(rows) <= _MOST_CONSTRAINTS
