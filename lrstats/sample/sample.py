"""The `Sample`: the rows that are fitted, and what is known of them without holding them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lrstats.data.columns import Table
from lrstats.data.readers import Reader
from lrstats.engine.parts import Parts
from lrstats.formula.specification import Specification
from lrstats.sample.batch import Batch, Batcher
from lrstats.sample.grouping import Grouping
from lrstats.sample.roles import Roles
from lrstats.sample.survey import Survey


@dataclass(frozen=True)
class Tally:
    """What is known of the rows without holding them. Frequency weights count as rows."""

    nobs: int
    dropped: int
    missing: dict[str, int]  # by column
    class_totals: tuple[float, ...]  # weighted as in the likelihood
    saturated: float = 0.0  # with trials: the highest possible log-likelihood, less `constant`
    constant: float = 0.0  # with trials: the logs of the binomial coefficients
    sets: int = 0


@dataclass(frozen=True)
class Sample:
    spec: Specification
    batcher: Batcher
    reader: Reader
    tally: Tally
    rows: int
    positions: int  # the rows of the data, fitted or not
    held: frozenset[str]  # the columns of `tables`
    tables: Parts[Table]  # the complete rows
    batches: Parts[Batch]
    sums: Parts[Batch]  # the same likelihood as `batches`, perhaps in fewer rows
    is_rebuilt: bool  # whether each pass over `sums` builds matrices anew
    survey: Survey | None
    notices: tuple[str, ...]

    @property
    def roles(self) -> Roles:
        return self.batcher.roles

    def ungrouped(self) -> "Sample":
        """For a fit that takes the rows as independent, and so may thin them for its start."""
        return replace(self, batcher=replace(self.batcher, grouping=Grouping()))

    def through(self, change: Callable[[Batch], Batch]) -> "Sample":
        """With every batch changed, as by a change of basis."""
        sums = self.sums.map(change)
        sums = sums if self.is_rebuilt else sums.cached()
        batches = sums if self.sums is self.batches else self.batches.map(change)
        return replace(self, batches=batches, sums=sums)

    def tables_with(self, names: Sequence[str]) -> Parts[Table]:
        """The complete rows, with these columns of the original data too."""
        extra = [name for name in dict.fromkeys(names) if name not in self.held]
        return self.reader.widened(self.tables, extra) if extra else self.tables

    def by_row(self, function: Callable[[Batch], np.ndarray]) -> tuple[np.ndarray, pd.Index]:
        """`function` of every batch, joined along its last axis, and the rows' labels."""
        pieces = self.batches.collect(lambda batch: (function(batch), batch.table.index))
        return joined(pieces, self.reader)

    def row_labels(self) -> pd.Index:
        return self.by_row(lambda batch: batch.y)[1]


def joined(
    pieces: Sequence[tuple[np.ndarray, pd.Index]], reader: Reader
) -> tuple[np.ndarray, pd.Index]:
    values, indexes = zip(*pieces, strict=True)
    order, index = reader.labelled(indexes[0].append(list(indexes[1:])))
    return np.concatenate(values, axis=-1)[..., order], index
