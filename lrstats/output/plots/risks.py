"""Plots that judge predicted risks. Several models can share one of them."""

import numpy as np

from lrstats.diagnostics.auc import area
from lrstats.diagnostics.calibration import risk_groups
from lrstats.diagnostics.calibration_fits import Calibration
from lrstats.diagnostics.decisions import decision_curve
from lrstats.diagnostics.performance import average_precision
from lrstats.diagnostics.scored import Scored
from lrstats.inference.distributions import critical
from lrstats.output.plots import style
from lrstats.output.plots.style import Axes, Look

_SQUARE = (4.5, 4.3)
_MOST_POINTS = 5_000
_STRIP = 0.1  # the histogram's share of the height


def roc(ax: Axes | None, rows: Scored, label: str | None = None) -> Axes:
    ax, above = style.axes(ax, _SQUARE), _from_the_top(rows)
    rates = np.pad(above / above[:, -1:], ((0, 0), (1, 0)))
    if not style.models_on(ax):
        ax.plot([0, 1], [0, 1], **style.GUIDE)
    look = style.next_model(ax, label, f"AUC {area(rows.totals):.3f}")
    ax.plot(*rates[:, _thinned(rates.sum(axis=0))], **look)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    style.legend(ax, loc="lower right")
    return style.finish(ax, "1 - specificity", "Sensitivity")


def precision_recall(ax: Axes | None, rows: Scored, label: str | None = None) -> Axes:
    ax, (false, true) = style.axes(ax, _SQUARE), _from_the_top(rows)
    recall, precision = true / true[-1], true / (true + false)
    kept = _thinned(recall + false / false[-1])
    ax.axhline(precision[-1], **style.GUIDE)  # what guessing gives
    look = style.next_model(ax, label, f"average precision {average_precision(rows):.3f}")
    x, y = np.append(0, recall[kept]), np.append(precision[0], precision[kept])
    ax.plot(x, y, drawstyle="steps-pre", **look)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    style.legend(ax, loc="lower left" if precision[-1] > 0.3 else "upper right")
    return style.finish(ax, "Recall (sensitivity)", "Precision (PPV)")


def calibration(ax: Axes | None, rows: Scored, groups: int = 10, label: str | None = None) -> Axes:
    table, ax = risk_groups(rows, groups), style.axes(ax, _SQUARE)
    n = table["n"].to_numpy()
    predicted, observed = table["expected"].to_numpy() / n, table["observed"].to_numpy() / n
    is_first, look = not style.models_on(ax), style.next_model(ax, label)
    colour, top = look["color"], max(rows.risks[-1], observed.max())
    if not rows.variance.is_robust:
        lower, upper = _wilson(observed, n)
        ax.vlines(predicted, lower, upper, color=colour, linewidth=0.7, alpha=0.6)
        top = max(top, upper.max())
    if curve := Calibration(rows).curve:
        risks = np.linspace(curve.rows.risks[0], curve.rows.risks[-1], 200).clip(1e-9, 1 - 1e-9)
        middle, lower, upper = curve.risks(np.log(risks / (1 - risks)), 0.05)
        ax.fill_between(risks, lower, upper, color=colour, alpha=0.15, linewidth=0)
        ax.plot(risks, middle, color=colour, linewidth=1.3)
    ax.plot(predicted, observed, "o", markersize=3.5, clip_on=False, **look)
    if is_first:
        ax.plot([0, 1], [0, 1], **style.GUIDE)
    top = max(min(1.08 * top, 1.02), 0 if is_first else ax.get_xlim()[1])
    heights, edges = np.histogram(rows.risks, 50, (0, top), weights=rows.totals.sum(axis=0))
    strip: Look = {
        "transform": ax.get_xaxis_transform(),
        "fill": True,
        "alpha": 0.45,
        "linewidth": 0,
    }
    ax.stairs(0.9 * _STRIP * heights / heights.max(), edges, color=colour, **strip)
    ax.set_xlim(0, top)
    ax.set_yticks([tick for tick in ax.get_xticks() if 0 <= tick <= top])
    ax.set_ylim(-top * _STRIP / (1 - _STRIP), top)
    if label is not None or not is_first:
        style.legend(ax, loc="upper left")
    return style.finish(ax, "Predicted risk", "Observed risk")


def decision(ax: Axes | None, rows: Scored, label: str | None = None) -> Axes:
    ax = style.axes(ax)
    is_first = not style.models_on(ax)
    highest = max(min(rows.risks[-1] * 1.05, 0.99), 0 if is_first else ax.get_xlim()[1])
    curve = decision_curve(rows, thresholds := np.linspace(0, highest, 100))
    everyone, top = curve["treat_all"].to_numpy(), 0 if is_first else ax.get_ylim()[1]
    look: Look = {"color": "black", "linestyle": "-.", "linewidth": 0.9}
    ax.plot(thresholds, everyone, label="Treat all" if is_first else None, **look)
    if is_first:
        ax.axhline(0, label="Treat none", **style.GUIDE)
    ax.plot(thresholds, curve["model"].to_numpy(), zorder=3, **style.next_model(ax, label))
    top = max(top, 1.35 * everyone[0])
    ax.set(xlim=(0, highest), ylim=(-top / 9, top))
    style.legend(ax, loc="upper right")
    return style.finish(ax, "Threshold risk", "Net benefit")


def _from_the_top(rows: Scored) -> np.ndarray:
    return np.cumsum(rows.totals[:, ::-1], axis=1)


def _thinned(length: np.ndarray) -> np.ndarray | slice:
    """Points evenly along a curve, so that rare events keep their steps."""
    if len(length) <= _MOST_POINTS:
        return slice(None)
    return np.unique(length.searchsorted(np.linspace(0, length[-1], _MOST_POINTS)))


def _wilson(share: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a proportion."""
    pull = critical(0.05) ** 2 / n
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)
