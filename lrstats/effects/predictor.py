"""The part of a model that turns rows into log-odds. It holds no rows, so it can travel."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Numbers, Table
from lrstats.effects.variables import Variable, variables
from lrstats.errors import DataError, listed, warn
from lrstats.estimators.basis import Basis
from lrstats.families.base import Family, limit_of
from lrstats.fitting.crossing import crossing, negative_classes
from lrstats.formula.design import Design
from lrstats.formula.functions import numeric
from lrstats.inference.estimability import binding_relations, breaks
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix

_UNDETERMINED = (
    "have a combination of values that the fit never saw, such as an empty cell. The data do not "
    "determine their predictions, which are NaN."
)
_TWINS = (
    "break the relation between predictors that made the fit drop a term as aliased. Their "
    "predictions ignore that term."
)
_CROSSED_ROW = 'Keep to values like the fitted ones or, in predict, pass unseen="missing".'
_CROSSED_MEAN = (
    "An average gives each value to every fitted row, which makes such a row. Hold the other "
    "variables with at=, name fewer terms in unequal=, or use mlogit."
)


class DesignRows(NamedTuple):
    """The complete rows of a table, in the working columns."""

    x: Matrix
    offset: np.ndarray | None
    kept: np.ndarray | None = None  # their positions; None if no row is missing a value
    undetermined: np.ndarray | None = None  # which of them the data say nothing about
    doubts: tuple[tuple[str, int], ...] = ()  # what to warn of, and in how many rows


@dataclass(frozen=True, eq=False)
class Predictor:
    design: Design
    family: Family
    basis: Basis
    theta: np.ndarray
    rays: np.ndarray | None
    relations: tuple[np.ndarray, ...]  # a row that breaks one is undetermined
    twins: tuple[np.ndarray, ...] = ()  # a row that breaks one of these is only doubted
    coded: tuple[Variable, ...] = ()  # numbers with a few values, which new rows should keep to
    changed: tuple[Design, Matrix] | None = None  # a part of the design, and the other columns

    @classmethod
    def of(cls, model: Model) -> "Predictor":
        theta, limit = model.estimate.theta, model.estimate.limit
        rays = None if limit is None else limit.rays
        return cls(model.design, model.family, model.basis, theta, rays, ())

    @classmethod
    def for_new_rows(cls, model: Model) -> "Predictor":
        """One that doubts rows which are unlike the fitted ones."""
        # Within matched sets only differences have a meaning, and a constant cancels from them.
        every = model.basis.relations if model.has("probabilities") else {}
        binding = binding_relations(model) if every else {}
        design, known = model.design, variables(model)
        numbers = {f.variables[0] for f in design.factors.values() if not f.levels and f.variables}
        coded = (known[name] for name in design.variables if name in numbers and name in known)
        return replace(
            cls.of(model),
            relations=tuple(binding.values()),
            twins=tuple(each for column, each in every.items() if column not in binding),
            coded=tuple(each for each in coded if each.levels and each.high > each.low),
        )

    def changing(self, part: Design, whole: Matrix) -> "Predictor":
        """For the rows of `whole` alone, with new values in only this part of the design."""
        places = np.arange(whole.width)
        for term in part.terms:
            places[term.start : term.stop] = whole.width
        return replace(self, changed=(part, whole.placed(places, whole.width)))

    def rows(self, table: Table, unseen_is_missing: bool = False) -> DesignRows:
        design, rest = self.changed or (self.design, None)
        design.check_dates(table)
        values, offset = design.values(table, unseen_is_missing), design.offset(table)
        missing = np.zeros(len(table), bool)
        for name, each in values.items():
            if design.factors[name].levels is not None:
                missing |= each < 0
            elif _has_gaps(name, each):
                missing |= np.atleast_2d(np.isnan(each)).any(axis=0)
        if offset is not None and _has_gaps("The offset", offset):
            missing |= np.isnan(offset)
        kept = np.flatnonzero(~missing) if missing.any() else None
        if kept is not None:
            values = {name: each.take(kept, axis=-1) for name, each in values.items()}
            offset = None if offset is None else offset[kept]
        x = design.matrix(values, len(table) if kept is None else len(kept))
        if rest is not None:
            x += rest if kept is None else rest.take(kept)
        doubts = [doubt for each in self.coded for doubt in _strange_codes(each, table)]
        undetermined = breaks(self.relations, x) if self.relations else None
        if undetermined is not None:
            doubts.append((_UNDETERMINED, int(undetermined.sum())))
        if self.twins:
            doubts.append((_TWINS, int(breaks(self.twins, x).sum())))
        rows = DesignRows(self.basis.apply(x), offset, kept, undetermined, tuple(doubts))
        if self.family.unequal_terms:
            return self._uncrossed(rows, table, unseen_is_missing)
        return rows

    def _uncrossed(self, rows: DesignRows, table: Table, may_leave_out: bool) -> DesignRows:
        is_negative = negative_classes(self.eta(rows))
        if not is_negative.any():
            return rows
        kept = np.arange(len(table)) if rows.kept is None else rows.kept
        if not may_leave_out:
            where = crossing(self.family, self.design, table.take(kept), is_negative)
            raise DataError(f"{where} {_CROSSED_MEAN if self.changed else _CROSSED_ROW}")
        sound = np.flatnonzero(~is_negative.any(axis=0))
        offset, undetermined = (
            a if a is None else a[sound] for a in (rows.offset, rows.undetermined)
        )
        return DesignRows(rows.x.take(sound), offset, kept[sound], undetermined, rows.doubts)

    def eta(self, rows: DesignRows) -> np.ndarray:
        """(equations, rows), at their limits under separation."""
        finite = self.finite_eta(rows)
        return finite if self.rays is None else limit_of(finite, self.pushes(rows.x))

    def state(self, rows: DesignRows) -> np.ndarray:
        """The log-odds in the form from which the likelihood computes probabilities."""
        finite = self.finite_eta(rows)
        return finite if self.rays is None else self.family.at_limit(finite, self.pushes(rows.x))

    def pushes(self, x: Matrix) -> Iterator[np.ndarray]:
        return (self.family.eta(x, ray) for ray in (() if self.rays is None else self.rays))

    def finite_eta(self, rows: DesignRows) -> np.ndarray:
        eta = self.family.eta(rows.x, self.theta)
        if rows.undetermined is not None:
            eta = np.where(rows.undetermined, np.nan, eta)
        if rows.offset is None:
            return eta
        return np.asarray(eta + self.family.offset_sign * rows.offset)


def warn_of_doubts(doubts: Iterable[tuple[str, int]]) -> None:
    totals: Counter[str] = Counter()
    for doubt, count in doubts:
        totals[doubt] += count
    for doubt, count in (+totals).items():
        warn(f"{count:,} of the new rows {doubt}")


def _strange_codes(variable: Variable, table: Table) -> Iterator[tuple[str, int]]:
    """Whole values beyond two codes, or far beyond a few, as 99 is. A mean of 0.4 is no code."""
    column = table.columns[variable.name]
    values = column.values if isinstance(column, Numbers) else numeric(column)
    room = 0 if len(variable.levels) == 2 else variable.high - variable.low
    beyond = values[(values < variable.low - room) | (values > variable.high + room)]
    if len(beyond) and (count := np.count_nonzero(beyond % 1 == 0)):
        yield (
            f"have a value of {variable.name} beyond {listed(variable.levels)}, which were all "
            "that the fit saw. They are extrapolated: check that it is coded as it was then.",
            int(count),
        )


def _has_gaps(name: str, values: np.ndarray) -> bool:
    if np.isfinite(np.vdot(values, values)):  # the usual case, in one pass
        return False
    if np.isinf(values).any():
        raise DataError(f"{name} is infinite in some rows. Correct or drop them.")
    return True
