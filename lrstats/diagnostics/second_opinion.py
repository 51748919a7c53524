"""statsmodels' fit of our own matrix. It only ever checks an estimate, and never supplies one."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.labels import keys
from lrstats.inference.working import has_correlation
from lrstats.model import Model
from lrstats.sample.batch import Batch
from lrstats.variance.sandwich import CORRECTED, Sandwich

_MOST_CELLS = 100_000_000  # it needs the dense matrix, several times over
_LARGEST_SET = 200  # its conditional likelihood recurses once for each row of a set
_LARGEST_CLUSTER = 1_000  # its jackknife forms each cluster's matrix
_NEWTON = {"method": "newton", "maxiter": 100, "disp": False}


class Opinion(NamedTuple):
    name: str
    theta: np.ndarray
    covariance: np.ndarray
    value: float
    is_robust: bool = False


class _Arrays(NamedTuple):
    x: np.ndarray  # (rows, columns), each column scaled to a size of 1
    y: np.ndarray
    trials: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    units: np.ndarray  # clusters, or matched sets


def second_opinion(model: Model) -> Opinion:
    """In the working parameters times their scales. Raises ArithmeticError if statsmodels fails."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        refit = _exchangeable if has_correlation(model) else _REFITS[model.family.kind]
        return refit(model, _rows(model))


def obstacle(model: Model) -> str | None:
    """Why statsmodels cannot judge this fit, if it cannot."""
    refit = _REFITS.get(model.family.kind)
    takes_weights = refit is _binary  # the others need each row repeated
    rows = model.sample.rows if takes_weights else model.tally.nobs
    if refit is None or model.family.unequal_terms:
        return "it has no such model"
    if has_correlation(model):
        if model.roles.time or model.outcome.response.is_count:
            return "it estimates this working correlation in another way"
        if model.uncertainty.collapsed is not None:
            return "one cluster alone determines some coefficient, so it has no standard error"
    elif not (model.has("plain maximum") and model.has("row by row")):
        return f"it has nothing like {model.wording.name}"
    if model.estimate.limit:
        return "it has no infinite estimates, and the data are separated"
    if not model.estimate.converged:
        return "the fit did not converge"
    if not len(model.basis.kept):
        return "there are no slopes to compare"
    if rows * len(model.estimate.theta) > _MOST_CELLS:
        return "the data are too large for it; validate a sample"
    if model.roles.sampling_weights and not takes_weights:
        return "it has no sampling weights for this model"
    if model.design.offsets and refit is _multinomial:
        return "it has no offset for this model"
    return None


def _rows(model: Model) -> _Arrays:
    roles, sizes = model.roles, model.estimate.scales[: len(model.basis.kept)]
    unit = roles.groups or (roles.cluster[0] if roles.cluster else None)

    def arrays(batch: Batch) -> _Arrays:
        ones = np.ones(len(batch))
        return _Arrays(
            batch.x.toarray().T / sizes,
            batch.y.astype(float),
            ones if batch.trials is None else batch.trials,
            batch.weighted(ones),
            0 * ones if batch.offset is None else batch.offset,
            keys(batch.table.columns[unit], unit) if unit else ones,
        )

    rows = _Arrays(*map(np.concatenate, zip(*model.sample.batches.collect(arrays), strict=True)))
    if roles.freq_weights and not model.has("binomial"):
        return _Arrays(*(each.repeat(rows.weights.astype(np.intp), axis=0) for each in rows))
    return rows


def _binary(model: Model, rows: _Arrays) -> Opinion:
    from statsmodels.discrete.discrete_model import Logit, Probit
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    roles, (count, size) = model.roles, rows.x.shape
    link = model.family.link.name
    if model.family.has_shares:
        glm = GLM(rows.y, rows.x, Binomial(_curve(model)), rows.offset, freq_weights=rows.weights)
        is_robust = model.variance == Sandwich(CORRECTED) and not roles.freq_weights
        errors_asked = "HC0" if is_robust else "nonrobust"
        found = glm.fit(start_params=glm.fit().params, cov_type=errors_asked, **_NEWTON)
        opinion = _opinion("GLM", found, value=model.tally.saturated - found.deviance / 2)
        covariance = opinion.covariance * (count / (count - 1) if is_robust else 1)
        return opinion._replace(covariance=covariance, is_robust=is_robust)
    if link == "cloglog" or (rows.trials != 1).any() or (rows.weights != 1).any():
        outcome = np.column_stack([rows.y, rows.trials - rows.y])
        glm = GLM(outcome, rows.x, Binomial(_curve(model)), rows.offset, freq_weights=rows.weights)
        found = glm.fit(start_params=glm.fit().params, **_NEWTON)
        return _opinion("GLM", found, value=found.llf - model.tally.constant)
    kind = Probit if link == "probit" else Logit
    logit, factor = kind(rows.y, rows.x, offset=rows.offset), 1.0
    errors: dict[str, Any] = {}
    if model.variance in (Sandwich("HC0"), Sandwich("HC1")) and not roles.cluster:
        lost = size if model.variance == Sandwich("HC1") else 0
        errors, factor = {"cov_type": "HC0"}, count / (count - lost)
    elif model.variance == Sandwich("HC0") and len(clusters := model.uncertainty.clusters) == 1:
        settings = {"groups": pd.factorize(rows.units)[0], "use_correction": False}
        errors = {"cov_type": "cluster", "cov_kwds": settings}
        factor = clusters[0] / (clusters[0] - 1)
    opinion = _opinion(kind.__name__, logit.fit(**_NEWTON, **errors))
    return opinion._replace(covariance=opinion.covariance * factor, is_robust=bool(errors))


def _curve(model: Model) -> Any:
    from statsmodels.genmod.families import links

    curves = {"logit": links.Logit, "probit": links.Probit, "cloglog": links.CLogLog}
    return curves[model.family.link.name]()


def _exchangeable(model: Model, rows: _Arrays) -> Opinion:
    from statsmodels.genmod.cov_struct import Exchangeable
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_estimating_equations import GEE

    clusters, family = pd.factorize(rows.units)[0], Binomial(_curve(model))
    count, is_plain = clusters.max() + 1, isinstance(model.variance, Sandwich)
    if not is_plain and np.bincount(clusters).max() > _LARGEST_CLUSTER:
        raise OverflowError(f"it is too slow for a cluster of more than {_LARGEST_CLUSTER:,} rows")
    gee = GEE(
        rows.y, rows.x, clusters, family=family, cov_struct=Exchangeable(), offset=rows.offset
    )
    errors = "robust" if is_plain else "bias_reduced"
    # By default it takes the number of coefficients from its counts of rows and pairs.
    found = gee.fit(maxiter=200, ctol=1e-11 * len(clusters), cov_type=errors, ddof_scale=0)
    if found is None or not found.converged:
        raise ArithmeticError("it did not converge")
    covariance = np.asarray(found.cov_params()) * (count / (count - 1) if is_plain else 1)
    value = family.loglike(rows.y, family.fitted(rows.x @ found.params + rows.offset))
    return Opinion("GEE", found.params, covariance, value, is_robust=True)


def _multinomial(model: Model, rows: _Arrays) -> Opinion:
    from statsmodels.discrete.discrete_model import MNLogit

    return _opinion("MNLogit", MNLogit(rows.y, rows.x).fit(**_NEWTON))


def _ordinal(model: Model, rows: _Arrays) -> Opinion:
    from scipy.stats import gumbel_l
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    curve = gumbel_l if model.family.link.name == "cloglog" else model.family.link.name
    ordered = OrderedModel(rows.y, rows.x, offset=rows.offset, distr=curve)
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


def _conditional(model: Model, rows: _Arrays) -> Opinion:
    from statsmodels.discrete.conditional_models import ConditionalLogit

    sets = pd.factorize(rows.units)[0]
    if np.bincount(sets).max() > _LARGEST_SET:
        raise OverflowError(f"it cannot hold a set of more than {_LARGEST_SET} rows")
    conditional = ConditionalLogit(rows.y, rows.x, groups=sets, offset=rows.offset)
    return _polished("ConditionalLogit", conditional, conditional.fit(**_NEWTON).params)


_REFITS = {"logit": _binary, "mlogit": _multinomial, "ologit": _ordinal, "clogit": _conditional}


def _opinion(name: str, found: Any, value: float | None = None) -> Opinion:
    if not found.mle_retvals["converged"] or not np.isfinite(found.llf):
        raise ArithmeticError("it did not converge to a finite likelihood")
    theta = np.asarray(found.params).ravel(order="F")
    return Opinion(
        name, theta, np.asarray(found.cov_params()), found.llf if value is None else value
    )


def _polished(name: str, likelihood: Any, theta: np.ndarray) -> Opinion:
    """These classes stop early and have a rough Hessian, so finish on their own likelihood."""
    from statsmodels.tools.numdiff import approx_fprime, approx_hess3

    def information(at: np.ndarray) -> np.ndarray:
        """Richardson's rule, on two steps, removes the leading error of the differences."""
        fine, coarse = (approx_hess3(at, likelihood.loglike, epsilon=h) for h in (1e-3, 2e-3))
        return np.asarray((coarse - 4 * fine) / 3)

    rough = information(theta)
    for _ in range(3):
        score = approx_fprime(theta, likelihood.loglike, centered=True).ravel()
        theta = theta + np.linalg.solve(rough, score)
    if not np.isfinite(value := likelihood.loglike(theta)):
        raise ArithmeticError("it did not converge to a finite likelihood")
    return Opinion(name, theta, np.linalg.inv(information(theta)), value)
