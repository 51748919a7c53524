"""Means over the rows, computed anew with each replicate's weights and coefficients."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lrstats.data.columns import Level, Table
from lrstats.effects.averages import Averages, subgroups
from lrstats.effects.chosen_values import assigned
from lrstats.effects.scenarios import Scenario, Sums
from lrstats.families.base import Change
from lrstats.numerics.matrix import Matrix
from lrstats.sample.replicates import replicate_values
from lrstats.sample.weights import RowWeights


def replicated_means(averages: Averages, moves: np.ndarray) -> dict[Level | None, np.ndarray]:
    """For each subgroup: (scenarios, classes, replicates)."""
    sums, by, model = averages.sums, averages.by, averages.model
    roles, response, shown = model.roles, model.outcome.response, model.family.reported_classes
    classes = len(model.outcome.classes[shown])

    def of_rows(table: Table) -> tuple[np.ndarray, np.ndarray]:
        counts, trials = RowWeights.of(table, roles).counts, response.read(table)[1]
        copies = (1.0 if counts is None else counts) * (1.0 if trials is None else trials.values)
        columns = [replicate_values(table, name) for name in roles.replicate_weights]
        found = np.full((len(sums.scenarios), classes, len(moves)), np.nan)
        for totals, scenario in zip(found, sums.scenarios, strict=True):
            for k, values in enumerate(_by_row(sums, table, scenario, moves)):
                totals[:, k] = values[shown] @ (columns[k] * copies)
        return found, np.array([(column * copies).sum() for column in columns])

    found = averages.tables.reduce(
        lambda table: {group: of_rows(table.take(rows)) for group, rows in subgroups(table, by)}
    )
    return {group: totals / weights for group, (totals, weights) in found.items()}


def _by_row(
    sums: Sums, table: Table, scenario: Scenario, moves: np.ndarray
) -> Iterator[np.ndarray]:
    """For each replicate, (classes, rows). Nothing, where the mean is not defined."""
    name, value, *_ = scenario
    predictor, family = sums.predictors[name], sums.predictors[name].family
    table = assigned(table, {**sums.fixed, **scenario.settings}, sums.known)
    rows = predictor.rows(table, unseen_is_missing=True)
    change = sums.slopes[name].change(table, predictor)[0] if value is None else None
    none = Matrix([], 1, rows.x.width)  # cutpoints do not change with the variable
    for move in moves if rows.kept is None else ():
        state = replace(predictor, theta=predictor.theta + move).state(rows)
        if change is None:
            yield family.probabilities(state)
        else:
            eta = change.eta + family.eta(change.x, move) - family.eta(none, move)
            yield family.slopes(state, Change(change.x, eta))
