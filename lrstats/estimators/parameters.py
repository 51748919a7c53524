"""The coefficients that users see, and how they relate to terms and to the working parameters."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lrstats.estimators.basis import Basis
from lrstats.families.base import Family
from lrstats.formula.design import Design
from lrstats.formula.factors import Term
from lrstats.numerics.linalg import LinearMap, dense, independent
from lrstats.sample.sample import Tally


@dataclass(frozen=True, eq=False)
class Parameters:
    design: Design
    family: Family
    basis: Basis

    @cached_property
    def _in_design(self) -> Family:
        """`family` is for the working columns."""
        return self.family.for_columns(self.design)

    @cached_property
    def names(self) -> pd.Index:
        return self._in_design.names(self.design.names[self.family.absorbs_intercept :])

    @cached_property
    def labels(self) -> list[str]:
        """The names as text: "bus: age" where a name has two parts."""
        return [name if isinstance(name, str) else f"{name[0]}: {name[1]}" for name in self.names]

    @cached_property
    def report(self) -> LinearMap:
        """From the working parameters to the coefficients. An aliased one's row is zero."""
        return self.family.reported(self.basis.map)

    @cached_property
    def columns(self) -> np.ndarray:
        """The design's column of each coefficient. Cutpoints count as the intercept's."""
        skipped = self.family.absorbs_intercept
        return self._in_design.columns(self.design.width - skipped) + skipped

    @cached_property
    def equations(self) -> np.ndarray:
        """The one equation that each coefficient is in; -1 if it counts for them all."""
        return self._in_design.equation_of(self.design.width - self.family.absorbs_intercept)

    @cached_property
    def is_aliased(self) -> np.ndarray:
        gone = np.zeros(self.design.width, bool)
        gone[list(self.basis.relations)] = True
        return gone[self.columns]

    @cached_property
    def is_effect(self) -> np.ndarray:
        """Neither an intercept nor a cutpoint."""
        return np.asarray(self.columns >= self.design.has_intercept)

    def null(self, tally: Tally, offset: float = 0.0) -> np.ndarray:
        """Theta for the null model, given the mean offset."""
        totals = np.array(tally.class_totals) if self.design.has_intercept else None
        return self.family.start(len(self.basis.kept), totals, offset)

    def of_terms(self, terms: Iterable[Term]) -> np.ndarray:
        """The places of these terms' coefficients, aliased ones left out."""
        chosen = np.zeros(self.design.width, bool)
        for term in terms:
            chosen[term.start : term.stop] = True
        return np.flatnonzero(chosen[self.columns] & ~self.is_aliased)

    def rows(self, places: np.ndarray | list[int]) -> np.ndarray:
        """Some coefficients as linear functions of the working parameters."""
        return dense(self.report[places])

    def by_equation(self, differences: np.ndarray) -> np.ndarray:
        """Differences between rows of the design as linear functions: (equations, rows, theta)."""
        skipped = self.family.absorbs_intercept
        return np.array([differences[:, skipped:] @ self.report[each] for each in self.slopes])

    def in_every_equation(self, differences: np.ndarray) -> np.ndarray:
        """Independent linear functions, all zero just if independent differences are in each."""
        rows = np.vstack(list(self.by_equation(differences)))
        if not (self.family.unequal_terms and len(rows)):
            return rows
        weights = np.zeros((len(self.slopes), len(differences), len(self.columns)))
        for each, places in zip(weights, self.slopes, strict=True):
            each[:, places] = differences[:, self.family.absorbs_intercept :]
        return rows[independent(weights.reshape(len(rows), -1))]

    @cached_property
    def slopes(self) -> list[np.ndarray]:
        """For each equation with slopes of its own, the places of those in it."""
        is_slope, own = self.columns >= self.family.absorbs_intercept, self.equations
        count = max(own.max(initial=0) + 1, 1)
        return [np.flatnonzero(is_slope & ((own == k) | (own < 0))) for k in range(count)]

    def term_at(self, place: int) -> Term:
        return next(term for term in self.design.terms if self.columns[place] < term.stop)
