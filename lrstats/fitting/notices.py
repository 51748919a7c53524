"""What a fit must tell its user: the wording of each trouble."""

import numpy as np

from lrstats.errors import SeparationError, listed, quoted
from lrstats.fitting.dispersion import overdispersion
from lrstats.fitting.model import Model
from lrstats.fitting.newton import newton
from lrstats.fitting.objective import Restricted, Total
from lrstats.fitting.parameters import Parameters
from lrstats.formula.factors import Term
from lrstats.linalg import solutions
from lrstats.models.base import Likelihood

_FEW_CLUSTERS = 10
_MOST_CULPRITS = 4


def troubles(model: Model) -> list[str]:
    parameters, estimate, found = model.parameters, model.estimate, []
    if aliased := [model.design.names[column] for column in sorted(model.basis.relations)]:
        within = " or constant within matched sets" if model.options.groups else ""
        found.append(
            f"Aliased: {listed(aliased)}. Each is empty, constant or determined by earlier "
            f"terms{within}, so it is left out and shown as NaN. Remove it, or merge levels."
        )
    if len(places := np.flatnonzero(model.is_separated)):
        told = (f"{parameters.labels[k]} ({_limit(model.coefficients[k])})" for k in places)
        rest = "The other estimates are right. " if np.isfinite(model.coefficients).any() else ""
        found.append(
            f"Quasi-complete separation: some rows' outcome is predicted perfectly, so there is no "
            f"finite estimate for {listed(told)}. {rest}{_remedy(model.likelihood)}"
        )
    if not estimate.converged:
        found.append(
            "The fit did not converge: these are the last iterate's values, not estimates."
        )
    elif ratio := overdispersion(model):
        found.append(
            f"Overdispersion: the counts vary {ratio:.1f} times as much as binomial counts would, "
            f"so these errors may be {ratio**0.5:.1f} times too small. Look for a missing term, "
            'or pass cov_type="HC3" for errors that allow for it.'
        )
    for name, count in zip(model.options.cluster, estimate.clusters, strict=False):
        if count < _FEW_CLUSTERS:
            found.append(
                f"{name} has only {count} clusters, so clustered errors may be far too small. "
                f"For effects within clusters, put C({quoted(name)}) in the formula and leave out "
                "cluster=."
            )
    if len(estimate.clusters) > 1:
        undefined = np.isnan(estimate.errors(parameters.report)) & np.isfinite(model.coefficients)
        if undefined.any():
            names = listed(np.array(parameters.labels)[undefined])
            found.append(
                f"Two-way clustering gives a negative variance for {names}, shown as NaN. "
                "Cluster one way."
            )
    return found


def separation_error(
    total: Total, parameters: Parameters, direction: np.ndarray, null: np.ndarray, outcome: str
) -> SeparationError:
    names = [term.name for term in _culprits(total, parameters, direction, null)]
    together = "together predict" if len(names) > 1 else "predicts"
    return SeparationError(
        f"Complete separation: {listed(names)} {together} {outcome} perfectly in every row, so no "
        f"estimate is finite. Check that no predictor is a copy or a consequence of the outcome. "
        + _remedy(parameters.likelihood)
    )


def _culprits(
    total: Total, parameters: Parameters, direction: np.ndarray, null: np.ndarray
) -> list[Term]:
    """A few terms that separate by themselves, if there are such; otherwise all that take part."""
    terms, kept = parameters.design.effects, ~parameters.is_aliased
    sizes = np.zeros(len(kept))
    sizes[kept] = np.abs(direction * total.units)
    ranked = sorted(terms, key=lambda term: -sizes[parameters.of_terms([term])].sum())

    def separates(chosen: list[Term]) -> bool:
        held = parameters.rows(parameters.of_terms(t for t in terms if t not in chosen))
        origin, basis, free = solutions(held, np.zeros(len(held)), total.units)
        best = newton(Restricted(total, origin, basis), null[free], patience=None, enough_gain=1e-3)
        return best.value > -0.1  # one row on the wrong side would cost log 2

    for count in range(1, min(len(terms), _MOST_CULPRITS) + 1):
        if separates(chosen := ranked[:count]):
            for term in ranked[: count - 1]:
                rest = [each for each in chosen if each != term]
                chosen = rest if separates(rest) else chosen
            return [term for term in terms if term in chosen]
    return ranked


def _remedy(likelihood: Likelihood) -> str:
    if "firth" in likelihood.keywords:
        return "For finite estimates use firth=True, merge levels or drop the term."
    return "Merge levels or classes, or drop the term; firth=True is offered by logit only."


def _limit(value: float) -> str:
    return "sign not fixed" if np.isnan(value) else f"{value:+}"
