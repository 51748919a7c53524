"""One model for each of many candidate columns, each added to the same formula."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from lrstats.data.columns import Column, Labels, Table
from lrstats.data.labels import check_meant_as_labels
from lrstats.data.readers import MemoryReader
from lrstats.engine.progress import track
from lrstats.engine.threads import in_order
from lrstats.errors import LrstatsError, SeparationError, quoted
from lrstats.families.binomial import as_binomial
from lrstats.families.stacked import Stacked
from lrstats.fitting import fit
from lrstats.formula.specification import CodedAtom, Specification
from lrstats.formula.terms import Atom
from lrstats.formula.tree import Ref
from lrstats.inference.arguments import as_list
from lrstats.inference.distributions import critical
from lrstats.model import Model
from lrstats.numerics.chunks import CACHED_CELLS, slices

_LAST_STEP = 1e-6  # in log-odds; the errors are from before it
_MOST_LEVELS = 10  # of a factor that is fitted along with others
_MOST_SHARED_CELLS = 50_000_000
_NEARLY_ALIASED = 1e-6


class _Finding(NamedTuple):
    n: int
    df: int = 0
    estimate: float = np.nan
    error: float = np.nan
    statistic: float = np.nan
    note: str = ""


def screen(base: Model, candidates: str | Sequence[str] | None) -> pd.DataFrame:
    base.require("screen()", "memory", "likelihood", "plain maximum", "row by row")
    names, reader = _names(base, candidates), base.sample.reader
    assert isinstance(reader, MemoryReader)
    screening = _Screening(base, reader.source.read(names).columns)
    found: dict[str, _Finding] = {}
    groups = list(screening.groups())
    for some in track(in_order(screening.together, groups), "groups of candidates", len(groups)):
        found |= some
    for name in track([name for name in names if name not in found], "candidates"):
        found[name] = screening.alone(name)
    return _table(pd.DataFrame([found[name] for name in names], pd.Index(names, name="candidate")))


def _names(base: Model, candidates: str | Sequence[str] | None) -> list[str]:
    if candidates is None:
        names = [name for name in base.sample.reader.names if name not in base.sample.held]
    else:
        names = list(dict.fromkeys(map(str, as_list(candidates))))
    for name in set(names).intersection(base.outcome.response.columns):
        raise LrstatsError(f"{name!r} is the outcome. Leave it out of candidates=.")
    if not names:
        raise LrstatsError("There is no column to screen, other than those of the formula.")
    return names


def _table(found: pd.DataFrame) -> pd.DataFrame:
    estimate, half = found["estimate"], critical(0.05) * found["error"]
    p = pd.Series(chdtrc(found["df"], found["statistic"].clip(lower=0)), found.index)
    tested = p.dropna().sort_values(ascending=False)
    columns = {
        "odds_ratio": np.exp(estimate),
        "lower": np.exp(estimate - half),
        "upper": np.exp(estimate + half),
        "p_value": p,
        "q_value": (tested * len(tested) / np.arange(len(tested), 0, -1)).cummin(),
    }
    return found[["n", "df"]].assign(**columns, note=found["note"])


@dataclass(frozen=True, eq=False)
class _Screening:
    base: Model
    columns: dict[str, Column]  # of all the data's rows

    def groups(self) -> Iterator[list[str]]:
        """Candidates that can be fitted together: they have as many columns as each other."""
        base, by_width = self.base, defaultdict(list)
        if base.estimate.limit or base.sample.rows * base.design.width > _MOST_SHARED_CELLS:
            return
        for name, column in self.columns.items():
            if isinstance(column, Labels):
                is_plain = base.design.has_intercept and _is_plain_factor(name, column)
                by_width[len(column.levels) - 1 if is_plain else 0].append(name)
            else:
                by_width[1].append(name)
        by_width.pop(0, None)
        _ = self._shared  # once, and not in every thread
        size = max(CACHED_CELLS // base.sample.rows, 1)
        for names in by_width.values():
            yield from (names[some] for some in slices(len(names), size))

    def together(self, names: list[str]) -> dict[str, _Finding]:
        """Whatever is at all unusual is left out, for `alone`."""
        stacked, start, trials = self._shared
        own = np.array([self._numbers(name) for name in names])
        present, weights = ~np.isnan(own[:, 0]), trials
        counts = present.sum(axis=1)
        if not present.all():
            means = np.nansum(own, axis=2) / counts[:, None]
            own = np.where(present[:, None], own, means[..., None])
            weights = present * (1.0 if trials is None else trials)
        # Less what the formula's columns explain, which leaves a candidate's coefficient as it is.
        sizes, flat = np.sqrt(np.vecdot(own, own)), own.reshape(-1, own.shape[2])
        flat -= flat @ stacked.shared.T / own.shape[2] @ stacked.shared
        left = np.sqrt(np.vecdot(own, own))
        is_usual = (left > _NEARLY_ALIASED * sizes).all(axis=1) & (counts > 0)
        scales = left / np.sqrt(own.shape[2])
        own /= scales[..., None]
        own[~is_usual] = 0
        large, small = stacked.fit(start, weights, own, _LAST_STEP), start
        if not present.all():
            refits = stacked.fit(start, weights, None, _LAST_STEP)
            small, is_usual = refits.eta, is_usual & refits.is_sure
        gains = stacked.log_likelihoods(large.eta, weights) - stacked.log_likelihoods(
            small, weights
        )
        found = {}
        for k in np.flatnonzero(is_usual & large.is_sure):
            result = _Finding(int(counts[k]), own.shape[1], statistic=2 * gains[k])
            if result.df == 1:
                estimate, error = np.array([large.own[k, 0], np.sqrt(large.variances[k, 0])])
                result = result._replace(
                    estimate=estimate / scales[k, 0], error=error / scales[k, 0]
                )
            found[names[k]] = result
        return found

    def alone(self, name: str) -> _Finding:
        """By full fits, with all their checks."""
        column = self.columns[name].take(self._positions)
        present = np.flatnonzero(~column.missing())
        values = (column.codes if isinstance(column, Labels) else column.values)[present]
        n = len(present)
        if not n or values.min() == values.max():
            return _Finding(n, note="constant")
        if name in self.base.design.factors:
            return _Finding(n, note="aliased")
        try:
            small = self.base if n == len(column) else self._fit(name, self.base.sample.spec)
            return self._against(small, name, values)
        except LrstatsError as error:
            return _Finding(n, note=f"not tested. {error}")

    def _against(self, small: Model, name: str, values: np.ndarray) -> _Finding:
        spec, n, column = self.base.sample.spec, len(values), self.columns[name]
        atoms = spec.syntax.atoms | {name: Atom(name, quoted(name), ())}
        syntax = replace(spec.syntax, terms=(*spec.syntax.terms, (name,)), atoms=atoms)
        spec = replace(
            spec, syntax=syntax, predictors=spec.predictors | {name: CodedAtom(Ref(name))}
        )
        try:
            large = self._fit(name, spec)
        except SeparationError:  # every row is predicted, so the log-likelihood's limit is 0
            df = len(np.unique(values)) - 1 if isinstance(column, Labels) else 1
            estimate = np.sign(_residuals(small) @ values) * np.inf if df == 1 else np.nan
            return _Finding(n, df, estimate, np.nan, -2 * small.estimate.value, "separated")
        if not (df := len(large.estimate.theta) - len(small.estimate.theta)):
            return _Finding(n, note="aliased")
        (term,) = (term for term in large.design.terms if term.factors == (name,))
        own = large.parameters.of_terms([term])
        note = "separated" if large.is_separated[own].any() else ""
        result = _Finding(
            n, df, statistic=2 * (large.estimate.value - small.estimate.value), note=note
        )
        if len(term.columns) > 1:
            return result
        (error,) = large.errors(large.parameters.rows(own))
        return result._replace(estimate=large.coefficients[own[0]], error=error)

    def _fit(self, name: str, spec: Specification) -> Model:
        """On the rows that have this candidate, with the base model's knots."""
        sample, whole = self.base.sample, self.columns[name]

        def complete(table: Table) -> Table | None:
            column = whole.take(table.index.to_numpy())
            rows = np.flatnonzero(~column.missing())
            widened = Table(table.columns | {name: column}, table.index)
            return widened.take(rows) if len(rows) else None

        tables = sample.tables.map(complete).cached()
        parent = replace(sample, tables=tables, held=sample.held | {name})
        return fit(spec, self.base.plan, sample.reader, parent)

    def _numbers(self, name: str) -> np.ndarray:
        """(columns, fitted rows), NaN where it is missing."""
        column = self.columns[name]
        column = column if len(column) == len(self._positions) else column.take(self._positions)
        if not isinstance(column, Labels):
            return column.floats()[None]
        dummies = column.codes == np.arange(1, len(column.levels))[:, None]
        return np.where(column.missing(), np.nan, dummies)

    @cached_property
    def _positions(self) -> np.ndarray:
        return np.concatenate(self.base.sample.tables.collect(lambda table: table.index.to_numpy()))

    @cached_property
    def _shared(self) -> tuple[Stacked, np.ndarray, np.ndarray | None]:
        """The formula's columns, its log-odds, and the trials."""
        batches = self.base.sample.batches.collect(lambda batch: batch)
        eta = np.concatenate([batch.eta(self.base.estimate.theta) for batch in batches])
        y, trials = np.concatenate([batch.y for batch in batches]), None
        if self.base.outcome.response.is_count:
            trials = np.concatenate([np.asarray(batch.trials) for batch in batches])[None]
            y = y / trials[0]
        return Stacked.of(np.hstack([batch.x.toarray() for batch in batches]), y), eta[None], trials


def _is_plain_factor(name: str, column: Labels) -> bool:
    if column.doubt or len(column.levels) > _MOST_LEVELS:
        return False
    try:
        check_meant_as_labels(() if column.declared else column.levels, name)
    except LrstatsError:
        return False
    return True


def _residuals(model: Model) -> np.ndarray:
    """The likelihood is concave, so a new column's product with these has its estimate's sign."""
    family, theta = as_binomial(model.family), model.estimate.point
    return model.sample.by_row(lambda batch: family.rows(batch, batch.eta(theta), 1).residual)[0]
