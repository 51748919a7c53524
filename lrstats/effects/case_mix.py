"""How a model's variables are distributed, in the fitted rows or in others."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lrstats.data.columns import Table
from lrstats.data.distribution import Distribution, weighted
from lrstats.data.labels import as_labels, level_counts, places, spelt_like
from lrstats.effects.expressions import with_columns_for
from lrstats.effects.variables import Variable, stand_ins, variables
from lrstats.engine.parts import Parts
from lrstats.formula.functions import numeric
from lrstats.model import Model
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights


class Mix(NamedTuple):
    values: np.ndarray  # a factor's share at each level, or a number's quartiles and median
    missing: float


def case_mix(model: Model, tables: Parts[Table], roles: Roles) -> dict[str, Mix]:
    """Rows count as their frequency weights say."""
    tables = tables.map(partial(with_columns_for, stand_ins(model), model.design)).cached()
    return {name: _mix(each, tables, roles) for name, each in variables(model).items()}


def _mix(variable: Variable, tables: Parts[Table], roles: Roles) -> Mix:
    def counts(table: Table) -> np.ndarray:
        found = RowWeights.of(table, roles).for_learning()
        return np.ones(len(table)) if found is None else found

    def by_level(table: Table) -> np.ndarray:
        """First the rows of no known level."""
        labels = spelt_like(as_labels(table.columns[variable.name]), variable.levels)
        found = np.array(places(labels.levels, variable.levels), np.intp) + 1
        return np.bincount(found, level_counts(labels, counts(table)), len(variable.levels) + 1)

    missing = tables.reduce(lambda table: counts(table) @ table.columns[variable.name].missing())
    if variable.kind == "factor":
        totals = tables.reduce(by_level)
        return Mix(totals[1:] / totals.sum(), missing)
    values = tables.map(
        lambda table: weighted(numeric(table.columns[variable.name]), counts(table))
    )
    return Mix(Distribution(values.cached()).quantiles([0.25, 0.5, 0.75]), missing)
