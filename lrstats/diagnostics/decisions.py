"""What follows from acting on risks above a threshold: the confusion table and net benefit."""

from typing import Any

import numpy as np
import pandas as pd

from lrstats.diagnostics.scored import scored
from lrstats.errors import LrstatsError
from lrstats.fitting.model import Model
from lrstats.inference.distributions import check_share
from lrstats.inference.variables import as_list


def confusion(model: Model, new: Any = None, threshold: float = 0.5) -> pd.Series:
    if threshold not in (0, 1):
        check_share("threshold", threshold)
    rows = scored(model, new, "confusion()")
    fp, tp = rows.above(threshold)
    tn, fn = rows.above(-1) - (fp, tp)
    counts = {"tp": tp, "fp": fp, "tn": tn, "fn": fn}
    shares = {
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "ppv": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "accuracy": (tp + tn) / (tp + fp + tn + fn),
    }
    return pd.Series(counts | shares, name="confusion")


def net_benefit(model: Model, thresholds: Any = None, new: Any = None) -> pd.DataFrame:
    """Vickers and Elkin's: true positives less false ones, weighed by the threshold's odds."""
    chosen = np.array(np.arange(1, 100) / 100 if thresholds is None else as_list(thresholds))
    if (
        chosen.dtype.kind not in "iuf"
        or chosen.ndim != 1
        or not ((chosen >= 0) & (chosen < 1)).all()
    ):
        raise LrstatsError(
            "thresholds= takes risks from 0 up to but not including 1, such as [0.1, 0.2]."
        )
    rows = scored(model, new, "net_benefit()")
    (false, true), (others, events) = rows.above(chosen), rows.above(-1)
    odds, total = chosen / (1 - chosen), others + events
    columns = {
        "model": (true - false * odds) / total,
        "treat_all": (events - others * odds) / total,
    }
    return pd.DataFrame(columns, pd.Index(chosen, name="threshold"))
