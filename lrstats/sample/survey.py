"""A survey's design: how many sampling units each stratum has, fitted or not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table, any_missing
from lrstats.data.labels import as_labels, joint_keys, keys
from lrstats.data.readers import Reader
from lrstats.engine.parts import Parts
from lrstats.errors import DataError
from lrstats.formula.functions import numeric
from lrstats.formula.interpreter import blaming
from lrstats.sample.replicates import check_replicates
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights


@dataclass(frozen=True, eq=False)
class Survey:
    strata: pd.Index  # of keys
    units: np.ndarray  # in each stratum
    unsampled: np.ndarray  # the fraction of each stratum's population; 1 without fpc=
    lonely: dict[int, Level]  # the labels of the strata that have one unit of several, by key


def stratum_keys(table: Table, roles: Roles) -> np.ndarray:
    if roles.strata is None:
        return np.zeros(len(table), np.int64)
    return keys(table.columns[roles.strata], roles.strata)


def unit_keys(table: Table, roles: Roles) -> np.ndarray:
    """A unit's number is read within its stratum."""
    (name,) = roles.unit_columns
    return joint_keys(stratum_keys(table, roles), keys(table.columns[name], name))


def survey_of(tables: Parts[Table], roles: Roles, reader: Reader) -> Survey | None:
    """None with replicate weights, which need only be checked."""
    if roles.replicate_weights:
        check_replicates(tables, roles, reader)
        return None

    def units(table: Table) -> pd.DataFrame:
        """A row for each unit; or, where rows are the units, for each stratum."""
        names = filter(None, (roles.strata, roles.sampling_weights, *roles.unit_columns))
        placed = np.ones(len(table), bool) & ~any_missing(table.columns[name] for name in names)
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
        columns = {"unit": unit, "stratum": stratum[example], "label": label, "count": count}
        if roles.fpc:
            with blaming(roles.fpc):
                values = pd.Series(numeric(table.columns[roles.fpc])).groupby(codes)
            columns |= {"low": values.min().to_numpy(), "high": values.max().to_numpy()}
        return pd.DataFrame(columns)

    every = pd.concat(tables.collect(units))
    found = every.drop_duplicates("unit") if roles.unit_columns else every
    counts = found.groupby("stratum")["count"].sum()
    unsampled = _unsampled(every, counts, roles) if roles.fpc else np.ones(len(counts))
    lonely = found[found["stratum"].isin(counts.index[(counts == 1) & (unsampled > 0)])]
    labels = dict(zip(lonely["stratum"], lonely["label"], strict=True))
    if counts.max() < 2:
        raise DataError(
            "No stratum has more than one sampling unit, so there is no variance to estimate. "
            "Check that strata= and cluster= are not swapped."
        )
    return Survey(counts.index, counts.to_numpy(), unsampled, labels)


def _unsampled(units: pd.DataFrame, counts: pd.Series, roles: Roles) -> np.ndarray:
    """As in R, the column holds sizes if any value is above 1, and otherwise fractions."""
    strata = units.groupby("stratum").agg({"low": "min", "high": "max", "label": "first"})
    are_sizes = (strata["high"] > 1).any()
    for (low, high, label), count in zip(strata.itertuples(index=False), counts, strict=True):
        where = f"the stratum {label!r} of {roles.strata}" if roles.strata else "the one stratum"
        if low < high:
            raise DataError(
                f"Column {roles.fpc!r} varies within {where}, from {low:g} to {high:g}. For fpc=, "
                "give every row of a stratum the same value."
            )
        if low < (count if are_sizes else 0):
            raise DataError(
                f"Column {roles.fpc!r} is {low:g} in {where}, of which {count:,.0f} units were "
                "sampled. For fpc=, give every stratum the number of units in its population, or "
                "every stratum the fraction sampled."
            )
    unsampled = 1 - (counts / strata["low"] if are_sizes else strata["low"]).fillna(0).to_numpy()
    if not unsampled.any():
        raise DataError(
            f"Column {roles.fpc!r} says that the whole population was taken, which leaves no "
            "sampling error. For errors about the process behind it, leave out fpc=."
        )
    return np.asarray(unsampled)
