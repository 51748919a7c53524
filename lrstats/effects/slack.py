"""How far separated rows could move a mean, were their risks not quite at the limit.

The delta method takes those rows as certain, so its error stands only where this is small.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from lrstats.effects.predictor import DesignRows, Predictor
from lrstats.families.base import TIE, Change
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch

_PLAUSIBLE_ROWS = 2.0  # where all m rows of a cell have one outcome, its risk may be 2 / m away
_STEEPEST = 0.25  # a risk's slope in its log-odds
PARTS = 4


@dataclass(frozen=True, eq=False)
class Slack:
    """Its sums have four parts for each class, which `of_weighted_sum` combines.

    They bound the fall and the rise of a scenario's sum, the move of its change from the rows as
    they are, and the move of the sum over the rows as they are.
    """

    doubts: np.ndarray  # for each ray: how far from the limit a row that it pushes may be
    farthest: np.ndarray  # of the pushes that the fitted rows had; a lesser one proves nothing

    @classmethod
    def of(cls, model: Model) -> "Slack | None":
        if (limit := model.estimate.limit) is None:
            return None
        if not (model.has("rows") and model.has("independence")):
            return cls(np.ones(len(limit.rays) - 1), np.zeros(len(limit.rays) - 1))
        predictor = Predictor.of(model)

        def evidence(batch: Batch) -> np.ndarray:
            """Only a row that one ray alone pushes says how far that ray must go."""
            sizes = batch.weighted(np.ones(len(batch)) if batch.trials is None else batch.trials)
            is_alone = sum(_size(push) > TIE for push in _pushes(predictor, batch.x)) == 1
            pushes = (_size(push) * is_alone for push in _pushes(predictor, batch.x))
            return np.array([(sizes @ (push > TIE), push.max()) for push in pushes])

        found = np.array(model.sample.sums.collect(evidence))
        rows = np.maximum(found[..., 0].sum(axis=0), _PLAUSIBLE_ROWS)
        return cls(_PLAUSIBLE_ROWS / rows, found[..., 1].max(axis=0))

    def of_risks(
        self, predictor: Predictor, rows: DesignRows, before: DesignRows | None, weights: np.ndarray
    ) -> np.ndarray:
        """`before` is the same rows, with the scenario's variable as they have it."""
        doubt = self._by_row(predictor, rows)
        risks = predictor.family.probabilities(predictor.state(rows))
        fall, rise = (risks > 0) @ (doubt * weights), (risks < 1) @ (doubt * weights)
        if before is None or before.kept is not None or rows.kept is not None:
            return _parts(fall, rise, doubt @ weights, 0.0)
        pushes = zip(_pushes(predictor, rows.x), _pushes(predictor, before.x), strict=True)
        keeps_its_limit = sum(_size(now - then) > TIE for now, then in pushes) == 0
        step = _size(predictor.finite_eta(rows) - predictor.finite_eta(before))
        earlier = self._by_row(predictor, before)
        bounded = np.fmin(np.minimum(doubt, _STEEPEST) * step, doubt)
        change = np.where(keeps_its_limit, bounded, doubt + earlier)
        return _parts(fall, rise, change @ weights, earlier @ weights)

    def of_slopes(
        self,
        predictor: Predictor,
        rows: DesignRows,
        change: Change,
        pushed: np.ndarray,
        weights: np.ndarray,
    ) -> np.ndarray:
        """`pushed` is where the variable moves a row along a direction of separation."""
        doubt = self._by_row(predictor, rows)
        steepness = np.where(pushed, np.inf, np.abs(change.eta)).max(axis=0)
        slopes = weights * steepness * np.minimum(doubt, _STEEPEST)
        total = slopes.sum(where=(doubt > 0) & (weights > 0))
        return _parts(np.full(len(predictor.family.classes), total), total, total, 0.0)

    def _by_row(self, predictor: Predictor, rows: DesignRows) -> np.ndarray:
        """Zero in the rows that are not separated."""
        least = np.full(rows.x.rows, np.inf)
        rays = zip(_pushes(predictor, rows.x), self.doubts, self.farthest, strict=True)
        for push, doubt, farthest in rays:
            size = _size(push)
            own = np.where(size > farthest - TIE, doubt, 1.0)
            least = np.where(size > TIE, np.minimum(least, own), least)
        return np.where(np.isfinite(least), least, 0.0)


def of_weighted_sum(weights: np.ndarray, slack: np.ndarray) -> Any:
    """Over the first axis. `slack` has its parts in the last."""
    fall, rise, change, shared = np.moveaxis(slack, -1, 0)
    moves = np.where(weights > 0, [fall, rise], [rise, fall])
    each_alone = (np.abs(weights) * moves).sum(axis=1).max(axis=0)
    together = (np.abs(weights) * change).sum(axis=0)
    return np.fmin(each_alone, together + np.abs(weights.sum(axis=0)) * shared.max(axis=0))


def _parts(*parts: Any) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def _size(by_equation: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(by_equation).max(axis=0))


def _pushes(predictor: Predictor, x: Matrix) -> Iterator[np.ndarray]:
    """Along the edges of the cone of separation. Its first ray lies between them."""
    return islice(predictor.pushes(x), 1, None)
