"""What every part of a report gives, and the settings that they share."""

from typing import NamedTuple

from lrstats.output import document as doc

ALPHA = 0.05
MOST_ROWS = 60  # of one term or variable in a table


class Section(NamedTuple):
    heading: str
    blocks: list[doc.Element]
    method: str = ""  # what the methods paragraph says of it
    notice: str = ""  # a trouble that it found, for the top of the report


NOTHING = Section("", [])
