"""From a specification and data to the `Sample` that is fitted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from lrstats import limits
from lrstats.data.columns import Labels, Level
from lrstats.data.imputed import as_observed
from lrstats.data.labels import check_meant_as_labels, only_levels
from lrstats.data.readers import Reader
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, listed
from lrstats.formula.categories import keeping_codes
from lrstats.formula.coding import Observed, build_design, with_dates
from lrstats.formula.gaps import asks_for_missing, lookups
from lrstats.formula.interpreter import Teacher, is_factor_call, sightings, states_levels
from lrstats.formula.mentions import Mention
from lrstats.formula.specification import Specification
from lrstats.formula.tree import Call, Node
from lrstats.sample.batch import Batcher
from lrstats.sample.grouping import Grouping, regrouped
from lrstats.sample.matching import informative_sets
from lrstats.sample.outcome import ClassChoice, Outcome, Response, Totals, stated_order
from lrstats.sample.own_copy import keep
from lrstats.sample.roles import Roles
from lrstats.sample.sample import Sample, Tally
from lrstats.sample.screening import Findings, Screen, Screened, Seen, Width
from lrstats.sample.subpopulation import read_tables
from lrstats.sample.survey import check_weighted, survey_of
from lrstats.sample.weights import RowWeights

_FEWEST_IDENTIFIERS = 50  # fewer rows may be a small table, fitted in full on purpose


class OutcomeRules(Protocol):
    """What a sample must know of the model. Each `Family` supplies it."""

    @property
    def absorbs_intercept(self) -> bool: ...

    @property
    def has_one_prediction(self) -> bool: ...

    @property
    def has_shares(self) -> bool: ...

    def class_rule(
        self, name: str, labels: Labels, totals: Totals, choice: ClassChoice, /
    ) -> list[Level]: ...


def prepare(
    spec: Specification,
    roles: Roles,
    reader: Reader,
    kind: OutcomeRules,
    choice: ClassChoice,
    missing: str = "drop",
    parent: Sample | None = None,
    grouping: Grouping | None = None,
) -> Sample:
    """With a `parent`, the sample has exactly its rows, its knots and its survey design."""
    grouping = grouping or Grouping()
    names = list(dict.fromkeys([*spec.columns, *roles.columns, *grouping.columns]))
    together = roles.groups or grouping.together or (None if parent else grouping.holder(reader))
    if parent:
        tables, mentions = parent.tables_with(names), list[Mention]()
        subpop = parent.spec.subpop
    else:
        tables, subpop, mentions = read_tables(reader, names, together, spec, roles.subpop)
    if parent and together and together != parent.batcher.together:
        tables = regrouped(tables, together)
    known = tables.map(partial(as_observed, reader.filled)) if reader.filled else tables
    teacher = Teacher(
        known, lambda table: RowWeights.of(table, roles).for_learning(), spec.own, mentions
    )
    spec = replace(spec, subpop=subpop).settled(teacher, parent.spec if parent else None)
    response = Response(
        spec.syntax.response.name,
        spec.response,
        spec.failures,
        roles.trials,
        spec.own,
        kind.has_shares,
    )
    screened = tables.map(Screen(spec, roles, response, grouping.columns)).cached()
    found = _findings(screened, teacher)
    _check_missing(found, missing, roles, refit=parent is not None)
    assert found.outcome is not None

    outcome = _outcome(response, found.outcome, kind, choice)
    observed = {
        name: _observed(each, spec.syntax.atoms[name].text) for name, each in found.observed.items()
    }
    if not response.is_count:
        _check_no_identifier(observed, found.nobs)
    intercept = spec.syntax.intercept or kind.absorbs_intercept
    design = with_dates(build_design(spec, observed, intercept), frozenset(found.dates or ()))
    batcher = Batcher(design, outcome, roles, found.nobs / found.weight, grouping)
    tally = _tally(found, batcher)
    if response.is_share:
        _check_shares_vary(response.name, tally)
    notices = [] if kind.has_one_prediction else _empty_classes(found.outcome, outcome, choice)
    notices += _uncovered_rows(spec, found)
    survey = None
    if roles.is_survey:
        survey = parent.survey if parent else survey_of(tables, roles, reader)
    if survey and not parent:
        check_weighted(survey, roles)
    # Streamed data would be screened again on every pass, and mostly for nothing.
    is_whole = tables.streamed and found.kept == found.rows
    complete = tables if is_whole else screened.map(Screened.complete)
    if roles.groups:
        complete, tally, told = informative_sets(complete, batcher, tally)
        notices += told
    if parent:
        tally = replace(tally, dropped=parent.tally.dropped, missing=parent.tally.missing)
    held = frozenset(names).union(parent.held if parent else ())
    positions = parent.positions if parent else found.rows
    kept = keep(complete, batcher, len(names), found.kept, positions, is_ours=parent is not None)
    return Sample(
        spec, batcher, reader, tally, found.kept, positions, held, *kept, survey, tuple(notices)
    )


def _findings(screened: Parts[Screened], teacher: Teacher) -> Findings:
    """The levels that the formula names are sought in the same pass."""
    mentions, own = teacher.mentions, teacher.own
    both = screened.reduce(lambda each: (each.findings, sightings(mentions, each.table, own)))
    found, seen = both or (Findings(0, 0, {}, {}), {})
    for place, sighting in seen.items():
        mentions[place].check(sighting)
    return found


def _outcome(response: Response, seen: Seen, kind: OutcomeRules, choice: ClassChoice) -> Outcome:
    labels = seen.labels
    if states_levels(response.expression):  # as in R, the order typed decides
        labels = replace(labels, ordered=True)
        if choice.event is None:
            choice = replace(choice, event=seen.levels[-1])
    classes = kind.class_rule(response.name, labels, seen.totals, choice)
    if labels.numbers:
        expression = keeping_codes(response.expression, only_levels(labels, seen.levels))
        response = replace(response, expression=expression)
    return Outcome(response, tuple(classes))


def _uncovered_rows(spec: Specification, found: Findings) -> list[str]:
    """These are counted with the missing, though nothing is missing in the data."""
    if not found.missing:
        return []
    trees = {name: each.expression for name, each in spec.predictors.items()} | spec.offsets
    trees[spec.syntax.response.name] = spec.response
    notices = []
    for name, node in trees.items():
        if name in found.missing and name not in spec.columns and not asks_for_missing(node):
            cause = "bins or keys" if lookups(node) else "domain"
            notices.append(
                f"{found.missing[name]:,.0f} of the rows left out as missing have values outside "
                f"the {cause} of {name}. To keep them, make the term cover every value."
            )
    return notices


def _check_missing(found: Findings, missing: str, roles: Roles, refit: bool) -> None:
    gaps = listed(f"{name} ({count:,.0f})" for name, count in found.missing.items())
    if found.missing and refit:
        raise DataError(
            f"Values are missing in this fit's rows: {gaps}. Fit the larger model first, and "
            "update that one."
        )
    if found.missing and missing == "raise":
        raise DataError(f'Values are missing in {gaps}. Fill them in, or pass missing="drop".')
    if not found.kept:
        cause = "every row has a weight or trials of 0, or lies outside subpop="
        if found.missing.keys() & set(roles.replicate_weights):
            cause = f"values are missing in {gaps}; fill in 0 where a replicate leaves a row out"
        elif gaps:
            cause = f"values are missing in {gaps}; leave out the variables that lack the most"
        raise DataError(
            f"No rows are left to fit: {cause if found.rows else 'the data have none'}."
        )


def _observed(seen: Seen | Width, as_typed: str) -> Observed:
    if isinstance(seen, Width):
        return seen.columns
    seen.labels.refuse_if_doubted()
    levels = seen.levels
    if not seen.labels.declared:
        check_meant_as_labels(levels, as_typed)
    is_constant_truth = seen.labels.is_boolean and len(levels) == 1
    return only_levels(seen.labels, (False, True) if is_constant_truth else levels)


def _check_no_identifier(observed: dict[str, Observed], nobs: float) -> None:
    for name, each in observed.items():
        if isinstance(each, Labels) and len(each.levels) == nobs >= _FEWEST_IDENTIFIERS:
            raise DataError(
                f"{name} has a different value in each of the {len(each.levels):,} rows, so as a "
                "factor it would fit every row exactly and explain nothing. If it is an "
                "identifier, leave it out; if it is a measurement, use it as a number."
            )


def _tally(found: Findings, batcher: Batcher) -> Tally:
    assert found.outcome is not None
    seen, scale = found.outcome.totals, batcher.weight_scale
    classes = batcher.outcome.classes_of(list(seen))
    return Tally(
        nobs=int(found.nobs),
        dropped=int(found.dropped),
        missing={name: int(count) for name, count in found.missing.items()},
        class_totals=tuple((np.bincount(classes, list(seen.values())) * scale).tolist()),
        saturated=float(found.saturated * scale),
        constant=float(found.coefficients * scale),
    )


def _check_shares_vary(name: str, tally: Tally) -> None:
    """One mean fits as well as can be only if they are all the same."""
    totals = np.array(tally.class_totals)
    if np.isclose(tally.saturated, totals @ np.log(totals / totals.sum()), rtol=1e-12, atol=0):
        raise DataError(
            f"The outcome {name} is {totals[1] / totals.sum():g} in every row used, so there is "
            "nothing to explain. Check its coding, and which rows were dropped."
        )


def _empty_classes(seen: Seen, outcome: Outcome, choice: ClassChoice) -> list[str]:
    named: Sequence[Level] = ()
    if choice.order is not None:
        named = stated_order(seen.labels, choice)
    elif seen.labels.declared and not _takes_levels_from_rows(outcome.response.expression):
        named = seen.labels.levels
    empty = [level for level, at in zip(named, outcome.classes_of(named), strict=True) if at < 0]
    if not empty:
        return []
    which = f": {listed(map(repr, empty))}" if len(named) <= limits.SCALE_LEVELS else ""
    return [
        f"Classes of {outcome.name} that never occur in the rows used are left out "
        f"({len(empty)} of {len(named)}){which}."
    ]


def _takes_levels_from_rows(node: Node) -> bool:
    """As factor(y) does in R, so that none of its classes is empty."""
    if is_factor_call(node):
        return not states_levels(node) and "codebook" not in node.kwargs
    return isinstance(node, Call) and node.function in ("interaction", ".astype")
