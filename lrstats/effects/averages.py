"""Mean probabilities, or their slopes, over the fitted rows with some variables changed.

One pass gives every mean with its gradient, so one delta method serves all of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table
from lrstats.data.labels import as_labels
from lrstats.effects.scenarios import Scenario, ScenarioSetup
from lrstats.effects.shared_passes import summed
from lrstats.effects.splitting import rows_by_group, tables_by
from lrstats.errors import DataError, warn
from lrstats.model import Model
from lrstats.sample.screening import Seen
from lrstats.sample.weights import RowWeights
from lrstats.variance.base import variances_of


class Means(NamedTuple):
    values: np.ndarray  # (scenarios, classes); NaN where the data do not determine a mean
    gradients: np.ndarray  # (scenarios, classes, parameters); NaN where a mean is at a limit
    slack: np.ndarray  # (scenarios, classes, parts): see Slack

    def variances(self, covariance: np.ndarray) -> np.ndarray:
        rows = self.gradients.reshape(self.values.size, -1)  # one product, not one for each mean
        return variances_of(rows)(covariance).reshape(self.values.shape)


class Averages:
    """The scenarios' `means` by subgroup, in order. The one key is None if there is no `by`."""

    def __init__(
        self, model: Model, scenarios: Sequence[Scenario], by: str | None, at: Mapping[str, Level]
    ) -> None:
        self.model, self.by, self.tables = model, by, tables_by(model, by)
        self.setup = ScenarioSetup.of(model, scenarios, at)
        setup, roles, response = self.setup, model.roles, model.outcome.response

        def of_table(table: Table) -> tuple[dict[Any, Any], Seen | None]:
            found = {}
            for group, places in rows_by_group(table, by):
                rows = table if by is None else table.take(places)
                total, trials = RowWeights.of(rows, roles).total, response.read(rows)[1]
                weights = np.ones(len(rows)) if total is None else total
                weights = weights if trials is None else weights * trials.values
                found[group] = (*summed(setup, rows, weights), weights.sum())
            return found, None if by is None else Seen.of(by, as_labels(table.columns[by]))

        found, seen = self.tables.reduce(of_table)
        groups: Sequence[Level | None] = [None] if seen is None else seen.levels
        self.means = {group: _means(model, *found[group]) for group in groups}
        self.weights = {group: float(found[group][-1]) for group in groups}
        if not groups:
            raise DataError(f"{by} is missing in every fitted row. Choose another column for by=.")
        if seen is not None and (lost := model.sample.rows - int(sum(seen.totals.values()))):
            warn(f"{by} is missing in {lost:,} of the fitted rows, which are in no subgroup.")


def at_one_row(model: Model, scenarios: Sequence[Scenario], row: Mapping[str, Level]) -> Means:
    """With every variable given, which needs none of the fitted rows."""
    setup = replace(ScenarioSetup.of(model, scenarios, {}), fixed=row)
    return _means(model, *summed(setup, Table({}, pd.RangeIndex(1)), np.ones(1)), 1.0)


def _means(
    model: Model, values: np.ndarray, gradients: np.ndarray, slack: np.ndarray, weight: float
) -> Means:
    if model.estimate.limit:  # no Wald error is honest for a mean of exactly 0 or 1
        gradients[~gradients.any(axis=-1)] = np.nan
    return Means(*(each / weight for each in (values, gradients, slack)))
