"""The cost's second derivatives, and Newton's equations with the penalty's added to them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

from lrstats.engine.threads import in_order
from lrstats.estimators.penalised.penalty import Groups

_DRIFT = 0.02  # of the least pivot: a factor serves until its matrix has changed by so much
_SINGULAR = 1e-10  # a squared pivot, against the typical curvature
_NUDGE = 1e-6
_THREADED = 100  # members of a fit, from which its factor is worth a thread


class System(NamedTuple):
    """For the `members`: the cost's curvature, plus `diagonal`, less bb' within each group."""

    members: np.ndarray
    diagonal: np.ndarray
    bend: np.ndarray  # b


class Curvature(Protocol):
    groups: Groups
    typical: np.ndarray  # each fit's, in one coordinate

    def times(self, vector: np.ndarray) -> np.ndarray: ...

    def solve(self, system: System, right: np.ndarray, fits: np.ndarray) -> np.ndarray:
        """Perhaps to two digits only. It is 0 but in the members of these fits."""


class _Factor(NamedTuple):
    places: np.ndarray
    upper: np.ndarray


class Matrices:
    """A matrix for each fit, whose Cholesky factor is kept for as long as it serves."""

    def __init__(self, groups: Groups, matrices: list[np.ndarray]) -> None:
        self.groups, self._matrices = groups, matrices
        self.typical = np.array([each.trace() / max(len(each), 1) + 1e-300 for each in matrices])
        size = len(groups.codes)
        self._factored = System(np.zeros(size, bool), np.zeros(size), np.zeros(size))
        self._factors: dict[int, _Factor] = {}
        self._pivots = np.full(groups.count, -1.0)  # each factor's least, squared; -1 for none

    def times(self, vector: np.ndarray) -> np.ndarray:
        pairs = zip(self._matrices, self.groups.spans, strict=True)
        return np.concatenate([matrix.dot(vector[at]) for matrix, at in pairs])

    def solve(self, system: System, right: np.ndarray, fits: np.ndarray) -> np.ndarray:
        stale, found = self._stale(system, fits), np.zeros(len(right))
        each = in_order if np.count_nonzero(system.members) > _THREADED * self.groups.count else map
        self._factors.update(zip(stale, each(partial(self._factor, system), stale), strict=True))
        for fit in fits.tolist():
            if len((factor := self._factors[fit]).places):
                found[factor.places] = lapack.dpotrs(factor.upper, right[factor.places])[0]
        return found

    def _stale(self, system: System, fits: np.ndarray) -> list[int]:
        """The fits that need a new factor. Their part of the system is recorded as factored."""
        old, owners = self._factored, self.groups.owners
        has_drifted = system.members != old.members
        if system.diagonal.any() or old.diagonal.any():  # a lasso of single columns has none
            drift = np.abs(system.diagonal - old.diagonal)
            drift += 2 * np.abs(system.bend - old.bend) * np.sqrt(system.diagonal)
            has_drifted |= drift > _DRIFT * self._pivots.take(owners)
        is_stale, is_wanted = self._pivots < 0, np.zeros(self.groups.count, bool)
        is_stale[owners[has_drifted]], is_wanted[fits] = True, True
        is_stale &= is_wanted
        renewed = is_stale.take(owners)
        for kept, new in zip(old, system, strict=True):
            np.copyto(kept, new, where=renewed)
        return np.flatnonzero(is_stale).tolist()

    def _factor(self, system: System, fit: int) -> _Factor:
        """Twins, or more members than rows, make the matrix singular. It is then damped."""
        at, whole, typical = self.groups.spans[fit], self._matrices[fit], self.typical[fit]
        own = system.members[at].nonzero()[0]
        places = own + at.start
        diagonal, bend = system.diagonal[places], system.bend[places]
        for damping in (0, 1e-8, 1e-4, 1):
            matrix = whole.copy() if len(own) == len(whole) else whole.take(own, 0).take(own, 1)
            matrix.reshape(-1)[:: len(own) + 1] += diagonal + damping * typical
            if bend.any():
                codes = self.groups.codes[places]
                matrix -= (codes[:, None] == codes) * bend * bend[:, None]
            upper, pivot = _cholesky(matrix)
            if pivot > _SINGULAR * typical:
                break
        self._pivots[fit] = pivot
        return _Factor(places, upper)


def _cholesky(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The upper factor, and the least squared pivot: 0 if the matrix is not positive definite."""
    if len(matrix) > _THREADED:  # NumPy's lets other threads run, but is slower to call
        try:
            upper = np.linalg.cholesky(matrix).T
        except np.linalg.LinAlgError:
            return matrix, 0.0
    else:
        upper, failed = lapack.dpotrf(matrix.T, clean=0, overwrite_a=1)
        if failed:
            return matrix, 0.0
    return upper, upper.diagonal().min(initial=np.inf) ** 2


class Differences:
    """No matrix: a product is the change in the score over a short step, and takes a pass."""

    def __init__(
        self,
        groups: Groups,
        score_at: Callable[[np.ndarray], np.ndarray],
        point: np.ndarray,
        score: np.ndarray,
    ) -> None:
        self.groups, self.typical = groups, np.full(groups.count, 0.2)
        self._score_at, self._point, self._score = score_at, point, score

    def times(self, vector: np.ndarray) -> np.ndarray:
        if not vector.any():
            return np.zeros(len(vector))
        groups = self.groups
        lengths = np.sqrt(np.bincount(groups.owners, vector * vector, groups.count))
        reach = (_NUDGE / np.where(lengths > 0, lengths, 1)).take(groups.owners)
        return np.asarray((self._score - self._score_at(self._point + reach * vector)) / reach)

    def solve(self, system: System, right: np.ndarray, fits: np.ndarray) -> np.ndarray:
        """By conjugate gradients, for all the fits at once."""
        from scipy.sparse.linalg import LinearOperator, cg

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

        matrix, helper = (
            LinearOperator((len(right), len(right)), each, dtype=float)
            for each in (product, rough_inverse)
        )
        return np.asarray(cg(matrix, right * members, rtol=0.01, maxiter=500, M=helper)[0])
