"""What an estimator finds beside the coefficients."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd


@dataclass(frozen=True, eq=False)
class Extra(ABC):
    """A saved model keeps every field, so each holds numbers, text, arrays, or lists or dicts of
    those. A tuple comes back as a list. storage/extras.py lists the kinds.
    """

    kind: ClassVar[str]  # in saved files

    @abstractmethod
    def facts(self) -> list[tuple[str, str]]:
        """Labels and their values, for the summary and the report."""

    def methods(self) -> list[str]:
        """Sentences for the report's methods paragraph."""
        return []

    def featured(self, is_brief: bool) -> list[str] | None:
        """The terms to show, if all would be too many: a page of them, or any number."""
        return None

    def tables(self) -> dict[str, pd.DataFrame]:
        """By caption, for the summary and the report. The index is the first column."""
        return {}
