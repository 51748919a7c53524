"""The linearised jackknife, HC3: the sum of d d' over the moves d without each unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lrstats.engine.parts import add, fold
from lrstats.errors import DataError, listed
from lrstats.numerics.cholesky import inverse_within
from lrstats.numerics.linalg import sandwich
from lrstats.sample.roles import Roles
from lrstats.variance.base import Uncertainty, Variance
from lrstats.variance.equations import Equations, Observations, UnitKeys, keys_of
from lrstats.variance.moves import LeavingOut, Moves
from lrstats.variance.shortcuts import by_series
from lrstats.variance.step import NewtonStep
from lrstats.variance.units import Census, over_units, take_census

SIGNS = (1, 1, -1)  # two-way clusters: the sum for each, less that of their intersection
_MOST, _ALL = 0.99, 1 - 1e-7  # of the information in a direction


@dataclass(frozen=True)
class Jackknife(Variance):
    kind = "jackknife"
    cov_type: str = "HC3"  # or, for the rows of a binary model, "HC2"

    def covariance(self, observations: Observations, equations: Equations) -> Uncertainty:
        roles = observations.roles
        return leaving_out(observations, equations, groupings(roles), self.cov_type == "HC2")

    def wording(self, roles: Roles, uncertainty: Uncertainty) -> str:
        name = "the linearised jackknife, HC3" if self.cov_type == "HC3" else "sandwich, HC2"
        return robust_wording(name, roles, uncertainty)


def leaving_out(
    observations: Observations,
    equations: Equations,
    units: Sequence[UnitKeys],
    halved: bool = False,
) -> Uncertainty:
    """With no `units`, each copy of a row is one."""
    assert equations.information
    batches, power = observations.batches, 0.5 if halved else 1.0
    censuses = take_census(observations, units)
    clusters = cluster_counts(observations.roles, censuses)
    df = min(clusters) - 1 if clusters else None
    if len(units) == 1:
        quick = by_series(observations, equations, units[0], censuses[0].keys)
        if quick is not None:
            return Uncertainty(quick, df, clusters)

    def moved(step: NewtonStep) -> list[Moves]:
        what = LeavingOut(equations, step)
        if not units:
            return [batches.reduce(lambda batch: what.of_rows(batch, power))]
        return [over_units(observations, *e, what) for e in zip(units, censuses, strict=True)]

    # The solver's information is from one small step earlier: too rough to tell most from all.
    step = NewtonStep.of(inverse_within(equations.bread, equations.free), equations.free, _MOST)
    found = moved(step)
    if any(each.collapsed is not None for each in found):
        step = NewtonStep.of(batches.reduce(equations.information), equations.free, _ALL)
        found = moved(step)
    products = np.tensordot(SIGNS[: len(found)], [each.products for each in found], 1)
    lost = fold((each.collapsed for each in found), add)
    collapsed = None if lost is None else (sandwich(step.root.T, lost), equations.bread)
    return Uncertainty(equations.mapped(step.root.T, products), df, clusters, collapsed)


def groupings(roles: Roles) -> list[UnitKeys]:
    names = roles.unit_columns
    return [*map(keys_of, names), *([keys_of(*names)] if len(names) > 1 else [])]


def cluster_counts(roles: Roles, censuses: Sequence[Census]) -> tuple[int, ...]:
    counts = tuple(len(census.keys) for census in censuses[: len(roles.cluster)])
    if 1 in counts:
        raise DataError(
            f"Every row used is in one cluster of {roles.cluster[counts.index(1)]}, so there is no "
            "variance between clusters to estimate. Leave it out of cluster=."
        )
    return counts


def robust_wording(name: str, roles: Roles, uncertainty: Uncertainty) -> str:
    if roles.cluster:
        counts = listed(f"{count:,}" for count in uncertainty.clusters)
        return f"robust to clustering by {listed(roles.cluster)} ({counts} clusters; {name})"
    weights = ", allowing for the sampling weights" if roles.sampling_weights else ""
    return f"robust{weights} ({name})"
