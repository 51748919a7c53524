"""The groups' own effects, in order, with their intervals."""

import numpy as np

from lrstats.errors import LrstatsError, suggestion
from lrstats.inference.distributions import critical
from lrstats.inference.random_effects import random_effects
from lrstats.model import Model
from lrstats.output.plots import style
from lrstats.output.words.naming import Naming

_NAMED = 60  # groups; the labels of more would overlap
_DRAWN = 1_000  # of more, so many evenly spaced ranks are drawn


def draw(
    ax: style.Axes | None, model: Model, group: str | None, term: str | None, alpha: float
) -> style.Axes:
    table = random_effects(model)
    for column, given in (("group", group), ("term", term)):
        known = table[column].unique().tolist()
        if given is not None and given not in known:
            raise LrstatsError(
                f"{column}={given!r} has no random effect. {suggestion(given, known)}"
            )
        table = table[table[column] == (known[0] if given is None else given)]
    group, term, count = table["group"].iloc[0], table["term"].iloc[0], len(table)
    ranks = np.unique(np.linspace(0, count - 1, min(count, _DRAWN)).round().astype(int))
    table, is_named = table.sort_values("estimate").iloc[ranks], count <= _NAMED
    ax = style.axes(ax, (6.5, max(1.3 + 0.19 * count, 3) if is_named else 5))
    middle, half = table["estimate"].to_numpy(), critical(alpha) * table["std_error"].to_numpy()
    ax.axvline(0, **style.GUIDE)
    ax.hlines(ranks + 1, middle - half, middle + half, style.BLUE, alpha=1 if is_named else 0.3)
    ax.plot(middle, ranks + 1, "o", color=style.BLUE, markersize=4 if is_named else 1.5)
    if is_named:
        ax.set_yticks(ranks + 1, [style.literal(str(level), 28, 1) for level in table["level"]])
    units = f"{model.family.link.scale}, {100 - 100 * alpha:g}% interval"
    x = f"{Naming(model)(term)} ({units})"
    return style.finish(
        ax, style.literal(x, 80, 2), style.literal(group if is_named else f"Rank of {group}", 40, 1)
    )
