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
from lrstats.inference.distributions import Test, as_odds_ratios, wald_result
from lrstats.inference.estimability import is_estimable
from lrstats.inference.pooling import complete_df, d1_df, interval_columns
from lrstats.model import Model
from lrstats.numerics.cholesky import Cholesky
from lrstats.numerics.linalg import independent, sandwich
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
    check_testable(model, rows)
    return pooled_test([model], [rows], targets)


def check_testable(model: Model, rows: np.ndarray) -> None:
    model.require("A Wald test", "errors")
    if not np.isfinite(model.estimate.linear(rows)).all():
        raise LrstatsError(
            "Separation leaves a tested coefficient infinite, so it has no Wald test. Merge the "
            "separated levels or, with model-based errors, use anova() or a profile interval."
        )


def pooled_test(
    models: Sequence[Model], rows: Sequence[np.ndarray], targets: np.ndarray | None = None
) -> Test:
    """That each fit's rows have the targets: Wald's for one fit, and D1 for pooled ones."""
    first, count, df = models[0], len(models), len(rows[0])
    uncertainty, undefined = first.uncertainty_of(rows[0]), Test(np.nan, df, np.nan, np.nan)
    if count == 1:
        return wald_result(wald_statistic(first, rows[0], targets), df, uncertainty)
    pairs = list(zip(models, rows, strict=True))
    values = np.array([model.estimate.linear(each) for model, each in pairs])
    if not (df and np.isfinite(values).all()):
        return undefined
    if any(is_collapsed(model.uncertainty, each) for model, each in pairs):
        return undefined
    within = np.mean([sandwich(each, model.uncertainty.matrix) for model, each in pairs], axis=0)
    mean = values.mean(axis=0)
    between = sum(squared_distance(each - mean, within) for each in values) / (count - 1)
    rise = max((1 + 1 / count) * between / df, 1e-12)
    distance = squared_distance(mean - (0 if targets is None else targets), within) / (1 + rise)
    complete = wald_result(distance, df, uncertainty)  # Hotelling's, with clusters
    if np.isnan(complete.statistic):
        return undefined
    f = complete.statistic if complete.df_denominator else complete.statistic / df
    below = d1_df(df, count, rise, complete.df_denominator or complete_df(first, uncertainty))
    return Test(f, df, float(fdtrc(df, below, f)), below)


def wald_test(models: Sequence[Model], hypotheses: str | Sequence[str]) -> Test:
    weights, targets = _constraints(models[0], hypotheses)
    if not all(is_estimable(model, weights).all() for model in models):
        raise LrstatsError(
            "The data do not determine what is tested: its value depends on which aliased column "
            "was dropped, as when another term is nested in it. anova() tests what can be tested."
        )
    kept = independent(weights)
    if len(independent(np.column_stack([weights, targets]))) > len(kept):
        raise LrstatsError("The hypotheses contradict one another. Remove one.")
    rows = [weights[kept] @ model.parameters.report for model in models]
    check_testable(models[0], rows[0])
    test = pooled_test(models, rows, targets[kept])
    if np.isnan(test.statistic):
        warn(
            "There is no such Wald test: a coefficient has no standard error, or there are fewer "
            "clusters than hypotheses. Test fewer at once."
        )
    return test


def contrast(
    models: Sequence[Model], expression: str | Sequence[str], alpha: float = 0.05
) -> pd.DataFrame:
    models[0].require("A contrast", "errors")
    weights, targets = _constraints(models[0], expression)

    def of_fit(model: Model) -> np.ndarray:
        rows = weights @ model.parameters.report
        found = model.estimate.linear(rows) - targets, model.errors(rows)
        return np.where(is_estimable(model, weights), found, np.nan)

    values, errors = np.stack(list(map(of_fit, models)), axis=1)
    first_rows = weights @ models[0].parameters.report
    columns = wald = interval_columns(models, values, errors, alpha, first_rows)
    names = [expression] if isinstance(expression, str) else list(expression)
    if models[0].has("odds"):
        columns = {name: wald[name] for name in ("estimate", "std_error")} | as_odds_ratios(wald)
    return pd.DataFrame(columns, names if len(names) == len(weights) else None)


def _constraints(model: Model, given: str | Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Weights on the coefficients, and the values that the weighted sums are to have."""
    labels = model.parameters.labels
    example = (
        f'Write sums of coefficients\' names, as in "{labels[-1]} = 0"; anova() tests whole terms. '
        f"The names are {listed(labels, 20)}."
    )
    texts = [given] if isinstance(given, str) else given
    if not (isinstance(texts, list | tuple) and texts and all(isinstance(t, str) for t in texts)):
        raise LrstatsError(f"A hypothesis is text, in quotes. {example}")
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
