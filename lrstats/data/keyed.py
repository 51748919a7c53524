"""Sums by group that merge across batches, whichever groups each batch happens to hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class KeyedSums:
    """Pieces of (keys, sums), where sums has a row for each key."""

    pieces: tuple[tuple[np.ndarray, np.ndarray], ...]

    @classmethod
    def of(cls, keys: np.ndarray, sums: np.ndarray) -> "KeyedSums":
        return cls(((keys, sums),))

    def __add__(self, other: "KeyedSums") -> "KeyedSums":
        both = KeyedSums(self.pieces + other.pieces)
        sizes = [len(keys) for keys, _ in both.pieces]
        # Merging only when the size has doubled keeps both time and memory linear.
        return KeyedSums.of(*both.merged()) if sum(sizes) > 2 * sizes[0] + 50_000 else both

    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """Each key once, with its total."""
        codes, keys = pd.factorize(np.concatenate([keys for keys, _ in self.pieces]))
        totals, start = np.zeros((len(keys), *self.pieces[0][1].shape[1:])), 0
        for _, sums in self.pieces:
            totals[codes[start : start + len(sums)]] += sums
            start += len(sums)
        return keys, totals
