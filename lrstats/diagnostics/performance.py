"""Discrimination, accuracy and calibration in one table."""

import numpy as np
import pandas as pd

from lrstats.diagnostics.auc import area_with_interval
from lrstats.diagnostics.calibration_fits import Calibration
from lrstats.diagnostics.entries import Entries, NewRows, entries_of
from lrstats.diagnostics.scored import Scored, scored
from lrstats.errors import warn
from lrstats.families.links import LOGIT
from lrstats.inference.arguments import check_alpha
from lrstats.model import Model
from lrstats.numerics.chunks import row_chunks


def performance(model: Model, new: NewRows | None = None, alpha: float = 0.05) -> pd.Series:
    check_alpha(alpha)
    rows = (scored if model.has("binary") else entries_of)(model, new, "performance()")
    found = measures(rows, alpha)
    warn_if_infinite(model, rows, found)
    return found


def measures(rows: Entries, alpha: float) -> pd.Series:
    found = _of_two_classes(rows, alpha) if isinstance(rows, Scored) else _of_classes(rows)
    return pd.Series(found, name="performance", dtype=float)


def warn_if_infinite(model: Model, rows: Entries, found: pd.Series) -> None:
    if not np.isinf(found["log_loss"]):
        return
    if isinstance(rows, Scored):
        is_ruled_out = rows.log_odds * (2.0 * rows.y - 1) == -np.inf
    else:
        is_ruled_out = _of_what_happened(rows) == 0
    firth = " or firth=True" if model.has("binary") and model.has("odds") else ""
    warn(
        f"The log loss is infinite, because what happened in {rows.counts @ is_ruled_out:,.0f} of "
        "the rows had a predicted probability of exactly 0. The cause is separation: all the "
        "fitted rows of some level had one outcome, as is common in a factor with many levels. "
        f'Merge rare levels, or fit with penalty="ridge"{firth}.'
    )


def _of_two_classes(rows: Scored, alpha: float) -> dict[str, float]:
    calibration, (others, events) = Calibration(rows), rows.cumulative[:, -1]
    intercept, slope = calibration.intercept(alpha), calibration.slope(alpha)
    auc, precision, ks = np.full(3, np.nan), np.nan, np.nan
    if rows.has_both_classes:
        auc, precision = np.array(area_with_interval(rows, alpha)), average_precision(rows)
        leads = np.array([1 / others, -1 / events]) @ rows.cumulative
        ks = max(leads.max(), -leads.min())
    loss, squares, excess = _sums(rows)
    return {
        "auc": auc[0],
        "auc_lower": auc[1],
        "auc_upper": auc[2],
        "brier": squares / (others + events),
        "log_loss": loss / (others + events),
        "calibration_intercept": intercept[0],
        "calibration_slope": slope[0],
        "calibration_intercept_lower": intercept[1],
        "calibration_intercept_upper": intercept[2],
        "calibration_slope_lower": slope[1],
        "calibration_slope_upper": slope[2],
        "observed_expected": events / (events - excess),
        "ici": calibration.mean_gap(),
        "average_precision": precision,
        "ks": ks,
    }


def average_precision(rows: Scored) -> float:
    """The mean, over the events, of the share of events among the entries at least as high."""
    whole, total = rows.cumulative[:, -1:], 0.0
    for some in row_chunks(len(rows.distinct), 2):
        false, true = whole - rows.cumulative[:, some] + rows.totals[:, some]
        total += rows.totals[1, some] @ (true / (true + false))
    return float(total / whole[1, 0])


def _sums(rows: Scored) -> tuple[float, float, float]:
    """Of the log loss, the squared residual and the residual."""
    log_odds, y, weights, _ = rows.points
    loss, residual, _ = LOGIT.losses(log_odds.copy(), 2.0 * y - 1, 1)
    return loss @ weights, residual**2 @ weights, residual @ weights


def _of_classes(rows: Entries) -> dict[str, float]:
    p, shares = _of_what_happened(rows), rows.weights / rows.weights.sum()
    return {
        "log_loss": -np.log(p) @ shares,
        "brier": ((rows.predicted**2).sum(axis=0) - 2 * p + 1) @ shares,
        "accuracy": (rows.predicted.argmax(axis=0) == rows.y) @ shares,
    }


def _of_what_happened(rows: Entries) -> np.ndarray:
    return rows.predicted[rows.y, np.arange(len(rows.y))]
