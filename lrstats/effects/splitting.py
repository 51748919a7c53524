"""A column of the data that splits the fitted rows into a few groups."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lrstats import limits
from lrstats.data.columns import Level, Table
from lrstats.data.labels import as_labels, level_counts
from lrstats.effects.variables import variable_tables, variables
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, LrstatsError, suggestion
from lrstats.model import Model
from lrstats.sample.screening import Seen


def tables_by(model: Model, by: Any) -> Parts[Table]:
    """The fitted rows' variables, and the column `by` unless that is None."""
    if by is None:
        return variable_tables(model)
    names, known = model.sample.reader.names, variables(model)
    if not isinstance(by, str) or by not in [*names, *known]:
        raise LrstatsError(f"by={by!r} is not a column of the data. {suggestion(by, names)}")
    return variable_tables(model, [] if by in known else [by])


def rows_by_group(
    table: Table, by: str | None
) -> Iterator[tuple[Level | None, slice | np.ndarray]]:
    if by is None:
        yield None, slice(None)
        return
    labels = as_labels(table.columns[by])
    present = np.flatnonzero(level_counts(labels))
    if len(present) > limits.SUBGROUPS:
        raise DataError(
            f"by={by!r} has more than the limit of {limits.SUBGROUPS:,} values. Group them first."
        )
    for code in present:
        yield labels.levels[code], np.flatnonzero(labels.codes == code)


def levels_of(model: Model, by: str) -> tuple[Level, ...]:
    """Those that the fitted rows have, in order."""
    tables = tables_by(model, by)
    levels = tables.reduce(lambda table: Seen.of(by, as_labels(table.columns[by]))).levels
    if not 2 <= len(levels) <= limits.TABULATED_GROUPS:
        raise DataError(
            f"by={by!r} must split the fitted rows into 2 to {limits.TABULATED_GROUPS} groups, "
            f"and gives {len(levels):,}. Choose another column, or make one of a few groups."
        )
    return levels
