"""One fit, from a specification and data to a `Model`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.readers import Reader
from lrstats.engine.parts import Parts
from lrstats.errors import ConvergenceError, FormulaError, LrstatsError, listed
from lrstats.fitting.basis import Basis, condition, sound_sizes
from lrstats.fitting.covariance import Covariance, robust_covariance
from lrstats.fitting.estimate import Estimate
from lrstats.fitting.firth import Firth
from lrstats.fitting.irls import LeastSquares
from lrstats.fitting.model import Model, null_start
from lrstats.fitting.notices import separation_error, troubles
from lrstats.fitting.objective import Total
from lrstats.fitting.parameters import Parameters
from lrstats.fitting.pilot import pilot_batches, warm_start, whitening
from lrstats.fitting.restriction import supremum
from lrstats.fitting.separation import CompleteSeparation
from lrstats.fitting.solve import Problem, Solution
from lrstats.formula.specification import Specification
from lrstats.linalg import dense
from lrstats.models import LIKELIHOODS
from lrstats.models.base import Likelihood
from lrstats.models.binary import row_terms
from lrstats.sample.batch import Batch
from lrstats.sample.options import Options
from lrstats.sample.sample import Sample, prepare

_COSTLY_CELLS = 100_000  # rows times parameters, from which the information is worth reusing
_ILL_CONDITIONED = 1e-8  # a squared pivot of the information at the maximum
_METHOD_NAMES = {"newton": "Newton's method", "irls": "IRLS", "gd": "Gradient descent"}


def fit(
    spec: Specification, options: Options, reader: Reader, parent: Sample | None = None
) -> Model:
    kind = LIKELIHOODS[options.model]
    _check_offered(kind, options, spec)
    intercept = spec.syntax.intercept or kind.absorbs_intercept
    sample = prepare(spec, options, reader, kind.class_rule, intercept, parent)
    likelihood, design = kind(sample.batcher.outcome.classes), sample.batcher.design
    size = len(likelihood.columns(design.width))
    if size > limits.COEFFICIENTS:
        raise FormulaError(
            f"With {len(likelihood.classes)} classes the model has {size:,} coefficients; the limit "
            f"is {limits.COEFFICIENTS:,}. Merge classes or levels."
        )
    pilot = pilot_batches(sample, size)
    order = np.concatenate(
        [[], *(t.columns for t in sorted(design.terms, key=lambda t: t.rank))]
    ).astype(np.intp)
    basis = Basis.identity(design.width)
    # If a part of the rows has no weak column, the whole has none.
    if pilot is None or (sizes := sound_sizes(pilot, basis)) is None:
        basis, sizes = condition(sample.sums, order, basis)
    attempt = _Attempt(sample, likelihood, basis, sizes, pilot)
    solution = attempt.solve()
    if solution.ascent.factor.pivot < _ILL_CONDITIONED and _can_be_refocused(attempt, solution):
        focused = sample.sums.map(attempt.weighted_by_variance(solution.ascent.theta))
        attempt = _Attempt(
            sample, likelihood, *condition(focused, order, basis, may_alias=False), None
        )
        solution = attempt.solve()
    return attempt.finish(solution)


class _Attempt:
    """A fit in one working basis."""

    def __init__(
        self,
        sample: Sample,
        likelihood: Likelihood,
        basis: Basis,
        sizes: np.ndarray,
        pilot: Parts[Batch] | None,
    ) -> None:
        if likelihood.absorbs_intercept:
            basis, sizes = basis.without_intercept(), sizes[basis.kept > 0]
        self.options = options = sample.batcher.options
        self.sample = sample.through(basis.rebase)
        self.pilot = pilot and pilot.map(basis.rebase).cached()
        self.parameters = Parameters(sample.batcher.design, likelihood, basis)
        self.weight = float(np.sum(sample.tally.class_totals))
        units = np.append(sizes, 1.0)[likelihood.columns(len(sizes))]
        rows = sample.rows if sample.sums is sample.batches else 0
        costly = not sample.sums.streamed and (
            rows * len(units) > _COSTLY_CELLS or len(units) > 200
        )
        self.total = Total(likelihood, self.sample.sums, units, costly)
        self.objective = Firth(likelihood, self.sample.sums, units) if options.firth else self.total
        offset = 0.0
        if sample.batcher.design.offsets:
            sums = (self.pilot or self.sample.sums).reduce(lambda b: (b.total(b.offset), b.weight))  # type: ignore[arg-type]
            offset = sums[0] / sums[1]
        self.null = null_start(likelihood, basis, sample.batcher.design, sample.tally, offset)

    def solve(self) -> Solution:
        options, parameters, total = self.options, self.parameters, self.total
        report = parameters.report[np.flatnonzero(~parameters.is_aliased)]
        objective = (
            LeastSquares(total.likelihood, total.batches, total.units)
            if options.method == "irls"
            else self.objective
        )
        problem = Problem(objective, report, self.weight, options)
        theta, guess = self.null, None
        if options.start is not None:
            theta = np.linalg.solve(dense(report), _start_values(options.start, parameters))
            if not np.isfinite(total(theta, False).value):
                raise LrstatsError("The likelihood is zero at start=. Cutpoints must increase.")
        elif options.learning_rate is not None:
            theta = theta * (total.likelihood.columns(len(parameters.basis.kept)) < 0)
        elif self.pilot and options.method != "gd":
            theta, guess = warm_start(
                total, self.pilot, theta, self._is_level(), self.sample.tally.nobs
            )
        try:
            if options.method == "gd":
                return problem.by_descent(
                    theta,
                    self.null,
                    whitening(total, self.pilot, self.null, self.sample.tally.nobs),
                )
            return problem.by_newton(theta, guess)
        except CompleteSeparation as found:
            outcome = self.sample.batcher.outcome.name
            raise separation_error(total, parameters, found.direction, self.null, outcome) from None

    def finish(self, solution: Solution) -> Model:
        sample, options, ascent, limit = self.sample, self.options, solution.ascent, solution.limit
        costs, converged = -np.array(ascent.values) / self.weight, ascent.status == "converged"
        if not converged and not options.allow_unconverged:
            raise ConvergenceError(
                f"{_METHOD_NAMES[options.method]} did not converge in {len(costs) - 1:,} iterations. "
                f"{ascent.advice or 'Raise max_iter, or check the predictors for extreme values.'} "
                "To study the last iterate, pass allow_unconverged=True.",
                history_of(costs),
            )
        bread = solution.inverse_information()
        errors = Covariance(bread)
        if options.is_robust and converged:
            errors = robust_covariance(sample, self.total.likelihood, ascent.theta, bread)
        value = self.total(ascent.theta, False).value if options.firth else ascent.value
        null_value = self._null_value(self.total)
        null_objective = self._null_value(self.objective) if options.firth else null_value
        estimate = Estimate(
            theta=ascent.theta - limit.push if limit else ascent.theta,
            units=self.total.units,
            bread=bread,
            covariance=errors.matrix,
            limit=limit,
            value=float(value),
            null_value=null_value,
            likelihood_ratio=max(2 * (ascent.value - null_objective), 0.0),
            costs=costs,
            converged=converged,
            clusters=errors.clusters,
            df_design=sample.survey.df if sample.survey else None,
        )
        formula, outcome = sample.spec.syntax.formula, sample.batcher.outcome
        model = Model(
            formula,
            options,
            outcome,
            self.parameters,
            estimate,
            sample.tally,
            (),
            sample,
            self.objective,
        )
        return replace(model, notices=(*sample.notices, *troubles(model)))

    def weighted_by_variance(self, theta: np.ndarray) -> Any:
        basis = self.parameters.basis

        def weighted(batch: Batch) -> Batch:
            variance = row_terms(batch, basis.rebase(batch).log_odds(theta)).variance
            return replace(batch, weights=batch.weighted(variance) + 1e-300)

        return weighted

    def _null_value(self, objective: Total) -> float:
        parameters, design = self.parameters, self.parameters.design
        if objective is self.total and not design.offsets:
            totals = np.array(self.sample.tally.class_totals)
            if (
                value := parameters.likelihood.null_value(totals, design.has_intercept)
            ) is not None:
                return value
        effects = parameters.rows(parameters.of_terms(design.effects))
        return supremum(objective, effects, np.zeros(len(effects)), [self.null]).value

    def _is_level(self) -> np.ndarray:
        design = self.parameters.design
        is_level = np.zeros(len(self.parameters.columns), bool)
        terms = (
            t for t in design.effects if all(design.factors[name].levels for name in t.factors)
        )
        is_level[self.parameters.of_terms(terms)] = True
        return is_level[~self.parameters.is_aliased]


def history_of(costs: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"cost": costs}).rename_axis("iteration")


def _can_be_refocused(attempt: _Attempt, solution: Solution) -> bool:
    """With a thin overlap few rows hold the information, and columns may be collinear in those."""
    is_binary = "binary" in attempt.total.likelihood.traits
    return is_binary and solution.limit is None and attempt.options.method != "gd"


def _check_offered(kind: type[Likelihood], options: Options, spec: Specification) -> None:
    special = {name for each in LIKELIHOODS.values() for name in each.keywords}
    for keyword in sorted(special - kind.keywords):
        if getattr(options, keyword) is not getattr(Options, keyword):
            takers = listed(name for name, each in LIKELIHOODS.items() if keyword in each.keywords)
            advice = (
                " Give a row for each class, with freq_weights=." if keyword == "trials" else ""
            )
            raise LrstatsError(
                f"{options.model} takes no {keyword}=, which is for {takers}.{advice}"
            )
    is_binary = "binary" in kind.traits
    conflicts = {
        "clogit needs groups=, the column that names each row's matched set.": (
            "groups" in kind.keywords and not options.groups
        ),
        "cbind() is for logit. Give a row for each class, with freq_weights=.": spec.failures
        and not is_binary,
        "cbind() already gives the trials. Leave out trials=.": spec.failures and options.trials,
        "With counts, the successes are the event. Leave out event=.": (
            (spec.failures or options.trials) and options.event is not None
        ),
        'IRLS is for logit. Use method="newton" or "gd".': options.method == "irls"
        and not is_binary,
        f'{options.cov_type} needs leverages, which only logit has. Use "HC0" or "HC1".': (
            options.cov_type in ("HC2", "HC3") and not is_binary
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise LrstatsError(message)


def _start_values(start: Any, parameters: Parameters) -> np.ndarray:
    """The user's start for the coefficients that are not aliased. Those not named start at 0."""
    names = parameters.names
    try:
        if isinstance(start, Mapping | pd.Series):
            given = dict(start.items())
            values = np.array([given.pop(name, 0.0) for name in names], float)
        else:
            given, values = {}, np.array(start, float)
        values = values.reshape(len(names))[~parameters.is_aliased]
        if given or not np.isfinite(values).all():
            raise ValueError
    except (TypeError, ValueError):
        raise LrstatsError(
            f"start= needs a finite number for each coefficient, in a list or by name: "
            f"{listed(parameters.labels)}."
        ) from None
    return values
