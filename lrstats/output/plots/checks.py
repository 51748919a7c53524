"""Plots that check a fit: discrimination, calibration, net benefit, single rows and the cost."""

import numpy as np
import pandas as pd

from lrstats.diagnostics import residuals as by_row
from lrstats.diagnostics.auc import area
from lrstats.diagnostics.calibration import risk_groups
from lrstats.diagnostics.decisions import decision_curve
from lrstats.diagnostics.scored import Scored
from lrstats.effects.prediction import Prediction
from lrstats.effects.predictor import DesignRows
from lrstats.inference.distributions import critical
from lrstats.model import Model
from lrstats.output.plots import style
from lrstats.output.plots.style import Axes

_MOST_POINTS = 5_000
_EXTREMES = 200  # rows that thinning always keeps
_NAMED_ROWS = 3


def roc(ax: Axes | None, rows: Scored) -> Axes:
    ax = style.axes(ax, (4.5, 4.3))
    above = np.pad(np.cumsum(rows.totals[:, ::-1], axis=1), ((0, 0), (1, 0)))
    rates = above / above[:, -1:]
    if (
        rates.shape[1] > _MOST_POINTS
    ):  # evenly along the curve, so that rare events keep their steps
        length = rates.sum(axis=0)
        rates = rates[:, np.unique(length.searchsorted(np.linspace(0, 2, _MOST_POINTS)))]
    ax.plot([0, 1], [0, 1], **style.GUIDE)
    ax.plot(*rates, color=style.BLUE, label=f"AUC {area(rows.totals):.3f}")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    style.legend(ax, loc="lower right")
    return style.finish(ax, "1 - specificity", "Sensitivity")


def calibration(ax: Axes | None, rows: Scored, groups: int = 10) -> Axes:
    table, roles = risk_groups(rows, groups), rows.roles
    n = table["n"].to_numpy()
    predicted, observed = table["expected"].to_numpy() / n, table["observed"].to_numpy() / n
    ax, top = style.axes(ax, (4.5, 4.3)), max(predicted.max(), observed.max())
    if not (roles.sampling_weights or roles.cluster or roles.strata):
        lower, upper = _wilson(observed, n)
        ax.vlines(predicted, lower, upper, color=style.BLUE, linewidth=1)
        top = max(top, upper.max())
    ax.plot([0, 1], [0, 1], **style.GUIDE)
    ax.plot(predicted, observed, "o", color=style.BLUE, markersize=4, clip_on=False)
    limits = (0, min(1.08 * top, 1.02))
    ax.set(xlim=limits, ylim=limits)
    return style.finish(ax, "Predicted risk", "Observed risk")


def decision(ax: Axes | None, rows: Scored) -> Axes:
    ax = style.axes(ax)
    thresholds = np.linspace(0, min(rows.risks[-1] * 1.05, 0.99), 100)
    curve = decision_curve(rows, thresholds)
    everyone = curve["treat_all"].to_numpy()
    ax.plot(thresholds, curve["model"].to_numpy(), color=style.BLUE, label="Model", zorder=3)
    ax.plot(thresholds, everyone, color=style.ORANGE, linestyle="-.", lw=1.1, label="Treat all")
    ax.axhline(0, label="Treat none", **style.GUIDE)
    ax.set(xlim=(0, thresholds[-1]), ylim=(-0.15 * everyone[0], 1.35 * everyone[0]))
    style.legend(ax, loc="upper right")
    return style.finish(ax, "Threshold risk", "Net benefit")


def residuals(ax: Axes | None, model: Model, kind: str = "deviance") -> Axes:
    values = by_row.residuals(model, kind).to_numpy()
    prediction = Prediction.of(model, "probability", False, 0.05, "raise")
    (risks,), _ = model.sample.by_row(
        lambda batch: prediction.of_rows(DesignRows(batch.x, batch.offset))
    )
    ax = style.axes(ax)
    ax.axhline(0, **style.GUIDE)
    _scatter(ax, risks, values)
    return style.finish(ax, "Predicted risk", f"{kind.capitalize()} residual")


def row_labels(index: pd.Index) -> str:
    """What the marks of an influence plot are."""
    text = "The most influential rows are marked with their index labels"
    if index.name is None and index.dtype.kind == "i":
        return f"{text}; a file's rows, like any default index, count from 0."
    return f"{text}."


def influence(ax: Axes | None, table: pd.DataFrame) -> Axes:
    leverage, distance = table["leverage"].to_numpy(), table["cooks_distance"].to_numpy()
    ax = style.axes(ax)
    _scatter(ax, leverage, distance)
    ax.margins(0.1)
    ax.locator_params(axis="x", nbins=4)
    spans = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    named: list[np.ndarray] = []
    for row in _largest(distance, _NAMED_ROWS):
        spot = np.array([leverage[row], distance[row]])
        if all((np.abs(spot - other) / spans > (0.25, 0.07)).any() for other in named):
            named.append(spot)
            look = {"textcoords": "offset points", "ha": "center", "size": style.FONT_SIZE - 2}
            ax.annotate(style.literal(str(table.index[row]), 14), spot, (0, 4), **look)
    return style.finish(ax, "Leverage", "Cook's distance")


def cost(ax: Axes | None, model: Model) -> Axes:
    ax, costs = style.axes(ax), model.estimate.costs
    ax.plot(costs, color=style.BLUE, marker="o" if len(costs) <= 30 else "", markersize=4)
    ax.locator_params(axis="x", integer=True, nbins=7)
    ax.ticklabel_format(axis="y", useOffset=False)
    return style.finish(ax, "Iteration", f"{model.wording.qualifier}cost".capitalize())


def _scatter(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Of many rows: a fixed random sample, and the most extreme."""
    if (count := len(x)) > _MOST_POINTS:
        sample = np.random.default_rng(0).choice(count, _MOST_POINTS, replace=False)
        kept = np.unique([*sample, *_largest(np.abs(y), _EXTREMES), *_largest(x, _EXTREMES)])
        x, y = x[kept], y[kept]
        note = f"{len(kept):,} of {count:,} rows, with the most extreme"
        ax.set_title(note, loc="right", fontsize=style.FONT_SIZE - 2, color=style.GREY)
    ax.scatter(x, y, s=14 if count < 500 else 6, color=style.BLUE, alpha=0.5, linewidths=0)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the largest finite values, in falling order."""
    places = np.flatnonzero(np.isfinite(values))
    if len(places) > count:
        places = places[np.argpartition(-values[places], count)[:count]]
    return places[np.argsort(-values[places], kind="stable")]


def _wilson(share: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a proportion."""
    pull = critical(0.05) ** 2 / n
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)
