"""Firth's penalty: half the log-determinant of the information (Jeffreys' prior).

The penalised likelihood can have several peaks. A far row adds much to the determinant only while
its probability is moderate, so there may be one peak with the row in play and one without.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lrstats.fitting.newton import Ascent, newton
from lrstats.fitting.objective import Total
from lrstats.linalg import Cholesky
from lrstats.models.base import Evaluation
from lrstats.models.logistic import density
from lrstats.sample.batch import Batch

_LOOSE = 1.0  # a variance of a row's log-odds, below which the penalty cannot bend the likelihood
_FAR = 4.0  # the variance that a row has if it alone determines its log-odds, at the least
_MOST_FAR_ROWS = 6
_MOST_SEARCHES = 6
_NEARLY_AS_HIGH = 2.0  # a peak this close to the best may lie next to a better one
_SAME_PEAK = 1e-3  # a squared distance in standard errors


@dataclass(frozen=True, eq=False)
class Firth(Total):
    """Its information leaves out the penalty's curvature, which the solver's corrections learn."""

    information_is_exact = False

    def __call__(self, theta: np.ndarray, information: bool) -> Evaluation:
        value, score, fisher = super().__call__(theta, True)
        factor = Cholesky.of(fisher)
        if not factor.pivot:
            return Evaluation(-np.inf, score, fisher)
        inverse = factor.inverse()

        def pull(batch: Batch) -> np.ndarray:
            """The penalty's gradient: X' leverage (1/2 - p)."""
            log_odds = batch.log_odds(theta)
            leverage = batch.weighted(density(log_odds) * batch.x.quadratic(inverse))
            if batch.trials is not None:
                leverage *= batch.trials
            return batch.x.tdot(leverage * np.tanh(log_odds / -2)) / 2

        return Evaluation(
            value + factor.log_determinant() / 2, score + self.batches.reduce(pull), fisher
        )


def peaks(objective: Firth, first: Ascent) -> list[Ascent]:
    """The maxima that a search from the `first` finds, highest first.

    Empty where there is no sign of another, even with some coefficient held elsewhere.
    """
    loosest = _loosest_rows(objective, first)[0][0]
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


def _new_peak(objective: Firth, start: np.ndarray, known: list[Ascent]) -> Ascent | None:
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


def _other_starts(objective: Firth, peak: Ascent) -> Iterator[np.ndarray]:
    """Towards the plain maximum; then with each far row brought into play, or left out of it."""
    plain = Total(objective.likelihood, objective.batches, objective.units)
    for steps in (2, 8):
        yield newton(plain, peak.theta, max_iter=steps, patience=None).theta
    for variance, log_odds, row in _loosest_rows(objective, peak):
        if variance < _FAR:
            break
        pull = peak.factor.solve(row)
        if variance * density(np.array(log_odds)) < 0.5:  # its leverage
            yield peak.theta - pull * (log_odds - np.sign(log_odds)) / variance
        else:
            others = objective.batches.map(partial(_without, pull, variance)).cached()
            start = newton(objective.on(others), peak.theta, patience=None, enough_gain=0.01)
            yield start.theta


def _loosest_rows(objective: Firth, peak: Ascent) -> list[tuple[float, float, np.ndarray]]:
    """The variance, log-odds and values of the rows whose log-odds are least certain."""
    inverse, theta = peak.factor.inverse(), peak.theta

    def loosest(batch: Batch) -> list[tuple[float, float, np.ndarray]]:
        variances = batch.x.quadratic(inverse)
        chosen = np.union1d(np.flatnonzero(variances > _FAR), variances.argmax())
        chosen = chosen[np.unique(variances[chosen], return_index=True)[1][-_MOST_FAR_ROWS:]]
        rows = batch.take(chosen)
        return list(zip(variances[chosen], rows.log_odds(theta), rows.x.toarray().T, strict=True))

    return sorted(objective.batches.reduce(loosest), key=lambda each: -each[0])[:_MOST_FAR_ROWS]


def _without(pull: np.ndarray, variance: float, batch: Batch) -> Batch:
    """A row is known by its covariance with itself."""
    is_other = np.abs(batch.x.dot(pull) / variance - 1) > 1e-6
    return replace(batch, weights=batch.weighted(is_other.astype(float)))
