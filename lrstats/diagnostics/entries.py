"""Predictions beside what happened: what every measure of performance starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self, get_args

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.columns import Numbers, Table
from lrstats.data.files import FileOptions, file_options
from lrstats.data.labels import keys
from lrstats.data.opening import open_reader
from lrstats.data.readers import Reader
from lrstats.effects.predictor import DesignRows, Predictor, warn_of_doubts
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, LrstatsError, check_choice, listed, warn
from lrstats.formula.tree import columns_of
from lrstats.literals import Unseen
from lrstats.model import Model
from lrstats.sample.outcome import Outcome
from lrstats.sample.replicates import replicate_values
from lrstats.sample.roles import Roles
from lrstats.sample.subpopulation import inputs, with_subpop_column
from lrstats.sample.survey import Survey, survey_of
from lrstats.sample.weights import RowWeights
from lrstats.variance.base import Information, Variance
from lrstats.variance.jackknife import Jackknife
from lrstats.variance.sandwich import Sandwich
from lrstats.variance.survey import Linearised

_NO_UNITS = Table({}, pd.RangeIndex(0))


@dataclass(frozen=True, eq=False)
class Entries:
    """One for each row; with trials, one for its successes and one for its failures."""

    predicted: np.ndarray  # (1, entries) of log-odds, or (classes, entries) of probabilities
    y: np.ndarray
    counts: np.ndarray
    weights: np.ndarray  # counts times sampling weights, which have a mean of 1
    units: Table = _NO_UNITS  # the keys of clusters and strata, and any replicate weights
    roles: Roles = field(default_factory=Roles)
    survey: Survey | None = None
    variance: Variance = field(default_factory=Information)  # for any model of these entries
    left_out: tuple[Any, ...] = ()  # the labels of new rows that could not be scored

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            predicted=self.predicted[:, rows],
            y=self.y[rows],
            counts=self.counts[rows],
            weights=self.weights[rows],
            units=self.units.take(rows) if self.units.columns else self.units,
        )


class _Columns(NamedTuple):
    predicted: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    sampling: np.ndarray  # (1 + replicates, entries), or (0, entries) without such weights
    keys: np.ndarray  # (clusters and strata, entries)

    def take(self, rows: np.ndarray) -> "_Columns":
        return _Columns(*(each[..., rows] for each in self))


class Portion(NamedTuple):
    """The entries of one table."""

    columns: _Columns
    left_out: pd.Index
    doubts: tuple[tuple[str, int], ...]


class NewRows(NamedTuple):
    """Data to judge a model on, and how to read them if they are a file."""

    data: Any
    files: FileOptions
    unseen_is_missing: bool = False


def new_rows(
    data: Any, reading: Mapping[str, Any], *also_known: str, unseen: str = "raise"
) -> NewRows | None:
    """From a public call's arguments. None stands for the fitted rows."""
    files = file_options(reading, *also_known)
    check_choice("unseen", unseen, get_args(Unseen))
    if data is None and reading:
        raise LrstatsError(f"{next(iter(reading))}= is for reading a file. Pass its path as new=.")
    return None if data is None else NewRows(data, files, unseen == "missing")


def entries_of(model: Model, new: NewRows | None, what: str) -> Entries:
    """New rows are weighted, clustered and stratified by those of the fit's columns they have."""
    model.require(what, "probabilities", "classes", "predictions")
    predictor, outcome, roles = Predictor.of(model), model.outcome, model.roles
    if new is None:
        model.require(f"{what} without new=", "rows")
        _check_room(model, what)
        survey = model.sample.survey
        portions = model.sample.batches.collect(
            lambda b: portion_of(b.table, DesignRows(b.x, b.offset), predictor, outcome, roles)
        )
    else:
        (tables, roles, reader), is_lenient = open_rows(model, new), new.unseen_is_missing
        predictor = Predictor.for_new_rows(model)
        survey = survey_of(tables, roles, reader) if roles.is_survey else None
        if roles.subpop:  # the others may have levels that the fit never saw
            tables = tables.map(partial(_not_outside, roles))
        portions = tables.collect(
            lambda t: portion_of(t, predictor.rows(t, is_lenient), predictor, outcome, roles)
        )
    if lost := sum(len(portion.left_out) for portion in portions):
        warn(f"{lost:,} of the new rows lack the outcome or a prediction, and are left out.")
    warn_of_doubts(doubt for portion in portions for doubt in portion.doubts)
    if not sum(len(portion.columns.y) for portion in portions):
        raise DataError(f"{what} has no complete rows to judge. Check new=.")
    return joined(portions, roles, survey, model.variance)


def _check_room(model: Model, what: str) -> None:
    cells = model.sample.rows * len(model.roles.replicate_weights)
    if cells > limits.HELD_REPLICATE_WEIGHTS and not model.has("memory"):
        raise DataError(
            f"{what} would hold {cells:,} replicate weights in memory; the limit for partitioned "
            f"data is {limits.HELD_REPLICATE_WEIGHTS:,}. Pass a part of the rows as new=."
        )


def _not_outside(roles: Roles, table: Table) -> Table | None:
    rows = np.flatnonzero(RowWeights.of(table, roles).inside != 0)
    return table.take(rows) if len(rows) else None


def open_rows(model: Model, new: NewRows) -> tuple[Parts[Table], Roles, Reader]:
    """The columns that the model needs, and those of its roles that the rows have."""
    reader, roles = reader_and_roles(model, new)
    names = list(dict.fromkeys([*_needed(model), *roles.columns]))
    if not (roles.subpop and model.subpop):
        return reader.tables(names), roles, reader
    tables = reader.tables(inputs(names, roles.subpop, model.subpop))
    return with_subpop_column(tables, roles.subpop, model.subpop, model.design.own), roles, reader


def reader_and_roles(model: Model, new: NewRows) -> tuple[Reader, Roles]:
    """The roles are those of the fit's that the new rows can fill."""
    chosen_by = columns_of(model.subpop) if model.subpop else []
    reader = open_reader(
        new.data, [*_needed(model), *chosen_by], new.files, model.roles.identifiers
    )
    roles = _applicable(model.roles, reader.names)
    if lacking := [name for name in chosen_by if name not in reader.names]:
        warn(
            f"The new rows lack {listed(lacking)}, so all are taken to be of the subpopulation "
            f"{model.roles.subpop}."
        )
        return reader, replace(roles, subpop=None)
    return reader, replace(roles, subpop=model.roles.subpop) if chosen_by else roles


def _needed(model: Model) -> list[str]:
    return [*model.design.inputs, *model.outcome.response.columns]


def joined(
    portions: Sequence[Portion], roles: Roles, survey: Survey | None, variance: Variance
) -> Entries:
    """`variance` is the fit's."""
    columns = zip(*(portion.columns for portion in portions), strict=True)
    predicted, y, counts, sampling, unit_keys = (np.concatenate(each, axis=-1) for each in columns)
    weights = counts
    if roles.sampling_weights:
        weights = counts * sampling[0] * (counts.sum() / (counts @ sampling[0]))
    named = dict(zip(roles.identifiers, unit_keys, strict=True))
    if roles.replicate_weights:
        named |= dict(zip(_weight_columns(roles), sampling, strict=True))
    units = Table({name: Numbers(key) for name, key in named.items()}, pd.RangeIndex(len(y)))
    if not survey:  # the rows of a single hospital are judged as that hospital's
        varying = (name for name in roles.cluster if (named[name] != named[name][:1]).any())
        roles = replace(roles, cluster=tuple(varying))
    left_out = tuple(label for portion in portions for label in portion.left_out)
    variance = variance_for(roles, variance)
    return Entries(predicted, y, counts, weights, units, roles, survey, variance, left_out)


def portion_of(
    whole: Table, rows: DesignRows, predictor: Predictor, outcome: Outcome, roles: Roles
) -> Portion:
    table = whole if rows.kept is None else whole.take(rows.kept)
    (y, trials), weights = outcome.encode(table), RowWeights.of(table, roles)
    predicted, names, size = _predicted(predictor, rows), roles.identifiers, len(table)
    weight_columns = [replicate_values(table, name) for name in _weight_columns(roles)]
    sampling = np.reshape(weight_columns, (len(weight_columns), size))
    known = (y >= 0) & ~np.isnan(predicted).any(axis=0) & ~np.isnan(sampling).any(axis=0)
    for each in (each for each in weights if each is not None):
        known &= ~np.isnan(each)
    for name in (*names, *filter(None, [roles.trials])):
        known &= ~table.columns[name].missing()
    counts = known.astype(float)
    for each in (each for each in (weights.counts, weights.inside) if each is not None):
        counts *= each
    unit_keys = np.array([keys(table.columns[name], name) for name in names], np.int64)
    columns = _Columns(predicted, y, counts, sampling, unit_keys.reshape(len(names), size))
    if trials is not None:
        outcome.response.check_counts(Numbers(y), Numbers(trials), known & ~np.isnan(trials))
        columns = columns.take(np.tile(np.arange(size), 2))
        outcomes = np.repeat(np.array([0, 1], np.int8), size)
        columns = columns._replace(y=outcomes, counts=columns.counts * np.append(trials - y, y))
    counted = (columns.counts > 0) & (columns.sampling[:1] > 0).all(axis=0)
    unusable = np.ones(len(whole), bool)
    unusable[slice(None) if rows.kept is None else rows.kept] = ~known
    columns = columns if counted.all() else columns.take(counted)
    return Portion(columns, whole.index[unusable], rows.doubts)


def _weight_columns(roles: Roles) -> list[str]:
    return [roles.sampling_weights, *roles.replicate_weights] if roles.sampling_weights else []


def _applicable(roles: Roles, names: Sequence[str]) -> Roles:
    """Without the roles whose columns new rows lack."""
    keywords = ("freq_weights", "sampling_weights", "strata", "subpop")
    absent: dict[str, Any] = {key: None for key in keywords if getattr(roles, key) not in names}
    clusters = tuple(each for each in roles.cluster if each in names)
    design = roles.fpc, roles.strata, roles.sampling_weights, *roles.cluster
    if not {*filter(None, design)} <= {*names}:
        absent["fpc"] = None
    if not {*_weight_columns(roles)} <= {*names}:
        absent["replicate_weights"] = ()
    return replace(roles, cluster=clusters, time=None, folds=None, **absent)


def variance_for(roles: Roles, own: Variance) -> Variance:
    """For another model of rows with these roles. `own` is the fit's."""
    if roles.is_survey:
        return own if roles.replicate_weights else Linearised("adjust")
    if roles.cluster or roles.sampling_weights:
        return own if isinstance(own, Sandwich) else Jackknife()
    return Information()


def _predicted(predictor: Predictor, rows: DesignRows) -> np.ndarray:
    family = predictor.family
    if family.has_one_prediction:
        return family.link.log_odds(predictor.eta(rows))
    return family.probabilities(predictor.state(rows))
