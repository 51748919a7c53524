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
from lrstats.matrix import Matrix
from lrstats.models.base import Likelihood, limit_of


class Rows(NamedTuple):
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

    @classmethod
    def of(cls, model: Model) -> "Predictor":
        limit = model.estimate.limit
        return cls(
            model.design, model.likelihood, model.basis, model.estimate.theta, limit and limit.rays
        )

    def rows(self, table: Table, unseen_is_missing: bool = False) -> Rows:
        design = self.design
        values, offset = design.values(table, unseen_is_missing), design.offset(table)
        missing = np.zeros(len(table), bool)
        for name, each in (*values.items(), *([] if offset is None else [("The offset", offset)])):
            if each.dtype.kind != "f":
                missing |= name in values and design.factors[name].levels is not None and each < 0
            elif not np.isfinite(each.sum()):
                if np.isinf(each).any():
                    raise DataError(f"{name} is infinite in some rows. Correct or drop them.")
                missing |= np.atleast_2d(np.isnan(each)).any(axis=0)
        kept = np.flatnonzero(~missing) if missing.any() else None
        if kept is not None:
            values = {name: each.take(kept, axis=-1) for name, each in values.items()}
            offset = None if offset is None else offset[kept]
        x = design.matrix(values, len(table) if kept is None else len(kept))
        # Within matched sets only differences have a meaning, and a constant cancels from them.
        is_absolute = "probabilities" in self.likelihood.traits
        undetermined = int(self.basis.is_undetermined(x).sum()) if is_absolute else 0
        return Rows(self.basis.apply(x), offset, kept, undetermined)

    def log_odds(self, rows: Rows) -> np.ndarray:
        """(equations, rows), at their limits under separation."""
        finite = self._finite(rows)
        return finite if self.rays is None else limit_of(finite, self.pushes(rows.x))

    def state(self, rows: Rows) -> np.ndarray:
        """The log-odds in the form from which the likelihood computes probabilities."""
        finite = self._finite(rows)
        return (
            finite if self.rays is None else self.likelihood.at_limit(finite, self.pushes(rows.x))
        )

    def pushes(self, x: Matrix) -> Iterator[np.ndarray]:
        return (
            self.likelihood.log_odds(x, ray) for ray in (() if self.rays is None else self.rays)
        )

    def _finite(self, rows: Rows) -> np.ndarray:
        log_odds = self.likelihood.log_odds(rows.x, self.theta)
        return (
            log_odds
            if rows.offset is None
            else log_odds + self.likelihood.offset_sign * rows.offset
        )
