"""Predictions beside what happened: what every measure of performance starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from lrstats.data.columns import Numbers, Table
from lrstats.data.files import FileOptions, file_options
from lrstats.data.labels import keys
from lrstats.data.opening import open_reader
from lrstats.effects.predictor import DesignRows, Predictor, warn_of_doubts
from lrstats.errors import DataError, LrstatsError, warn
from lrstats.model import Model
from lrstats.sample.outcome import Outcome
from lrstats.sample.roles import Roles
from lrstats.sample.survey import Survey, survey_of
from lrstats.sample.weights import RowWeights

_TIED = 1e-11  # log-odds this close differ only by the order of a sum


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct log-odds in rising order, and each row's place among them."""

    log_odds: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, log_odds: np.ndarray) -> "Ranking":
        order = np.argsort(log_odds)
        ranked = log_odds.take(order)
        is_new = np.append(True, ranked[1:] > ranked[:-1] + _TIED)
        places = np.empty(len(order), np.intp)
        places[order] = np.cumsum(is_new) - 1
        return cls(ranked[is_new], places)

    def totals(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weight without and with the event at each log-odds: (2, distinct)."""
        size = len(self.log_odds)
        return np.bincount(self.places + y * np.intp(size), weights, 2 * size).reshape(2, size)


@dataclass(frozen=True, eq=False)
class Scored:
    """One entry for each row; with trials, one for its successes and one for its failures."""

    log_odds: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    weights: np.ndarray  # counts times sampling weights, which have a mean of 1
    units: Table  # the keys of clusters and strata
    roles: Roles
    survey: Survey | None
    left_out: tuple[Any, ...] = ()  # the labels of new rows that could not be scored

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.log_odds)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.ranking.totals(self.y, self.weights)

    @cached_property
    def risks(self) -> np.ndarray:
        """The probability at each of the ranking's log-odds."""
        return np.asarray(expit(self.ranking.log_odds))

    def above(self, thresholds: Any) -> np.ndarray:
        """The weight without and with the event whose risk exceeds each threshold."""
        beyond = np.pad(np.cumsum(self.totals[:, ::-1], axis=1)[:, ::-1], ((0, 0), (0, 1)))
        return beyond[:, np.searchsorted(self.risks, thresholds, side="right")]


class _Entries(NamedTuple):
    log_odds: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    sampling: np.ndarray
    keys: np.ndarray  # (clusters and strata, entries)

    def take(self, rows: np.ndarray) -> "_Entries":
        return _Entries(*(each[..., rows] for each in self))


class _Piece(NamedTuple):
    entries: _Entries
    left_out: pd.Index
    doubts: tuple[tuple[str, int], ...]


class NewRows(NamedTuple):
    """Data to judge a model on, and how to read them if they are a file."""

    data: Any
    files: FileOptions


def scored(model: Model, new: NewRows | None, what: str, both_classes: bool = True) -> Scored:
    """New rows are weighted, clustered and stratified by those of the fit's columns they have."""
    model.require(what, "binary", "predictions")
    predictor, outcome, roles = Predictor.of(model), model.outcome, model.roles
    if new is None:
        model.require(f"{what} without new=", "rows")
        survey = model.sample.survey
        pieces = model.sample.batches.collect(
            lambda batch: _entries(
                batch.table, DesignRows(batch.x, batch.offset), predictor, outcome, roles
            )
        )
    else:
        needed = [*model.design.inputs, *outcome.response.columns]
        reader = open_reader(new.data, needed, new.files, roles.identifiers)
        predictor = Predictor.for_new_rows(model)
        roles = _applicable(roles, reader.names)
        tables = reader.tables(list(dict.fromkeys([*needed, *roles.columns])))
        survey = survey_of(tables, roles) if roles.is_survey else None
        pieces = tables.collect(
            lambda table: _entries(table, predictor.rows(table), predictor, outcome, roles)
        )
    if left_out := tuple(label for piece in pieces for label in piece.left_out):
        warn(
            f"{len(left_out):,} of the new rows lack the outcome or a prediction, and are left out."
        )
    warn_of_doubts(doubt for piece in pieces for doubt in piece.doubts)
    if not sum(len(piece.entries.y) for piece in pieces):
        raise DataError(f"{what} has no complete rows to judge. Check new=.")
    columns = zip(*(piece.entries for piece in pieces), strict=True)
    log_odds, y, counts, sampling, unit_keys = (np.concatenate(each, axis=-1) for each in columns)
    if both_classes and (y.all() or not y.any()):
        raise DataError(f"{what} needs rows both with and without the event. Check {outcome.name}.")
    weights = counts
    if roles.sampling_weights:
        weights = counts * sampling * (counts.sum() / (counts @ sampling))
    units = Table(
        dict(zip(roles.identifiers, map(Numbers, unit_keys), strict=True)), pd.RangeIndex(len(y))
    )
    return Scored(log_odds, y, counts, weights, units, roles, survey, left_out)


def _entries(
    whole: Table, rows: DesignRows, predictor: Predictor, outcome: Outcome, roles: Roles
) -> _Piece:
    table = whole if rows.kept is None else whole.take(rows.kept)
    (y, trials), weights = outcome.encode(table), RowWeights.of(table, roles)
    log_odds, ones, names = (
        predictor.family.link.log_odds(predictor.eta(rows)[0]),
        np.ones(len(table)),
        roles.identifiers,
    )
    counts, sampling, inside = (ones if each is None else each for each in weights)
    known = (y >= 0) & ~np.isnan(log_odds) & ~np.isnan(counts + sampling + inside)
    for name in (*names, *filter(None, [roles.trials])):
        known &= ~table.columns[name].missing()
    unit_keys = np.array([keys(table.columns[name], name) for name in names], np.int64)
    entries = _Entries(
        log_odds, y, counts * inside * known, sampling, unit_keys.reshape(len(names), len(table))
    )
    if trials is not None:
        outcome.response.check_counts(Numbers(y), Numbers(trials), known & ~np.isnan(trials))
        entries = entries.take(np.tile(np.arange(len(table)), 2))
        outcomes = np.repeat(np.array([0, 1], np.int8), len(table))
        entries = entries._replace(y=outcomes, counts=entries.counts * np.append(trials - y, y))
    counted = entries.counts * entries.sampling > 0
    unusable = np.ones(len(whole), bool)
    unusable[slice(None) if rows.kept is None else rows.kept] = ~known
    entries = entries if counted.all() else entries.take(counted)
    return _Piece(entries, whole.index[unusable], rows.doubts)


def _applicable(roles: Roles, names: Any) -> Roles:
    keywords = ("freq_weights", "sampling_weights", "strata", "subpop")
    absent: dict[str, Any] = {key: None for key in keywords if getattr(roles, key) not in names}
    return replace(roles, cluster=tuple(each for each in roles.cluster if each in names), **absent)


def new_rows(data: Any, reading: Mapping[str, Any], *also_known: str) -> NewRows | None:
    """From a public call's arguments. None stands for the fitted rows."""
    files = file_options(reading, *also_known)
    if data is None and reading:
        raise LrstatsError(f"{next(iter(reading))}= is for reading a file. Pass its path as new=.")
    return None if data is None else NewRows(data, files)
