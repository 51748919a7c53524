"""Many constrained climbs of one objective, which share each pass over the rows.

Each step goes to the best point of a local quadratic, tilted by the constraints' multipliers. A
climb that does not go smoothly ends as NaN, for a careful solver to repeat.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

_CHEAP_STEPS = 6  # made with the first information, where a new one is costly
_MEMORY = 10  # BFGS corrections
_HOPELESS = 1e-14  # the gain that a shortened step promises
_BLURRED = 1e-6  # a loss that the value's rounding, or an integral's error, could explain
_INEXACT = 5  # how many times as far out a rate may be, if the information is only roughly right
_MOST_BEND = 0.1  # the squared size of a third-order correction, over that of the step


class Readings(NamedTuple):
    """An objective at several thetas, one to a row."""

    values: np.ndarray
    scores: np.ndarray
    inverses: np.ndarray | None = None  # of the informations


class Surface(NamedTuple):
    at: Callable[[np.ndarray, bool], Readings]  # with the inverses, if the second argument is true
    bends: Callable[[np.ndarray], np.ndarray] | None  # see `families.several.bends`
    scales: np.ndarray
    information_is_costly: bool
    information_is_exact: bool


class ClimbGoal(Protocol):
    """What some climbs are after. `which` are the places of those still going."""

    @property
    def rows(self) -> np.ndarray:
        """The linear functions that they constrain: (climbs, functions, theta)."""

    def pulls(self, which: np.ndarray, local: "Outlook") -> tuple[np.ndarray, np.ndarray]:
        """The multipliers of the rows, and how much of the value may be left in doubt."""


class Outlook(NamedTuple):
    """What a step can reach, as the present score and information tell it."""

    top: np.ndarray  # the value at its own maximum
    at_top: np.ndarray  # the rows' functions there
    covariance: np.ndarray  # of those functions


class Held(NamedTuple):
    """The best value with `rows @ theta == targets`. Rows of zeros fill up the shorter lists."""

    rows: np.ndarray
    targets: np.ndarray
    tolerance: Callable[[np.ndarray], np.ndarray | float]  # from the values

    def pulls(self, which: np.ndarray, local: Outlook) -> tuple[np.ndarray, np.ndarray]:
        gaps, covariance = self.targets[which] - local.at_top, local.covariance
        is_filler = ~self.rows[which].any(axis=2)
        covariance = covariance + is_filler[..., None] * np.eye(gaps.shape[1])
        try:
            pulls = np.linalg.solve(covariance, gaps[..., None])[..., 0]
        except np.linalg.LinAlgError:
            pulls = np.full(gaps.shape, np.nan)
        return pulls, np.asarray(self.tolerance(local.top - np.vecdot(pulls, gaps) / 2))


class Farthest(NamedTuple):
    """The largest `row @ theta` whose value is still `floor` (Venzon and Moolgavkar)."""

    rows: np.ndarray  # one for each climb
    floor: float

    def pulls(self, which: np.ndarray, local: Outlook) -> tuple[np.ndarray, np.ndarray]:
        room = np.sqrt(np.maximum(2 * (local.top - self.floor), 0))  # in standard errors
        return room[:, None] / np.sqrt(local.covariance[:, 0]), 1e-8 * np.minimum(room, 2)


class Ends(NamedTuple):
    values: np.ndarray
    thetas: np.ndarray


def from_peak(
    surface: Surface,
    goal: ClimbGoal,
    theta: np.ndarray,
    value: float,
    inverse: np.ndarray,
    steps: int,
) -> Ends:
    """All start at one maximum, whose value and inverse information are known."""
    count = len(goal.rows)
    known = Readings(np.full(count, value), np.zeros((count, len(theta))), inverse)
    climbs = _Climbs(goal, np.tile(theta, (count, 1)), known)
    step = climbs.aim()
    if surface.bends is not None:
        # The third derivatives foretell what a look would find, at a fraction of its cost.
        bends = surface.bends(step.moves)
        foretold = Readings(
            value - step.sizes / 2 + np.vecdot(bends, step.moves) / 3, bends - step.tilts, inverse
        )
        bent = _Climbs(goal, climbs.thetas + step.moves, foretold)
        second = bent.aim()
        is_mild = second.sizes < _MOST_BEND * step.sizes
        step = step._replace(
            moves=step.moves + np.where(is_mild[:, None], second.moves, 0),
            sizes=np.where(is_mild, second.sizes, step.sizes),
            pulls=np.where(is_mild[:, None], second.pulls, step.pulls),
        )
    return _climb(surface, goal, climbs.thetas + step.moves, inverse, step, steps)


def from_points(surface: Surface, goal: ClimbGoal, thetas: np.ndarray, steps: int) -> Ends:
    """Each has its own start. If the goal holds functions fixed, that must meet them."""
    return _climb(surface, goal, thetas, None, None, steps)


def stepped(
    goal: ClimbGoal, theta: np.ndarray, score: np.ndarray, inverse: np.ndarray
) -> np.ndarray:
    """Where the quadratic at one point puts each of the climbs that hold functions fixed."""
    count = len(goal.rows)
    known = Readings(np.zeros(count), np.tile(score, (count, 1)), inverse)
    return np.asarray(theta + _Climbs(goal, np.tile(theta, (count, 1)), known).aim().moves)


def _climb(
    surface: Surface,
    goal: ClimbGoal,
    thetas: np.ndarray,
    inverse: np.ndarray | None,
    last: "_Step | None",
    steps: int,
) -> Ends:
    def look(thetas: np.ndarray, count: int) -> Readings:
        is_due = inverse is None or count >= _CHEAP_STEPS or not surface.information_is_costly
        return surface.at(thetas, is_due)

    ends = Ends(np.full(len(thetas), np.nan), np.full(thetas.shape, np.nan))
    first = look(thetas, 0)
    first = first._replace(inverses=inverse) if first.inverses is None else first
    climbs, lengths = _Climbs(goal, thetas, first), np.ones(len(thetas))
    last_sizes = last.sizes if last else np.zeros(len(thetas))
    last_pulls = last.pulls if last else np.zeros(goal.rows.shape[:2])
    for count in range(1, steps + 1):
        step = climbs.aim()
        rates = _rates(goal, step, last_sizes, last_pulls)
        rates *= 1 if surface.information_is_exact else _INEXACT
        is_done = step.sizes * rates < step.tolerances
        is_done &= np.abs(step.values - climbs.points.values) < 1  # or the quadratic is a guess
        ends.values[climbs.which[is_done]] = step.values[is_done]
        ends.thetas[climbs.which[is_done]] = (climbs.thetas + step.moves)[is_done]
        goes_on = ~is_done & np.isfinite(step.values) & (lengths * step.sizes > _HOPELESS)
        if count == steps or not goes_on.any():
            break
        climbs.keep(goes_on)
        lengths, last_sizes = lengths[goes_on], last_sizes[goes_on]
        moves, sizes = step.moves[goes_on], step.sizes[goes_on]
        lengths = np.minimum(lengths, _longest(climbs.thetas, moves, surface.scales))
        moves *= lengths[:, None]
        found = look(climbs.thetas + moves, count)
        gains = found.values - climbs.points.values + np.vecdot(step.tilts[goes_on], moves)
        is_better = _gains_enough(gains, lengths * sizes, found.values)
        climbs.advance(moves, found, is_better, surface.information_is_exact)
        last_sizes = np.where(is_better, sizes * lengths**2, last_sizes)
        last_pulls = np.where(is_better[:, None], step.pulls[goes_on], last_pulls[goes_on])
        lengths = np.where(is_better, 1.0, lengths * _shortening(gains, lengths * sizes))
    return ends


def _rates(
    goal: ClimbGoal, step: "_Step", last_sizes: np.ndarray, last_pulls: np.ndarray
) -> np.ndarray:
    """The share of its own size that a step leaves undone: how far the last quadratic was out.

    After a wild step the next looks tiny beside it, however much is left, so size is a floor.
    """
    misses = step.sizes
    if isinstance(goal, Farthest):  # its step may be short by luck, while its multiplier shifts
        misses = misses + (step.pulls - last_pulls)[:, 0] ** 2 * step.covariances[:, 0, 0]
    return np.asarray(np.fmin(np.maximum(np.sqrt(misses / last_sizes), step.sizes), 1))


def _longest(thetas: np.ndarray, moves: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The multiple of each move that may be tried, since a flat quadratic aims absurdly far."""
    here, far = (np.abs(each * scales).max(axis=1) for each in (thetas, moves))
    return np.asarray(10 * (1 + here) / far)


def _gains_enough(gains: np.ndarray, promised: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Armijo's rule, with room for rounding. `promised` is the gain at the first slope."""
    least = 1e-4 * promised - _BLURRED - 1e-13 * np.abs(values)
    return np.asarray((gains >= least) & np.isfinite(values))


def _shortening(gains: np.ndarray, promised: np.ndarray) -> np.ndarray:
    """To the peak of the parabola with that first slope and that gain, within safe bounds."""
    return np.asarray(np.clip(np.nan_to_num(promised / (2 * (promised - gains))), 0.1, 0.5))


class _Step(NamedTuple):
    moves: np.ndarray
    sizes: np.ndarray  # squared, in standard errors
    values: np.ndarray  # expected at their ends
    tilts: np.ndarray  # minus the scores expected there
    tolerances: np.ndarray
    pulls: np.ndarray  # the multipliers of the goal's rows
    covariances: np.ndarray  # of those rows' functions


@dataclass(eq=False)
class _Climbs:
    """Those that are still going. `points.inverses` may be one matrix for them all."""

    goal: ClimbGoal
    thetas: np.ndarray
    points: Readings
    corrections: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.which = np.arange(len(self.thetas))

    def aim(self) -> _Step:
        rows, (values, scores, _) = self.goal.rows[self.which], self.points
        solved = self._solve(np.concatenate([scores[:, None], rows], axis=1))
        toward, along = solved[:, 0], solved[:, 1:]
        local = Outlook(
            values + np.vecdot(scores, toward) / 2,
            np.vecdot(rows, (self.thetas + toward)[:, None]),
            rows @ along.mT,
        )
        pulls, tolerances = self.goal.pulls(self.which, local)
        tilts, moves = (pulls[:, None] @ rows)[:, 0], toward + (pulls[:, None] @ along)[:, 0]
        sizes = np.abs(np.vecdot(moves, scores + tilts))
        values = values + np.vecdot(scores - tilts, moves) / 2
        return _Step(moves, sizes, values, tilts, tolerances, pulls, local.covariance)

    def keep(self, chosen: np.ndarray) -> None:
        if chosen.all():
            return
        values, scores, inverses = self.points
        assert inverses is not None
        inverses = inverses[chosen] if inverses.ndim == 3 else inverses
        self.points = Readings(values[chosen], scores[chosen], inverses)
        self.which, self.thetas = self.which[chosen], self.thetas[chosen]
        self.corrections = [(s[chosen], y[chosen], r[chosen]) for s, y, r in self.corrections]

    def advance(
        self, moves: np.ndarray, found: Readings, taken: np.ndarray, is_exact: bool
    ) -> None:
        old, each = self.points, taken[:, None]
        moves, scores = np.where(each, moves, 0), np.where(each, found.scores, old.scores)
        changes, inverses = old.scores - scores, old.inverses
        bends = np.vecdot(moves, changes)
        correction = moves[:, None], changes[:, None], np.where(bends > 0, 1 / bends, 0)[:, None]
        self.corrections = [*self.corrections, correction][-_MEMORY:]
        if found.inverses is not None:
            assert inverses is not None
            inverses = np.where(each[..., None], found.inverses, inverses)
            self.corrections = [] if is_exact else self.corrections
        self.thetas = self.thetas + moves
        self.points = Readings(np.where(taken, found.values, old.values), scores, inverses)

    def _solve(self, vectors: np.ndarray) -> np.ndarray:
        """The L-BFGS recursion, for several vectors of each climb."""
        shares, inverses = [], self.points.inverses
        assert inverses is not None
        for moved, change, weight in reversed(self.corrections):
            shares.append(np.vecdot(vectors, moved) * weight)
            vectors = vectors - shares[-1][..., None] * change
        flat = vectors if inverses.ndim == 3 else vectors.reshape(-1, len(inverses))
        solved = (flat @ inverses).reshape(vectors.shape)
        for (moved, change, weight), share in zip(self.corrections, reversed(shares), strict=True):
            solved += (share - np.vecdot(solved, change) * weight)[..., None] * moved
        return np.asarray(solved)
