"""The penalty, on the coordinates of several fits that are joined in one long vector."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

_TIE = 1e-9  # a pull that passes its bar by less than this share is on it


class Penalty(NamedTuple):
    lasso: float  # the strength times the lasso's share
    ridge: float

    @classmethod
    def of(cls, strength: float, share: float) -> "Penalty":
        return cls(strength * share, strength * (1 - share))


TOTAL = Penalty(1e100, 0.0)  # it keeps no penalised term


@dataclass(frozen=True, eq=False)
class TermGroups:
    """A group is one term in one fit. Each fit's coordinates are adjacent."""

    codes: np.ndarray  # each coordinate's group
    fits: np.ndarray  # each group's fit
    roots: np.ndarray  # of each group's rank; 0 if it is not penalised
    count: int  # of fits

    @cached_property
    def owners(self) -> np.ndarray:
        """Each coordinate's fit."""
        return self.fits.take(self.codes)

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.searchsorted(self.owners, np.arange(self.count + 1)).tolist()
        return list(map(slice, ends, ends[1:]))

    @cached_property
    def is_penalised(self) -> np.ndarray:
        return self.roots > 0

    @cached_property
    def can_turn(self) -> np.ndarray:
        """A single coordinate has only a sign, so its length has no curvature."""
        return np.asarray(self.is_penalised & (np.bincount(self.codes, None, len(self.fits)) > 1))

    @cached_property
    def _are_single(self) -> bool:
        """Whether each coordinate is its own group, as with a formula of plain numbers."""
        return np.array_equal(self.codes, np.arange(len(self.fits)))

    @cached_property
    def _runs(self) -> tuple[np.ndarray, np.ndarray]:
        """The fits that have groups, and the first group of each."""
        return np.unique(self.fits, return_index=True)

    def among(self, places: np.ndarray) -> "TermGroups":
        """For a vector of only these coordinates, which are whole groups."""
        kept, codes = np.unique(self.codes[places], return_inverse=True)
        return TermGroups(codes, self.fits[kept], self.roots[kept], self.count)

    def total(self, values: np.ndarray) -> np.ndarray:
        return values if self._are_single else np.bincount(self.codes, values, len(self.fits))

    def lengths(self, vector: np.ndarray) -> np.ndarray:
        return np.abs(vector) if self._are_single else np.sqrt(self.total(vector * vector))

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return by_group if self._are_single else by_group.take(self.codes)

    def by_fit(self, by_group: np.ndarray) -> np.ndarray:
        (present, starts), found = self._runs, np.zeros(self.count)
        found[present] = np.add.reduceat(by_group, starts, dtype=float)
        return found

    def cost(self, vector: np.ndarray, penalty: Penalty) -> np.ndarray:
        """Each fit's penalty."""
        lengths = self.lengths(vector) * self.is_penalised
        return self.by_fit(lengths * (penalty.lasso * self.roots + penalty.ridge * lengths / 2))

    def passing(self, pulls: np.ndarray, penalty: Penalty) -> np.ndarray:
        """The groups whose score is so long that they could not stay at 0."""
        return np.asarray(pulls > penalty.lasso * (1 + _TIE) * self.roots)
