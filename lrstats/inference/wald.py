"""Wald tests and contrasts of linear functions of the coefficients."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import patsy
from patsy.constraint import linear_constraint
from scipy.linalg import qr, solve_triangular
from scipy.special import fdtrc

from lrstats.errors import LrstatsError, listed, warn
from lrstats.inference.distributions import Test, as_odds_ratios, wald_columns, wald_result
from lrstats.inference.estimability import is_estimable
from lrstats.model import Model
from lrstats.numerics.linalg import Cholesky, independent, sandwich
from lrstats.variance.base import Uncertainty, variances_of


def wald_statistic(model: Model, rows: np.ndarray, targets: np.ndarray | None = None) -> float:
    """For independent `rows @ theta == targets`. NaN if one is infinite or has no variance."""
    estimate = model.estimate
    gaps = estimate.linear(rows) - (0 if targets is None else targets)
    if not np.isfinite(gaps).all() or is_collapsed(model.uncertainty, rows):
        return np.nan
    if np.count_nonzero(rows) > len(rows):
        # Nearly parallel rows, as of a raw polynomial, would square their trouble in a covariance.
        orthonormal, triangle = qr((rows / estimate.scales).T, mode="economic")
        rows = orthonormal.T * estimate.scales
        gaps = rows @ estimate.theta
        gaps -= 0 if targets is None else solve_triangular(triangle, targets, trans="T")
    return squared_distance(gaps, sandwich(rows, model.uncertainty.matrix))


def is_collapsed(uncertainty: Uncertainty, rows: np.ndarray) -> bool:
    """Whether any of these functions cannot be estimated without some one unit."""
    return bool(uncertainty.rests_on_one_unit(variances_of(rows)).any())


def squared_distance(gaps: np.ndarray, covariance: np.ndarray) -> float:
    """g' V^-1 g, or NaN if V is singular."""
    factor = Cholesky.of(covariance)
    return float(gaps @ factor.solve(gaps)) if factor.pivot > 1e-11 else np.nan


def joint_test(model: Model, rows: np.ndarray, targets: np.ndarray | None = None) -> Test:
    model.require("A Wald test", "errors")
    if not np.isfinite(model.estimate.linear(rows)).all():
        raise LrstatsError(
            "Separation leaves a tested coefficient infinite, so it has no Wald test. Merge the "
            "separated levels or, with model-based errors, use anova() or a profile interval."
        )
    return wald_result(wald_statistic(model, rows, targets), len(rows), model.uncertainty)


def pooled_p_value(models: Sequence[Model], rows: Sequence[np.ndarray]) -> float:
    """That each fit's rows are zero: Wald's for one fit, and Li, Raghunathan and Rubin's D1."""
    count, df = len(models), len(rows[0])
    if count == 1:
        statistic = wald_statistic(models[0], rows[0])
        return wald_result(statistic, df, models[0].uncertainty).p_value
    pairs = list(zip(models, rows, strict=True))
    values = np.array([model.estimate.linear(each) for model, each in pairs])
    within = np.mean([sandwich(each, model.uncertainty.matrix) for model, each in pairs], axis=0)
    mean = values.mean(axis=0)
    between = sum(squared_distance(each - mean, within) for each in values) / (count - 1)
    rise, t = max((1 + 1 / count) * between / df, 1e-8), df * (count - 1)
    if t > 4:
        below = 4 + (t - 4) * (1 + (1 - 2 / t) / rise) ** 2
    else:
        below = t * (1 + 1 / df) * (1 + 1 / rise) ** 2 / 2
    if any(is_collapsed(model.uncertainty, each) for model, each in pairs):
        return np.nan
    statistic = squared_distance(mean, within) / (1 + rise)
    complete = wald_result(statistic, df, models[0].uncertainty)
    if complete.df_denominator is None:
        return float(fdtrc(df, min(below, models[0].tally.nobs), statistic / df))
    return float(fdtrc(df, min(below, complete.df_denominator), complete.statistic))


def wald_test(model: Model, hypotheses: str | Sequence[str]) -> Test:
    weights, targets = _constraints(model, hypotheses)
    if not is_estimable(model, weights).all():
        raise LrstatsError(
            "The data do not determine what is tested: its value depends on which aliased column "
            "was dropped, as when another term is nested in it. anova() tests what can be tested."
        )
    kept = independent(weights)
    if len(independent(np.column_stack([weights, targets]))) > len(kept):
        raise LrstatsError("The hypotheses contradict one another. Remove one.")
    test = joint_test(model, weights[kept] @ model.parameters.report, targets[kept])
    if np.isnan(test.statistic):
        warn(
            "There is no such Wald test: a coefficient has no error, or there are fewer clusters "
            "than constraints. Test fewer at once."
        )
    return test


def contrast(model: Model, expression: str | Sequence[str], alpha: float = 0.05) -> pd.DataFrame:
    model.require("A contrast", "errors")
    weights, targets = _constraints(model, expression)
    rows, estimate = weights @ model.parameters.report, model.estimate
    found = estimate.linear(rows) - targets, model.errors(rows)
    values, errors = np.where(is_estimable(model, weights), found, np.nan)
    wald = wald_columns(values, errors, alpha, model.uncertainty.df)
    names = [expression] if isinstance(expression, str) else list(expression)
    columns = wald
    if model.has("odds"):
        columns = {name: wald[name] for name in ("estimate", "std_error")} | as_odds_ratios(wald)
    return pd.DataFrame(columns, names if len(names) == len(rows) else None)


def _constraints(model: Model, given: str | Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Weights on the coefficients, and the values that the weighted sums are to have."""
    labels = model.parameters.labels
    example = (
        f'Write sums of coefficients\' names, as in "{labels[-1]} = 0"; anova() tests whole terms. '
        f"The names are {listed(labels, 20)}."
    )
    texts = [given] if isinstance(given, str) else given
    if not (isinstance(texts, list | tuple) and texts and all(isinstance(t, str) for t in texts)):
        raise LrstatsError(f"A hypothesis is text. {example}")
    text = ", ".join(texts)
    # patsy would read the start of "smoke:age" as "smoke", so it sees only stand-ins.
    stand_ins = {_bare(label): f"<{place}>" for place, label in enumerate(labels)}
    spelt = (r"\s*".join(map(re.escape, key)) for key in sorted(stand_ins, key=len, reverse=True))
    pattern = rf"(?<![\w.])(?:{'|'.join(spelt)})(?!\w)"
    masked = re.sub(pattern, lambda match: stand_ins[_bare(match[0])], text.replace("`", ""))
    try:
        found = linear_constraint(masked, [f"<{place}>" for place in range(len(labels))])
        np.asarray_chkfinite(np.column_stack([found.coefs, found.constants]))
    except (patsy.PatsyError, ValueError, IndexError, RecursionError, ZeroDivisionError):
        raise LrstatsError(f"{text[:200]!r} cannot be read. {example}") from None
    if (used := found.coefs.any(axis=0) & model.parameters.is_aliased).any():
        raise LrstatsError(
            f"{listed(np.array(labels)[used])} is aliased and has no estimate. Leave it out."
        )
    return found.coefs, found.constants.ravel()


def _bare(text: str) -> str:
    return "".join(text.replace("`", "").split())
