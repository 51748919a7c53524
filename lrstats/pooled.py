"""The result of pooling fits to imputed data. Each method is a docstring and one call."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from lrstats.data.columns import Level
from lrstats.data.files import file_options
from lrstats.effects import interaction, margins, nonlinearity, odds, subgroups, trend
from lrstats.effects.pooled_prediction import pooled_predictions
from lrstats.errors import LrstatsError
from lrstats.fit import Fit, Settings
from lrstats.habits import NoSuchName, no_such_name
from lrstats.inference import anova, coefficients, pooling, wald
from lrstats.inference.distributions import Test
from lrstats.model import Model
from lrstats.output import sentences, table_one
from lrstats.output.naming import Labels
from lrstats.output.plots import EffectPlots
from lrstats.output.report import Contents, report
from lrstats.output.summary import Summary, pooled_summary
from lrstats.public import public


class Pooled:
    """Estimates combined by Rubin's rules, from `lrstats.pool`.

    Each is pooled on the scale of its interval: a ratio as its log, and a probability as log-odds.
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

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    # What was fitted

    @property
    def fits(self) -> list[Fit]:
        """The fit to each copy, for checks that Rubin's rules do not cover."""
        return list(map(Fit, self._models))

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self._models[0].formula

    @property
    def event(self) -> Level | None:
        """As `Fit.event`."""
        return self.fits[0].event

    @property
    def classes(self) -> list[Level]:
        """As `Fit.classes`."""
        return self.fits[0].classes

    @property
    def nobs(self) -> int:
        """The number of rows in each fit."""
        return self._models[0].tally.nobs

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped because a value, such as the outcome, was still missing."""
        return self._models[0].tally.dropped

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
    def predict(
        self,
        new: Any = None,
        scale: str = "probability",
        interval: bool = False,
        alpha: float = 0.05,
        unseen: str = "raise",
        random: str = "fitted",
        **reading: Any,
    ) -> Any:
        """As `Fit.predict`. Without `new`, each fitted row's is pooled over its imputed values."""
        files = file_options(reading, "scale", "interval", "alpha", "unseen", "random")
        return pooled_predictions(self._models, new, scale, interval, alpha, unseen, random, files)

    # Tests

    @public
    def anova(self, type: int = 2, test: str | None = None) -> pd.DataFrame:
        """As `Fit.anova`, by the pooled Wald test, D1."""
        if test not in (None, "wald"):
            raise LrstatsError("Pooled fits have only Wald's test, D1. Leave out test=.")
        return anova.pooled_anova(self._models, type)

    @public
    def wald_test(self, hypotheses: str | Sequence[str]) -> Test:
        """As `Fit.wald_test`, by D1."""
        return wald.wald_test(self._models, hypotheses)

    @public
    def nonlinearity_test(self, variable: str) -> Test:
        """As `Fit.nonlinearity_test`, by D1."""
        return nonlinearity.nonlinearity_test(self._models, variable)

    # Effects

    @public
    def contrast(self, expression: str | Sequence[str], alpha: float = 0.05) -> pd.DataFrame:
        """As `Fit.contrast`."""
        return wald.contrast(self._models, expression, alpha)

    @public
    def odds_ratios_for(
        self,
        variable: str,
        values: Any = None,
        reference: Any = None,
        by: str | None = None,
        at: Settings = None,
        alpha: float = 0.05,
        per: Mapping[str, float] | None = None,
        pairwise: bool = False,
        adjust: str | None = "auto",
    ) -> pd.DataFrame:
        """As `Fit.odds_ratios_for`. Quartiles are those of the first copy."""
        return odds.odds_ratios_for(
            self._models, variable, values, reference, by, at, alpha, per, pairwise, adjust
        )

    @public
    def margins(
        self,
        variables: str | Sequence[str] | None = None,
        by: str | None = None,
        at: Settings = None,
        scale: str = "difference",
        alpha: float = 0.05,
        pairwise: bool = False,
        adjust: str | None = "auto",
    ) -> pd.DataFrame:
        """As `Fit.margins`. Each fit is averaged over its own copy's rows."""
        return margins.margins(self._models, variables, by, at, scale, alpha, pairwise, adjust)

    @public
    def adjusted_probabilities(
        self,
        variable: str,
        values: Any = None,
        by: str | None = None,
        at: Settings = None,
        alpha: float = 0.05,
    ) -> pd.DataFrame:
        """As `Fit.adjusted_probabilities`."""
        return margins.adjusted_probabilities(self._models, variable, values, by, at, alpha)

    @public
    def subgroups(
        self,
        variable: str,
        by: str | Sequence[str],
        alpha: float = 0.05,
        per: Mapping[str, float] | None = None,
    ) -> pd.DataFrame:
        """As `Fit.subgroups`. Impute with these interactions in the formula."""
        return subgroups.subgroups(self._models, variable, by, alpha, per)

    @public
    def interaction(self, a: str, b: str, alpha: float = 0.05) -> pd.DataFrame:
        """As `Fit.interaction`."""
        return interaction.interaction(self._models, a, b, alpha)

    @public
    def trend_test(self, variable: str, scores: Any = None) -> trend.Trend:
        """As `Fit.trend_test`, by D1."""
        return trend.trend_test(self._models, variable, scores)

    # Output

    @public
    def summary(self, alpha: float = 0.05) -> Summary:
        """As `Fit.summary`."""
        return pooled_summary(self._models, alpha)

    @public
    def describe(self, by: str | None = None, labels: Labels = None) -> table_one.TableOne:
        """As `Fit.describe`. Each number is its mean over the copies."""
        return table_one.describe(self._models, by, labels)

    @public
    def interpret(
        self, alpha: float = 0.05, labels: Labels = None, per: Mapping[str, float] | None = None
    ) -> list[str]:
        """As `Fit.interpret`."""
        return sentences.interpret(self._models, alpha, labels, per)

    @property
    def plot(self) -> EffectPlots:
        """The plots forest, effect and subgroups."""
        return EffectPlots(self._models)

    @public
    def report(
        self,
        path: str | os.PathLike[str],
        labels: Labels = None,
        per: Mapping[str, float] | None = None,
        title: str | None = None,
        crude: bool = False,
        *,
        describe_by: str | None = None,
        subgroups: Mapping[str, Any] | None = None,
        scale: str | None = None,
        trend: str | Sequence[str] = (),
        pairwise: str | Sequence[str] = (),
    ) -> None:
        """As `Fit.report`, with how the gaps were filled, and without one fit's checks."""
        contents = Contents(
            labels, per, title, crude, describe_by, subgroups, scale, trend, pairwise
        )
        report(self._models, path, contents)
