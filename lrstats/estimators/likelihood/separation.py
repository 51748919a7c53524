"""Whether a finite maximum exists, and if not, the directions in which the likelihood rises.

A likelihood gives rows a such that it rises with a'theta. The data are separated if some direction
d has every a'd >= 0. A drifting fit shows which rows may have a'd > 0. Any d is orthogonal to all
the others, which leaves a small space, and a linear programme over it decides.
"""

import numpy as np

from lrstats.estimators.estimate import Limit
from lrstats.families.base import TIE
from lrstats.families.total import Total
from lrstats.numerics.cholesky import Cholesky, weak_columns
from lrstats.numerics.cone import Cone, distinct, independent_blocks
from lrstats.numerics.linalg import LinearMap, pivots
from lrstats.sample.batch import Batch

_FAR = 60.0  # log-odds at which a row adds nothing that float64 can hold
_EMPTY = 1e-10  # values this far below their column's usual size are rounding noise


class CompleteSeparation(Exception):
    def __init__(self, direction: np.ndarray) -> None:
        self.direction = direction


def find_limit(
    total: Total, theta: np.ndarray, step: np.ndarray, report: LinearMap
) -> Limit | None:
    """`step` is Newton's next one from `theta`; `report` maps theta to the coefficients."""
    candidates = _candidate_directions(total, theta, step)
    cones = _cones(total, candidates) if len(candidates) else []
    if not cones:
        return None
    insides = np.array([cone.inside @ cone.span @ own for cone, own in cones])
    direction = _tidy(insides.sum(axis=0), total.scales)
    least, tied = _margins(total, direction)
    if not tied:
        raise CompleteSeparation(direction)
    edges = [cone.edges(_unit_rows(report @ own.T)) @ own for cone, own in cones]
    rays = _tidy(np.vstack([direction, *edges]), total.scales)
    span = np.vstack([cone.span @ own for cone, own in cones])
    return Limit(direction * (_FAR / least), rays, pivots(span * total.scales))


def _candidate_directions(total: Total, theta: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The directions that the rows which seem to overlap leave free, or nearly so."""
    family, size = total.family, len(theta)

    def overlap(batch: Batch) -> tuple[np.ndarray, np.ndarray, int, int]:
        gram, squares, count, wrong = np.zeros((size + 1, size + 1)), np.zeros(size), 0, 0
        for rows in family.comparisons(batch):
            margin, move = rows.dot(np.array([theta, step]))
            settled = ((margin < 3) & (move < 0.05)).astype(float)
            rows.add_gram(settled, gram)
            # Where rows are differences, the Gram matrix's own diagonal may be rounding noise.
            squares += rows.squared_blocks().tdot(settled)
            count, wrong = count + int(settled.sum()), wrong + (margin < 1e-6).sum()
        return gram[:-1, :-1], squares, count, wrong

    gram, squares, count, wrong = total.batches.reduce(overlap)
    if not wrong:
        raise CompleteSeparation(theta)
    count = max(count, 1)
    is_empty = squares <= _EMPTY**2 * count * total.scales**2
    sizes = np.where(is_empty, total.scales, np.sqrt(squares / count))
    directions = _tidy(_weak_directions(gram, sizes * np.sqrt(count)), sizes)
    return np.asarray(directions / (np.abs(directions) @ total.scales)[:, None])


def _weak_directions(gram: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """Each weak column less its regression on all the sound ones. These span the null space."""
    weak, recipes = weak_columns(gram, norms)
    sound = np.delete(np.arange(len(gram)), weak)
    if len(weak):  # so far each is regressed on the earlier columns only
        recipes[:, sound] -= Cholesky.of(gram[np.ix_(sound, sound)]).solve(recipes @ gram[:, sound])
    return recipes


def _cones(total: Total, candidates: np.ndarray) -> list[tuple[Cone, np.ndarray]]:
    """The cone within the candidates' span, as independent pieces, each with its own candidates."""
    family = total.family
    # Two arbitrary mixtures find the rows that matter, and tell apart those that differ.
    probes = np.random.default_rng(0).uniform(1, 2, (2, len(candidates))) @ candidates

    def distinct_rows(batch: Batch) -> list[np.ndarray]:
        found = []
        for rows in family.comparisons(batch):
            first, second = rows.dot(probes)
            moved = np.flatnonzero(np.abs(first) + np.abs(second) > TIE)
            angles = np.arctan2(first[moved], second[moved]).round(13)
            chosen = moved[np.unique(angles, return_index=True)[1]]
            found.append(rows.take(chosen).dot(candidates).T)
        return found

    rows = np.vstack(total.batches.reduce(distinct_rows))
    rows[np.abs(rows) < TIE / 10] = 0
    cones = []
    for block in independent_blocks(rows):
        if cone := Cone.of(distinct(_unit_rows(rows[:, block]), decimals=13)):
            cones.append((cone, candidates[block]))
    return cones


def _margins(total: Total, direction: np.ndarray) -> tuple[float, int]:
    """The least margin of a separated row, and the number of rows that are not separated."""
    family = total.family

    def margins(batch: Batch) -> list[tuple[float, int]]:
        each = [rows.dot(direction) for rows in family.comparisons(batch)]
        return [(m.min(where=m > TIE, initial=np.inf), int((m <= TIE).sum())) for m in each]

    least, tied = zip(*total.batches.reduce(margins), strict=True)
    return min(least), sum(tied)


def _tidy(directions: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Scaled to move a typical row's log-odds by about 1, with rounding noise set to zero."""
    parts = np.abs(directions) * scales
    lengths = parts.sum(axis=-1, keepdims=True)
    return np.where(parts > 1e-11 * lengths, directions / lengths, 0.0)


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    rows = rows[rows.any(axis=1)]
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))
