"""Round numbers on a log axis."""

import numpy as np

from lrstats.output.plots.style import Axes


def in_logs(ax: Axes, which: str, low: float, high: float) -> None:
    """Make the "x" or the "y" axis one of ratios, between these logs."""
    ax.set(**{f"{which}scale": "log"})
    axis, ticks = getattr(ax, f"{which}axis"), _log_ticks(low, high)
    axis.set_ticks(ticks, [f"{tick:.10g}" for tick in ticks])
    axis.set_ticks([], minor=True)
    ax.set(**{f"{which}lim": np.exp([low, high])})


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
