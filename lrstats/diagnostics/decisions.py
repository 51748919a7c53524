"""What follows from acting on risks above a threshold: the confusion table and net benefit."""

import numbers
from typing import Any

import numpy as np
import pandas as pd

from lrstats.diagnostics.entries import Entries, entries_of
from lrstats.diagnostics.scored import Scored, scored
from lrstats.errors import LrstatsError
from lrstats.inference.arguments import as_list, check_threshold
from lrstats.model import Model


def confusion(model: Model, new: Any = None, threshold: float = 0.5) -> Any:
    check_threshold(threshold)
    if not model.family.has_one_prediction:
        return class_table(model, entries_of(model, new, "confusion()"), threshold)
    rows = scored(model, new, "confusion()", both_classes=False)
    return pd.Series(rates(rows, threshold), name="confusion")


def thresholds(model: Model, new: Any = None) -> pd.DataFrame:
    rows = scored(model, new, "thresholds()", both_classes=False)
    risks = rows.risks[np.append(True, np.diff(rows.risks) > 0)]  # far log-odds round to one risk
    found, (others, events) = rates(rows, risks), rows.cumulative[:, -1]
    found["f1"] = 2 * found["tp"] / (2 * found["tp"] + found["fp"] + found["fn"])
    found["youden"] = found["sensitivity"] + found["specificity"] - 1
    found["lift"] = found["ppv"] * (others + events) / events
    return pd.DataFrame(found, pd.Index(risks, name="threshold"))


def rates(rows: Scored, threshold: Any) -> dict[str, Any]:
    (fp, tp), (others, events) = rows.above(threshold), rows.above(-1)
    tn, fn = others - fp, events - tp
    return {
        "tp": tp,
        "fp": fp,
        "tn": tn,
        "fn": fn,
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "ppv": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "accuracy": (tp + tn) / (tp + fp + tn + fn),
    }


def class_table(model: Model, rows: Entries, threshold: float = 0.5) -> pd.DataFrame:
    """Each row is called as `classify` calls it."""
    classes = list(model.outcome.classes)
    if (size := len(classes)) > 2 and threshold != 0.5:
        raise LrstatsError(
            "With more than two classes the likeliest is predicted. Leave out threshold=."
        )
    called = rows.predicted.argmax(axis=0) if size > 2 else rows.predicted[1] > threshold
    counts = np.bincount(rows.y * np.intp(size) + called, rows.weights, size**2)
    observed, predicted = (pd.Index(classes, name=name) for name in ("observed", "predicted"))
    return pd.DataFrame(counts.reshape(size, size), observed, predicted)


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
