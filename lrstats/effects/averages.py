"""Mean probabilities, or their slopes, over the fitted rows with some variables changed.

One pass gives every mean with its gradient, so one delta method serves all of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.columns import Level, Table
from lrstats.data.labels import as_labels, level_counts
from lrstats.effects.chosen_values import assigned, part_with
from lrstats.effects.predictor import DesignRows, Predictor
from lrstats.effects.slack import PARTS, Slack
from lrstats.effects.spread import Spread
from lrstats.effects.variables import (
    Variable,
    stand_ins,
    variable_design,
    variable_tables,
    variables,
)
from lrstats.engine.progress import track
from lrstats.errors import DataError, LrstatsError, suggestion, warn
from lrstats.families.base import TIE, Change
from lrstats.formula.design import Design
from lrstats.formula.slopes import STEP, slope
from lrstats.inference.estimability import binding_relations, breaks
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix
from lrstats.sample.screening import Seen
from lrstats.sample.weights import RowWeights


class Scenario(NamedTuple):
    """Every row with `variable` at `value` or, with no value, the slope in that variable."""

    variable: str
    value: Level | None = None
    may_be_undefined: bool = False  # then its mean is NaN, and not an error
    also: tuple[tuple[str, Level], ...] = ()  # other variables that it sets, with their values

    @property
    def settings(self) -> dict[str, Level]:
        return dict(self.also) | ({} if self.value is None else {self.variable: self.value})


class Means(NamedTuple):
    values: np.ndarray  # (scenarios, classes); NaN where the data do not determine a mean
    gradients: np.ndarray  # (scenarios, classes, parameters); NaN where a mean is at a limit
    slack: np.ndarray  # (scenarios, classes, parts): see Slack


class Averages:
    """The scenarios' `means` by subgroup, in order. The one key is None if there is no `by`."""

    def __init__(
        self, model: Model, scenarios: Sequence[Scenario], by: str | None, at: Mapping[str, Level]
    ) -> None:
        names = model.sample.reader.names
        if by is not None and (not isinstance(by, str) or by not in [*names, *variables(model)]):
            raise LrstatsError(f"by={by!r} is not a column of the data. {suggestion(by, names)}")
        self.model, self.by, self.sums = model, by, Sums.of(model, scenarios, at)
        self.tables = variable_tables(model, [] if by is None or by in self.sums.known else [by])
        sums, roles, response = self.sums, model.roles, model.outcome.response

        def of_table(table: Table) -> tuple[dict[Any, Any], Seen | None]:
            found = {}
            for group, places in subgroups(table, by):
                rows = table if by is None else table.take(places)
                total, trials = RowWeights.of(rows, roles).total, response.read(rows)[1]
                weights = np.ones(len(rows)) if total is None else total
                weights = weights if trials is None else weights * trials.values
                found[group] = (*sums(rows, weights), weights.sum())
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
    sums = replace(Sums.of(model, scenarios, {}), fixed=row)
    return _means(model, *sums(Table({}, pd.RangeIndex(1)), np.ones(1)), 1.0)


def _means(
    model: Model, values: np.ndarray, gradients: np.ndarray, slack: np.ndarray, weight: float
) -> Means:
    shown = model.family.reported_classes
    if model.estimate.limit:  # no Wald error is honest for a mean of exactly 0 or 1
        gradients[~gradients.any(axis=-1)] = np.nan
    return Means(*(each[:, shown] / weight for each in (values, gradients, slack)))


@dataclass(frozen=True, eq=False)
class _Slope:
    """How the design changes with one variable: the product rule, a factor at a time."""

    variable: str
    span: float  # the variable's range
    by_factor: dict[str, Design]
    part: Design

    @classmethod
    def of(cls, model: Model, name: str) -> "_Slope":
        part, each = part_with(model, name), variables(model)[name]
        by_factor = {
            factor.name: part.only(term for term in part.terms if factor.name in term.factors)
            for factor in part.factors_with(name)
        }
        return cls(name, each.high - each.low or 1.0, by_factor, part)

    def change(self, table: Table, predictor: Predictor) -> tuple[Change, np.ndarray]:
        """The change, and where it would move a row along a direction of separation."""
        raw, step = Matrix([], len(table), self.part.width), STEP * self.span
        for factor, design in self.by_factor.items():
            raw += design.slope_matrix(factor, self.variable, step, table)
        x, family = predictor.basis.apply(raw), predictor.family
        none = Matrix([], 1, x.width)  # cutpoints do not change with the variable

        def moved(theta: np.ndarray) -> np.ndarray:
            return np.asarray(family.eta(x, theta) - family.eta(none, theta))

        eta = moved(predictor.theta)
        for name, node in self.part.offsets.items():
            offset = slope(name, node, self.variable, step, table, self.part.own)
            eta += family.offset_sign * offset
        if not np.isfinite(eta).all():
            raise DataError(
                f"The slope in {self.variable} is infinite or undefined in some rows, as that of a "
                "square root is at 0. Compare values with adjusted_probabilities() instead."
            )
        if predictor.relations and breaks(predictor.relations, raw.scaled(self.span)).any():
            eta = eta * np.nan
        pushed = np.zeros(eta.shape, bool)
        for ray in () if predictor.rays is None else predictor.rays:
            pushed |= np.abs(moved(ray)) * self.span > TIE
        return Change(x, eta), pushed


@dataclass(frozen=True, eq=False)
class Sums:
    predictors: dict[str, Predictor]  # by variable: they differ in the aliasing that matters
    known: dict[str, Variable]
    scenarios: Sequence[Scenario]
    slopes: dict[str, _Slope]
    fixed: Mapping[str, Level]
    slack: Slack | None
    spread: Spread | None  # of random effects, which are averaged over

    @classmethod
    def of(cls, model: Model, scenarios: Sequence[Scenario], fixed: Mapping[str, Level]) -> "Sums":
        design, predictors = variable_design(model), {}
        also = {name for each in scenarios for name, _ in each.also}
        for name in {each.variable for each in scenarios}:
            changed = [term for each in (name, *also, *fixed) for term in design.terms_with(each)]
            relations = tuple(binding_relations(model, changed).values())
            predictors[name] = replace(Predictor.of(model), design=design, relations=relations)
        slopes = {s.variable: _Slope.of(model, s.variable) for s in scenarios if s.value is None}
        spread = Spread.of(model, stand_ins(model)) if design.random else None
        return cls(predictors, variables(model), scenarios, slopes, fixed, Slack.of(model), spread)

    def __call__(
        self, table: Table, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each scenario's sums, their gradients, and their slack."""
        found, table = [], assigned(table, self.fixed, self.known)
        unchanged: tuple[DesignRows, np.ndarray] | None = None  # most slopes can share these
        for scenario in track(self.scenarios, "effects"):
            name, value, may_be_undefined, _ = scenario
            predictor, change, is_open = self.predictors[name], None, False
            if value is not None:
                changed = assigned(table, scenario.settings, self.known)
                rows, state = _evaluated(predictor, changed, may_be_undefined)
            else:
                if unchanged is None or predictor.basis.relations:
                    unchanged = _evaluated(predictor, table, may_be_undefined)
                rows, state = unchanged
                change, pushed = self.slopes[name].change(table, predictor)
                if predictor.rays is not None:
                    # A row on the edge of separation would jump, and a jump has no slope.
                    is_open = bool(np.isfinite(predictor.eta(rows))[pushed].any())
            kept = weights if rows.kept is None else weights[rows.kept]
            if self.spread:
                values, gradients = self._over_groups(scenario, table, rows, state, kept, change)
            else:
                values, gradients = predictor.family.sums(rows.x, state, kept, change)
            slack = np.zeros((len(values), PARTS))
            if self.slack and change:
                slack = self.slack.of_slopes(predictor, rows, change, pushed, kept)
            elif self.slack:
                before = predictor.rows(table, True) if name in table.columns else None
                slack = self.slack.of_risks(predictor, rows, before, kept)
            is_open |= rows.kept is not None
            found.append((values * np.nan if is_open else values, gradients, slack))
        values, gradients, slacks = map(np.array, zip(*found, strict=True))
        return values, gradients, slacks

    def _over_groups(
        self,
        scenario: Scenario,
        table: Table,
        rows: DesignRows,
        state: np.ndarray,
        weights: np.ndarray,
        change: Change | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Changing a variable changes Z too."""
        assert self.spread is not None
        table, name = assigned(table, scenario.settings, self.known), scenario.variable
        table = table if rows.kept is None else table.take(rows.kept)
        z = self.spread.z(table, scenario.may_be_undefined)
        slopes = self.spread.slopes(table, name, STEP * self.slopes[name].span) if change else None
        return self.spread.sums(rows.x, z, state, weights, change, slopes)

    def by_row(self, table: Table, place: int) -> np.ndarray:
        """What one scenario's sums add up, for the classes that are reported: (classes, rows)."""
        name, value, *_ = scenario = self.scenarios[place]
        predictor, family = self.predictors[name], self.predictors[name].family
        table = assigned(table, {**self.fixed, **scenario.settings}, self.known)
        rows, state = _evaluated(predictor, table, may_be_undefined=True)
        if rows.kept is not None:
            return np.zeros((len(family.classes), len(table)))[family.reported_classes]
        if value is not None:
            return family.probabilities(state)[family.reported_classes]
        change, _ = self.slopes[name].change(table, predictor)
        return family.slopes(state, change)[family.reported_classes]


def _evaluated(
    predictor: Predictor, table: Table, may_be_undefined: bool
) -> tuple[DesignRows, np.ndarray]:
    rows = predictor.rows(table, may_be_undefined)
    if rows.kept is not None and not may_be_undefined:
        raise DataError("A term of the model is not defined at the values given. Choose others.")
    return rows, predictor.state(rows)


def subgroups(table: Table, by: str | None) -> Iterator[tuple[Level | None, slice | np.ndarray]]:
    if by is None:
        yield None, slice(None)
        return
    labels = as_labels(table.columns[by])
    present = np.flatnonzero(level_counts(labels))
    if len(present) > limits.SUBGROUPS:
        raise DataError(
            f"by={by!r} has more than the limit of {limits.SUBGROUPS:,} values. Group them first."
        )
    for code in present:
        yield labels.levels[code], np.flatnonzero(labels.codes == code)
