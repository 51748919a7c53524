"""Where a variable's curve bends, and the part of its range that is worth drawing."""

import contextlib

from lrstats.effects.variables import Variable, quartiles, variable_design
from lrstats.errors import LrstatsError
from lrstats.formula.factors import Factor
from lrstats.formula.tree import Call, Constant, Ref
from lrstats.model import Model

_FAR_OUT = 3  # Tukey's outer fences, in interquartile ranges


def knots_of(factor: Factor) -> list[float]:
    """Those of a spline of a column itself, which are on that column's scale."""
    match factor.expression:
        case Call(args=[Ref()], kwargs={"knots": Constant(value=knots)}, own=False):
            return sorted(set(map(float, knots)))
    return []


def inner_knots(model: Model, each: Variable) -> list[float]:
    """Without boundary knots at the extremes, which say nothing of where the rows are."""
    factors = variable_design(model).factors_with(each.name)
    return sorted({k for factor in factors for k in knots_of(factor) if each.low < k < each.high})


def usual_range(model: Model, each: Variable) -> tuple[float, float]:
    """A few far values would squeeze the rest of the curve into a corner."""
    with contextlib.suppress(LrstatsError):  # a loaded model may lack the quartiles of a line
        lower, _, upper = quartiles(model, each.name)
        if each.kind == "number" and (reach := _FAR_OUT * (upper - lower)):
            marks = [lower - reach, upper + reach, *inner_knots(model, each)]
            return max(each.low, min(marks)), min(each.high, max(marks))
    return each.low, each.high
