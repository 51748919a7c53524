"""The cost's second derivatives, and Newton's equations with the penalty's added to them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from lrstats.engine.threads import in_order
from lrstats.estimators.penalised.factor import LARGE, KeptFactor
from lrstats.estimators.penalised.penalty import TermGroups

_DRIFT = 0.02  # of the least pivot: a factor serves until its matrix has changed by so much
_SINGULAR = 1e-10  # a squared pivot, against the typical curvature
_SOUND = 1e-6  # the same, for a factor that may be amended
_FEW = 0.15  # of its coordinates: more changes cost as much as a new factor
_NUDGE = 1e-6
_RESIDUAL = 0.01  # of the right side, at which conjugate gradients stop
_MOST_PRODUCTS = 500


class System(NamedTuple):
    """For the `members`: the cost's curvature, plus `diagonal`, less bb' within each group."""

    members: np.ndarray
    diagonal: np.ndarray
    bend: np.ndarray  # b


class Curvature(Protocol):
    groups: TermGroups
    typical: np.ndarray  # each fit's, in one coordinate

    def times(self, vector: np.ndarray) -> np.ndarray: ...

    def solve(self, system: System, right: np.ndarray, fits: np.ndarray) -> np.ndarray:
        """Perhaps to two digits only. It is 0 but in the members of these fits."""


class Matrices:
    """A matrix for each fit, whose Cholesky factor is kept for as long as it serves."""

    def __init__(self, groups: TermGroups, matrices: list[np.ndarray]) -> None:
        self.groups, self._matrices = groups, matrices
        self.typical = np.array([each.trace() / max(len(each), 1) + 1e-300 for each in matrices])
        size = len(groups.codes)
        self._factored = System(np.zeros(size, bool), np.zeros(size), np.zeros(size))
        self._factors: dict[int, KeptFactor] = {}
        self._pivots = np.full(groups.count, -1.0)  # each factor's least, squared; -1 for none

    def times(self, vector: np.ndarray) -> np.ndarray:
        pairs = zip(self._matrices, self.groups.spans, strict=True)
        return np.concatenate([matrix.dot(vector[at]) for matrix, at in pairs])

    def solve(self, system: System, right: np.ndarray, fits: np.ndarray) -> np.ndarray:
        stale, found = self._stale(system, fits), np.zeros(len(right))
        each = in_order if np.count_nonzero(system.members) > LARGE * self.groups.count else map
        self._factors.update(zip(stale, each(partial(self._factor, system), stale), strict=True))
        for fit in stale:
            self._pivots[fit] = self._factors[fit].pivot
        for fit in fits.tolist():
            if len((factor := self._factors[fit]).places):
                found[factor.places] = factor.solve(right[factor.places])
        return np.multiply(found, system.members, out=found)  # those that are held, exactly

    def _stale(self, system: System, fits: np.ndarray) -> list[int]:
        """The fits whose factor no longer serves, once those that can be amended have been."""
        old, owners = self._factored, self.groups.owners
        is_stale, is_wanted = self._pivots < 0, np.zeros(self.groups.count, bool)
        is_wanted[fits] = True
        if system.diagonal.any() or old.diagonal.any():  # a lasso of single columns has none
            drift = np.abs(system.diagonal - old.diagonal)
            drift += 2 * np.abs(system.bend - old.bend) * np.sqrt(system.diagonal)
            is_stale[owners[drift > _DRIFT * self._pivots.take(owners)]] = True
        has_changed = np.zeros(self.groups.count, bool)
        has_changed[owners[system.members != old.members]] = True
        for fit in np.flatnonzero(has_changed & is_wanted & ~is_stale).tolist():
            is_stale[fit] = not self._amend(system, fit)
        is_stale &= is_wanted
        np.copyto(old.members, system.members, where=is_wanted.take(owners))
        renewed = is_stale.take(owners)
        np.copyto(old.diagonal, system.diagonal, where=renewed)
        np.copyto(old.bend, system.bend, where=renewed)
        return np.flatnonzero(is_stale).tolist()

    def _amend(self, system: System, fit: int) -> bool:
        """Bring a large factor up to date with a few members that came or left, if that can be."""
        factor, at = self._factors[fit], self.groups.spans[fit]
        least = _SOUND * self.typical[fit]
        if len(factor.places) <= LARGE or factor.pivot < least or factor.is_damped:
            return False
        is_new = system.members[at].copy()
        is_new[factor.places - at.start] = False
        new, left = is_new.nonzero()[0] + at.start, (~system.members[factor.places]).nonzero()[0]
        if len(new) + len(left) > _FEW * len(factor.places):
            return False
        if len(new):
            rows = self._entries(self._factored, fit, new, np.concatenate([factor.places, new]))
            factor = factor.joined_by(new, rows)
            if factor.pivot < least:
                return False
        self._factors[fit], self._pivots[fit] = factor.holding(left), factor.pivot
        return True

    def _factor(self, system: System, fit: int) -> KeptFactor:
        """Twins, or more members than rows, make the matrix singular. It is then damped."""
        at, typical = self.groups.spans[fit], self.typical[fit]
        places = system.members[at].nonzero()[0] + at.start
        for damping in (0, 1e-8, 1e-4, 1):
            factor = KeptFactor.of(
                places, self._entries(system, fit, places, places, damping * typical)
            )
            if factor.pivot > _SINGULAR * typical:
                break
        return factor._replace(is_damped=damping > 0)

    def _entries(
        self, system: System, fit: int, rows: np.ndarray, columns: np.ndarray, damping: float = 0.0
    ) -> np.ndarray:
        """Of the system's matrix. The `rows` are the last of the `columns`."""
        whole, start = self._matrices[fit], self.groups.spans[fit].start
        if len(rows) == len(whole):
            matrix = whole.copy()
        else:
            matrix = whole.take(rows - start, 0).take(columns - start, 1, mode="wrap")
        diagonal = matrix.reshape(-1)[len(columns) - len(rows) :: len(columns) + 1]
        diagonal += system.diagonal[rows] + damping
        if (bend := system.bend[rows]).any():
            codes = self.groups.codes
            matrix -= (codes[rows, None] == codes[columns]) * system.bend[columns] * bend[:, None]
        return matrix


class Differences:
    """No matrix: a product is the change in the score over a short step, and takes a pass."""

    def __init__(
        self,
        groups: TermGroups,
        score_at: Callable[[np.ndarray], np.ndarray],
        point: np.ndarray,
        score: np.ndarray,
    ) -> None:
        self.groups, self.typical = groups, np.full(groups.count, 0.2)
        self._score_at, self._point, self._score = score_at, point, score

    def times(self, vector: np.ndarray) -> np.ndarray:
        if not vector.any():
            return np.zeros(len(vector))
        lengths = np.sqrt(self._dots(vector, vector))
        reach = (_NUDGE / np.where(lengths > 0, lengths, 1)).take(self.groups.owners)
        return np.asarray((self._score - self._score_at(self._point + reach * vector)) / reach)

    def solve(self, system: System, right: np.ndarray, fits: np.ndarray) -> np.ndarray:
        """By conjugate gradients, each fit's own: as one system they take more passes."""
        groups, (members, diagonal, bend) = self.groups, system
        members = members & np.isin(groups.owners, fits)
        rough = diagonal + self.typical.take(groups.owners)
        along = rough - groups.spread(groups.total(bend * bend))

        def bent(vector: np.ndarray) -> np.ndarray:
            return np.asarray(bend * groups.spread(groups.total(bend * vector)))

        def product(vector: np.ndarray) -> np.ndarray:
            return np.where(members, self.times(vector) + diagonal * vector - bent(vector), 0)

        def rough_inverse(vector: np.ndarray) -> np.ndarray:
            return np.asarray((vector + bent(vector) / along) / rough)

        found, left = np.zeros(len(right)), right * members
        direction = rough_inverse(left)
        sizes = self._dots(left, direction)
        goal = _RESIDUAL**2 * sizes
        for _ in range(_MOST_PRODUCTS):
            if not (is_open := sizes > goal).any():
                break
            change = product(direction)
            bends = self._dots(direction, change)
            goal[bends <= 0] = np.inf  # only rounding is left to follow
            lengths = self._shares(sizes, bends, is_open & (bends > 0))
            found += lengths * direction
            left -= lengths * change
            guess, before = rough_inverse(left), sizes
            sizes = self._dots(left, guess)
            direction = guess + self._shares(sizes, before, is_open) * direction
        return found

    def _dots(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.array([a[at].dot(b[at]) for at in self.groups.spans])

    def _shares(self, a: np.ndarray, b: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
        """Each fit's a / b, or else 0, for each of its coordinates."""
        return np.divide(a, b, np.zeros(len(a)), where=is_wanted).take(self.groups.owners)
