"""A survey's errors by linearisation: the scatter of the units' totals within each stratum."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Level
from lrstats.errors import DataError, listed
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.sample.survey import grouped, stratum_keys, unit_keys
from lrstats.variance.base import Uncertainty, Variance
from lrstats.variance.equations import CHUNK_CELLS, Equations, Observations, UnitKeys
from lrstats.variance.sandwich import Scores, with_collapsed
from lrstats.variance.units import KeyedSums, census_of, counted, over_units, places_in


@dataclass(frozen=True)
class Linearised(Variance):
    kind = "survey"
    lonely: str = "raise"

    def covariance(self, observations: Observations, equations: Equations) -> Uncertainty:
        """Over strata: (1 - f) n/(n - 1) times the scatter of their n units, fitted or not.

        A lonely unit is measured from the grand mean, which is zero at the maximum.
        """
        survey, roles = observations.survey, observations.roles
        assert survey
        factors = survey.unsampled * survey.units / np.maximum(survey.units - 1, 1)
        cells = survey.units.sum() * (equations.size + equations.own_count)
        scatter = _at_once if roles.unit_columns and cells <= CHUNK_CELLS else _in_bounded_memory
        count, meat, strata, sums = scatter(observations, equations, factors)
        labels = [survey.lonely[key] for key in survey.strata[strata] if key in survey.lonely]
        self._check_lonely(labels, roles)
        if count <= len(strata):
            raise DataError(
                "The fitted rows lie in one sampling unit of each of their strata, which leaves no "
                "degrees of freedom for their variance. Widen subpop=, or merge strata."
            )
        centring = np.where(survey.units > 1, factors / survey.units, 0)
        meat = meat - (sums.T * centring[strata]) @ sums
        return Uncertainty(equations.mapped(equations.bread, meat), count - len(strata))

    def estimate(self, observations: Observations, equations: Equations) -> Uncertainty:
        found = self.covariance(observations, equations)
        return with_collapsed(found, observations, equations, _units(observations.roles))

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        parts = [f"strata {roles.strata}"] if roles.strata else []
        parts += [f"sampling units {listed(roles.cluster)}"] if roles.cluster else []
        parts += [f"finite population correction {roles.fpc}"] if roles.fpc else []
        parts += ["lonely units centred at the grand mean"] if self.lonely == "adjust" else []
        return "design-based, by linearisation" + (f" ({', '.join(parts)})" if parts else "")

    def _check_lonely(self, labels: list[Level], roles: Roles) -> None:
        if labels and self.lonely != "adjust":
            raise DataError(
                f"A stratum with only one sampling unit has no variance, and in {roles.strata} "
                f"that is so for {listed(map(repr, labels))}. Merge such strata with others, or "
                'pass lonely="adjust".'
            )


def _units(roles: Roles) -> list[UnitKeys]:
    return [lambda batch: unit_keys(batch.table, roles)] if roles.unit_columns else []


class _Scatter(NamedTuple):
    """Of the units and strata that have fitted rows."""

    units: int
    products: np.ndarray  # the sum of t t' over the units' totals, times their strata's factors
    strata: np.ndarray  # their places in the survey
    sums: np.ndarray  # their totals


def _at_once(observations: Observations, equations: Equations, factors: np.ndarray) -> _Scatter:
    """In one pass, which holds every unit's total."""
    batches, roles, survey, _ = observations
    assert survey

    def totals(batch: Batch) -> KeyedSums:
        codes, keys, examples = grouped(unit_keys(batch.table, roles))
        chunks = equations.scored_chunks(batch)
        sums = sum(x.group_sums(codes[rows], len(keys), part.weights) for rows, part, x in chunks)
        homes = places_in(survey.strata, stratum_keys(batch.table, roles)[examples])
        # The last two columns add up over the batches too, and their ratio stays the stratum.
        return KeyedSums.of(keys, np.column_stack([sums, homes, np.ones(len(keys))]))

    found = batches.reduce(totals).merged()[1]
    sums, homes = found[:, :-2], (found[:, -2] / found[:, -1]).astype(np.intp)
    codes, strata = pd.factorize(homes)
    by_stratum = Matrix.of(sums.T).group_sums(codes, len(strata))
    return _Scatter(len(sums), (sums.T * factors[homes]) @ sums, strata, by_stratum)


def _in_bounded_memory(
    observations: Observations, equations: Equations, factors: np.ndarray
) -> _Scatter:
    batches, roles, survey, count = observations
    assert survey
    units = _units(roles)

    def homes(batch: Batch) -> np.ndarray:
        return places_in(survey.strata, stratum_keys(batch.table, roles))

    scores = Scores(equations, lambda batch: factors.take(homes(batch)))

    def first_pass(batch: Batch) -> tuple[KeyedSums, KeyedSums | np.ndarray]:
        by_stratum, places = KeyedSums(), homes(batch)
        for rows, part, x in equations.scored_chunks(batch):
            codes, strata = pd.factorize(places[rows])
            by_stratum += KeyedSums.of(strata, x.group_sums(codes, len(strata), part.weights))
        return by_stratum, counted(units[0], batch) if units else scores.of_rows(batch)

    by_stratum, products = batches.reduce(first_pass)
    if isinstance(products, KeyedSums):
        census = census_of(products)
        count, products = len(census.keys), over_units(observations, units[0], census, scores)
    return _Scatter(count, products, *by_stratum.merged())
