"""A fitted model's linear predictor as one function of a formula, for another model to use."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lrstats.data.columns import Column, Level, Numbers
from lrstats.data.labels import as_labels, places, spelt_like

SUM_OF_PRODUCTS = "sum of products"  # saved models store this name


def sum_of_products(
    *columns: Column,
    levels: Sequence[Sequence[Level] | None],
    products: Sequence[Any],
    numeric: Callable[[Column], np.ndarray],
) -> Numbers:
    """A column has `levels`, or is made `numeric`. A value that is not among its levels gives NaN.

    A product is the places of some columns, and coefficients with an axis for each of them: along
    its levels, or along its own columns of numbers.
    """
    total = np.zeros(len(columns[0]))
    choices: list[list[tuple[Any, np.ndarray]]] = []
    for column, known in zip(columns, levels, strict=True):
        if known is None:
            choices.append(list(enumerate(np.atleast_2d(numeric(column)))))
        else:
            labels = spelt_like(as_labels(column), known)
            codes = labels.spread(places(labels.levels, known), -1, np.intp)
            choices.append([(codes, np.where(codes < 0, np.nan, 1.0))])
    for chosen, coefficients in products:
        grid = np.array(coefficients, float)
        for cell in itertools.product(*(choices[place] for place in chosen)):
            index = tuple(at for at, _ in cell)
            total += grid[index] * np.prod([values for _, values in cell], axis=0)
    return Numbers(total)
