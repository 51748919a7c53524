"""The sandwich, HC0 and HC1: the scatter of the units' total scores, between two breads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lrstats.engine.parts import add, fold
from lrstats.errors import DataError
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.variance.base import Uncertainty, Variance
from lrstats.variance.equations import Equations, Observations, UnitKeys, squared_weights
from lrstats.variance.jackknife import SIGNS, cluster_counts, groupings, leaving_out, robust_wording
from lrstats.variance.shortcuts import none_can_collapse
from lrstats.variance.units import KeyedSums, SomeUnits, over_units, take_census

RowFactor = Callable[[Batch], np.ndarray]
CORRECTED = "HC0 times n/(n - 1)"  # the default for shares


@dataclass(frozen=True)
class Sandwich(Variance):
    kind = "sandwich"
    cov_type: str = "HC0"

    def covariance(self, observations: Observations, equations: Equations) -> Uncertainty:
        roles, scores, units = observations.roles, Scores(equations), groupings(observations.roles)
        censuses = take_census(observations, units)
        clusters = cluster_counts(roles, censuses)
        if units:
            pairs = zip(units, censuses, strict=True)
            meats = [over_units(observations, key, census, scores) for key, census in pairs]
            sizes = [len(census.keys) for census in censuses]
        else:
            meats, sizes = [observations.batches.reduce(scores.of_rows)], [observations.nobs]
        is_corrected = clusters or roles.sampling_weights or self.cov_type == CORRECTED
        lost = 1 if is_corrected else 0  # degrees of freedom
        if self.cov_type == "HC1":
            lost = equations.size
        if min(sizes) <= lost:
            raise DataError("Robust errors need more rows than coefficients. Use fewer terms.")
        terms = zip(SIGNS, meats, sizes, strict=False)
        meat = np.sum([sign * each * size / (size - lost) for sign, each, size in terms], axis=0)
        return Uncertainty(equations.mapped(equations.bread, meat), None, clusters)

    def estimate(self, observations: Observations, equations: Equations) -> Uncertainty:
        found = self.covariance(observations, equations)
        return with_collapsed(found, observations, equations, groupings(observations.roles)[:2])

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        return robust_wording(f"sandwich, {self.cov_type}", roles, uncertainty)


@dataclass(frozen=True, eq=False)
class Scores:
    """The sum of t t' over the units' total scores t, each perhaps times a `factor`."""

    equations: Equations
    factor: RowFactor | None = None

    @property
    def cells_per_row(self) -> int:
        return self.equations.size + self.equations.own_count

    def cells(self, rows: np.ndarray, batches: np.ndarray) -> np.ndarray:
        return np.full(len(rows), 3 * self.cells_per_row)

    def sharer(self, batch: Batch) -> Callable[[SomeUnits], KeyedSums]:
        equations = self.equations
        own = equations.own(batch) if equations.own else None
        weights = batch.weighted(np.sqrt(self.factor(batch))) if self.factor else batch.weights

        def share(units: SomeUnits) -> KeyedSums:
            scores = equations.with_own(equations.scores(batch.take(units.rows)), own, units.rows)
            some = None if weights is None else weights[units.rows]
            return KeyedSums.of(units.keys, scores.group_sums(units.codes, len(units.keys), some))

        return share

    def finish(self, shares: KeyedSums) -> np.ndarray:
        totals = shares.merged()[1]
        return totals.T @ totals

    def of_rows(self, batch: Batch) -> np.ndarray:
        """Where each copy of a row is a unit."""
        weights = squared_weights(batch)
        weights = weights * self.factor(batch) if self.factor else weights
        chunks = self.equations.scored_chunks(batch)
        return fold((scores.gram(weights[rows]) for rows, _, scores in chunks), add)


def with_collapsed(
    found: Uncertainty, observations: Observations, equations: Equations, units: Sequence[UnitKeys]
) -> Uncertainty:
    if none_can_collapse(observations, equations, units):
        return found
    return replace(found, collapsed=leaving_out(observations, equations, units).collapsed)
