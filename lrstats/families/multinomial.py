"""The softmax likelihood: a set of coefficients for each class but the first."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.families.base import Change, Family, HalfWidths, Piece, class_intervals, limit_of
from lrstats.families.links import LOGIT
from lrstats.families.softmax import gradient_of_sums, log_variances
from lrstats.numerics.chunks import CACHED_CELLS, row_chunks
from lrstats.numerics.linalg import LinearMap, entries, linear_map
from lrstats.numerics.matrix import Matrix
from lrstats.numerics.objective import Evaluation
from lrstats.numerics.pairs import grams
from lrstats.sample.batch import Batch
from lrstats.sample.outcome import unordered_classes

_MODERATE = 300.0  # log-odds, a ratio of whose exponentials cannot overflow


class _ClassTerms(NamedTuple):
    loss: np.ndarray
    residuals: np.ndarray  # (classes, rows)
    observed: np.ndarray  # each row's place in the flattened residuals
    chances: np.ndarray  # of what was observed

    def probabilities(self) -> np.ndarray:
        p = -self.residuals
        p.reshape(-1)[self.observed] = self.chances
        return p


class Multinomial(Family):
    kind, title_form = "mlogit", "multinomial {} regression"
    class_rule = staticmethod(unordered_classes)
    traits = frozenset({"probabilities"})
    has_effects_by_class = True

    @property
    def _count(self) -> int:
        return len(self.classes) - 1

    def columns(self, width: int) -> np.ndarray:
        return np.tile(np.arange(width), self._count)

    def equation_of(self, width: int) -> np.ndarray:
        return np.repeat(np.arange(self._count), width)

    def names(self, columns: Sequence[str]) -> pd.Index:
        levels: list[Any] = [
            pd.Index(list(each), dtype=object) for each in (self.classes[1:], columns)
        ]
        codes = np.indices((self._count, len(columns))).reshape(2, -1)
        return pd.MultiIndex(levels, codes.tolist(), names=["outcome", "coefficient"])

    def reported(self, basis: LinearMap) -> LinearMap:
        (height, width), (rows, columns, values) = basis.shape, entries(basis)
        each = np.arange(self._count)[:, None]
        places = (rows + each * height).ravel(), (columns + each * width).ravel()
        shape = (self._count * height, self._count * width)
        return linear_map(*places, np.tile(values, self._count), shape)

    def evaluate(self, batch: Batch, theta: np.ndarray, information: bool) -> Evaluation:
        value, score = 0.0, np.zeros(len(theta))
        total = np.zeros((len(theta), len(theta))) if information else None
        cells = CACHED_CELLS * (4 if information else 1)  # its many products need longer rows
        for rows in row_chunks(len(batch), len(self.classes), cells):
            part = batch.take(rows)
            terms = self._rows(part, theta, is_summed=part.weights is None)
            value -= part.total(terms.loss)
            score += part.x.tdot(part.weighted(terms.residuals[1:])).ravel()
            if total is not None:
                self._add_information(part, terms.probabilities(), total)
        return Evaluation(value, score, total)

    def _rows(self, batch: Batch, theta: np.ndarray, is_summed: bool = True) -> _ClassTerms:
        """If `is_summed`, only the total of the losses is right."""
        eta = batch.eta(theta.reshape(self._count, -1))
        observed = batch.y * np.intp(len(batch)) + np.arange(len(batch))
        reach, own = max(eta.max(initial=0), -eta.min(initial=0)), None
        if reach < _MODERATE:
            odds = np.empty((len(self.classes), len(batch)))
            odds[0] = 1
            np.exp(eta, out=odds[1:])
        else:
            scores = _with_reference(eta)
            scores -= scores.max(axis=0)
            own, odds = scores.take(observed), np.exp(scores)
        own_odds, flat = odds.take(observed), odds.reshape(-1)
        flat[observed] = 0
        others = odds.sum(axis=0)  # kept apart, so that 1 - p has its digits when p is near 1
        share = 1 / (others + own_odds)
        if own is None:
            reach = 2 * reach + np.log(len(odds)) if is_summed else np.inf
            loss = LOGIT.of_odds(others / own_odds, 1, reach).loss
        else:
            loss = np.log1p(others + (own_odds - 1)) - own
        odds *= -share
        flat[observed] = np.multiply(others, share, out=others)
        return _ClassTerms(loss, odds, observed, np.multiply(own_odds, share, out=share))

    def _add_information(self, batch: Batch, p: np.ndarray, total: np.ndarray) -> None:
        width = batch.x.width
        blocks = total.reshape(self._count, width, self._count, width)
        if self._count <= 6:
            first, second = np.nonzero(~np.tri(len(p), dtype=bool))
            found = grams(batch.x, batch.weighted(p[first] * p[second]))
            of_reference, pairs = found[: self._count], np.zeros_like(blocks)
            left, right = first[self._count :] - 1, second[self._count :] - 1
            pairs[left, :, right] = pairs[right, :, left] = found[self._count :]
        else:  # one large product beats the many small ones
            roots = p[1:] if batch.weights is None else p[1:] * np.sqrt(batch.weights)
            chunks = row_chunks(len(batch), len(total))
            pairs = np.reshape(
                sum(batch.x.take(c).kronecker(roots[:, c]).gram() for c in chunks), blocks.shape
            )
            of_reference = grams(batch.x, batch.weighted(p[0] * p[1:]))
        # A class's own block is the sum of its blocks with every other: p(1 - p) without 1 - p.
        for a in range(self._count):
            pairs[a, :, a] = 0
            blocks[a, :, a] += of_reference[a] + pairs[a].sum(axis=1)
        blocks -= pairs

    def scores(self, batch: Batch, theta: np.ndarray) -> Matrix:
        return batch.x.kronecker(self._rows(batch, theta).residuals[1:])

    def curvature(self, batch: Batch, theta: np.ndarray) -> list[Piece]:
        x, p = batch.x, self._rows(batch, theta).probabilities()
        slopes = (_softmax_slopes(p, k, p[k])[1:] for k in range(1, len(p)))
        return list(map(Piece, self.equations(x), map(x.kronecker, slopes)))

    def comparisons(self, batch: Batch) -> Iterator[Matrix]:
        for observed in range(len(self.classes)):
            x = batch.x.take(np.flatnonzero(batch.y == observed))
            each = [Matrix([], x.rows, self._count * x.width), *self.equations(x)]
            rivals = each[:observed] + each[observed + 1 :]
            yield from (each[observed] + rival.scaled(-1.0) for rival in rivals if x.rows)

    def equations(self, x: Matrix) -> list[Matrix]:
        return [x.shifted(k * x.width, self._count * x.width) for k in range(self._count)]

    def eta(self, x: Matrix, theta: np.ndarray) -> np.ndarray:
        return x.dot(theta.reshape(self._count, -1))

    def at_limit(self, eta: np.ndarray, pushes: Iterable[np.ndarray]) -> np.ndarray:
        """Classes may run off together, so each is measured against the one that runs fastest."""
        others = map(_with_reference, pushes)
        first = next(others)
        leader = first.argmax(axis=0)[None]
        relative = (p - np.take_along_axis(p, leader, 0) for p in itertools.chain([first], others))
        limits = limit_of(_with_reference(eta), relative)
        return np.where(limits == np.inf, np.nan, limits)  # the directions disagree on the leader

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        scores = eta if len(eta) == len(self.classes) else _with_reference(eta)
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))

    def slopes(self, eta: np.ndarray, change: Change) -> np.ndarray:
        return _slopes(self.probabilities(eta), change)

    def intervals(self, x: Matrix, eta: np.ndarray, half_widths: HalfWidths) -> np.ndarray:
        p = self.probabilities(eta)
        return class_intervals(p, p * half_widths(partial(log_variances, x, p)))

    def sums(
        self, x: Matrix, eta: np.ndarray, weights: np.ndarray, change: Change | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        p = self.probabilities(eta)
        gradient = np.zeros((len(p), self._count * x.width))
        if (moved := change.x if change else x).blocks:
            gradient += gradient_of_sums(moved, p, p * (weights / 2))
        if change is None:
            return p @ weights, gradient
        slopes = _slopes(p, change) * weights
        return slopes.sum(axis=1), gradient + gradient_of_sums(x, p, slopes)


def _slopes(p: np.ndarray, change: Change) -> np.ndarray:
    moves = _with_reference(change.eta)
    return np.asarray(p * (moves - (p * moves).sum(axis=0)))


def _with_reference(eta: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros((1, eta.shape[1])), eta])


def _softmax_slopes(p: np.ndarray, k: int, scale: np.ndarray) -> np.ndarray:
    """`scale` times the derivative of log p[k] in each class's log-odds."""
    slopes = p * -scale
    slopes[k] = 0
    slopes[k] = -slopes.sum(axis=0)  # 1 - p[k], with its digits when p[k] is near 1
    return np.asarray(slopes)
