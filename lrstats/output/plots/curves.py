"""Estimates with their bounds against one variable: as bands, or as points at its levels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lrstats.effects.curves import usual_range
from lrstats.effects.subjects import level_text
from lrstats.effects.variables import Variable
from lrstats.model import Model
from lrstats.output.plots import style
from lrstats.output.words.naming import Naming

_MOST_LEVELS = 20
MOST_SUBGROUPS = 7


class Curve(NamedTuple):
    name: str
    values: np.ndarray  # the estimates and their two bounds


def values_of(model: Model, subject: Variable, points: int) -> Any:
    """Where to draw a variable."""
    if subject.kind == "factor":
        return subject.order[:_MOST_LEVELS]
    if subject.levels:  # nothing lies between a few whole values
        return np.array(subject.levels, float)
    return np.linspace(*usual_range(model, subject), points)


def is_cut(model: Model, subject: Variable) -> bool:
    """Whether far values lie beyond the axis."""
    is_continuous = subject.kind != "factor" and not subject.levels
    return is_continuous and usual_range(model, subject) != (subject.low, subject.high)


def draw(
    ax: style.Axes,
    naming: Naming,
    subject: Variable,
    values: Any,
    curves: Sequence[Curve],
    label: str | None,
) -> list[Any]:
    """Each curve's line, in a colour that the axes do not have yet."""
    is_factor, earlier, lines = subject.kind == "factor", style.models_on(ax), []
    x = np.arange(len(values), dtype=float) if is_factor else values
    spacing = min(0.15, 0.7 / len(curves)) * min(np.diff(x), default=1)
    for place, colour in enumerate(style.colours(earlier + len(curves))[earlier:]):
        name, curve = curves[place]
        text = ", ".join(filter(None, [label, name if len(curves) > 1 else ""]))
        look = style.next_model(ax, text or None) | {"color": colour}
        if is_factor or subject.levels:
            shifted = x + (earlier + place - (len(curves) - 1) / 2) * spacing
            at = shifted if is_factor else as_shown(subject, shifted)
            ax.vlines(at, curve[1], curve[2], color=colour)
            lines += ax.plot(at, curve[0], "o", markersize=4.5, clip_on=False, **look)
        else:
            at = as_shown(subject, x)
            ax.fill_between(at, curve[1], curve[2], color=colour, alpha=0.16, linewidth=0)
            lines += ax.plot(at, curve[0], **look)
    style.finish(ax, naming(subject.name), "")
    if is_factor:
        _name_levels(ax, naming, subject)
    elif subject.stored == "date":
        ax.tick_params(axis="x", labelrotation=45)
    elif subject.levels:
        ax.set_xticks(
            x, [style.literal(naming.level(subject.name, str(v)), 20) for v in subject.levels]
        )
        ax.margins(x=0.5 / len(x))
    return lines


def has_gaps(ax: style.Axes) -> bool:
    return any(np.isnan(line.get_ydata()).any() for line in ax.lines)


def legend(ax: style.Axes, title: str, label: str | None) -> None:
    """Above the axes, if there is anything to tell apart."""
    if (count := style.models_on(ax)) > 1 or label:
        above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": min(count, 3)}
        tight = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 0.8, "borderaxespad": 0}
        style.legend(ax, title=style.literal(title, 36, 2), **above, **tight)


def as_shown(subject: Variable, values: np.ndarray) -> np.ndarray:
    return (values * 86_400).astype("datetime64[s]") if subject.stored == "date" else values


def _name_levels(ax: style.Axes, naming: Naming, subject: Variable) -> None:
    label, levels = naming(subject.name), map(level_text, subject.order[:_MOST_LEVELS])
    names = [style.literal(naming.level(subject.name, level), 24) for level in levels]
    inches = style.inches(ax)[0]
    is_crowded = max(map(len, names)) * len(names) > 15 * inches
    slant = {"rotation": 90} if len(names) > 4 * inches else {"rotation": 35, "ha": "right"}
    ax.set_xticks(range(len(names)), names, **(slant if is_crowded else {}))
    ax.tick_params(axis="x", labelsize=min(style.FONT_SIZE - 1, 60 * inches / len(names)))
    ax.set_xlim(-0.5, len(names) - 0.5)
    if len(subject.order) > len(names):
        ax.set_xlabel(style.literal(f"{label} (first {len(names)} of {len(subject.order):,})"))
