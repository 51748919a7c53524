"""The part of a model that turns rows into log-odds. It holds no rows, so it can travel."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Table
from lrstats.errors import DataError
from lrstats.fitting.basis import Basis
from lrstats.fitting.model import Model
from lrstats.formula.design import Design
from lrstats.inference.estimability import breaks
from lrstats.matrix import Matrix
from lrstats.models.base import Likelihood, limit_of


class DesignRows(NamedTuple):
    """The complete rows of a table, in the working columns."""

    x: Matrix
    offset: np.ndarray | None
    kept: np.ndarray | None = None  # their positions; None if no row is missing a value
    undetermined: int = 0  # how many rest on an aliased column


@dataclass(frozen=True, eq=False)
class Predictor:
    design: Design
    likelihood: Likelihood
    basis: Basis
    theta: np.ndarray
    rays: np.ndarray | None
    relations: tuple[np.ndarray, ...]  # a row that breaks one is counted as undetermined

    @classmethod
    def of(cls, model: Model) -> "Predictor":
        theta, limit = model.estimate.theta, model.estimate.limit
        # Within matched sets only differences have a meaning, and a constant cancels from them.
        relations = tuple(model.basis.relations.values()) if model.has("probabilities") else ()
        rays = None if limit is None else limit.rays
        return cls(model.design, model.likelihood, model.basis, theta, rays, relations)

    def rows(self, table: Table, unseen_is_missing: bool = False) -> DesignRows:
        design = self.design
        design.check_dates(table)
        values, offset = design.values(table, unseen_is_missing), design.offset(table)
        missing = np.zeros(len(table), bool)
        for name, each in values.items():
            is_coded = design.factors[name].levels is not None
            missing |= each < 0 if is_coded else _gaps(name, each)
        if offset is not None:
            missing |= _gaps("The offset", offset)
        kept = np.flatnonzero(~missing) if missing.any() else None
        if kept is not None:
            values = {name: each.take(kept, axis=-1) for name, each in values.items()}
            offset = None if offset is None else offset[kept]
        x = design.matrix(values, len(table) if kept is None else len(kept))
        undetermined = int(breaks(self.relations, x).sum()) if self.relations else 0
        return DesignRows(self.basis.apply(x), offset, kept, undetermined)

    def log_odds(self, rows: DesignRows) -> np.ndarray:
        """(equations, rows), at their limits under separation."""
        finite = self._finite(rows)
        return finite if self.rays is None else limit_of(finite, self.pushes(rows.x))

    def state(self, rows: DesignRows) -> np.ndarray:
        """The log-odds in the form from which the likelihood computes probabilities."""
        finite = self._finite(rows)
        return (
            finite if self.rays is None else self.likelihood.at_limit(finite, self.pushes(rows.x))
        )

    def pushes(self, x: Matrix) -> Iterator[np.ndarray]:
        return (
            self.likelihood.log_odds(x, ray) for ray in (() if self.rays is None else self.rays)
        )

    def _finite(self, rows: DesignRows) -> np.ndarray:
        log_odds = self.likelihood.log_odds(rows.x, self.theta)
        if rows.offset is None:
            return log_odds
        return np.asarray(log_odds + self.likelihood.offset_sign * rows.offset)


def _gaps(name: str, values: np.ndarray) -> np.ndarray | np.bool_:
    if np.isfinite(values.sum()):  # the usual case, in one pass
        return np.False_
    if np.isinf(values).any():
        raise DataError(f"{name} is infinite in some rows. Correct or drop them.")
    return np.atleast_2d(np.isnan(values)).any(axis=0)
