"""A column of text cells to numbers, truth values, dates or labels."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lrstats.data.columns import Column, Labels, Numbers, booleans, code_type
from lrstats.data.files import dates
from lrstats.data.files.origin import Origin
from lrstats.data.labels import as_labels
from lrstats.data.series import from_series
from lrstats.errors import quoted

_SIGN, _GAP = "[-+\u2212]?", "[ '\u2019\u00a0\u202f]"
_GAPPED = rf"\d{{1,3}}({_GAP}\d{{3}})+"
_ZEROS = "[.,](00?|0000+)"  # three zeros may be thousands
# Not in every case of letters: "Na" is sodium.
MISSING = (".", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "#N/A", "#NULL!")
_OTHER = {".": ",", ",": "."}
_GROUP = {".": r"(\.\d{3})", ",": r"(,\d{2,3})"}  # India writes 1,00,000
# A cell has the first shape that it matches, and is otherwise a "word".
_SHAPES = {
    "long": _SIGN + r"0*(9\d{15}|[1-9]\d{16,})",  # may be beyond a float's digits
    "whole": rf"{_SIGN}(0*\d{{1,16}}|{_GAPPED})({_ZEROS})?",
    **{f"either{m}": rf"{_SIGN}[1-9]\d?\d?[{m}]\d{{3}}" for m in ".,"},
    **{f"decimal{m}": rf"{_SIGN}((\d+|{_GAPPED})[{m}]\d*|[{m}]\d+)(e[-+]?\d+)?" for m in ".,"},
    **{
        f"grouped{m}": rf"{_SIGN}[1-9]\d?\d?{_GROUP[other]}*[{other}]\d{{3}}([{m}]\d*)?"
        for m, other in _OTHER.items()
    },
    "real": _SIGN + r"(\d+e[-+]?\d+|inf|infinity)",
    "truth": "true|false",
    "date": dates.PATTERN,
    "money": r"[-+(]?([$€£¥] ?-?[\d., ]+|[\d., ]+\x{a0}?[%$€£¥])\)?",
    "measure": r"[-+(<>≤≥~=' ]*\.?\d.*",
}
_NUMBERS = list(_SHAPES)[: list(_SHAPES).index("truth")]
_MOST_BANDS = 25  # "5-9" and "10 mg" are levels while there are few of them
_PROBE = 100


def decimal_marks(cells: list[str]) -> set[str]:
    """The marks that some of these cells use, beyond doubt, before decimals."""
    found = _by_shape(pa.array(cells, pa.string()))
    return {m for m in ".," if f"decimal{m}" in found or f"grouped{m}" in found}


class CellReader:
    """Surveys the shapes of all a column's cells first, so that every chunk is converted alike."""

    def __init__(
        self, name: str, origin: Origin, separator: str, file_marks: Callable[[], set[str]]
    ) -> None:
        self._name, self._origin = name, origin
        self._separator, self._file_marks = separator, file_marks
        self._examples: dict[str, list[str]] = {}  # by shape
        self._lines: dict[str, int] = {}  # of each shape's first example
        self._date_formats = dates.FORMATS
        self._gaps = self._beyond_int64 = self._grouped_decimals = False
        self._last: tuple[Any, Any] = None, None  # cells, and the survey's work on them

    def survey(self, cells: pa.ChunkedArray, lines: np.ndarray) -> None:
        prepared = self._plain(cells)
        if prepared is not None:
            self._last, self._gaps = (cells, prepared), self._gaps or prepared.null_count > 0
            whole = prepared.type == pa.int64()
            probe = pc.unique(cells[:_PROBE].filter(prepared[:_PROBE].is_valid()))
            shape, texts = ("whole", probe) if whole else ("decimal.", _sure_points(probe))
            self._note(shape, texts, lines[pc.index(cells[:_PROBE], texts[0]).as_py()])
            return
        codes, texts = self._distinct(cells)
        self._last = cells, (codes, texts)
        self._gaps |= texts.null_count > 0
        for shape, found in _by_shape(texts.drop_null()).items():
            self._note(shape, found, lines[np.argmax(codes == texts.index(found[0]).as_py())])
            if shape == "date":
                self._date_formats = dates.fitting(found.to_pylist(), self._date_formats)
            if shape.startswith("grouped"):
                self._grouped_decimals |= pc.match_substring(found, shape[-1]).true_count > 0
            if shape == "long":
                self._beyond_int64 |= any(
                    int(t.lstrip("-+\u2212")) >= 2**63 for t in found.to_pylist()
                )

    def convert(self, cells: pa.ChunkedArray) -> Column:
        column = self._converted(cells)
        is_real = isinstance(column, Numbers) and column.kind == "real"
        identifiers = self._origin.identifiers
        if is_real and (identifiers is None or self._name in identifiers):
            codes, texts = self._distinct(cells)
            if pc.count_distinct(texts).as_py() > len(as_labels(column).levels):
                doubt = (
                    f"Column {self._name!r} writes one number in two ways, as 3.1 and 3.10. Make "
                    f"it numeric if those are equal, or write C({quoted(self._name)}) if not."
                )
                return labels(codes, texts, doubt)
        is_identifier = self._name in (identifiers or ())
        if is_identifier and isinstance(column, Numbers) and column.kind == "whole":
            self._tell_of_padding(cells, column)
        return without_codes(column, self._origin)

    def _tell_of_padding(self, cells: pa.ChunkedArray, column: Numbers) -> None:
        """Spreadsheets strip the zeros from some IDs, so 01 and 1 are more often one than two."""
        is_padded = np.asarray(pc.starts_with(cells, "0").fill_null(False))
        if is_padded.any() and np.isin(column.values[is_padded], column.values[~is_padded]).any():
            self._origin.tell(
                f"Column {self._name!r} of {self._origin.name} writes an ID in two ways, as 01 and "
                "1, and they are taken as the same. If they differ, put a letter before each."
            )

    def _converted(self, cells: pa.ChunkedArray) -> Column:
        kind, doubt = self._verdict()
        number_type = pa.int64() if kind == "whole" else pa.float64()
        number_kind: Any = "whole" if kind == "whole" else "real"
        prepared = self._last[1] if self._last[0] is cells else self._plain(cells)
        if isinstance(prepared, pa.ChunkedArray) and kind in ("whole", "."):
            return Numbers(prepared.cast(number_type).to_numpy(), number_kind)
        codes, texts = prepared if isinstance(prepared, tuple) else self._distinct(cells)
        if kind == "labels":
            return labels(codes, texts, doubt)
        if kind == "truth":
            truth = pc.equal(pc.utf8_lower(texts), "true").fill_null(False)
            return booleans(np.asarray(truth)[codes], np.asarray(texts.is_null())[codes])
        if kind == "date":
            moments = dates.moments(texts.to_pylist(), self._date_formats[0])
            return from_series(moments, self._name).take(codes)
        texts = pc.replace_substring_regex(texts, rf"(\d){_ZEROS}$", r"\1")
        texts = pc.replace_substring_regex(texts, rf"^\+|{_GAP}|[{_OTHER.get(kind, '.,')}]", "")
        texts = pc.replace_substring(pc.replace_substring(texts, "\u2212", "-"), ",", ".")
        return Numbers(np.asarray(texts.cast(number_type).take(codes)), number_kind)

    def doubt_as_text(self) -> str | None:
        """For a format with types, where text is never converted."""
        kind, doubt = self._verdict()
        if kind in ("labels", "truth"):
            return doubt
        return self._doubt(min(self._lines), "numbers or dates stored as text", "Convert it")[1]

    def _verdict(self) -> tuple[str, str | None]:
        """The kind ("whole", a decimal mark, "truth", "date" or "labels"), and any doubt."""
        seen = self._examples
        numbers = [shape for shape in _NUMBERS if shape in seen]
        others = [shape for shape in seen if shape not in numbers]
        correct = "Correct the cell, or name it in na_values= if it means missing"
        if numbers and not others:
            mark, doubt = self._number_verdict()
            thousands = {"whole", f"either{_OTHER.get(mark)}", f"grouped{mark}"}
            whole = not doubt and set(seen) <= thousands and not self._grouped_decimals
            return ("whole" if whole else mark), doubt
        if list(seen) in ([], ["truth"]):
            return ("truth" if others else "whole"), None
        if list(seen) == ["date"]:
            if len({form[:2] for form in self._date_formats}) == 1:
                return "date", None
            why = "dates whose day, month and year cannot be told for sure"
            return self._doubt("date", why, "Write every date as 2024-01-31")
        # One number among several bands ("0", "1-5", "6+") is a band too.
        if numbers and (self._count(numbers) > 1 or self._count(others) == 1):
            stray = min(others, key=self._lines.__getitem__)
            return self._doubt(
                stray, f"text among numbers such as {seen[numbers[0]][0]!r}", correct
            )
        if self._count(["date"]) > 1:
            stray = next(shape for shape in seen if shape != "date")
            return self._doubt(stray, f"text among dates such as {seen['date'][0]!r}", correct)
        for shape, most in (("money", 1), ("measure", _MOST_BANDS)):
            if self._count([shape]) > most:
                return self._doubt(shape, "numbers with units or signs", "Save plain numbers")
        return "labels", None

    def _number_verdict(self) -> tuple[str, str | None]:
        seen, given = self._examples, self._origin.options.decimal
        if set(seen) <= {"whole", "long"}:
            if "long" in seen and (self._gaps or self._beyond_int64):
                return self._doubt("long", "numbers too long to hold exactly", "Rescale them")
            return "whole", None
        sure = {shape[-1]: shape for shape in seen if shape[:-1] in ("decimal", "grouped")}
        unsure = [mark for mark in ".," if f"either{mark}" in seen]
        choose = 'Give decimal="." or decimal=",", and use that mark in every cell'
        if mark := given or next(iter(sure), None):
            other = _OTHER[mark]
            # Beside 2,5 a cell 1.234 may be a slip, unless others are written as 1.234,5.
            slip = other in unsure and not given and f"grouped{mark}" not in seen
            if other in sure or slip:
                why = f"a number that does not fit the decimal mark {mark!r}"
                return self._doubt(sure.get(other, f"either{other}"), why, choose)
            return mark, None
        if not unsure:
            return ".", None
        shape, marks = f"either{unsure[0]}", self._file_marks()
        # A point is usual everywhere but between semicolons; between commas, nothing else is.
        usual = self._separator == "," or (self._separator != ";" and unsure == ["."])
        likely = marks or ({"."} if usual else set())
        if len(unsure) > 1 or len(likely) != 1 or likely == {self._separator}:
            return self._doubt(
                shape, "a point or comma that could mark either decimals or thousands", choose
            )
        (mark,), cell = likely, seen[shape][0]
        if unsure != [mark] or not (marks or self._separator == ","):
            self._origin.tell(
                f"In column {self._name!r} of {self._origin.name}, {cell!r} is read as "
                f'{cell.replace(_OTHER[mark], "")}. Give decimal="{_OTHER[mark]}" if that is '
                f'wrong, or decimal="{mark}" if right.'
            )
        return mark, None

    def _doubt(self, shape: str, trouble: str, way_out: str) -> tuple[str, str]:
        term = quoted(self._name)
        return "labels", (
            f"Column {self._name!r} has {trouble}: {self._examples[shape][0][:60]!r} on "
            f"{self._origin.at(self._lines[shape])}. {way_out}; or write C({term}) if every "
            "value is a category."
        )

    def _count(self, shapes: list[str]) -> int:
        return sum(len(self._examples.get(shape, ())) for shape in shapes)

    def _note(self, shape: str, texts: pa.Array, line: int) -> None:
        self._lines.setdefault(shape, line)
        both = [*self._examples.get(shape, ()), *texts[: _MOST_BANDS + 1].to_pylist()]
        self._examples[shape] = list(dict.fromkeys(both))[: _MOST_BANDS + 1]

    def _plain(self, cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """The quick way, for clean numbers. A cast that fails is slow, so a few cells go first."""
        if self._origin.options.missing_marks:
            return None
        if pc.min(pc.binary_length(cells)).as_py() == 0:
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
        probe = pc.unique(cells[:_PROBE]).drop_null()
        with suppress(pa.ArrowInvalid):
            probe.cast(pa.float64())
            if len(_sure_points(probe)):
                return cells.cast(pa.float64())
            if len(probe.cast(pa.int64())):
                values = cells.cast(pa.int64())
                extremes = pc.min_max(values).as_py().values()
                return values if max(map(abs, extremes)) < 9 * 10**15 else None
        return None

    def _distinct(self, cells: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
        codes, texts = distinct(cells)
        # A space before a cell hides its quotes from the parser.
        texts = pc.replace_substring_regex(texts, r'^\s+"(.*)"\s*$', r"\1")
        return codes, tidied(texts, [*MISSING, *self._origin.options.missing_marks])


def distinct(cells: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Codes into the column's distinct cells, so that each is judged once."""
    encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    return encoded.indices.to_numpy(), encoded.dictionary


def tidied(texts: pa.Array, marks: Sequence[str]) -> pa.Array:
    """Without outer spaces, and null where empty or one of the missing marks."""
    texts = pc.utf8_trim_whitespace(pc.utf8_trim(texts, "\0\u200b\ufeff"))
    if pc.string_is_ascii(texts).false_count:  # an accent has two spellings that look the same
        composed = [text and unicodedata.normalize("NFC", text) for text in texts.to_pylist()]
        texts = pa.array(composed, texts.type)
    return pc.if_else(pc.is_in(texts, pa.array(["", *marks], texts.type)), None, texts)


def labels(codes: np.ndarray, texts: pa.Array, doubt: str | None) -> Labels:
    levels = texts.unique().drop_null().sort()  # Arrow sorts a million IDs faster than Python
    recoded = pc.index_in(texts, levels).fill_null(-1).to_numpy().astype(code_type(len(levels)))
    return Labels(recoded[codes], tuple(levels.to_pylist()), doubt=doubt)


def without_codes(column: Column, origin: Origin) -> Column:
    """NaN in place of the numbers that the user says are missing. -99 stands for -99.0 too."""
    marks = origin.options.missing_marks
    codes = [float(m) for m in marks if m.removeprefix("-").replace(".", "", 1).isdecimal()]
    if not codes or isinstance(column, Labels) or column.kind == "date":
        return column
    coded = np.isin(column.values, codes)
    return Numbers(np.where(coded, np.nan, column.values), column.kind) if coded.any() else column


def _sure_points(numbers: pa.Array) -> pa.Array:
    """The numbers whose point can mark neither thousands nor a whole number's .0."""
    unsure = pc.match_substring_regex(
        numbers, rf"^[^.]*$|^[-+]?([1-9]\d?\d?\.\d{{3}}|\d+{_ZEROS})$"
    )
    return numbers.filter(pc.invert(unsure))


def _by_shape(texts: pa.Array) -> dict[str, pa.Array]:
    found = {}
    numeric = pc.match_substring_regex(texts, r"(?i)\d|^(\W?inf|true$|false$)")
    rest, words = texts.filter(numeric), pc.invert(numeric)
    for shape, pattern in _SHAPES.items():
        if not len(rest):
            break
        matches = pc.match_substring_regex(rest, f"(?is)^({pattern})$")
        if matches.true_count:
            found[shape], rest = rest.filter(matches), rest.filter(pc.invert(matches))
    if len(rest := pa.concat_arrays([texts.filter(words), rest])):
        found["word"] = rest
    return found
