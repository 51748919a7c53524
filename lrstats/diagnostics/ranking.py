"""The order of some log-odds, and which of them are tied."""

from typing import NamedTuple

import numpy as np

TIED = 1e-11  # log-odds this close differ only by the order of a sum
_REACH = 31.0  # log-odds beyond this share a key in the first, rough sort


class Ranking(NamedTuple):
    log_odds: np.ndarray  # the distinct ones, in rising order
    order: np.ndarray  # of the entries
    is_new: np.ndarray  # in that order: whether an entry is not tied with the one before

    @classmethod
    def of(cls, log_odds: np.ndarray) -> "Ranking":
        order, ranked = _sorted(log_odds)
        is_new = np.append(True, ranked[1:] > ranked[:-1] + TIED)
        return cls(ranked[is_new], order, is_new)

    def totals(self, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The weight without and with the event at each log-odds: (2, distinct)."""
        size, y, tied = len(self.log_odds), y.take(self.order), np.flatnonzero(~self.is_new)
        first: np.ndarray | float = 1.0
        rest = first
        if weights is not None:
            weights = weights.take(self.order)
            first, rest = weights[self.is_new], weights.take(tied)
        found = np.empty((2, size))
        np.multiply(first, y[self.is_new], out=found[1])
        np.subtract(first, found[1], out=found[0])
        places = tied - np.arange(1, len(tied) + 1)
        np.add.at(found.ravel(), places + y.take(tied) * np.intp(size), rest)
        return found

    def spread(self, by_total: np.ndarray, y: np.ndarray) -> np.ndarray:
        """For each entry, the value at its class and log-odds in a (2, distinct) array."""
        places, found = np.cumsum(self.is_new), np.empty(len(y))
        places += y.take(self.order) * np.intp(len(self.log_odds)) - 1
        found[self.order] = by_total.take(places)
        return found


def _sorted(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order, and the values in it.

    np.argsort takes several times as long as np.sort, and more once it outgrows the cache. So
    each value carries its position in its last bits, and those that this blurs are sorted again.
    """
    keys = np.clip(log_odds, -_REACH, _REACH)
    keys += _REACH + 1
    bits, last_bits = keys.view(np.int64), (1 << len(keys).bit_length()) - 1
    bits &= ~last_bits
    bits |= np.arange(len(keys))
    keys.sort()
    is_close = np.diff(bits) <= last_bits
    blurred = np.flatnonzero(np.append(is_close, False) | np.append(False, is_close))
    order = np.bitwise_and(bits, last_bits, out=bits)
    ranked = log_odds.take(order, mode="wrap")
    mended = blurred.take(ranked.take(blurred).argsort(kind="stable"))
    order[blurred], ranked[blurred] = order.take(mended), ranked.take(mended)
    return order, ranked
