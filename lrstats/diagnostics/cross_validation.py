"""Each row predicted by a fit that did not see it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.diagnostics.entries import Entries, Portion, joined, portion_of
from lrstats.diagnostics.performance import measures, warn_if_infinite
from lrstats.diagnostics.refits import learns_only_coefficients, relearned
from lrstats.diagnostics.scored import Scored
from lrstats.effects.prediction import Prediction
from lrstats.effects.predictor import Predictor, warn_of_doubts
from lrstats.engine.parts import InMemory
from lrstats.engine.progress import track
from lrstats.errors import DataError, LrstatsError, warn
from lrstats.model import Model
from lrstats.numerics.cholesky import Cholesky
from lrstats.sample import sample as samples
from lrstats.sample.batch import Batch
from lrstats.sample.folds import AnyFolds, Folds, SharedFolds, deal
from lrstats.sample.recounting import people_in, reading_recounted, recounted
from lrstats.sample.survey import unit_keys

_ALPHA = 0.05
_Predicted = tuple[np.ndarray, Table]  # (columns, rows), and those rows


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Out-of-fold `predictions`, each row's fold, and the `performance` pooled and `by_fold`.

    Where the people that a row counts were dealt among the folds, its prediction is the mean of
    theirs, and `folds` has a column for each fold, with how many of them went there.
    """

    predictions: pd.Series | pd.DataFrame
    folds: pd.Series | pd.DataFrame
    performance: pd.Series
    by_fold: pd.DataFrame

    def __repr__(self) -> str:
        heading = f"Cross-validation of {len(self.folds):,} rows in {len(self.by_fold):,} folds"
        return f"{heading}\n{self.performance.to_string()}"


class _DealtRows(ABC):
    """The fitted rows, by fold. `roles`, `spec` and `outcome` read its `tables`."""

    def __init__(self, sample: samples.Sample, folds: AnyFolds) -> None:
        self.roles, self.spec, self.outcome = sample.roles, sample.spec, sample.batcher.outcome
        self.reader, self.labels = sample.reader, folds.labels
        self.dealt = sample.batches.collect(lambda batch: (batch, folds.of(batch.table)))

    @abstractmethod
    def tables(self, fold: int, is_inside: bool) -> list[Table]: ...

    @abstractmethod
    def batches_without(self, fold: int) -> list[Batch]: ...

    @abstractmethod
    def by_row(self, predictions: list[_Predicted]) -> tuple[np.ndarray, pd.Index]: ...

    @abstractmethod
    def folds(self, labels: pd.Index) -> pd.Series | pd.DataFrame: ...


class _WholeRows(_DealtRows):
    """Each row lies in one fold."""

    def tables(self, fold: int, is_inside: bool) -> list[Table]:
        rows = ((b, np.flatnonzero((codes == fold) == is_inside)) for b, codes in self.dealt)
        return [batch.table.take(some) for batch, some in rows if len(some)]

    def batches_without(self, fold: int) -> list[Batch]:
        rows = ((batch, np.flatnonzero(codes != fold)) for batch, codes in self.dealt)
        return [batch.take(some) for batch, some in rows if len(some)]

    def by_row(self, predictions: list[_Predicted]) -> tuple[np.ndarray, pd.Index]:
        return samples.joined([(values, t.index) for values, t in predictions], self.reader)

    def folds(self, labels: pd.Index) -> pd.Series | pd.DataFrame:
        codes, index = samples.joined([(c, b.table.index) for b, c in self.dealt], self.reader)
        return pd.Series(labels.take(codes), index, name="fold")


class _SharedRows(_DealtRows):
    """A row's people lie in several folds."""

    def __init__(self, sample: samples.Sample, folds: SharedFolds) -> None:
        super().__init__(sample, folds)
        self.roles, self.spec, self.outcome = reading_recounted(sample)
        self._totals = [counts.sum(axis=0) for _, counts in self.dealt]
        self._shares = [folds.shares(batch) for batch, _ in self.dealt]
        self._rows = folds.rows

    def tables(self, fold: int, is_inside: bool) -> list[Table]:
        found = []
        for (batch, counts), total in zip(self.dealt, self._totals, strict=True):
            some = counts[fold] if is_inside else total - counts[fold]
            found.append(recounted(batch.table, some.sum(axis=0), some[-1]))
        return [table for table in found if len(table)]

    def batches_without(self, fold: int) -> list[Batch]:
        parts = (batch.part(1 - shares[fold]) for batch, shares in self._shares)
        return [batch for batch in parts if len(batch)]

    def by_row(self, predictions: list[_Predicted]) -> tuple[np.ndarray, pd.Index]:
        sums, people = (
            np.zeros((len(predictions[0][0]), len(self._rows))),
            np.zeros(len(self._rows)),
        )
        for values, table in predictions:
            rows, counts = self._rows.get_indexer(table.index), people_in(table)
            sums[:, rows] += values * counts
            people[rows] += counts
        return samples.joined([(sums / people, self._rows)], self.reader)

    def folds(self, labels: pd.Index) -> pd.DataFrame:
        pieces = [(counts.sum(axis=1), batch.table.index) for batch, counts in self.dealt]
        counts, index = samples.joined(pieces, self.reader)
        return pd.DataFrame(counts.T.astype(np.int64), index, labels)


def cross_validate(model: Model, folds: int | str, seed: int | None) -> CrossValidation:
    model.require("cross_validate()", "probabilities", "classes", "predictions", "residuals")
    model.require("cross_validate()", "rows", "memory")
    sample, found = model.sample, deal(model.sample, folds, seed)
    rows = _WholeRows(sample, found) if isinstance(found, Folds) else _SharedRows(sample, found)
    _warn_of_parted_clusters(rows, folds)
    kind = Prediction.of(model, "probability", False, _ALPHA, "missing")
    portions: list[list[Portion]] = []
    predictions = []
    for fold in track(range(len(found)), "folds"):
        predictor = _without(model, rows, fold)
        tables = rows.tables(fold, is_inside=True)
        portions.append([_portion(rows, predictor, table) for table in tables])
        predict = replace(kind, predictor=predictor).of_table
        predictions += [(predict(table)[0], table) for table in tables]
    every = [portion for some in portions for portion in some]
    _tell_gaps(model, every)
    pooled = _entries(model, every)
    performance = measures(pooled, _ALPHA)
    warn_if_infinite(model, pooled, performance)
    labels = pd.Index(found.labels, name=folds if isinstance(folds, str) else "fold")
    return CrossValidation(
        kind.frame(*rows.by_row(predictions)),
        rows.folds(labels),
        performance,
        pd.DataFrame([_row(_entries(model, some)) for some in portions], labels),
    )


def _without(model: Model, rows: _DealtRows, fold: int) -> Predictor:
    """The fit to the other folds."""
    estimate = model.estimate
    is_smooth = estimate.converged and not estimate.limit and model.has("plain maximum")
    if is_smooth and learns_only_coefficients(model):
        others: InMemory[Batch] = InMemory(rows.batches_without(fold))
        ascent = model.objective.on(others).refit(estimate.theta, Cholesky.of(model.information))
        if ascent and ascent.factor.pivot > 1e-8:  # else a level may be missing, or separate
            return replace(Predictor.for_new_rows(model), theta=ascent.theta, coded=())
    blame = f"The fit without fold {rows.labels[fold]!r}"
    try:
        refit = relearned(
            model, InMemory(rows.tables(fold, is_inside=False)), rows.roles, rows.spec
        )
    except LrstatsError as error:
        raise type(error)(f"{blame} failed. {error}") from None
    if len(refit.outcome.classes) < len(model.outcome.classes):
        raise DataError(f"{blame} lacks a class of {model.outcome.name}. Merge rare classes.")
    return replace(Predictor.for_new_rows(refit), coded=())


def _portion(rows: _DealtRows, predictor: Predictor, table: Table) -> Portion:
    return portion_of(table, predictor.rows(table, True), predictor, rows.outcome, rows.roles)


def _entries(model: Model, portions: list[Portion]) -> Entries:
    entries = joined(portions, model.roles, model.sample.survey, model.variance)
    return Scored.of(entries) if model.has("binary") else entries


def _row(rows: Entries) -> dict[str, float]:
    found: dict[str, float] = {"n": int(rows.counts.sum())}
    if isinstance(rows, Scored):
        found["events"] = int(rows.counts @ rows.y)
    return found | dict(measures(rows, _ALPHA)) if len(rows.y) else found


def _tell_gaps(model: Model, portions: list[Portion]) -> None:
    lost = sum(len(portion.left_out) for portion in portions)
    if lost == model.sample.rows:
        raise DataError(
            "No row can be predicted from the other folds, since each has a level that occurs in "
            "its own fold alone. Take the column that defines the folds out of the formula."
        )
    if lost:
        warn(
            f"{lost:,} rows have a level, or a combination of values, that the other folds lack. "
            "Their predictions are NaN, and the measures leave them out. Merge rare levels."
        )
    else:
        warn_of_doubts(doubt for portion in portions for doubt in portion.doubts)


def _warn_of_parted_clusters(rows: _DealtRows, folds: int | str) -> None:
    roles, dealt = rows.roles, rows.dealt
    if isinstance(folds, str) and len(roles.cluster) == 1:
        units = np.concatenate([unit_keys(batch.table, roles) for batch, _ in dealt])
        spans = pd.Series(np.concatenate([codes for _, codes in dealt])).groupby(units).nunique()
        if count := int((spans > 1).sum()):
            warn(
                f"{count:,} clusters of {roles.cluster[0]} lie in more than one fold of {folds}, "
                "so the measures may be too optimistic for new clusters."
            )
