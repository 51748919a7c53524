"""Several fits that move together: their costs, scores and curvatures, in their own coordinates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lrstats.engine.threads import in_order
from lrstats.estimators.penalised.curvature import Curvature, Differences, Matrices
from lrstats.estimators.penalised.penalty import TermGroups
from lrstats.estimators.penalised.rows import FoldedRows
from lrstats.estimators.penalised.whitening import Coordinates
from lrstats.numerics.linalg import sandwich

WIDEST_MATRIX = 2_000
_SMALL_MATRIX = 300
_WORTH_A_THREAD = 5_000_000  # products in one fit's information


class Position(NamedTuple):
    point: np.ndarray  # (fits, coordinates)
    cost: np.ndarray  # (fits,), without the penalty
    score: np.ndarray  # minus the cost's gradient


class Team:
    def __init__(
        self, rows: FoldedRows, fits: Sequence[Coordinates], terms: np.ndarray, is_free: np.ndarray
    ) -> None:
        """`terms` has each coordinate's term, and `is_free` says which terms are not penalised."""
        self.rows, self.fits, self.held = rows, fits, [fit.held for fit in fits]
        self.weights = np.array([fit.weight for fit in fits])
        each = np.arange(len(fits))
        roots = [np.where(is_free, 0, np.sqrt(np.maximum(fit.ranks, 1))) for fit in fits]
        codes = (each[:, None] * len(is_free) + terms).ravel()
        self.groups = TermGroups(codes, each.repeat(len(is_free)), np.concatenate(roots), len(fits))
        self.null = np.array([fit.null for fit in fits])
        self._columns = rows.family.columns(rows.width)

    @property
    def is_wide(self) -> bool:
        """Whether the curvature in all the coordinates would be singular, or too large."""
        return self.rows.width > self.rows.count or len(self._columns) > WIDEST_MATRIX

    def thetas(self, point: np.ndarray) -> np.ndarray:
        """Coefficients of the working columns."""
        return np.array([fit.to_working.dot(u) for fit, u in zip(self.fits, point, strict=True)])

    def at(self, point: np.ndarray) -> Position:
        values, scores = self.rows.evaluate(self.held, self.thetas(point))
        scores = np.array([fit.back.dot(each) for fit, each in zip(self.fits, scores, strict=True)])
        return Position(point, -values / self.weights, scores / self.weights[:, None])

    def shared_curvature(self, point: np.ndarray, is_apart: np.ndarray) -> Curvature:
        """In all the coordinates. Each fit's is taken at the first's point, unless it is apart."""
        thetas, everything = self.thetas(point), np.arange(point.shape[1])
        shared = [] if is_apart.all() else self.rows.informations(self.held, thetas[0])
        matrices = [
            self._own(fit, thetas[at], everything) if is_apart[at] else _whitened(fit, shared[at])
            for at, fit in enumerate(self.fits)
        ]
        return Matrices(self.groups, matrices)

    def own_curvature(self, here: Position, is_chosen: np.ndarray) -> Curvature:
        """In the chosen coordinates, which include all that are not 0."""
        places, most = np.flatnonzero(is_chosen), is_chosen.sum(axis=1).max()
        groups = self.groups.among(places)
        rank = self.rows.count * (len(self.rows.family.classes) - 1)
        if most > min(max(1.5 * rank, _SMALL_MATRIX), WIDEST_MATRIX):

            def score_at(values: np.ndarray) -> np.ndarray:
                point = np.zeros(is_chosen.shape)
                point.put(places, values)
                return self.at(point).score.take(places)

            return Differences(groups, score_at, here.point.take(places), here.score.take(places))
        chosen = map(np.flatnonzero, is_chosen)
        work = list(zip(self.fits, self.thetas(here.point), chosen, strict=True))
        each = in_order if self.rows.count * most**2 > _WORTH_A_THREAD else map
        return Matrices(groups, list(each(lambda given: self._own(*given), work)))

    def _own(self, fit: Coordinates, theta: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        if not len(chosen):
            return np.zeros((0, 0))
        back, is_used = fit.back[chosen], np.zeros(self.rows.width + 1, bool)
        is_used[self._columns[back.nonzero()[1]]] = True
        is_used[-1] = True  # the cutpoints' place
        places = np.flatnonzero(is_used[self._columns])
        found = self.rows.information(fit.held, theta[places], np.flatnonzero(is_used[:-1]))
        return _with_diagonal(sandwich(back[:, places], found) / fit.weight)


def _whitened(fit: Coordinates, information: np.ndarray) -> np.ndarray:
    return _with_diagonal(sandwich(fit.back, information / fit.weight))


def _with_diagonal(matrix: np.ndarray) -> np.ndarray:
    """A coordinate that maps to nothing has no score either, so any curvature keeps it at 0."""
    if len(empty := np.flatnonzero(matrix.diagonal() == 0)):
        matrix[empty, empty] = matrix.diagonal().max() or 1.0
    return matrix
