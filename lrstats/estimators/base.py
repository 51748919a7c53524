"""What an estimator must supply. It is refused everywhere until it lists what it offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from lrstats import limits
from lrstats.estimators.estimate import Estimate
from lrstats.estimators.parameters import Parameters
from lrstats.families.base import Family
from lrstats.families.total import Total
from lrstats.formula.specification import Specification
from lrstats.needs import EstimatorNeed
from lrstats.sample.grouping import Grouping
from lrstats.sample.roles import Roles
from lrstats.sample.sample import Sample
from lrstats.variance.equations import Equations, Observations


class Found(NamedTuple):
    sample: Sample  # with its batches in the working columns
    parameters: Parameters
    estimate: Estimate
    objective: Total


class Wording(NamedTuple):
    name: str  # completes "... is not defined for"
    method: str  # completes "Coefficients were estimated by"
    algorithm: str  # completes "5 iterations of"
    title: str = ""  # follows the family's
    qualifier: str = ""  # goes before "likelihood" and "cost"
    setting: str = ""  # where an effect holds, to open a sentence: "across the population"
    note: str = ""  # the same in full, under a table of effects


@dataclass(frozen=True)
class Estimator(ABC):
    """Its fields are named as its keywords."""

    kind: ClassVar[str]  # in saved files
    offers: ClassVar[frozenset[EstimatorNeed]] = frozenset()
    instead: ClassVar[Mapping[EstimatorNeed, str]] = {}  # advice, for what it does not offer
    most_coefficients: ClassVar[int] = limits.COEFFICIENTS
    intervals: ClassVar[str] = "wald"  # by default, or "profile"; p-values follow

    @abstractmethod
    def fit(self, sample: Sample, family: Family) -> Found: ...

    @abstractmethod
    def wording(self, aim: str) -> Wording:
        """`aim` names the family's likelihood."""

    def grouping(self, spec: Specification, roles: Roles) -> Grouping:
        """The columns whose groups it needs in each batch. Matched sets are always kept whole."""
        return Grouping()

    def equations(
        self, sample: Sample, family: Family, estimate: Estimate
    ) -> tuple[Observations, Equations]:
        """What the estimate solves, for its variance. By default, the family's own scores."""
        return Observations.of(sample), Equations.of(family, estimate.point, estimate.bread)

    def for_other_terms(self) -> Self:
        """Without whatever was given for one formula's coefficients."""
        return self
