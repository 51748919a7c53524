"""How many rows of each class there are, in all and at each level: the n and events of a paper."""

from collections.abc import Callable

import numpy as np

from lrstats.data.columns import Table
from lrstats.effects.variables import variable_design, variable_tables, variables
from lrstats.model import Model
from lrstats.sample.outcome import Outcome
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights

TOTAL = ""


def class_counts(model: Model) -> dict[str, np.ndarray]:
    """(levels, classes) for each factor of the design and each plain 0/1 column, and for TOTAL.

    Frequency weights and trials count; sampling weights do not. Shares are all in the first class.
    """
    design, outcome, roles = variable_design(model), model.outcome, model.roles

    def compute() -> dict[str, np.ndarray]:
        known = variables(model)
        sizes = {
            name: len(factor.levels) if factor.levels else 2
            for name, factor in design.factors.items()
            if factor.levels
            or (factor.is_plain_number and known[factor.variables[0]].kind == "factor")
        }

        def count(table: Table) -> dict[str, np.ndarray]:
            values, counted = design.values(table), by_class(outcome, roles, table)
            found = {
                name: counted(values[name].astype(np.intp), size) for name, size in sizes.items()
            }
            return found | {TOTAL: counted(np.zeros(len(table), np.intp), 1)}

        return variable_tables(model).reduce(count)

    return {
        name: np.array(each, np.int64) for name, each in model.remember("counts", compute).items()
    }


def by_class(
    outcome: Outcome, roles: Roles, table: Table
) -> Callable[[np.ndarray, int], np.ndarray]:
    """What counts these rows by class, given each row's group and the number of groups."""
    (y, trials), copies = outcome.encode(table), RowWeights.of(table, roles).counts
    copies, classes = np.ones(len(table)) if copies is None else copies, len(outcome.classes)
    y = 0 * y if outcome.response.is_share else y

    def counted(codes: np.ndarray, size: int) -> np.ndarray:
        if trials is None:
            return np.bincount(codes * classes + y, copies, size * classes).reshape(size, classes)
        return np.transpose([np.bincount(codes, copies * n, size) for n in (trials - y, y)])

    return counted
