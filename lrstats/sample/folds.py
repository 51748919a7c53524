"""Rows dealt into folds, for cross-validation."""

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table, code_type, sort_key
from lrstats.data.labels import as_labels, keys
from lrstats.errors import DataError, LrstatsError
from lrstats.formula.functions import numeric
from lrstats.sample.batch import Batch
from lrstats.sample.recounting import DRAWN_FROM, one_trial_each
from lrstats.sample.replicates import refuse_resampling
from lrstats.sample.sample import Sample
from lrstats.sample.survey import unit_keys
from lrstats.sample.weights import RowWeights

_MOST_IN_AN_URN = 10**9  # NumPy's limit for hypergeometric draws


@dataclass(frozen=True, eq=False)
class Folds:
    """Each row lies whole in one fold."""

    labels: tuple[Level, ...]  # 1, 2, ..., or a column's values
    rows: pd.Index  # as the sample's tables index them
    codes: np.ndarray  # each row's place among the labels

    def __len__(self) -> int:
        return len(self.labels)

    def of(self, table: Table) -> np.ndarray:
        """The fold, from 0, of each row of one of the sample's tables."""
        return self.codes.take(self.rows.get_indexer(table.index))


@dataclass(frozen=True, eq=False)
class SharedFolds:
    """The people that each row counts are shared among the folds."""

    labels: tuple[Level, ...]
    rows: pd.Index
    counts: np.ndarray  # (folds, 1, rows); with trials (folds, 2, rows), of failures and successes

    def __len__(self) -> int:
        return len(self.labels)

    def of(self, table: Table) -> np.ndarray:
        """The `counts` of one of the sample's tables."""
        return self.counts.take(self.rows.get_indexer(table.index), axis=-1)

    def shares(self, batch: Batch) -> tuple[Batch, np.ndarray]:
        """The batch with one outcome a row, and the share of each in each fold: (folds, rows)."""
        counts = self.of(batch.table)
        if counts.shape[1] == 1:
            return batch, counts[:, 0] / counts[:, 0].sum(axis=0)
        batch, rows = one_trial_each(batch)
        return batch, counts[:, batch.y, rows] / batch.counts


AnyFolds = Folds | SharedFolds


class _Rows(NamedTuple):
    row: np.ndarray  # its index
    unit: np.ndarray  # rows with one key stay together
    size: np.ndarray  # trials times copies
    outcome: np.ndarray  # the class or the successes, times copies


def deal(sample: Sample, folds: int | str, seed: int | None = None) -> AnyFolds:
    """A number of random folds, or one for each value of a column.

    Random folds are stratified by outcome, and keep clusters and matched sets whole. Without those,
    the people that a row counts, by frequency weight or trials, are dealt one by one. The copies
    that a bootstrap made of a row or a person stay together.
    """
    if isinstance(folds, str):
        return _by_column(sample, folds)
    if not (isinstance(folds, numbers.Integral) and int(folds) >= 2):
        raise LrstatsError(
            f"folds= takes a whole number from 2 up, or a column's name, not {folds!r:.40}."
        )
    if len(sample.roles.cluster) > 1:
        raise LrstatsError(
            "Random folds keep each cluster whole, which cannot be done with two cluster= "
            "columns. Fit with one cluster= column, or name a column of folds with folds=."
        )
    refuse_resampling(sample.roles, "Random folds")
    rng = generator(seed)
    rows = _Rows(*_in_order(sample.tables.collect(lambda table: _rows(sample, table))))
    is_alone = not sample.roles.unit_columns and (np.diff(rows.row) > 0).all()
    if is_alone and rows.size.max() > 1 and (shared := _shared(sample, rows, int(folds), rng)):
        return shared
    unit = np.arange(len(rows.row))
    if not is_alone:  # a cluster that a bootstrap drew twice has two keys, but one set of indexes
        unit = pd.factorize(rows.unit[rows.row.searchsorted(rows.row)])[0]
    sizes, outcomes = np.bincount(unit, rows.size), np.bincount(unit, rows.outcome)
    what = "clusters" if sample.roles.cluster else "sets" if sample.roles.groups else "rows"
    _check_enough(folds, len(sizes), what)
    codes = np.empty(len(sizes), code_type(folds))
    codes[_shuffled(sizes, outcomes, folds, rng)] = np.arange(len(sizes)) % folds
    return _folds(tuple(range(1, folds + 1)), rows.row, codes.take(unit))


def generator(seed: Any) -> np.random.Generator:
    if not (seed is None or (isinstance(seed, numbers.Integral) and int(seed) >= 0)):
        raise LrstatsError(f"seed must be a whole number from 0 up, not {seed!r:.40}.")
    return np.random.default_rng(None if seed is None else int(seed))


def _rows(sample: Sample, table: Table) -> _Rows:
    roles, index = sample.roles, table.index.to_numpy()
    (y, trials), copies = sample.batcher.outcome.encode(table), RowWeights.of(table, roles).counts
    copies = np.ones(len(table)) if copies is None else copies
    unit = unit_keys(table, roles) if roles.unit_columns else index
    return _Rows(index, unit, copies if trials is None else copies * trials, copies * y)


def _check_enough(folds: int, units: int, what: str) -> None:
    if folds > units:
        raise LrstatsError(f"{folds:,} folds cannot be made of {units:,} {what}. Lower folds=.")


def _shared(
    sample: Sample, rows: _Rows, folds: int, rng: np.random.Generator
) -> SharedFolds | None:
    """None if each row is one person, however often a bootstrap drew them."""
    origins = [each for each in sample.tables.collect(_drawn_from) if each]
    sizes, successes = _in_order(origins)[1:] if origins else (rows.size, rows.outcome)
    if sizes.max() == 1:
        return None
    _check_enough(folds, int(sizes.sum()), "people")
    if sample.batcher.outcome.response.is_count:
        people = np.array([sizes - successes, successes], np.int64)
        drawn = np.array([rows.size - rows.outcome, rows.outcome], np.int64)
        strata = np.indices(people.shape)[0]
    else:
        people, drawn = sizes[None].astype(np.int64), rows.size[None].astype(np.int64)
        strata = np.ceil(rows.outcome / rows.size)[None]
    counts, dealt = np.empty((folds, *people.shape)), 0
    for stratum in np.unique(strata):
        members = strata == stratum
        counts[:, members] = _dealt_round(people[members], folds, dealt, rng)
        dealt += int(people[members].sum())
    if origins:  # each draw fell on one of the row's people, and goes where that person went
        chances = np.moveaxis(counts / np.maximum(people, 1), 0, -1)
        counts = np.moveaxis(rng.multinomial(drawn, chances), -1, 0).astype(float)
        counts = counts[counts.any(axis=(1, 2))]
    return SharedFolds(tuple(range(1, len(counts) + 1)), _indexed(rows.row), counts)


def _drawn_from(table: Table) -> list[np.ndarray]:
    """Empty unless the table is a resample's."""
    if DRAWN_FROM[0] not in table.columns:
        return []
    return [table.index.to_numpy(), *(numeric(table.columns[name]) for name in DRAWN_FROM)]


def _dealt_round(
    people: np.ndarray, folds: int, dealt: int, rng: np.random.Generator
) -> np.ndarray:
    """(folds, rows), as if the people were shuffled and dealt round, after `dealt` others.

    An even split of each row would make every fold a copy of the whole, and hide all overfitting.
    """
    each, spare = divmod(int(people.sum()), folds)
    counts, left = np.empty((folds, len(people))), people.copy()
    for fold in range(folds):
        if left.sum() < _MOST_IN_AN_URN:
            size = each + ((fold - dealt) % folds < spare)
            size = left.sum() if fold == folds - 1 else min(size, left.sum())
            taken = rng.multivariate_hypergeometric(left, size)
        else:  # among so many, chance alone makes the folds equal
            taken = rng.binomial(left, 1 / (folds - fold))
        counts[fold] = taken
        left -= taken
    return counts


def _shuffled(
    sizes: np.ndarray, outcomes: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """The units in the order in which they are dealt round: like ones follow each other."""
    strata = np.ceil(outcomes / sizes).astype(np.int16)
    order = rng.permutation(len(sizes))
    if (sizes == 1).all():
        return order[np.argsort(strata[order], kind="stable")]
    order = order[np.lexsort((outcomes[order], sizes[order], strata[order]))]
    # Units may all differ, so each round of the deal is shuffled too.
    strata = strata[order]
    rounds = (np.arange(len(order)) - np.searchsorted(strata, strata)) // folds
    return order[np.lexsort((rng.random(len(order)), rounds, strata))]


def _by_column(sample: Sample, name: str) -> Folds:
    groups = sample.roles.groups

    def read(table: Table) -> tuple[tuple[np.ndarray, np.ndarray], dict[int, Level]]:
        column = table.columns[name]
        if column.missing().any():
            raise DataError(f"Column {name!r} gives the folds, so it needs a value in every row.")
        key = keys(column, name)
        if groups and (np.diff(key)[np.diff(keys(table.columns[groups], groups)) == 0]).any():
            raise DataError(
                f"Column {name!r} varies within a matched set, but a fold holds whole sets. Give "
                "every row of a set the same value."
            )
        first = np.flatnonzero(~pd.Index(key).duplicated())
        labels = as_labels(column.take(first))
        levels = [labels.levels[code] for code in labels.codes]
        return (table.index.to_numpy(), key), dict(zip(key[first].tolist(), levels, strict=True))

    pieces = sample.tables_with([name]).collect(read)
    index, key = _in_order([rows for rows, _ in pieces])
    labels = {key: label for _, found in pieces for key, label in found.items()}
    if len(labels) < 2:
        raise DataError(f"Column {name!r} has one value in the fitted rows, so it gives one fold.")
    ordered = sorted(labels, key=lambda key: sort_key(labels[key]))
    codes = pd.Index(ordered).get_indexer(pd.Index(key)).astype(code_type(len(ordered)))
    return _folds(tuple(labels[key] for key in ordered), index, codes)


def _in_order(pieces: list[Any]) -> list[np.ndarray]:
    """The tables' arrays joined, and sorted by the first, so that no cut between tables shows."""
    arrays = [np.concatenate(each) for each in zip(*pieces, strict=True)]
    if (np.diff(arrays[0]) >= 0).all():
        return arrays
    order = np.argsort(arrays[0], kind="stable")
    return [each.take(order) for each in arrays]


def _folds(labels: tuple[Level, ...], index: np.ndarray, codes: np.ndarray) -> Folds:
    is_first = np.append(True, np.diff(index) > 0)
    return Folds(labels, _indexed(index[is_first]), codes[is_first])


def _indexed(index: np.ndarray) -> pd.Index:
    is_unbroken = index[-1] == len(index) - 1  # a range finds its rows without a hash table
    return pd.RangeIndex(len(index)) if is_unbroken else pd.Index(index)
