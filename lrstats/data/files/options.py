"""The user's overrides of what the readers work out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from lrstats.errors import DataError


@dataclass(frozen=True)
class FileOptions:
    """None leaves a choice to the reader. Sheets and lines are counted from 1."""

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    na_values: str | float | Collection[str | float] | None = None

    def __post_init__(self) -> None:
        if self.separator in ("\\t", "tab"):  # a real tab is hard to type in a shell
            object.__setattr__(self, "separator", "\t")
        sheet, mark, row = self.sheet, self.separator, self.header_row
        one_character = isinstance(mark, str) and len(mark) == 1 and mark.isascii()
        marks = all(isinstance(each, str | int | float) for each in self._marks())
        for name, valid, wanted in [
            ("sheet", type(sheet) in (str, int), "a sheet's name, or its number counted from 1"),
            ("separator", one_character and str(mark) not in '"\r\n\0', 'one character, as ";"'),
            ("decimal", self.decimal in (".", ","), '"." or ","'),
            ("encoding", _is_encoding(self.encoding), 'a name such as "utf-8" or "cp1250"'),
            ("header_row", type(row) is int and row > 0, "a line's number, counted from 1"),
            ("na_values", marks, 'a list of marks, such as ["unknown", -99]'),
        ]:
            if not valid and (value := getattr(self, name)) is not None:
                raise DataError(f"{name}={value!r} cannot be used. Give {wanted}.")

    @property
    def missing_marks(self) -> list[str]:
        return [str(mark).strip() for mark in self._marks()]

    @property
    def missing_numbers(self) -> list[float]:
        """The marks that are numbers, so that -99 stands for -99.0 too."""
        marks = self.missing_marks
        return [float(m) for m in marks if m.removeprefix("-").replace(".", "", 1).isdecimal()]

    def _marks(self) -> Collection[object]:
        marks = () if self.na_values is None else self.na_values
        if isinstance(marks, Collection) and not isinstance(marks, str | dict):
            return marks
        return [marks]


def _is_encoding(name: Any) -> bool:
    try:
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        return False
    return True
