"""The Wald test that a variable's effect is a straight line, whatever basis bends it."""

import numpy as np

from lrstats.effects.chosen_values import design_rows, part_with
from lrstats.effects.variables import quartiles, variable
from lrstats.errors import LrstatsError
from lrstats.fitting.model import Model
from lrstats.inference.distributions import Test
from lrstats.inference.wald import joint_test

_NOISE = 1e-11


def nonlinearity_test(model: Model, name: str) -> Test:
    """A line has no gap between its midpoint and the mean of its ends.

    Those gaps, at arbitrary values of all the variables, span the constraints to test.
    """
    if variable(model, name).kind == "factor":
        raise LrstatsError(f"{name} is a factor, so it has no curve to test. Use anova().")
    design, rng = part_with(model, name), np.random.default_rng(0)
    count = 200 + 20 * sum(len(term.columns) for term in design.terms)

    def draw(other: str) -> np.ndarray:
        each = variable(model, other)
        if each.kind == "factor":
            return np.array(each.levels, object)[rng.integers(len(each.levels), size=count)]
        marks = [each.low, *quartiles(model, other), each.high]
        return np.asarray(np.interp(rng.uniform(0, 4, count), range(5), marks))

    others = {other: draw(other) for other in design.inputs}
    left, right = draw(name), draw(name)
    a, middle, b = (
        design_rows(model, design, others | {name: x})[0] for x in (left, (left + right) / 2, right)
    )
    usable = np.isfinite(a + middle + b).all(axis=1)
    sizes = np.linalg.norm(middle[usable], axis=0)
    gaps = (a - 2 * middle + b)[usable] / np.where(sizes > 0, sizes, 1)
    bent = np.intersect1d(np.flatnonzero(np.linalg.norm(gaps, axis=0) > _NOISE), model.basis.kept)
    if not len(bent):
        raise LrstatsError(
            f"{name} enters the model as a straight line only. To test that, fit a curve such as "
            f"rcs({name}, 4)."
        )
    _, strengths, directions = np.linalg.svd(gaps[:, bent], full_matrices=False)
    constraints = np.zeros((np.count_nonzero(strengths > _NOISE), design.width))
    is_whole = len(constraints) == len(bent)
    constraints[:, bent] = (
        np.eye(len(bent)) if is_whole else directions[: len(constraints)] * sizes[bent]
    )
    return joint_test(model, np.vstack(list(model.parameters.by_equation(constraints))))
