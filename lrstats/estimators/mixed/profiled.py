"""The marginal likelihood as a function of the fixed effects alone, with L at its best for each."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lrstats.errors import ConvergenceError
from lrstats.estimators.mixed.climbing import Goal
from lrstats.estimators.mixed.marginal import Marginal
from lrstats.estimators.mixed.search import best
from lrstats.families.total import Total
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import sandwich, selection, solutions
from lrstats.numerics.objective import Evaluation
from lrstats.numerics.restriction import NO_SUPREMUM, Supremum

VALUE = Goal(gain=1e-7, is_value=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class Profiled(Total):
    marginal: Marginal
    values: np.ndarray  # L's parameters at the maximum

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        marginal, width, start = self.marginal, len(theta), np.append(theta, self.values)
        peak = best(marginal, selection(np.arange(width, len(start)), len(start)), start, VALUE)
        if not np.isfinite(peak.value):
            return Evaluation(-np.inf, np.zeros(width))
        found = peak.integral
        whole = marginal.exact_information(peak.seen, found) if information else found.information
        carried = Cholesky.of(whole[width:, width:]).solve(whole[:width, width:])
        score = found.score[:width] - carried @ found.score[width:]
        matrix = whole[:width, :width] - carried @ whole[width:, :width]
        return Evaluation(peak.value, score, matrix if information else None)

    def supremum(
        self,
        constraints: np.ndarray,
        targets: np.ndarray,
        starts: Iterable[np.ndarray],
        information: np.ndarray | None = None,
    ) -> Supremum:
        """Over the fixed effects and L together."""
        width, extra = len(self.scales), len(self.values)
        wide = np.pad(constraints, ((0, 0), (0, extra)))
        origin, basis, free = solutions(wide, targets, self.marginal.scales)
        for fixed in starts:
            theta = np.append(fixed, self.values)
            start = origin + basis @ theta[free]
            if information is not None:  # the quadratic at the maximum says where to begin
                metric = np.eye(len(theta))
                metric[:width, :width], information = information, None
                pull = basis.T @ (metric @ (theta - start))
                start = start + basis @ Cholesky.of(sandwich(basis.T, metric)).solve(pull)
            peak = best(self.marginal, basis, start, VALUE)
            if peak.status != "stopped":
                return Supremum(peak.value, peak.theta[:width])
        raise ConvergenceError(NO_SUPREMUM)
