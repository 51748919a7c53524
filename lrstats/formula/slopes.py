"""The derivative of an expression with respect to one column."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lrstats.data.columns import Numbers, Table
from lrstats.formula.functions import numeric
from lrstats.formula.interpreter import OwnFunctions, evaluate
from lrstats.formula.tree import Call, Constant, Node, Ref, columns_of

STEP = 1e-6  # of a variable's range, where a slope must be taken by differences

# For each function, its partial derivative in each argument, given the arguments' values.
_PARTIALS: dict[str, tuple[Callable[..., Any], ...]] = {
    "I": (lambda a: 1.0,),
    "negative": (lambda a: -1.0,),
    "+": (lambda a, b: 1.0, lambda a, b: 1.0),
    "-": (lambda a, b: 1.0, lambda a, b: -1.0),
    "*": (lambda a, b: b, lambda a, b: a),
    "/": (lambda a, b: 1 / b, lambda a, b: -a / b**2),
    "**": (lambda a, b: b * a ** (b - 1), lambda a, b: a**b * np.log(a)),
    "exp": (np.exp,),
    "sqrt": (lambda a: 0.5 / np.sqrt(a),),
    "log": (lambda a: 1 / a,),
    "log2": (lambda a: 1 / (a * np.log(2)),),
    "log10": (lambda a: 1 / (a * np.log(10)),),
    "log1p": (lambda a: 1 / (1 + a),),
}


def slope(
    name: str, node: Node, variable: str, step: float, table: Table, own: OwnFunctions
) -> np.ndarray:
    """Exact for arithmetic. Splines and other functions take a central difference of `step`."""

    def value(part: Node, rows: Table = table) -> Any:
        return numeric(
            part.value if isinstance(part, Constant) else evaluate(name, part, rows, own)
        )

    def derivative(part: Node) -> Any:
        if isinstance(part, Ref):
            return np.ones(len(table))
        assert isinstance(part, Call)
        partials = _PARTIALS.get(part.function.removeprefix("np."), ())
        if part.own or part.kwargs or len(partials) != len(part.args):
            here = value(Ref(variable))
            up, down = here + step, here - step
            above, below = (
                value(part, Table(table.columns | {variable: Numbers(moved)}, table.index))
                for moved in (up, down)
            )
            return (above - below) / (up - down)
        values = list(map(value, part.args))
        return sum(
            partial(*values) * derivative(argument)
            for partial, argument in zip(partials, part.args, strict=True)
            if variable in columns_of(argument)
        )

    return np.asarray(derivative(node))
