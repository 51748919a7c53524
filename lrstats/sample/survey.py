"""A survey's design: how many sampling units each stratum has, fitted or not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.data.labels import as_labels, joint_keys, keys
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, listed
from lrstats.sample.options import Options
from lrstats.sample.weights import RowWeights


@dataclass(frozen=True, eq=False)
class Survey:
    strata: pd.Index  # of keys
    units: np.ndarray  # in each stratum

    @property
    def df(self) -> int:
        return int(self.units.sum()) - len(self.strata)


def stratum_keys(table: Table, options: Options) -> np.ndarray:
    if options.strata is None:
        return np.zeros(len(table), np.int64)
    return keys(table.columns[options.strata], options.strata)


def unit_keys(table: Table, options: Options) -> np.ndarray:
    """A unit's number is read within its stratum."""
    (name,) = options.units
    return joint_keys(stratum_keys(table, options), keys(table.columns[name], name))


def survey_of(tables: Parts[Table], options: Options) -> Survey:
    def units(table: Table) -> pd.DataFrame:
        """A row for each unit; or, where rows are the units, for each stratum."""
        names = filter(None, (options.strata, options.sampling_weights, *options.units))
        placed = ~np.logical_or.reduce([table.columns[name].missing() for name in names])
        counts = RowWeights.of(table, options).counts
        counts = np.ones(len(table)) if counts is None else counts
        rows = np.flatnonzero(placed & (counts > 0))
        table, counts = table.take(rows), counts[rows]
        stratum = stratum_keys(table, options)
        codes, unit = pd.factorize(unit_keys(table, options) if options.units else stratum)
        example = np.zeros(len(unit), np.intp)
        example[codes] = np.arange(len(codes))
        label = None
        if options.strata:
            labels = as_labels(table.columns[options.strata].take(example))
            label = labels.spread(labels.levels, None, object)
        count = 1.0 if options.units else np.bincount(codes, counts, len(unit))
        return pd.DataFrame(
            {"unit": unit, "stratum": stratum[example], "label": label, "count": count}
        )

    found = pd.concat(tables.collect(units))
    found = found.drop_duplicates("unit") if options.units else found
    counts = found.groupby("stratum")["count"].sum()
    lonely = found["label"][found["stratum"].isin(counts.index[counts == 1])]
    survey = Survey(counts.index, counts.to_numpy())
    if survey.df < 1:
        raise DataError(
            "No stratum has more than one sampling unit, so there is no variance to estimate. "
            "Check that strata= and cluster= are not swapped."
        )
    if len(lonely) and options.lonely != "adjust":
        raise DataError(
            f"A stratum with only one sampling unit has no variance, and in {options.strata} that "
            f"is so for {listed(map(repr, lonely))}. Merge such strata with others, or pass "
            'lonely="adjust".'
        )
    return survey
