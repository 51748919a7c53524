"""Predictions and classes, for the fitted rows or for new ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np
import pandas as pd

from lrstats.data.columns import Level, Table
from lrstats.data.files import FileOptions
from lrstats.data.opening import is_dask_frame, open_reader
from lrstats.data.readers import Reader
from lrstats.effects.predictor import DesignRows, Predictor, warn_of_doubts
from lrstats.errors import LrstatsError, check_choice
from lrstats.families.base import with_ends
from lrstats.inference.arguments import check_threshold
from lrstats.inference.distributions import critical
from lrstats.literals import PredictionScale, Unseen
from lrstats.model import Model
from lrstats.needs import Need
from lrstats.sample.batch import Batch
from lrstats.sample.sample import joined
from lrstats.variance.base import Uncertainty

_INTERVAL = ["estimate", "lower", "upper"]
Presenter = Callable[[np.ndarray, pd.Index], Any]  # from (columns, rows) to what the user gets


@dataclass(frozen=True, eq=False)
class Prediction:
    """One kind of prediction, as a function of rows."""

    predictor: Predictor
    scale: str
    uncertainty: Uncertainty | None  # if intervals are wanted
    multiplier: float
    unseen_is_missing: bool

    @classmethod
    def of(
        cls,
        model: Model,
        scale: str,
        interval: bool,
        alpha: float,
        unseen: str,
        need: Need = "predictions",
    ) -> "Prediction":
        check_choice("scale", scale, get_args(PredictionScale))
        if not isinstance(interval, np.bool_):
            check_choice("interval", interval, (False, True))
        check_choice("unseen", unseen, get_args(Unseen))
        model.require("This prediction", need)
        if scale != "link":
            model.require("This prediction", "probabilities" if scale == "probability" else "odds")
        if interval:
            model.require("A prediction interval", "errors")
        multiplier = float(critical(alpha, model.least_df))
        uncertainty = model.uncertainty if interval else None
        return cls(Predictor.of(model), scale, uncertainty, multiplier, unseen == "missing")

    def for_new_rows(self, model: Model) -> Self:
        return replace(self, predictor=Predictor.for_new_rows(model))

    def of_table(self, table: Table) -> tuple[np.ndarray, tuple[tuple[str, int], ...]]:
        """(columns, rows), NaN where a value is missing; and the doubts about the rows."""
        rows = self.predictor.rows(table, self.unseen_is_missing)
        values = self.of_complete(rows, table)
        if rows.kept is not None:
            values, known = np.full((len(values), len(table)), np.nan), values
            values[:, rows.kept] = known
        return values, rows.doubts

    @property
    def identifiers(self) -> list[str]:
        """The columns that name groups."""
        return []

    def of_batch(self, batch: Batch) -> np.ndarray:
        return self.of_rows(DesignRows(batch.x, batch.offset))

    def of_complete(self, rows: DesignRows, table: Table) -> np.ndarray:
        """`table` has the incomplete rows too."""
        return self.of_rows(rows)

    def of_rows(self, rows: DesignRows) -> np.ndarray:
        family = self.predictor.family
        if self.scale != "probability":
            eta = self.predictor.eta(rows)
            if self.uncertainty is None:
                return eta
            halves = [self._half_widths(each.quadratic) for each in family.equations(rows.x)]
            return with_ends(eta, np.array(halves))
        state = self.predictor.state(rows)
        if self.uncertainty is None:
            return family.predictions(state)
        return family.intervals(rows.x, state, self._half_widths)

    @property
    def inputs(self) -> list[str]:
        return self.predictor.design.inputs

    @property
    def has_one(self) -> bool:
        return self.predictor.family.has_one_prediction

    @property
    def names(self) -> list[Level]:
        """Of what is predicted: the classes, or the model's log-odds."""
        family = self.predictor.family
        is_probability = self.scale == "probability"
        return list(family.classes) if is_probability else family.equation_names()

    def frame(self, values: np.ndarray, index: pd.Index) -> pd.Series | pd.DataFrame:
        if self.uncertainty is not None:
            names = (
                _INTERVAL if self.has_one else pd.MultiIndex.from_product([self.names, _INTERVAL])
            )
            return pd.DataFrame(values.T, index, names, copy=False)
        if self.has_one:
            return pd.Series(values[0], index, name=self.scale, copy=False)
        return pd.DataFrame(values.T, index, self.names, copy=False)

    def _half_widths(self, variances: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        assert self.uncertainty is not None
        return self.multiplier * self.uncertainty.errors(variances)


def predict(
    model: Model,
    prediction: Prediction,
    new: Any,
    files: FileOptions,
    present: Presenter | None = None,
) -> Any:
    present = present or prediction.frame
    if new is None:
        model.require("Predicting without new=", "rows")
        return present(*model.sample.by_row(prediction.of_batch))
    reader = open_reader(new, prediction.inputs, files, prediction.identifiers)
    return predict_rows(prediction.for_new_rows(model), reader, is_dask_frame(new), present)


def predict_rows(prediction: Prediction, reader: Reader, is_lazy: bool, present: Presenter) -> Any:
    inputs = prediction.inputs
    if is_lazy:
        partitioned: Any = reader  # naming its class would import Dask

        def of_partition(table: Table) -> Any:
            values, doubts = prediction.of_table(table)
            warn_of_doubts(doubts)
            return present(values, table.index)

        return partitioned.lazily(inputs, of_partition)
    pieces = reader.tables(inputs).collect(lambda table: (*prediction.of_table(table), table.index))
    warn_of_doubts(doubt for _, doubts, _ in pieces for doubt in doubts)
    return present(*joined([(values, index) for values, _, index in pieces], reader))


def classify(model: Model, new: Any, threshold: float, unseen: str, files: FileOptions) -> Any:
    """The event where its probability exceeds `threshold`; of more classes, the likeliest."""
    classes = model.outcome.classes
    check_threshold(threshold)
    if len(classes) > 2 and threshold != 0.5:
        raise LrstatsError(
            "With more than two classes the likeliest is chosen. Leave out threshold=."
        )
    model.require("classify()", "classes")
    name = model.outcome.name

    def labels(p: np.ndarray, index: pd.Index) -> pd.Series:
        codes = (p[-1] > threshold).astype(np.intp) if len(classes) == 2 else p.argmax(axis=0)
        chosen = pd.Series(pd.Index(classes).take(codes), index, name=name)
        missing = np.isnan(p).any(axis=0)
        return chosen.convert_dtypes().mask(missing) if missing.any() else chosen

    return predict(
        model, Prediction.of(model, "probability", False, 0.05, unseen), new, files, labels
    )
