"""The sums, by fold, from which each fit learns how its terms vary."""

import itertools
import operator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from lrstats.engine import parts
from lrstats.estimators.penalised.rows import NO_FOLD, Folded, FoldedRows
from lrstats.families.base import Family
from lrstats.formula.design import Design
from lrstats.numerics.chunks import slices
from lrstats.numerics.matrix import Matrix
from lrstats.sample.batch import Batch

_WIDEST_STACK = 32  # wider blocks may be of many levels, whose dummies are better left as codes


class Stack(NamedTuple):
    """Terms of one shape, which are whitened in one call."""

    columns: np.ndarray  # (terms, columns): those of the terms that each contains, then its own
    inner: int  # how many are not its own


@dataclass(frozen=True, eq=False)
class TermColumns:
    owners: np.ndarray  # each column's place among the design's terms
    singles: np.ndarray  # the columns that are whole terms, and contain none
    stacks: list[Stack]

    @classmethod
    def of(cls, design: Design) -> "TermColumns":
        known = {frozenset(term.factors): term for term in design.terms}
        singles: list[int] = []
        shapes: dict[tuple[int, int], list[list[int]]] = {}
        for term in design.terms[1:]:
            sizes = range(1, len(term.factors))
            subsets = (frozenset(s) for k in sizes for s in itertools.combinations(term.factors, k))
            inner = [column for each in subsets if each in known for column in known[each].columns]
            if len(term.columns) == 1 and not inner:
                singles.append(term.start)
            elif term.columns:
                shape = len(inner), len(term.columns)
                shapes.setdefault(shape, []).append([*inner, *term.columns])
        widths = [len(term.columns) for term in design.terms]
        stacks = [Stack(np.array(each), inner) for (inner, _), each in shapes.items()]
        return cls(np.repeat(np.arange(len(widths)), widths), np.array(singles, np.intp), stacks)


class Moments(NamedTuple):
    """Weighted as the cost is, and indexed by the design's columns."""

    classes: np.ndarray
    saturated: float  # the highest possible log-likelihood
    offset: float
    sums: np.ndarray
    squares: np.ndarray
    products: tuple[np.ndarray, ...]  # for each stack: (terms, columns, columns)

    @property
    def weight(self) -> float:
        return float(self.classes.sum())


@dataclass(frozen=True, eq=False)
class FoldMoments:
    whole: Moments
    folds: dict[int, Moments]

    @classmethod
    def of(cls, rows: FoldedRows, terms: TermColumns) -> "FoldMoments":
        folds = rows.reduce(partial(_by_fold, rows.family, terms.stacks))
        return cls(parts.fold(folds.values(), parts.add), folds)

    def without(self, fold: int) -> Moments:
        if fold == NO_FOLD:
            return self.whole
        whole, own = self.whole, self.folds[fold]
        plain: list[Any] = list(map(operator.sub, whole[:-1], own[:-1]))
        return Moments._make([*plain, tuple(map(np.subtract, whole.products, own.products))])


def _by_fold(family: Family, stacks: list[Stack], rows: Folded) -> dict[int, Moments]:
    return {fold: _moments(family, stacks, rows.within(fold)) for fold in rows.spans}


def _moments(family: Family, stacks: list[Stack], batch: Batch) -> Moments:
    x = batch.x.shifted(1, batch.x.width + 1) if family.absorbs_intercept else batch.x
    weights = batch.weighted(np.ones(len(batch)) if batch.trials is None else batch.trials * 1.0)
    if batch.trials is None:
        classes, saturated = np.bincount(batch.y, weights, len(family.classes)), 0.0
    else:
        counts = np.array([batch.trials - batch.y, batch.y], float)
        classes = batch.total(counts)
        saturated = batch.total(xlogy(counts, counts / batch.trials)).sum()
    return Moments(
        classes,
        saturated,
        0.0 if batch.offset is None else float(batch.offset @ weights),
        x.tdot(weights),
        x.squared_blocks().tdot(weights),
        tuple(_products(x, weights, stack.columns) for stack in stacks),
    )


def _products(x: Matrix, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if columns.shape[1] > _WIDEST_STACK:
        return np.array([x.only(each).gram(weights) for each in columns])
    used, places = np.unique(columns, return_inverse=True)
    values = x.only(used).toarray() * np.sqrt(weights)
    found = np.empty((*columns.shape, columns.shape[1]))
    places = places.reshape(columns.shape)
    for fits in slices(len(columns), 16):
        some = values[places[fits]]
        found[fits] = some @ some.swapaxes(1, 2)
    return found
