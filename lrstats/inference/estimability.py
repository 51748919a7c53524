"""Whether the data determine a comparison, a prediction or a test, when columns are aliased.

Each aliased column leaves a relation: weights on the columns that sum to zero in every fitted row.
A function of the coefficients is estimable if it respects them all. Otherwise its value depends on
which column was dropped, and so on the names of the levels.

A twin is the exception. It is a factor of the formula that earlier terms determine wholly, as x
does 2x. The fit is exactly the one without it, and says so, so the other variables keep their
effects.
"""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from lrstats.formula.factors import Term
from lrstats.model import Model
from lrstats.numerics.matrix import Matrix

_ROUNDING = 1e-7


def binding_relations(model: Model, changed: Collection[Term] = ()) -> dict[int, np.ndarray]:
    """By aliased column. A twin's relation binds only a change in the twin's own terms."""
    relations, terms = model.basis.relations, model.design.effects
    if not relations:
        return {}
    fitted = {name for t in terms if not relations.keys() >= set(t.columns) for name in t.factors}
    twins = [term for term in terms if not fitted.issuperset(term.factors) and term not in changed]
    excused = {column for term in twins for column in term.columns}
    return {column: each for column, each in relations.items() if column not in excused}


def breaks(relations: Iterable[np.ndarray], x: Matrix) -> np.ndarray:
    """The rows of the design, or differences of rows, that break what held in every fitted row."""
    broken = np.zeros(x.rows, bool)
    for relation in relations:
        broken |= np.abs(x.dot(relation)) > _ROUNDING
    return broken


def is_estimable(model: Model, weights: np.ndarray) -> np.ndarray:
    """For each row of weights on the coefficients."""
    parameters, width = model.parameters, model.design.width
    found = np.ones(len(weights), bool)
    if not (relations := binding_relations(model)):
        return found
    largest = np.abs(weights * _typical_sizes(model, np.arange(weights.shape[1]))).max(axis=1)
    weights = weights / np.where(largest > 0, largest, 1)[:, None]
    if model.family.absorbs_intercept:  # a cutpoint is minus an intercept
        weights = np.where(parameters.columns == 0, -weights, weights)
    equations = parameters.equations
    for equation in np.unique(equations):  # a relation binds where its column has a coefficient
        places = np.flatnonzero((equations == equation) | (equation < 0))
        own = parameters.columns[equations == equation]
        by_column = np.zeros((width, len(weights)))
        np.add.at(by_column, parameters.columns[places], weights[:, places].T)
        found &= ~breaks((relations[k] for k in relations if k in own), Matrix.of(by_column))
    return found


def testable(model: Model, terms: Sequence[Term]) -> np.ndarray:
    """Independent weights on the design's columns, all zero just if these terms can be left out.

    What the other terms' aliased columns would take over is not lost with them, as in R's drop1.
    """
    own = {column for term in terms for column in term.columns}
    columns = np.array(sorted(own.difference(model.basis.relations)), np.intp)
    weights = np.eye(len(columns))
    others = [each for column, each in binding_relations(model).items() if column not in own]
    if others and len(columns):
        sizes = _typical_sizes(model, (model.parameters.columns[:, None] == columns).argmax(axis=0))
        _, strengths, directions = np.linalg.svd(np.array(others)[:, columns] / sizes)
        if lost := np.count_nonzero(strengths > _ROUNDING):
            weights = directions[lost:] / sizes
    found = np.zeros((len(weights), model.design.width))
    found[:, columns] = weights
    return found


def _typical_sizes(model: Model, places: np.ndarray) -> np.ndarray:
    """How large these coefficients are when they move a typical row's log-odds by about 1."""
    return np.asarray(abs(model.parameters.report[places]) @ (1 / model.estimate.scales))
