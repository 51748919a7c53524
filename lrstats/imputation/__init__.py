"""Multiple imputation that is compatible with the formula: Bartlett's SMC-FCS."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lrstats import limits
from lrstats.data.columns import Labels, Table, any_missing, check_names
from lrstats.data.imputed import Imputation
from lrstats.data.readers import MemoryReader
from lrstats.data.sources import Frame
from lrstats.engine.parts import InMemory
from lrstats.engine.progress import track
from lrstats.engine.threads import in_order
from lrstats.errors import DataError, LrstatsError, quoted, warn
from lrstats.formula.interpreter import Teacher, evaluate
from lrstats.formula.specification import Specification, specify
from lrstats.formula.tree import columns_of
from lrstats.imputation.chain import Chain
from lrstats.imputation.incomplete import Choices, Incomplete, completed, copy_of
from lrstats.imputation.refusals import check_formula
from lrstats.model import Plan
from lrstats.sample.folds import generator
from lrstats.sample.preparing import prepare

_ROUNDS = 5, 50  # the fewest and the most of a copy's own; twice as many come before, shared
_MEMORY = 0.01  # the most that copies may have in common, as a share of their variance
_TRIES = 100  # at first values for which every term is defined


def imputed_copies(
    spec: Specification,
    plan: Plan,
    frame: pd.DataFrame,
    scope: Mapping[str, Any],
    count: int,
    auxiliary: Sequence[str],
    seed: int | None,
) -> list[pd.DataFrame]:
    if not (isinstance(count, numbers.Integral) and 2 <= count <= limits.IMPUTATIONS):
        raise LrstatsError(
            f"The number of imputed copies must be a whole number from 2 to "
            f"{limits.IMPUTATIONS:,}, not {count!r:.40}."
        )
    seed = int(generator(None).integers(2**31)) if seed is None else seed
    first, *streams = generator(seed).spawn(count + 1)
    source = Frame(frame)
    check_names(auxiliary, source.names)
    auxiliary = [name for name in dict.fromkeys(auxiliary) if name not in spec.columns]
    wide = _widened(spec, auxiliary, plan, source.names, scope)
    table, outcome = source.read(wide.columns), columns_of(spec.response)
    gaps = [n for n, column in table.columns.items() if n not in outcome and column.missing().any()]
    check_formula(spec, gaps)
    columns = [Incomplete.of(name, table.columns[name]) for name in gaps]
    filled = [each for each in columns if each.name not in auxiliary]
    rounds = _rounds(_columns_by_term(wide), table)
    settings = Imputation(
        outcome=spec.syntax.response.name,
        terms=_columns_by_term(wide),
        straight=[],
        auxiliary=auxiliary,
        counts={each.name: int(each.is_missing.sum()) for each in filled},
        rows=len(frame),
        rounds=3 * rounds,
        seed=int(seed),
    )

    # The design and every check of the data are those of a fit to a first, rough copy.
    choices = _first_choices(wide, table, columns, first)
    rough = MemoryReader(Frame(copy_of(frame, columns, choices, settings)))
    batcher = prepare(wide, plan.roles, rough, plan.family, plan.choice).batcher
    if not filled:
        warn("No predictor in the formula has a missing value, so the copies are all the same.")
        return [frame.copy() for _ in streams]
    straight = [
        each.name
        for each in filled
        if all(factor.is_plain_number for factor in batcher.design.factors_with(each.name))
        and len(each.values) > 2
    ]
    settings = replace(settings, straight=straight)
    family = replace(plan.family, classes=batcher.outcome.classes)
    y = batcher.outcome.encode(table)[0]
    shared = Chain(batcher.design, family, table, y, columns, choices)
    for _ in track(range(2 * rounds), "first rounds"):
        shared.advance(first)

    def drawn(rng: np.random.Generator) -> Choices:
        chain = shared.branch()
        for _ in range(rounds):
            chain.advance(rng)
        return chain.choices

    every = track(in_order(drawn, streams), "copies", count)
    return [copy_of(frame, filled, each, settings) for each in every]


def _widened(
    spec: Specification,
    auxiliary: Sequence[str],
    plan: Plan,
    names: Sequence[str],
    scope: Mapping[str, Any],
) -> Specification:
    """With an intercept, and a term of its own for every column, by which it predicts the others.

    An auxiliary column is in the outcome's model too, or it would be taken to have no effect there.
    """
    alone = {used[0] for used in _columns_by_term(spec) if len(used) == 1}
    outcome = columns_of(spec.response, *filter(None, [spec.failures]))
    added = [name for name in [*spec.columns, *auxiliary] if name not in {*alone, *outcome}]
    right = " + ".join([replace(spec.syntax, intercept=True).spelt(), *map(quoted, added)])
    return specify(f"{spec.syntax.response.text} ~ {right}", names, scope, (), plan.roles.offset)


def _columns_by_term(spec: Specification) -> list[list[str]]:
    trees = ([spec.predictors[name].expression for name in term] for term in spec.syntax.terms)
    return [columns_of(*each) for each in trees]


def _rounds(terms: Sequence[Sequence[str]], table: Table) -> int:
    """A round keeps about as much of the last one's variance as a term has rows with gaps."""
    gaps = (any_missing(table.columns[name] for name in term) for term in terms)
    share = min(max((each.mean() for each in gaps if each.any()), default=_MEMORY), 1 - _MEMORY)
    return int(np.clip(math.ceil(math.log(_MEMORY) / math.log(share)), *_ROUNDS))


def _first_choices(
    spec: Specification, table: Table, columns: Sequence[Incomplete], rng: np.random.Generator
) -> Choices:
    """At random, and again where a term such as log(a - b) would be undefined."""
    if not len(table):
        raise DataError("The data have no rows to impute.")
    spec = spec.settled(Teacher(InMemory([table]), lambda _: None, spec.own))
    trees = {name: each.expression for name, each in spec.predictors.items()} | spec.offsets
    choices = {each.name: each.at_random(rng) for each in columns}
    for _ in range(_TRIES):
        now, is_settled = completed(table, columns, choices), True
        for name, node in trees.items():
            found = evaluate(name, node, now, spec.own)
            is_undefined = found.missing() if isinstance(found, Labels) else _unusable(found.values)
            for each in columns:
                if each.name in columns_of(node) and (rows := is_undefined & each.is_missing).any():
                    choices[each.name][rows], is_settled = each.at_random(rng)[rows], False
        if is_settled:
            break
    return choices


def _unusable(values: np.ndarray) -> np.ndarray:
    return np.asarray(~np.isfinite(np.atleast_2d(values)).all(axis=0))
