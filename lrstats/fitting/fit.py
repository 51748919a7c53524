"""One fit, from a specification and data to a `Model`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lrstats.data.readers import Reader
from lrstats.engine.parts import Parts
from lrstats.errors import ConvergenceError
from lrstats.fitting.basis import Basis, already_sound, condition
from lrstats.fitting.covariance import Covariance, robust_covariance
from lrstats.fitting.estimate import Estimate
from lrstats.fitting.model import Model
from lrstats.fitting.notices import troubles
from lrstats.fitting.pilot import pilot_batches
from lrstats.fitting.problem import Problem
from lrstats.fitting.requests import check_offered, check_size
from lrstats.fitting.solve import Solution, solve
from lrstats.formula.specification import Specification
from lrstats.models import LIKELIHOODS
from lrstats.models.binary import row_terms
from lrstats.sample.batch import Batch
from lrstats.sample.options import METHODS, Options
from lrstats.sample.preparing import prepare
from lrstats.sample.sample import Sample

_ILL_CONDITIONED = 1e-8  # a squared pivot of the information at the maximum


def fit(
    spec: Specification, options: Options, reader: Reader, parent: Sample | None = None
) -> Model:
    """With a `parent`, on exactly that sample's rows."""
    kind = LIKELIHOODS[options.model]
    check_offered(kind, options, spec)
    sample = prepare(spec, options, reader, kind, parent)
    likelihood, design = kind(sample.batcher.outcome.classes), sample.batcher.design
    size = len(likelihood.columns(design.width - kind.absorbs_intercept))
    check_size(likelihood, size)

    pilot, basis = pilot_batches(sample, size), Basis.identity(design.width)
    basis = basis.without_intercept() if options.groups else basis
    columns = already_sound(pilot, basis) if pilot else None
    columns = columns or condition(sample.sums, design.r_order, basis)
    problem = Problem(sample, likelihood, columns, pilot)
    solution = solve(problem)
    if _rests_on_few_rows(problem, solution):
        focused = _weighted_by_variance(sample.sums, columns.basis, solution.ascent.theta)
        columns = condition(focused, design.r_order, columns.basis, may_alias=False)
        problem = Problem(sample, likelihood, columns, None)
        solution = solve(problem)

    sample, estimate = problem.sample, _estimate(problem, solution)
    model = Model(
        formula=sample.spec.syntax.formula,
        options=options,
        outcome=sample.batcher.outcome,
        parameters=problem.parameters,
        estimate=estimate,
        tally=sample.tally,
        notices=(),
        fitted=sample,
        fitted_objective=problem.objective,
        peaks=solution.peaks,
    )
    return replace(model, notices=(*sample.notices, *troubles(model)))


def history_of(costs: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"cost": costs}).rename_axis("iteration")


def _estimate(problem: Problem, solution: Solution) -> Estimate:
    sample, options, total = problem.sample, problem.options, problem.total
    ascent, limit = solution.ascent, solution.limit
    costs, converged = -np.array(ascent.values) / problem.weight, ascent.status == "converged"
    if not converged and not options.allow_unconverged:
        advice = ascent.advice or _advice(costs)
        spent = "1 iteration" if len(costs) == 2 else f"{len(costs) - 1:,} iterations"
        raise ConvergenceError(
            f"The fit by {METHODS[options.method]} did not converge in {spent}. "
            f"{advice} To study the last iterate, pass allow_unconverged=True.",
            history_of(costs),
        )
    bread = solution.inverse_information()
    errors = Covariance(bread)
    if options.is_robust and converged:
        errors = robust_covariance(sample, total.likelihood, ascent.theta, bread)
    null_value = problem.null_value(total)
    null_objective = problem.null_value(problem.objective) if options.firth else null_value
    return Estimate(
        theta=ascent.theta - limit.push if limit else ascent.theta,
        units=(problem.in_typical_units if limit else total).units,
        bread=bread,
        covariance=errors.matrix,
        limit=limit,
        value=float(total(ascent.theta, False).value if options.firth else ascent.value),
        null_value=null_value,
        likelihood_ratio=max(2 * (ascent.value - null_objective), 0.0),
        costs=costs,
        converged=converged,
        clusters=errors.clusters,
        df_design=sample.survey.df if sample.survey else None,
    )


def _advice(costs: np.ndarray) -> str:
    if len(costs) > 20 and np.ptp(costs[-20:]) <= 1e-9 * abs(costs[-1]):
        return (
            "The cost no longer changes, yet the data all but leave some coefficients free. Check "
            "the predictors, offsets and weights for extreme values, or use fewer terms."
        )
    return "Raise max_iter=, or check the predictors for extreme values."


def _rests_on_few_rows(problem: Problem, solution: Solution) -> bool:
    """With a thin overlap few rows hold the information, and columns may be collinear in those."""
    return (
        solution.ascent.factor.pivot < _ILL_CONDITIONED
        and solution.limit is None
        and problem.options.method != "gd"
        and "binary" in problem.total.likelihood.traits
    )


def _weighted_by_variance(batches: Parts[Batch], basis: Basis, theta: np.ndarray) -> Parts[Batch]:
    def weighted(batch: Batch) -> Batch:
        variance = row_terms(batch, basis.rebase(batch).log_odds(theta)).variance
        return replace(batch, weights=batch.weighted(variance) + 1e-300)

    return batches.map(weighted)
