"""Each term's part of the linear predictor, centred at its mean in the fitted rows as R does."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.data.files import FileOptions
from lrstats.effects.prediction import Prediction, predict
from lrstats.effects.predictor import DesignRows, Predictor
from lrstats.errors import LrstatsError
from lrstats.estimators.basis import Basis
from lrstats.estimators.likelihood.culprits import remedy
from lrstats.model import Model
from lrstats.numerics.chunks import row_chunks
from lrstats.numerics.linalg import LinearMap, linear_map
from lrstats.sample.batch import Batch
from lrstats.sample.weights import RowWeights

_WHAT = 'predict(scale="terms")'


@dataclass(frozen=True, eq=False, kw_only=True)
class _TermPrediction(Prediction):
    """Its predictor leaves rows in the design's own columns."""

    parts: LinearMap  # from those columns
    centres: np.ndarray
    columns: pd.Index

    def for_new_rows(self, model: Model) -> "_TermPrediction":
        identity = Basis.identity(model.design.width)
        return replace(self, predictor=replace(Predictor.for_new_rows(model), basis=identity))

    def of_batch(self, batch: Batch) -> np.ndarray:
        return self.of_table(batch.table)[0]

    def of_rows(self, rows: DesignRows) -> np.ndarray:
        x, found = rows.x, np.empty((len(self.centres), rows.x.rows))
        for some in row_chunks(x.rows, x.width):
            found[:, some] = self.parts @ x.take(some).toarray() - self.centres[:, None]
        return found if rows.undetermined is None else np.where(rows.undetermined, np.nan, found)

    def frame(self, values: np.ndarray, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values.T, index, self.columns, copy=False)


def term_parts(model: Model, new: Any, interval: bool, unseen: str, files: FileOptions) -> Any:
    require_parts(model, _WHAT)
    if model.family.unequal_terms:
        raise LrstatsError(
            f"{_WHAT} gives one column for each term, but with unequal= a term has a value at "
            'each cutpoint. Use scale="link".'
        )
    if interval:
        raise LrstatsError(f"{_WHAT} has no intervals. For a variable's, use odds_ratios_for().")
    if not model.has("rows") and "term centres" not in model.remembered:
        raise LrstatsError(
            f"{_WHAT} needs the terms' means, which this saved model lacks. Fit and save it again."
        )
    columns: pd.Index = pd.Index([term.name for term in model.design.effects])
    if model.family.has_effects_by_class:
        columns = pd.MultiIndex.from_product([model.family.equation_names(), columns])
    link = Prediction.of(model, "link", False, 0.05, unseen)
    kind = _TermPrediction(
        **vars(link), parts=_parts(model), centres=term_centres(model), columns=columns
    )
    return predict(model, kind.for_new_rows(model), new, files)


def require_parts(model: Model, what: str) -> None:
    model.require(what, "predictions", "residuals")
    if model.estimate.limit:
        raise LrstatsError(
            f"{what} needs finite coefficients, and the fit is separated. "
            + remedy(model.family, model.roles)
        )


def term_centres(model: Model) -> np.ndarray:
    """A row counts as its frequency weight says. Without an intercept, nothing is centred."""
    design, roles = model.design, model.roles

    def sums(table: Table) -> np.ndarray:
        counts = RowWeights.of(table, roles).counts
        x = design.matrix(design.values(table), len(table))
        return x.tdot(np.ones(len(table)) if counts is None else counts)

    def compute() -> np.ndarray:
        if not design.has_intercept:
            return np.zeros(_parts(model).shape[0])
        return np.asarray(_parts(model) @ model.sample.tables.reduce(sums)) / model.tally.nobs

    return np.atleast_1d(model.remember("term centres", compute))


def _parts(model: Model) -> LinearMap:
    """A row for each term; with several equations, for each of those and each term."""
    design, parameters, terms = model.design, model.parameters, model.design.effects
    term_of = np.zeros(design.width, np.intp)
    for place, term in enumerate(terms):
        term_of[term.start : term.stop] = place
    places = np.array([each[parameters.is_effect[each]] for each in parameters.slopes])
    equations = len(places)
    columns = parameters.columns[places]
    rows = term_of[columns] + len(terms) * np.arange(equations)[:, None]
    values = np.nan_to_num(model.coefficients[places])
    shape = (equations * len(terms), design.width)
    return linear_map(rows.ravel(), columns.ravel(), values.ravel(), shape)
