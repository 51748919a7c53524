"""Unequal slopes cross somewhere, and beyond that a class has a negative probability."""

import numpy as np

from lrstats.data.columns import Table
from lrstats.errors import DataError, listed
from lrstats.estimators.base import Found
from lrstats.families.base import Family
from lrstats.formula.design import Design
from lrstats.formula.gaps import values_in
from lrstats.sample.batch import Batch
from lrstats.sample.sample import Sample

_REMEDY = "Merge that class with a neighbour, merge levels, leave the term out of unequal="


def check_inner_classes(sample: Sample, family: Family) -> None:
    """The two cutpoints round a class that a level lacks would pass each other without end."""
    design, outcome, count = sample.batcher.design, sample.batcher.outcome, len(family.classes)
    part = design.only(
        term
        for term in family.unequal_terms
        if len(term.factors) == 1 and design.factors[term.name].width == 1
    )
    levels = {name: factor.levels or (0, 1) for name, factor in part.factors.items()}

    def cells(table: Table) -> dict[str, np.ndarray]:
        y, found = outcome.encode(table)[0], {}
        for name, codes in part.values(table).items():
            size = len(levels[name]) * count
            found[name] = np.full(size, np.nan)  # a number has levels only if it is 0 or 1
            if part.factors[name].levels or ((codes == 0) | (codes == 1)).all():
                found[name] = np.bincount(codes.ravel().astype(np.intp) * count + y, minlength=size)
        return found

    for name, found in sample.tables.reduce(cells).items() if levels else ():
        rows = found.reshape(-1, count)
        for level, inner in np.argwhere((rows[:, 1:-1] == 0) & rows.any(axis=1, keepdims=True)):
            raise DataError(
                f"The unequal slopes of {name} would cross: its level {levels[name][level]!r} has "
                f"no row where {outcome.name} is {family.classes[inner + 1]!r}. {_REMEDY}."
            )


def check_fitted_rows(found: Found) -> None:
    """The likelihood sees only the probability of each row's own class."""
    family, design, theta = found.parameters.family, found.parameters.design, found.estimate.point

    def crossings(batch: Batch) -> list[tuple[int, str]]:
        is_negative = negative_classes(family.eta(batch.x, theta))
        count = int(is_negative.any(axis=0).sum())
        return [(count, crossing(family, design, batch.table, is_negative))] if count else []

    if family.unequal_terms and (told := found.sample.batches.reduce(crossings)):
        raise DataError(
            f"{told[0][1]} They cross in {sum(count for count, _ in told):,} of the fitted rows, "
            f"so this model does not describe them. {_REMEDY}, or use mlogit."
        )


def negative_classes(eta: np.ndarray) -> np.ndarray:
    """(inner classes, rows), from the predictor at each cutpoint."""
    return eta[1:] < eta[:-1]


def crossing(family: Family, design: Design, table: Table, is_negative: np.ndarray) -> str:
    """A sentence on the first row that has a negative probability."""
    row, inner = np.argwhere(is_negative.T)[0]
    terms = family.unequal_terms
    names = list(dict.fromkeys(name for term in terms for name in design.variables_of(term)))
    return (
        f"The unequal slopes of {listed(term.name for term in terms)} cross: in a row where "
        f"{values_in(table.take(np.array([row])), names)}, the class "
        f"{family.classes[inner + 1]!r} has a negative probability."
    )
