"""The rows in the plane of two numbers, and where the predicted class changes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.effects.prediction import Prediction
from lrstats.effects.subjects import level_text, typical
from lrstats.effects.variables import variable, variable_design, variable_tables, variables
from lrstats.errors import LrstatsError
from lrstats.formula.functions import numeric
from lrstats.output.plots import style
from lrstats.output.plots.style import Axes
from lrstats.output.words.naming import Naming

_GRID = 200
_MOST_POINTS = 5_000


def draw(ax: Axes | None, naming: Naming, x: str, y: str) -> Axes:
    model = naming.model
    model.require("plot.boundary()", "probabilities", "classes", "predictions", "residuals", "rows")
    pair = [variable(model, name) for name in (x, y)]
    if x == y or any(each.kind == "factor" or each.stored == "date" for each in pair):
        raise LrstatsError(
            "plot.boundary() needs two different numeric variables. For a factor or a date, use "
            "plot.effect(variable, by=)."
        )
    known = variables(model)
    held = {name: typical(model, name) for name in known if name not in (x, y)}
    across, up = np.meshgrid(*(np.linspace(each.low, each.high, _GRID) for each in pair))
    columns = {name: known[name].column([value], across.size) for name, value in held.items()}
    columns |= {x: pair[0].column(across.ravel()), y: pair[1].column(up.ravel())}
    kind = Prediction.of(model, "probability", False, 0.05, "missing")
    kind = replace(kind, predictor=replace(kind.predictor, design=variable_design(model)))
    p = kind.of_table(Table(columns, pd.RangeIndex(across.size)))[0].reshape(-1, _GRID, _GRID)
    leads = p - 0.5 if len(p) == 1 else [p[k] - np.delete(p, k, 0).max(0) for k in range(len(p))]

    ax = style.axes(ax)
    notes = _rows(ax, naming, x, y)
    crossing = [lead for lead in leads if (lead < 0).any() and (lead > 0).any()]
    for lead in crossing:
        ax.contour(across, up, lead, [0], colors="black", linewidths=1.2)
    line = "the risk is a half" if len(p) == 1 else "the likeliest class changes"
    notes.append(f"Along the line {line}." if crossing else f"There is no point here where {line}.")
    if held:
        notes.append(f"Held fixed: {naming.held(held)}.")
    ax.use_sticky_edges = False
    ax.margins(0.04)
    title = style.literal(naming(model.outcome.name), 16, 3)
    style.legend(ax, title=title, loc="upper left", bbox_to_anchor=(1, 1))
    style.note(style.finish(ax, naming(x), naming(y)), " ".join(notes))
    return ax


def _rows(ax: Axes, naming: Naming, x: str, y: str) -> list[str]:
    """With trials, a row is drawn for each outcome that it has."""
    model, outcome = naming.model, naming.model.outcome
    stride = -(-model.sample.rows // _MOST_POINTS)

    def points(table: Table) -> np.ndarray:
        table = table.take(slice(None, None, stride))
        found, trials = outcome.encode(table)
        has = [found == k for k in range(len(outcome.classes))]
        has = has if trials is None else [found < trials, found > 0]
        return np.array([numeric(table.columns[x]), numeric(table.columns[y]), *has])

    across, up, *classes = np.hstack(variable_tables(model).collect(points))
    colours, size = style.colours(len(classes)), 16 if len(across) < 500 else 7
    for k, (level, has) in enumerate(zip(outcome.classes, classes, strict=True)):
        look = {"marker": "o^sDv"[k % 5], "color": colours[k], "alpha": 0.6, "linewidths": 0}
        label = style.literal(level_text(level), 16, 2)
        ax.scatter(across[has > 0], up[has > 0], size, label=label, **look)
    return [f"One row in {stride:,} is drawn."] if stride > 1 else []
