"""The entries of a binary outcome, counted at each distinct risk by one sort."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from lrstats.diagnostics.entries import Entries, NewRows, entries_of
from lrstats.errors import DataError
from lrstats.model import Model

TIED = 1e-11  # log-odds this close differ only by the order of a sum


class Ranking(NamedTuple):
    """The distinct log-odds in rising order, and each entry's place among them."""

    log_odds: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, log_odds: np.ndarray) -> "Ranking":
        order = np.argsort(log_odds)
        ranked = log_odds.take(order)
        is_new, places = _is_new(ranked), np.empty(len(order), np.intp)
        places[order] = np.cumsum(is_new) - 1
        return cls(ranked[is_new], places)

    def totals(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weight without and with the event at each log-odds: (2, distinct)."""
        size = len(self.log_odds)
        return np.bincount(self.places + y * np.intp(size), weights, 2 * size).reshape(2, size)


@dataclass(frozen=True, eq=False)
class Scored(Entries):
    @classmethod
    def of(cls, entries: Entries) -> "Scored":
        return cls(**vars(entries))

    @property
    def log_odds(self) -> np.ndarray:
        return self.predicted[0]

    @property
    def distinct(self) -> np.ndarray:
        """The log-odds that occur, in rising order."""
        return self._counted[0]

    @property
    def totals(self) -> np.ndarray:
        """The weight without and with the event at each of those: (2, distinct)."""
        return self._counted[1]

    @cached_property
    def cumulative(self) -> np.ndarray:
        """The same, up to and including each."""
        return np.cumsum(self.totals, axis=1)

    @property
    def has_both_classes(self) -> bool:
        return bool(self.y.any() and not self.y.all())

    @cached_property
    def is_unweighted(self) -> bool:
        return bool((self.weights == 1).all())

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.log_odds)

    @cached_property
    def risks(self) -> np.ndarray:
        """The probability at each distinct log-odds."""
        return np.asarray(expit(self.distinct))

    def above(self, thresholds: Any) -> np.ndarray:
        """The weight without and with the event whose risk exceeds each threshold."""
        beyond = np.pad(np.cumsum(self.totals[:, ::-1], axis=1)[:, ::-1], ((0, 0), (0, 1)))
        return beyond[:, np.searchsorted(self.risks, thresholds, side="right")]

    @cached_property
    def _counted(self) -> tuple[np.ndarray, np.ndarray]:
        if not self.is_unweighted or self.variance.is_robust:
            return self.ranking.log_odds, self.ranking.totals(self.y, self.weights)
        # Nothing needs the entries' places, and values sort several times as fast without them.
        ranked, events = np.sort(self.log_odds), np.sort(self.log_odds.compress(self.y))
        starts = np.flatnonzero(_is_new(ranked))
        distinct, totals = ranked.take(starts), np.empty((2, len(starts)))
        totals[1] = np.bincount(distinct.searchsorted(events, "right") - 1, minlength=len(starts))
        np.subtract(np.diff(starts, append=len(ranked)), totals[1], out=totals[0])
        return distinct, totals


def scored(model: Model, new: NewRows | None, what: str, both_classes: bool = True) -> Scored:
    model.require(what, "binary")
    rows = Scored.of(entries_of(model, new, what))
    if both_classes and not rows.has_both_classes:
        raise DataError(
            f"{what} needs rows both with and without the event. Check {model.outcome.name}."
        )
    return rows


def _is_new(ranked: np.ndarray) -> np.ndarray:
    return np.append(True, ranked[1:] > ranked[:-1] + TIED)
