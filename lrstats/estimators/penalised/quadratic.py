"""The least of a quadratic plus the penalty, for several fits at once and without any rows.

Away from 0 the penalty is smooth, so this is Newton's method on the groups that are in. At first
every group that wants in is admitted, and every one that crosses 0 is dropped. That mostly ends in
a few rounds, but it can cycle. Later rounds admit one group, and stop at the first crossing.
"""

from typing import NamedTuple

import numpy as np

from lrstats.estimators.penalised.curvature import Curvature, System
from lrstats.estimators.penalised.penalty import Penalty

_BOLD_ROUNDS = 12
_SETTLED = 0.02  # of the first imbalance; the caller's next pass sees to the rest
_HALVINGS = 30


class _Place(NamedTuple):
    point: np.ndarray
    pull: np.ndarray  # minus the quadratic's gradient


class _Balance(NamedTuple):
    """How far a point is from the conditions of the optimum."""

    lengths: np.ndarray  # this and the next three are by group
    excess: np.ndarray  # of the pull over its bar
    is_in: np.ndarray
    wants_in: np.ndarray
    direction: np.ndarray  # a unit vector in each group: its own or, at 0, its pull's
    force: np.ndarray  # the pull, less the penalty's


class Quadratic:
    def __init__(self, curvature: Curvature, penalty: Penalty, floor: float) -> None:
        """An imbalance below `floor` is rounding."""
        self._curvature, self._penalty, self._floor = curvature, penalty, floor
        self._groups = groups = curvature.groups
        self._bars = penalty.lasso * groups.roots
        self._ridge = groups.spread(penalty.ridge * groups.is_penalised)

    def minimum(self, start: np.ndarray, pull: np.ndarray) -> tuple[np.ndarray, bool]:
        """From a point and the pull there. It also says whether every fit got there."""
        groups, first = self._groups, _Place(start, pull)
        here, has_moved, goal = first, np.ones(groups.count, bool), None
        is_upset = np.zeros(len(groups.fits), bool)
        for turn in range(100 + 4 * len(groups.fits) // groups.count):
            if turn == _BOLD_ROUNDS:
                is_better = (self._gain(first, here) > 0).take(groups.owners)
                here = _Place(*np.where(is_better, here, first))
            balance = self._balance(here)
            squares = groups.total(balance.force**2)
            inside = groups.by_fit(squares * balance.is_in)
            outside = groups.by_fit(squares * balance.wants_in)
            if goal is None:
                goal = np.maximum(_SETTLED**2 * (inside + outside), self._floor**2)
            is_settled = inside <= goal
            pending = np.flatnonzero(~is_settled | (outside > self._floor**2))
            if not len(pending):
                return here.point, True
            if turn < _BOLD_ROUNDS:
                # A drop upsets the others' pulls, so they count only once the rest has settled.
                step = self._step(balance, balance.wants_in & ~is_upset, pending)
                is_dropped = self._crossings(balance, step) <= 1
                here = self._moved(here, step, is_dropped)
                is_upset = (groups.by_fit(is_dropped) > 0).take(groups.fits)
            else:
                admitted = self._keenest(balance, np.flatnonzero(is_settled & has_moved))
                step = self._step(balance, admitted, pending)
                here, has_moved = self._cautiously(here, step, self._crossings(balance, step))
        return here.point, False

    def _balance(self, here: _Place) -> _Balance:
        groups, (point, pull) = self._groups, here
        lengths, pulls = groups.lengths(point), groups.lengths(pull)
        is_moved = lengths > 0
        is_in = is_moved | (self._bars == 0)
        sizes = groups.spread(np.where(is_moved, lengths, pulls + 1e-300))
        direction = np.where(groups.spread(is_moved), point, pull) / sizes
        force = pull - groups.spread(self._bars) * direction - self._ridge * point
        wants_in = groups.passing(pulls, self._penalty) & ~is_in
        force *= groups.spread(is_in | wants_in)
        return _Balance(lengths, pulls - self._bars, is_in, wants_in, direction, force)

    def _step(self, balance: _Balance, admitted: np.ndarray, fits: np.ndarray) -> np.ndarray:
        """A group's length has the curvature (I - dd') / length, with d its direction."""
        groups, is_member = self._groups, balance.is_in | admitted
        diagonal, bend = self._ridge, np.zeros(len(self._ridge))
        if self._penalty.lasso and groups.can_turn.any():
            typical = self._curvature.typical.take(groups.fits) + self._penalty.ridge
            lengths = np.where(admitted, balance.excess / typical, balance.lengths)
            turning = groups.spread(np.where(groups.can_turn & is_member, self._bars / lengths, 0))
            diagonal, bend = diagonal + turning, np.sqrt(turning) * balance.direction
        system = System(groups.spread(is_member), diagonal, bend)
        return self._curvature.solve(system, balance.force, fits)

    def _crossings(self, balance: _Balance, step: np.ndarray) -> np.ndarray:
        """For each group, the share of the step at which it would pass 0."""
        inward = -self._groups.total(step * balance.direction)
        return np.where((inward > 0) & (self._bars > 0), balance.lengths / inward, np.inf)

    def _moved(self, here: _Place, step: np.ndarray, is_dropped: np.ndarray) -> _Place:
        point = np.where(self._groups.spread(is_dropped), 0, here.point + step)
        return _Place(point, here.pull - self._curvature.times(point - here.point))

    def _keenest(self, balance: _Balance, fits: np.ndarray) -> np.ndarray:
        """In each of these fits, the group that most wants in."""
        chosen = np.zeros(len(self._bars), bool)
        for fit in fits:
            if len(wanting := np.flatnonzero(balance.wants_in & (self._groups.fits == fit))):
                chosen[wanting[balance.excess[wanting].argmax()]] = True
        return chosen

    def _cautiously(
        self, here: _Place, step: np.ndarray, crossings: np.ndarray
    ) -> tuple[_Place, np.ndarray]:
        """No further than the first crossing, nor uphill. It also says which fits moved."""
        groups, reach = self._groups, np.ones(self._groups.count)
        np.minimum.at(reach, groups.fits, crossings)
        for _ in range(_HALVINGS):
            is_dropped = crossings <= reach.take(groups.fits)
            there = self._moved(here, step * reach.take(groups.owners), is_dropped)
            is_uphill = self._gain(here, there) < -1e-15
            if not is_uphill.any():
                break
            reach[is_uphill] /= 2
        return there, reach > 0

    def _gain(self, here: _Place, there: _Place) -> np.ndarray:
        groups = self._groups
        work = groups.by_fit(groups.total((here.pull + there.pull) * (there.point - here.point)))
        before, after = (groups.cost(each.point, self._penalty) for each in (here, there))
        return np.asarray(work / 2 + before - after)
