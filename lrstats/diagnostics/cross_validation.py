"""Each row predicted by a fit that did not see it."""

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
from lrstats.sample.folds import Folds, deal
from lrstats.sample.survey import unit_keys

_ALPHA = 0.05
_Dealt = list[tuple[Batch, np.ndarray]]  # each batch, with its rows' folds


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Out-of-fold `predictions`, each row's fold, and the `performance` pooled and `by_fold`."""

    predictions: pd.Series | pd.DataFrame
    folds: pd.Series
    performance: pd.Series
    by_fold: pd.DataFrame

    def __repr__(self) -> str:
        heading = f"Cross-validation of {len(self.folds):,} rows in {len(self.by_fold):,} folds"
        return f"{heading}\n{self.performance.to_string()}"


def cross_validate(model: Model, folds: int | str, seed: int | None) -> CrossValidation:
    model.require("cross_validate()", "probabilities", "classes", "predictions", "residuals")
    model.require("cross_validate()", "rows", "memory")
    sample, found = model.sample, deal(model.sample, folds, seed)
    dealt = sample.batches.collect(lambda batch: (batch, found.of(batch.table)))
    _warn_of_folds(model, dealt, folds)
    kind = Prediction.of(model, "probability", False, _ALPHA, "missing")
    portions: list[list[Portion]] = []
    predictions = []
    for fold in track(range(len(found)), "folds"):
        predictor = _without(model, dealt, found, fold)
        tables = _tables(dealt, fold, is_inside=True)
        portions.append([_portion(model, predictor, table) for table in tables])
        predict = replace(kind, predictor=predictor).of_table
        predictions += [(predict(table)[0], table.index) for table in tables]
    every = [portion for some in portions for portion in some]
    _tell_gaps(model, every)
    pooled = _entries(model, every)
    performance = measures(pooled, _ALPHA)
    warn_if_infinite(model, pooled, performance)
    labels = pd.Index(found.labels, name=folds if isinstance(folds, str) else "fold")
    codes, index = samples.joined([(c, batch.table.index) for batch, c in dealt], sample.reader)
    return CrossValidation(
        kind.frame(*samples.joined(predictions, sample.reader)),
        pd.Series(labels.take(codes), index, name="fold"),
        performance,
        pd.DataFrame([_row(_entries(model, some)) for some in portions], labels),
    )


def _without(model: Model, dealt: _Dealt, folds: Folds, fold: int) -> Predictor:
    """The fit to the other folds."""
    estimate = model.estimate
    is_smooth = estimate.converged and not estimate.limit and model.has("plain maximum")
    if is_smooth and learns_only_coefficients(model):
        rows = ((batch, np.flatnonzero(codes != fold)) for batch, codes in dealt)
        others: InMemory[Batch] = InMemory([batch.take(some) for batch, some in rows if len(some)])
        ascent = model.objective.on(others).refit(estimate.theta, Cholesky.of(model.information))
        if ascent and ascent.factor.pivot > 1e-8:  # else a level may be missing, or separate
            return replace(Predictor.for_new_rows(model), theta=ascent.theta, coded=())
    blame = f"The fit without fold {folds.labels[fold]!r}"
    try:
        refit = relearned(model, InMemory(_tables(dealt, fold, is_inside=False)), model.roles)
    except LrstatsError as error:
        raise type(error)(f"{blame} failed. {error}") from None
    if len(refit.outcome.classes) < len(model.outcome.classes):
        raise DataError(f"{blame} lacks a class of {model.outcome.name}. Merge rare classes.")
    return replace(Predictor.for_new_rows(refit), coded=())


def _tables(dealt: _Dealt, fold: int, is_inside: bool) -> list[Table]:
    rows = ((batch, np.flatnonzero((codes == fold) == is_inside)) for batch, codes in dealt)
    return [batch.table.take(some) for batch, some in rows if len(some)]


def _portion(model: Model, predictor: Predictor, table: Table) -> Portion:
    return portion_of(table, predictor.rows(table, True), predictor, model.outcome, model.roles)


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


def _warn_of_folds(model: Model, dealt: _Dealt, folds: int | str) -> None:
    roles, has_copies = model.roles, model.tally.nobs >= 2 * model.sample.rows
    if isinstance(folds, str) and len(roles.cluster) == 1:
        units = np.concatenate([unit_keys(batch.table, roles) for batch, _ in dealt])
        spans = pd.Series(np.concatenate([codes for _, codes in dealt])).groupby(units).nunique()
        if count := int((spans > 1).sum()):
            warn(
                f"{count:,} clusters of {roles.cluster[0]} lie in more than one fold of {folds}, "
                "so the measures may be too optimistic for new clusters."
            )
    elif not (isinstance(folds, str) or roles.cluster) and has_copies:
        warn(
            f"Everyone that a row stands for goes into the same fold, so if {roles.freq_weights} "
            "counts different people, the measures are too pessimistic. Give each person a row, "
            "or use optimism()."
        )
