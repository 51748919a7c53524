"""Means, or their differences or log ratios, with standard errors by the delta method.

With sampling weights or in a survey the rows stand for a population, so the errors also allow for
which rows were drawn, as Stata's vce(unconditional). With replicate weights, each replicate has
its own means.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Level, Table
from lrstats.effects.averages import Averages, Means
from lrstats.effects.scenarios import ScenarioSetup
from lrstats.effects.slack import of_weighted_sum
from lrstats.effects.splitting import rows_by_group
from lrstats.engine.progress import track
from lrstats.model import Model
from lrstats.numerics.chunks import row_chunks
from lrstats.sample.batch import Batch
from lrstats.sample.replicates import replicate_values
from lrstats.sample.weights import RowWeights
from lrstats.variance.base import Replicated, variances_of
from lrstats.variance.equations import Equations, Observations

_SLACK = 0.25  # a bias of this many standard errors takes coverage from 95% to 94%
_NEGLIGIBLE = 0.01  # of a variance. Every mean rests a little on every rare level.
_AT_ONCE = 32  # estimates whose values by row are held together


class Estimands(NamedTuple):
    """Each is the means of the scenarios at its `places`, times `signs`, summed.

    The place -1 adds nothing.
    """

    places: np.ndarray  # (estimands, terms)
    signs: tuple[int, ...] = (1, -1)
    in_logs: bool = False

    @classmethod
    def each_alone(cls, count: int) -> "Estimands":
        return cls(np.arange(count)[:, None], (1,))

    def terms(self, by_scenario: np.ndarray) -> np.ndarray:
        """(terms, estimands, ...), without the signs."""
        padded = np.concatenate([by_scenario, np.zeros_like(by_scenario[:1])])
        return np.asarray(padded[self.places.T])


class Estimated(NamedTuple):
    values: np.ndarray  # (estimands, classes)
    errors: np.ndarray


def estimated_means(averages: Averages, estimands: Estimands) -> dict[Level | None, Estimated]:
    model = averages.model
    combined = {group: _combined(means, estimands) for group, means in averages.means.items()}
    if not (model.has("errors") and (model.roles.sampling_weights or model.roles.is_survey)):
        return {group: _conditional(model, means) for group, means in combined.items()}
    if replicated := model.uncertainty.replicated:
        variances = _by_replicates(averages, estimands, combined, replicated)
    else:
        variances = _unconditional(averages, estimands, combined)
    return {group: _checked(model, means, variances[group]) for group, means in combined.items()}


def estimated_at_one_row(model: Model, means: Means) -> Estimated:
    return _conditional(model, _combined(means, Estimands.each_alone(len(means.values))))


def _conditional(model: Model, means: Means) -> Estimated:
    """With the rows held as they are."""
    if "errors" not in model.estimator.offers:
        return Estimated(means.values, np.full(means.values.shape, np.nan))
    joint = model.estimate.extra.joint_covariance() if model.estimate.extra else None
    matrix = model.uncertainty.matrix if joint is None else joint
    return _checked(model, means, means.variances(matrix))


def _checked(model: Model, means: Means, variances: np.ndarray) -> Estimated:
    """The delta method takes separated rows as certain, so it fails where they matter."""
    errors = np.sqrt(variances)
    is_sound = np.isfinite(means.values) & (means.slack <= _SLACK * errors)
    alone = model.uncertainty.rests_on_one_unit(means.variances, _NEGLIGIBLE)
    return Estimated(means.values, np.where(is_sound & ~alone, errors, np.nan))


def _combined(means: Means, estimands: Estimands) -> Means:
    """Its slack is one number for each estimand and class."""
    values, gradients, slack = means
    steepness = np.ones_like(values)
    if estimands.in_logs:
        values, gradients, steepness = np.log(values), gradients / values[..., None], 1 / values

    signs, terms = np.array(estimands.signs)[:, None, None], estimands.terms
    return Means(
        (signs * terms(values)).sum(axis=0),
        (signs[..., None] * terms(gradients)).sum(axis=0),
        of_weighted_sum(signs * terms(steepness), terms(slack)),
    )


def _by_replicates(
    averages: Averages,
    estimands: Estimands,
    combined: Mapping[Level | None, Means],
    replicated: Replicated,
) -> dict[Level | None, np.ndarray]:
    found = {}
    for group, means in _replicated_means(averages, replicated.moves).items():
        means = np.log(means) if estimands.in_logs else means
        terms = estimands.terms(means)
        moves = np.tensordot(estimands.signs, terms, 1) - combined[group].values[..., None]
        found[group] = moves**2 @ replicated.scales
    return found


def _replicated_means(averages: Averages, moves: np.ndarray) -> dict[Level | None, np.ndarray]:
    """By subgroup, under each replicate's own fit: (scenarios, classes, replicates)."""
    setup, by, model = averages.setup, averages.by, averages.model
    roles, response, shown = model.roles, model.outcome.response, model.family.reported_classes
    classes = len(model.outcome.classes[shown])

    def of_rows(table: Table) -> tuple[np.ndarray, np.ndarray]:
        counts, trials = RowWeights.of(table, roles).counts, response.read(table)[1]
        copies = (1.0 if counts is None else counts) * (1.0 if trials is None else trials.values)
        columns = [replicate_values(table, name) for name in roles.replicate_weights]
        found = np.full((len(setup.scenarios), classes, len(moves)), np.nan)
        for place, totals in enumerate(found):
            for k, values in enumerate(setup.by_row(table, place, moves)):
                totals[:, k] = values @ (columns[k] * copies)
        return found, np.array([(column * copies).sum() for column in columns])

    found = averages.tables.reduce(
        lambda table: {group: of_rows(table.take(rows)) for group, rows in rows_by_group(table, by)}
    )
    return {group: totals / weights for group, (totals, weights) in found.items()}


def _unconditional(
    averages: Averages, estimands: Estimands, combined: Mapping[Level | None, Means]
) -> dict[Level | None, np.ndarray]:
    """To its pull through the coefficients, each unit adds its own rows' part in the means."""
    model, sample = averages.model, averages.model.sample
    batches = averages.tables.map(sample.batcher).map(model.basis.rebase)
    observations = Observations.of(sample)._replace(batches=batches)
    equations = Equations.of(model.family, model.estimate.point, model.estimate.bread)
    found = {group: np.empty(means.values.shape) for group, means in combined.items()}
    wanted = [(group, k) for group in combined for k in range(len(estimands.places))]
    classes = len(model.outcome.classes[model.family.reported_classes])
    for some in track(row_chunks(len(wanted), classes, _AT_ONCE, fewest=1), "sets of errors"):
        chosen = wanted[some]
        means = {group: averages.means[group].values for group, _ in chosen}
        weights = {group: averages.weights[group] * sample.batcher.weight_scale for group in means}
        parts = _OwnParts(averages.setup, averages.by, means, weights, estimands, chosen)
        stacked = replace(equations, own=parts, own_count=len(chosen) * classes)
        gradients = np.vstack([combined[group].gradients[k] for group, k in chosen])
        gradients = np.hstack([gradients, np.eye(len(gradients))])
        variances = variances_of(gradients)(model.variance.covariance(observations, stacked).matrix)
        for (group, k), each in zip(chosen, variances.reshape(-1, classes), strict=True):
            found[group][k] = each
    return found


@dataclass(frozen=True, eq=False)
class _OwnParts:
    """For some estimands of some subgroups, each row's (value - mean) / total weight.

    It travels to Dask's workers, so it keeps nothing of `Averages` that holds rows.
    """

    setup: ScenarioSetup
    by: str | None
    means: Mapping[Level | None, np.ndarray]
    weights: Mapping[Level | None, float]
    estimands: Estimands
    chosen: list[tuple[Level | None, int]]

    def __call__(self, batch: Batch) -> np.ndarray:
        classes = next(iter(self.means.values())).shape[1]
        found = np.zeros((len(self.chosen), classes, len(batch)))
        for group, rows in rows_by_group(batch.table, self.by):
            mine = [(place, k) for place, (each, k) in enumerate(self.chosen) if each == group]
            table, gaps = batch.table.take(rows), {-1: np.zeros(1)}
            for place, k in mine:
                terms = self.estimands.places[k].tolist()
                for scenario in set(terms).difference(gaps):
                    mean = self.means[group][scenario][:, None]
                    gap = next(self.setup.by_row(table, scenario), mean) - mean
                    gaps[scenario] = gap / mean if self.estimands.in_logs else gap
                signed = zip(self.estimands.signs, terms, strict=True)
                found[place][:, rows] = sum(s * gaps[t] for s, t in signed) / self.weights[group]
        found[~np.isfinite(found)] = 0  # such a mean has no error, and must not spoil the others
        return found.reshape(-1, len(batch)) * (1 if batch.trials is None else batch.trials)
