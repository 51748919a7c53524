"""Odds ratios against a reference value of one variable, with its knots and a rug."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lrstats.data.columns import Table
from lrstats.effects.chosen_values import subgroup_values
from lrstats.effects.comparisons import Models, outcomes_of
from lrstats.effects.curves import inner_knots
from lrstats.effects.odds import odds_ratios_for
from lrstats.effects.subjects import point_of, typical
from lrstats.effects.variables import Variable, variable, variable_tables
from lrstats.formula.functions import numeric
from lrstats.model import Model
from lrstats.output.plots import curves, style
from lrstats.output.plots.curves import MOST_SUBGROUPS, Curve
from lrstats.output.plots.log_axis import in_logs
from lrstats.output.plots.style import Look
from lrstats.output.words.naming import Naming

_POINTS = 150
_RUG = 1_500  # marks
_BEYOND = 2.0  # in logs: how far past the estimates the axis follows their bounds


def draw(
    ax: style.Axes | None,
    models: Models,
    naming: Naming,
    name: str,
    reference: Any = None,
    by: str | None = None,
    held: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
    label: str | None = None,
) -> style.Axes:
    model = naming.model
    model.require('plot.effect(scale="odds_ratio")', "odds", "estimates")
    subject = variable(model, name)
    usual = subject.levels[0] if subject.kind == "factor" else typical(model, name)
    reference = usual if reference is None else subject.value(reference)
    values, knots = curves.values_of(model, subject, _POINTS), inner_knots(model, subject)
    if is_continuous := subject.kind != "factor" and not subject.levels:
        values = np.unique([*values, *knots, reference])
    table = odds_ratios_for(models, name, list(values), reference, by, held, alpha)
    found = list(_curves(naming, name, by, table, len(values)))
    ax = style.axes(ax)
    logs = np.log([curve.values for curve in found])
    limits = [0.0, *_limits(logs), *(np.log(ax.get_ylim()) if style.models_on(ax) else ())]
    ax.axhline(1, **style.GUIDE)
    lines = curves.draw(ax, naming, subject, values, found, label)
    if is_continuous:
        at = np.searchsorted(values, knots)
        for line, curve in zip(lines, found, strict=True):
            look: Look = {"color": line.get_color(), "markerfacecolor": "white", "markersize": 4}
            ax.plot(curves.as_shown(subject, values[at]), curve.values[0, at], "o", **look)
        _rug(ax, model, subject, values[0], values[-1])
    in_logs(ax, "y", min(limits), max(limits))
    against = naming.level(name, point_of(subject, reference).text)
    ax.set_ylabel(f"{naming.scale.heading(alpha)}\nagainst {style.literal(against, 30)}")
    curves.legend(ax, naming(by) if by else "", label)
    return ax


def _curves(naming: Naming, name: str, by: str | None, table: Any, points: int) -> Iterator[Curve]:
    """The table has its outcomes in turn, and within each its subgroups."""
    model = naming.model
    ends = ["lower", "upper"] if model.has("errors") else ["odds_ratio"] * 2
    each = table[["odds_ratio", *ends]].to_numpy(float).reshape(-1, points, 3).transpose(0, 2, 1)
    each = np.where((each > 0) & np.isfinite(each), each, np.nan)  # a log axis has no 0
    if by is None:
        names = ["" if k is None else naming.event(k) for k in outcomes_of(model, name)]
    else:
        groups = subgroup_values(model, by)[:MOST_SUBGROUPS]
        names = [naming.level(by, point_of(variable(model, by), group).text) for group in groups]
    return map(Curve, names, each)


def _limits(logs: np.ndarray) -> np.ndarray:
    """From each curve's estimates and bounds. There is room below for the rug."""
    logs = np.nan_to_num(logs)
    low = max(logs.min(), logs[:, 0].min() - _BEYOND)
    high = min(logs.max(), logs[:, 0].max() + _BEYOND)
    return np.asarray([low, high] + np.array([-0.1, 0.04]) * (high - low or 1.0))


def _rug(ax: style.Axes, model: Model, subject: Variable, low: float, high: float) -> None:
    if not model.has("rows"):
        return
    name, stride = subject.name, model.sample.rows // _RUG + 1

    def some(table: Table) -> np.ndarray:
        return np.array(numeric(table.columns[name])[::stride])

    x = np.unique(np.concatenate(variable_tables(model).collect(some)))
    x = curves.as_shown(subject, x[(low <= x) & (x <= high)])
    look: Look = {"color": style.GREY, "markeredgewidth": 0.4, "markersize": 9, "alpha": 0.6}
    ax.plot(x, np.zeros(len(x)), "|", transform=ax.get_xaxis_transform(), **look)
