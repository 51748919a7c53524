"""What an interaction says of combinations that no row has: as little as it can.

The rows leave some of its coefficients free. They are set so that its own part is nearest to 0 over
every combination, which leaves an empty cell to the terms that it contains. Setting them to 0 would
make that cell's prediction depend on the reference levels.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lrstats import limits
from lrstats.data.columns import Table
from lrstats.estimators.basis import Conditioned
from lrstats.formula.design import Design
from lrstats.formula.factors import Term
from lrstats.numerics.linalg import dense
from lrstats.sample.sample import Sample


def extended(
    sample: Sample, columns: np.ndarray, inner: int, found: Conditioned
) -> dict[int, np.ndarray]:
    """New recipes for the term's own columns, which change nothing in the fitted rows.

    `columns` are the intercept's, `inner` of the contained terms, and then the term's own.
    """
    design, basis = sample.batcher.design, found.basis
    free = np.array([each for place, each in basis.relations.items() if place > inner]).T
    starts = set(columns.tolist())
    terms = [term for term in design.terms if term.start in starts]
    if not len(free) or not inner or (grid := _every_cell(sample, terms, columns)) is None:
        return {}
    grid, recipes, is_own = grid.T, dense(basis.map), basis.kept > inner
    gram = np.asarray(found.mean_gram)[~is_own]
    shares = np.linalg.solve(gram[:, ~is_own], gram[:, is_own])
    parts = recipes[:, is_own] - recipes[:, ~is_own] @ shares
    moved = recipes[:, is_own] - free @ np.linalg.lstsq(grid @ free, grid @ parts)[0]
    return dict(zip(basis.kept[is_own].tolist(), moved.T, strict=True))


def _every_cell(sample: Sample, terms: Sequence[Term], columns: np.ndarray) -> np.ndarray | None:
    """These columns at every level, and at each number's two extremes."""
    design = sample.batcher.design.only(terms)
    factors = design.factors.values()
    sizes = [len(factor.levels) if factor.levels else 2 for factor in factors]
    if np.prod(sizes) > limits.COEFFICIENTS or any(f.width > 1 and not f.levels for f in factors):
        return None
    values = dict(zip(design.factors, np.indices(sizes).reshape(len(sizes), -1), strict=True))
    for name, ends in sample.tables.reduce(partial(_extremes, design)).items():
        values[name] = np.array([min(ends), max(ends)], float).take(values[name])
    return design.matrix(values, int(np.prod(sizes))).only(columns).toarray()


def _extremes(design: Design, table: Table) -> dict[str, list[float]]:
    numbers = ((k, v) for k, v in design.values(table).items() if not design.factors[k].levels)
    return {name: [values.min(), values.max()] for name, values in numbers}
