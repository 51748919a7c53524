"""The `Model`: a fit as the statistics see it, and the one guard that states every refusal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from lrstats.errors import LrstatsError
from lrstats.fitting.basis import Basis
from lrstats.fitting.estimate import Estimate
from lrstats.fitting.newton import Ascent
from lrstats.fitting.objective import Total
from lrstats.fitting.parameters import Parameters
from lrstats.fitting.restriction import Supremum, highest, supremum
from lrstats.formula.design import Design
from lrstats.linalg import inverse_within
from lrstats.models.base import Likelihood, Trait
from lrstats.sample.options import Options
from lrstats.sample.outcome import Outcome
from lrstats.sample.sample import Sample, Tally

Circumstance = Literal[
    "rows", "convergence", "likelihood", "unweighted", "unpenalised", "independence", "memory"
]
Need = Trait | Circumstance

_REFUSALS: dict[Need, str] = {
    "rows": "needs the rows that were fitted, which a loaded model does not have. Fit it again, or "
    "pass new= where that is offered.",
    "convergence": "is not valid for a fit that did not converge. Fit again with a higher "
    'max_iter, or with method="newton".',
    "likelihood": "rests on the likelihood, which takes no account of robust errors, clusters, "
    'strata or sampling weights. Use the Wald form: test="wald", method="wald" or wald_test().',
    "unweighted": "needs a true likelihood, and sampling weights or strata give none. Use the Wald "
    "tests of anova() or wald_test().",
    "unpenalised": "is not defined for Firth's penalised likelihood. Use anova(), which compares "
    "under one penalty.",
    "independence": "assumes independent rows that count equally, which clusters, strata and "
    "sampling weights rule out. Judge calibration by performance() and plot.calibration().",
    "memory": "refits many times, which needs the data in memory. Fit a pandas frame or a sample.",
    "binary": "needs an unmatched outcome with two classes. Use it on a logit fit.",
    "odds": "needs coefficients that are log-odds. Use tidy() or margins().",
    "ordered": "is about ordered classes. Use it on an ologit fit.",
    "probabilities": "needs probabilities, and matching leaves each set's own risk unknown. Use "
    'odds_ratios(), odds_ratios_for() or predict(scale="log_odds").',
}


@dataclass(frozen=True, eq=False)
class Model:
    formula: str
    options: Options
    outcome: Outcome
    parameters: Parameters
    estimate: Estimate
    tally: Tally
    notices: tuple[str, ...]  # what was wrong, as it was warned of
    fitted: Sample | None = None  # its batches are in the working columns
    fitted_objective: Total | None = None
    peaks: tuple[Ascent, ...] = ()  # of an objective that may have several, highest first
    # What summaries need of the rows, computed when first wanted. A saved model keeps it.
    remembered: dict[str, Any] = field(default_factory=dict)

    def __deepcopy__(self, memo: object) -> "Model":
        return self  # it never changes

    @property
    def design(self) -> Design:
        return self.parameters.design

    @property
    def likelihood(self) -> Likelihood:
        return self.parameters.likelihood

    @property
    def basis(self) -> Basis:
        return self.parameters.basis

    @property
    def sample(self) -> Sample:
        self.require("This", "rows")
        assert self.fitted is not None
        return self.fitted

    @property
    def objective(self) -> Total:
        self.require("This", "rows")
        assert self.fitted_objective is not None
        return self.fitted_objective

    def has(self, need: Need) -> bool:
        options = self.options
        circumstances: dict[Need, bool] = {
            "rows": self.fitted is not None,
            "convergence": self.estimate.converged,
            "likelihood": not options.is_robust,
            "unweighted": not (options.sampling_weights or options.strata),
            "independence": not (options.sampling_weights or options.strata or options.cluster),
            "memory": self.fitted is not None and not self.fitted.tables.streamed,
            "unpenalised": not options.firth,
        }
        return need in self.likelihood.traits or circumstances.get(need, False)

    def require(self, what: str, *needs: Need) -> None:
        for need in needs:
            if not self.has(need):
                raise LrstatsError(f"{what} {_REFUSALS[need]}")

    def remember(self, key: str, compute: Callable[[], Any]) -> Any:
        if key not in self.remembered:
            self.remembered[key] = compute()
        return self.remembered[key]

    @cached_property
    def coefficients(self) -> np.ndarray:
        values = self.estimate.linear(self.parameters.report)
        return np.where(self.parameters.is_aliased, np.nan, values)

    @cached_property
    def is_separated(self) -> np.ndarray:
        return np.asarray(~np.isfinite(self.coefficients) & ~self.parameters.is_aliased)

    @cached_property
    def maximum(self) -> float:
        """The objective's value at the estimate: with Firth's method, the penalised one."""
        if self.options.firth:
            return self.objective(self.estimate.point, False).value
        return self.estimate.value

    @cached_property
    def information(self) -> np.ndarray:
        """Zero in the parameters that separation has pinned."""
        return inverse_within(self.estimate.bread, self.estimate.free)

    def held(self, constraints: np.ndarray, targets: np.ndarray | None = None) -> Supremum:
        """The best fit with `constraints @ theta` at `targets`, or at zero."""
        estimate = self.estimate
        targets = np.zeros(len(constraints)) if targets is None else targets
        null = null_start(self.likelihood, self.basis, self.design, self.tally, 0.0)
        # Cutpoints can only reach a target together, or they would cross.
        cuts = (self.likelihood.columns(len(self.basis.kept)) < 0) * 1.0
        shift = np.linalg.lstsq((constraints @ cuts)[:, None], targets - constraints @ null)[0]
        cold = null + shift * cuts
        if self.peaks:
            return highest(self.objective, constraints, targets, self.peaks, cold)
        if not np.isfinite(estimate.linear(constraints)).all():
            return supremum(self.objective, constraints, targets, [cold])
        if limit := estimate.limit:  # the same rows stay separated, so they stay at their limit
            constraints = np.vstack([constraints, limit.pinned[:, None] == np.arange(len(null))])
            targets, cold = np.append(targets, estimate.point[limit.pinned]), cold + limit.push
        return supremum(
            self.objective, constraints, targets, [estimate.point, cold], self.information
        )


def null_start(
    likelihood: Likelihood, basis: Basis, design: Design, tally: Tally, offset: float
) -> np.ndarray:
    totals = np.array(tally.class_totals)
    return likelihood.start(len(basis.kept), totals if design.has_intercept else None, offset)
