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
from lrstats.data.columns import Labels, Level
from lrstats.data.labels import places_in
from lrstats.errors import DataError, FormulaError, suggestion
from lrstats.formula.categories import keeping_codes
from lrstats.formula.design import Design, RandomTerm
from lrstats.formula.factors import Factor, Subterm, Term
from lrstats.formula.interpreter import blaming
from lrstats.formula.specification import CodedAtom, Specification
from lrstats.formula.terms import Bar
from lrstats.formula.tree import Call, Ref

Observed = int | Labels  # what the data showed of a factor: its width, or its levels without rows
Suffixes = tuple[Sequence[str], Sequence[str]]  # of its columns' names: reduced, and full


def build_design(spec: Specification, observed: Mapping[str, Observed], intercept: bool) -> Design:
    coded = {name: _factor(name, each, observed[name]) for name, each in spec.predictors.items()}
    factors = {name: factor for name, (factor, _) in coded.items()}
    typed = ((), *spec.syntax.terms) if intercept else spec.syntax.terms
    ranks = {term: rank for rank, term in enumerate(sorted(typed, key=len))}
    numbers = frozenset(name for name, factor in factors.items() if factor.levels is None)
    _check_size(typed, factors, most := spec.syntax.most)
    terms: list[Term] = []
    names: list[str] = []
    for term, subterms in _subterms(typed, numbers):
        start = len(names)
        for subterm in subterms:
            count = math.prod(factors[name].columns(full) for name, full in subterm)
            _check_width(len(names) + count, term, most)  # a contrast's full coding can be wider
            pieces = ([name + end for end in coded[name][1][full]] for name, full in subterm[::-1])
            names += [":".join(each[::-1]) or "Intercept" for each in itertools.product(*pieces)]
        terms.append(Term(term, subterms, start, len(names), ranks[term]))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise FormulaError(f"Two coefficients would be named {twice!r}. Rename a column or level.")
    random = tuple(_random_term(spec, bar, observed) for bar in spec.syntax.random)
    return Design(factors, tuple(terms), tuple(names), spec.offsets, spec.own, random=random)


def with_dates(design: Design, dates: frozenset[str]) -> Design:
    random = (replace(term, design=replace(term.design, dates=dates)) for term in design.random)
    return replace(design, dates=dates, random=tuple(random))


def _random_term(spec: Specification, bar: Bar, observed: Mapping[str, Observed]) -> RandomTerm:
    predictors = {name: spec.every_predictor[name] for term in bar.terms for name in term}
    syntax = replace(spec.syntax, terms=bar.terms, random=())
    own = replace(spec, syntax=syntax, predictors=predictors, offsets={})
    return RandomTerm(bar.groups, build_design(own, observed, bar.intercept), bar.is_correlated)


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


def _factor(name: str, atom: CodedAtom, observed: Observed) -> tuple[Factor, Suffixes]:
    if isinstance(observed, int):
        ends = [f"[{i}]" for i in range(observed)] if observed > 1 else [""]
        return Factor(name, atom.expression, observed), (ends, ends)
    levels = list(observed.levels)
    if len(levels) < 2:
        raise DataError(
            f"{name} has only the level {levels[0]!r} in the rows used, so it can have no effect. "
            "Leave it out of the formula."
        )
    if atom.first_level is not None:
        levels.insert(0, levels.pop(levels.index(_first_level(name, atom, observed))))
    expression, contrast = keeping_codes(atom.expression, observed), atom.contrast
    factor = Factor(name, expression, levels=tuple(levels))
    if type(contrast) is patsy.Sum and contrast.omit is not None and observed.numbers:
        contrast = patsy.Sum(_level(name, contrast.omit, observed))
    if contrast is None or contrast is patsy.Treatment:
        contrast = patsy.Treatment()
    if type(contrast) is patsy.Treatment:
        first = (
            0
            if contrast.reference is None
            else _reference(name, contrast.reference, observed, levels)
        )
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


def _first_level(name: str, atom: CodedAtom, observed: Labels) -> Level:
    """To relevel() in R a number is a position. It is refused unless both readings agree."""
    ref, levels = atom.first_level, observed.levels
    is_column = isinstance(atom.expression, Call) and isinstance(atom.expression.args[0], Ref)
    is_code = bool(observed.numbers) and is_column
    if type(ref) in (int, float) and ref in range(1, len(levels) + 1) and not is_code:
        (place,) = places_in([ref], observed)
        if place != ref - 1:
            other = f", or ref={str(levels[place])!r} for the value {ref}" if place >= 0 else ""
            raise FormulaError(
                f"In {name}, R would read {ref} as a position among the levels. Name the level in "
                f"quotes: ref={str(levels[int(ref) - 1])!r} for that position{other}."
            )
    return _level(name, ref, observed)


def _reference(name: str, given: Any, observed: Labels, levels: list[Level]) -> int:
    """Its place in `levels`. As in patsy, a whole number that is no level is a position."""
    may_be_position = isinstance(given, int) and -len(levels) <= given < len(levels)
    if may_be_position and not observed.numbers and places_in([given], observed) == [-1]:
        return int(given % len(levels))
    return levels.index(_level(name, given, observed))


def _level(name: str, given: Any, observed: Labels) -> Level:
    (place,) = places_in([given], observed) if isinstance(given, Level) else [-1]
    if place < 0:
        advice = suggestion(given, observed.levels)
        raise FormulaError(f"In {name}, {given!r} is not a level of the rows used. {advice}")
    return observed.levels[place]


def _check_size(terms: Sequence[tuple[str, ...]], factors: Mapping[str, Factor], most: int) -> None:
    """Count the columns beforehand, since patsy is slow to code a high interaction.

    A term spans its numbers times every subset of its categorical factors, in reduced coding.
    """
    spanned: set[frozenset[str]] = set()
    width = 0
    for term in terms:
        sizes = {name: len(levels) for name in term if (levels := factors[name].levels)}
        cells = math.prod(sizes.values())  # one term is whitened whole, so it has the lower limit
        _check_width(cells, term, limits.COEFFICIENTS)
        for count in range(len(sizes) + 1):
            for left_out in itertools.combinations(sizes, count):
                if (part := frozenset(term).difference(left_out)) not in spanned:
                    spanned.add(part)
                    width += math.prod(factors[name].columns(full=False) for name in part)
        _check_width(width, term, most)


def _check_width(width: int, term: Sequence[str], most: int) -> None:
    if width > most:
        raise FormulaError(
            f"With {':'.join(term)} the model needs at least {width:,} coefficients; the limit "
            f"is {most:,}. Merge levels or drop interactions."
        )
