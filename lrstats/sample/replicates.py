"""Columns of replicate weights: finding them, checking them and reading them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from lrstats.data.columns import Table
from lrstats.data.readers import Reader
from lrstats.engine.parts import Parts
from lrstats.errors import DataError, LrstatsError
from lrstats.formula.functions import numeric
from lrstats.sample.batch import Batch
from lrstats.sample.roles import Roles
from lrstats.sample.weights import RowWeights


def with_replicates_named(roles: Roles, names: Sequence[str], in_formula: Collection[str]) -> Roles:
    """One name is a pattern, since one replicate would give no variance."""
    columns = roles.replicate_weights
    if len(columns) == 1:
        try:
            columns = tuple(filter(re.compile(pattern := columns[0]).fullmatch, names))
        except re.error as error:
            raise LrstatsError(
                f"replicate_weights= is not a valid regular expression: {error}."
            ) from None
        if len(columns) < 2:
            raise DataError(
                f"replicate_weights='{pattern}' matches the whole name of "
                f"{f'only {columns[0]!r}' if columns else 'no column'}. List two or more columns, "
                r"or give a regular expression such as 'rep\d+'."
            )
    taken = {*replace(roles, replicate_weights=()).columns, *in_formula}
    for name in columns:
        if name in taken:
            raise DataError(
                f"replicate_weights= includes {name!r}, which the fit already uses. Name each "
                "replicate's column once, and no other."
            )
        taken.add(name)
    return replace(roles, replicate_weights=columns)


def check_replicates(tables: Parts[Table], roles: Roles, reader: Reader) -> None:
    def sums(table: Table) -> tuple[list[tuple[str, str, Table]], np.ndarray]:
        sampling, total = RowWeights.of(table, roles).sampling, np.zeros(len(table))
        faults: list[tuple[str, str, Table]] = []
        assert sampling is not None
        unsampled = np.flatnonzero(sampling == 0)
        for name in roles.replicate_weights if len(table) else ():
            total += (values := replicate_values(table, name))
            wrong, why = unsampled[values[unsampled] > 0], "The sampling weight is 0 there"
            if np.fmin.reduce(values) < 0 or np.fmax.reduce(values) == np.inf:
                wrong = np.flatnonzero((values < 0) | (values == np.inf))
                why = "Weights must be finite and not negative"
            if len(wrong) and not faults:
                faults.append((name, why, table.take(wrong[:1])))
        known = np.isfinite(total + sampling)
        both = np.array([np.ones(len(table)), sampling, total / len(roles.replicate_weights)])
        return faults, both[:, known] @ both[:, known].T

    faults, moments = tables.reduce(sums)
    for name, why, row in faults:
        raise DataError(
            f"Column {name!r} has the replicate weight {replicate_values(row, name)[0]:g} in row "
            f"{reader.labelled(row.index)[1][0]}. {why}; correct or drop such rows."
        )
    if _are_multipliers(moments / moments[0, 0]):
        raise DataError(
            "The columns of replicate_weights= look like multipliers: they average 1, whatever a "
            f"row's weight. Multiply each by {roles.sampling_weights!r}."
        )


def _are_multipliers(moments: np.ndarray) -> bool:
    """From the mean products of 1, a row's weight and its mean replicate weight."""
    _, weight, replicate = moments[0]
    spread, shared = moments[1, 1] / weight**2 - 1, moments[1, 2] / (weight * replicate) - 1
    return bool(abs(replicate - 1) < 0.2 and spread > 0.01 and shared < 0.3 * spread)


def replicate_columns(batch: Batch, roles: Roles) -> tuple[list[np.ndarray], np.ndarray]:
    """Each replicate's weights, and what to multiply them by to stand in for the batch's."""
    assert batch.weights is not None and roles.sampling_weights
    columns = [replicate_values(batch.table, name) for name in roles.replicate_weights]
    return columns, batch.weights / replicate_values(batch.table, roles.sampling_weights)


def replicate_values(table: Table, name: str) -> np.ndarray:
    try:
        return np.asarray(numeric(table.columns[name]))
    except TypeError as error:
        raise DataError(f"Column {name!r} cannot be a weight: {error}.") from None


def refuse_resampling(roles: Roles, what: str) -> None:
    if roles.replicate_weights:
        raise LrstatsError(
            f"{what} must keep sampling units whole, and replicate weights do not say what those "
            "are. Use performance() on new rows, or cross_validate() with a column of folds."
        )
