"""What an estimator found beside the coefficients, as the summary and the report show it."""

import numbers

import pandas as pd

from lrstats.effects.comparisons import Models
from lrstats.output import document as doc
from lrstats.output import rounding


def extra_facts(models: Models) -> list[tuple[str, str]]:
    """Of a pool, those that hold in every copy."""
    each = [model.estimate.extra.facts() if model.estimate.extra else [] for model in models]
    return [fact for fact in each[0] if all(fact in facts for facts in each)]


def extra_tables(models: Models) -> list[doc.Element]:
    each = [model.estimate.extra.tables() if model.estimate.extra else {} for model in models]
    return [_grid(caption, [tables[caption] for tables in each]) for caption in each[0]]


def _grid(caption: str, frames: list[pd.DataFrame]) -> doc.Grid:
    frame, notes = frames[0], []
    if len(frames) > 1:
        frame = pd.concat(frames).groupby(level=0, sort=False).mean()
        notes.append(f"Each is the mean over the {len(frames)} imputations.")
    rows = [doc.Row([str(label), *map(_cell, values)]) for label, *values in frame.itertuples()]
    header = [str(frame.index.name or ""), *map(str, frame.columns)]
    return doc.Grid(caption, header, rows, footnotes=notes)


def _cell(value: object) -> str:
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    return rounding.number(value) if isinstance(value, float) else str(value)
