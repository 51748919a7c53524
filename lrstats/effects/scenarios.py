"""Sums of probabilities, or of their slopes, over one table's rows with some variables changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Level, Table
from lrstats.effects.chosen_values import assigned, part_of, part_with
from lrstats.effects.predictor import DesignRows, Predictor
from lrstats.effects.slack import PARTS, Slack
from lrstats.effects.spread import Spread
from lrstats.effects.variables import Variable, stand_ins, variable_design, variables
from lrstats.errors import DataError
from lrstats.families.base import TIE, Change, Family
from lrstats.formula.design import Design
from lrstats.formula.slopes import STEP, slope
from lrstats.inference.estimability import binding_relations, breaks
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix

_UNPUSHED = np.zeros(1, bool)
Summed = tuple[np.ndarray, np.ndarray, np.ndarray]  # by class: sums, gradients and slack


class Scenario(NamedTuple):
    """Every row with `variable` at `value` or, with no value, the slope in that variable."""

    variable: str
    value: Level | None = None
    may_be_undefined: bool = False  # then its mean is NaN, and not an error
    also: tuple[tuple[str, Level], ...] = ()  # other variables that it sets, with their values

    @property
    def settings(self) -> dict[str, Level]:
        return dict(self.also) | ({} if self.value is None else {self.variable: self.value})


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

    @property
    def is_straight(self) -> bool:
        """Whether the change is the same in every row."""
        factors = list(self.part.factors.values())
        return len(factors) == 1 and factors[0].is_plain_number and not self.part.offsets

    def change(self, table: Table, predictor: Predictor) -> tuple[Change, np.ndarray]:
        """The change, and where it would move a row along a direction of separation."""
        raw, step = Matrix([], len(table), self.part.width), STEP * self.span
        for factor, design in self.by_factor.items():
            raw += design.slope_matrix(factor, self.variable, step, table)
        x, family = predictor.basis.apply(raw), predictor.family
        eta = _eta_change(family, x, predictor.theta)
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
            pushed |= np.abs(_eta_change(family, x, ray)) * self.span > TIE
        return Change(x, eta), pushed


@dataclass(frozen=True, eq=False)
class ScenarioSetup:
    """What the scenarios need of a model. It holds no rows, so it can travel."""

    predictors: dict[str, Predictor]  # by variable: they differ in the aliasing that matters
    parts: dict[str, Design]  # by variable: the terms that its scenarios change, and the offsets
    known: dict[str, Variable]
    scenarios: Sequence[Scenario]
    slopes: dict[str, _Slope]
    fixed: Mapping[str, Level]
    slack: Slack | None
    spread: Spread | None  # of random effects, which are averaged over

    @classmethod
    def of(
        cls, model: Model, scenarios: Sequence[Scenario], fixed: Mapping[str, Level]
    ) -> "ScenarioSetup":
        design, predictors, parts = variable_design(model), {}, {}
        plain = replace(Predictor.of(model), design=design)
        by_relations: dict[tuple[int, ...], Predictor] = {}
        also = {name for each in scenarios for name, _ in each.also}
        for name in {each.variable for each in scenarios}:
            parts[name] = replace(part_of(design, name, *also, *fixed), offsets=design.offsets)
            relations = binding_relations(model, parts[name].terms)
            own = replace(plain, relations=tuple(relations.values()))
            predictors[name] = by_relations.setdefault(tuple(relations), own)
        slopes = {s.variable: _Slope.of(model, s.variable) for s in scenarios if s.value is None}
        spread = Spread.of(model, stand_ins(model)) if design.random else None
        known = variables(model)
        return cls(predictors, parts, known, scenarios, slopes, fixed, Slack.of(model), spread)

    def by_row(
        self, table: Table, place: int, moves: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """What one scenario's sums add up, (classes, rows), with theta moved by each of `moves`.

        Nothing, where the mean is not defined.
        """
        name, value, *_ = scenario = self.scenarios[place]
        predictor, family = self.predictors[name], self.predictors[name].family
        table = assigned(table, {**self.fixed, **scenario.settings}, self.known)
        rows = predictor.rows(table, unseen_is_missing=True)
        change = self.slopes[name].change(table, predictor)[0] if value is None else None
        moves = np.zeros((1, len(predictor.theta))) if moves is None else moves
        for move in moves if rows.kept is None else ():
            state = replace(predictor, theta=predictor.theta + move).state(rows)
            if change is None:
                yield family.predictions(state)
            else:
                moved = change._replace(eta=change.eta + _eta_change(family, change.x, move))
                yield family.slopes(state, moved)[family.reported_classes]


class Summation:
    """Of any scenario, over one table's rows."""

    def __init__(self, setup: ScenarioSetup, table: Table, weights: np.ndarray) -> None:
        self.setup, self.fitted, self.weights = setup, table, weights
        self.table = assigned(table, setup.fixed, setup.known)
        self._predictor = next(iter(setup.predictors.values()))
        self.family, self.shown = self._predictor.family, self._predictor.family.reported_classes
        self._unchanged: dict[Predictor, tuple[DesignRows, np.ndarray]] = {}

    def alone(self, scenario: Scenario) -> Summed:
        rows, state = self.evaluated(scenario)
        predictor, change, pushed = self.setup.predictors[scenario.variable], None, _UNPUSHED
        is_open = rows.kept is not None
        if scenario.value is None:
            change, pushed = self.setup.slopes[scenario.variable].change(self.table, predictor)
            # A row on the edge of separation would jump, and a jump has no slope.
            is_open |= bool(pushed.any() and np.isfinite(predictor.eta(rows))[pushed].any())
        values, gradients = (a[self.shown] for a in self.totals(scenario, rows, state, change))
        slack = self.slack(scenario, rows, change, pushed)
        return values * np.nan if is_open else values, gradients, slack

    @cached_property
    def _fitted_matrix(self) -> Matrix:
        design = self._predictor.design
        return design.matrix(design.values(self.fitted), len(self.fitted))

    def evaluated(self, scenario: Scenario) -> tuple[DesignRows, np.ndarray]:
        name, value, may_be_undefined, _ = scenario
        predictor = self.setup.predictors[name]
        if value is None:
            if predictor not in self._unchanged:
                self._unchanged[predictor] = _evaluated(predictor, self.table, may_be_undefined)
            return self._unchanged[predictor]
        if self.fitted.columns:
            predictor = predictor.changing(self.setup.parts[name], self._fitted_matrix)
        changed = assigned(self.table, scenario.settings, self.setup.known)
        return _evaluated(predictor, changed, may_be_undefined)

    def totals(
        self, scenario: Scenario, rows: DesignRows, state: np.ndarray, change: Change | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of every class, with their gradients."""
        name, spread = scenario.variable, self.setup.spread
        weights = self.weights if rows.kept is None else self.weights[rows.kept]
        if spread is None:
            return self.family.sums(rows.x, state, weights, change)
        table = assigned(self.table, scenario.settings, self.setup.known)  # Z changes too
        table = table if rows.kept is None else table.take(rows.kept)
        z = spread.z(table, scenario.may_be_undefined)
        slopes = spread.slopes(table, name, STEP * self.setup.slopes[name].span) if change else None
        return spread.sums(rows.x, z, state, weights, change, slopes)

    def slack(
        self,
        scenario: Scenario,
        rows: DesignRows,
        change: Change | None = None,
        pushed: np.ndarray = _UNPUSHED,
    ) -> np.ndarray:
        slack, predictor = self.setup.slack, self.setup.predictors[scenario.variable]
        if slack is None:
            return np.zeros((len(self.family.classes), PARTS))[self.shown]
        weights = self.weights if rows.kept is None else self.weights[rows.kept]
        if change:
            return slack.of_slopes(predictor, rows, change, pushed, weights)[self.shown]
        has_own = scenario.variable in self.table.columns
        before = predictor.rows(self.table, unseen_is_missing=True) if has_own else None
        return slack.of_risks(predictor, rows, before, weights)[self.shown]


def _eta_change(family: Family, change: Matrix, theta: np.ndarray) -> np.ndarray:
    """Without the cutpoints, which do not change with a variable."""
    return np.asarray(family.eta(change, theta) - family.eta(Matrix([], 1, change.width), theta))


def _evaluated(
    predictor: Predictor, table: Table, may_be_undefined: bool
) -> tuple[DesignRows, np.ndarray]:
    rows = predictor.rows(table, may_be_undefined)
    if rows.kept is not None and not may_be_undefined:
        raise DataError("A term of the model is not defined at the values given. Choose others.")
    return rows, predictor.state(rows)
