"""Predicted probability against one variable, with the others held at typical values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lrstats.errors import LrstatsError
from lrstats.inference.aliasing import breaks, relations_of
from lrstats.inference.prediction import Prediction
from lrstats.inference.settings import part_with, subgroup_values
from lrstats.inference.variables import Variable, variable, variables
from lrstats.matrix import Matrix
from lrstats.output.naming import Naming
from lrstats.output.plots import style
from lrstats.output.subjects import level_text, point_of, table_of, typical

_POINTS = 200
_MOST_LEVELS = 20
_MOST_SUBGROUPS = 7


def draw(
    ax: style.Axes | None,
    naming: Naming,
    name: str,
    by: str | None,
    alpha: float,
    legend: bool = True,
) -> style.Axes:
    model = naming.model
    model.require("plot.effect()", "probabilities")
    subject, has_one = variable(model, name), model.likelihood.has_one_prediction
    if by == name or (by is not None and not has_one):
        raise LrstatsError("by= takes another variable, and a model with two classes.")
    if by is None and has_one:
        by = next((each for each in part_with(model, name).variables if each != name), None)
    is_factor = subject.kind == "factor"
    values: Any = (
        subject.order[:_MOST_LEVELS]
        if is_factor
        else np.linspace(subject.low, subject.high, _POINTS)
    )
    curves = list(_curves(naming, name, values, by, alpha))

    ax, handles = style.axes(ax), []
    for place, colour in enumerate(style.colours(len(curves))):
        shift = (place - (len(curves) - 1) / 2) * min(0.15, 0.7 / len(curves))
        if is_factor:
            handles.append(_points(ax, np.arange(len(values)) + shift, curves[place][1], colour))
        else:
            handles.append(_band(ax, _as_shown(subject, values), curves[place][1], colour))
    label = naming(name)
    style.finish(ax, label, f"Probability of {naming.event()}" if has_one else "Probability")
    if is_factor:
        _name_levels(ax, subject, label)
    elif subject.stored == "date":
        ax.tick_params(axis="x", labelrotation=45)
    ax.set_ylim(0, min(ax.get_ylim()[1], 1.02))
    if legend and len(curves) > 1:
        names = [f" {style.literal(text, 20)}" for text, _ in curves]  # "_" would hide an entry
        title = style.literal(naming(by or model.outcome.name), 28)
        above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": min(len(curves), 3)}
        tight = {"handlelength": 1, "handletextpad": 0.2, "columnspacing": 0.8, "borderaxespad": 0}
        style.legend(ax, handles=handles, labels=names, title=title, **above, **tight)
    return ax


def _curves(
    naming: Naming, name: str, values: Any, by: str | None, alpha: float
) -> Iterator[tuple[str, np.ndarray]]:
    """For each subgroup or class: its name, and the estimates with their two bounds."""
    model, known, count = naming.model, variables(naming.model), len(values)
    has_bands = model.has("convergence")
    prediction = Prediction.of(model, "probability", has_bands, alpha, "missing")
    held = {each: [typical(model, each)] * count for each in known if each not in (name, by)}
    for group in [None] if by is None else subgroup_values(model, by)[:_MOST_SUBGROUPS]:
        settings = held | {name: values} | ({} if by is None else {by: [group] * count})
        table = table_of(known, settings, count)
        found = prediction.of_table(table)[0]
        if relations := relations_of(
            model.basis, model.design, [name]
        ):  # an aliased effect is unknown, and must not look flat
            x = model.design.matrix(model.design.values(table, True), count).toarray()
            found[:, breaks(relations, Matrix.of(x - x[:, :1]))] = np.nan
        curves = found.reshape(-1, 3, count) if has_bands else np.stack([found] * 3, axis=1)
        if by is None:
            yield from zip(map(level_text, prediction.names), curves, strict=False)
        else:
            yield point_of(known[by], group).text, curves[0]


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
