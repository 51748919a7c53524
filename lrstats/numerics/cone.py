"""The cone {u : Au >= 0}, by linear programming: which rows can be made positive, and its edges."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from lrstats.errors import ConvergenceError

_STRICT = 1e-8  # for rows of unit length and u in the unit box
_NOISE = 1e-10
_MOST_EDGES = 1000  # their number can grow exponentially, and every prediction visits each


@dataclass(frozen=True, eq=False)
class Cone:
    """In the coordinates of `span`, every row is positive at `inside`."""

    span: np.ndarray  # (dimensions, the original coordinates)
    rows: np.ndarray
    inside: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Cone | None":
        """None if the cone is only the origin."""
        span = np.eye(rows.shape[1])
        while len(span) and len(rows := _unit(rows)):
            inside, strict = _interior(rows)
            if strict.all():
                return cls(span, rows, inside)
            if not strict.any():
                break
            # The others are zero all over the cone, so look again within their null space.
            _, values, vectors = np.linalg.svd(np.linalg.qr(rows[~strict], mode="r"))
            null = vectors[np.count_nonzero(values > 1e-9 * values[0]) :]
            span, rows = null @ span, rows[strict] @ null.T
        return None

    def edges(self, functions: np.ndarray) -> np.ndarray:
        """All the edges of the cone or, of too many, those at each function's extremes."""
        if len(self.span) == 1:
            return np.asarray(self.inside[None] @ self.span)
        if (every := _every_edge(self.rows)) is not None:
            return np.asarray(every @ self.span)
        goals = np.vstack([np.eye(len(self.span)), _unit(functions @ self.span.T)])
        goals = np.unique(np.vstack([goals, -goals]).round(12), axis=0)
        found = np.array([_maximise(goal, self.rows, self.rows.mean(axis=0)) for goal in goals])
        return np.asarray(distinct(found, decimals=9) @ self.span)


def _every_edge(rows: np.ndarray) -> np.ndarray | None:
    """Motzkin's double description: cut a simple cone by one violated row after another."""
    size = rows.shape[1]
    triangle, order = qr(rows.T, mode="r", pivoting=True)
    if len(rows) < size or abs(triangle[size - 1, size - 1]) < _NOISE:
        return None
    walls = rows[order[:size]]
    edges = np.linalg.inv(walls).T
    if len(rows) == size:
        return np.asarray(edges)
    edges, waiting = _unit(edges), rows
    while len(edges) <= _MOST_EDGES:
        least = functools.reduce(np.minimum, (waiting @ edge for edge in edges))
        if (least >= -_NOISE).all():
            return edges
        wall, waiting = waiting[least.argmin()], waiting[least < -_NOISE]
        heights, touches = edges @ wall, (np.abs(edges @ walls.T) <= _NOISE).astype(float)
        found, above = [edges[heights >= -_NOISE]], np.flatnonzero(heights > _NOISE)
        for out in np.flatnonzero(heights < -_NOISE):
            near = above[touches[above] @ touches[out] >= size - 2]
            shared = touches[near] * touches[out]
            # Two edges are neighbours if no third touches every wall that both do.
            near = near[(shared @ (1 - touches.T) == 0).sum(axis=1) == 2]
            found.append(_unit(heights[near, None] * edges[out] - heights[out] * edges[near]))
        edges, walls = np.vstack(found), np.vstack([walls, wall])
    return None


def distinct(rows: np.ndarray, decimals: int) -> np.ndarray:
    return np.asarray(rows[np.unique(rows.round(decimals), axis=0, return_index=True)[1]])


def independent_blocks(matrix: np.ndarray) -> Iterator[np.ndarray]:
    """The sets of columns that share no row in which they are not zero."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = matrix.shape[1]
    rows, columns = np.divmod(np.flatnonzero(matrix), size)
    same_row = rows[1:] == rows[:-1]
    links = coo_array(
        (np.ones(same_row.sum()), (columns[1:][same_row], columns[:-1][same_row])), (size, size)
    )
    count, labels = connected_components(links, directed=False)
    return (np.flatnonzero(labels == label) for label in range(count))


def _unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1)
    return np.asarray(rows[lengths > _NOISE] / lengths[lengths > _NOISE, None])


def _interior(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A point of the cone at which as many rows as possible are positive, and which those are."""
    if rows.shape[1] == 1:
        return rows[0], np.full(len(rows), (rows == rows[0]).all())
    inside, strict = np.zeros(rows.shape[1]), np.zeros(len(rows), bool)
    while not strict.all():
        point = _maximise(rows[~strict].mean(axis=0), rows)
        if not (gained := (rows @ point > _STRICT) & ~strict).any():
            break
        inside, strict = inside + point, strict | gained
    return inside, strict


def _maximise(goal: np.ndarray, rows: np.ndarray, level: np.ndarray | None = None) -> np.ndarray:
    """The best point of the cone in the unit box or, given `level`, where level @ u = 1.

    The programme holds only the rows that were violated so far, so a million rows cost little.
    """
    from scipy.optimize import linprog

    size = rows.shape[1]
    held = np.zeros(len(rows), bool)
    held[:: max(len(rows) // (20 * size), 1)] = True
    plane = {} if level is None else {"A_eq": level[None], "b_eq": [1.0]}
    bound = 1.0 if level is None else 1e7
    tight = {"primal_feasibility_tolerance": _NOISE, "dual_feasibility_tolerance": _NOISE}
    while True:
        found = linprog(
            -goal,
            -rows[held],
            np.zeros(held.sum()),
            bounds=(-bound, bound),
            method="highs-ds",
            options=tight,
            **plane,
        )
        if found.x is None:
            raise ConvergenceError(
                "The data are so close to separation that it is unclear whether finite estimates "
                "exist. Use fewer terms or, for a binary logistic fit, firth=True."
            )
        slack = np.where(held, 0, rows @ found.x)
        if not len(violated := np.flatnonzero(slack < -_NOISE)):
            return np.asarray(found.x)
        held[violated[np.argsort(slack[violated])[: 5 * size]]] = True
