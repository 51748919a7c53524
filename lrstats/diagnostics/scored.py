"""The entries of a binary outcome, counted at each distinct risk by one sort."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from lrstats.diagnostics.entries import Entries, NewRows, entries_of
from lrstats.diagnostics.points import Points
from lrstats.diagnostics.ranking import Ranking
from lrstats.engine.threads import in_order
from lrstats.errors import DataError
from lrstats.model import Model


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
        return self.ranking.log_odds

    @cached_property
    def totals(self) -> np.ndarray:
        """The weight without and with the event at each of those: (2, distinct)."""
        return self.ranking.totals(self.y, None if self.is_unweighted else self.weights)

    @cached_property
    def cumulative(self) -> np.ndarray:
        """The same, up to and including each."""
        totals, found = self.totals, np.empty_like(self.totals)
        list(in_order(lambda y: np.cumsum(totals[y], out=found[y]), (0, 1)))
        return found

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

    @cached_property
    def points(self) -> Points:
        return Points.of(self.distinct, self.totals)

    def above(self, thresholds: Any) -> np.ndarray:
        """The weight without and with the event whose risk exceeds each threshold."""
        places = np.searchsorted(self.risks, thresholds, side="right")
        below = np.where(places > 0, self.cumulative[:, places - 1], 0)
        return np.asarray((self.cumulative[:, -1] - below.T).T)


def scored(model: Model, new: NewRows | None, what: str, both_classes: bool = True) -> Scored:
    model.require(what, "binary")
    rows = Scored.of(entries_of(model, new, what))
    if both_classes and not rows.has_both_classes:
        raise DataError(
            f"{what} needs rows both with and without the event. Check {model.outcome.name}."
        )
    return rows
