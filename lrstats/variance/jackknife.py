"""The linearised jackknife, HC3: the sum of d d' over the moves d without each unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lrstats.engine.parts import add
from lrstats.errors import DataError, listed
from lrstats.numerics.linalg import sandwich
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.variance.base import Uncertainty, Variance
from lrstats.variance.equations import Equations, Observations, UnitKeys, keys_of
from lrstats.variance.moves import LeavingOut, beside_identity
from lrstats.variance.units import Census, census_of, counted, over_units

SIGNS = (1, 1, -1)  # two-way clusters: the sum for each, less that of their intersection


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
    information = equations.information
    assert information

    def first_look(batch: Batch) -> tuple[Any, ...]:
        return information(batch), *(counted(key, batch) for key in units)

    exact, *counts = observations.batches.reduce(first_look)
    what, censuses = LeavingOut.of(equations, exact), list(map(census_of, counts))
    if units:
        found = [
            over_units(observations, *each, what) for each in zip(units, censuses, strict=True)
        ]
    else:
        found = [observations.batches.reduce(lambda b: what.of_rows(b, 0.5 if halved else 1.0))]
    products = np.tensordot(SIGNS[: len(found)], [each.products for each in found], 1)
    matrix = sandwich(beside_identity(what.root.T, equations.own_count), products)
    lost = None
    for each in found:
        lost = add(lost, each.collapsed)
    collapsed = None if lost is None else (sandwich(what.root.T, lost), equations.bread)
    clusters = cluster_counts(observations.roles, censuses)
    return Uncertainty(
        symmetric(matrix), min(clusters) - 1 if clusters else None, clusters, collapsed
    )


def groupings(roles: Roles) -> list[UnitKeys]:
    names = roles.unit_columns
    return [*map(keys_of, names), *([keys_of(*names)] if len(names) > 1 else [])]


def cluster_counts(roles: Roles, censuses: Sequence[Census]) -> tuple[int, ...]:
    counts = tuple(census.units for census in censuses[: len(roles.cluster)])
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
    return f"robust ({name})" + (", for the sampling weights" if roles.sampling_weights else "")


def symmetric(matrix: np.ndarray) -> np.ndarray:
    return (matrix + matrix.T) / 2
