"""The result of pooling fits to imputed data. Each method is a docstring and one call."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from lrstats.errors import LrstatsError
from lrstats.fit import Fit
from lrstats.habits import NoSuchName, no_such_name
from lrstats.inference import anova, coefficients, pooling
from lrstats.literals import (
    AnovaType,
    ReportScale,
)
from lrstats.model import Model
from lrstats.output.plots import EffectPlots
from lrstats.output.report import Contents, report
from lrstats.output.words.naming import UserLabels
from lrstats.public import public
from lrstats.result import Predicted, Result


class Pooled(Result[Predicted]):
    """Estimates combined by Rubin's rules, from `lrstats.pool`.

    Each is pooled on the scale of its interval: a ratio as its log, and a probability as log-odds.
    Joint tests are D1. Quartiles are the first copy's, margins average each fit over its own copy,
    and Table 1 gives means over the copies.
    """

    def __init__(self, models: Sequence[Model]) -> None:
        pooling.check_poolable(models)
        self._models = tuple(models)

    def __repr__(self) -> str:
        return f"<lrstats pool of {len(self._models)} fits of {self.formula!r}>"

    if not TYPE_CHECKING:  # or every misspelt name would pass

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_") and hasattr(Fit, name):
                raise NoSuchName(f"Pooled fits have no {name}. Each fit in .fits has its own.")
            raise no_such_name(name, dir(type(self)))

    # What was fitted

    @property
    def fits(self) -> list[Fit[Predicted]]:
        """The fit to each copy, for checks that Rubin's rules do not cover."""
        return list(map(Fit, self._models))

    # Coefficients

    @property
    def params(self) -> pd.Series:
        """The mean of the fits' estimates, as log-odds."""
        return self.tidy()["estimate"]

    @property
    def bse(self) -> pd.Series:
        """Standard errors, from the variance within and between the fits."""
        return self.tidy()["std_error"]

    @property
    def zvalues(self) -> pd.Series:
        """Each estimate over its standard error."""
        return self.tidy()["z"]

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided p-values from t, on Barnard and Rubin's degrees of freedom."""
        return self.tidy()["p_value"]

    @public
    def cov_params(self) -> pd.DataFrame:
        """The estimates' covariance, within and between the fits together."""
        return pooling.total_covariance(self._models)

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
    def crude(self, alpha: float = 0.05, per: Mapping[str, float] | None = None) -> pd.DataFrame:
        """As `Fit.crude`."""
        return coefficients.odds_ratios(pooling.crude_table(self._models, alpha), per)

    @public
    def variance_components(self) -> pd.DataFrame:
        """The random effects' deviations and correlations, each as its mean over the fits."""
        tables = pd.concat([fit.variance_components() for fit in self.fits])
        return tables.groupby(["group", "term", "kind"], sort=False).mean().reset_index()

    # Tests

    @public
    def anova(self, type: AnovaType = 2, test: Literal["wald", None] = None) -> pd.DataFrame:
        """As `Fit.anova`, by the pooled Wald test, D1."""
        if test not in (None, "wald"):
            raise LrstatsError("Pooled fits have only Wald's test, D1. Leave out test=.")
        return anova.pooled_anova(self._models, type)

    # Output

    @property
    def plot(self) -> EffectPlots:
        """The plots forest, effect and subgroups."""
        return EffectPlots(self._models)

    @public
    def report(
        self,
        path: str | os.PathLike[str],
        labels: UserLabels = None,
        per: Mapping[str, float] | None = None,
        title: str | None = None,
        crude: bool = False,
        *,
        describe_by: str | None = None,
        subgroups: Mapping[str, Any] | None = None,
        scale: ReportScale = None,
        trend: str | Sequence[str] = (),
        pairwise: str | Sequence[str] = (),
    ) -> None:
        """As `Fit.report`, with how the gaps were filled, and without one fit's checks."""
        contents = Contents(
            labels, per, title, crude, describe_by, subgroups, scale, trend, pairwise
        )
        report(self._models, path, contents)
