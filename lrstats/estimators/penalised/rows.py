"""The rows, sorted by fold, and the passes over them that serve several fits at once.

A fit is known by the fold that it leaves out. Coefficients are stacked: (fits, parameters).
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from lrstats.engine import parts
from lrstats.families.base import Family
from lrstats.families.binomial import Binomial
from lrstats.families.links import LOGIT
from lrstats.numerics.matrix import Dense, Matrix, row_chunks
from lrstats.sample.batch import Batch

R = TypeVar("R")

NO_FOLD = -1  # what the fit to all the rows leaves out
_FEWEST_ROWS = 400  # of a fold, for a batch of its own: that stays in the cache through a pass


class Folded(NamedTuple):
    batch: Batch
    spans: dict[int, slice]  # each fold's rows

    def within(self, fold: int) -> Batch:
        return self.batch if len(self.spans) == 1 else self.batch.take(self.spans[fold])

    def without(self, fold: int) -> Batch:
        if fold not in self.spans:
            return self.batch
        kept = np.ones(len(self.batch))
        kept[self.spans[fold]] = 0
        return replace(self.batch, weights=self.batch.weighted(kept))


def by_fold(batch: Batch, folds: np.ndarray | None) -> list[Folded]:
    if folds is None:
        return [Folded(batch, {0: slice(None)})]
    order, sizes = np.argsort(folds, kind="stable"), np.bincount(folds)
    ends = itertools.pairwise([0, *np.cumsum(sizes).tolist()])
    spans = {fold: slice(*pair) for fold, pair in enumerate(ends) if sizes[fold]}
    if len(batch) < _FEWEST_ROWS * len(spans):
        return [Folded(batch.take(order), spans)]
    return [Folded(batch.take(order[at]), {fold: slice(None)}) for fold, at in spans.items()]


def some_columns(x: Matrix, columns: np.ndarray) -> Matrix:
    """Its products cost nothing for the numbers that are left out."""
    places = np.full(x.width, len(columns))
    places[columns] = np.arange(len(columns))
    blocks = list(x.placed(places, len(columns)).blocks)
    for at, block in enumerate(blocks):
        if isinstance(block, Dense):
            kept = np.flatnonzero(block.columns < len(columns))
            blocks[at] = Dense(block.columns[kept], block.values[kept], block.scale)
    return Matrix(blocks, x.rows, len(columns))


@dataclass(frozen=True, eq=False)
class FoldedRows:
    family: Family
    batches: parts.Parts[list[Folded]]
    count: int
    width: int

    def reduce(self, function: Callable[[Folded], R]) -> R:
        found: R = self.batches.reduce(lambda some: parts.fold(map(function, some), parts.add))
        return found

    def evaluate(self, held: Sequence[int], thetas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each fit's log-likelihood and score, in its own rows."""
        return self.reduce(partial(_evaluated, self.family, held, thetas))

    def information(self, held: int, theta: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """One fit's, in a model of only these columns."""
        return self.reduce(partial(_information, self.family, held, theta, columns))

    def informations(self, held: Sequence[int], theta: np.ndarray) -> list[np.ndarray]:
        """Every fit's at one and the same point, for the price of one."""
        whole, own = self.reduce(partial(_informations, self.family, held, theta))
        return [whole - own.get(fold, 0) for fold in held]

    def tested(self, held: Sequence[int], thetas: np.ndarray) -> np.ndarray:
        """Log-likelihoods in each fit's held-out rows, or in all if it has none.

        `thetas` is (fits, strengths, parameters).
        """
        return self.reduce(partial(_tested, self.family, held, thetas))


def _evaluated(
    family: Family, held: Sequence[int], thetas: np.ndarray, rows: Folded
) -> tuple[np.ndarray, np.ndarray]:
    batch = rows.batch
    if not isinstance(family, Binomial):
        pairs = zip(held, thetas, strict=True)
        found = [family.evaluate(rows.without(fold), theta, False) for fold, theta in pairs]
        return np.array([each.value for each in found]), np.array([each.score for each in found])
    left_out = [(fit, rows.spans[fold]) for fit, fold in enumerate(held) if fold in rows.spans]
    if _is_plain_logit(family, batch):
        odds = _odds_against(batch, thetas)
        for cells in left_out:
            odds[cells] = 0
        total = odds + 1
        odds /= total
        values = -batch.total(np.log(total, out=total))
        if np.isfinite(values).all():
            return values, batch.x.tdot(np.multiply(odds, batch.weighted(batch.sign), out=odds))
    loss, residual, *_ = family.rows(batch, batch.eta(thetas), 1)
    for cells in left_out:
        loss[cells] = residual[cells] = 0
    return -batch.total(loss), batch.x.tdot(batch.weighted(residual))


def _is_plain_logit(family: Family, batch: Batch) -> bool:
    """A path needs no more digits in the tails than the odds have, which halves its work."""
    return family.link == LOGIT and batch.trials is None


def _odds_against(batch: Batch, thetas: np.ndarray) -> np.ndarray:
    eta = batch.eta(thetas)
    eta *= -batch.sign
    return np.exp(eta, out=eta)


def _information(
    family: Family, held: int, theta: np.ndarray, columns: np.ndarray, rows: Folded
) -> np.ndarray:
    batch = rows.without(held)
    if len(columns) < batch.x.width:
        batch = replace(batch, x=some_columns(batch.x, columns))
    return np.asarray(family.evaluate(batch, theta, True).information)


def _informations(
    family: Family, held: Sequence[int], theta: np.ndarray, rows: Folded
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    folds = [fold for fold in held if fold in rows.spans]
    own = {fold: family.evaluate(rows.within(fold), theta, True).information for fold in folds}
    if len(own) == len(rows.spans):
        return parts.fold(own.values(), parts.add), own
    return family.evaluate(rows.batch, theta, True).information, own


def _tested(family: Family, held: Sequence[int], thetas: np.ndarray, rows: Folded) -> np.ndarray:
    found = np.zeros(thetas.shape[:2])
    for fit, fold in enumerate(held):
        if fold == NO_FOLD or fold in rows.spans:
            batch = rows.batch if fold == NO_FOLD else rows.within(fold)
            for some in row_chunks(thetas.shape[1], len(batch), fewest=8):
                found[fit, some] = _values(family, batch, thetas[fit, some])
    return found


def _values(family: Family, batch: Batch, thetas: np.ndarray) -> np.ndarray:
    if not isinstance(family, Binomial):
        return np.array([family.evaluate(batch, theta, False).value for theta in thetas])
    if _is_plain_logit(family, batch):
        total = _odds_against(batch, thetas)
        total += 1
        if np.isfinite(values := -batch.total(np.log(total, out=total))).all():
            return np.asarray(values)
    return np.asarray(-batch.total(family.rows(batch, batch.eta(thetas), 1).loss))
