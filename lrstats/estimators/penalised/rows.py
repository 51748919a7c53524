"""The rows, sorted by fold, and the passes over them that serve several fits at once.

A fit is known by the fold that it leaves out. Coefficients are stacked: (fits, parameters).
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from lrstats.engine import parts
from lrstats.families.base import Family
from lrstats.families.binomial import Binomial
from lrstats.families.links import LOGIT
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.logs import log_of_product
from lrstats.sample.batch import Batch

R = TypeVar("R")

NO_FOLD = -1  # what the fit to all the rows leaves out
_ROWS_PER_LOG = 8
_SPARSE = 0.25  # with a smaller share of the columns in use, it pays to gather those
_GATHERING = 20  # its fixed cost, in columns
_FEWEST_ROWS = 400  # of a fold, for a batch of its own: that stays in the cache through a pass


@dataclass(frozen=True, eq=False)
class Folded:
    batch: Batch
    spans: dict[int, slice]  # each fold's rows

    def within(self, fold: int) -> Batch:
        return self.batch if len(self.spans) == 1 else self._views[fold]

    @cached_property
    def _views(self) -> dict[int, Batch]:
        return {fold: self.batch.take(rows) for fold, rows in self.spans.items()}

    def without(self, fold: int) -> Batch:
        if fold not in self.spans:
            return self.batch
        kept = np.ones(len(self.batch))
        self.leave_out(fold, kept)
        return replace(self.batch, weights=self.batch.weighted(kept))

    def leave_out(self, fold: int, by_row: np.ndarray) -> None:
        """Takes the fold's part out of these values, in place."""
        by_row[self.spans[fold]] = 0


@dataclass(frozen=True, eq=False)
class FoldedByShares(Folded):
    """Rows that count people of several folds. Every fold spans them all."""

    shares: np.ndarray  # (folds, rows)

    @classmethod
    def of(cls, batch: Batch, shares: np.ndarray) -> "FoldedByShares":
        folds = np.flatnonzero(shares.any(axis=1)).tolist()
        return cls(batch, dict.fromkeys(folds, slice(None)), shares)

    @cached_property
    def _views(self) -> dict[int, Batch]:
        return {fold: self.batch.part(self.shares[fold]) for fold in self.spans}

    def leave_out(self, fold: int, by_row: np.ndarray) -> None:
        by_row *= 1 - self.shares[fold]


def by_fold(batch: Batch, folds: np.ndarray | None) -> list[Folded]:
    if folds is None:
        return [Folded(batch, {0: slice(None)})]
    order, sizes = np.argsort(folds, kind="stable"), np.bincount(folds)
    ends = itertools.pairwise([0, *np.cumsum(sizes).tolist()])
    spans = {fold: slice(*pair) for fold, pair in enumerate(ends) if sizes[fold]}
    if len(batch) < _FEWEST_ROWS * len(spans):
        return [Folded(batch.take(order), spans)]
    return [Folded(batch.take(order[at]), {fold: slice(None)}) for fold, at in spans.items()]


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
    left_out = [(fit, fold) for fit, fold in enumerate(held) if fold in rows.spans]
    if _is_plain_logit(family, batch) and not isinstance(rows, FoldedByShares):
        odds = _odds_against(batch, thetas)
        for fit, fold in left_out:
            rows.leave_out(fold, odds[fit])
        total = odds + 1
        odds /= total
        if np.isfinite(values := -_summed_logs(batch, total)).all():
            return values, batch.x.tdot(np.multiply(odds, batch.weighted(batch.sign), out=odds))
    loss, residual, *_ = family.rows(batch, batch.eta(thetas), 1)
    for fit, fold in left_out:
        rows.leave_out(fold, loss[fit])
        rows.leave_out(fold, residual[fit])
    return -batch.total(loss), batch.x.tdot(batch.weighted(residual))


def _summed_logs(batch: Batch, values: np.ndarray) -> np.ndarray:
    """Over the rows. One logarithm serves several; if their product overflows, it is infinite."""
    if batch.weights is not None:
        return np.asarray(batch.total(np.log(values, out=values)))
    return log_of_product(values.T, _ROWS_PER_LOG)


def _is_plain_logit(family: Family, batch: Batch) -> bool:
    """A path needs no more digits in the tails than the odds have, which halves its work."""
    return family.link == LOGIT and batch.trials is None


def _odds_against(batch: Batch, thetas: np.ndarray) -> np.ndarray:
    if len(used := np.flatnonzero(thetas.any(axis=0))) + _GATHERING < _SPARSE * batch.x.width:
        batch, thetas = replace(batch, x=batch.x.only(used)), thetas[:, used]
    eta = batch.eta(thetas)
    eta *= -batch.sign
    return np.exp(eta, out=eta)


def _information(
    family: Family, held: int, theta: np.ndarray, columns: np.ndarray, rows: Folded
) -> np.ndarray:
    batch = rows.without(held)
    if len(columns) < batch.x.width:
        batch = replace(batch, x=batch.x.only(columns))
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
        if np.isfinite(values := -_summed_logs(batch, total)).all():
            return np.asarray(values)
    return np.asarray(-batch.total(family.rows(batch, batch.eta(thetas), 1).loss))
