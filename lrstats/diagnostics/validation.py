"""How far a fit lies from statsmodels' fit of the same matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.diagnostics.second_opinion import Opinion, obstacle, second_opinion
from lrstats.inference.distributions import two_sided
from lrstats.inference.goodness import Goodness
from lrstats.model import Model
from lrstats.numerics.linalg import dense

_QUANTITIES = ("estimate", "std_error", "p_value")


@dataclass(frozen=True, eq=False)
class Validation:
    """`passed` is None where statsmodels cannot judge, and `reason` then says why.

    `table` has a row for each coefficient's estimate, error and p-value, and for the deviance. A
    difference is absolute for a p-value, and otherwise relative; for an estimate, to the larger
    of it and its error.
    """

    passed: bool | None
    reason: str
    table: pd.DataFrame
    tolerance: float
    peer: str | None = None  # the statsmodels class that was asked

    def __repr__(self) -> str:
        return self.reason


def validate(model: Model) -> Validation:
    model.require("validate()", "rows")
    tolerance = 1e-4 if getattr(model.estimator, "method", None) == "gd" else 1e-6
    if not (why := obstacle(model)):
        try:
            return _compared(model, second_opinion(model), tolerance)
        except (np.linalg.LinAlgError, ArithmeticError) as error:
            why = f"its own fit failed ({error})"
    table = pd.DataFrame(columns=["lrstats", "statsmodels", "difference"], dtype=float)
    return Validation(None, f"statsmodels cannot judge this fit: {why}.", table, tolerance)


def _compared(model: Model, opinion: Opinion, tolerance: float) -> Validation:
    estimate, kept = model.estimate, np.flatnonzero(~model.parameters.is_aliased)
    report = dense(model.parameters.report[kept])

    def column(
        rows: np.ndarray, theta: np.ndarray, covariance: np.ndarray, value: float
    ) -> np.ndarray:
        values, errors = rows @ theta, np.sqrt(((rows @ covariance) * rows).sum(axis=1))
        deviance = 2 * (model.tally.saturated - value)
        return np.concatenate([values, errors, two_sided(values / errors), [deviance]])

    ours = column(
        report,
        estimate.theta,
        model.uncertainty.matrix if opinion.is_robust else estimate.bread,
        estimate.value,
    )
    theirs = column(report / estimate.scales, opinion.theta, opinion.covariance, opinion.value)
    values, errors, _ = theirs[:-1].reshape(3, -1)
    sizes = np.concatenate(
        [
            np.maximum(np.abs(values), errors),
            errors,
            np.ones(len(kept)),
            [max(Goodness(model).deviance, 1)],
        ]
    )
    differences = np.abs(ours - theirs) / sizes
    if not np.isfinite(theirs).all():
        raise ArithmeticError("its results are not finite")
    names = [(quantity, model.parameters.labels[k]) for quantity in _QUANTITIES for k in kept]
    index = pd.MultiIndex.from_tuples([*names, ("deviance", "")], names=["quantity", "coefficient"])
    table = pd.DataFrame({"lrstats": ours, "statsmodels": theirs, "difference": differences}, index)
    passed = bool(differences.max() <= tolerance)
    errors_told = (
        "model-based errors" if model.variance.is_robust and not opinion.is_robust else "errors"
    )
    reason = (
        f"{'Agrees' if passed else 'DISAGREES'} with statsmodels' {opinion.name}: the largest "
        f"difference in estimates, {errors_told}, p-values and deviance is {differences.max():.1e} "
        f"(tolerance {tolerance:g})."
    )
    return Validation(passed, reason, table, tolerance, opinion.name)
