"""What a fit must tell its user: the wording of each trouble."""

import numpy as np

from lrstats.dispersion import overdispersion
from lrstats.errors import listed, quoted
from lrstats.estimators.likelihood.culprits import remedy
from lrstats.model import Model

_FEW_CLUSTERS = 10


def troubles(model: Model) -> list[str]:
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
            f"finite estimate for {listed(told)}. {rest}{remedy(model.family)}"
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
    for name, count in zip(model.roles.cluster, model.uncertainty.clusters, strict=False):
        if count < _FEW_CLUSTERS:
            found.append(
                f"{name} has only {count} clusters, so clustered errors may be far too small. "
                f"For effects within clusters, put C({quoted(name)}) in the formula and leave out "
                "cluster=."
            )
    if len(model.uncertainty.clusters) > 1:
        undefined = np.isnan(model.errors(parameters.report)) & np.isfinite(model.coefficients)
        if undefined.any():
            names = listed(np.array(parameters.labels)[undefined])
            found.append(
                f"Two-way clustering gives a negative variance for {names}, shown as NaN. "
                "Cluster one way."
            )
    return found


def _limit(value: float) -> str:
    return "sign not fixed" if np.isnan(value) else f"{value:+}"
