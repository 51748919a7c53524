"""What an estimator finds beside the coefficients."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from lrstats.numerics.linalg import LinearMap


@dataclass(frozen=True, eq=False)
class Extra(ABC):
    """A saved model keeps every field, so each holds numbers, text, arrays, or lists or dicts of
    those. A tuple comes back as a list. storage/extras.py lists the kinds.
    """

    kind: ClassVar[str]  # in saved files

    @abstractmethod
    def facts(self) -> list[tuple[str, str]]:
        """Labels and their values, for the summary and the report."""

    @property
    def size(self) -> int:
        """How many more parameters the likelihood has than the coefficients."""
        return 0

    @property
    def least_df(self) -> int | None:
        """Where some tests rest on few groups, the fewest degrees of freedom that any has."""
        return None

    def degrees(self, rows: LinearMap) -> np.ndarray | None:
        """The same for each of some linear functions of the coefficients: infinite for z."""
        return None

    def joint_covariance(self) -> np.ndarray | None:
        """Of the coefficients and the further parameters, if means depend on those too."""
        return None

    def notices(self) -> list[str]:
        """What its user must be warned of."""
        return []

    def methods(self) -> list[str]:
        """Sentences for the report's methods paragraph."""
        return []

    def featured(self, is_brief: bool) -> list[str] | None:
        """The terms to show, if all would be too many: a page of them, or any number."""
        return None

    def tables(self) -> dict[str, pd.DataFrame]:
        """By caption, for the summary and the report. The index is the first column."""
        return {}
