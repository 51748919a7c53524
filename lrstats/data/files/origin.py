"""What every format's reader shares: the user's overrides, the file, and its cells."""

from collections.abc import Collection, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lrstats.errors import DataError, LrstatsError, unknown_keyword, warn

CHUNK_ROWS = 250_000


@dataclass(frozen=True)
class FileOptions:
    """Overrides. None leaves a choice to the reader. Sheets and lines are counted from 1."""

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
            ("encoding", type(self.encoding) is str, 'a name such as "utf-8" or "cp1250"'),
            ("header_row", type(row) is int and row > 0, "a line's number, counted from 1"),
            ("na_values", marks, 'a list of marks, such as ["unknown", -99]'),
        ]:
            if not valid and (value := getattr(self, name)) is not None:
                raise DataError(f"{name}={value!r} cannot be used. Give {wanted}.")

    @property
    def missing_marks(self) -> list[str]:
        return [str(mark).strip() for mark in self._marks()]

    def _marks(self) -> Collection[object]:
        marks = () if self.na_values is None else self.na_values
        if isinstance(marks, Collection) and not isinstance(marks, str | dict):
            return marks
        return [marks]


def file_options(keywords: Mapping[str, Any], *also_known: str) -> FileOptions:
    """From the spare keywords of a call, whose own are `also_known`."""
    names = [each.name for each in fields(FileOptions)]
    for name in keywords.keys() - names:
        raise unknown_keyword(name, [*also_known, *names])
    return FileOptions(**keywords)


@dataclass
class Origin:
    """A file, and how messages speak of it."""

    path: str
    name: str
    options: FileOptions = field(default_factory=FileOptions)
    hints: Collection[str] = ()  # the names of the columns in use
    identifiers: Container[str] | None = ()  # where 3.1 is not 3.10; None for every column
    encoding: str | None = None  # given or detected
    unit: str = "row"
    labels: dict[str, str] = field(default_factory=dict)  # of variables
    told: set[str] = field(default_factory=set)

    def at(self, line: int) -> str:
        return f"{self.unit} {line} of {self.name}"

    def tell(self, message: str) -> None:
        """Warn once, however many passes are made."""
        if message not in self.told:
            self.told.add(message)
            warn(message)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """The libraries fail on a damaged file with errors of every class."""
        try:
            yield
        except (LrstatsError, Warning, MemoryError):
            raise
        except Exception as error:
            trouble = f"cannot be read ({error})"
            advice = "Correct its ending if that is not its format, or save it again if damaged"
            if isinstance(error, PermissionError | FileNotFoundError):
                advice = "Check its path and permissions, and close it in other programs"
            elif isinstance(error, UnicodeError) or "encoding" in str(error):  # pyreadstat's word
                trouble = f"is not text in {self.encoding or 'a known encoding'} ({error})"
                advice = (
                    'Name its encoding: encoding="cp1252" for Western Windows, "cp1250" for '
                    "Central European. If it is no text file, give it the ending of its format"
                )
            raise DataError(f"{self.name} {trouble}. {advice}.") from error


class CellBlock(NamedTuple):
    cells: dict[int, pa.ChunkedArray]  # by the column's position
    lines: np.ndarray  # where each row is in the file
