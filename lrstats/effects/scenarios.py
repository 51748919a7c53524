"""Sums of probabilities, or of their slopes, over one table's rows with some variables changed.

Each scenario can be computed alone. Those that move every row's eta alike share the work.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lrstats.data.columns import Level, Table
from lrstats.effects.chosen_values import assigned, part_of, part_with
from lrstats.effects.predictor import DesignRows, Predictor
from lrstats.effects.shifts import NODES, interpolated
from lrstats.effects.slack import PARTS, Slack
from lrstats.effects.spread import Spread
from lrstats.effects.variables import Variable, stand_ins, variable_design, variables
from lrstats.engine.progress import track
from lrstats.errors import DataError
from lrstats.families.base import TIE, Change
from lrstats.formula.design import Design
from lrstats.formula.slopes import STEP, slope
from lrstats.inference.estimability import binding_relations, breaks
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix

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
    parts: dict[str, Design]  # by variable: the terms that its scenarios change, and the offsets
    known: dict[str, Variable]
    scenarios: Sequence[Scenario]
    slopes: dict[str, _Slope]
    fixed: Mapping[str, Level]
    slack: Slack | None
    spread: Spread | None  # of random effects, which are averaged over

    @classmethod
    def of(cls, model: Model, scenarios: Sequence[Scenario], fixed: Mapping[str, Level]) -> "Sums":
        design, predictors, parts = variable_design(model), {}, {}
        plain = replace(Predictor.of(model), design=design)
        by_relations: dict[tuple[int, ...], Predictor] = {}
        also = {name for each in scenarios for name, _ in each.also}
        for name in {each.variable for each in scenarios}:
            changed = {term for each in (name, *also, *fixed) for term in design.terms_with(each)}
            parts[name] = design.only(sorted(changed, key=lambda term: term.start), design.offsets)
            relations = binding_relations(model, changed)
            own = replace(plain, relations=tuple(relations.values()))
            predictors[name] = by_relations.setdefault(tuple(relations), own)
        slopes = {s.variable: _Slope.of(model, s.variable) for s in scenarios if s.value is None}
        spread = Spread.of(model, stand_ins(model)) if design.random else None
        known = variables(model)
        return cls(predictors, parts, known, scenarios, slopes, fixed, Slack.of(model), spread)

    def __call__(self, table: Table, weights: np.ndarray) -> Summed:
        """For each scenario, and each class that is reported."""
        rows, shared = _OverRows(self, table, weights), dict[Scenario, Summed]()
        for group in self._alike if len(table) else ():
            shared.update(rows.straight(group) if group[0].value is None else rows.shifted(group))
        found = [shared.get(each) or rows.alone(each) for each in track(self.scenarios, "effects")]
        values, gradients, slack = map(np.array, zip(*found, strict=True))
        return values, gradients, slack

    @cached_property
    def _alike(self) -> list[list[Scenario]]:
        """Groups of the scenarios whose variable moves eta by as much in one row as in another."""
        groups: dict[Any, list[Scenario]] = {}
        for each in self.scenarios:
            is_slope, name = each.value is None, each.variable
            groups.setdefault((name, is_slope, each.also), []).append(each)
        shifted, straight = [], dict[Predictor, list[Scenario]]()
        for (name, is_slope, also), group in groups.items():
            predictor = self.predictors[name]
            design, family = predictor.design, predictor.family
            terms = design.terms_with(name)
            if (self.spread and name in self.spread.inputs) or set(terms) & set(
                family.unequal_terms
            ):
                continue
            if is_slope and self.slopes[name].is_straight:
                straight.setdefault(predictor, []).extend(group)
            elif not is_slope and len(group) > NODES and not family.has_effects_by_class:
                partners = part_of(design, name).inputs
                if {name, *self.fixed, *dict(also)}.issuperset(partners):
                    shifted.append(group)
        return [*shifted, *straight.values()]

    def by_row(self, table: Table, place: int) -> np.ndarray:
        """What one scenario's sums add up, for the classes that are reported: (classes, rows)."""
        name, value, *_ = scenario = self.scenarios[place]
        predictor, family = self.predictors[name], self.predictors[name].family
        table = assigned(table, {**self.fixed, **scenario.settings}, self.known)
        rows, state = _evaluated(predictor, table, may_be_undefined=True)
        if rows.kept is not None:
            return np.zeros((len(family.classes), len(table)))[family.reported_classes]
        if value is not None:
            return family.predictions(state)
        change, _ = self.slopes[name].change(table, predictor)
        return family.slopes(state, change)[family.reported_classes]


class _OverRows:
    def __init__(self, sums: Sums, table: Table, weights: np.ndarray) -> None:
        self.sums, self.fitted, self.weights = sums, table, weights
        self.table = assigned(table, sums.fixed, sums.known)
        self._predictor = next(iter(sums.predictors.values()))
        self.family, self.shown = self._predictor.family, self._predictor.family.reported_classes
        self._unchanged: dict[Predictor, tuple[DesignRows, np.ndarray]] = {}

    def alone(self, scenario: Scenario) -> Summed:
        rows, state = self._evaluated(scenario)
        predictor, change, pushed = self.sums.predictors[scenario.variable], None, np.zeros(0, bool)
        is_open = rows.kept is not None
        if scenario.value is None:
            change, pushed = self.sums.slopes[scenario.variable].change(self.table, predictor)
            # A row on the edge of separation would jump, and a jump has no slope.
            is_open |= bool(pushed.any() and np.isfinite(predictor.eta(rows))[pushed].any())
        values, gradients = (a[self.shown] for a in self._totals(scenario, rows, state, change))
        slack = self._slack(scenario, rows, change, pushed)
        return values * np.nan if is_open else values, gradients, slack

    def straight(self, group: list[Scenario]) -> Iterator[tuple[Scenario, Summed]]:
        """Slopes that are the same in every row: multiples of the sums for a slope of 1."""
        first, predictor = self.table.take(slice(1)), self.sums.predictors[group[0].variable]
        every = (
            (each, *self.sums.slopes[each.variable].change(first, predictor)) for each in group
        )
        changes = {each: change for each, change, pushed in every if not pushed.any()}
        equations = len(self.family.classes) - 1
        units = np.eye(equations) if self.family.has_effects_by_class else np.ones((1, equations))
        if len(changes) <= len(units):
            return
        rows, state = self._evaluated(group[0])
        if rows.kept is not None:
            return
        unit_changes = [Change(Matrix([], rows.x.rows, rows.x.width), u[:, None]) for u in units]
        totals = [self._totals(group[0], rows, state, each) for each in unit_changes]
        values, gradients = (np.array(each)[:, self.shown] for each in zip(*totals, strict=True))
        slack = self._slack(group[0], rows, unit_changes[0], np.zeros(1, bool))
        moves = [np.zeros((rows.x.width, 1)), *(each.x.toarray() for each in changes.values())]
        in_theta = self._eta_gradients(Matrix.of(np.hstack(moves)), 0, len(units))[:, 1:]
        for place, (scenario, change) in enumerate(changes.items()):
            sizes = change.eta[: len(units), 0]
            gradient = np.tensordot(sizes, gradients, 1)
            gradient[:, : len(predictor.theta)] += values.T @ in_theta[:, place]
            yield scenario, (sizes @ values, gradient, slack * np.abs(sizes).max())

    def shifted(self, group: list[Scenario]) -> Iterator[tuple[Scenario, Summed]]:
        """Values that only add a constant to eta: their sums lie on one smooth curve.

        The first row, at each value, tells the constants. Values at which it has no finite eta are
        left out, as separated or aliased levels are.
        """
        name, sums = group[0].variable, self.sums
        copies = self.table.take(np.zeros(len(group), np.intp))
        copies = assigned(copies, dict(group[0].also), sums.known)
        copies.columns[name] = sums.known[name].column([each.settings[name] for each in group])
        probe = sums.predictors[name].rows(copies, unseen_is_missing=True)
        group = group if probe.kept is None else [group[place] for place in probe.kept]
        eta = sums.predictors[name].eta(probe)
        if len(finite := np.flatnonzero(np.isfinite(eta).all(axis=0))) <= NODES:
            return
        origin, shifts = group[finite[0]], eta[0, finite] - eta[0, finite[0]]
        rows, state = self._evaluated(origin)
        if rows.kept is not None or not np.isfinite(state).all():
            return
        slack = self._slack(origin, rows, None, np.zeros(0, bool))
        (in_theta,) = self._eta_gradients(probe.x, finite[0], 1)
        curve = interpolated(
            lambda shift: self._totals(origin, rows, state + shift, None), shifts, self.shown
        )
        for places, values, rises, gradients in curve:
            chosen = finite[places]
            gradients[..., : in_theta.shape[1]] += rises[..., None] * in_theta[chosen, None]
            for place, value, gradient in zip(chosen, values, gradients, strict=True):
                yield group[place], (value, gradient, slack)

    def _eta_gradients(self, x: Matrix, origin: int, equations: int) -> np.ndarray:
        """Of each row's eta less that of the row `origin`: (equations, rows, parameters)."""
        found = np.array([each.toarray().T for each in self.family.equations(x)[:equations]])
        return np.asarray(found - found[:, origin, None])

    @cached_property
    def _fitted_matrix(self) -> Matrix:
        design = self._predictor.design
        return design.matrix(design.values(self.fitted), len(self.fitted))

    def _evaluated(self, scenario: Scenario) -> tuple[DesignRows, np.ndarray]:
        name, value, may_be_undefined, _ = scenario
        predictor = self.sums.predictors[name]
        if value is None:
            if predictor not in self._unchanged:
                self._unchanged[predictor] = _evaluated(predictor, self.table, may_be_undefined)
            return self._unchanged[predictor]
        if self.fitted.columns:
            predictor = predictor.changing(self.sums.parts[name], self._fitted_matrix)
        changed = assigned(self.table, scenario.settings, self.sums.known)
        return _evaluated(predictor, changed, may_be_undefined)

    def _totals(
        self, scenario: Scenario, rows: DesignRows, state: np.ndarray, change: Change | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of every class, with their gradients."""
        name, spread = scenario.variable, self.sums.spread
        weights = self.weights if rows.kept is None else self.weights[rows.kept]
        if spread is None:
            return self.family.sums(rows.x, state, weights, change)
        table = assigned(self.table, scenario.settings, self.sums.known)  # Z changes too
        table = table if rows.kept is None else table.take(rows.kept)
        z = spread.z(table, scenario.may_be_undefined)
        slopes = spread.slopes(table, name, STEP * self.sums.slopes[name].span) if change else None
        return spread.sums(rows.x, z, state, weights, change, slopes)

    def _slack(
        self, scenario: Scenario, rows: DesignRows, change: Change | None, pushed: np.ndarray
    ) -> np.ndarray:
        slack, predictor = self.sums.slack, self.sums.predictors[scenario.variable]
        if slack is None:
            return np.zeros((len(self.family.classes), PARTS))[self.shown]
        weights = self.weights if rows.kept is None else self.weights[rows.kept]
        if change:
            return slack.of_slopes(predictor, rows, change, pushed, weights)[self.shown]
        has_own = scenario.variable in self.table.columns
        before = predictor.rows(self.table, unseen_is_missing=True) if has_own else None
        return slack.of_risks(predictor, rows, before, weights)[self.shown]


def _evaluated(
    predictor: Predictor, table: Table, may_be_undefined: bool
) -> tuple[DesignRows, np.ndarray]:
    rows = predictor.rows(table, may_be_undefined)
    if rows.kept is not None and not may_be_undefined:
        raise DataError("A term of the model is not defined at the values given. Choose others.")
    return rows, predictor.state(rows)
