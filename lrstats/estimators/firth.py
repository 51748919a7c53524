"""Firth's penalty: half the log-determinant of the information (Jeffreys' prior).

The penalised likelihood can have several peaks. A far row adds much to the determinant only while
its probability is moderate, so there may be one peak with the row in play and one without.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from lrstats.engine.threads import in_order
from lrstats.estimators.base import Wording
from lrstats.estimators.likelihood.estimator import MaximumLikelihood
from lrstats.estimators.likelihood.problem import Problem
from lrstats.estimators.likelihood.solve import Solution
from lrstats.families.binomial import Binomial, as_binomial
from lrstats.families.links import LOGIT
from lrstats.families.several import Evaluations, binomial_sums, over_chunks
from lrstats.families.total import Total
from lrstats.numerics.cholesky import inverted
from lrstats.numerics.lockstep import Readings
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.newton import Ascent, newton
from lrstats.numerics.objective import Evaluation
from lrstats.numerics.pairs import MOST_PAIRED, quadratics
from lrstats.sample.batch import Batch

_LOOSE = 1.0  # a variance of a row's log-odds, below which the penalty cannot bend the likelihood
_FAR = 4.0  # the variance that a row has if it alone determines its log-odds, at the least
_MOST_FAR_ROWS = 6
_MOST_SEARCHES = 6
_NEARLY_AS_HIGH = 2.0  # a peak this close to the best may lie next to a better one
_SAME_PEAK = 1e-3  # a squared distance in standard errors


@dataclass(frozen=True, eq=False)
class Jeffreys(Total):
    """Its information leaves out the penalty's curvature, which the solver's corrections learn."""

    information_is_exact = False

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        (values, scores, _), fishers = self._penalised(theta[None])
        return Evaluation(float(values[0]), scores[0], fishers[0])

    def at_each(self, thetas: np.ndarray, information: bool) -> Readings:
        """The penalty needs the information's inverse, so it always comes along."""
        if len(self.scales) <= MOST_PAIRED or self.batches.streamed:
            return self._penalised(thetas)[0]
        # Wide fits share no product, and together their matrices would outgrow the cache.
        each = in_order(lambda theta: self._penalised(theta[None])[0], thetas)
        return Readings(*map(np.concatenate, zip(*each, strict=True)))

    def _penalised(self, thetas: np.ndarray) -> tuple[Readings, np.ndarray]:
        """The first pass keeps, if the rows are in memory, what the second needs of them."""
        first = partial(_first_pass, as_binomial(self.family), thetas)
        parts = self.batches.map(partial(over_chunks, first, len(thetas))).cached()
        values, scores, fishers = parts.reduce(lambda part: part[0])
        assert fishers is not None
        inverses, log_determinants = inverted(fishers)
        pulls = parts.reduce(lambda part: sum(in_order(partial(_pulls, inverses), part[1])))
        return Readings(values + log_determinants / 2, scores + pulls, inverses), fishers


_Skewed = tuple[Matrix, np.ndarray]  # with each row's weighted curvature, times 1/2 - p


def _first_pass(
    family: Binomial, thetas: np.ndarray, batch: Batch
) -> tuple[Evaluations, list[_Skewed]]:
    sums, skews, curvatures = binomial_sums(family, batch, thetas, True)
    skews -= batch.y.astype(float)  # a residual, less y, is minus the expected successes
    if batch.trials is not None:
        skews /= batch.trials
    skews += 0.5
    skews *= curvatures
    return sums, [(batch.x, skews)]


def _pulls(inverses: np.ndarray, skewed: _Skewed) -> np.ndarray:
    """The penalty's gradient: X' leverage (1/2 - p)."""
    x, skews = skewed
    variances = quadratics(x, inverses)
    return x.tdot(np.multiply(variances, skews, out=variances))


@dataclass(frozen=True)
class Firth(MaximumLikelihood):
    kind, intervals, penalised = "firth", "profile", Jeffreys
    offers = MaximumLikelihood.offers - {"plain maximum"}
    instead = MappingProxyType(
        {"plain maximum": "Use anova(), which gives both models the same penalty."}
    )

    def solve(self, problem: Problem) -> Solution:
        solution = super().solve(problem)
        assert isinstance(problem.objective, Jeffreys)
        is_on_top = solution.ascent.status == "converged"
        found = _peaks(problem.objective, solution.ascent) if is_on_top else []
        return Solution(found[0], peaks=tuple(found)) if found else solution

    def wording(self, aim: str) -> Wording:
        name = "Firth's penalised likelihood"
        plain = super().wording(name)
        return plain._replace(name=name, title=" with Firth's penalty", qualifier="penalised ")


class _LooseRow(NamedTuple):
    variance: float  # of its log-odds
    eta: float
    x: np.ndarray


def _peaks(objective: Jeffreys, first: Ascent) -> list[Ascent]:
    """The maxima that a search from the `first` finds, highest first.

    Empty where there is no sign of another, even with some coefficient held elsewhere.
    """
    loosest = _loosest_rows(objective, first)[0].variance
    if loosest < _LOOSE:
        return []
    found, waiting = [first], [first]
    for _ in range(_MOST_SEARCHES):
        if not waiting or waiting[0].value < found[0].value - _NEARLY_AS_HIGH:
            break
        for start in _other_starts(objective, waiting.pop(0)):
            if peak := _new_peak(objective, start, found):
                found, waiting = (_highest_first([*each, peak]) for each in (found, waiting))
    return found[:_MOST_SEARCHES] if len(found) > 1 or loosest >= _FAR else []


def _new_peak(objective: Jeffreys, start: np.ndarray, known: list[Ascent]) -> Ascent | None:
    def is_new(ascent: Ascent) -> bool:
        gaps = (ascent.theta - peak.theta for peak in known)
        information = ascent.factor.product()
        return ascent.status == "converged" and all(g @ information @ g > _SAME_PEAK for g in gaps)

    rough = newton(objective, start, patience=None, max_iter=60, enough_gain=1e-7)
    if is_new(rough) and is_new(exact := newton(objective, rough.theta, patience=None)):
        return replace(exact, values=rough.values[:-1] + exact.values)
    return None


def _highest_first(ascents: list[Ascent]) -> list[Ascent]:
    return sorted(ascents, key=lambda each: -each.value)


def _other_starts(objective: Jeffreys, peak: Ascent) -> Iterator[np.ndarray]:
    """Towards the plain maximum; then with each far row brought into play, or left out of it."""
    plain = Total(objective.family, objective.batches, objective.scales)
    for steps in (2, 8):
        yield newton(plain, peak.theta, max_iter=steps, patience=None).theta
    for variance, eta, row in _loosest_rows(objective, peak):
        if variance < _FAR:
            break
        pull = peak.factor.solve(row)
        if variance * LOGIT.density(np.array(eta)) < 0.5:  # its leverage
            yield peak.theta - pull * (eta - np.sign(eta)) / variance
        else:
            others = objective.batches.map(partial(_without, pull, variance)).cached()
            start = newton(objective.on(others), peak.theta, patience=None, enough_gain=0.01)
            yield start.theta


def _loosest_rows(objective: Jeffreys, peak: Ascent) -> list[_LooseRow]:
    """The rows whose log-odds are least certain, the loosest first."""
    inverse, theta = peak.factor.inverse(), peak.theta

    def loosest(batch: Batch) -> list[_LooseRow]:
        variances = batch.x.quadratic(inverse)
        chosen = np.union1d(np.flatnonzero(variances > _FAR), variances.argmax())
        # Copies of a row have one variance, and one of them is enough.
        chosen = chosen[np.unique(variances[chosen], return_index=True)[1][-_MOST_FAR_ROWS:]]
        rows = batch.take(chosen)
        return list(map(_LooseRow, variances[chosen], rows.eta(theta), rows.x.toarray().T))

    found = sorted(objective.batches.reduce(loosest), key=lambda row: -row.variance)
    return found[:_MOST_FAR_ROWS]


def _without(pull: np.ndarray, variance: float, batch: Batch) -> Batch:
    """A row is known by its covariance with itself."""
    is_other = np.abs(batch.x.dot(pull) / variance - 1) > 1e-6
    return replace(batch, weights=batch.weighted(is_other.astype(float)))
