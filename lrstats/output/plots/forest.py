"""The forest plot of effects."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lrstats.effects.comparisons import Effect, Ratio
from lrstats.output.plots import style
from lrstats.output.plots.log_axis import in_logs
from lrstats.output.plots.style import Look
from lrstats.output.words.naming import Line, Naming
from lrstats.output.words.scales import Scale

MOST_LEVELS = 60  # of one variable
_MOST_LINES = 100
_WIDEST = 14.0  # a log axis ends at about a million, either way


class TextColumn(NamedTuple):
    header: str
    cells: Mapping[int, str]  # by row


def shown_lines(naming: Naming, found: Sequence[Effect]) -> list[Line]:
    lines = list(naming.lines([replace(effect, tests={}) for effect in found]))
    if (extra := len(lines) - _MOST_LINES) > 0:
        return [*lines[:_MOST_LINES], Line(("", "", ""), f"... and {extra:,} more rows", "plain")]
    return lines


def height(lines: Sequence[Line]) -> float:
    """In inches."""
    return 0.8 + _heights(lines).sum() * (0.26 if len(lines) < 25 else 0.18)


def draw(
    ax: style.Axes,
    scale: Scale,
    lines: Sequence[Line],
    alpha: float,
    columns: Sequence[TextColumn] = (),
) -> style.Axes:
    """`columns` stand to the right; by default, the numbers that are drawn."""
    ratios = {row: line.ratio for row, line in enumerate(lines) if line.ratio}
    low, high = _limits(list(ratios.values()), _WIDEST if scale.is_ratio else np.inf)
    heights = _heights(lines)
    places = heights.cumsum() - (heights + 1) / 2
    ax.set(xlim=scale.shown([low, high]), ylim=(heights.sum() - 0.4, -0.6))
    if scale.is_ratio:
        in_logs(ax, "x", low, high)
    else:
        ax.locator_params(axis="x", nbins=5)
    ax.axvline(scale.null, **style.GUIDE)
    style.finish(ax, scale.heading(alpha), "")
    ax.spines["left"].set_visible(False)

    points_per_line = style.inches(ax)[1] * 72 / heights.sum()
    size = min(style.FONT_SIZE - (len(columns) > 1), 0.8 * points_per_line)
    for row, ratio in ratios.items():
        _interval(ax, scale, places[row], ratio, (low, high), size / 2)
    numbers = TextColumn("", {row: scale.cell(ratio) for row, ratio in ratios.items()})
    _write_columns(ax, columns or [numbers], places, size)
    _name_rows(ax, lines, places, size)
    return ax


def _write_columns(
    ax: style.Axes, columns: Sequence[TextColumn], places: np.ndarray, size: float
) -> None:
    look: Look = {
        "xycoords": ax.get_yaxis_transform(),
        "textcoords": "offset points",
        "fontsize": size,
    }
    start = 8.0
    for header, cells in columns:
        texts = [
            ax.annotate(text, (1, places[row]), (start, 0), va="center", **look)
            for row, text in cells.items()
        ]
        if header:
            top: Look = {"va": "bottom", "fontweight": "bold", "annotation_clip": False}
            texts.append(ax.annotate(header, (1, -0.6), (start, 0), **top, **look))
        start += _widest(ax, texts) + 10


def _widest(ax: style.Axes, texts: Sequence[Any]) -> float:
    """In points."""
    return float(max((t.get_window_extent().width for t in texts), default=0) * 72 / ax.figure.dpi)


def _wrapped(line: Line) -> str:
    text = style.literal(line.text, 42, 3)
    return textwrap.indent(text, "    " if line.kind == "level" else "")


def _heights(lines: Sequence[Line]) -> np.ndarray:
    """A long name runs on, and takes more room."""
    return np.array([1 + _wrapped(line).count("\n") for line in lines], float)


def _interval(
    ax: style.Axes, scale: Scale, row: float, ratio: Ratio, limits: tuple[float, float], size: float
) -> None:
    """What lies beyond the axis, as a separated estimate does, is an arrow at its end."""
    if np.isnan(ratio.estimate):
        return
    estimate, *ends = np.clip([ratio.estimate, ratio.lower, ratio.upper], *limits)
    ax.plot(scale.shown(ends), [row, row], color=style.BLUE, linewidth=size / 3)
    marker = {limits[0]: "<", limits[1]: ">"}.get(estimate, "s")
    face = "white" if ratio.comparison.is_reference else style.BLUE
    look: Look = {
        "color": style.BLUE,
        "markerfacecolor": face,
        "markersize": size,
        "clip_on": False,
    }
    ax.plot(scale.shown(estimate), row, marker, **look)


def _name_rows(ax: style.Axes, lines: Sequence[Line], places: np.ndarray, size: float) -> None:
    """Aligned on the left, so that levels can be indented under their factor."""
    ax.set_yticks(places, list(map(_wrapped, lines)), fontsize=size, ha="left", va="center")
    texts = ax.get_yticklabels()
    for text, line in zip(texts, lines, strict=True):
        text.set_fontweight("bold" if line.kind == "group" else "normal")
    ax.tick_params(axis="y", length=0, pad=_widest(ax, texts) + 10)


def _limits(ratios: Sequence[Ratio], widest: float) -> tuple[float, float]:
    every = [0.0, *(x for r in ratios for x in (r.estimate, r.lower, r.upper))]
    values = np.clip(np.array(every)[np.isfinite(every)], -widest, widest)
    margin = 0.06 * np.ptp(values) or 1.0
    return values.min() - margin, values.max() + margin
