"""Each row's chance of being the one case in its set.

A set's rows may lie in any tables, so a first pass totals each set's odds.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.data.files import FileOptions
from lrstats.data.labels import keys
from lrstats.data.opening import is_dask_frame, open_reader
from lrstats.data.readers import Reader
from lrstats.effects.prediction import Prediction, predict_rows
from lrstats.errors import LrstatsError
from lrstats.model import Model
from lrstats.needs import Need
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights

Pass = Callable[[Callable[[Table], pd.Series]], Iterable[pd.Series]]  # a function of every table


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoicePrediction(Prediction):
    roles: Roles  # the sets, and the copies that a row stands for
    totals: pd.Series | None = None  # the log of each set's odds, by sorted key; NaN with a gap

    @classmethod
    def of(
        cls,
        model: Model,
        scale: str,
        interval: bool,
        alpha: float,
        unseen: str,
        need: Need = "predictions",
    ) -> "ChoicePrediction":
        if not model.roles.groups:
            raise LrstatsError('scale="choice" compares the rows of a set. Use it on a clogit fit.')
        if interval:
            raise LrstatsError('scale="choice" has no intervals. Leave out interval=.')
        if model.estimate.limit:
            raise LrstatsError(
                'scale="choice" needs finite coefficients, and the fit is separated. Merge levels '
                "or drop the term."
            )
        link = replace(Prediction.of(model, "link", False, alpha, unseen), scale=scale)
        roles = Roles(groups=model.roles.groups, freq_weights=model.roles.freq_weights)
        return cls(**vars(link), roles=roles)

    def opened(
        self, model: Model, new: Any, files: FileOptions
    ) -> tuple["ChoicePrediction", Reader]:
        """New rows need not have the column of copies."""
        sets = self.roles.identifiers
        reader = open_reader(new, [*model.design.inputs, *sets], files, sets)
        has_copies = self.roles.freq_weights in reader.names
        roles = self.roles if has_copies else replace(self.roles, freq_weights=None)
        return replace(self.for_new_rows(model), roles=roles), reader

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys([*self.predictor.design.inputs, *self.roles.columns]))

    def among(self, tables: Pass) -> "ChoicePrediction":
        none = _log_sums(np.zeros(0, np.int64), np.zeros(0))
        every = pd.concat([none, *tables(self._totals)])
        return replace(self, totals=_log_sums(every.index.to_numpy(), every.to_numpy()))

    def of_table(self, table: Table) -> tuple[np.ndarray, tuple[tuple[str, int], ...]]:
        assert self.totals is not None
        log_odds, doubts = super().of_table(table)
        places = np.searchsorted(self.totals.index.to_numpy(), self._keys(table))
        chances = np.exp(log_odds - self.totals.to_numpy()[places])
        return np.where(table.columns[str(self.roles.groups)].missing(), np.nan, chances), doubts

    def _totals(self, table: Table) -> pd.Series:
        (log_odds,), counts = super().of_table(table)[0], RowWeights.of(table, self.roles).counts
        return _log_sums(self._keys(table), log_odds + (0 if counts is None else np.log(counts)))

    def _keys(self, table: Table) -> np.ndarray:
        assert self.roles.groups
        return keys(table.columns[self.roles.groups], self.roles.groups)


def choices(model: Model, new: Any, interval: bool, unseen: str, files: FileOptions) -> Any:
    kind = ChoicePrediction.of(model, "choice", interval, 0.05, unseen)
    if new is None:
        model.require("Predicting without new=", "rows")
        kind = kind.among(model.sample.tables.collect)
        return kind.frame(*model.sample.by_row(lambda batch: kind.of_table(batch.table)[0]))
    kind, reader = kind.opened(model, new, files)
    kind = kind.among(reader.tables(kind.inputs).collect)
    return predict_rows(kind, reader, is_dask_frame(new), kind.frame)


def _log_sums(key: np.ndarray, logs: np.ndarray) -> pd.Series:
    codes, distinct = pd.factorize(key, sort=True)
    top = np.full(len(distinct), -np.finfo(float).max)
    np.maximum.at(top, codes, logs)
    return pd.Series(top + np.log(np.bincount(codes, np.exp(logs - top[codes]))), distinct)
