"""What an estimator found beside the coefficients, as the summary and the report show it."""

import numbers

import pandas as pd

from lrstats.model import Model
from lrstats.output import document as doc
from lrstats.output import rounding


def extra_facts(model: Model) -> list[tuple[str, str]]:
    return model.estimate.extra.facts() if model.estimate.extra else []


def extra_tables(model: Model) -> list[doc.Element]:
    tables = model.estimate.extra.tables() if model.estimate.extra else {}
    return [_grid(caption, frame) for caption, frame in tables.items()]


def _grid(caption: str, frame: pd.DataFrame) -> doc.Grid:
    rows = [doc.Row([str(label), *map(_cell, values)]) for label, *values in frame.itertuples()]
    return doc.Grid(caption, [str(frame.index.name or ""), *map(str, frame.columns)], rows)


def _cell(value: object) -> str:
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    return rounding.number(value) if isinstance(value, float) else str(value)
