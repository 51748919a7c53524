"""A survey's design: how many sampling units each stratum has, fitted or not."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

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

_SAME_RATE = 0.03  # one rate gives slightly different fractions, as samples are whole numbers


@dataclass(frozen=True, eq=False)
class Survey:
    strata: pd.Index  # of keys
    units: np.ndarray  # in each stratum
    unsampled: np.ndarray  # the fraction of each stratum's population; 1 without fpc=
    fractions: np.ndarray  # sampled, of the strata that fpc= gives one
    lonely: dict[int, Level]  # the labels of the strata that have one unit of several, by key


def stratum_keys(table: Table, roles: Roles) -> np.ndarray:
    if roles.strata is None:
        return np.zeros(len(table), np.int64)
    return keys(table.columns[roles.strata], roles.strata)


def unit_keys(table: Table, roles: Roles) -> np.ndarray:
    """A unit's number is read within its stratum."""
    (name,) = roles.unit_columns
    return joint_keys(stratum_keys(table, roles), keys(table.columns[name], name))


def grouped(key: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's group, each group's key, and a row of each group."""
    codes, distinct = pd.factorize(key)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, distinct, examples


def indexed(keys: np.ndarray) -> pd.Index:
    index = pd.Index(keys)
    assert index.is_unique  # which builds its hash table: that is not safe on two threads at once
    return index


def survey_of(tables: Parts[Table], roles: Roles, reader: Reader) -> Survey | None:
    """None with replicate weights, which need only be checked."""
    if roles.replicate_weights:
        check_replicates(tables, roles, reader)
        return None
    pieces = tables.collect(partial(_groups, roles))
    every = _Groups(*map(np.concatenate, zip(*pieces, strict=True)))
    codes, strata, examples = grouped(every.strata)
    if roles.unit_columns:  # a unit may lie in several tables
        counts = np.bincount(codes[grouped(every.keys)[2]]).astype(float)
    else:
        counts = np.bincount(codes, every.counts)
    labels, fractions = every.labels[examples], np.full(len(strata), np.nan)
    if roles.fpc:
        lows, highs = _ranges(codes, len(strata), every.lows, every.highs)
        fractions = _fractions(lows, highs, labels, counts, roles)
    unsampled = 1 - np.nan_to_num(fractions)
    if counts.max() < 2:
        raise DataError(
            "No stratum has more than one sampling unit, so there is no variance to estimate. "
            "Check that strata= and cluster= are not swapped."
        )
    is_lonely = (counts == 1) & (unsampled > 0)
    lonely = dict(zip(strata[is_lonely].tolist(), labels[is_lonely], strict=True))
    return Survey(indexed(strata), counts, unsampled, fractions[~np.isnan(fractions)], lonely)


def check_weighted(survey: Survey, roles: Roles) -> None:
    """Without weights, the strata that were sampled most would count for too much."""
    fractions = survey.fractions
    if roles.sampling_weights or np.allclose(fractions, fractions[:1], rtol=_SAME_RATE, atol=0):
        return
    raise DataError(
        f"Column {roles.fpc!r} says that the strata were sampled at different rates, from "
        f"{fractions.min():.4g} to {fractions.max():.4g}, so the rows need weights. Pass "
        "sampling_weights=: for a sample in one stage, 1 over the fraction sampled, which is the "
        "stratum's population over its sampled units. For an unweighted fit, pass a column of 1s."
    )


class _Groups(NamedTuple):
    """The sampling units or, where rows are the units, the strata."""

    keys: np.ndarray
    strata: np.ndarray
    labels: np.ndarray  # of the strata
    counts: np.ndarray  # of rows
    lows: np.ndarray  # of the column of fpc=; empty without one
    highs: np.ndarray


def _groups(roles: Roles, table: Table) -> _Groups:
    names = filter(None, (roles.strata, roles.sampling_weights, *roles.unit_columns))
    placed = np.ones(len(table), bool) & ~any_missing(table.columns[name] for name in names)
    counts = RowWeights.of(table, roles).counts
    if counts is not None:
        placed &= counts > 0
    if not placed.all():
        table, counts = table.take(placed), None if counts is None else counts[placed]
    key = unit_keys if roles.unit_columns else stratum_keys
    codes, found, examples = grouped(key(table, roles))
    labels, lows, highs = np.full(len(found), None), np.zeros(0), np.zeros(0)
    if roles.strata:
        named = as_labels(table.columns[roles.strata].take(examples))
        labels = named.spread(named.levels, None, object)
    if roles.fpc:
        with blaming(roles.fpc):
            values = numeric(table.columns[roles.fpc])
        lows, highs = _ranges(codes, len(found), values, values)
    strata = stratum_keys(table, roles)[examples]
    return _Groups(found, strata, labels, np.bincount(codes, counts).astype(float), lows, highs)


def _ranges(
    codes: np.ndarray, groups: int, lows: np.ndarray, highs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's lowest and highest. NaN where it has no value."""
    lowest, highest = np.full((2, groups), np.nan)
    np.fmin.at(lowest, codes, lows)
    np.fmax.at(highest, codes, highs)
    return lowest, highest


def _fractions(
    lows: np.ndarray, highs: np.ndarray, labels: np.ndarray, counts: np.ndarray, roles: Roles
) -> np.ndarray:
    """As in R, the column holds sizes if any value is above 1, and otherwise fractions."""
    are_sizes = (highs > 1).any()
    for low, high, label, count in zip(lows, highs, labels, counts, strict=True):
        where = f"the stratum {label!r} of {roles.strata}" if roles.strata else "the one stratum"
        if low < high:
            raise DataError(
                f"Column {roles.fpc!r} varies within {where}, from {low:g} to {high:g}. For fpc=, "
                "give every row of a stratum the same value."
            )
        if low < (count if are_sizes else 0):
            floor = f"the {count:,.0f} units sampled from it" if low >= 0 else "0"
            raise DataError(
                f"Column {roles.fpc!r} is {low:g} in {where}, and a population cannot be smaller "
                f"than {floor}. For fpc=, give every stratum the number of units in its "
                "population, or every stratum the fraction sampled."
            )
    fractions = counts / lows if are_sizes else lows
    if (fractions == 1).all():
        raise DataError(
            f"Column {roles.fpc!r} says that the whole population was taken, which leaves no "
            "sampling error. For errors about the process behind it, leave out fpc=."
        )
    return np.asarray(fractions)
