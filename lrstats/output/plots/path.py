"""A penalty's path: the cross-validated deviance and, under it, each term's size."""

import numpy as np

from lrstats.estimators.penalised.shrinkage import Shrinkage
from lrstats.output.plots import style
from lrstats.output.plots.style import Look
from lrstats.output.words.naming import Naming

SIZE = (7.5, 5.5)  # inches
_NAMED = 7  # terms; there are so many colours


def draw(ax: style.Axes | None, naming: Naming, found: Shrinkage) -> style.Axes:
    """On the user's axes, the deviance alone."""
    if ax is not None:
        return deviance(ax, found)
    from matplotlib import pyplot

    top, bottom = pyplot.subplots(2, sharex=True, figsize=SIZE, layout="constrained")[1]
    return both(top, bottom, naming, found)


def both(top: style.Axes, bottom: style.Axes, naming: Naming, found: Shrinkage) -> style.Axes:
    deviance(top, found).set_xlabel("")
    _sizes(bottom, naming, found)
    return top


def deviance(ax: style.Axes, found: Shrinkage) -> style.Axes:
    assert found.path is not None
    strength, held_out, error = (found.path[k] for k in ("strength", "cv_deviance", "cv_std_error"))
    ax.plot(strength, held_out, color=style.BLUE, label="Cross-validated")
    band: Look = {"color": style.BLUE, "alpha": 0.15, "linewidth": 0, "label": "± 1 standard error"}
    ax.fill_between(strength, held_out - error, held_out + error, **band)
    ax.plot(strength, found.path["deviance"], color=style.GREY, linewidth=1, label="Fitted rows")
    how = "Given" if found.rule is None else "Chosen"
    label = f"{how}: {found.strength:.3g}, {len(found.selected):,} of {found.terms:,} terms"
    ax.axvline(found.strength, label=label, **style.GUIDE)
    # Overfitting can make the deviance so large that its dip would not show.
    if ax.get_ylim()[1] > (ceiling := 1.5 * (held_out[0] + error[0])):
        ax.set_ylim(0.95 * found.path["deviance"].min(), ceiling)
    return _finished(ax, "Deviance")


def _sizes(ax: style.Axes, naming: Naming, found: Shrinkage) -> style.Axes:
    assert found.path is not None
    assert found.sizes is not None
    strength, colours = found.path["strength"], style.colours(_NAMED)
    for place, (name, sizes) in enumerate(found.sizes.items()):
        if place < _NAMED:
            label = style.literal(naming(name), 28, 2).lstrip("_")  # or it is not listed
            ax.plot(strength, sizes, color=colours[place], label=label, zorder=3)
        else:
            count = len(found.sizes) - _NAMED
            label = f"The next {count}" if place == _NAMED else ""
            ax.plot(strength, sizes, color="#c8c8c8", linewidth=0.7, label=label)
    ax.axvline(found.strength, **style.GUIDE)
    ax.set_ylim(0, 1.05 * float(np.max([0, *map(np.max, found.sizes.values())])) or 1)
    return _finished(ax, "SD of each term's part")


def _finished(ax: style.Axes, y: str) -> style.Axes:
    ax.set_xscale("log")
    if ax.get_legend_handles_labels()[0]:
        style.legend(ax, loc="upper left", bbox_to_anchor=(1, 1))
    return style.finish(ax, "Strength of the penalty", y)
