"""The `MaximumLikelihood` estimator."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self, get_args

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.errors import ConvergenceError
from lrstats.estimators.base import Estimator, Found, Wording
from lrstats.estimators.basis import Basis, already_sound, condition
from lrstats.estimators.estimate import Estimate, history_of
from lrstats.estimators.likelihood.pilot import pilot_batches
from lrstats.estimators.likelihood.problem import Problem
from lrstats.estimators.likelihood.solve import Solution, solve
from lrstats.estimators.likelihood.solver import METHODS, Solver
from lrstats.families.base import Family
from lrstats.families.binomial import Binomial, as_binomial
from lrstats.families.total import Total
from lrstats.needs import EstimatorNeed
from lrstats.sample.batch import Batch
from lrstats.sample.sample import Sample

_ILL_CONDITIONED = 1e-8  # a squared pivot of the information at the maximum


@dataclass(frozen=True)
class MaximumLikelihood(Solver, Estimator):
    kind = "maximum likelihood"
    offers: ClassVar[frozenset[EstimatorNeed]] = frozenset(get_args(EstimatorNeed))
    penalised: ClassVar[type[Total] | None] = None  # the objective, if it is not the plain total

    def fit(self, sample: Sample, family: Family) -> Found:
        design = sample.batcher.design
        pilot, basis = (
            pilot_batches(sample, family.size(design.width)),
            Basis.identity(design.width),
        )
        basis = basis.without_intercept() if sample.roles.groups else basis
        columns = already_sound(pilot, basis) if pilot else None
        columns = columns or condition(sample.sums, family.column_order(design), basis)
        problem = Problem(sample, family, columns, pilot, self, self.penalised)
        solution = self.solve(problem)
        if _rests_on_few_rows(problem, solution):
            focused = _weighted_by_curvature(sample, family, columns.basis, solution.ascent.theta)
            columns = condition(focused, design.r_order, columns.basis, may_alias=False)
            problem = Problem(sample, family, columns, None, self, self.penalised)
            solution = self.solve(problem)
        estimate = _estimate(problem, solution)
        return Found(problem.sample, problem.parameters, estimate, problem.objective)

    def solve(self, problem: Problem) -> Solution:
        return solve(problem)

    def wording(self, aim: str) -> Wording:
        algorithm = METHODS[self.method]
        return Wording("maximum likelihood", f"maximising {aim} with {algorithm}", algorithm)

    def for_other_terms(self) -> Self:
        return replace(self, start=None)


def _estimate(problem: Problem, solution: Solution) -> Estimate:
    solver, total = problem.solver, problem.total
    ascent, limit = solution.ascent, solution.limit
    costs, converged = -np.array(ascent.values) / problem.weight, ascent.status == "converged"
    if not converged and not solver.allow_unconverged:
        advice = ascent.advice or _advice(costs)
        spent = "1 iteration" if len(costs) == 2 else f"{len(costs) - 1:,} iterations"
        raise ConvergenceError(
            f"The fit by {METHODS[solver.method]} did not converge in {spent}. "
            f"{advice} To study the last iterate, pass allow_unconverged=True.",
            history_of(costs),
        )
    null_value = problem.null_value(total)
    null_objective = problem.null_value(problem.objective) if problem.is_penalised else null_value
    return Estimate(
        theta=ascent.theta - limit.push if limit else ascent.theta,
        scales=(problem.in_typical_scales if limit else total).scales,
        bread=solution.inverse_information(),
        limit=limit,
        value=float(total(ascent.theta, False).value if problem.is_penalised else ascent.value),
        null_value=null_value,
        likelihood_ratio=max(2 * (ascent.value - null_objective), 0.0),
        costs=costs,
        converged=converged,
        peaks=solution.peaks,
    )


def _advice(costs: np.ndarray) -> str:
    if len(costs) > 20 and np.ptp(costs[-20:]) <= 1e-9 * abs(costs[-1]):
        return (
            "The cost no longer changes, but the data barely determine some coefficients. Check "
            "the predictors, offsets and weights for extreme values, or use fewer terms."
        )
    return "Raise max_iter=, or check the predictors for extreme values."


def _rests_on_few_rows(problem: Problem, solution: Solution) -> bool:
    """With a thin overlap few rows hold the information, and columns may be collinear in those."""
    return (
        solution.ascent.factor.pivot < _ILL_CONDITIONED
        and solution.limit is None
        and problem.solver.method != "gd"
        and isinstance(problem.total.family, Binomial)
    )


def _weighted_by_curvature(
    sample: Sample, family: Family, basis: Basis, theta: np.ndarray
) -> Parts[Batch]:
    def weighted(batch: Batch) -> Batch:
        curvature = as_binomial(family).rows(batch, basis.rebase(batch).eta(theta)).curvature
        return replace(batch, weights=batch.weighted(curvature) + 1e-300)

    return sample.sums.map(weighted)
