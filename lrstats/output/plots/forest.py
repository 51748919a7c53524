"""The forest plot of effects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lrstats.effects.comparisons import Effect, Ratio
from lrstats.output.naming import Line, Naming
from lrstats.output.plots import style
from lrstats.output.scales import Scale

MOST_LEVELS = 60  # of one variable
_MOST_LINES = 100
_WIDEST = 14.0  # a log axis ends at about a million, either way


def shown_lines(naming: Naming, found: Sequence[Effect]) -> list[Line]:
    lines = list(naming.lines([replace(effect, tests={}) for effect in found]))
    if (extra := len(lines) - _MOST_LINES) > 0:
        return [*lines[:_MOST_LINES], Line(("", "", ""), f"... and {extra:,} more rows", "plain")]
    return lines


def height(lines: Sequence[Line]) -> float:
    """In inches."""
    return 0.8 + len(lines) * (0.26 if len(lines) < 25 else 0.18)


def draw(ax: style.Axes, scale: Scale, lines: Sequence[Line], alpha: float) -> style.Axes:
    ratios = {row: line.ratio for row, line in enumerate(lines) if line.ratio}
    low, high = _limits(list(ratios.values()), _WIDEST if scale.is_ratio else np.inf)
    if scale.is_ratio:
        ax.set_xscale("log")
        ticks = _log_ticks(low, high)
        ax.set_xticks(ticks, [f"{tick:.10g}" for tick in ticks])
        ax.set_xticks([], minor=True)
    else:
        ax.locator_params(axis="x", nbins=5)
    ax.set(xlim=scale.shown([low, high]), ylim=(len(lines) - 0.4, -0.6))
    ax.axvline(scale.null, **style.GUIDE)
    style.finish(ax, scale.heading(alpha), "")
    ax.spines["left"].set_visible(False)

    points_per_line = ax.get_position().height * ax.figure.get_figheight() * 72 / len(lines)
    size = min(style.FONT_SIZE, 0.8 * points_per_line)
    for row, ratio in ratios.items():
        _interval(ax, scale, row, ratio, (low, high), size / 2)
        beside = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
        ax.annotate(scale.cell(ratio), (1, row), (8, 0), va="center", fontsize=size, **beside)
    _name_rows(ax, lines, size)
    return ax


def _interval(
    ax: style.Axes, scale: Scale, row: int, ratio: Ratio, limits: tuple[float, float], size: float
) -> None:
    """What lies beyond the axis, as a separated estimate does, is an arrow at its end."""
    if np.isnan(ratio.estimate):
        return
    estimate, *ends = np.clip([ratio.estimate, ratio.lower, ratio.upper], *limits)
    ax.plot(scale.shown(ends), [row, row], color=style.BLUE, linewidth=size / 3)
    marker = {limits[0]: "<", limits[1]: ">"}.get(estimate, "s")
    face = "white" if ratio.comparison.is_reference else style.BLUE
    look = {"color": style.BLUE, "markerfacecolor": face, "markersize": size, "clip_on": False}
    ax.plot(scale.shown(estimate), row, marker, **look)


def _name_rows(ax: style.Axes, lines: Sequence[Line], size: float) -> None:
    """Aligned on the left, so that levels can be indented under their factor."""
    names = ["    " * (line.kind == "level") + style.literal(line.text, 44) for line in lines]
    ax.set_yticks(range(len(lines)), names, fontsize=size, horizontalalignment="left")
    texts = ax.get_yticklabels()
    for text, line in zip(texts, lines, strict=True):
        text.set_fontweight("bold" if line.kind == "group" else "normal")
    widest = max(text.get_window_extent().width for text in texts) * 72 / ax.figure.dpi
    ax.tick_params(axis="y", length=0, pad=widest + 10)


def _limits(ratios: Sequence[Ratio], widest: float) -> tuple[float, float]:
    every = [0.0, *(x for r in ratios for x in (r.estimate, r.lower, r.upper))]
    values = np.clip(np.array(every)[np.isfinite(every)], -widest, widest)
    margin = 0.06 * np.ptp(values) or 1.0
    return values.min() - margin, values.max() + margin


def _log_ticks(low: float, high: float) -> np.ndarray:
    """Round numbers, 1 among them, that are far enough apart on a log axis."""
    from matplotlib.ticker import MaxNLocator

    if high - low < 1.2:
        ticks = np.array(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*np.exp([low, high])))
    elif high - low < 2.5:
        ticks = np.array([0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10])
    elif high - low < 4.7:
        ticks = np.outer(10.0 ** np.arange(-3, 3), [1, 2, 5]).ravel()
    else:
        ticks = 10.0 ** (np.arange(-7, 8) * np.ceil((high - low) / 10))
    return np.asarray(ticks[(ticks >= np.exp(low)) & (ticks <= np.exp(high))])
