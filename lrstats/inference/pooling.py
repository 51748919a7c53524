"""Rubin's rules over fits to imputed copies of the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lrstats.engine.progress import track
from lrstats.errors import LrstatsError, listed, warn
from lrstats.estimators.likelihood.culprits import remedy
from lrstats.inference.coefficients import covariance, errors
from lrstats.inference.compare import fingerprints
from lrstats.inference.compatibility import mismatches
from lrstats.inference.distributions import wald_columns
from lrstats.inference.goodness import Goodness
from lrstats.inference.refit import crude
from lrstats.model import Model
from lrstats.numerics.linalg import LinearMap
from lrstats.variance.base import Uncertainty


def check_poolable(models: Sequence[Model]) -> None:
    if len(models) < 2:
        raise LrstatsError("pool() takes a list of two or more fits, one to each imputed data set.")
    first = models[0]
    for model in models:
        model.require("pool()", "errors")
        if _kind(model) != _kind(first):
            raise LrstatsError(
                "pool() needs fits of one model, with the same outcome, link and coefficients. Use "
                "one formula and one set of keywords, and check that every level occurs in "
                "every imputed data set."
            )
    for model in models[1:]:
        _check_copies(first, model)
    values = np.array([model.coefficients for model in models])
    always_aliased = np.all([model.parameters.is_aliased for model in models], axis=0)
    if (lost := ~np.isfinite(values).all(axis=0) & ~always_aliased).any():
        raise LrstatsError(
            f"In some fits {listed(np.array(first.parameters.labels)[lost])} is separated or "
            "aliased, so it cannot be pooled. "
            + remedy(first.family, first.roles, bool(first.design.random))
        )
    factors = [model.design.factors for model in models]
    moved = [n for n in factors[0] if len({repr(each[n].expression) for each in factors}) > 1]
    if moved:
        warn(
            f"The knots or scale of {listed(moved)} differ between the imputed data sets, so its "
            "coefficients do not mean quite the same in each. Give the knots or scale as numbers."
        )
    for notice in mismatches(first):
        warn(notice)


def _check_copies(a: Model, b: Model) -> None:
    """Rubin's rules would take the differences between samples for uncertainty about the gaps."""
    if a.tally.nobs != b.tally.nobs:
        found = f"these have {a.tally.nobs:,} and {b.tally.nobs:,} rows"
    elif a.has("memory") and b.has("memory") and not _share_observed_cells(a, b):
        found = "these have no more values in common than separate samples would"
    else:
        return
    raise LrstatsError(
        f"pool() needs fits to imputed copies of the same rows, and {found}. Fill every gap in "
        "every copy, and choose rows only by values that were observed. To combine separate "
        "samples, fit them as one table, with a term for the sample."
    )


def _share_observed_cells(a: Model, b: Model) -> bool:
    """Whether some column is mostly the same in both, row by row or in another order."""

    def values(model: Model, name: str) -> np.ndarray:
        return np.concatenate(model.sample.tables.collect(lambda t: fingerprints(t, name)))

    is_constant = True
    for name in [n for n in a.sample.spec.columns if n in b.sample.held]:
        first, second = values(a, name), values(b, name)
        if len(first) != len(second):  # as counts, which differ in their rows
            return True
        shares = np.bincount(pd.factorize(first)[0]) / len(first)
        by_chance = shares @ shares
        if by_chance < 1:
            is_constant = False
            is_reordered = by_chance < 0.1 and first.sum() == second.sum()
            if is_reordered or np.mean(first == second) > (1 + 2 * by_chance) / 3:
                return True
    return is_constant


def _kind(model: Model) -> tuple[object, ...]:
    """What decides the meaning of a fit's estimates and errors."""
    roles, outcome, names = model.roles, model.outcome, list(model.parameters.names)
    errors = (model.variance, roles.cluster, roles.strata, roles.fpc, bool(roles.sampling_weights))
    names += [(term.groups, term.design.names, term.is_correlated) for term in model.design.random]
    return model.family, model.estimator.kind, model.wording.title, errors, outcome.name, names


def pooled_table(models: Sequence[Model], alpha: float = 0.05) -> pd.DataFrame:
    estimates = np.array([model.coefficients for model in models])
    std_errors = np.array(list(map(errors, models)))
    return _table(models[0], estimates, std_errors, alpha, models[0].parameters.names)


def crude_table(models: Sequence[Model], alpha: float) -> pd.DataFrame:
    tables = [crude(model, alpha, "wald") for model in track(models, "copies")]
    estimates, std_errors = (np.array([t[k] for t in tables]) for k in ("estimate", "std_error"))
    return _table(models[0], estimates, std_errors, alpha, tables[0].index)


def _table(
    first: Model, estimates: np.ndarray, std_errors: np.ndarray, alpha: float, names: pd.Index
) -> pd.DataFrame:
    rows = None  # only with random effects do coefficients differ in their degrees of freedom
    if first.design.random and names.isin(first.parameters.names).all():
        rows = first.parameters.rows(first.parameters.names.get_indexer(names))
    columns = rubins_rules(_complete_dfs(first, rows), estimates, std_errors, alpha)
    columns["z"] = columns["estimate"] / columns["std_error"]
    order = ("estimate", "std_error", "z", "p_value", "lower", "upper", "df", "fmi")
    return pd.DataFrame({name: columns[name] for name in order}, names)


def total_covariance(models: Sequence[Model]) -> pd.DataFrame:
    between = np.cov([model.coefficients for model in models], rowvar=False)
    within = np.mean([covariance(model) for model in models], axis=0)
    names = models[0].parameters.names
    return pd.DataFrame(within + (1 + 1 / len(models)) * between, names, names)


def interval_columns(
    models: Sequence[Model],
    estimates: np.ndarray,
    errors: np.ndarray,
    alpha: float,
    rows: LinearMap = None,
) -> dict[str, np.ndarray]:
    """Those of `wald_columns`, from each fit's estimates and errors along the first axis.

    `rows` has them as linear functions of theta, if they may differ in their degrees of freedom.
    """
    first = models[0]
    if len(models) == 1:
        df = first.least_df if rows is None else first.degrees(rows)
        return wald_columns(estimates[0], errors[0], alpha, df)
    pooled = rubins_rules(_complete_dfs(first, rows), estimates, errors, alpha)
    return {name: each for name, each in pooled.items() if name not in ("df", "fmi")}


def complete_df(model: Model, uncertainty: Uncertainty | None = None) -> int:
    """The degrees of freedom that there would be with nothing missing."""
    own = uncertainty.df if uncertainty else model.least_df
    return max(own or Goodness(model).df_resid, 1)


def _complete_dfs(model: Model, rows: LinearMap) -> float | np.ndarray:
    if rows is None or model.least_df == model.uncertainty.df:
        return complete_df(model)
    return np.asarray(np.minimum(model.degrees(rows), max(Goodness(model).df_resid, 1)))


def d1_df(restrictions: int, count: int, rise: float, complete: float) -> float:
    """The denominator's, for `count` fits whose variance the gaps raise by the share `rise`.

    It is Reiter's, as R's mice. With few copies or clusters that has no meaning, and Li,
    Raghunathan and Rubin's is combined with `complete` in Barnard and Rubin's way.
    """
    t, known = restrictions * (count - 1), (complete + 1) / (complete + 3) * complete
    if t > 4:
        a = rise * t / (t - 2)
        c1, c2 = known - 2 * (1 + a), known - 4 * (1 + a)
        if c2 > 0:
            first = c1 / ((1 + a) ** 2 * c2) + 8 * c1 / ((1 + a) * c2**2) + 4 / ((1 + a) * c2)
            second = 4 / (c2 * c1) + 16 * c1 / c2**3 + 8 / c2**2
            return 4 + 1 / (1 / c2 + a**2 * (first + second) / (t - 4))
        large = 4 + (t - 4) * (1 + 1 / a) ** 2
    else:
        large = t * (1 + 1 / restrictions) * (1 + 1 / rise) ** 2 / 2
    return 1 / (1 / large + (1 + rise) / known)


def rubins_rules(
    complete: float | np.ndarray,
    estimates: np.ndarray,
    std_errors: np.ndarray,
    alpha: float,
) -> dict[str, np.ndarray]:
    """Over the first axis, with Barnard and Rubin's degrees of freedom, as R's mice."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = (std_errors**2).mean(axis=0) + between
    share = np.where(total == 0, 0.0, between / total)  # a reference level is known exactly
    observed = (complete + 1) / (complete + 3) * complete * (1 - share)
    df = 1 / (share**2 / (count - 1) + 1 / observed)
    columns = wald_columns(estimates.mean(axis=0), np.sqrt(total), alpha, df)
    return columns | {"df": df, "fmi": share + (1 - share) * 2 / (df + 3)}


def scale_to_one(shares: np.ndarray, ends: Sequence[np.ndarray], axis: int) -> None:
    """In place, with any lower and upper ends. Means of log-odds leave a sum a little off 1."""
    shares /= shares.sum(axis=axis, keepdims=True)
    for end, extreme in zip(ends, (np.minimum, np.maximum), strict=False):
        extreme(end, shares, out=end)
