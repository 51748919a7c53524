"""The `Model`: a fit as the statistics see it, and the one guard that states every refusal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from lrstats.errors import LrstatsError
from lrstats.estimators.base import Estimator, Wording
from lrstats.estimators.basis import Basis
from lrstats.estimators.estimate import Estimate
from lrstats.estimators.parameters import Parameters
from lrstats.families.base import Family
from lrstats.families.total import Total
from lrstats.formula.design import Design
from lrstats.formula.factors import Term
from lrstats.formula.tree import Node
from lrstats.needs import NOT_CONVERGED, REFUSALS, EstimatorNeed, Need
from lrstats.numerics.bordered import with_exact_zeros
from lrstats.numerics.cholesky import inverse_within
from lrstats.numerics.linalg import LinearMap
from lrstats.numerics.restriction import Supremum, highest
from lrstats.sample.outcome import ClassChoice, Outcome
from lrstats.sample.roles import Roles
from lrstats.sample.sample import Sample, Tally
from lrstats.variance.base import Uncertainty, Variance, variances_of


@dataclass(frozen=True)
class Plan:
    """All that the keywords say. Nothing later looks at a keyword."""

    family: Family  # without its classes
    estimator: Estimator
    variance: Variance
    roles: Roles = field(default_factory=Roles)
    choice: ClassChoice = field(default_factory=ClassChoice)
    missing: str = "drop"


class Notice(NamedTuple):
    """Something wrong with a fit. A file keeps only the text, so a loaded one's are "saved"."""

    kind: Literal["rows", "estimates", "errors", "overdispersion", "saved"]
    text: str


@dataclass(frozen=True, eq=False)
class Model:
    formula: str
    plan: Plan
    outcome: Outcome
    parameters: Parameters
    estimate: Estimate
    uncertainty: Uncertainty
    tally: Tally
    notices: tuple[Notice, ...]
    fitted: Sample | None = None  # its batches are in the working columns
    fitted_objective: Total | None = None
    # What summaries need of the rows, computed when first wanted. A saved model keeps it.
    remembered: dict[str, Any] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)  # of its columns, as the data had them
    subpop: Node | None = None  # if that is an expression, with what it learned from the rows

    def __deepcopy__(self, memo: object) -> "Model":
        return self  # it never changes

    @property
    def roles(self) -> Roles:
        return self.plan.roles

    @property
    def estimator(self) -> Estimator:
        return self.plan.estimator

    @property
    def variance(self) -> Variance:
        return self.plan.variance

    @property
    def design(self) -> Design:
        return self.parameters.design

    @property
    def family(self) -> Family:
        return self.parameters.family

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

    @cached_property
    def wording(self) -> Wording:
        aim = "the weighted pseudo-likelihood" if self.roles.sampling_weights else "the likelihood"
        aim = "Papke and Wooldridge's quasi-likelihood" if self.family.has_shares else aim
        return self.estimator.wording(
            "the exact conditional likelihood" if self.tally.sets else aim
        )

    def has(self, need: Need) -> bool:
        return need in self._offers

    def require(self, what: str, *needs: Need) -> None:
        for need in needs:
            if need not in self._offers:
                raise LrstatsError(f"{what} {self._refusal(need)}")

    @cached_property
    def _offers(self) -> set[Need]:
        offers: set[Need] = {*self.family.offers, *self.estimator.offers}
        offers -= {*self.variance.withdraws(self.roles), *self.family.refusals}
        if "predictions" in offers:
            offers.add("mean risks")
        if "errors" in offers:
            offers.add("estimates")
        if not self.estimate.converged:
            offers -= {"errors", "estimates"}
        if self.fitted:
            offers |= {"rows"} if self.fitted.tables.streamed else {"rows", "memory"}
        return offers

    def _refusal(self, need: Any) -> str:
        need = "errors" if need == "estimates" else need
        if need in self.family.refusals:
            return self.family.refusals[need]
        if need in get_args(EstimatorNeed) and need not in self.estimator.offers:
            advice = self.estimator.instead.get(need, "")
            return f"is not defined for {self.wording.name}. {advice}".strip()
        return NOT_CONVERGED if need == "errors" else REFUSALS[need]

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
        if not self.has("plain maximum"):
            return self.objective(self.estimate.point, False).value
        return self.estimate.value

    @cached_property
    def information(self) -> np.ndarray:
        """Zero in the parameters that separation has pinned."""
        return with_exact_zeros(inverse_within(self.estimate.bread, self.estimate.free))

    def featured(self, is_brief: bool) -> list[Term] | None:
        """The terms that tables show, if not all."""
        names = self.estimate.extra.featured(is_brief) if self.estimate.extra else None
        chosen = set(names or ())
        return None if names is None else [t for t in self.design.effects if t.name in chosen]

    def errors(self, rows: LinearMap) -> np.ndarray:
        """The standard errors of linear functions of theta. NaN where those are not finite."""
        if "errors" not in self.estimator.offers:
            return np.full(rows.shape[0], np.nan)
        found = self.uncertainty.errors(variances_of(rows))
        return np.where(np.isfinite(self.estimate.linear(rows)), found, np.nan)

    @property
    def least_df(self) -> int | None:
        """For t, where what is estimated rests on all the parameters, as a probability does."""
        extra = self.estimate.extra
        return self.uncertainty.df or (extra.least_df if extra else None)

    def degrees(self, rows: LinearMap) -> Any:
        """For t, of each of some linear functions of theta. None is for z."""
        own = self.estimate.extra.degrees(rows) if self.estimate.extra else None
        return self.uncertainty.df if own is None else own

    def uncertainty_of(self, rows: np.ndarray) -> Uncertainty:
        """With the degrees of freedom of a joint test of these functions."""
        own = self.estimate.extra.degrees(rows) if self.estimate.extra else None
        if own is None or not np.isfinite(own).any():
            return self.uncertainty
        return replace(self.uncertainty, df=int(own.min()), is_hotelling=False)

    def held(self, constraints: np.ndarray, targets: np.ndarray | None = None) -> Supremum:
        """The best fit with `constraints @ theta` at `targets`, or at zero."""
        estimate = self.estimate
        targets = np.zeros(len(constraints)) if targets is None else targets
        null = self.parameters.null(self.tally)
        # Cutpoints can only reach a target together, or they would cross.
        cuts = (self.family.columns(len(self.basis.kept)) < 0) * 1.0
        shift = np.linalg.lstsq((constraints @ cuts)[:, None], targets - constraints @ null)[0]
        cold = null + shift * cuts
        if estimate.peaks:
            return highest(self.objective, constraints, targets, estimate.peaks, cold)
        if not np.isfinite(estimate.linear(constraints)).all():
            return self.objective.supremum(constraints, targets, [cold])
        if limit := estimate.limit:  # the same rows stay separated, so they stay at their limit
            constraints = np.vstack([constraints, limit.pinned[:, None] == np.arange(len(null))])
            targets, cold = np.append(targets, estimate.point[limit.pinned]), cold + limit.push
        return self.objective.supremum(
            constraints, targets, [estimate.point, cold], self.information
        )
