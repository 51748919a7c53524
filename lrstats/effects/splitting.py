"""A column of the data that splits the fitted rows into a few groups."""

from typing import Any

from lrstats import limits
from lrstats.data.columns import Level
from lrstats.data.labels import as_labels
from lrstats.effects.variables import variable_tables, variables
from lrstats.errors import DataError, LrstatsError, suggestion
from lrstats.model import Model
from lrstats.sample.screening import Seen


def check_column(model: Model, by: Any) -> None:
    names = model.sample.reader.names
    if not isinstance(by, str) or by not in [*names, *variables(model)]:
        raise LrstatsError(f"by={by!r} is not a column of the data. {suggestion(by, names)}")


def levels_of(model: Model, by: str) -> tuple[Level, ...]:
    """Those that the fitted rows have, in order."""
    check_column(model, by)
    tables = variable_tables(model, [] if by in variables(model) else [by])
    levels = tables.reduce(lambda table: Seen.of(by, as_labels(table.columns[by]))).levels
    if not 2 <= len(levels) <= limits.TABULATED_GROUPS:
        raise DataError(
            f"by={by!r} must split the fitted rows into 2 to {limits.TABULATED_GROUPS} groups, "
            f"and gives {len(levels):,}. Choose another column, or make one of a few groups."
        )
    return levels
