"""A few weighted points that stand for all the entries in any sum of a smooth function."""

from typing import NamedTuple

import numpy as np

from lrstats.engine.threads import in_order

_BINS = 1024  # of equal counts; as many again, or more, are of equal widths
_WIDEST = 1 / 64  # in log-odds
_FEWEST_PER_BIN = 16


class Points(NamedTuple):
    log_odds: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    are_pairs: bool = False  # then the two halves are the low and the high point of each bin

    @classmethod
    def exact(cls, distinct: np.ndarray, totals: np.ndarray) -> "Points":
        y, places = filled = np.nonzero(totals)
        return cls(distinct[places], y, totals[filled])

    @classmethod
    def of(cls, distinct: np.ndarray, totals: np.ndarray) -> "Points":
        """Two for each class in each narrow bin, with its entries' weight, mean and variance.

        A sum then errs only by a bin's third moment, which leaves some ten digits.
        """
        count = np.maximum((distinct[-1] - distinct[0]) / _WIDEST, _BINS)
        if not count * _FEWEST_PER_BIN <= len(distinct):
            return cls.exact(distinct, totals)
        edges = np.linspace(distinct[0], distinct[-1], int(count), endpoint=False)
        starts = np.union1d(distinct.searchsorted(edges), np.arange(_BINS) * len(distinct) // _BINS)
        centre = distinct[len(distinct) // 2]
        distance = distinct - centre

        def of_class(each: np.ndarray) -> list[np.ndarray]:
            weighted = each * distance
            return [np.add.reduceat(a, starts) for a in (each, weighted, weighted * distance)]

        moments = np.stack(list(in_order(of_class, totals)), axis=1)
        classes, bins = np.nonzero(moments[0])
        weights, sums, squares = moments[:, classes, bins]
        means = sums / weights
        deviations = np.sqrt(np.maximum(squares / weights - means**2, 0))
        log_odds = centre + np.append(means - deviations, means + deviations)
        return cls(log_odds, np.tile(classes, 2), np.tile(weights / 2, 2), True)

    def can_follow(self, log_odds: np.ndarray) -> bool:
        """Whether other log-odds, given at each point, also change little within every bin."""
        return not self.are_pairs or np.ptp(log_odds.reshape(2, -1), axis=0).max() < 3 * _WIDEST
