"""The subjects of a model, and the comparisons by which each is told.

A subject is a variable, through all of its terms; or a factor of the formula that stands for
itself, such as C(race), I(age > 30) or I(weight / height**2). No coefficient is read as an effect.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from lrstats.effects.chosen_values import (
    factor_values,
    part_with,
    subgroup_values,
    table_of,
    usual_contrast,
)
from lrstats.effects.counts import class_counts
from lrstats.effects.jumps import is_indicator, tells_missing
from lrstats.effects.variables import Variable, quartiles, variable_design, variables
from lrstats.errors import LrstatsError, suggestion
from lrstats.formula.design import Design
from lrstats.formula.factors import Factor
from lrstats.formula.tree import Call, Ref
from lrstats.inference.arguments import as_list, check_units
from lrstats.model import Model

_MOST_SUBGROUPS = 12  # beyond these, further partners are held at one value
_KEEP_THE_NAME = ("C", "factor", "as.factor", "binned by")


class Point(NamedTuple):
    """A value of a subject: a variable's own, or a factor's code or number."""

    text: str
    value: Any


@dataclass(frozen=True, eq=False)
class Subject:
    """Each of `points` is compared with `reference`, and the log-odds multiplied by `multiple`.

    A "line" is told per `step` units, a "log" per doubling and a "curve" between two values.
    A number with an indicator is a second subject too, "missing" against its median.
    """

    name: str
    shape: Literal["levels", "line", "log", "curve", "missing"]
    columns: Sequence[str]  # of the data
    points: Sequence[Point]
    reference: Point
    factor: Factor | None = None  # if the points are this factor's, and not a variable's
    step: float = 1.0
    multiple: float = 1.0
    unit: str = "unit"

    def level(self, point: Point) -> Any:
        """As the data have it."""
        return (
            self.factor.levels[point.value] if self.factor and self.factor.levels else point.value
        )

    def is_called(self, name: Any) -> bool:
        return name in (self.name, *self.columns, self.factor and self.factor.name) and bool(name)

    def per(self, step: float) -> "Subject":
        return replace(self, step=step, multiple=self.multiple * step / self.step)


@dataclass(frozen=True, eq=False)
class Comparison:
    subject: Subject
    point: Point
    subgroup: tuple[tuple[Subject, Point], ...]  # the values of what it interacts with

    @property
    def is_reference(self) -> bool:
        return self.point == self.subject.reference


def subjects_of(model: Model, per: Mapping[str, float] | None = None) -> list[Subject]:
    """In the order of the formula."""
    design, found = variable_design(model), {}
    for factor in (design.factors[name] for term in design.effects for name in term.factors):
        if _stands_for_itself(model, design, factor):
            found[factor.name] = _of_factor(factor)
        else:
            for name in factor.variables:
                found[name] = _of_variable(model, name)
                if tells_missing(design, name):
                    found[f"{name} missing"] = _of_missing(model, name)
    steps = per or {}
    return [
        each.per(steps[each.name]) if each.shape == "line" and each.name in steps else each
        for each in found.values()
    ]


def subjects_named(models: Sequence[Model], names: Any) -> list[list[Subject]]:
    """For each model, those that it has, by their own names or those of their columns."""
    every, names = list(map(subjects_of, models)), as_list(names)
    if not names:
        raise LrstatsError("Name at least one variable.")
    for name in names:
        if not (isinstance(name, str) and any(s.is_called(name) for each in every for s in each)):
            advice = suggestion(name, (subject.name for each in every for subject in each))
            raise LrstatsError(f"{name!r} is not a variable of the model. {advice}")
    return [[s for s in each if any(map(s.is_called, names))] for each in every]


def subject_named(model: Model, name: Any) -> Subject:
    return subjects_named([model], [name])[0][0]


def check_per(models: Sequence[Model], per: Any) -> None:
    subjects = (each for model in models for each in subjects_of(model))
    lines = [each.name for each in subjects if each.shape == "line"] if per is not None else []
    advice = "For a curve, give values= to odds_ratios_for()"
    check_units(per, lines, f"not a number that enters as a straight line. {advice}")


def comparisons(
    model: Model, subject: Subject, subjects: Sequence[Subject]
) -> Iterator[Comparison]:
    """A factor that interacts with nothing has one for its reference too, for a table's sake."""
    partners = partners_of(model, subject, subjects)
    choices: list[list[tuple[Subject, Point]]] = []
    for partner in partners:
        points = _subgroups(model, partner)
        if choices and math.prod(map(len, choices)) * len(points) > _MOST_SUBGROUPS:
            points = [partner.reference if partner.shape == "levels" else points[len(points) // 2]]
        choices.append([(partner, point) for point in points])
    for subgroup in itertools.product(*choices):
        for point in subject.points:
            if not (subgroup and point == subject.reference):
                yield Comparison(subject, point, subgroup)


def partners_of(model: Model, subject: Subject, subjects: Sequence[Subject]) -> list[Subject]:
    """What the subject's effect depends on."""
    inputs = set(part_with(model, subject.columns[0]).inputs) - set(subject.columns)
    found = [
        each for each in subjects if inputs.intersection(each.columns) and each.shape != "missing"
    ]
    only_in_offsets = inputs.difference(variable_design(model).variables)
    return [*found, *(_of_variable(model, name) for name in sorted(only_in_offsets))]


def point_of(variable: Variable, value: Any) -> Point:
    if variable.stored == "date" and not isinstance(value, str):
        return Point(str(pd.Timestamp(value, unit="D").date()), value)
    is_measured = isinstance(value, float) and variable.kind != "factor"
    return Point(amount(value) if is_measured else level_text(value), value)


def amount(value: float) -> str:
    """A value of a variable: four significant digits, or all of the whole ones."""
    return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def level_text(level: Any) -> str:
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def typical(model: Model, name: str) -> Any:
    """A factor's commonest level or a number's median; without rows, the middle of its range."""
    each = variables(model)[name]
    if each.kind == "factor":
        return _commonest(model, each)
    try:
        middle = quartiles(model, name)[1]
    except LrstatsError:
        middle = (each.low + each.high) / 2
    # Between codes such as 1 and 2 lies nothing that a row could have.
    return min(map(float, each.levels), key=lambda value: abs(value - middle), default=middle)


def _commonest(model: Model, variable: Variable) -> Any:
    """By the finest factor that is made of this variable alone; without one, the reference."""
    counts, name = class_counts(model), variable.name
    counted = [
        factor
        for factor in variable_design(model).factors_with(name)
        if factor.name in counts and factor.variables == [name]
    ]
    if not counted:
        return variable.levels[0]
    finest = max(counted, key=lambda factor: len(counts[factor.name]))
    table = table_of({name: variable}, {name: variable.levels}, len(variable.levels))
    codes = factor_values(variable_design(model), [finest], table)[finest.name].astype(np.intp)
    return variable.levels[counts[finest.name].sum(axis=1)[codes].argmax()]


def counted_at(model: Model, subject: Subject, point: Point) -> tuple[str, int] | None:
    """Where `class_counts` has this level, if it does: the factor, and the level's place."""
    if subject.shape != "levels":
        return None
    if subject.factor:
        return subject.factor.name, point.value
    plain = [
        each for each in variable_design(model).factors_with(subject.name) if each.is_plain_number
    ]
    return (plain[0].name, int(point.value)) if plain else None


def _stands_for_itself(model: Model, design: Design, factor: Factor) -> bool:
    is_alone = all(
        design.factors_with(name) == [factor] and name not in design.offset_inputs
        for name in factor.variables
    )
    if not is_alone or factor.levels:
        return is_alone
    first = variables(model)[factor.variables[0]]
    # Scores have one coefficient: told by level, they would pass for free categories.
    is_score = first.kind == "factor" and len(first.levels) > 2
    return factor.width == 1 and (len(factor.variables) > 1 or is_score)


def _of_missing(model: Model, name: str) -> Subject:
    middle = point_of(variables(model)[name], typical(model, name))
    return Subject(name, "missing", [name], [Point("missing", np.nan)], middle)


def _of_factor(factor: Factor) -> Subject:
    if factor.levels is None:
        one, zero = Point("1", 1.0), Point("0", 0.0)
        return Subject(factor.name, "line", factor.variables, [one], zero, factor)
    node = factor.expression
    while isinstance(node, Call) and node.function in _KEEP_THE_NAME and not node.own:
        node = node.args[0]
    name = node.name if isinstance(node, Ref) else factor.name
    points = [Point(level_text(level), code) for code, level in enumerate(factor.levels)]
    return Subject(name, "levels", factor.variables, points, points[factor.reference], factor)


def _of_variable(model: Model, name: str) -> Subject:
    each = variables(model)[name]
    if each.kind == "factor":
        points = [point_of(each, level) for level in each.levels]
        return Subject(name, "levels", [name], points, points[0])
    low, high = each.low, each.high if each.high > each.low else each.low + 1
    ends = Subject(name, "line", [name], [Point("high", high)], Point("low", low))
    if (rise := _rise(model, name, np.linspace(low, high, 98))) is not None:
        step = (high - low) / rise if rise else 1.0  # one unit of the term, as of scale(x)
        unit = "day" if each.stored == "date" else "unit"
        return replace(ends, step=step, multiple=step / (high - low), unit=unit)
    if low > 0 and _rise(model, name, np.geomspace(low, high, 98)) is not None:
        return replace(ends, shape="log", multiple=1 / math.log2(high / low))
    (upper,), lower = usual_contrast(model, name)
    return Subject(name, "curve", [name], [point_of(each, upper)], point_of(each, lower))


def _rise(model: Model, name: str, grid: np.ndarray) -> float | None:
    """How far a variable's one factor moves over the grid, if it does so in equal steps."""
    design = variable_design(model)
    factors = [factor for factor in design.factors_with(name) if not is_indicator(factor)]
    if len(factors) != 1 or name in design.offset_inputs:
        return None
    (factor,) = factors
    if factor.levels or factor.width > 1 or factor.variables != [name]:
        return None
    if factor.is_plain_number:
        return float(grid[-1] - grid[0])
    table = table_of(variables(model), {name: grid}, len(grid))
    values = factor_values(design, [factor], table)[factor.name].ravel()
    steps = np.diff(values)
    is_even = np.allclose(steps, steps.mean(), rtol=1e-6, atol=0)
    return float(abs(values[-1] - values[0])) if is_even else None


def _subgroups(model: Model, subject: Subject) -> list[Point]:
    known = variables(model)
    if subject.shape == "levels":
        return list(subject.points)
    if factor := subject.factor:
        table = table_of(known, {name: [typical(model, name)] for name in subject.columns}, 1)
        value = factor_values(variable_design(model), [factor], table)[factor.name].item()
        return [Point(amount(value), value)]
    return [point_of(known[subject.name], value) for value in subgroup_values(model, subject.name)]
