"""What a fit must tell its user: the wording of each trouble."""

import numpy as np

from lrstats.errors import listed
from lrstats.estimators.likelihood.culprits import remedy
from lrstats.fitting.dispersion import overdispersion
from lrstats.model import Model, Notice
from lrstats.variance.base import variances_of

_FEW_CLUSTERS = 10
_NO_VARIANCE = 1e-12  # of the model-based one


def warnings_of(model: Model) -> list[str]:
    """The notices that are also raised. Overdispersion is a check of fit, for the summary."""
    return [text for kind, text in model.notices if kind != "overdispersion"]


def notices_of(model: Model) -> tuple[Notice, ...]:
    found = [Notice("rows", text) for text in model.sample.notices]
    found += [Notice("estimates", text) for text in _of_estimates(model)]
    if model.estimate.converged:
        found += [Notice("overdispersion", text) for text in _of_dispersion(model)]
        found += [Notice("errors", text) for text in _of_errors(model)]
    return tuple(found)


def _of_estimates(model: Model) -> list[str]:
    parameters, estimate, found = model.parameters, model.estimate, []
    if aliased := [model.design.names[column] for column in sorted(model.basis.relations)]:
        within = " or constant within matched sets" if model.roles.groups else ""
        found.append(
            f"Aliased: {listed(aliased)}. Each is empty, constant or determined by earlier "
            f"terms{within}, so it is left out and shown as NaN. Remove it, or merge levels."
        )
    if len(places := np.flatnonzero(model.is_separated)):
        told = (f"{parameters.labels[k]} ({_limit(model.coefficients[k])})" for k in places)
        rest = "The other estimates are right. " if np.isfinite(model.coefficients).any() else ""
        found.append(
            f"Quasi-complete separation: some rows' outcome is predicted perfectly, so there is no "
            f"finite estimate for {listed(told)}. {rest}"
            + remedy(model.family, model.roles, bool(model.design.random))
        )
    found += estimate.extra.notices() if estimate.extra and estimate.converged else []
    if not estimate.converged:
        found.append(
            "The fit did not converge: these are the last iterate's values, not estimates."
        )
    return found


def _of_dispersion(model: Model) -> list[str]:
    if not (ratio := overdispersion(model)):
        return []
    instead = "" if model.has("plain maximum") else " in place of firth=True"
    return [
        f"Overdispersion: the counts vary {ratio:.1f} times as much as binomial counts would, so "
        f"these errors may be {ratio**0.5:.1f} times too small. Look for a missing term, or pass "
        f'cov_type="HC3"{instead} for errors that allow for it.'
    ]


def _of_errors(model: Model) -> list[str]:
    uncertainty, report, found = model.uncertainty, model.parameters.report, []
    for name, count in zip(model.roles.cluster, uncertainty.clusters, strict=False):
        if count < _FEW_CLUSTERS and uncertainty.df is None:
            found.append(
                f"{name} has only {count} clusters, so these errors may be far too small. Leave "
                "out cov_type= for the jackknife, which allows for that."
            )
    found += _of_exact_estimates(model) if model.roles.is_survey and model.has("errors") else []
    if uncertainty.collapsed is None and len(uncertainty.clusters) < 2:
        return found
    labels = np.array(model.parameters.labels)
    undefined = np.isnan(model.errors(report)) & np.isfinite(model.coefficients)
    alone = undefined & uncertainty.rests_on_one_unit(variances_of(report))
    if alone.any():
        unit = model.roles.unit
        found.append(
            f"No standard error for {listed(labels[alone])}: each depends on a single {unit}, and "
            "robust errors need several. The other errors are right. Merge such levels, or drop "
            "the term."
        )
    if (undefined & ~alone).any():
        found.append(
            f"Two-way clustering gives a negative variance for {listed(labels[undefined & ~alone])}"
            ", so each has no standard error. Cluster one way."
        )
    return found


def _of_exact_estimates(model: Model) -> list[str]:
    uncertainty, variances = model.uncertainty, variances_of(model.parameters.report)
    is_exact = variances(uncertainty.matrix) < _NO_VARIANCE * variances(model.estimate.bread)
    is_exact &= np.isfinite(model.coefficients) & ~uncertainty.rests_on_one_unit(variances)
    if not is_exact.any():
        return []
    cause = "the sampling units of each stratum all give the same estimate"
    advice = "Check that strata= and cluster= name the right columns."
    if model.roles.replicate_weights:
        cause = "every replicate gives the same estimate"
        advice = "Check that replicate_weights= names the right columns."
    elif model.roles.fpc:
        cause = "the strata that determine each were taken whole"
        advice = "For errors about the process behind the population, leave out fpc=."
    return [
        f"No sampling error for {listed(np.array(model.parameters.labels)[is_exact])}: {cause}. "
        f"Their intervals and tests mean nothing. {advice}"
    ]


def _limit(value: float) -> str:
    return "of unknown sign" if np.isnan(value) else f"{value:+}"
