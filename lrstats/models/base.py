"""What a model must supply. Everything else in the package is written against this."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Labels, Level
from lrstats.linalg import LinearMap
from lrstats.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.options import Options
from lrstats.sample.outcome import Totals

TIE = 1e-9  # a push along a direction of separation that is smaller than this is none

# What a model is, for `Model.require`. A statistic that names a trait may rely on all of it.
Trait = Literal[
    "binary",  # independent events on the logistic curve; another link must not claim it
    "odds",  # the coefficients are log-odds
    "ordered",  # the classes have an order
    "probabilities",  # a row's own risk is known, as it is not in matched sets
]


class Evaluation(NamedTuple):
    value: float  # the log-likelihood
    score: np.ndarray
    information: Any = None


class Change(NamedTuple):
    """The derivative, with respect to a variable, of the matrix and of the log-odds."""

    x: Matrix
    log_odds: np.ndarray


@dataclass(frozen=True)
class Likelihood(ABC):
    """Stateless. `theta` has a parameter for each entry of `columns(x.width)`.

    Log-odds have the shape (equations, rows) and probabilities (classes, rows).
    """

    classes: tuple[Level, ...]

    title: ClassVar[str]
    keywords: ClassVar[frozenset[str]]  # of those that only some models take
    traits: ClassVar[frozenset[Trait]]
    absorbs_intercept: ClassVar[bool] = False  # cutpoints or sets stand in for it
    has_one_prediction: ClassVar[bool] = False  # and not one for each class
    has_effects_by_class: ClassVar[bool] = False  # a set of coefficients for each but the first
    offset_sign: ClassVar[float] = 1.0

    @staticmethod
    @abstractmethod
    def class_rule(name: str, labels: Labels, totals: Totals, options: Options, /) -> list[Level]:
        """The outcome's classes, in the model's order."""

    # Parameters

    def columns(self, width: int) -> np.ndarray:
        """For each parameter, the column that it multiplies; -1 for a cutpoint."""
        return np.arange(width)

    def names(self, columns: Sequence[str]) -> pd.Index:
        return pd.Index(columns, dtype=object)

    def reported(self, basis: LinearMap) -> LinearMap:
        """The map to the parameters that users see, from the same map for the columns."""
        return basis[1:] if self.absorbs_intercept else basis

    def start(self, width: int, shares: np.ndarray | None, offset: float) -> np.ndarray:
        """The null model, from the classes' shares (None with no intercept) and the mean offset."""
        theta = np.zeros((len(self.classes) - 1, width))
        if shares is not None:
            theta[:, 0] = np.log(shares[1:] / shares[0]) - offset
        return theta.ravel()

    def null_value(self, totals: np.ndarray, intercept: bool) -> float | None:
        """The null model's log-likelihood without offsets, if it has a closed form."""
        shares = totals if intercept else np.ones(len(totals))
        return float(totals @ np.log(shares / shares.sum()))

    # Fitting

    @abstractmethod
    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation: ...

    @abstractmethod
    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        """The score of one copy of each row, without its weight."""

    @abstractmethod
    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        """Rows a for which the likelihood rises with a'theta. Separation is every a'd >= 0."""

    # Predicting

    def equations(self, x: Matrix) -> list[Matrix]:
        """For each log-odds that the model has, its rows in terms of all the parameters."""
        return [x]

    def equation_names(self) -> list[Level]:
        return list(self.classes[1:])

    def log_odds(self, x: Matrix, theta: np.ndarray) -> np.ndarray:
        return x.dot(theta)[None]

    def at_limit(self, log_odds: np.ndarray, pushes: Iterable[np.ndarray]) -> np.ndarray:
        """What `probabilities` needs for the limit under separation. See `limit_of`."""
        return limit_of(log_odds, pushes)

    def probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def gradients(self, x: Matrix, log_odds: np.ndarray) -> Iterator[Matrix]:
        """For each class, the gradient of each row's probability."""
        raise NotImplementedError

    def class_log_odds(
        self, x: Matrix, log_odds: np.ndarray, covariance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds of each reported class against all the others, and their errors."""
        p = self.probabilities(log_odds)
        errors = np.sqrt([each.quadratic(covariance) for each in self.gradients(x, log_odds)])
        is_sure = p > 0.9  # 1 - p would round to 0 in the end, while the others' sum does not
        rest = np.where(is_sure, p.sum(axis=0, where=~is_sure), 1 - p)
        return np.log(p / rest), errors / (p * rest)

    def sums(
        self, x: Matrix, log_odds: np.ndarray, weights: np.ndarray, change: Change | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each class's weighted sum of probabilities, or of their slopes, and its gradient."""
        raise NotImplementedError

    @property
    def reported_classes(self) -> slice:
        """The classes whose probabilities users want."""
        return slice(1, 2) if self.has_one_prediction else slice(None)


def limit_of(values: np.ndarray, pushes: Iterable[np.ndarray]) -> np.ndarray:
    """Where values end as the parameters run off along any mix of the directions of separation.

    `pushes` has the values' change along each direction. If those disagree in sign, NaN.
    """
    up = down = np.zeros(values.shape, bool)
    for push in pushes:
        up, down = up | (push > TIE), down | (push < -TIE)
    return np.select([up & down | np.isnan(values), up, down], [np.nan, np.inf, -np.inf], values)
