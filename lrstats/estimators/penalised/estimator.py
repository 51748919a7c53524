"""The `Penalised` estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from lrstats import limits
from lrstats.engine.progress import track
from lrstats.errors import LrstatsError, suggestion
from lrstats.estimators.base import Estimator, Found, Wording
from lrstats.estimators.estimate import Estimate
from lrstats.estimators.parameters import Parameters
from lrstats.estimators.penalised.columns import plain_basis
from lrstats.estimators.penalised.following import Follower, converged
from lrstats.estimators.penalised.path import Path, cross_validated, top_strength
from lrstats.estimators.penalised.penalty import Penalty
from lrstats.estimators.penalised.problem import PenalisedProblem
from lrstats.estimators.penalised.shrinkage import PAGE, Shrinkage, penalty_name
from lrstats.estimators.penalised.solver import Precision, ProximalNewton
from lrstats.families.base import Family
from lrstats.families.total import Total
from lrstats.formula.design import Design
from lrstats.needs import EstimatorNeed
from lrstats.numerics.newton import MAX_ITER, TOLERANCE
from lrstats.sample.folds import AnyFolds, deal
from lrstats.sample.sample import Sample

_APPROACH = 0.7  # with many columns, a given strength is reached by steps of this ratio
_SHRUNK = "A penalty shrinks the estimates on purpose, so the usual formulas would mislead."
_JUDGE = "Judge the model by path(), cross_validate() or performance(new)."


@dataclass(frozen=True)
class Penalised(Estimator):
    penalty: float = 1.0  # the lasso's share
    strength: float | str = "min"
    folds: int | str = 10
    seed: int = 0
    unpenalised: tuple[str, ...] = ()
    max_iter: int = MAX_ITER  # at each strength
    tol: float = TOLERANCE
    may_lack_terms: bool = False  # of `unpenalised`, which was given for another formula

    kind, most_coefficients = "penalised", limits.PENALISED_COEFFICIENTS
    offers: ClassVar[frozenset[EstimatorNeed]] = frozenset(
        {"estimates", "predictions", "pseudo r2", "residuals", "row by row", "independence"}
    )
    instead: ClassVar[Mapping[EstimatorNeed, str]] = {
        "errors": f"{_SHRUNK} For errors, intervals and tests, fit without penalty=.",
        "likelihood": f"{_SHRUNK} For errors, intervals and tests, fit without penalty=.",
        "criteria": f"{_SHRUNK} {_JUDGE}",
    }

    def fit(self, sample: Sample, family: Family) -> Found:
        design, estimate = sample.batcher.design, self._solved(sample, family)
        basis = plain_basis(design.width, family)
        sample = sample.through(basis.rebase)
        objective = Total(family, sample.sums, estimate.scales)
        return Found(sample, Parameters(design, family, basis), estimate, objective)

    def shrinkage(self, fitted: Sample, family: Family) -> Shrinkage:
        """On the rows of an earlier fit, whose batches may have lost the intercept."""
        batches = fitted.tables.map(fitted.batcher).cached()
        found = self._solved(replace(fitted, batches=batches, sums=batches), family).extra
        assert isinstance(found, Shrinkage)
        return found

    def _solved(self, sample: Sample, family: Family) -> Estimate:
        design = sample.batcher.design
        if not design.has_intercept:
            raise LrstatsError(
                "A penalised fit needs an intercept, because it centres each term. Take the - 1 "
                "or the 0 out of the formula."
            )
        problem = PenalisedProblem(sample, family, self._is_free(design), self._folds(sample))
        path = None
        if isinstance(self.strength, str):
            path = cross_validated(problem, self.penalty, self.max_iter)
            place = path.chosen(self.strength)
            strength = float(path.table["strength"][place])
            solver = ProximalNewton(problem.team(), path.points[[place]])
        else:
            strength, solver = self.strength, self._approached(problem, self.strength)
        return self._estimate(problem, solver, strength, path)

    def wording(self, aim: str) -> Wording:
        name = penalty_name(self.penalty)
        return Wording(
            name="a penalised fit",
            method=f"maximising {aim} less the {name} penalty on the standard deviation of each "
            "term's part in the linear predictor",
            algorithm="the proximal Newton method",
            title=f" with the {name} penalty",
            qualifier="penalised ",
            note="The penalty shrinks these estimates, so they have no intervals or p-values.",
        )

    def for_other_terms(self) -> Self:
        return replace(self, may_lack_terms=True)

    def _is_free(self, design: Design) -> np.ndarray:
        is_free = np.arange(len(design.terms)) == 0
        for name in self.unpenalised:
            places = _terms_named(design, name)
            if not (places or self.may_lack_terms):
                advice = suggestion(name, (term.name for term in design.effects))
                raise LrstatsError(
                    f"unpenalised= names {name!r}, but the formula has no term so named. {advice}"
                )
            is_free[places] = True
        return is_free

    def _folds(self, sample: Sample) -> AnyFolds | None:
        if not isinstance(self.strength, str):
            return None
        if sample.tables.streamed:
            raise LrstatsError(
                "Choosing a penalty's strength refits many times, which needs the data in memory. "
                "Give strength= as a number; to find one, fit a sample of the rows."
            )
        return deal(sample, self.folds, self.seed)

    def _approached(self, problem: PenalisedProblem, strength: float) -> ProximalNewton:
        """A solver near enough to the optimum that few terms will enter only to leave again."""
        solver = problem.started(problem.team())
        if solver.team.is_wide and self.penalty:
            top = top_strength(solver) / self.penalty
            steps = np.arange(1, min(np.log(strength / top) / np.log(_APPROACH), 30))
            follower = Follower(solver, self.penalty, Precision(0.05, 0.1, self.max_iter))
            for each in track((top * _APPROACH**steps).tolist(), "strengths"):
                follower.optimum(each)
        return solver

    def _estimate(
        self, problem: PenalisedProblem, solver: ProximalNewton, strength: float, path: Path | None
    ) -> Estimate:
        tol, whole = min(self.tol, 1e-5), problem.moments.whole
        precision = Precision(tol, tol, self.max_iter, floor=min(1e-12, 1e-7 * strength))
        found = converged(solver, Penalty.of(strength, self.penalty), precision)
        theta = problem.columns.coefficients(solver.team.thetas(found))[0] + 0.0  # never -0.0
        cost = solver.here.cost[0] - solver.here.score[0] @ solver.step[0]
        value, null_value = float(-cost * whole.weight), problem.null_value()
        sizes = np.sqrt(whole.squares / whole.weight + problem.columns.origins**2)
        family = problem.family
        columns = family.columns(problem.rows.width) + family.absorbs_intercept
        return Estimate(
            theta=theta,
            scales=np.where(sizes > 0, sizes, 1.0)[columns],
            bread=np.zeros((0, 0)),
            limit=None,
            value=value,
            null_value=null_value,
            likelihood_ratio=np.nan,
            costs=np.array(solver.costs),
            converged=True,
            extra=self._shrinkage(problem, strength, found[0], theta, path),
        )

    def _shrinkage(
        self,
        problem: PenalisedProblem,
        strength: float,
        point: np.ndarray,
        theta: np.ndarray,
        path: Path | None,
    ) -> Shrinkage:
        terms = problem.design.terms

        def names(is_chosen: np.ndarray) -> list[str]:
            chosen = (terms[1 + at] for at in np.flatnonzero(is_chosen))
            return [term.name for term in sorted(chosen, key=lambda term: term.rank)]

        is_selected = problem.is_selected(theta)
        at_choice = np.where(problem.is_free, np.inf, problem.sizes(point))[1:]
        order = np.argsort(-at_choice, kind="stable")
        page = [terms[1 + at].name for at in order[is_selected[order]][:PAGE]]
        selected, free = names(is_selected), names(problem.is_free[1:])
        found = Shrinkage(self.penalty, strength, len(terms) - 1, selected, page, free)
        if path is None or problem.folds is None:
            return found
        sizes = np.array([problem.sizes(point)[1:] for point in path.points])
        leading = np.lexsort((-sizes.sum(axis=0), -at_choice))[:PAGE]
        return replace(
            found,
            rule=str(self.strength),
            folds=len(problem.folds),
            path=path.table,
            sizes={terms[1 + at].name: sizes[:, at].copy() for at in leading},
        )


def _terms_named(design: Design, name: str) -> list[int]:
    """A term as the formula has it, in any order of its factors; or a variable's own terms."""

    def parts(text: str) -> list[str]:
        return sorted("".join(text.split()).replace("`", "").split(":"))

    wanted, terms = parts(name), list(enumerate(design.terms))[1:]
    return [at for at, term in terms if parts(term.name) == wanted] or [
        at for at, term in terms if parts(":".join(design.variables_of(term))) == wanted
    ]
