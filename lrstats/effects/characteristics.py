"""The numbers of Table 1: each variable in the fitted rows, overall and in groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table
from lrstats.data.distribution import Distribution, weighted
from lrstats.data.labels import as_labels, places
from lrstats.effects.comparisons import Models
from lrstats.effects.splitting import levels_of, tables_by
from lrstats.effects.variables import (
    Variable,
    featured_variables,
    stand_ins,
    variables,
)
from lrstats.engine.parts import Parts
from lrstats.engine.progress import track
from lrstats.errors import LrstatsError
from lrstats.formula.functions import numeric
from lrstats.formula.tree import Ref, columns_of
from lrstats.model import Model
from lrstats.sample.outcome import Outcome
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights

OVERALL = "Overall"
_KEYS = ["variable", "level", "group", "statistic"]
_OF_A_NUMBER = ("mean", "sd", "q1", "median", "q3")


class Characteristics(NamedTuple):
    by: str | None  # None is the outcome
    sizes: dict[Level, float]  # by group, OVERALL first
    unknown: dict[str, float]  # the fitted rows that lack a variable, as with x.fillna(0)
    data: pd.DataFrame


class _Members(NamedTuple):
    table: Table
    counts: np.ndarray  # how often each row is in a group
    weights: np.ndarray  # the same, times its sampling weight


class _Description(NamedTuple):
    known: float
    statistics: list[tuple[Level, str, float]]  # level, statistic and value
    mean: np.ndarray
    covariance: np.ndarray


def characteristics(models: Models, by: str | None) -> Characteristics:
    """Of pooled fits, the means over their copies."""
    first = models[0]
    first.require("describe()", "rows")
    if by == first.outcome.name and first.family.has_shares:
        raise LrstatsError(f"{by} is a share, which has no classes. Give by= another column.")
    by = None if by == first.outcome.name else by
    classes = () if first.family.has_shares else first.outcome.classes
    groups = classes if by is None else levels_of(first, by)
    found = [_of_one(model, first, by, groups) for model in models]
    values = np.mean([each.data["value"] for each in found], axis=0)
    sizes = pd.DataFrame([list(each.sizes.values()) for each in found]).mean()
    return found[0]._replace(
        sizes=dict(zip(found[0].sizes, sizes, strict=True)), data=found[0].data.assign(value=values)
    )


def _of_one(
    model: Model, source: Model, by: str | None, groups: Sequence[Level]
) -> Characteristics:
    known = variables(source)
    tables = tables_by(model, by).cached()
    members = {
        OVERALL if group is None else group: tables.map(
            _Membership(model.outcome, model.roles, by, group)
        ).cached()
        for group in (None, *groups)
    }
    sizes = {group: float(rows.reduce(lambda r: r.counts.sum())) for group, rows in members.items()}
    records, unknown = list[tuple[Any, ...]](), {}
    for name in track(
        [n for n in featured_variables(source, is_brief=False) if n != by], "variables"
    ):
        summarise = _of_factor if known[name].kind == "factor" else _of_number
        summaries = {group: summarise(known[name], rows) for group, rows in members.items()}
        if gaps := sizes[OVERALL] - summaries[OVERALL].known:
            unknown[name] = gaps
        records += _records(model, name, summaries)
    data = pd.DataFrame(records, columns=[*_KEYS, "value"], dtype=object)
    return Characteristics(by, sizes, unknown, data.astype({"value": float}))


def _records(
    model: Model, name: str, summaries: dict[Level, _Description]
) -> Iterator[tuple[Any, ...]]:
    for group, summary in summaries.items():
        yield from ((name, level, group, *rest) for level, *rest in summary.statistics)
    columns = columns_of(stand_ins(model).get(name, Ref(name)))
    yield name, "", OVERALL, "missing", max(model.tally.missing.get(each, 0) for each in columns)
    _, *groups = summaries.values()
    if len(groups) == 2:
        yield name, "", OVERALL, "smd", _standardised_difference(*groups)


@dataclass(frozen=True)
class _Membership:
    """Of one group, or with None of everyone. Each trial counts as a row."""

    outcome: Outcome
    roles: Roles
    by: str | None
    group: Level | None

    def __call__(self, table: Table) -> _Members:
        y, trials = self.outcome.encode(table)
        counts = np.ones(len(table)) if trials is None else trials
        if self.group is not None and self.by is not None:
            labels = as_labels(table.columns[self.by])
            counts = counts * labels.spread([each == self.group for each in labels.levels], 0, bool)
        elif self.group is not None:
            place = self.outcome.classes.index(self.group)
            counts = counts * (y == place) if trials is None else (trials - y, y)[place]
        copies, sampling, _ = RowWeights.of(table, self.roles)
        counts = counts if copies is None else counts * copies
        return _Members(table, counts, counts if sampling is None else counts * sampling)


def _of_factor(each: Variable, members: Parts[_Members]) -> _Description:
    def totals(rows: _Members) -> np.ndarray:
        labels = as_labels(rows.table.columns[each.name])
        # The words that a formula does not name are its first level.
        codes = labels.spread(np.maximum(places(labels.levels, each.order), 0), -1, np.intp) + 1
        return np.array([np.bincount(codes, w, len(each.order) + 1)[1:] for w in rows[1:]])

    counts, weights = members.reduce(totals)
    shares = weights / weights.sum()
    statistics = [
        entry
        for level, count, share in zip(each.order, counts, shares, strict=True)
        for entry in ((level, "n", count), (level, "percent", 100 * share))
    ]
    p = shares[1:]
    return _Description(counts.sum(), statistics, p, np.diag(p) - np.outer(p, p))


def _of_number(each: Variable, members: Parts[_Members]) -> _Description:
    def values(rows: _Members) -> np.ndarray:
        return np.asarray(numeric(rows.table.columns[each.name]))

    count, weight = members.reduce(lambda r: np.array(r[1:]) @ np.isfinite(values(r)))
    found = [np.nan] * len(_OF_A_NUMBER)
    if count:  # weights with a mean of 1 give the usual n - 1 and the usual quantiles
        parts = members.map(lambda rows: weighted(values(rows), rows.weights * (count / weight)))
        spread = Distribution(parts.cached())
        found = [spread.mean, np.sqrt(spread.variance()), *spread.quantiles([0.25, 0.5, 0.75])]
    statistics: list[tuple[Level, str, float]] = [
        ("", name, value) for name, value in zip(_OF_A_NUMBER, found, strict=True)
    ]
    return _Description(count, statistics, np.array(found[:1]), np.array([found[1:2]]) ** 2)


def _standardised_difference(a: _Description, b: _Description) -> float:
    """Yang and Dalton's distance, which for one number is the gap over the pooled deviation."""
    gap, covariance = a.mean - b.mean, (a.covariance + b.covariance) / 2
    if not np.isfinite(covariance).all():
        return np.nan
    solved = np.linalg.lstsq(covariance, gap)[0]
    if not np.allclose(covariance @ solved, gap):  # the groups have no value in common
        return np.inf
    return float(np.sqrt(max(gap @ solved, 0)))
