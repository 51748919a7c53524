"""A document that belongs to no format. Every string in it is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest
from typing import Literal

Align = Literal["left", "center", "right"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Callout:
    """Something wrong, which the reader must not miss."""

    text: str
    label: str = "Warning"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Pairs of a label and its value."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Row:
    """A group row has its first cell in bold; a level row has it indented."""

    cells: Sequence[str]
    kind: Literal["plain", "group", "level"] = "plain"


@dataclass(frozen=True)
class Span:
    """A header over `width` neighbouring columns. One without text is a gap."""

    text: str
    width: int = 1


@dataclass(frozen=True)
class Grid:
    """`spans`, if any, cover every column. `align` defaults to left, then right for the rest."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    align: Sequence[Align] = ()
    spans: Sequence[Span] = ()
    footnotes: Sequence[str] = ()

    def __post_init__(self) -> None:
        columns = len(self.header)
        if not self.align:
            object.__setattr__(self, "align", ("left", *["right"] * (columns - 1)))
        widths = {len(self.align), *(len(row.cells) for row in self.rows)}
        if self.spans:
            widths.add(sum(span.width for span in self.spans))
        if widths != {columns}:
            raise ValueError(f"Rows, align and spans must each cover the {columns} columns.")

    def placed_spans(self) -> list[tuple[int, Span]]:
        """Each span that has text, after the position of its first column."""
        starts = accumulate((span.width for span in self.spans), initial=0)
        return [(start, span) for start, span in zip(starts, self.spans, strict=False) if span.text]

    def flat_header(self) -> list[str]:
        """The header with each span folded into its cells, for formats with one header row."""
        above = [span.text for span in self.spans for _ in range(span.width)]
        return [": ".join(filter(None, pair)) for pair in zip_longest(above, self.header)]


@dataclass(frozen=True)
class Figure:
    """`size` is the width and height in inches, as in matplotlib."""

    png: bytes = field(repr=False)
    size: tuple[float, float]
    alt: str
    caption: str


Element = Heading | Paragraph | Callout | Bullets | Facts | Grid | Figure


@dataclass(frozen=True)
class Document:
    """The title may be empty, as for a table on its own."""

    title: str
    blocks: Sequence[Element]

    @property
    def tables(self) -> list[Grid]:
        return [block for block in self.blocks if isinstance(block, Grid)]
