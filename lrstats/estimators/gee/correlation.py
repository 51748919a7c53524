"""The working correlation that a fit found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.data.columns import Level
from lrstats.estimators.extra import Extra
from lrstats.estimators.gee.structures import STRUCTURES, Autoregressive, Unstructured

_MOST_SHOWN = 12  # times


@dataclass(frozen=True, eq=False)
class WorkingCorrelation(Extra):
    kind = "working correlation"

    structure: str
    parameters: np.ndarray
    time: str | None
    levels: list[Level]  # the times of an unstructured one

    def value(self) -> float | pd.DataFrame:
        return self._table() if self.structure == Unstructured.name else self._number()

    def facts(self) -> list[tuple[str, str]]:
        text = STRUCTURES[self.structure].title
        if self.structure == Unstructured.name:
            text += f", by {self.time}"
            text += "; see working_correlation()" if len(self.levels) > _MOST_SHOWN else ""
        elif self.structure == Autoregressive.name:
            text += f", {self._number():.4g} for a gap of 1 in {self.time}"
        else:
            text += f", {self._number():.3g}"
        return [("Working correlation", text)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Working correlation": self._table()} if 0 < len(self.levels) <= _MOST_SHOWN else {}

    def _number(self) -> float:
        if self.structure == Autoregressive.name:
            sign, rate = self.parameters
            return float(sign * np.exp(-rate))
        return float(self.parameters[0])

    def _table(self) -> pd.DataFrame:
        times = pd.Index(self.levels, name=self.time)
        return pd.DataFrame(self.parameters, times, times, copy=True)
