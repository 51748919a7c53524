"""A survey's errors by linearisation: the scatter of the units' totals within each stratum."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.errors import DataError, listed
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.sample.survey import stratum_keys, unit_keys
from lrstats.variance.base import Uncertainty, Variance
from lrstats.variance.equations import Equations, Observations, UnitKeys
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
        batches, roles, survey, count = observations
        assert survey
        factors = survey.unsampled * survey.units / np.maximum(survey.units - 1, 1)
        units = _units(roles)

        def factor(batch: Batch) -> np.ndarray:
            return factors.take(places_in(survey.strata, stratum_keys(batch.table, roles)))

        scores = Scores(equations, factor)

        def first_pass(batch: Batch) -> tuple[KeyedSums, KeyedSums | np.ndarray]:
            by_stratum = _totals(equations, batch, stratum_keys(batch.table, roles))
            return by_stratum, counted(units[0], batch) if units else scores.of_rows(batch)

        by_stratum, meat = batches.reduce(first_pass)
        strata, sums = by_stratum.merged()
        self._check_lonely([survey.lonely[key] for key in strata if key in survey.lonely], roles)
        if isinstance(meat, KeyedSums):
            census = census_of(meat)
            count, meat = len(census.keys), over_units(observations, units[0], census, scores)
        if count <= len(strata):
            raise DataError(
                "The fitted rows lie in one sampling unit of each of their strata, which leaves no "
                "degrees of freedom for their variance. Widen subpop=, or merge strata."
            )
        centring = np.where(survey.units > 1, factors / survey.units, 0)
        meat = meat - (sums.T * centring[places_in(survey.strata, strata)]) @ sums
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

    def _check_lonely(self, labels: list[object], roles: Roles) -> None:
        if labels and self.lonely != "adjust":
            raise DataError(
                f"A stratum with only one sampling unit has no variance, and in {roles.strata} "
                f"that is so for {listed(map(repr, labels))}. Merge such strata with others, or "
                'pass lonely="adjust".'
            )


def _units(roles: Roles) -> list[UnitKeys]:
    return [lambda batch: unit_keys(batch.table, roles)] if roles.unit_columns else []


def _totals(equations: Equations, batch: Batch, key: np.ndarray) -> KeyedSums:
    found = KeyedSums()
    for rows, part, scores in equations.scored_chunks(batch):
        codes, keys = pd.factorize(key[rows])
        found += KeyedSums.of(keys, scores.group_sums(codes, len(keys), part.weights))
    return found
