"""How many rows a prediction model needs, by Riley's three criteria."""

import math
import numbers
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit, logit, ndtri

from lrstats.errors import LrstatsError
from lrstats.inference.arguments import brief

_SHRINKAGE = 0.9
_MARGIN = 0.05  # both of the optimism in Nagelkerke's R², and of the overall risk


def sample_size(
    parameters: int, prevalence: float, auc: float | None, r2: float | None
) -> pd.Series:
    if not (isinstance(parameters, numbers.Integral) and parameters > 0):
        raise LrstatsError(
            "parameters counts the candidate coefficients, without the intercept, so it is a "
            f"positive whole number, not {brief(parameters)}."
        )
    _check_between("prevalence", prevalence, 0, 1, "For 17%, pass 0.17.")
    if (auc is None) == (r2 is None):
        raise LrstatsError("Say how good the model is expected to be, by one of auc= and r2=.")
    entropy = -prevalence * math.log(prevalence) - (1 - prevalence) * math.log1p(-prevalence)
    most = -math.expm1(-2 * entropy)
    if r2 is None:
        _check_between("auc", auc, 0.5, 1, "Take it from a published model of the same outcome.")
        r2 = _cox_snell(auc, prevalence, entropy)
    else:
        advice = (
            "r2= is Cox and Snell's R-squared, which at this prevalence is Nagelkerke's times "
            f"{most:.3f}."
        )
        _check_between("r2", r2, 0, most, advice)

    def rows(shrinkage: float) -> float:
        return parameters / ((shrinkage - 1) * math.log1p(-r2 / shrinkage))

    sizes = {
        "shrinkage": math.ceil(rows(_SHRINKAGE)),
        "optimism": math.ceil(rows(r2 / (r2 + _MARGIN * most))),
        "intercept": math.ceil((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence)),
    }
    n = max(sizes.values())
    events = math.ceil(round(n * prevalence, 9))
    return pd.Series(sizes | {"n": n, "events": events}, name="sample_size")


def _cox_snell(auc: Any, prevalence: float, entropy: float) -> float:
    """Where a marker is normal in each class, with one variance."""
    gap, (points, weights) = math.sqrt(2) * ndtri(auc), np.polynomial.hermite_e.hermegauss(100)
    ratios, weights = gap * points + gap**2 / 2, weights / weights.sum()
    of_events, of_others = (log_expit(ratios + s * logit(prevalence)) @ weights for s in (1, -1))
    gain = prevalence * of_events + (1 - prevalence) * of_others + entropy
    return max(-math.expm1(-2 * gain), 1e-15)


def _check_between(name: str, value: Any, low: float, high: float, advice: str) -> None:
    if not (isinstance(value, numbers.Real) and low < float(value) < high):
        raise LrstatsError(
            f"{name} must lie between {low:.3g} and {high:.3g}, not {brief(value)}. {advice}"
        )
