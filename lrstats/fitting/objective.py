"""What the solvers maximise: a likelihood summed over batches, and wrappers around that."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.linalg import LinearMap, sandwich
from lrstats.models.base import Evaluation, Likelihood
from lrstats.sample.batch import Batch


class Objective(Protocol):
    @property
    def units(self) -> np.ndarray:
        """How much one unit of each parameter typically moves a row's log-odds."""

    @property
    def information_is_costly(self) -> bool:
        """Whether several passes without the information are cheaper than one with it."""

    @property
    def information_is_exact(self) -> bool: ...

    def __call__(self, theta: np.ndarray, information: bool, /) -> Evaluation: ...


@dataclass(frozen=True, eq=False)
class Total:
    likelihood: Likelihood
    batches: Parts[Batch]
    units: np.ndarray
    information_is_costly: bool = False
    information_is_exact = True

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        likelihood = self.likelihood
        return self.batches.reduce(lambda batch: likelihood.evaluate(batch, theta, information))

    def on(self, batches: Parts[Batch]) -> "Total":
        return replace(self, batches=batches)


@dataclass(frozen=True, eq=False)
class Restricted:
    """An objective on the plane theta = origin + basis @ free.

    It gives null models, likelihood-ratio tests, profiles and the finite part under separation.
    """

    whole: Objective
    origin: np.ndarray
    basis: LinearMap

    @cached_property
    def units(self) -> np.ndarray:
        return np.asarray(np.sqrt((self.basis * self.basis).T @ self.whole.units**2))

    @property
    def information_is_costly(self) -> bool:
        return self.whole.information_is_costly

    @property
    def information_is_exact(self) -> bool:
        return self.whole.information_is_exact

    def expand(self, free: np.ndarray) -> np.ndarray:
        return np.asarray(self.origin + self.basis @ free)

    def __call__(self, free: np.ndarray, information: bool) -> Evaluation:
        value, score, matrix = self.whole(self.expand(free), information)
        return Evaluation(
            value, self.basis.T @ score, None if matrix is None else sandwich(self.basis.T, matrix)
        )
