"""The `Fit` that users hold. Each method is a docstring and one call."""

import os
from collections.abc import Mapping, Sequence
from typing import (
    TYPE_CHECKING,
    Any,
    Unpack,
    cast,
    overload,
)

import pandas as pd

from lrstats import storage
from lrstats.data.files import file_options
from lrstats.diagnostics import (
    brant,
    calibration,
    cross_validation,
    decisions,
    optimism,
    performance,
    recalibration,
    residuals,
    validation,
    vif,
)
from lrstats.diagnostics.entries import new_rows
from lrstats.effects import prediction
from lrstats.estimators.estimate import history_of
from lrstats.habits import no_such_name
from lrstats.inference import anova, coefficients, penalty, random_effects, refit, working
from lrstats.inference.goodness import Goodness
from lrstats.keywords import Reading
from lrstats.literals import (
    AnovaTest,
    AnovaType,
    IntervalMethod,
    ReportScale,
    ResidualKind,
    Unseen,
)
from lrstats.model import Model
from lrstats.output.plots import Plots
from lrstats.output.printed import Measures
from lrstats.output.report import Contents, report
from lrstats.output.words.naming import UserLabels
from lrstats.public import caller_scope, public, warned
from lrstats.result import DaskFrame, DaskResult, Predicted, Result


class Fit(Result[Predicted]):
    """A fitted model, from `logit`, `mlogit`, `ologit`, `clogit` or `load`.

    What has no meaning for a model, or needs rows that a loaded one lacks, raises `LrstatsError`.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._models = model, (model,)
        self._goodness = Goodness(model)

    def __repr__(self) -> str:
        return f"<lrstats {self._model.family.kind} fit of {self.formula!r} to {self.nobs:,} rows>"

    if not TYPE_CHECKING:  # or every misspelt name would pass

        def __getattr__(self, name: str) -> Any:
            raise no_such_name(name, dir(type(self)))

    # What was fitted

    @property
    def aliased(self) -> list[Any]:
        """The coefficients that earlier ones determine. They are NaN in `params`."""
        return list(self._model.parameters.names[self._model.parameters.is_aliased])

    @property
    @public
    def separated(self) -> list[Any]:
        """The coefficients that separation leaves infinite, or NaN where no sign is fixed."""
        return list(self._model.parameters.names[self._model.is_separated])

    @property
    def converged(self) -> bool:
        """False only for a fit made with `allow_unconverged=True` that stopped short."""
        return self._model.estimate.converged

    @property
    def history(self) -> pd.DataFrame:
        """The `cost` at the start and after each iteration."""
        return history_of(self._model.estimate.costs)

    # A penalty

    @property
    def strength(self) -> float:
        """The penalty's strength, as it was given or as cross-validation chose it."""
        return penalty.shrinkage(self._model, "strength").strength

    @property
    def selected(self) -> list[str]:
        """The terms of a penalised fit that have a coefficient which is not exactly 0."""
        return list(penalty.shrinkage(self._model, "selected").selected)

    @public
    def path(self) -> pd.DataFrame:
        """At each `strength`: the `terms` kept, `deviance`, `cv_deviance` and `cv_std_error`."""
        return penalty.path(self._model)

    # Coefficients

    @property
    @public
    def params(self) -> pd.Series:
        """The estimates, as log-odds."""
        return coefficients.labelled(self._model, self._model.coefficients, "estimate")

    @property
    @public
    def bse(self) -> pd.Series:
        """The estimates' standard errors."""
        return coefficients.labelled(self._model, coefficients.errors(self._model), "std_error")

    @property
    def zvalues(self) -> pd.Series:
        """Each estimate over its standard error."""
        return (self.params / self.bse).rename("z")

    @property
    @public
    def pvalues(self) -> pd.Series:
        """Two-sided Wald p-values; with Firth's method, from the penalised likelihood ratio."""
        return coefficients.labelled(self._model, coefficients.p_values(self._model), "p_value")

    @public
    def cov_params(self) -> pd.DataFrame:
        """The estimates' covariance matrix."""
        return coefficients.covariance(self._model)

    @public
    def conf_int(self, alpha: float = 0.05, method: IntervalMethod = None) -> pd.DataFrame:
        """Intervals for the log-odds: `method` is "wald" or, the default for Firth, "profile"."""
        return coefficients.conf_int(self._model, alpha, method)

    @public
    def tidy(self, alpha: float = 0.05, method: IntervalMethod = None) -> pd.DataFrame:
        """Each coefficient's `estimate`, `std_error`, `z`, `p_value`, `lower` and `upper`."""
        return coefficients.tidy(self._model, alpha, method)

    @public
    def odds_ratios(
        self,
        alpha: float = 0.05,
        method: IntervalMethod = None,
        per: Mapping[str, float] | None = None,
    ) -> pd.DataFrame:
        """Odds ratios by coefficient, with intervals; `per={"age": 10}` is per 10 units."""
        self._model.require("odds_ratios()", "odds")
        return coefficients.odds_ratios(self.tidy(alpha, method), per)

    # The fit as a whole

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood's shortfall from a perfect fit."""
        return self._goodness.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance with only the intercept and offsets. With no intercept, of even odds."""
        return self._goodness.null_deviance

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return self._goodness.llf

    @property
    def llnull(self) -> float:
        """The null model's log-likelihood."""
        return self._goodness.llnull

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return self._goodness.aic

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self._goodness.bic

    @property
    @public
    def qic(self) -> float:
        """With `correlation=`: Pan's criterion, which stands in for AIC."""
        return working.qic(self._model)

    @public
    def working_correlation(self) -> float | pd.DataFrame:
        """With `correlation=`: a number (for "ar1", at a gap of 1), or a table by time."""
        return working.working_correlation(self._model)

    @property
    def llr(self) -> float:
        """The likelihood-ratio statistic against the null model; with Firth's method, penalised."""
        return self._goodness.llr

    @property
    def llr_pvalue(self) -> float:
        """The p-value of `llr`. With robust errors use `anova` or `wald_test` instead."""
        return self._goodness.llr_pvalue

    @property
    def df_model(self) -> int:
        """The number of estimated coefficients other than intercepts and cutpoints."""
        return self._goodness.df_model

    @property
    def df_resid(self) -> int:
        """`nobs` less the number of estimated coefficients."""
        return self._goodness.df_resid

    @property
    def df_design(self) -> int | None:
        """The degrees of freedom of t and F: clusters less 1, or a survey's units less strata."""
        return self._model.uncertainty.df

    @property
    def cost(self) -> float:
        """The mean cross-entropy."""
        return self._goodness.cost

    @property
    @public
    def pseudo_r2(self) -> pd.Series:
        """`mcfadden`, `cox_snell`, `nagelkerke` and, for `logit`, `tjur`."""
        return self._goodness.pseudo_r2

    # Classes and refits

    @overload
    def classify(
        self,
        new: DaskFrame,
        threshold: float = ...,
        unseen: Unseen = ...,
        **reading: Unpack[Reading],
    ) -> DaskResult: ...

    @overload
    def classify(
        self,
        new: Any = ...,
        threshold: float = ...,
        unseen: Unseen = ...,
        **reading: Unpack[Reading],
    ) -> pd.Series: ...

    @public
    def classify(
        self,
        new: Any = None,
        threshold: float = 0.5,
        unseen: Unseen = "raise",
        **reading: Unpack[Reading],
    ) -> Any:
        """The event where its probability exceeds `threshold`; of many classes, the likeliest."""
        return prediction.classify(
            self._model, new, threshold, unseen, file_options(reading, "threshold", "unseen")
        )

    @public
    def update(self, formula: str) -> "Fit[Predicted]":
        """Refit on this fit's rows with its keywords. '.' is the old side, as in ". ~ . - age"."""
        return Fit(warned(refit.update(self._model, formula, caller_scope())))

    @public
    def crude(
        self,
        alpha: float = 0.05,
        method: IntervalMethod = None,
        per: Mapping[str, float] | None = None,
    ) -> pd.DataFrame:
        """Like `odds_ratios`, with each term fitted alone on this fit's rows."""
        return coefficients.odds_ratios(refit.crude(self._model, alpha, method), per)

    @public
    def validate(self) -> validation.Validation:
        """Refit our own matrix with statsmodels. Has `.passed`, `.reason` and `.table`."""
        return validation.validate(self._model)

    # Random effects

    @public
    def variance_components(self, interval: bool = False, alpha: float = 0.05) -> pd.DataFrame:
        """The random effects' deviations and correlations; `interval` is the profile's."""
        return random_effects.variance_components(self._model, interval, alpha)

    @public
    def random_effects(self) -> pd.DataFrame:
        """Each group's own effects: the conditional mode, and its `std_error`."""
        return random_effects.random_effects(self._model)

    @public
    def icc(self) -> pd.DataFrame:
        """For random intercepts: the latent intraclass correlation, and the median odds ratio."""
        return random_effects.icc(self._model)

    # Tests

    @public
    def anova(self, type: AnovaType = 2, test: AnovaTest = None) -> pd.DataFrame:
        """A test of each term, of `type` 1 (in turn), 2 (given all that do not contain it) or 3.

        `test` is "lr", "wald" or "score". The default is "lr", or "wald" with robust errors.
        """
        return anova.anova(self._model, type, test)

    @public
    def proportional_odds_test(self) -> pd.DataFrame:
        """For `ologit`: Brant's test of each coefficient, and of all as "Omnibus"."""
        return brant.proportional_odds_test(self._model)

    # Checks

    @public
    def residuals(self, kind: ResidualKind = "deviance") -> pd.Series:
        """Each fitted row's "deviance", "pearson" or "response" residual."""
        return residuals.residuals(self._model, kind)

    @public
    def influence(self) -> pd.DataFrame:
        """Each fitted row's `leverage`, `cooks_distance`, `std_deviance` and `std_pearson`."""
        return residuals.influence(self._model)

    @public
    def vif(self) -> pd.DataFrame:
        """Each term's generalised variance inflation factor, `gvif`, and its `df`."""
        return vif.vif(self._model)

    @public
    def hosmer_lemeshow(
        self, groups: int = 10, new: Any = None, **reading: Unpack[Reading]
    ) -> calibration.HosmerLemeshow:
        """The test of calibration in groups of risk, with the `.table` of those groups."""
        return calibration.hosmer_lemeshow(self._model, groups, new_rows(new, reading, "groups"))

    @public
    def performance(
        self,
        new: Any = None,
        alpha: float = 0.05,
        unseen: Unseen = "raise",
        **reading: Unpack[Reading],
    ) -> pd.Series:
        """Discrimination, accuracy and calibration, with intervals, on the fitted rows or on `new`.

        For `mlogit` and `ologit`: the log loss, Brier score and accuracy.
        `unseen="missing"` leaves out new rows with a level that the fit never saw.
        """
        rows = new_rows(new, reading, "alpha", "unseen", unseen=unseen)
        return performance.performance(self._model, rows, alpha)

    @public
    def optimism(self, n: int = 200, seed: int | None = None) -> pd.DataFrame:
        """The AUC, Brier score and calibration slope, bootstrap-corrected for overfitting."""
        return optimism.optimism(self._model, n, seed)

    @public
    def cross_validate(
        self, folds: int | str = 10, seed: int | None = None
    ) -> cross_validation.CrossValidation:
        """Predict each fold from a fit to the others, with knots and a penalty learned anew.

        `folds` is a number, or a column whose values are left out one at a time. The result has
        `.predictions`, `.folds`, `.performance` and `.by_fold`.
        """
        return cross_validation.cross_validate(self._model, folds, seed)

    @public
    def recalibrate(
        self, new: Any, slope: bool = True, **reading: Unpack[Reading]
    ) -> "Fit[pd.Series]":
        """A fit to `new` whose log-odds are a + b times this one's. Without `slope`, b is 1."""
        rows = new_rows(new, reading, "slope")
        return Fit(warned(recalibration.recalibrate(self._model, rows, slope)))

    @public
    def confusion(
        self,
        new: Any = None,
        threshold: float = 0.5,
        unseen: Unseen = "raise",
        **reading: Unpack[Reading],
    ) -> Predicted:
        """True and false positives and negatives above `threshold`, and the rates they give.

        For `mlogit` and `ologit`: a table of observed classes, down, by predicted ones.
        """
        rows = new_rows(new, reading, "threshold", "unseen", unseen=unseen)
        found = decisions.confusion(self._model, rows, threshold)
        return cast(Predicted, Measures(found) if found.ndim == 1 else found)

    @public
    def thresholds(
        self, new: Any = None, unseen: Unseen = "raise", **reading: Unpack[Reading]
    ) -> pd.DataFrame:
        """`confusion` at each distinct risk, with `f1`, `youden` and `lift`."""
        return decisions.thresholds(self._model, new_rows(new, reading, "unseen", unseen=unseen))

    @public
    def net_benefit(
        self, thresholds: Any = None, new: Any = None, **reading: Unpack[Reading]
    ) -> pd.DataFrame:
        """The decision curve: the net benefit of the `model` and of `treat_all`, by threshold."""
        return decisions.net_benefit(self._model, thresholds, new_rows(new, reading, "thresholds"))

    # Output

    @property
    def plot(self) -> Plots:
        """The plots, such as forest, effect, roc, calibration, nomogram and residuals."""
        return Plots(self._model)

    @public
    def report(
        self,
        path: str | os.PathLike[str],
        labels: UserLabels = None,
        per: Mapping[str, float] | None = None,
        title: str | None = None,
        crude: bool = False,
        new: Any = None,
        unseen: Unseen = "raise",
        *,
        describe_by: str | None = None,
        subgroups: Mapping[str, Any] | None = None,
        scale: ReportScale = None,
        trend: str | Sequence[str] = (),
        pairwise: str | Sequence[str] = (),
        **reading: Unpack[Reading],
    ) -> None:
        """Write the whole analysis as .html, .docx or .md. `labels` to `crude` are as in `table`.

        With `new`, its checks are an external validation on those rows. `describe_by` splits
        Table 1. `subgroups={"smoke": ["sex"]}` adds that forest plot; `scale` a table of
        "risk_ratio" or "risk_difference"; and `trend` and `pairwise` name factors to compare so.
        """
        contents = Contents(
            labels, per, title, crude, describe_by, subgroups, scale, trend, pairwise
        )
        rows = new_rows(new, reading, *vars(contents), "new", unseen=unseen)
        report([self._model], path, contents, rows)

    @public
    def save(self, path: str | os.PathLike[str], groups: bool = False) -> None:
        """Write the model, without its rows, as a JSON file that `lrstats.load` reads.

        With random effects, `groups` adds each group's label, which may name a person, and effect.
        """
        storage.save(self._model, path, groups)
