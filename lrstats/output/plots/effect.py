"""Adjusted probability against one variable. Without rows, the others are at typical values."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lrstats.effects.averages import Scenario, at_one_row
from lrstats.effects.chosen_values import fixed_values, part_with, subgroup_values
from lrstats.effects.margins import means_by_fit, probability_columns
from lrstats.effects.mean_errors import Estimands, Estimated, estimated_at_one_row
from lrstats.effects.subjects import level_text, point_of, typical
from lrstats.effects.variables import Variable, variable, variables
from lrstats.errors import LrstatsError
from lrstats.model import Model
from lrstats.output.naming import Naming
from lrstats.output.plots import style

_POINTS = 15, 100  # the fewest and the most of a curve
_PREDICTIONS = 2_000_000  # for one curve: each point predicts every row again
_MOST_LEVELS = 20
_MOST_SUBGROUPS = 7


def alone(
    ax: style.Axes | None,
    naming: Naming,
    name: str,
    by: str | None,
    at: Mapping[str, Any] | None,
    alpha: float,
) -> style.Axes:
    """The plot without a caption, so it names the held values itself."""
    model = naming.model
    model.require("plot.effect()", "probabilities")
    name = variable(model, name).name
    if by == name or (by is not None and not model.family.has_one_prediction):
        raise LrstatsError("by= takes another variable, and a model with two classes.")
    chosen = fixed_values(model, at)
    by = partner(model, name, chosen) if by is None else variable(model, by).name
    if name in chosen or by in chosen:
        varied = name if name in chosen else by
        raise LrstatsError(f"The plot varies {varied}, so it cannot hold it. Leave it out of at=.")
    held = {
        key: value for key, value in held_values(model, chosen).items() if key not in (name, by)
    }
    ax = draw(ax, naming, name, by, held, alpha)
    if not model.has("rows"):
        if held:
            style.note(ax, f"Held at {naming.held(held)}. A loaded model has no rows to average.")
    elif held:
        style.note(ax, f"Averaged over the fitted rows, at {naming.held(held)}.")
    elif len(variables(model)) > 1:
        style.note(ax, "Averaged over the fitted rows.")
    return ax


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
    naming: Naming,
    name: str,
    by: str | None,
    held: Mapping[str, Any],
    alpha: float,
    legend: bool = True,
) -> style.Axes:
    model = naming.model
    subject, has_one = variable(model, name), model.family.has_one_prediction
    is_factor = subject.kind == "factor"
    values: Any
    if is_factor:
        values = subject.order[:_MOST_LEVELS]
        x = np.arange(len(values), dtype=float)
    elif subject.levels:  # nothing lies between a few whole values
        values = x = np.array(subject.levels, float)
    else:
        values = x = np.linspace(
            subject.low, subject.high, np.clip(_PREDICTIONS // model.tally.nobs, *_POINTS)
        )
    curves = list(_curves(model, name, values, by, held, alpha))

    ax, handles = style.axes(ax), []
    spacing = min(0.15, 0.7 / len(curves)) * min(np.diff(x), default=1)
    for place, colour in enumerate(style.colours(len(curves))):
        shift, curve = (place - (len(curves) - 1) / 2) * spacing, curves[place][1]
        if is_factor:
            handles.append(_points(ax, x + shift, curve, colour))
        elif subject.levels:
            handles.append(_points(ax, _as_shown(subject, x + shift), curve, colour))
        else:
            handles.append(_band(ax, _as_shown(subject, x), curve, colour))
    label = naming(name)
    predicted = naming.predicted.capitalize()
    style.finish(ax, label, f"{predicted} of {naming.event()}" if has_one else predicted)
    if is_factor:
        _name_levels(ax, subject, label)
    elif subject.stored == "date":
        ax.tick_params(axis="x", labelrotation=45)
    elif subject.levels:
        ax.set_xticks(x, map(str, subject.levels))
        ax.margins(x=0.5 / len(x))
    ax.set_ylim(0, min(ax.get_ylim()[1], 1.02))
    if legend and len(curves) > 1:
        names = [f" {style.literal(text, 20)}" for text, _ in curves]  # "_" would hide an entry
        title = style.literal(naming(by or model.outcome.name), 28)
        above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": min(len(curves), 3)}
        tight = {"handlelength": 1, "handletextpad": 0.2, "columnspacing": 0.8, "borderaxespad": 0}
        style.legend(ax, handles=handles, labels=names, title=title, **above, **tight)
    return ax


def _curves(
    model: Model, name: str, values: Any, by: str | None, held: Mapping[str, Any], alpha: float
) -> Iterator[tuple[str, np.ndarray]]:
    """For each subgroup or class: its name, and the estimates with their two bounds."""
    scenarios = [Scenario(name, value, may_be_undefined=True) for value in values]
    for group, means in _means(model, scenarios, by, held).items():
        columns = probability_columns([model], means, alpha)
        ends = ("lower", "upper") if model.has("errors") else ("estimate", "estimate")
        curves = np.array([columns[key] for key in ("estimate", *ends)]).transpose(2, 0, 1)
        if by is None:
            classes = model.outcome.classes[model.family.reported_classes]
            yield from zip(map(level_text, classes), curves, strict=True)
        else:
            yield point_of(variable(model, by), group).text, curves[0]


def _means(
    model: Model, scenarios: list[Scenario], by: str | None, held: Mapping[str, Any]
) -> dict[Any, Estimated]:
    """A factor's subgroups are its own rows, as in `adjusted_probabilities`; a number is set."""

    def averaged(by: str | None, fixed: Mapping[str, Any]) -> dict[Any, Estimated]:
        return means_by_fit([model], scenarios, Estimands.each_alone(len(scenarios)), by, fixed)

    def at(fixed: Mapping[str, Any]) -> Estimated:
        if model.has("rows"):
            return averaged(None, fixed)[None]
        values, errors = estimated_at_one_row(model, at_one_row(model, scenarios, fixed))
        return Estimated(values[None], errors[None])

    if by is None:
        return {None: at(held)}
    groups, split = subgroup_values(model, by)[:_MOST_SUBGROUPS], variable(model, by)
    if model.has("rows") and split.levels and len(split.levels) <= _MOST_SUBGROUPS:
        found = averaged(by, held)
        if found.keys() == set(groups):
            return {group: found[group] for group in groups}
    return {group: at({**held, by: group}) for group in groups}


def _band(ax: style.Axes, x: np.ndarray, curve: np.ndarray, colour: Any) -> Any:
    ax.fill_between(x, curve[1], curve[2], color=colour, alpha=0.16, linewidth=0)
    return ax.plot(x, curve[0], color=colour)[0]


def _points(ax: style.Axes, x: np.ndarray, curve: np.ndarray, colour: Any) -> Any:
    ax.vlines(x, curve[1], curve[2], color=colour)
    return ax.plot(x, curve[0], "o", color=colour, markersize=4.5, clip_on=False)[0]


def _as_shown(subject: Variable, values: np.ndarray) -> np.ndarray:
    return (values * 86_400).astype("datetime64[s]") if subject.stored == "date" else values


def _name_levels(ax: style.Axes, subject: Variable, label: str) -> None:
    names = [style.literal(level_text(level), 20) for level in subject.order[:_MOST_LEVELS]]
    inches = ax.get_position().width * ax.figure.get_figwidth()
    is_crowded = max(map(len, names)) * len(names) > 15 * inches
    slant = {"rotation": 90} if len(names) > 4 * inches else {"rotation": 35, "ha": "right"}
    ax.set_xticks(range(len(names)), names, **(slant if is_crowded else {}))
    ax.tick_params(axis="x", labelsize=min(style.FONT_SIZE - 1, 60 * inches / len(names)))
    ax.set_xlim(-0.5, len(names) - 0.5)
    if len(subject.order) > len(names):
        ax.set_xlabel(style.literal(f"{label} (first {len(names)} of {len(subject.order):,})"))
