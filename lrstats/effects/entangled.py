"""Expressions of one column of text cannot always be varied one at a time."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from lrstats.data.columns import Table
from lrstats.data.labels import as_labels
from lrstats.effects.variables import stand_ins, variable_tables, variables
from lrstats.errors import LrstatsError, listed
from lrstats.formula.tree import columns_of
from lrstats.model import Model


def check_free_to_vary(model: Model, name: str, fixed: Collection[str]) -> None:
    """No address ends in both ".edu" and ".com", so no average may include one that does."""
    known = variables(model)
    sources = {
        key: set(columns_of(node))
        for key, node in stand_ins(model).items()
        if known[key].kind == "factor" and (key == name or key not in fixed)
    }
    own = sources.pop(name, set())
    if not (others := [key for key, columns in sources.items() if columns & own]):
        return

    def combinations(table: Table) -> set[tuple[Any, ...]]:
        labels = [as_labels(table.columns[key]) for key in (name, *others)]
        codes = pd.DataFrame({place: each.codes for place, each in enumerate(labels)})
        rows = codes.drop_duplicates().to_numpy()
        return {
            tuple(each.levels[at] for each, at in zip(labels, row, strict=True)) for row in rows
        }

    seen: set[tuple[Any, ...]] = set()  # a loaded model cannot tell which combinations occur
    if model.has("rows"):
        seen = variable_tables(model).reduce(combinations, lambda a, b: a | b)
    if not seen or len(seen) < len(known[name].levels) * len({each[1:] for each in seen}):
        held = {key: known[key].levels[0] for key in others}
        raise LrstatsError(
            f"{name} is made from the same text as {listed(others)}, and changing it alone may "
            "give combinations that no row has. Make one column of the categories and "
            f"fit that, or ask for this variable alone with at={held}."
        )
