"""How far random effects spread each row's eta, and probabilities averaged over that spread.

However many effects a row has, their sum is one normal variable, s v. So one even grid in v serves,
and on it L's parameters act as coefficients of the columns v ds/dL.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lrstats.data.columns import Table
from lrstats.effects.expressions import Expressions, reading
from lrstats.errors import LrstatsError, listed
from lrstats.estimators.mixed.components import Components
from lrstats.estimators.mixed.structure import RandomStructure
from lrstats.families.base import Change, Family
from lrstats.families.links import LOGIT
from lrstats.formula.design import Design
from lrstats.inference.random_effects import components_of
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix

_REACH = 8.0  # deviations
_STEP, _STEP_IN_ETA = 0.6, 0.9  # of the grid, which then errs by about 1e-9
_WIDEST = 500.0  # spread that the grid still follows


@dataclass(frozen=True, eq=False)
class Spread:
    designs: list[Design]  # of Z
    found: Components
    family: Family

    @classmethod
    def of(cls, model: Model, stand_ins: Expressions | None = None) -> "Spread":
        terms = RandomStructure(model.design.random).terms
        designs = [reading(term.design, stand_ins or {}) for term in terms]
        return cls(designs, components_of(model, "random="), model.family)

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for design in self.designs for name in design.inputs))

    def z(self, table: Table, unseen_is_missing: bool = False) -> np.ndarray:
        """(effects, rows), NaN where a value is missing."""
        if lacking := [name for name in self.inputs if name not in table.columns]:
            raise LrstatsError(
                f"This needs the fitted rows' {listed(lacking)}. Fit the data again."
            )
        parts = []
        for design in self.designs:
            design.check_dates(table)
            values, missing = design.values(table, unseen_is_missing), np.zeros(len(table), bool)
            for name in (name for name, factor in design.factors.items() if factor.levels):
                missing |= values[name] < 0
                values[name] = np.maximum(values[name], 0)
            parts.append(np.where(missing, np.nan, design.matrix(values, len(table)).toarray()))
        return np.vstack(parts)

    def slopes(self, table: Table, variable: str, step: float) -> np.ndarray:
        """Of Z in a variable."""
        parts = []
        for design in self.designs:
            parts.append(np.zeros((design.width, len(table))))
            for factor in design.factors_with(variable):
                part = design.only(term for term in design.terms if factor.name in term.factors)
                parts[-1] += part.slope_matrix(factor.name, variable, step, table).toarray()
        return np.vstack(parts)

    def deviations(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's, and its gradient in L's parameters: (parameters, rows)."""
        (rows, columns), whitened = self.found.entries, self.found.whitening @ z
        parts = self.found.root.T @ whitened
        deviations = np.linalg.norm(parts, axis=0)
        return deviations, whitened[rows] * parts[columns] * _reciprocal(deviations)

    def nodes(self, deviations: np.ndarray) -> Iterator[tuple[float, float]]:
        widest = min(np.fmax.reduce(deviations, initial=0.0), _WIDEST)
        widest *= np.sqrt(LOGIT.variance / self.family.link.variance)
        step = _STEP_IN_ETA / max(widest, _STEP_IN_ETA / _STEP)
        nodes = step * np.arange(-(count := int(_REACH / step)), count + 1)
        weights = np.exp(nodes**2 / -2)
        return zip(nodes, weights / weights.sum(), strict=True)

    def sums(
        self,
        x: Matrix,
        z: np.ndarray,
        eta: np.ndarray,
        weights: np.ndarray,
        change: Change | None,
        z_slopes: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `Family.sums`, with gradients that end in L's parameters."""
        sign, (deviations, gradients) = self.family.offset_sign, self.deviations(z)
        if change and z_slopes is not None:
            rises, rise_gradients = self._rises(z, z_slopes, deviations, gradients)
        totals: list[np.ndarray] = []
        for node, weight in self.nodes(deviations):
            at_node = change and Change(
                beside(change.x, node * rise_gradients), change.eta + sign * node * rises
            )
            wide, moved = beside(x, node * gradients), eta + sign * node * deviations
            found = self.family.sums(wide, moved, weight * weights, at_node)
            totals = [a + b for a, b in zip(totals, found, strict=True)] if totals else list(found)
        values, gradient = totals
        slopes, own, cuts = np.split(gradient, [x.width, x.width + len(gradients)], axis=1)
        return values, np.hstack([slopes, cuts, own])

    def _rises(
        self, z: np.ndarray, z_slopes: np.ndarray, deviations: np.ndarray, gradients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The deviations' slopes in a variable, and those slopes' gradients."""
        (rows, columns), whitening, root = self.found.entries, self.found.whitening, self.found.root
        level, slope, reciprocal = whitening @ z, whitening @ z_slopes, _reciprocal(deviations)
        parts, part_slopes = root.T @ level, root.T @ slope
        rises = (parts * part_slopes).sum(axis=0) * reciprocal
        both = level[rows] * part_slopes[columns] + slope[rows] * parts[columns]
        return rises, (both - rises * gradients) * reciprocal


def beside(x: Matrix, columns: np.ndarray) -> Matrix:
    width = x.width + len(columns)
    return x.shifted(0, width) + Matrix.of(columns).shifted(x.width, width)


def _reciprocal(deviations: np.ndarray) -> np.ndarray:
    """An average is even in the deviation, so at 0 it has no slope in it."""
    return np.asarray(1 / np.where(deviations > 0, deviations, np.inf))
