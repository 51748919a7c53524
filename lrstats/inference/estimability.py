"""Which rows and effects the data leave undetermined when columns are aliased."""

from collections.abc import Iterable

import numpy as np

from lrstats.fitting.basis import Basis
from lrstats.formula.design import Design
from lrstats.matrix import Matrix

_ROUNDING = 1e-7


def relations_of(basis: Basis, design: Design, variables: Iterable[str]) -> list[np.ndarray]:
    """The relations that took a column from these variables' terms, as an empty cell does.

    The others do not count: a variable keeps its effect when a later twin of it is left out.
    """
    terms = [term for name in variables for term in design.terms_with(name)]
    columns = {column for term in terms for column in term.columns}
    return [relation for column, relation in basis.relations.items() if column in columns]


def breaks(relations: Iterable[np.ndarray], x: Matrix) -> np.ndarray:
    """The rows of the design, or differences of rows, that break what held in every fitted row."""
    broken = np.zeros(x.rows, bool)
    for relation in relations:
        broken |= np.abs(x.dot(relation)) > _ROUNDING
    return broken
