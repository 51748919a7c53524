"""What the solvers maximise, and the same confined to a plane."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from lrstats.numerics.linalg import LinearMap, sandwich


class Evaluation(NamedTuple):
    value: float  # the log-likelihood
    score: np.ndarray
    information: Any = None


class Objective(Protocol):
    @property
    def scales(self) -> np.ndarray:
        """How much one unit of each parameter typically moves a row's log-odds."""

    @property
    def information_is_costly(self) -> bool:
        """Whether several passes without the information are cheaper than one with it."""

    @property
    def information_is_exact(self) -> bool: ...

    def __call__(self, theta: np.ndarray, information: bool, /) -> Evaluation: ...


@dataclass(frozen=True, eq=False)
class Restricted:
    """An objective confined to theta = origin + plane @ free.

    It gives null models, likelihood-ratio tests, profiles and the finite part under separation.
    """

    whole: Objective
    origin: np.ndarray
    plane: LinearMap

    @cached_property
    def scales(self) -> np.ndarray:
        return np.asarray(np.sqrt((self.plane * self.plane).T @ self.whole.scales**2))

    @property
    def information_is_costly(self) -> bool:
        return self.whole.information_is_costly

    @property
    def information_is_exact(self) -> bool:
        return self.whole.information_is_exact

    def expand(self, free: np.ndarray) -> np.ndarray:
        return np.asarray(self.origin + self.plane @ free)

    def __call__(self, free: np.ndarray, information: bool) -> Evaluation:
        value, score, matrix = self.whole(self.expand(free), information)
        return Evaluation(
            value, self.plane.T @ score, None if matrix is None else sandwich(self.plane.T, matrix)
        )
