"""A number's curve: Wald tests that it is nil or straight, its knots, and the range to draw."""

import contextlib
from collections.abc import Sequence

import numpy as np

from lrstats.effects.chosen_values import design_rows, part_with, table_of
from lrstats.effects.variables import Variable, quartiles, variable, variable_design, variables
from lrstats.errors import LrstatsError
from lrstats.formula.design import Design
from lrstats.formula.factors import Factor
from lrstats.formula.tree import Call, Constant, Ref
from lrstats.inference.distributions import Test
from lrstats.inference.estimability import testable
from lrstats.inference.wald import check_testable, pooled_test
from lrstats.model import Model

_FAR_OUT = 3  # Tukey's outer fences, in interquartile ranges
_NOISE = 1e-11


def nonlinearity_test(models: Sequence[Model], name: str) -> Test:
    model = models[0]
    varied = variable(model, name)
    if varied.kind == "factor":
        raise LrstatsError(f"{name} is a factor, so it has no curve to test. Use anova().")
    bends = _bends(model, model, part_with(model, varied.name), varied.name)
    if bends is None:
        raise LrstatsError(
            f"The curve in {name} is straight only if it is flat, so this would test for any "
            f"effect, and not for a bend. Add {name} itself as a term, or fit rcs({name}, 4)."
        )
    if not len(bends):
        raise LrstatsError(
            f"{name} enters the model as a straight line only. To test that, fit a curve such as "
            f"rcs({name}, 4)."
        )
    rows = [each.parameters.in_every_equation(bends) for each in models]
    check_testable(model, rows[0])
    return pooled_test(models, rows)


def curve_p_values(models: Sequence[Model], source: Model, name: str) -> dict[str, list[float]]:
    """For each equation of a fit or of pooled fits, in a variable of `source`."""
    first, found = models[0], {}
    part = part_with(first, name, source)
    tests = {"the overall effect": testable(first, part.terms)}
    is_number = variable(source, name).kind == "number"
    if is_number and (bends := _bends(first, source, part, name)) is not None:
        tests["non-linearity"] = bends
    for test, weights in tests.items():
        if len(weights):
            equations = zip(*(m.parameters.by_equation(weights) for m in models), strict=True)
            found[test] = [pooled_test(models, rows).p_value for rows in equations]
    return found


def _bends(model: Model, source: Model, design: Design, name: str) -> np.ndarray | None:
    """Weights on the design's columns that are all zero just if the effect is straight.

    A line has no gap between its midpoint and the mean of its ends. Those gaps, at arbitrary
    values of all the variables, span the weights. None if no sloping line is among the curves that
    the terms can take, as with sqrt(x): a truly straight effect would then pass for a bent one.
    """
    known, rng = variables(source), np.random.default_rng(0)
    count = 200 + 20 * sum(len(term.columns) for term in design.terms)

    def draw(other: str) -> np.ndarray:
        each = known[other]
        if each.kind == "factor":
            return np.array(each.levels, object)[rng.integers(len(each.levels), size=count)]
        marks = [each.low, *quartiles(source, other), each.high]
        return np.asarray(np.interp(rng.uniform(0, 4, count), range(5), marks))

    others = {other: draw(other) for other in design.inputs}
    left, right = draw(name), draw(name)
    a, middle, b = (
        design_rows(design, table_of(known, others | {name: x}, count), {})[0]
        for x in (left, (left + right) / 2, right)
    )
    usable = np.isfinite(a + middle + b).all(axis=1)
    sizes = np.linalg.norm(middle[usable], axis=0)
    gaps, rises = (
        each[usable] / np.where(sizes > 0, sizes, 1) for each in (a - 2 * middle + b, b - a)
    )
    bent = np.intersect1d(np.flatnonzero(np.linalg.norm(gaps, axis=0) > _NOISE), model.basis.kept)
    if not len(bent):
        return np.zeros((0, design.width))
    _, strengths, directions = np.linalg.svd(gaps[:, bent], full_matrices=False)
    constraints = np.zeros((np.count_nonzero(strengths > _NOISE), design.width))
    lines = (
        rises[:, np.setdiff1d(model.basis.kept, bent)],
        rises[:, bent] @ directions[len(constraints) :].T,
    )
    if np.linalg.norm(np.hstack(lines)) <= _NOISE:
        return None
    is_whole = len(constraints) == len(bent)
    constraints[:, bent] = (
        np.eye(len(bent)) if is_whole else directions[: len(constraints)] * sizes[bent]
    )
    return constraints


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
