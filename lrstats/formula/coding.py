"""Building a design. patsy chooses the contrasts and their names, and sees no rows."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import patsy
from patsy.contrasts import code_contrast_matrix
from patsy.redundancy import pick_contrasts_for_term

from lrstats import limits
from lrstats.data.columns import Level
from lrstats.data.labels import places
from lrstats.errors import DataError, FormulaError, suggestion
from lrstats.formula.design import Design
from lrstats.formula.factors import Factor, Subterm, Term
from lrstats.formula.interpreter import blaming
from lrstats.formula.specification import Predictor, Specification

Shape = int | tuple[Level, ...]  # what the data showed of a factor: its width, or its levels
Suffixes = tuple[Sequence[str], Sequence[str]]  # of its columns' names: reduced, and full


def build_design(spec: Specification, shapes: Mapping[str, Shape], intercept: bool) -> Design:
    coded = {name: _factor(name, each, shapes[name]) for name, each in spec.predictors.items()}
    factors = {name: factor for name, (factor, _) in coded.items()}
    typed = ((),) * intercept + spec.syntax.terms
    ranks = {term: rank for rank, term in enumerate(sorted(typed, key=len))}
    numbers = frozenset(name for name, factor in factors.items() if factor.levels is None)
    _check_size(typed, factors)
    terms: list[Term] = []
    names: list[str] = []
    for term, subterms in _subterms(typed, numbers):
        start = len(names)
        for subterm in subterms:
            count = math.prod(factors[name].columns(full) for name, full in subterm)
            _check_width(len(names) + count, term)  # a contrast's full coding can be wider
            pieces = ([name + end for end in coded[name][1][full]] for name, full in subterm[::-1])
            names += [":".join(each[::-1]) or "Intercept" for each in itertools.product(*pieces)]
        terms.append(Term(term, subterms, start, len(names), ranks[term]))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise FormulaError(f"Two coefficients would be named {twice!r}. Rename a column or level.")
    return Design(factors, tuple(terms), tuple(names), spec.offsets, spec.own)


@lru_cache(maxsize=256)
def _subterms(
    terms: tuple[tuple[str, ...], ...], numbers: frozenset[str]
) -> list[tuple[tuple[str, ...], tuple[Subterm, ...]]]:
    """Terms with the same numeric factors go together, those with none first, as in patsy."""
    buckets: dict[frozenset[str], list[tuple[str, ...]]] = {frozenset(): []}
    for term in terms:
        buckets.setdefault(numbers.intersection(term), []).append(term)
    result = []
    for bucket in buckets.values():
        spanned: set[Any] = set()
        for term in sorted(bucket, key=len):
            codings = pick_contrasts_for_term(patsy.Term(term), numbers, spanned)
            subterms = tuple(
                tuple(
                    (name, full.get(name, False))
                    for name in term
                    if name in numbers or name in full
                )
                for full in codings
            )
            result.append((term, subterms))
    return result


def _factor(name: str, predictor: Predictor, shape: Shape) -> tuple[Factor, Suffixes]:
    if isinstance(shape, int):
        ends = [f"[{i}]" for i in range(shape)] if shape > 1 else [""]
        return Factor(name, predictor.expression, shape), (ends, ends)
    levels = list(shape)
    if len(levels) < 2:
        raise DataError(
            f"{name} has only the level {levels[0]!r} in the rows used, so it can have no effect. "
            "Leave it out of the formula."
        )
    if predictor.first_level is not None:
        levels.insert(0, levels.pop(_place(name, predictor.first_level, levels)))
    factor, contrast = Factor(name, predictor.expression, levels=tuple(levels)), predictor.contrast
    if contrast is None or contrast is patsy.Treatment:
        contrast = patsy.Treatment()
    if type(contrast) is patsy.Treatment:
        first = 0 if contrast.reference is None else _place(name, contrast.reference, levels, True)
        reduced = [f"[T.{level}]" for level in levels[:first] + levels[first + 1 :]]
        return replace(factor, reference=first), (reduced, [f"[{level}]" for level in levels])
    is_poly = contrast is patsy.Poly or isinstance(contrast, patsy.Poly)
    most = limits.POLY_CONTRAST_LEVELS if is_poly else limits.CONTRAST_LEVELS
    if len(levels) > most:
        raise FormulaError(
            f"{name} has {len(levels):,} levels; the limit for this contrast is {most:,}. Merge "
            "levels, or use the default contrast."
        )
    with blaming(name):
        if isinstance(contrast, str | int | float | dict):
            raise TypeError(
                f"{contrast!r} is not a contrast; to choose the reference level, write "
                f"Treatment({contrast!r}) in its place"
            )
        both = [code_contrast_matrix(full, levels, contrast) for full in (False, True)]
        if any(
            len(each.matrix) != len(levels) or not np.isfinite(each.matrix).all() for each in both
        ):
            raise ValueError(
                f"its contrast needs a row of numbers for each of {len(levels)} levels"
            )
    factor = replace(factor, contrasts=(both[0].matrix, both[1].matrix))
    return factor, (both[0].column_suffixes, both[1].column_suffixes)


def _place(name: str, level: Any, levels: list[Level], or_position: bool = False) -> int:
    (place,) = places([level], levels) if isinstance(level, Level) else [-1]
    if place < 0 and or_position and isinstance(level, int) and -len(levels) <= level < len(levels):
        return level % len(levels)  # patsy's Treatment(0)
    if place < 0:
        raise FormulaError(
            f"In {name}, {level!r} is not a level of the rows used. {suggestion(level, levels)}"
        )
    return place


def _check_size(terms: Sequence[tuple[str, ...]], factors: Mapping[str, Factor]) -> None:
    """Count the columns beforehand, since patsy is slow to code a high interaction.

    A term spans its numbers times every subset of its categorical factors, in reduced coding.
    """
    spanned: set[frozenset[str]] = set()
    width = 0
    for term in terms:
        sizes = {name: len(levels) for name in term if (levels := factors[name].levels)}
        _check_width(math.prod(sizes.values()), term)
        for count in range(len(sizes) + 1):
            for left_out in itertools.combinations(sizes, count):
                if (part := frozenset(term).difference(left_out)) not in spanned:
                    spanned.add(part)
                    width += math.prod(factors[name].columns(full=False) for name in part)
        _check_width(width, term)


def _check_width(width: int, term: Sequence[str]) -> None:
    if width > limits.COEFFICIENTS:
        raise FormulaError(
            f"With {':'.join(term)} the model needs at least {width:,} coefficients; the limit "
            f"is {limits.COEFFICIENTS:,}. Merge levels or drop interactions."
        )
