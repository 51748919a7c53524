"""Scenarios that move every row's eta alike share their passes over the rows."""

from collections.abc import Iterator

import numpy as np

from lrstats.data.columns import Table
from lrstats.data.labels import as_labels
from lrstats.effects.chosen_values import part_of
from lrstats.effects.interpolation import NODES, interpolated
from lrstats.effects.predictor import Predictor
from lrstats.effects.scenarios import Scenario, ScenarioSetup, Summation, Summed
from lrstats.engine.progress import track
from lrstats.families.base import Change, Family
from lrstats.numerics.matrix import Matrix

Shared = Iterator[tuple[Scenario, Summed]]  # what it leaves out is summed alone


def summed(setup: ScenarioSetup, table: Table, weights: np.ndarray) -> Summed:
    """For each scenario, and each class that is reported."""
    over, shared = Summation(setup, table, weights), dict[Scenario, Summed]()
    for group in _alike(setup) if len(table) else ():
        shared.update(_straight(over, group) if group[0].value is None else _shifted(over, group))
    found = [shared.get(each) or over.alone(each) for each in track(setup.scenarios, "effects")]
    values, gradients, slack = map(np.array, zip(*found, strict=True))
    return values, gradients, slack


def _alike(setup: ScenarioSetup) -> list[list[Scenario]]:
    """The slopes of plain numbers; and the values of each variable that interacts with none."""
    slopes, values = dict[Predictor, list[Scenario]](), dict[str, list[Scenario]]()
    for each in setup.scenarios:
        name = each.variable
        if each.also or not _has_one_effect(setup, name):
            continue
        if each.value is not None:
            values.setdefault(name, []).append(each)
        elif setup.slopes[name].is_straight:
            slopes.setdefault(setup.predictors[name], []).append(each)

    def only_shifts(name: str) -> bool:
        predictor = setup.predictors[name]
        is_alone = {name, *setup.fixed}.issuperset(part_of(predictor.design, name).inputs)
        return is_alone and not predictor.family.has_effects_by_class

    many = [group for name, group in values.items() if len(group) > NODES and only_shifts(name)]
    return [*slopes.values(), *many]


def _has_one_effect(setup: ScenarioSetup, name: str) -> bool:
    """The same at every cutpoint, and in every group of a random effect."""
    predictor = setup.predictors[name]
    is_unequal = {*predictor.design.terms_with(name)} & {*predictor.family.unequal_terms}
    return not is_unequal and not (setup.spread and name in setup.spread.inputs)


def _straight(over: Summation, group: list[Scenario]) -> Shared:
    """Slopes that are the same in every row: multiples of the sums for a slope of 1."""
    first, predictor = over.table.take(slice(1)), over.setup.predictors[group[0].variable]
    family, changes = over.family, {}
    for each in group:
        change, pushed = over.setup.slopes[each.variable].change(first, predictor)
        if not pushed.any():
            changes[each] = change
    equations = len(family.classes) - 1
    units = np.eye(equations) if family.has_effects_by_class else np.ones((1, equations))
    if len(changes) <= len(units):
        return
    rows, state = over.evaluated(group[0])
    if rows.kept is not None:
        return
    unit_changes = [Change(Matrix([], rows.x.rows, rows.x.width), unit[:, None]) for unit in units]
    totals = [over.totals(group[0], rows, state, each) for each in unit_changes]
    values, gradients = (np.array(each)[:, over.shown] for each in zip(*totals, strict=True))
    slack = over.slack(group[0], rows, unit_changes[0])
    moves = [np.zeros((rows.x.width, 1)), *(each.x.toarray() for each in changes.values())]
    in_theta = _eta_gradients(family, Matrix.of(np.hstack(moves)), 0, len(units))[:, 1:]
    for place, (scenario, change) in enumerate(changes.items()):
        sizes = change.eta[: len(units), 0]
        gradient = np.tensordot(sizes, gradients, 1)
        gradient[:, : len(predictor.theta)] += values.T @ in_theta[:, place]
        yield scenario, (sizes @ values, gradient, slack * np.abs(sizes).max())


def _shifted(over: Summation, group: list[Scenario]) -> Shared:
    """Values that only add a constant to eta, so that their sums lie on one smooth curve."""
    name, predictor = group[0].variable, over.setup.predictors[group[0].variable]
    copies = over.table.take(np.zeros(len(group), np.intp))  # one row tells all the constants
    copies.columns[name] = over.setup.known[name].column([each.settings[name] for each in group])
    probe = predictor.rows(copies, unseen_is_missing=True)
    group = group if probe.kept is None else [group[place] for place in probe.kept]
    eta = predictor.eta(probe)
    if len(finite := np.flatnonzero(np.isfinite(eta).all(axis=0))) <= NODES:
        return
    origin, shifts = group[finite[0]], eta[0, finite] - eta[0, finite[0]]
    rows, state = over.evaluated(origin)
    if rows.kept is not None or not np.isfinite(state).all():
        return
    # Any separation now lies in this variable alone, so a row's part in it follows from its level.
    levels = over if predictor.rays is None else _by_level(over, name)
    for place in np.flatnonzero(np.isinf(eta).all(axis=0)):
        yield group[place], levels.alone(group[place])
    slack = levels.slack(origin, rows if levels is over else levels.evaluated(origin)[0])
    (in_theta,) = _eta_gradients(over.family, probe.x, finite[0], 1)

    def sums_at(shift: float) -> tuple[np.ndarray, np.ndarray]:
        return over.totals(origin, rows, state + shift, None)

    for places, values, rises, gradients in interpolated(sums_at, shifts, over.shown):
        chosen = finite[places]
        gradients[..., : in_theta.shape[1]] += rises[..., None] * in_theta[chosen, None]
        for place, value, gradient in zip(chosen, values, gradients, strict=True):
            yield group[place], (value, gradient, slack)


def _by_level(over: Summation, name: str) -> Summation:
    """One row for each value of a variable, with the weight of them all."""
    if name not in over.fitted.columns:
        return over
    codes = as_labels(over.fitted.columns[name]).codes
    _, firsts, level = np.unique(codes, return_index=True, return_inverse=True)
    return Summation(over.setup, over.fitted.take(firsts), np.bincount(level, over.weights))


def _eta_gradients(family: Family, x: Matrix, origin: int, equations: int) -> np.ndarray:
    """Of each row's eta less that of the row `origin`: (equations, rows, parameters)."""
    found = np.array([each.toarray().T for each in family.equations(x)[:equations]])
    return np.asarray(found - found[:, origin, None])
