"""Every outcome as rows that each say: the latent value lies above, or below, one threshold.

Successes and failures in trials are two weighted rows. An ordered row is a pair, one for each of
its cutpoints, which are then columns of X like any other. For the logit the two are independent,
since F(a) - F(b) = F(a) F(-b) (1 - exp(b - a)), and the last factor holds only cutpoints.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lrstats.families.base import Family
from lrstats.families.links import LOGIT, OVERFLOW, Link
from lrstats.families.ordinal import between
from lrstats.numerics.blocks import Cells
from lrstats.numerics.logs import log_of_product
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch

_OPEN = 1e6  # how far off the missing cutpoint of the first and of the last class is


class Losses(NamedTuple):
    """With the rows' weights."""

    loss: float
    residual: np.ndarray
    curvature: np.ndarray


class Higher(NamedTuple):
    """The loss's third and fourth derivatives in eta."""

    third: np.ndarray
    fourth: np.ndarray
    stiffness: np.ndarray | None = None  # see Paired: (its value and two derivatives, pairs)


class AtNodes(NamedTuple):
    loss: np.ndarray  # weighted: (groups, nodes)
    against: np.ndarray  # the residual times the sign: (rows, groups, nodes)
    curvature: np.ndarray
    stiffness: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Binary:
    link: Link
    sign: np.ndarray  # 1 for above, -1 for below
    weights: np.ndarray | None

    def weighted(self, by_row: np.ndarray) -> np.ndarray:
        return by_row if self.weights is None else by_row * self.weights

    def terms(self, eta: np.ndarray) -> Losses:
        if self.weights is None:
            found = self.link.summed(eta.copy(), self.sign, 2)
        else:
            found = self.link.losses(eta.copy(), self.sign, 2)
        loss, residual, curvature = map(self.weighted, found[:3])
        return Losses(float(loss.sum()), residual, curvature)

    def higher(self, eta: np.ndarray, terms: Losses) -> Higher:
        r, w = self._unweighted(terms)
        if self.link == LOGIT:
            return Higher(terms.curvature * (2 * r - self.sign), terms.curvature * (1 - 6 * w))
        lead, (slope, bend) = r - self.link.bend(eta), self.link.bend_slopes(eta)
        third = -w * lead - r * (w + slope)
        fourth = -third * lead + 2 * w * (w + slope) - r * (third + bend)
        return Higher(self.weighted(third), self.weighted(fourth))

    def at_nodes(self, margins: np.ndarray, rows: np.ndarray) -> AtNodes:
        """`margins`, eta times the sign, are overwritten. `rows` has the first two dimensions."""
        if self.link != LOGIT:
            sign = self.sign[rows][..., None]
            loss, residual, curvature = self.link.losses(margins * sign, sign, 2)[:3]
            return AtNodes(self._by_group(loss, rows), residual * sign, curvature)
        if (lowest := margins.min()) < -OVERFLOW:
            np.maximum(margins, -OVERFLOW, out=margins)
        odds = np.exp(np.negative(margins, out=margins), out=margins)
        total = odds + 1
        if self.weights is None:
            loss = log_of_product(total, int(OVERFLOW / (1 - min(lowest, 0))))
        else:
            loss = self._by_group(np.log(total), rows)
        against = np.divide(odds, total, out=odds)
        return AtNodes(loss, against, np.divide(against, total, out=total))

    def _unweighted(self, terms: Losses) -> tuple[np.ndarray, np.ndarray]:
        if self.weights is None:
            return terms.residual, terms.curvature
        return terms.residual / self.weights, terms.curvature / self.weights

    def _by_group(self, loss: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if self.weights is None:
            return np.asarray(loss.sum(axis=0))
        return np.asarray(np.einsum("igk,ig->gk", loss, self.weights[rows]))


class Paired(Binary):
    """Ordered rows under another link: each even row is an upper cutpoint, and the next its lower.

    A row's terms are derivatives in its own eta and then in a shift of both, so that sums over
    rows are as for independent ones. Only the information gains a part: a pair's stiffness times
    the square of the difference of its two rows of X.
    """

    def terms(self, eta: np.ndarray) -> Losses:
        found = between(self.link, -eta[::2], -eta[1::2])
        loss = found.loss.sum() if self.weights is None else found.loss @ self.weights[::2]
        residual = _interleaved(-found.up, found.down)
        curvature = _interleaved(found.upper_bend, found.lower_bend)
        return Losses(float(loss), self.weighted(residual), self.weighted(curvature))

    def higher(self, eta: np.ndarray, terms: Losses) -> Higher:
        def both(by_row: np.ndarray) -> np.ndarray:
            return (by_row[::2] + by_row[1::2]).repeat(2)

        (r, w), (slope, bend) = self._unweighted(terms), self.link.bend_slopes(-eta)
        lead, steep = both(r) + self.link.bend(-eta), both(w) + slope
        third = -w * lead - r * steep
        fourth = -third * lead + 2 * w * steep - r * (both(third) - bend)
        (r1, r2), (w1, w2), (t1, t2) = (each.reshape(-1, 2).T for each in (r, w, third))
        stiffness = np.array([-r1 * r2, w1 * r2 + r1 * w2, t1 * r2 + r1 * t2 - 2 * w1 * w2])
        stiffness = stiffness if self.weights is None else stiffness * self.weights[::2]
        return Higher(self.weighted(third), self.weighted(fourth), stiffness)

    def at_nodes(self, margins: np.ndarray, rows: np.ndarray) -> AtNodes:
        found = between(self.link, margins[::2], -margins[1::2])
        return AtNodes(
            self._by_group(found.loss, rows[::2]),
            _interleaved(found.up, found.down),
            _interleaved(found.upper_bend, found.lower_bend),
            found.stiffness,
        )


def stiffness_information(x: Matrix, by_pair: np.ndarray) -> np.ndarray:
    gaps = x.take(slice(0, None, 2)).toarray() - x.take(slice(1, None, 2)).toarray()
    return np.asarray(np.dot(gaps * by_pair, gaps.T))


class Expanded(NamedTuple):
    rows: Binary
    source: np.ndarray | slice  # the batch's row behind each
    x: Matrix
    offset: np.ndarray | None
    classes: np.ndarray


def expanded(batch: Batch, family: Family) -> Expanded:
    """A batch's rows as thresholds, in the same order."""
    is_ordered = "ordered" in family.traits
    if not is_ordered and batch.trials is None:
        rows = Binary(family.link, batch.sign, batch.weights)
        return Expanded(rows, slice(None), batch.x, batch.offset, batch.y)
    y = batch.y
    if is_ordered:
        exists = _interleaved(y < len(family.classes) - 1, y > 0)
        kept = np.flatnonzero(exists | (family.link != LOGIT))
    else:
        counts = _interleaved(batch.trials - y, y)
        kept = np.flatnonzero(counts)
    source, is_above = np.divmod(kept, 2)
    some, sign = batch.take(source), 2.0 * is_above - 1
    if not is_ordered:
        rows = Binary(family.link, sign, some.weighted(counts[kept].astype(float)))
        return Expanded(rows, source, some.x, some.offset, is_above)
    width = batch.x.width + len(family.classes) - 1
    places = np.array([width, *range(batch.x.width, width), width])
    cuts = Cells(places, some.y.astype(np.intp) + 1 - is_above, scale=-1.0)
    x = some.x.shifted(0, width) + Matrix([cuts], len(kept), width)
    if family.link == LOGIT:
        return Expanded(Binary(LOGIT, sign, some.weights), source, x, some.offset, some.y)
    offset = np.where(exists, 0.0 if some.offset is None else some.offset, _OPEN * sign)
    return Expanded(Paired(family.link, sign, some.weights), source, x, offset, some.y)


def _interleaved(even: np.ndarray, odd: np.ndarray) -> np.ndarray:
    return np.stack([even, odd], axis=1).reshape(-1, *even.shape[1:])
