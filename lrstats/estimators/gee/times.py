"""The column of time=, as the working correlations need it."""

from dataclasses import dataclass

import numpy as np

from lrstats import limits
from lrstats.data.columns import Column, Labels, Level
from lrstats.data.labels import as_labels, level_counts, places
from lrstats.data.series import as_level, to_series
from lrstats.engine.parts import Parts
from lrstats.errors import DataError
from lrstats.estimators.gee.structures import Autoregressive, CorrelationStructure, Unstructured
from lrstats.sample.batch import Batch
from lrstats.sample.screening import Seen


@dataclass(frozen=True)
class Clock:
    """Gives each row's time: a number, or its place among `levels` if there are any."""

    name: str
    levels: tuple[Level, ...] = ()

    @classmethod
    def of(cls, batches: Parts[Batch], name: str, structure: type[CorrelationStructure]) -> "Clock":
        if structure is not Unstructured:
            return cls(name)

        def seen(batch: Batch) -> Seen:
            labels = as_labels(batch.table.columns[name])
            _check_count(name, int(np.count_nonzero(level_counts(labels))))
            return Seen.of(name, labels)

        def both(left: Seen, right: Seen) -> Seen:
            _check_count(name, len(left.totals | right.totals))
            return left + right

        return cls(name, batches.reduce(seen, both).levels)

    def __call__(self, batch: Batch) -> np.ndarray:
        column = batch.table.columns[self.name]
        if not self.levels:
            return _as_numbers(column, self.name)
        labels = as_labels(column)
        return labels.spread(places(labels.levels, self.levels), -1, np.int64)

    def check(self, batch: Batch, cluster: str, structure: CorrelationStructure) -> None:
        runs, order = structure.runs, structure.order
        if isinstance(structure, Autoregressive) and runs.sizes.max() > limits.AR1_ROWS:
            raise DataError(
                f'A cluster has {runs.sizes.max():,} rows, and the limit for correlation="ar1" is '
                f'{limits.AR1_ROWS:,}. Use "exchangeable", which has none.'
            )
        is_repeat = (np.diff(structure.times[order]) == 0) & (np.diff(runs.codes) == 0)
        if is_repeat.any():
            row = batch.table.take(order[:-1][is_repeat][:1]).columns
            who, when = (_spelt(row[name]) for name in (cluster, self.name))
            raise DataError(
                f"time={self.name!r} repeats within a cluster: {cluster} {who} has {when} more "
                "than once. Check for repeated rows and for labels that two clusters share, or use "
                'correlation="exchangeable" without time=.'
            )


def _as_numbers(column: Column, name: str) -> np.ndarray:
    if isinstance(column, Labels):
        column.refuse_if_doubted()
        numbers = column.numbers or column.levels
        if any(isinstance(each, str) for each in numbers):
            raise DataError(
                f'correlation="ar1" needs the gaps between times, and time={name!r} holds text. '
                'Give the times as numbers or dates, or use "unstructured".'
            )
        return column.spread(numbers, np.nan, float)
    if not np.isfinite(column.values).all():
        raise DataError(f"time={name!r} has an infinite value. Correct or drop such rows.")
    return column.floats()


def _check_count(name: str, count: int) -> None:
    if count > limits.UNSTRUCTURED_TIMES:
        raise DataError(
            f"time={name!r} has more than the limit of {limits.UNSTRUCTURED_TIMES} different "
            'values for correlation="unstructured". Number the visits, or use "ar1" or '
            '"exchangeable".'
        )


def _spelt(one_row: Column) -> str:
    return str(as_level(to_series(one_row)[0])).removesuffix(".0")
