"""What the weight and subpopulation keywords say about each row."""

from typing import Any, NamedTuple

import numpy as np

from lrstats.data.columns import Column, Table
from lrstats.data.labels import as_labels, level_counts
from lrstats.errors import DataError
from lrstats.formula.functions import numeric
from lrstats.sample.outcome import truths_of
from lrstats.sample.roles import Roles


class RowWeights(NamedTuple):
    counts: np.ndarray | None  # how many rows each stands for
    sampling: np.ndarray | None
    inside: np.ndarray | None  # 1 in the subpopulation, 0 outside it, NaN if that is missing

    @classmethod
    def of(cls, table: Table, roles: Roles) -> "RowWeights":
        counts, sampling, inside = roles.freq_weights, roles.sampling_weights, roles.subpop
        return cls(
            _weights(table.columns[counts], counts, whole=True) if counts else None,
            _weights(table.columns[sampling], sampling, whole=False) if sampling else None,
            _membership(table.columns[inside], inside) if inside else None,
        )

    @property
    def total(self) -> np.ndarray | None:
        """Each row's weight in the likelihood."""
        if self.counts is None or self.sampling is None:
            return self.sampling if self.counts is None else self.counts
        return np.asarray(self.counts * self.sampling)

    def wanted(self) -> np.ndarray | None:
        """The rows that no keyword leaves out on purpose."""
        given = [values != 0 for values in self if values is not None]
        return np.logical_and.reduce(given) if given else None

    def for_learning(self) -> np.ndarray | None:
        """How often each row counts for knots and scales. As in R, sampling weights do not."""
        given = [values for values in (self.counts, self.inside) if values is not None]
        return np.nan_to_num(np.prod(given, axis=0)) if given else None

    def take(self, rows: Any) -> "RowWeights":
        return RowWeights(*(None if values is None else values[rows] for values in self))


def _weights(column: Column, name: str, whole: bool) -> np.ndarray:
    try:
        values: np.ndarray = numeric(column)
    except TypeError as error:
        raise DataError(f"Column {name!r} cannot be a weight: {error}.") from None
    if (wrong := (values < 0) | np.isinf(values)).any():
        raise DataError(
            f"Column {name!r} has the weight {values[wrong][0]:g}. Weights must be finite and not "
            "negative; correct or drop those rows."
        )
    if whole and (wrong := np.floor(values) < values).any():
        raise DataError(
            f"freq_weights= counts rows, but column {name!r} has {values[wrong][0]:g}. For weights "
            "that are not whole numbers, use sampling_weights=."
        )
    return values


def _membership(column: Column, name: str) -> np.ndarray:
    labels = as_labels(column)
    labels.refuse_if_doubted()
    truths = truths_of(labels)
    for level, truth, count in zip(labels.levels, truths, level_counts(labels), strict=True):
        if count and (truth is None or level == -1):
            raise DataError(
                f"subpop= needs a column of True and False, but {name!r} has {level!r}. Add a "
                "column that is True for the rows to fit."
            )
    return labels.spread([bool(truth) for truth in truths], np.nan, float)
