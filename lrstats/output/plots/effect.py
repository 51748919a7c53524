"""Adjusted probability against one variable. Without rows, the others are at typical values."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lrstats.effects.averages import at_one_row
from lrstats.effects.chosen_values import (
    check_free_to_vary,
    fixed_values,
    part_with,
    subgroup_values,
)
from lrstats.effects.comparisons import Models
from lrstats.effects.margins import means_by_fit, probability_columns
from lrstats.effects.mean_errors import Estimands, Estimated, estimated_at_one_row
from lrstats.effects.scenarios import Scenario
from lrstats.effects.subjects import point_of, typical
from lrstats.effects.variables import variable, variables
from lrstats.errors import LrstatsError
from lrstats.model import Model
from lrstats.output.plots import curves, style
from lrstats.output.plots.curves import MOST_SUBGROUPS, Curve
from lrstats.output.words.absences import no_mean
from lrstats.output.words.naming import Naming

_POINTS = 15, 100  # the fewest and the most of a curve
_PREDICTIONS = 2_000_000  # for one curve: each point predicts every row again


def alone(
    ax: style.Axes | None,
    models: Models,
    naming: Naming,
    name: str,
    by: str | None,
    at: Mapping[str, Any] | None,
    alpha: float,
    label: str | None,
) -> style.Axes:
    """The plot without a caption, so it names the held values itself."""
    model = naming.model
    model.require("plot.effect()", "probabilities")
    name, by, chosen = checked(model, name, by, at)
    check_free_to_vary(model, name, chosen)
    held = {
        key: value for key, value in held_values(model, chosen).items() if key not in (name, by)
    }
    is_first = ax is None or not style.models_on(ax)
    ax, notes = draw(ax, models, naming, name, by, held, alpha, label=label), []
    if not model.has("rows"):
        if held:
            notes.append(f"Held at {naming.held(held)}. A loaded model has no rows to average.")
    elif held:
        notes.append(f"Averaged over the fitted rows, at {naming.held(held)}.")
    elif len(variables(model)) > 1:
        notes.append("Averaged over the fitted rows.")
    if curves.is_cut(model, variable(model, name)):
        notes.append("Far values lie beyond the axis.")
    if curves.has_gaps(ax):
        notes.append(no_mean(model))
    if notes and is_first:
        style.note(ax, " ".join(notes))
    return ax


def checked(
    model: Model, name: str, by: str | None, at: Mapping[str, Any] | None
) -> tuple[str, str | None, dict[str, Any]]:
    """The variable, the one that has a curve for each value, and those that are held."""
    name = variable(model, name).name
    if by == name or (by is not None and not model.family.has_one_prediction):
        raise LrstatsError(
            "by= must name a different variable, and needs a model with two classes."
        )
    chosen = fixed_values(model, at)
    by = partner(model, name, chosen) if by is None else variable(model, by).name
    if name in chosen or by in chosen:
        varied = name if name in chosen else by
        raise LrstatsError(
            f"The plot varies {varied}, so it cannot also fix its value. Leave it out of at=."
        )
    return name, by, chosen


def held_values(model: Model, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Without rows, every variable's. The chosen come first, so that a short list has them."""
    if model.has("rows"):
        return dict(chosen)
    others = {name: typical(model, name) for name in variables(model) if name not in chosen}
    return {**chosen, **others}


def partner(model: Model, name: str, chosen: Mapping[str, Any]) -> str | None:
    """A variable that this one interacts with, unless the curves are needed for the classes."""
    if not model.family.has_one_prediction:
        return None
    free = (each for each in part_with(model, name).variables if each not in (name, *chosen))
    return next(free, None)


def draw(
    ax: style.Axes | None,
    models: Models,
    naming: Naming,
    name: str,
    by: str | None,
    held: Mapping[str, Any],
    alpha: float,
    legend: bool = True,
    label: str | None = None,
) -> style.Axes:
    model = naming.model
    subject, has_one = variable(model, name), model.family.has_one_prediction
    points = int(np.clip(_PREDICTIONS // (model.tally.nobs * len(models)), *_POINTS))
    values = curves.values_of(model, subject, points)
    scenarios = [Scenario(name, value, may_be_undefined=True) for value in values]
    found = list(_curves(models, naming, scenarios, by, held, alpha))
    ax = style.axes(ax)
    curves.draw(ax, naming, subject, values, found, label)
    predicted = naming.predicted.capitalize()
    ax.set_ylabel(
        style.literal(f"{predicted} of {naming.event()}" if has_one else predicted, 36, 2)
    )
    ax.autoscale(axis="y")
    ax.set_ylim(0, min(ax.get_ylim()[1], 1.02))
    if legend:
        curves.legend(ax, naming(by or model.outcome.name) if len(found) > 1 else "", label)
    return ax


def _curves(
    models: Models,
    naming: Naming,
    scenarios: list[Scenario],
    by: str | None,
    held: Mapping[str, Any],
    alpha: float,
) -> Iterator[Curve]:
    """For each subgroup or class."""
    model = models[0]
    for group, means in _means(models, scenarios, by, held).items():
        columns = probability_columns(models, means, alpha)
        ends = ("lower", "upper") if model.has("errors") else ("estimate", "estimate")
        found = np.array([columns[key] for key in ("estimate", *ends)]).transpose(2, 0, 1)
        if by is None:
            classes = model.outcome.classes[model.family.reported_classes]
            yield from map(Curve, map(naming.outcome_class, classes), found)
        else:
            yield Curve(naming.level(by, point_of(variable(model, by), group).text), found[0])


def _means(
    models: Models, scenarios: list[Scenario], by: str | None, held: Mapping[str, Any]
) -> dict[Any, Estimated]:
    """A factor's subgroups are its own rows, as in `adjusted_probabilities`; a number is set."""
    model = models[0]

    def averaged(by: str | None, fixed: Mapping[str, Any]) -> dict[Any, Estimated]:
        return means_by_fit(models, scenarios, Estimands.each_alone(len(scenarios)), by, fixed)

    def at(fixed: Mapping[str, Any]) -> Estimated:
        if model.has("rows"):
            return averaged(None, fixed)[None]
        found = [estimated_at_one_row(each, at_one_row(each, scenarios, fixed)) for each in models]
        return Estimated(*np.stack(found, axis=1))

    if by is None:
        return {None: at(held)}
    groups, split = subgroup_values(model, by)[:MOST_SUBGROUPS], variable(model, by)
    if model.has("rows") and split.levels and len(split.levels) <= MOST_SUBGROUPS:
        found = averaged(by, held)
        if found.keys() == set(groups):
            return {group: found[group] for group in groups}
    return {group: at({**held, by: group}) for group in groups}
