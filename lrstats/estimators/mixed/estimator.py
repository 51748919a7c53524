"""The `Mixed` estimator: maximum likelihood with random effects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from lrstats import limits
from lrstats.engine.parts import InMemory
from lrstats.errors import ConvergenceError, DataError, LrstatsError, SeparationError, listed
from lrstats.estimators.base import Estimator, Found, Wording
from lrstats.estimators.estimate import Estimate, history_of
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.estimators.mixed import first_look, search
from lrstats.estimators.mixed.climbing import LARGEST_DEVIATION, Goal
from lrstats.estimators.mixed.components import Components
from lrstats.estimators.mixed.marginal import Marginal, Method
from lrstats.estimators.mixed.nesting import Nesting, whitening_of
from lrstats.estimators.mixed.pieces import Cutter, MixedPieces
from lrstats.estimators.mixed.profiled import Profiled
from lrstats.estimators.mixed.structure import RandomStructure
from lrstats.families.base import Family
from lrstats.families.links import LOGIT
from lrstats.formula.specification import Specification
from lrstats.needs import EstimatorNeed
from lrstats.numerics.cholesky import Cholesky, inverse_within
from lrstats.sample.grouping import Grouping, as_one_table
from lrstats.sample.roles import Roles
from lrstats.sample.sample import Sample

_MOST_DIMENSIONS = 3  # that are integrated by default
_ROUGH = 1e-5  # the tolerance of the plain fit, which is only a start
_ATTENUATION = 0.346  # a plain logit's coefficients are smaller by about sqrt(1 + this * variance)
_FURTHER = 5.0  # times the plain fit's push, since random effects may pull separated rows back
_ROW_BY_ROW = (
    "The rows of a group are not independent, since they share its random effect. Use one fit's "
    "predict() with random=, or leave out the random terms and pass cluster=."
)


@dataclass(frozen=True)
class Mixed(Estimator):
    quadrature: int | None = None
    max_iter: int | None = None
    tol: float | None = None  # the step at which to stop, in standard errors
    allow_unconverged: bool = False

    kind = "random effects"
    offers: ClassVar[frozenset[EstimatorNeed]] = frozenset(
        {"errors", "likelihood", "criteria", "plain maximum", "mean risks"}
    )
    instead: ClassVar[Mapping[EstimatorNeed, str]] = {
        "predictions": _ROW_BY_ROW,
        "independence": _ROW_BY_ROW,
        "row by row": _ROW_BY_ROW,
        "residuals": _ROW_BY_ROW,
        "pseudo r2": "Use icc(), or compare() it with a smaller fit.",
    }

    def wording(self, aim: str) -> Wording:
        method = "maximising the marginal likelihood with Newton's method"
        return Wording(
            name="a fit with random effects",
            method=method,
            algorithm="Newton's method",
            title=" with random effects",
            setting="within a group",
            note="With random effects, these are effects within a group, not for the population.",
        )

    def grouping(self, spec: Specification, roles: Roles) -> Grouping:
        groupings = [term.groups for term in spec.syntax.random]
        columns = tuple(dict.fromkeys(name for names in groupings for name in names))
        shared = tuple(name for name in columns if all(name in names for names in groupings))
        return Grouping(columns, holders=shared[:1] or columns, is_keyed=False)

    def fit(self, sample: Sample, family: Family) -> Found:
        structure, weight = (
            RandomStructure(sample.batcher.design.random),
            sum(sample.tally.class_totals),
        )
        whole = None if sample.tables.streamed else as_one_table(sample.tables)
        tables = sample.tables if whole is None else InMemory([whole])
        nesting = Nesting.of(tables, structure)
        first_look.check_counts(structure, nesting, weight)
        points = self._points(structure, nesting)
        whitening = whitening_of(tables, structure, sample.rows)

        plain = MaximumLikelihood(tol=_ROUGH).fit(sample, family)
        cutter = Cutter(
            sample.batcher, plain.parameters.basis, family, structure, nesting, whitening
        )
        pieces: MixedPieces
        if whole is None:
            pieces = tables.map(cutter)
            pilot = pieces.thinned(8)
        else:
            pieces, pilot = cutter.in_memory(whole, wants_pilot=points[0] > 1)
        del whole, tables  # the pieces have their own copy of the rows
        outcome, estimate = sample.batcher.outcome.name, plain.estimate
        looks = first_look.looked_at(pieces, structure, nesting, estimate.point, outcome)
        deviations = first_look.deviations(looks, structure, nesting, family.link, weight)

        cuts = len(family.classes) - 1 if "ordered" in family.traits else 0
        scales = np.append(plain.objective.scales, np.ones(len(structure.entries[0])))
        method = Method(points[0], is_open=len(points) > 1)
        marginal = Marginal(pieces, structure.entries, cuts, scales, method, pilot)
        summit = self._summit(marginal, estimate, deviations, family, points, nesting)
        self._check(summit, structure, weight)
        components = _components(summit, cutter, looks)
        width, peak, limit = marginal.width, summit.peak, estimate.limit
        limit = limit and replace(limit, push=_FURTHER * limit.push)
        estimate = Estimate(
            theta=peak.theta[:width] - (limit.push if limit else 0),
            scales=estimate.scales,
            bread=components.covariance[:width, :width],
            limit=limit,
            value=peak.value,
            null_value=np.nan,  # another fit, which is made when it is asked for
            likelihood_ratio=np.nan,
            costs=-np.array(peak.values) / weight,
            converged=peak.status == "converged",
            extra=components,
        )
        marginal = replace(summit.marginal, pilot=None)
        objective = Profiled(
            family, plain.sample.sums, scales[:width], marginal=marginal, values=components.values
        )
        return Found(plain.sample, plain.parameters, estimate, objective)

    def _points(self, structure: RandomStructure, nesting: Nesting) -> list[int]:
        """One number of points, or several to try in turn."""
        dimensions = len(structure.effects)
        is_single = len(nesting.counts) == 1
        factors = is_single or (
            nesting.is_diagonal and dimensions == 2 and not structure.has_slopes
        )
        if self.quadrature == 1 or (self.quadrature is None and not factors):
            return [1]
        if not factors:
            raise LrstatsError(
                f"quadrature={self.quadrature} needs one grouping column, or two nested "
                f"intercepts. The effects of {listed(structure.groups)} are crossed or go beyond "
                "that, so only Laplace's approximation is possible. Leave out quadrature=."
            )
        at_once = dimensions if is_single else 1  # nested intercepts take an outer node at a time
        most = int(
            min(
                limits.QUADRATURE_POINTS,
                limits.QUADRATURE_NODES ** (1 / dimensions),
                (limits.QUADRATURE_CELLS / nesting.largest) ** (1 / at_once),
            )
        )
        if self.quadrature is None:
            return search.ladder(dimensions, most) if dimensions <= _MOST_DIMENSIONS else [1]
        if self.quadrature > most:
            raise LrstatsError(
                f"quadrature={self.quadrature} is past the limit of {max(most, 1)} points for "
                "these effects and groups. Lower it, or leave it out."
            )
        return [self.quadrature]

    def _summit(
        self,
        marginal: Marginal,
        plain: Estimate,
        deviations: np.ndarray,
        family: Family,
        points: list[int],
        nesting: Nesting,
    ) -> search.Summit:
        variance = deviations @ deviations * LOGIT.variance / family.link.variance
        push = _FURTHER * plain.limit.push if plain.limit else 0
        fixed = plain.theta * np.sqrt(1 + _ATTENUATION * variance) + push
        start = np.append(fixed, np.diag(deviations)[marginal.entries])
        free = np.delete(np.arange(len(start)), plain.limit.pinned if plain.limit else [])
        goal = Goal(min(self.tol or 1e-3, 1e-3) ** 2, self.max_iter or Goal.max_iter)
        is_crossed = not nesting.is_diagonal
        if len(points) > 1:
            summit = search.true_maximum(marginal, free, start, goal, points)
        else:
            summit = search.maximum(marginal, free, start, goal, is_crossed)
        if summit.peak.status != "converged":
            return summit
        return search.rounded(summit, plain.theta + push, goal, is_crossed)

    def _check(self, summit: search.Summit, structure: RandomStructure, weight: float) -> None:
        peak = summit.peak
        sizes = np.abs(peak.theta[summit.marginal.width :])
        is_sound = peak.status == "converged" and summit.is_settled
        if sizes.max() > (LARGEST_DEVIATION if is_sound else LARGEST_DEVIATION / 3):
            name = structure.groups[structure.owners[structure.entries[0][sizes.argmax()]]]
            advice = (
                " Too few points can cause this: leave out quadrature=." if self.quadrature else ""
            )
            raise SeparationError(
                f"The likelihood keeps rising with the variance between the groups of {name}, so "
                "it has no finite estimate: within each group the outcome is all but certain. Use "
                f"fewer terms, or leave out the random ones and pass cluster=.{advice}"
            )
        if peak.status != "converged" and not (self.allow_unconverged and np.isfinite(peak.value)):
            raise ConvergenceError(
                f"The fit with random effects did not converge in {len(peak.values) - 1:,} "
                "iterations. Raise max_iter=, or use fewer random effects. To study the last "
                "iterate, pass allow_unconverged=True.",
                history_of(-np.array(peak.values) / weight),
            )


def _components(
    summit: search.Summit, cutter: Cutter, looks: tuple[first_look.FirstLook, ...]
) -> Components:
    marginal, peak, free, is_settled = summit
    structure, nesting, width = cutter.structure, cutter.nesting, marginal.width
    information, values = marginal.exact_information(peak.seen, peak.integral), peak.theta[width:]
    if peak.status == "converged" and not Cholesky.of(information[np.ix_(free, free)]).pivot:
        raise DataError(
            f"The data do not determine the variances of {listed(structure.groups)}: the "
            "likelihood is flat at its maximum. Use fewer random effects."
        )
    between = []
    for grouping, each in enumerate(looks):
        if each.squares is not None:  # even at a variance of 0, which few groups leave unsure
            groups, effects = nesting.counts[grouping], nesting.widths[grouping]
            df, places = first_look.between_degrees(each, groups, effects, marginal.cuts)
            places = np.union1d(np.intersect1d(places, free), free[free >= width])
            between.append([df, inverse_within(information, places)])
    return Components(
        groups=structure.groups,
        counts=nesting.counts,
        holds=nesting.holds.tolist(),
        effects=structure.effects,
        owners=structure.owners,
        blocks=structure.blocks,
        whitening=cutter.whitening,
        values=values,
        covariance=inverse_within(information, free),
        points=marginal.method.points,
        is_open=marginal.method.is_open,
        is_settled=is_settled,
        between=between,
    )
