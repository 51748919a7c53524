"""The look that all plots share. It is set on the axes, and never in matplotlib's own state."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from lrstats.output.writers.characters import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:  # matplotlib is imported only when a plot is made
    Axes = Any

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, ORANGE = _COLOURS[:2]
GREY = "#707070"
FONT_SIZE = 9
_MODEL = "lrstats-model-"
Look = dict[str, Any]  # matplotlib's keywords
GUIDE: Look = {"color": GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 1}


def axes(ax: Axes | None, size: tuple[float, float] = (5.5, 4.0)) -> Axes:
    """The user's axes, or new ones that a notebook or `plt.show()` will show."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def colours(count: int) -> list[Any]:
    if count <= len(_COLOURS):
        return list(_COLOURS[:count])
    from matplotlib import colormaps

    return list(colormaps["viridis"](np.linspace(0, 0.9, count)))


def models_on(ax: Axes) -> int:
    return sum(str(line.get_gid()).startswith(_MODEL) for line in ax.lines)


def next_model(ax: Axes, label: str | None, measure: str = "") -> dict[str, Any]:
    """For the one line that stands for a model: a colour of its own, and its legend."""
    place = models_on(ax)
    name = f"Model {place + 1}" if place else "" if measure else "Model"
    name = name if label is None else literal(str(label), 30, 2)
    text = f"{name} ({measure})" if name and measure else name or measure
    text = f" {text}" if text.startswith("_") else text  # or matplotlib would hide it
    return {"color": _COLOURS[place % len(_COLOURS)], "label": text, "gid": f"{_MODEL}{place}"}


def finish(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(literal(x, 36, 2), fontsize=FONT_SIZE)
    ax.set_ylabel(literal(y, 36, 2), fontsize=FONT_SIZE)
    ax.tick_params(labelsize=FONT_SIZE - 1)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, **options: Any) -> None:
    size = FONT_SIZE - 1.5
    ax.legend(fontsize=size, title_fontsize=size, frameon=False, **options)


def note(ax: Axes, text: str) -> None:
    """Small print under the label of the x axis, wrapped to the width of the axes."""
    place: Look = {
        "xycoords": ax.xaxis.label,
        "textcoords": "offset points",
        "ha": "center",
        "va": "top",
    }
    wrapped = literal(text, max(int(17 * inches(ax)[0]), 20), 6)
    ax.annotate(wrapped, (0.5, 0), (0, -4), size=FONT_SIZE - 2, color=GREY, **place)


def literal(text: str, width: int = 40, lines: int = 1) -> str:
    """Users' text, never read as mathematics. Too long a text loses its middle."""
    text, room = one_line(text), width * lines
    if len(text) > room:
        text = f"{text[: room // 2]}…{text[1 - room // 2 :]}"
    return (textwrap.fill(text, width) if lines > 1 else text).replace("$", r"\$")


def inches(ax: Axes) -> np.ndarray:
    """Its width and height."""
    return np.asarray(ax.bbox.size) / ax.figure.dpi
