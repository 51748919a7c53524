"""The result of pooling fits to imputed data."""

from collections.abc import Mapping, Sequence

import pandas as pd

from lrstats.inference import coefficients, pooling
from lrstats.model import Model
from lrstats.output.summary import Summary, pooled_summary
from lrstats.public import public


class Pooled:
    """Estimates combined by Rubin's rules, from `lrstats.pool`."""

    def __init__(self, models: Sequence[Model]) -> None:
        pooling.check_poolable(models)
        self._models = tuple(models)

    def __repr__(self) -> str:
        return f"<lrstats pool of {len(self._models)} fits of {self._models[0].formula!r}>"

    @property
    def params(self) -> pd.Series:
        """The mean of the fits' estimates, as log-odds."""
        return self.tidy()["estimate"]

    @property
    def bse(self) -> pd.Series:
        """Standard errors, from the variance within and between the fits."""
        return self.tidy()["std_error"]

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided p-values from t, on Barnard and Rubin's degrees of freedom."""
        return self.tidy()["p_value"]

    @public
    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """As `Fit.tidy`, with `df` and the fraction of missing information, `fmi`."""
        return pooling.pooled_table(self._models, alpha)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Intervals for the log-odds."""
        return self.tidy(alpha)[["lower", "upper"]]

    @public
    def odds_ratios(
        self, alpha: float = 0.05, per: Mapping[str, float] | None = None
    ) -> pd.DataFrame:
        """As `Fit.odds_ratios`."""
        self._models[0].require("odds_ratios()", "odds")
        return coefficients.odds_ratios(self.tidy(alpha), per)

    @public
    def summary(self, alpha: float = 0.05) -> Summary:
        """As `Fit.summary`."""
        return pooled_summary(self._models, alpha)
