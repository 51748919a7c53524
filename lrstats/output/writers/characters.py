"""What every format must do about the characters in users' text."""

import re
import unicodedata

_LINE_BREAK = re.compile(r"\r\n|[\r\v\f\x85\u2028\u2029]")
# A terminal obeys these, XML forbids them, or UTF-8 cannot encode them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """`text` with one kind of line break, and with control characters spelled out."""
    text = _LINE_BREAK.sub("\n", text).replace("\t", " ")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """Printable `text` for a place that cannot hold a line break."""
    return printable(text).replace("\n", " ").strip()


def display_width(text: str) -> int:
    """The columns that `text` takes: two for an East Asian character, none for an accent."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )
