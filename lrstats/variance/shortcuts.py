"""Where there are many units and none weighs much, their own information need never be formed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from lrstats.engine.parts import add, fold
from lrstats.families.base import Piece
from lrstats.numerics.cholesky import Cholesky
from lrstats.sample.batch import Batch
from lrstats.variance.equations import Equations, Observations, UnitKeys
from lrstats.variance.units import places_in

_FEWEST_UNITS = 200
_MOST_CELLS = 2_000_000  # units times parameters
_MOST_TERMS = 6
_ACCURACY = 1e-8


def none_can_collapse(
    observations: Observations, equations: Equations, units: Sequence[UnitKeys]
) -> bool:
    """True if each of two halves of the units determines everything."""
    information, free = equations.information, equations.free
    assert information

    def halves(stride: int, batch: Batch) -> np.ndarray:
        rows, found = slice(None, None, stride), []
        some = replace(batch.take(np.arange(0, len(batch), stride)), table=batch.table.take(rows))
        for key in [each(some) for each in units] or [np.arange(len(some))]:
            is_odd = pd.util.hash_array(key) % 2 == 1
            for half in map(np.flatnonzero, (is_odd, ~is_odd)):
                found.append(information(some.take(half)) if len(half) else 0 * equations.bread)
        return np.array(found)[:, free[:, None], free]

    whole = 1 / equations.bread.diagonal()[free]  # what is left of each beside the others

    def is_shown(stride: int) -> bool:
        batches = observations.batches.in_turn() if stride > 8 else observations.batches
        factors = map(Cholesky.of, batches.reduce(partial(halves, stride)))
        return all(f.pivot > 1e-9 and (f.remainders() > 1e-6 * whole).all() for f in factors)

    # A glance at a few thousand rows is mostly enough, but matched sets cannot be thinned.
    glance = 1 if observations.roles.groups else observations.nobs // (2000 + 100 * len(free)) + 1
    return any(map(is_shown, dict.fromkeys([glance, 1])))


class _Coded(NamedTuple):
    batch: Batch
    codes: np.ndarray  # each row's unit
    pieces: list[Piece]


def by_series(
    observations: Observations, equations: Equations, key: UnitKeys, keys: pd.Index
) -> np.ndarray | None:
    """The sum of d d' for d = (I + BH_g + (BH_g)² + ...) B s_g, with B the inverse information.

    Each term is one light pass over the rows. None if that would not be quick and accurate.
    """
    curvature, bread, count = equations.curvature, equations.bread, len(keys)
    assert curvature
    is_suitable = count >= _FEWEST_UNITS and count * equations.size <= _MOST_CELLS
    if not is_suitable or observations.batches.streamed or equations.own:
        return None

    def coded(batch: Batch) -> _Coded | None:
        if batch.sets or not isinstance(curvature(batch.take(slice(1)))[0].right, np.ndarray):
            return None  # a pass over such pieces is not light
        return _Coded(batch, places_in(keys, key(batch)), curvature(batch))

    def scores(rows: _Coded) -> np.ndarray:
        return equations.scores(rows.batch).group_sums(rows.codes, count, rows.batch.weights)

    def times_own_information(rows: _Coded) -> np.ndarray:
        pulls = ((x, x.group_dot(rows.codes, term) * bend) for x, bend in rows.pieces)
        each = (x.group_sums(rows.codes, count, rows.batch.weighted(pull)) for x, pull in pulls)
        return fold(each, add)

    parts = observations.batches.map(coded).cached()
    if (totals := parts.reduce(scores)) is None:
        return None
    moves = term = totals @ bread
    sizes = first = (totals * term).sum(axis=1)  # squared, in standard errors
    for _ in range(_MOST_TERMS):
        totals = parts.reduce(times_own_information)
        term, before = totals @ bread, sizes
        moves, sizes = moves + term, (totals * term).sum(axis=1)
        rates = np.nan_to_num(sizes / before)
        if rates.max() > 0.05:
            return None
        if rates @ sizes <= _ACCURACY**2 * first.sum():  # what the next term would be
            is_sound = none_can_collapse(observations, equations, [key])
            return moves.T @ moves if is_sound else None
    return None
