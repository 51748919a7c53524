"""Discrimination, accuracy and calibration in one table."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from lrstats.diagnostics.auc import area_with_interval
from lrstats.diagnostics.calibration import recalibration
from lrstats.diagnostics.scored import scored
from lrstats.model import Model


def brier(log_odds: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    return float((expit(log_odds) - y) ** 2 @ weights / weights.sum())


def performance(model: Model, new: Any = None, alpha: float = 0.05) -> pd.Series:
    rows = scored(model, new, "performance()")
    log_odds, y, weights = rows.log_odds, rows.y, rows.weights
    auc, lower, upper = area_with_interval(rows, alpha)
    measures = {
        "auc": auc,
        "auc_lower": lower,
        "auc_upper": upper,
        "brier": brier(log_odds, y, weights),
        "log_loss": -log_expit(log_odds * (2.0 * y - 1)) @ weights / weights.sum(),
        "calibration_intercept": recalibration(log_odds, y, weights, slope=False),
        "calibration_slope": recalibration(log_odds, y, weights, slope=True),
    }
    return pd.Series(measures, name="performance")
