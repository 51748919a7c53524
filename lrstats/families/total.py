"""A family's likelihood summed over the batches, and the one cheap refit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lrstats.engine.parts import Parts
from lrstats.families.base import Family
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.newton import TOLERANCE, Ascent, newton
from lrstats.numerics.objective import Evaluation
from lrstats.numerics.restriction import Supremum, supremum
from lrstats.sample.batch import Batch

_REFIT_ITERATIONS = 50  # only separation takes more


@dataclass(frozen=True, eq=False)
class Total:
    family: Family
    batches: Parts[Batch]
    scales: np.ndarray
    information_is_costly: bool = False
    information_is_exact = True

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        """The information may be `Bordered`."""
        family = self.family
        return self.batches.reduce(
            lambda batch: family.evaluate_compactly(batch, theta, information)
        )

    def on(self, batches: Parts[Batch]) -> Self:
        return replace(self, batches=batches)

    def supremum(
        self,
        constraints: np.ndarray,
        targets: np.ndarray,
        starts: Iterable[np.ndarray],
        information: np.ndarray | None = None,
    ) -> Supremum:
        return supremum(self, constraints, targets, starts, information)

    def refit(
        self, start: np.ndarray, guess: Cholesky | None = None, tol: float = TOLERANCE
    ) -> Ascent | None:
        """The maximum near `start`, with none of a full fit's checks. None if it has none."""
        ascent = newton(self, start, guess, tol, _REFIT_ITERATIONS, patience=None)
        return ascent if ascent.status == "converged" else None
