"""Formats whose columns have types: Parquet, Stata, SPSS and SAS."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from lrstats.data.columns import Column, Labels, Numbers, code_type
from lrstats.data.files import dates
from lrstats.data.files.cells import CellReader, distinct, labels, tidied, without_codes
from lrstats.data.files.origin import CHUNK_ROWS, CellBlock, Origin
from lrstats.data.series import from_series, to_series
from lrstats.errors import missing_extra

STAT_READERS = {
    ".dta": ("read_dta", "dta"),
    ".sav": ("read_sav", "sav"),
    ".zsav": ("read_sav", "sav"),
    ".sas7bdat": ("read_sas7bdat", "sas"),
    ".xpt": ("read_xport", "sas"),
}


class Parquet:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        with pyarrow.parquet.ParquetFile(origin.path) as file:
            self._stored = file.schema_arrow.names
        index = re.compile(r"__index_level_\d+__")  # pandas' row names
        self.header = ["" if index.fullmatch(name) else name.strip() for name in self._stored]

    def reader(self, place: int) -> "TypedReader":
        return TypedReader(self.header[place], self._origin, {}, find_whole=False)

    def blocks(self, places: list[int], whole: bool) -> Iterator[CellBlock]:
        names, done = [self._stored[place] for place in places], 0
        path, buffer = self._origin.path, 0 if whole else 2**20
        with pyarrow.parquet.ParquetFile(path, pre_buffer=whole, buffer_size=buffer) as file:
            for part in [file.read(names)] if whole else file.iter_batches(CHUNK_ROWS, None, names):
                cells = dict(zip(places, pa.table(part).select(names).columns, strict=True))
                yield CellBlock(cells, np.arange(len(part)) + done + 1)
                done += len(part)


class StatFile:
    def __init__(self, origin: Origin, ending: str) -> None:
        try:
            import pyreadstat
        except ImportError:
            raise missing_extra(f"Reading {origin.name}", "stat") from None
        function, self._package = STAT_READERS[ending]
        # Old Stata files and transport files do not name their code page.
        encoding = origin.options.encoding or ("utf-8" if ending in (".dta", ".xpt") else None)
        origin.encoding = encoding = encoding and codecs.lookup(encoding).name
        self._origin = origin
        self._read = partial(getattr(pyreadstat, function), origin.path, encoding=encoding)
        _, about = self._read(metadataonly=True)
        self.header: list[str] = about.column_names
        self._labels, self._forms = about.variable_value_labels, about.original_variable_types
        origin.labels = {name: text for name, text in about.column_names_to_labels.items() if text}
        if ending == ".sas7bdat":  # SAS keeps value labels in a catalogue beside the data
            own = os.path.splitext(origin.path)[0] + ".sas7bcat"
            shared = os.path.join(os.path.dirname(origin.path), "formats.sas7bcat")
            if catalogue := next(filter(os.path.exists, [own, shared]), None):
                found = pyreadstat.read_sas7bcat(catalogue, encoding=encoding)[1].value_labels
                sets = {_without_width(form): each for form, each in found.items()}
                forms = about.variable_to_label.items()
                self._labels = {name: sets.get(_without_width(form), {}) for name, form in forms}

    def reader(self, place: int) -> "TypedReader":
        name = self.header[place]
        return TypedReader(name, self._origin, self._labels.get(name, {}), find_whole=True)

    def blocks(self, places: list[int], whole: bool) -> Iterator[CellBlock]:
        names, done = {place: self.header[place] for place in places}, 0
        while True:
            frame, _ = self._read(
                usecols=list(names.values()),
                disable_datetime_conversion=True,
                row_offset=done,
                row_limit=0 if whole else CHUNK_ROWS,
            )
            table, cells = pa.Table.from_pandas(frame, nthreads=1), {}
            for place, name in names.items() if len(frame) else ():
                cells[place] = dates.displayed(table[name], self._package, self._forms.get(name))
            yield CellBlock(cells, np.arange(len(frame)) + done + 1)
            if whole or len(frame) < CHUNK_ROWS:
                return
            done += len(frame)


class TypedReader:
    """With `find_whole`, for formats that store codes as floats, their values decide."""

    def __init__(
        self, name: str, origin: Origin, value_labels: dict[Any, str], find_whole: bool
    ) -> None:
        self._name, self._origin, self._whole = name, origin, find_whole
        self._value_labels = value_labels  # emptied by the first value that has none
        self._codes: set[Any] = set()
        self._text = CellReader(name, origin, ",", lambda: {"."})

    def survey(self, cells: pa.ChunkedArray, lines: np.ndarray) -> None:
        if _is_text(cells):
            self._text.survey(cells.cast(pa.string()), lines)
        if not (self._whole or self._value_labels):
            return
        column = self._stored(cells)
        if isinstance(column, Numbers):
            values = column.values[~column.missing()]
            self._whole &= bool(((values == np.rint(values)) & (abs(values) < 2**53)).all())
        if self._value_labels:
            self._codes.update(column.levels if isinstance(column, Labels) else np.unique(values))
            if not self._codes <= self._value_labels.keys():
                self._value_labels, self._codes = {}, set()

    def convert(self, cells: pa.ChunkedArray) -> Column:
        column = self._stored(cells)
        if self._codes:
            return self._labelled(column)
        if isinstance(column, Labels):
            text = _is_text(cells) and column.levels
            return replace(column, doubt=self._text.doubt_as_text()) if text else column
        if self._whole and column.kind != "date":
            gaps = column.missing().any()
            return Numbers(column.values if gaps else column.values.astype(np.int64), "whole")
        return column

    def _stored(self, cells: pa.ChunkedArray) -> Column:
        marks = self._origin.options.missing_marks
        if _is_text(cells):
            codes, texts = distinct(cells.cast(pa.string()))
            return labels(codes, tidied(texts, marks), None)
        series = as_series(cells)
        column = from_series(series, self._name)
        is_declared = isinstance(column, Labels) and column.declared
        if is_declared and (gone := [each for each in series.cat.categories if each in marks]):
            return from_series(series.cat.remove_categories(gone), self._name)
        return without_codes(column, self._origin)

    def _labelled(self, column: Column) -> Labels:
        marks = self._origin.options.missing_marks
        names = {code: self._value_labels[code].strip() for code in sorted(self._codes)}
        names = {code: name for code, name in names.items() if name not in marks}
        uses = Counter(names.values())  # codes that share a label stay apart
        levels = tuple(
            name if name and uses[name] == 1 else f"{name} ({str(code).removesuffix('.0')})".strip()
            for code, name in names.items()
        )
        codes = pd.Index(list(names)).get_indexer(to_series(column))
        numbers = None if isinstance(column, Labels) else tuple(map(float, names))
        return Labels(codes.astype(code_type(len(levels))), levels, declared=True, numbers=numbers)


def as_series(cells: pa.ChunkedArray) -> pd.Series:
    if _is_text(cells):
        codes, texts = distinct(cells.cast(pa.string()))
        return tidied(texts, []).take(codes).to_pandas()
    if pa.types.is_integer(cells.type) and cells.null_count:
        return pd.Series(pd.arrays.ArrowExtensionArray(cells))  # stays whole
    return cells.to_pandas(date_as_object=False)


def _without_width(form: str) -> str:
    """A SAS format's name never ends in a digit."""
    return form.rstrip("0123456789.").upper()


def _is_text(cells: pa.ChunkedArray) -> bool:
    return cells.type in (pa.string(), pa.large_string(), pa.string_view())
