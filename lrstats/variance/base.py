"""What a kind of standard error must supply, and the plain kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from lrstats.needs import EstimatorNeed
from lrstats.numerics.linalg import LinearMap, quadratic_forms
from lrstats.sample.roles import Roles
from lrstats.variance.equations import Equations, Observations

_ROUNDING = 1e-8


def variances_of(rows: LinearMap) -> Callable[[np.ndarray], np.ndarray]:
    """Of linear functions of the parameters, as a function of a covariance matrix."""
    return lambda covariance: quadratic_forms(rows, covariance)


class Replicated(NamedTuple):
    """Some estimates under each of a survey's replicate weights."""

    moves: np.ndarray  # (replicates, estimates), from those of the full sample
    scales: np.ndarray

    def uncertainty(self) -> "Uncertainty":
        matrix = (self.moves.T * self.scales) @ self.moves
        return Uncertainty(matrix, len(self.scales) - 1, replicated=self)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    matrix: np.ndarray  # the covariance of the working parameters, then of any further totals
    df: int | None = None  # for t and F, in place of z and chi-square
    clusters: tuple[int, ...] = ()  # how many, for each column of cluster=
    # The model-based covariance: in the directions that one unit alone determines, and in all.
    collapsed: tuple[np.ndarray, np.ndarray] | None = None
    is_hotelling: bool = True  # format 1 of saved models has F = W/q on `df`
    replicated: Replicated | None = None  # a saved model has none

    def errors(self, variances: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Of any quantities, from their `variances` as a function of a covariance matrix."""
        found = variances(self.matrix)
        if self.collapsed is not None:
            found = np.where(self.rests_on_one_unit(variances), np.nan, found)
        with np.errstate(invalid="ignore"):  # a variance that rounding made negative has no root
            return np.sqrt(found)

    def rests_on_one_unit(
        self, variances: Callable[[np.ndarray], np.ndarray], share: float = _ROUNDING
    ) -> np.ndarray | np.bool_:
        """Whether more than this share of a variance is one that the units say nothing about."""
        if self.collapsed is None:
            return np.False_
        lost, whole = map(variances, self.collapsed)
        return lost > share * whole


@dataclass(frozen=True)
class Variance(ABC):
    """Its fields are named as its keywords."""

    kind: ClassVar[str]  # in saved files
    is_robust: ClassVar[bool] = True

    @abstractmethod
    def covariance(self, observations: Observations, equations: Equations) -> Uncertainty:
        """It need not look for directions that collapse."""

    @abstractmethod
    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        """Completes "Standard errors are ..."."""

    def estimate(self, observations: Observations, equations: Equations) -> Uncertainty:
        return self.covariance(observations, equations)

    def withdraws(self, roles: Roles) -> set[EstimatorNeed]:
        lost: set[EstimatorNeed] = {"likelihood"} if self.is_robust else set()
        if roles.sampling_weights or roles.is_survey:
            lost |= {"criteria", "independence"}
        return lost | {"independence"} if roles.cluster else lost


@dataclass(frozen=True)
class Information(Variance):
    kind, is_robust = "model", False

    def covariance(self, observations: Observations, equations: Equations) -> Uncertainty:
        return Uncertainty(equations.bread)

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        return "model-based"
