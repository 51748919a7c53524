"""Results that show themselves in a terminal and in a notebook."""

import pandas as pd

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


class Measures(pd.Series):
    """Counts beside rates. pandas would print them all with six decimals."""

    def __repr__(self) -> str:
        texts = [f"{value:.0f}" if value % 1 == 0 else f"{value:.6g}" for value in self.tolist()]
        return f"{pd.Series(texts, self.index).to_string()}\nName: {self.name}, dtype: {self.dtype}"
