"""Plots that check a fit: single rows, and the cost."""

import numpy as np
import pandas as pd

from lrstats.diagnostics import residuals as by_row
from lrstats.effects.prediction import Prediction
from lrstats.effects.predictor import DesignRows
from lrstats.inference.distributions import critical
from lrstats.model import Model
from lrstats.output.plots import style
from lrstats.output.plots.style import Axes, Look

_MOST_POINTS = 5_000
_EXTREMES = 200  # rows that thinning always keeps
_NAMED_ROWS = 3


def residuals(ax: Axes | None, model: Model, kind: str = "deviance") -> Axes:
    values = by_row.residuals(model, kind).to_numpy()
    prediction = Prediction.of(model, "probability", False, 0.05, "raise")
    (risks,), _ = model.sample.by_row(
        lambda batch: prediction.of_rows(DesignRows(batch.x, batch.offset))
    )
    ax = style.axes(ax)
    ax.axhline(0, **style.GUIDE)
    _scatter(ax, risks, values)
    if (
        model.has("binary") and not model.outcome.response.is_count
    ):  # the rows alone are two fixed curves
        risk, mean, centre, spread = by_row.binned_residuals(model, kind).to_numpy().T
        half = critical(0.05) * spread
        look: Look = {"color": style.GREY, "alpha": 0.25, "linewidth": 0}
        band = "95% band, if rows are independent" if model.roles.cluster else "95% band"
        ax.fill_between(risk, centre - half, centre + half, label=band, **look)
        ax.plot(risk, mean, "o", color=style.ORANGE, markersize=3.5, label="Mean of a bin")
        style.legend(ax, loc="upper right")
    predicted = "Predicted share" if model.family.has_shares else "Predicted risk"
    return style.finish(ax, predicted, f"{kind.capitalize()} residual")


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
            look: Look = {
                "textcoords": "offset points",
                "ha": "center",
                "size": style.FONT_SIZE - 2,
            }
            ax.annotate(style.literal(str(table.index[row]), 14), tuple(spot), (0, 4), **look)
    return style.finish(ax, "Leverage", "Cook's distance")


def cost(ax: Axes | None, model: Model, label: str | None = None) -> Axes:
    ax, costs = style.axes(ax), model.estimate.costs
    rate = getattr(model.estimator, "learning_rate", None)
    name = f"learning rate {rate:g}" if rate else model.wording.algorithm
    look = style.next_model(ax, name if label is None else label)
    ax.plot(costs, marker="o" if len(costs) <= 30 else "", markersize=4, **look)
    if label is not None or style.models_on(ax) > 1:
        style.legend(ax, loc="upper right")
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
