"""A second opinion: statsmodels refits our own matrix. It never supplies an estimate."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.labels import keys
from lrstats.fitting.model import Model
from lrstats.inference.distributions import two_sided
from lrstats.inference.goodness import Goodness
from lrstats.linalg import dense
from lrstats.sample.batch import Batch

_MOST_CELLS = 100_000_000  # statsmodels needs the dense matrix, several times over
_LARGEST_SET = 200  # its conditional likelihood recurses once for each row of a set
_NEWTON = {"method": "newton", "maxiter": 100, "disp": False}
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

    def __repr__(self) -> str:
        return self.reason


class _Opinion(NamedTuple):
    name: str
    theta: np.ndarray
    covariance: np.ndarray
    value: float
    is_robust: bool = False


class _Rows(NamedTuple):
    x: np.ndarray  # (rows, columns), each column scaled to a size of 1
    y: np.ndarray
    trials: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    units: np.ndarray  # clusters, or matched sets


def validate(model: Model) -> Validation:
    model.require("validate()", "rows")
    tolerance = 1e-4 if model.options.method == "gd" else 1e-6
    if not (obstacle := _obstacle(model)):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                opinion = _REFITS[model.options.model](model, _rows(model))
            return _compared(model, opinion, tolerance)
        except (np.linalg.LinAlgError, ArithmeticError) as error:
            obstacle = f"its own fit failed ({error})"
    table = pd.DataFrame(columns=["lrstats", "statsmodels", "difference"], dtype=float)
    return Validation(None, f"statsmodels cannot judge this fit: {obstacle}.", table, tolerance)


def _obstacle(model: Model) -> str | None:
    options, size, is_binary = model.options, len(model.estimate.theta), model.has("binary")
    rows = model.sample.rows if is_binary else model.tally.nobs
    obstacles = {
        "it has no Firth's method": options.firth,
        "it has no infinite estimates, and the data are separated": model.estimate.limit,
        "the fit did not converge": not model.estimate.converged,
        "there are no slopes to compare": not len(model.basis.kept),
        "the data are too large for it; validate a sample": rows * size > _MOST_CELLS,
        "it has no sampling weights for this model": options.sampling_weights and not is_binary,
        "it has no offset for this model": model.design.offsets and options.model == "mlogit",
    }
    return next((reason for reason, applies in obstacles.items() if applies), None)


def _rows(model: Model) -> _Rows:
    options, sizes = model.options, model.estimate.units[: len(model.basis.kept)]
    unit = options.groups or (options.cluster[0] if options.cluster else None)

    def arrays(batch: Batch) -> _Rows:
        ones = np.ones(len(batch))
        return _Rows(
            batch.x.toarray().T / sizes,
            batch.y.astype(float),
            ones if batch.trials is None else batch.trials,
            batch.weighted(ones),
            0 * ones if batch.offset is None else batch.offset,
            keys(batch.table.columns[unit], unit) if unit else ones,
        )

    rows = _Rows(*map(np.concatenate, zip(*model.sample.batches.collect(arrays), strict=True)))
    if options.freq_weights and not model.has("binary"):
        return _Rows(*(each.repeat(rows.weights.astype(np.intp), axis=0) for each in rows))
    return rows


def _binary(model: Model, rows: _Rows) -> _Opinion:
    from statsmodels.discrete.discrete_model import Logit
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    options, (count, size) = model.options, rows.x.shape
    if (rows.trials != 1).any() or (rows.weights != 1).any():
        outcome = np.column_stack([rows.y, rows.trials - rows.y])
        glm = GLM(outcome, rows.x, Binomial(), rows.offset, freq_weights=rows.weights)
        found = glm.fit(start_params=glm.fit().params, **_NEWTON)
        return _opinion("GLM", found, value=found.llf - model.tally.constant)
    logit, errors, factor = Logit(rows.y, rows.x, offset=rows.offset), {}, 1.0
    if options.cov_type in ("HC0", "HC1"):
        errors, factor = {"cov_type": "HC0"}, count / (count - size * (options.cov_type == "HC1"))
    elif len(options.cluster) == 1 and model.estimate.clusters:
        settings = {"groups": pd.factorize(rows.units)[0], "use_correction": False}
        errors = {"cov_type": "cluster", "cov_kwds": settings}  # type: ignore[dict-item]
        factor = model.estimate.clusters[0] / (model.estimate.clusters[0] - 1)
    opinion = _opinion("Logit", logit.fit(**_NEWTON, **errors))
    return opinion._replace(covariance=opinion.covariance * factor, is_robust=bool(errors))


def _multinomial(model: Model, rows: _Rows) -> _Opinion:
    from statsmodels.discrete.discrete_model import MNLogit

    return _opinion("MNLogit", MNLogit(rows.y, rows.x).fit(**_NEWTON))


def _ordinal(model: Model, rows: _Rows) -> _Opinion:
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    ordered = OrderedModel(rows.y, rows.x, offset=rows.offset, distr="logit")
    opinion = _polished(
        "OrderedModel", ordered, ordered.fit(method="bfgs", maxiter=500, disp=False).params
    )
    # Its cutpoints are the first one and the logs of the gaps.
    width = rows.x.shape[1]
    slopes = np.append(1.0, np.exp(opinion.theta[width + 1 :]))
    jacobian = np.eye(len(opinion.theta))
    jacobian[width:, width:] = np.tril(np.ones((len(slopes), len(slopes)))) * slopes
    theta = np.append(
        opinion.theta[:width], ordered.transform_threshold_params(opinion.theta)[1:-1]
    )
    return opinion._replace(theta=theta, covariance=jacobian @ opinion.covariance @ jacobian.T)


def _conditional(model: Model, rows: _Rows) -> _Opinion:
    from statsmodels.discrete.conditional_models import ConditionalLogit

    sets = pd.factorize(rows.units)[0]
    if np.bincount(sets).max() > _LARGEST_SET:
        raise OverflowError(f"it cannot hold a set of more than {_LARGEST_SET} rows")
    conditional = ConditionalLogit(rows.y, rows.x, groups=sets, offset=rows.offset)
    return _polished("ConditionalLogit", conditional, conditional.fit(**_NEWTON).params)


_REFITS = {"logit": _binary, "mlogit": _multinomial, "ologit": _ordinal, "clogit": _conditional}


def _opinion(name: str, found: Any, value: float | None = None) -> _Opinion:
    if not found.mle_retvals["converged"] or not np.isfinite(found.llf):
        raise ArithmeticError("it did not converge to a finite likelihood")
    theta = np.asarray(found.params).ravel(order="F")
    return _Opinion(
        name, theta, np.asarray(found.cov_params()), found.llf if value is None else value
    )


def _polished(name: str, likelihood: Any, theta: np.ndarray) -> _Opinion:
    """These classes stop early and have a rough Hessian, so finish on their own likelihood."""
    from statsmodels.tools.numdiff import approx_fprime, approx_hess3

    # Richardson's rule, on two steps, removes the leading error of the differences.
    fine, coarse = (approx_hess3(theta, likelihood.loglike, epsilon=step) for step in (1e-3, 2e-3))
    for _ in range(2):
        score = approx_fprime(theta, likelihood.loglike, centered=True).ravel()
        theta = theta - np.linalg.solve((4 * fine - coarse) / 3, score)
        fine, coarse = (
            approx_hess3(theta, likelihood.loglike, epsilon=step) for step in (1e-3, 2e-3)
        )
    if not np.isfinite(value := likelihood.loglike(theta)):
        raise ArithmeticError("it did not converge to a finite likelihood")
    return _Opinion(name, theta, np.linalg.inv((coarse - 4 * fine) / 3), value)


def _compared(model: Model, opinion: _Opinion, tolerance: float) -> Validation:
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
        estimate.covariance if opinion.is_robust else estimate.bread,
        estimate.value,
    )
    theirs = column(report / estimate.units, opinion.theta, opinion.covariance, opinion.value)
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
        "model-based errors" if model.options.is_robust and not opinion.is_robust else "errors"
    )
    reason = (
        f"{'Agrees' if passed else 'DISAGREES'} with statsmodels' {opinion.name}: the largest "
        f"difference in estimates, {errors_told}, p-values and deviance is {differences.max():.1e} "
        f"(tolerance {tolerance:g})."
    )
    return Validation(passed, reason, table, tolerance)
