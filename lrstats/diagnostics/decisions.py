"""What follows from acting on risks above a threshold: the confusion table and net benefit."""

import numbers
from typing import Any

import numpy as np
import pandas as pd

from lrstats.diagnostics.scored import Scored, scored
from lrstats.errors import LrstatsError
from lrstats.inference.arguments import as_list, check_threshold
from lrstats.model import Model


def confusion(model: Model, new: Any = None, threshold: float = 0.5) -> pd.Series:
    check_threshold(threshold)
    rows = scored(model, new, "confusion()", both_classes=False)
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
    given = np.arange(1, 100) / 100 if thresholds is None else as_list(thresholds)
    if not all(isinstance(each, numbers.Real) and 0 <= float(each) < 1 for each in given):
        raise LrstatsError(
            "thresholds= takes risks from 0 up to but not including 1, such as [0.1, 0.2]."
        )
    return decision_curve(
        scored(model, new, "net_benefit()", both_classes=False), np.array(given, float)
    )


def decision_curve(rows: Scored, chosen: np.ndarray) -> pd.DataFrame:
    (false, true), (others, events) = rows.above(chosen), rows.above(-1)
    odds, total = chosen / (1 - chosen), others + events
    columns = {
        "model": (true - false * odds) / total,
        "treat_all": (events - others * odds) / total,
    }
    return pd.DataFrame(columns, pd.Index(chosen, name="threshold"))
