"""The exact conditional likelihood of matched sets, with any number of cases in each.

Given m cases in a set, the chance that they are the ones observed is that of independent
logistic outcomes, divided by the chance that those outcomes sum to m. With one case this is a
softmax. Otherwise the divisor comes from the sum's characteristic function, by a discrete Fourier
inversion that is exact to rounding with at most about 35 frequencies, however large the set.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lrstats.families.base import Family, Piece
from lrstats.families.links import LOGIT
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import two_classes
from lrstats.sample.sets import Sets

_NEGLIGIBLE = 40.0  # minus the log of a term that cannot change a sum of order 1


class _Terms(NamedTuple):
    value: np.ndarray  # by set
    residual: np.ndarray  # for one copy of each row: y less its chance of being a case
    covariance: Callable[[], "_Covariance"]


class _Covariance(NamedTuple):
    """Of a set's outcomes: `own` on the diagonal, plus products of the rows' `loadings`."""

    own: np.ndarray
    loadings: list[np.ndarray]  # by row
    sums: list[np.ndarray]  # of x with each loading: (sets, columns)
    partners: list[np.ndarray]  # what each of those sums multiplies


class Conditional(Family):
    kind, title_form = "clogit", "conditional {} regression (matched sets)"
    class_rule = staticmethod(two_classes)
    traits = frozenset()
    absorbs_intercept = True
    has_one_prediction = True

    def start(self, width: int, shares: np.ndarray | None, offset: float) -> np.ndarray:
        return np.zeros(width)

    def null_value(self, totals: np.ndarray, intercept: bool) -> None:
        return None

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        sets, terms, sampling = _sets(batch), _terms(batch, theta), batch.per_copy()
        weights = np.ones(len(sets)) if sampling is None else sampling[sets.starts]
        value, score = terms.value @ weights, batch.x.tdot(batch.weighted(terms.residual))
        if not information:
            return Evaluation(value, score)
        own, _, sums, partners = terms.covariance()
        matrix = batch.x.gram(batch.weighted(own))
        for each, partner in zip(sums, partners, strict=True):
            matrix += (each.T if sampling is None else each.T * weights) @ partner
        return Evaluation(value, score, matrix)

    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        return batch.x.scaled(_terms(batch, theta).residual)

    def curvature(self, batch: Batch, theta: np.ndarray) -> list[Piece]:
        own, loadings, _, partners = _terms(batch, theta).covariance()
        pairs = zip(loadings, partners, strict=True)
        shared = sum(loading * _sets(batch).spread(partner.T) for loading, partner in pairs)
        return [Piece(batch.x, batch.x.scaled(own) + Matrix.of(np.asarray(shared)))]

    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        """Each case less each control of its set, a bounded number of pairs at a time."""
        sets, controls = _sets(batch), np.flatnonzero(batch.y == 0)
        count = np.bincount(sets.codes[controls], minlength=len(sets))
        first, cases = np.cumsum(count) - count, np.flatnonzero(batch.y)
        rivals = count[sets.codes[cases]]
        for some in np.split(cases, np.flatnonzero(np.diff(np.cumsum(rivals) >> 16)) + 1):
            repeats = count[sets.codes[some]]
            starts = first[sets.codes[some]] - (np.cumsum(repeats) - repeats)
            against = controls[np.repeat(starts, repeats) + np.arange(repeats.sum())]
            yield batch.x.take(np.repeat(some, repeats)) + batch.x.take(against).scaled(-1.0)


def _sets(batch: Batch) -> Sets:
    assert batch.sets is not None
    return batch.sets


def _terms(batch: Batch, theta: np.ndarray) -> _Terms:
    sets = _sets(batch)
    copies = 1.0 if batch.counts is None else batch.counts
    method = _one_case if sets.cases.max() == 1 else _many_cases
    return method(batch, sets, batch.eta(theta), copies)


def _one_case(batch: Batch, sets: Sets, eta: np.ndarray, copies: np.ndarray | float) -> _Terms:
    x, cases = batch.x, np.flatnonzero(batch.y)
    eta -= sets.spread(eta[cases])
    top = np.zeros(len(sets))
    if eta.max() > 600:  # exp would overflow
        top = np.maximum.reduceat(eta, sets.starts)
        eta -= sets.spread(top)
    odds = np.exp(eta)
    own = odds[cases]
    odds[cases] = 0
    others = sets.total(odds * copies)
    residual = odds / sets.spread(-others - own)
    residual[cases] = others / (others + own)

    def covariance() -> _Covariance:
        chance = batch.y - residual
        means = x.group_sums(sets.codes, len(sets), chance * copies)
        return _Covariance(chance, [chance], [means], [-means])

    return _Terms(-top - np.log1p(others + (own - 1)), residual, covariance)


def _many_cases(batch: Batch, sets: Sets, eta: np.ndarray, copies: np.ndarray | float) -> _Terms:
    eta = _tilted(sets, eta, copies)
    p, q = LOGIT.inverse(eta), LOGIT.inverse(-eta)
    variance = p * q
    angles, shares = _frequencies(sets, sets.total(variance * copies))

    def tilt(angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At one frequency: each row's factor of the characteristic function, and p's shift."""
        turn = sets.spread(np.exp(1j * angle) - 1)
        factor = 1 + p * turn
        return factor, variance * turn / factor

    waves, shifts = [], []
    for angle, share in zip(angles, shares, strict=True):
        factor, shift = tilt(angle)
        if batch.counts is None:
            wave = np.multiply.reduceat(factor, sets.starts)
        else:
            wave = np.exp(np.add.reduceat(np.log(factor) * copies, sets.starts))
        waves.append(share * wave * np.exp(-1j * angle * sets.cases))
        shifts.append(shift)
    total = 1 + np.sum(waves, axis=0).real  # frequency 0 contributes the 1
    waves = [wave / total for wave in waves]
    excess = np.zeros(len(batch))
    for wave, shift in zip(waves, shifts, strict=True):
        excess += (sets.spread(wave) * shift).real
    loss, against, _ = LOGIT.of_margins(eta * batch.sign, 1)
    value = -sets.total(loss * copies) - np.log(total * angles[0] / (2 * np.pi))

    def summed(loading: np.ndarray) -> np.ndarray:
        return batch.x.group_sums(sets.codes, len(sets), loading * copies)

    def covariance() -> _Covariance:
        """A mixture, with complex weights, of the covariances of independent outcomes."""
        own, loadings, sums = variance + (q - p) * excess, [excess], [summed(excess)]
        partners = [-sums[0]]
        for wave, shift in zip(waves, shifts, strict=True):
            own -= (sets.spread(wave) * shift * shift).real
            real, imaginary = summed(shift.real), summed(shift.imag)
            partner = wave[:, None] * (real + 1j * imaginary)
            loadings += [shift.real, shift.imag]
            sums += [real, imaginary]
            partners += [partner.real, -partner.imag]
        return _Covariance(own, loadings, sums, partners)

    return _Terms(value, against * batch.sign - excess, covariance)


def _tilted(sets: Sets, eta: np.ndarray, copies: np.ndarray | float) -> np.ndarray:
    """Shift each set's log-odds until it expects about as many cases as it has.

    The likelihood does not change, and the chance that must be inverted is then not tiny.
    """
    even = np.log(sets.cases / (sets.sizes - sets.cases))
    shift = even - sets.total(eta * copies) / sets.sizes
    low = even - np.maximum.reduceat(eta, sets.starts)
    high = even - np.minimum.reduceat(eta, sets.starts)
    for _ in range(100):
        shifted = eta + sets.spread(shift)
        p = LOGIT.inverse(shifted)
        surplus, variance = sets.total(p * copies) - sets.cases, sets.total(p * (1 - p) * copies)
        settled = surplus**2 <= 0.25 * variance + 0.01
        if settled.all():
            break
        low, high = np.where(surplus < 0, shift, low), np.where(surplus > 0, shift, high)
        newton = shift - surplus / variance
        moved = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        shift = np.where(settled, shift, moved)
    return np.asarray(shifted)


def _frequencies(sets: Sets, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The angles above 0 that matter, and 2 (for the mirror image) or 0 (where a set has no more).

    Sums that differ by the number of points on the circle are confused, so there are enough that
    such a sum is impossible or, by Bernstein's inequality, negligible. An odd number avoids pi.
    """
    farthest = np.maximum(sets.cases, sets.sizes - sets.cases)
    half = np.ceil(np.minimum(farthest, 9 * np.sqrt(variance) + 28) / 2)
    step = 2 * np.pi / (2 * half + 1)
    faded = np.arccos(1 - _NEGLIGIBLE / np.maximum(variance, _NEGLIGIBLE / 2))
    needed = np.minimum(half, np.ceil(faded / step))
    multiples = np.arange(1, int(np.nan_to_num(needed, nan=1).max()) + 1)[:, None]
    return np.minimum(multiples, needed) * step, 2.0 * (multiples <= needed)
