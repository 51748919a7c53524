"""The exact conditional likelihood of matched sets, with any number of cases in each.

Given m cases in a set, the chance that they are the ones observed is that of independent
logistic outcomes, divided by the chance that those outcomes sum to m. With one case this is a
softmax. Otherwise the divisor comes from the sum's characteristic function, by a discrete Fourier
inversion that is exact to rounding with at most about 35 frequencies, however large the set.
"""

import functools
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
_MANY_ROWS, _NARROW = 10_000, 64  # for which a dense copy of the rows repays its making


class _SetTerms(NamedTuple):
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


def _terms(batch: Batch, theta: np.ndarray) -> _SetTerms:
    sets = _sets(batch)
    copies = 1.0 if batch.counts is None else batch.counts
    method = _one_case if sets.cases.max() == 1 else _many_cases
    return method(batch, sets, batch.eta(theta), copies)


def _one_case(batch: Batch, sets: Sets, eta: np.ndarray, copies: np.ndarray | float) -> _SetTerms:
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

    return _SetTerms(-top - np.log1p(others + (own - 1)), residual, covariance)


def _many_cases(batch: Batch, sets: Sets, eta: np.ndarray, copies: np.ndarray | float) -> _SetTerms:
    loss, against, variance = LOGIT.of_margins(_tilted(sets, eta, copies) * batch.sign, 2)
    residual = against * batch.sign
    p = batch.y - residual
    skew = 1 - 2 * p
    step, shares = _frequencies(sets, sets.total(variance * copies))

    def by_row(by_set: np.ndarray) -> np.ndarray:
        return by_set if len(by_set) == 1 else sets.spread(by_set)

    # At each frequency: the characteristic function, and the complex shift that it gives to p.
    waves, shifts, phase, rotation = [], [], 1.0, np.exp(-1j * step * sets.cases)
    factor = np.empty(len(p), complex)
    for multiple, share in enumerate(shares, 1):
        angle, phase = multiple * step, phase * rotation
        fall, rise = by_row(-2 * np.sin(angle / 2) ** 2), by_row(np.sin(angle))  # of e^(i angle)
        np.add(p * fall, 1, out=factor.real)
        np.multiply(p, rise, out=factor.imag)
        if batch.counts is None:
            wave = np.multiply.reduceat(factor, sets.starts)
        else:
            wave = np.exp(np.add.reduceat(np.log(factor) * copies, sets.starts))
        waves.append(share * wave * phase)
        size = variance / (1 + variance * (2 * fall))  # over the factor's squared length
        shifts.append((size * skew * fall, size * rise))
    total = 1 + np.sum(waves, axis=0).real  # frequency 0 contributes the 1
    weights = [(wave.real / total, wave.imag / total) for wave in waves]
    excess = np.zeros(len(batch))
    for (a, b), (real, imaginary) in zip(weights, shifts, strict=True):
        excess += sets.spread(a) * real
        excess -= sets.spread(b) * imaginary
    value = -sets.total(loss * copies) - np.log(total * step / (2 * np.pi))

    def covariance() -> _Covariance:
        """A mixture, with complex weights, of the covariances of independent outcomes."""
        own, loadings = variance + skew * excess, [part for shift in shifts for part in shift]
        sums, partners = _set_sums(batch, [loading * copies for loading in loadings]), []
        for k, ((a, b), (real, imaginary)) in enumerate(zip(weights, shifts, strict=True)):
            own -= sets.spread(a) * (real * real - imaginary * imaginary)
            own += sets.spread(2 * b) * real * imaginary
            first, second, a, b = sums[2 * k], sums[2 * k + 1], a[:, None], -b[:, None]
            partners += [a * first + b * second, b * first - a * second]
        mean = functools.reduce(np.add, partners[::2])  # the sum of x with `excess`
        return _Covariance(own, [*loadings, excess], [*sums, mean], [*partners, -mean])

    return _SetTerms(value, residual - excess, covariance)


def _set_sums(batch: Batch, loadings: list[np.ndarray]) -> list[np.ndarray]:
    """Each set's sum of x, with each loading."""
    x, sets = batch.x, _sets(batch)
    if x.rows < _MANY_ROWS or x.width > _NARROW:
        return [x.group_sums(sets.codes, len(sets), loading) for loading in loadings]
    from scipy.sparse import csr_array  # adjacent rows are added a whole row at a time

    rows, places = np.ascontiguousarray(x.toarray().T), np.arange(x.rows)
    edges = np.append(sets.starts, x.rows)
    return [csr_array((each, places, edges), (len(sets), x.rows)) @ rows for each in loadings]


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
        settled = surplus**2 <= variance + 0.01
        if settled.all():
            break
        low, high = np.where(surplus < 0, shift, low), np.where(surplus > 0, shift, high)
        newton = shift - surplus / variance
        moved = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        shift = np.where(settled, shift, moved)
    return np.asarray(shifted)


def _frequencies(sets: Sets, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least angle, and for each multiple 2 (for its mirror image) or 0 (where it is needless).

    Sums that differ by the number of points on the circle are confused, so there are enough that
    such a sum is impossible or, by Bernstein's inequality, negligible. An odd number avoids pi.
    """
    farthest = np.maximum(sets.cases, sets.sizes - sets.cases)
    half = np.ceil(np.minimum(farthest, 9.5 * np.sqrt(variance) + 28) / 2)
    step = 2 * np.pi / (2 * half + 1)
    faded = np.arccos(1 - _NEGLIGIBLE / np.maximum(variance, _NEGLIGIBLE / 2))
    needed = np.minimum(half, np.ceil(faded / step))
    multiples = np.arange(1, int(np.nan_to_num(needed, nan=1).max()) + 1)[:, None]
    if len(multiples) == half.max():  # the whole circle of one set, which can then serve them all
        return step.min(keepdims=True), np.full(multiples.shape, 2.0)
    return step, 2.0 * (multiples <= needed)
