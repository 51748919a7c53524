"""Discrimination, accuracy and calibration in one table."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from lrstats.diagnostics.auc import area, area_error, influence_on_area
from lrstats.diagnostics.calibration import recalibration
from lrstats.diagnostics.scored import scored
from lrstats.fitting.model import Model
from lrstats.inference.distributions import critical


def brier(log_odds: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    return float((expit(log_odds) - y) ** 2 @ weights / weights.sum())


def performance(model: Model, new: Any = None, alpha: float = 0.05) -> pd.Series:
    rows = scored(model, new, "performance()")
    log_odds, y, weights = rows.log_odds, rows.y, rows.weights
    auc = area(rows.totals)
    half = critical(alpha, rows.survey and rows.survey.df) * area_error(
        rows, influence_on_area(rows)
    )
    measures = {
        "auc": auc,
        "auc_lower": np.maximum(auc - half, 0),
        "auc_upper": np.minimum(auc + half, 1),
        "brier": brier(log_odds, y, weights),
        "log_loss": -log_expit(log_odds * (2.0 * y - 1)) @ weights / weights.sum(),
        "calibration_intercept": recalibration(log_odds, y, weights, slope=False),
        "calibration_slope": recalibration(log_odds, y, weights, slope=True),
    }
    return pd.Series(measures, name="performance")
