"""Naming the terms that separate the outcome completely."""

import numpy as np

from lrstats.errors import SeparationError, listed
from lrstats.estimators.likelihood.problem import Problem
from lrstats.estimators.parameters import Parameters
from lrstats.families.base import Family
from lrstats.families.total import Total
from lrstats.formula.factors import Term
from lrstats.numerics.linalg import solutions
from lrstats.numerics.newton import newton
from lrstats.numerics.objective import Restricted
from lrstats.sample.roles import Roles

_MOST_CULPRITS = 4


def separation_error(problem: Problem, direction: np.ndarray) -> SeparationError:
    sample, parameters = problem.sample, problem.parameters
    names = [term.name for term in _culprits(problem.total, parameters, direction, problem.null)]
    outcome = sample.batcher.outcome.name
    together = "together predict" if len(names) > 1 else "predicts"
    return SeparationError(
        f"Complete separation: {listed(names)} {together} {outcome} perfectly in every row, so no "
        f"estimate is finite. Check that no predictor is a copy or a consequence of the outcome. "
        + remedy(parameters.family, sample.roles, bool(parameters.design.random))
    )


def _culprits(
    total: Total, parameters: Parameters, direction: np.ndarray, null: np.ndarray
) -> list[Term]:
    """A few terms that separate by themselves, if there are such; otherwise all that take part."""
    terms, kept = parameters.design.effects, ~parameters.is_aliased
    sizes = np.zeros(len(kept))
    sizes[kept] = np.abs(direction * total.scales)
    ranked = sorted(terms, key=lambda term: -sizes[parameters.of_terms([term])].sum())

    def separates(chosen: list[Term]) -> bool:
        held = parameters.rows(parameters.of_terms(t for t in terms if t not in chosen))
        origin, plane, free = solutions(held, np.zeros(len(held)), total.scales)
        best = newton(Restricted(total, origin, plane), null[free], patience=None, enough_gain=1e-3)
        return best.value > -0.1  # one row on the wrong side would cost log 2

    for count in range(1, min(len(terms), _MOST_CULPRITS) + 1):
        if separates(chosen := ranked[:count]):
            for term in ranked[: count - 1]:
                rest = [each for each in chosen if each != term]
                chosen = rest if separates(rest) else chosen
            return [term for term in terms if term in chosen]
    return ranked


def remedy(family: Family, roles: Roles, has_random: bool = False) -> str:
    """Firth's method is advised only where it would not be refused."""
    if not {"binary", "odds"} <= family.offers:
        return (
            "Merge levels or classes, or drop the term; firth=True is for binary logistic fits "
            "only."
        )
    if has_random or roles.cluster or roles.is_survey or roles.sampling_weights:
        return "For finite estimates merge levels or drop the term."
    return "For finite estimates use firth=True, merge levels or drop the term."
