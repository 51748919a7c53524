"""The cone {u : Au >= 0}, by linear programming: which rows can be made positive, and its edges."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lrstats.errors import ConvergenceError

_STRICT = 1e-8  # for rows of unit length and u in the unit box
_NOISE = 1e-10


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
        """Edges of the cone, among them those on which each function is least and greatest.

        With two dimensions, or as many rows as dimensions, these are all the edges.
        """
        if len(self.span) == 1:
            return np.asarray(self.inside[None] @ self.span)
        if len(self.rows) == len(self.span):
            return np.asarray(np.linalg.inv(self.rows).T @ self.span)
        goals = np.vstack([np.eye(len(self.span)), _unit(functions @ self.span.T)])
        goals = np.unique(np.vstack([goals, -goals]).round(12), axis=0)
        found = np.array([_maximise(goal, self.rows, self.rows.mean(axis=0)) for goal in goals])
        return np.asarray(distinct(found, decimals=9) @ self.span)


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
                "The data are so close to separation that it could not be decided. Use firth=True "
                "or fewer terms."
            )
        slack = np.where(held, 0, rows @ found.x)
        if not len(violated := np.flatnonzero(slack < -_NOISE)):
            return np.asarray(found.x)
        held[violated[np.argsort(slack[violated])[: 5 * size]]] = True
