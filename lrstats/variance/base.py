"""What a kind of standard error must supply, and the plain kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lrstats.estimators.base import Found
from lrstats.needs import EstimatorNeed
from lrstats.sample.roles import Roles


@dataclass(frozen=True, eq=False)
class Uncertainty:
    matrix: np.ndarray  # the covariance of the working parameters
    df: int | None = None  # for t and F, in place of z and chi-square
    clusters: tuple[int, ...] = ()  # how many, for each column of cluster=

    def errors(self, variances: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Of any quantities, from their `variances` as a function of a covariance matrix."""
        found = variances(self.matrix)
        return np.sqrt(np.where(found >= 0, found, np.nan))


@dataclass(frozen=True)
class Variance(ABC):
    kind: ClassVar[str]  # in saved files
    is_robust: ClassVar[bool] = True

    @abstractmethod
    def estimate(self, found: Found) -> Uncertainty: ...

    @abstractmethod
    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        """Completes "Standard errors are ..."."""

    def withdraws(self, roles: Roles) -> set[EstimatorNeed]:
        lost: set[EstimatorNeed] = {"likelihood"} if self.is_robust else set()
        if roles.sampling_weights or roles.is_survey:
            lost |= {"criteria", "independence"}
        return lost | {"independence"} if roles.cluster else lost


@dataclass(frozen=True)
class Information(Variance):
    kind, is_robust = "model", False

    def estimate(self, found: Found) -> Uncertainty:
        return Uncertainty(found.estimate.bread)

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        return "model-based"
