"""Proximal Newton: a pass gives the score, and the quadratic with the penalty gives the step."""

from typing import NamedTuple

import numpy as np

from lrstats.estimators.penalised.curvature import Curvature
from lrstats.estimators.penalised.penalty import TOTAL, Penalty
from lrstats.estimators.penalised.quadratic import Quadratic
from lrstats.estimators.penalised.team import Position, Team

_STALE = 0.2  # a move after which the curvature is renewed, in standard deviations of eta
_SLOW = 0.2  # a step that is this share of the last shows that the curvature is wrong
_ROUNDING = 1e-11  # of the cost


class Precision(NamedTuple):
    step: float  # one so short is taken, and is the last
    fresh_step: float  # the same, for a step by a fit's own curvature at its own point
    iterations: int
    floor: float = 1e-12  # a score so small is rounding


class ProximalNewton:
    """It stands where the last pass was made, and remembers the curvature from near there."""

    def __init__(self, team: Team, start: np.ndarray) -> None:
        self.team, self.here = team, team.at(start)
        self.is_screened = True  # whether the curvature leaves out some groups, which are at 0
        self.costs: list[float] = []  # the first fit's, with the penalty, in the last search
        self.step = np.zeros(start.shape)  # the last one
        self._objectives = self.here.cost  # here, with the penalty of the last search
        self._places = np.zeros(0, np.intp)  # of the curvature's coordinates
        self._is_covered = np.zeros(len(team.groups.fits), bool)
        self._curvature: Curvature | None = None
        self._renewed_at = start
        self._is_apart = np.zeros(len(start), bool)  # so far from the first fit as to need its own

    def minimum(
        self, penalty: Penalty, precision: Precision, trial: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """From here or, where it is better, from `trial`. It also says which fits converged."""
        count = len(self.here.point)
        self._objectives = self._objective(self.here, penalty)
        if trial is not None:
            self._try(trial, penalty)
        self.costs = [self._objectives[0]]
        reach, last, is_slow = np.ones(count), np.full(count, np.inf), np.zeros(count, bool)
        was_fresh = False
        for _ in range(precision.iterations):
            point = self.here.point
            is_far = lengths(point - self._renewed_at).max() > _STALE
            is_fresh = bool(is_far or is_slow.any() or self._lacks_groups(penalty))
            if is_fresh:
                self._is_apart |= is_slow & was_fresh
                self._renew(penalty)
            target, is_solved = self.quadratic_minimum(penalty, point, floor=precision.floor)
            self.step = target - point
            size = lengths(self.step) / np.maximum(lengths(point) / 3, 1)
            is_exact = is_fresh & (self._is_apart | self.is_screened)
            is_done = size <= np.where(is_exact, precision.fresh_step, precision.step)
            is_done &= is_solved and not (is_fresh and self._lacks_groups(penalty))
            if is_done.all():
                break
            is_better = self._try(point + reach[:, None] * self.step, penalty)
            self.costs.append(self._objectives[0])
            reach = np.where(is_better, np.minimum(4 * reach, 1), reach / 4)
            is_slow = ~is_done & (~is_better | (size > _SLOW * last))
            last, was_fresh = size, is_fresh or was_fresh
        return target, is_done

    def quadratic_minimum(
        self, penalty: Penalty, start: np.ndarray, known: Position | None = None, floor: float = 0
    ) -> tuple[np.ndarray, bool]:
        """Of the quadratic that has a `known` score at some point: by default, the one here."""
        assert self._curvature is not None
        known, places = known or self.here, self._places
        first, pull = start.take(places), known.score.take(places)
        if start is not known.point:
            pull -= self._curvature.times(first - known.point.take(places))
        values, is_solved = Quadratic(self._curvature, penalty, floor).minimum(first, pull)
        found = np.zeros(start.shape)
        found.put(places, values)
        return found, is_solved

    def _try(self, trial: np.ndarray, penalty: Penalty) -> np.ndarray:
        """Move the fits that are no worse there, and say which."""
        here, there = self.here, self.team.at(trial)
        objectives = self._objective(there, penalty)
        is_better = objectives <= self._objectives + _ROUNDING
        self._objectives = np.where(is_better, objectives, self._objectives)
        if not is_better.all():
            there = Position(
                *(np.where(is_better, a.T, b.T).T.copy() for a, b in zip(there, here, strict=True))
            )
        self.here = there
        return np.asarray(is_better)

    def _objective(self, position: Position, penalty: Penalty) -> np.ndarray:
        return np.asarray(position.cost + self.team.groups.cost(position.point.ravel(), penalty))

    def _lacks_groups(self, penalty: Penalty) -> bool:
        if not self.is_screened:
            return False
        groups = self.team.groups
        is_wanted = groups.passing(groups.lengths(self.here.score.ravel()), penalty)
        return self._curvature is None or bool((is_wanted & ~self._is_covered).any())

    def _renew(self, penalty: Penalty) -> None:
        team, point = self.team, self.here.point
        self._renewed_at, self.is_screened = point, team.is_wide or penalty is TOTAL
        if self.is_screened:
            self._is_covered = self._working_set(penalty)
            is_chosen = team.groups.spread(self._is_covered).reshape(point.shape)
            self._places = np.flatnonzero(is_chosen)
            self._curvature = team.own_curvature(self.here, is_chosen)
        else:
            self._places = np.arange(point.size)
            self._curvature = team.shared_curvature(point, self._is_apart)

    def _working_set(self, penalty: Penalty) -> np.ndarray:
        """The groups that are in, and those that are likeliest to be soon."""
        groups, count = self.team.groups, len(self.here.point)
        is_in = (groups.lengths(self.here.point.ravel()) > 0) | (penalty.lasso * groups.roots == 0)
        if penalty is TOTAL:
            return np.asarray(is_in)
        pulls = np.where(is_in, 0, groups.lengths(self.here.score.ravel()) / groups.roots)
        for chosen, keenness in zip(
            is_in.reshape(count, -1), pulls.reshape(count, -1), strict=True
        ):
            present, wanting = chosen.sum(), np.count_nonzero(keenness > penalty.lasso)
            more = min(10 + min(present // 8 + 2 * wanting, present + 10), len(chosen))
            chosen[np.argpartition(keenness, -more)[-more:]] = True
        return np.asarray(is_in)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
