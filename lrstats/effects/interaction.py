"""How two variables of two levels each act together, on the scales of odds and of risk."""

import numpy as np
import pandas as pd

from lrstats.data.columns import Level
from lrstats.effects.chosen_values import design_rows, part_of, table_of, usual_contrast
from lrstats.effects.comparisons import Models, linear
from lrstats.effects.margins import means_by_fit
from lrstats.effects.mean_errors import Estimands
from lrstats.effects.scenarios import Scenario
from lrstats.effects.subjects import subject_named
from lrstats.effects.variables import variable_design, variables
from lrstats.errors import LrstatsError, listed
from lrstats.inference.pooling import interval_columns
from lrstats.model import Model

_RATIOS = ["a", "b", "both", "multiplicative"]
Settings = dict[str, list[Level]]  # each variable in the cells: neither, a, b and both


def interaction(models: Models, a: str, b: str, alpha: float) -> pd.DataFrame:
    first = models[0]
    first.require("interaction()", "odds", "errors")
    if not first.family.has_one_prediction:
        raise LrstatsError("interaction() needs an outcome of two classes. Use odds_ratios_for().")
    (a, off_a, on_a), (b, off_b, on_b) = _two_levels(first, a), _two_levels(first, b)
    settings = {a: [off_a, on_a, off_a, on_a], b: [off_b, off_b, on_b, on_b]}
    _check_interacting(first, a, b)
    found, changes = zip(*(_of_odds(model, first, settings) for model in models), strict=True)
    (rows,) = first.parameters.by_equation(np.nan_to_num(changes[0]))
    values, errors = np.stack(found, axis=1)
    names = [*_RATIOS, "reri", "attributable_proportion"]
    table = pd.DataFrame(interval_columns(models, values, errors, alpha, rows), names)
    if first.has("probabilities") and first.has("mean risks") and first.has("rows"):
        cells = zip(settings[a], settings[b], strict=True)
        scenarios = [Scenario(a, x, also=((b, z),)) for x, z in cells]
        difference = Estimands(np.arange(4)[None], (1, -1, -1, 1))
        values, errors = means_by_fit(models, scenarios, difference, None, {})[None]
        risks = interval_columns(models, values[..., 0], errors[..., 0], alpha)
        table = pd.concat([table, pd.DataFrame(risks, ["risk_difference"])])
    table = table[["estimate", "lower", "upper"]].copy()
    table.loc[_RATIOS] = np.exp(table.loc[_RATIOS])
    return table


def _two_levels(model: Model, name: str) -> tuple[str, Level, Level]:
    """The variable, its reference and its other value; for a threshold, one on each side."""
    subject = subject_named(model, name)
    each = variables(model)[subject.columns[0]]
    is_threshold = each.kind == "steps" and len(subject.points) == 2
    if len(subject.columns) == 1 and len(each.levels) == 2:
        return each.name, each.levels[0], each.levels[1]
    if len(subject.columns) == 1 and is_threshold and subject.factor:
        (high,), low = usual_contrast(model, each.name)
        table = table_of(variables(model), {each.name: [low, high]}, 2)
        design = variable_design(model)
        alone = [term for term in design.effects if term.factors == (subject.factor.name,)]
        codes = design.only(alone).values(table).get(subject.factor.name, [0, 0])
        if codes[0] != codes[1]:
            is_rising = codes[0] == subject.reference.value
            return (each.name, low, high) if is_rising else (each.name, high, low)
    raise LrstatsError(
        f"interaction() takes variables of two levels, and {subject.name} is not one. Make a "
        "column of two groups, or use odds_ratios_for() with by=."
    )


def _check_interacting(model: Model, a: str, b: str) -> None:
    part = part_of(variable_design(model), a, b)
    if a == b or not any({a, b} <= set(part.variables_of(term)) for term in part.terms):
        raise LrstatsError(f"The model has no interaction of {a} with {b}. Add it to the formula.")
    others = set(part.variables) - {a, b}
    if others or {a, b} & set(model.design.offset_inputs):
        raise LrstatsError(
            f"The effects of {a} and {b} depend on {listed(sorted(others)) or 'the offset'} too. "
            "Leave that out of the formula, or use odds_ratios_for() with at=."
        )


def _of_odds(model: Model, source: Model, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Estimates and errors: the logs of the four ratios, then the excess and its share.

    And each one's gradient, as a change in the design's row.
    """
    part = part_of(variable_design(model, source), *settings)
    x = design_rows(part, table_of(variables(source), settings, 4), {})[0]
    changes = x[1:] - x[0]
    logs = linear(model, part.terms, changes, np.zeros(3))[0, 0]
    a, b, both = np.exp(logs)
    excess = both - a - b + 1
    gradients = [*np.eye(3), [-1, -1, 1], [-a, -b, both], np.array([-a, -b, a + b - 1]) / both]
    changes = np.array(gradients) @ changes
    (values,), (errors,) = linear(model, part.terms, changes, np.zeros(6))
    values[4:] = excess, excess / both
    if not np.isfinite(logs).all():
        errors[4:] = np.nan
    return np.array([values, errors]), changes
