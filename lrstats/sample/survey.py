"""A survey's design: how many sampling units each stratum has, fitted or not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table, any_missing
from lrstats.data.labels import as_labels, joint_keys, keys
from lrstats.engine.parts import Parts
from lrstats.errors import DataError
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights


@dataclass(frozen=True, eq=False)
class Survey:
    strata: pd.Index  # of keys
    units: np.ndarray  # in each stratum
    lonely: dict[int, Level]  # the labels of the strata that have one unit, by key


def stratum_keys(table: Table, roles: Roles) -> np.ndarray:
    if roles.strata is None:
        return np.zeros(len(table), np.int64)
    return keys(table.columns[roles.strata], roles.strata)


def unit_keys(table: Table, roles: Roles) -> np.ndarray:
    """A unit's number is read within its stratum."""
    (name,) = roles.unit_columns
    return joint_keys(stratum_keys(table, roles), keys(table.columns[name], name))


def survey_of(tables: Parts[Table], roles: Roles) -> Survey:
    def units(table: Table) -> pd.DataFrame:
        """A row for each unit; or, where rows are the units, for each stratum."""
        names = filter(None, (roles.strata, roles.sampling_weights, *roles.unit_columns))
        placed = ~any_missing(table.columns[name] for name in names)
        counts = RowWeights.of(table, roles).counts
        counts = np.ones(len(table)) if counts is None else counts
        rows = np.flatnonzero(placed & (counts > 0))
        table, counts = table.take(rows), counts[rows]
        stratum = stratum_keys(table, roles)
        codes, unit = pd.factorize(unit_keys(table, roles) if roles.unit_columns else stratum)
        example = np.zeros(len(unit), np.intp)
        example[codes] = np.arange(len(codes))
        label = None
        if roles.strata:
            labels = as_labels(table.columns[roles.strata].take(example))
            label = labels.spread(labels.levels, None, object)
        count = 1.0 if roles.unit_columns else np.bincount(codes, counts, len(unit))
        return pd.DataFrame(
            {"unit": unit, "stratum": stratum[example], "label": label, "count": count}
        )

    found = pd.concat(tables.collect(units))
    found = found.drop_duplicates("unit") if roles.unit_columns else found
    counts = found.groupby("stratum")["count"].sum()
    lonely = found[found["stratum"].isin(counts.index[counts == 1])]
    survey = Survey(
        counts.index, counts.to_numpy(), dict(zip(lonely["stratum"], lonely["label"], strict=True))
    )
    if counts.max() < 2:
        raise DataError(
            "No stratum has more than one sampling unit, so there is no variance to estimate. "
            "Check that strata= and cluster= are not swapped."
        )
    return survey
