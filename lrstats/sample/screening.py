"""The first look at the rows: which are complete, whether they are possible, what levels occur."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from lrstats import limits
from lrstats.data.columns import (
    Column,
    Labels,
    Level,
    Numbers,
    Table,
    any_missing,
    is_date,
    sort_key,
)
from lrstats.data.labels import as_labels, level_counts
from lrstats.errors import DataError
from lrstats.formula.gaps import asks_for_missing, lookups, values_in
from lrstats.formula.interpreter import evaluate
from lrstats.formula.specification import Specification
from lrstats.formula.tree import Node, columns_of
from lrstats.sample.outcome import Response
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights

_GLANCE = 64  # rows for each level


@dataclass(frozen=True)
class Seen:
    """The levels of a column, and the total weight of those that occur."""

    name: str
    labels: Labels  # without rows
    totals: dict[Level, float]

    @classmethod
    def of(cls, name: str, labels: Labels, weights: np.ndarray | None = None) -> "Seen":
        counts = level_counts(labels, weights)
        present = np.flatnonzero(counts)
        _check_level_count(name, len(present), labels.doubt)
        levels = [labels.levels[code] for code in present.tolist()]
        totals = dict(zip(levels, counts[present].astype(float).tolist(), strict=True))
        return cls(name, labels.with_codes(labels.codes[:0].copy()), totals)

    @property
    def levels(self) -> tuple[Level, ...]:
        """Those that occur, in order."""
        return tuple(level for level in self.labels.levels if level in self.totals)

    def __add__(self, other: "Seen | Width") -> "Seen":
        if isinstance(other, Width):
            return other + self
        totals = Counter(self.totals)
        totals.update(other.totals)
        _check_level_count(self.name, len(totals), self.labels.doubt)
        labels = max(self.labels, other.labels, key=lambda each: len(each.levels))
        if self.labels.levels != other.labels.levels and not totals.keys() <= set(labels.levels):
            are_sorted_numbers = all(
                _are_sorted_numbers(each.labels.levels) for each in (self, other)
            )
            if labels.ordered and not are_sorted_numbers:
                raise DataError(
                    f"{self.name} is ordered, but partitions list different categories, so its "
                    "order is unknown. Give the whole column one CategoricalDtype."
                )
            labels = replace(labels, levels=tuple(sorted(totals, key=sort_key)), numbers=None)
        return Seen(self.name, labels, dict(totals))


@dataclass(frozen=True)
class Width:
    """How many columns a numeric factor has."""

    name: str
    columns: int

    def __add__(self, other: "Width | Seen") -> Any:
        if isinstance(other, Seen):
            raise DataError(
                f"{self.name} holds numbers in some rows and text in others. Give it one type."
            )
        return self


class Findings(NamedTuple):
    """Sums over the rows, so that the findings of batches add."""

    rows: int  # in the data
    dropped: float  # as missing
    missing: dict[str, float]  # by column
    observed: dict[str, Seen | Width]
    kept: int = 0
    dates: list[str] | None = None  # the columns that hold them
    outcome: Seen | None = None
    nobs: float = 0
    weight: float = 0
    saturated: float = 0  # with trials: the highest possible log-likelihood, less `coefficients`
    coefficients: float = 0  # with trials: the logs of the binomial coefficients


class Screened(NamedTuple):
    table: Table
    keep: np.ndarray | None  # positions; None is every row
    findings: Findings

    def complete(self) -> Table | None:
        if not self.findings.kept:
            return None
        return self.table if self.keep is None else self.table.take(self.keep)


@dataclass(frozen=True)
class Screen:
    spec: Specification
    roles: Roles
    response: Response
    grouped_by: tuple[str, ...] = ()

    def __call__(self, table: Table) -> Screened:
        weights = RowWeights.of(table, self.roles)
        gaps = _Gaps(table, weights.wanted())
        predictors = {
            name: gaps.checked(name, each.expression, self.spec)
            for name, each in self.spec.every_predictor.items()
        }
        for name, node in self.spec.offsets.items():
            gaps.checked(name, node, self.spec)
        for name in (*self.roles.columns, *self.grouped_by):
            gaps.note(name, [name], table.columns[name])
        outcome, trials = self.response.read(table)
        for column in (outcome,) if trials is None else (outcome, trials):
            gaps.note(self.response.name, self.response.columns, column)
        usable = gaps.usable()
        if trials is not None:
            usable = _both(usable, trials.values != 0)
            self.response.check_counts(outcome, trials, gaps.usable())
        keep = None if usable is None or usable.all() else np.flatnonzero(usable)
        findings = Findings(len(table), *gaps.counts(weights.counts), observed={})
        if len(table) if keep is None else len(keep):
            rows = slice(None) if keep is None else keep
            gaps.refuse_impossible(keep)
            observed = {name: _observed(name, column, rows) for name, column in predictors.items()}
            sums = self._sums(outcome.take(rows), trials and trials.take(rows), weights.take(rows))
            dates = [name for name, column in table.columns.items() if is_date(column)]
            findings = findings._replace(observed=observed, dates=dates, **sums)
        return Screened(table, keep, findings)

    def _sums(self, outcome: Column, trials: Numbers | None, weights: RowWeights) -> dict[str, Any]:
        rows, total = len(outcome), weights.total
        sums: dict[str, Any] = {
            "kept": rows,
            "nobs": rows if weights.counts is None else weights.counts.sum(),
            "weight": rows if total is None else total.sum(),
        }
        name = self.response.name
        if trials is None:
            return sums | {"outcome": Seen.of(name, as_labels(outcome), total)}
        assert isinstance(outcome, Numbers)
        n, yes = trials.floats(), outcome.floats()
        no, each = n - yes, np.ones(rows) if total is None else total
        ways = gammaln(n + 1) - gammaln(yes + 1) - gammaln(no + 1)
        totals: dict[Level, float] = {0: each @ no, 1: each @ yes}
        return sums | {
            "outcome": Seen(name, Labels(np.zeros(0, np.int8), (0, 1)), totals),
            "saturated": each @ (xlogy(yes, yes / n) + xlogy(no, no / n)),
            "coefficients": each @ ways if self.response.is_count else 0.0,
        }


@dataclass
class _Gaps:
    """Gathers the missing and the impossible values of one table."""

    table: Table
    wanted: np.ndarray | None  # rows outside it are left out on purpose, and are not counted
    by_name: dict[str, np.ndarray] = field(default_factory=dict)
    impossible: list[tuple[str, list[str], np.ndarray]] = field(default_factory=list)

    def checked(self, name: str, node: Node, spec: Specification) -> Column:
        column = evaluate(name, node, self.table, spec.own)
        if isinstance(column, Labels):
            self.note(name, columns_of(node), column)
        elif not _is_ordinary(column.values):
            inputs = columns_of(node)
            sizes = np.atleast_2d(np.abs(column.values))
            wrong = np.asarray((sizes > 1e100).any(axis=0))
            if 0 < np.fmax.reduce(sizes, axis=None) < 1e-100:
                wrong |= sizes.any(axis=0)
            missing = column.missing()
            if missing.any() and not (asks_for_missing(node) or lookups(node)):
                absent = any_missing(self.table.columns[each] for each in inputs)
                wrong |= missing & ~absent
                missing &= absent
            self.impossible.append((name, inputs, wrong))
            self._record(name, inputs, missing)
        return column

    def note(self, name: str, inputs: list[str], column: Column) -> None:
        if isinstance(column, Labels) or column.values.dtype.kind == "f":
            self._record(name, inputs, column.missing())

    def usable(self) -> np.ndarray | None:
        if not self.by_name:
            return self.wanted
        return _both(self.wanted, ~np.logical_or.reduce(list(self.by_name.values())))

    def counts(self, copies: np.ndarray | None) -> tuple[float, dict[str, float]]:
        """The rows dropped as missing, in all and by column."""

        def count(rows: np.ndarray) -> float:
            rows = _both(self.wanted, rows)
            return float(rows.sum() if copies is None else np.nan_to_num(copies[rows], nan=1).sum())

        if not self.by_name:
            return 0, {}
        by_name = {name: count(rows) for name, rows in self.by_name.items()}
        dropped = count(np.logical_or.reduce(list(self.by_name.values())))
        return dropped, {name: total for name, total in by_name.items() if total}

    def refuse_impossible(self, keep: np.ndarray | None) -> None:
        for name, inputs, wrong in self.impossible:
            rows = np.flatnonzero(wrong) if keep is None else keep[wrong[keep]]
            if len(rows):
                values = values_in(self.table.take(rows[:1]), inputs)
                raise DataError(
                    f"{name} is infinite, undefined or beyond 1e±100 in a row where {values}. "
                    "Correct or drop such rows, or change the term."
                )

    def _record(self, name: str, inputs: list[str], missing: np.ndarray) -> None:
        """Blame the columns that are missing there, and the term itself for the other rows."""
        if not missing.any():
            return
        blame = {each: missing & self.table.columns[each].missing() for each in inputs}
        if name not in blame:
            blame[name] = missing & ~np.logical_or.reduce(list(blame.values()))
        for each, rows in blame.items():
            self.by_name[each] = rows | self.by_name.get(each, False)


def _is_ordinary(values: np.ndarray) -> bool:
    """One fast pass that vouches for most columns: finite, and of a size that can be squared."""
    if values.dtype.kind != "f":
        return True
    flat = values.reshape(-1)
    return bool(1e-190 < np.dot(flat, flat) < 1e200) or not len(flat)


def _observed(name: str, column: Column, rows: Any) -> Seen | Width:
    if isinstance(column, Labels):
        labels = column.take(rows)
        # Only which levels occur matters here, and the first rows mostly show them all.
        first = Seen.of(name, labels.take(slice(_GLANCE * len(labels.levels))))
        return first if len(first.totals) == len(labels.levels) else Seen.of(name, labels)
    return Width(name, 1 if column.values.ndim == 1 else len(column.values))


def _are_sorted_numbers(levels: tuple[Level, ...]) -> bool:
    return not any(isinstance(each, str) for each in levels) and list(levels) == sorted(levels)


def _both(a: np.ndarray | None, b: np.ndarray) -> np.ndarray:
    return b if a is None else a & b


def _check_level_count(name: str, count: int, doubt: str | None) -> None:
    if count > limits.LEVELS:
        raise DataError(
            doubt
            or f"{name} has more than the limit of {limits.LEVELS:,} different values to treat as "
            "categories. If it identifies people or sets, pass it as cluster=, or use clogit with "
            "groups=; if it is a measurement, use it as a number; if it is the outcome, and a "
            "share, pass fractional=True."
        )
