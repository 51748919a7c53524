"""The `EstimatingEquations` estimator."""

from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from lrstats.errors import ConvergenceError
from lrstats.estimators.base import Estimator, Found, Wording
from lrstats.estimators.estimate import Estimate, history_of
from lrstats.estimators.gee.correlation import WorkingCorrelation
from lrstats.estimators.gee.equations import Clustering, Solved
from lrstats.estimators.gee.scoring import Scoring
from lrstats.estimators.gee.structures import STRUCTURES
from lrstats.estimators.gee.times import Clock
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.families.base import Family
from lrstats.families.binomial import as_binomial
from lrstats.formula.specification import Specification
from lrstats.sample.batch import Batch
from lrstats.sample.grouping import Grouping
from lrstats.sample.roles import Roles
from lrstats.sample.sample import Sample
from lrstats.variance.equations import Equations, Observations

_TOLERANCE = 1e-9
_MAX_ITER = 200
_ROUGH = 1e-5  # the tolerance of the start
_BY_WALD = "Test terms with anova() or wald_test(), and compare fits by qic."


@dataclass(frozen=True)
class EstimatingEquations(Estimator):
    kind = "estimating equations"
    offers = frozenset({"predictions", "errors", "residuals"})
    instead = MappingProxyType(
        {
            "likelihood": 'Use the Wald form: test="wald", method="wald" or wald_test(). Compare '
            "fits by qic.",
            "criteria": _BY_WALD,
            "plain maximum": _BY_WALD,
            "pseudo r2": "Judge the fit by performance() or qic.",
            "independence": "Judge calibration by performance() and plot.calibration().",
            "row by row": "Use it on the fit with cluster= and no correlation=.",
        }
    )

    correlation: str
    max_iter: int | None = None
    tol: float | None = None
    start: Any = None
    allow_unconverged: bool = False

    def grouping(self, spec: Specification, roles: Roles) -> Grouping:
        return Grouping(roles.cluster, together=roles.cluster[0])

    def fit(self, sample: Sample, family: Family) -> Found:
        """From the fit to independent rows, which settles aliasing and separation."""
        clustering = self._checked_clustering(sample)
        plain = MaximumLikelihood(
            tol=_ROUGH, start=self.start, allow_unconverged=self.allow_unconverged
        ).fit(sample.ungrouped(), family)
        start, sample = plain.estimate, replace(plain.sample, batcher=sample.batcher)
        clustering = replace(clustering, push=start.limit.push if start.limit else None)
        scoring = Scoring(sample, as_binomial(family), clustering, start)
        root = scoring.solve(self.tol or _TOLERANCE, self.max_iter or _MAX_ITER)
        costs = np.array(root.losses) / sum(sample.tally.class_totals)
        if not (root.converged or self.allow_unconverged):
            raise self._failure(costs)
        bread = np.zeros(start.bread.shape)
        bread[np.ix_(start.free, start.free)] = root.information.inverse()
        estimate = replace(
            start,
            theta=root.theta,
            bread=bread,
            value=-root.losses[-1],
            likelihood_ratio=np.nan,
            costs=costs,
            converged=start.converged and root.converged,
            extra=self._found(root.correlation, clustering.clock),
        )
        return plain._replace(sample=sample, estimate=estimate)

    def equations(
        self, sample: Sample, family: Family, estimate: Estimate
    ) -> tuple[Observations, Equations]:
        found, roles = estimate.extra, sample.roles
        assert isinstance(found, WorkingCorrelation)
        clock = Clock(roles.time, tuple(found.levels)) if roles.time else None
        push = estimate.limit.push if estimate.limit else None
        clustering = Clustering(STRUCTURES[self.correlation], roles.cluster[0], clock, push)
        solved = Solved(as_binomial(family), clustering, estimate.theta, found.parameters)
        return (
            Observations.of(sample)._replace(batches=sample.batches.map(clustering.prepared)),
            Equations(solved.scores, estimate.bread, solved.curvature, solved.information),
        )

    def wording(self, aim: str) -> Wording:
        title = STRUCTURES[self.correlation].title
        article = "an" if title[0] in "aeiou" else "a"
        return Wording(
            name="estimating equations",
            method=f"generalised estimating equations, with {article} {title} working correlation",
            algorithm="Fisher's scoring",
            title=f" by estimating equations ({self.correlation})",
            setting="across the population",
            note="Estimating equations give effects for the population, not within one cluster.",
        )

    def for_other_terms(self) -> Self:
        return replace(self, start=None)

    def _checked_clustering(self, sample: Sample) -> Clustering:
        structure, roles = STRUCTURES[self.correlation], sample.roles
        if not roles.time:
            return Clustering(structure, roles.cluster[0], None)
        clock = Clock.of(sample.batches, roles.time, structure)
        clustering = Clustering(structure, roles.cluster[0], clock)

        def check(batch: Batch) -> None:
            cluster = clustering.cluster
            clock.check(batch, cluster, structure(batch.groups[cluster], clock(batch)))

        sample.batches.collect(check)
        return clustering

    def _found(self, parameters: np.ndarray, clock: Clock | None) -> WorkingCorrelation:
        levels = list(clock.levels) if clock else []
        parameters = parameters[: len(levels), : len(levels)] if levels else parameters
        return WorkingCorrelation(
            self.correlation, parameters, clock.name if clock else None, levels
        )

    def _failure(self, costs: np.ndarray) -> ConvergenceError:
        steps = len(costs) - 1
        advice = "Raise max_iter=, or leave" if steps == self.max_iter else "Leave"
        return ConvergenceError(
            f"The estimating equations did not converge in {steps:,} iteration"
            f"{'' if steps == 1 else 's'}; with few clusters or rare events they may have no "
            f"solution. {advice} out correlation=: cluster= alone estimates the same coefficients, "
            "with valid errors. To study the last iterate, pass allow_unconverged=True.",
            history_of(costs),
        )
