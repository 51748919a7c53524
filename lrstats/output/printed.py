"""A document that shows itself in a terminal and in a notebook."""

from lrstats.output.document import Document
from lrstats.output.writers import html, text

_WIDTH = 96


class Printed:
    """`print` gives plain text, and a notebook shows HTML."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def __repr__(self) -> str:
        return text.render(self._document, _WIDTH).rstrip("\n")

    def _repr_html_(self) -> str:
        return html.fragment(self._document)
