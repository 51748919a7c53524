"""The `Fit` that users hold. Each method is a docstring and one call."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from lrstats import storage
from lrstats.data.columns import Level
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
from lrstats.effects import interaction, margins, nonlinearity, odds, prediction, subgroups, trend
from lrstats.effects.choices import choices
from lrstats.effects.group_prediction import prediction_of
from lrstats.effects.term_parts import term_parts
from lrstats.estimators.estimate import history_of
from lrstats.habits import no_such_name
from lrstats.inference import anova, coefficients, penalty, random_effects, refit, wald, working
from lrstats.inference.distributions import Test
from lrstats.inference.goodness import Goodness
from lrstats.model import Model
from lrstats.output import sentences, table_one
from lrstats.output.naming import Labels
from lrstats.output.plots import Plots
from lrstats.output.printed import Measures
from lrstats.output.report import Contents, report
from lrstats.output.summary import Summary, summary
from lrstats.public import caller_scope, public, warned

Settings = Mapping[str, Any] | None


class Fit:
    """A fitted model, from `logit`, `mlogit`, `ologit`, `clogit` or `load`.

    What has no meaning for a model, or needs rows that a loaded one lacks, raises `LrstatsError`.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._goodness = Goodness(model)

    def __repr__(self) -> str:
        return f"<lrstats {self._model.family.kind} fit of {self.formula!r} to {self.nobs:,} rows>"

    if not TYPE_CHECKING:  # or every misspelt name would pass

        def __getattr__(self, name: str) -> Any:
            raise no_such_name(name, dir(type(self)))

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    # What was fitted

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self._model.formula

    @property
    def event(self) -> Level | None:
        """The outcome's value that is modelled. None for `mlogit` and `ologit`."""
        return self.classes[1] if self._model.family.has_one_prediction else None

    @property
    def classes(self) -> list[Level]:
        """The outcome's values, the reference or the lowest first."""
        return list(self._model.outcome.classes)

    @property
    def nobs(self) -> int:
        """The number of rows fitted, each counted as often as its frequency weight says."""
        return self._model.tally.nobs

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped because a value was missing."""
        return self._model.tally.dropped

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
    def conf_int(self, alpha: float = 0.05, method: str | None = None) -> pd.DataFrame:
        """Intervals for the log-odds: `method` is "wald" or, the default for Firth, "profile"."""
        return coefficients.conf_int(self._model, alpha, method)

    @public
    def tidy(self, alpha: float = 0.05, method: str | None = None) -> pd.DataFrame:
        """Each coefficient's `estimate`, `std_error`, `z`, `p_value`, `lower` and `upper`."""
        return coefficients.tidy(self._model, alpha, method)

    @public
    def odds_ratios(
        self, alpha: float = 0.05, method: str | None = None, per: Mapping[str, float] | None = None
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

    # Predictions and refits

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
        """Predictions for `new`, on its index, or for the fitted rows. NaN if a value is missing.

        `scale` may be "log_odds" or, with any link, "link"; "terms" gives each term's part of it.
        For `clogit`, "choice" gives each row's chance of being the one case in its set.
        `interval` gives the columns `estimate`, `lower` and `upper`.
        `mlogit` and `ologit` give a column for each class. `unseen="missing"` gives NaN for a
        level that the fit never saw. A Dask frame gives a Dask result, which is not yet computed.
        With random effects, `random` is "fitted" for each row's own groups, "average" for the mean
        over all groups, or "zero" for a median group.
        `reading` says how to read a file, as in `logit`.
        """
        if isinstance(scale, str) and scale == "terms":
            return term_parts(self._model, new, interval, unseen, file_options(reading))
        if isinstance(scale, str) and scale == "choice":
            return choices(self._model, new, interval, unseen, file_options(reading))
        kind = prediction_of(self._model, scale, interval, alpha, unseen, random)
        return prediction.predict(
            self._model,
            kind,
            new,
            file_options(reading, "scale", "interval", "alpha", "unseen", "random"),
        )

    @public
    def classify(
        self, new: Any = None, threshold: float = 0.5, unseen: str = "raise", **reading: Any
    ) -> Any:
        """The event where its probability exceeds `threshold`; of many classes, the likeliest."""
        return prediction.classify(
            self._model, new, threshold, unseen, file_options(reading, "threshold", "unseen")
        )

    @public
    def update(self, formula: str) -> "Fit":
        """Refit on this fit's rows with its keywords. '.' is the old side, as in ". ~ . - age"."""
        return Fit(warned(refit.update(self._model, formula, caller_scope())))

    @public
    def crude(
        self, alpha: float = 0.05, method: str | None = None, per: Mapping[str, float] | None = None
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
    def anova(self, type: int = 2, test: str | None = None) -> pd.DataFrame:
        """A test of each term, of `type` 1 (in turn), 2 (given all that do not contain it) or 3.

        `test` is "lr", "wald" or "score". The default is "lr", or "wald" with robust errors.
        """
        return anova.anova(self._model, type, test)

    @public
    def wald_test(self, hypotheses: str | Sequence[str]) -> Test:
        """The joint Wald test of equations in the coefficients, such as "age = 0, lwt = 0"."""
        return wald.wald_test([self._model], hypotheses)

    @public
    def nonlinearity_test(self, variable: str) -> Test:
        """The Wald test that a variable's curve is straight, in every group it interacts with."""
        return nonlinearity.nonlinearity_test([self._model], variable)

    @public
    def proportional_odds_test(self) -> pd.DataFrame:
        """For `ologit`: Brant's test of each coefficient, and of all as "Omnibus"."""
        return brant.proportional_odds_test(self._model)

    # Effects

    @public
    def contrast(self, expression: str | Sequence[str], alpha: float = 0.05) -> pd.DataFrame:
        """A sum of coefficients, such as "smoke + 30 * smoke:age", with its odds ratio."""
        return wald.contrast([self._model], expression, alpha)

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
        """The odds at each of `values` against `reference`, through every term of the variable.

        By default a factor's levels against its first, and a number's upper quartile against its
        lower. Each variable that it interacts with must be named by `by` or fixed by `at`.
        `per` is as in `lrstats.table`. `pairwise` compares every pair of levels, with Holm's
        p-values and Bonferroni's intervals; `adjust` may be "holm", "bonferroni" or None.
        """
        return odds.odds_ratios_for(
            [self._model], variable, values, reference, by, at, alpha, per, pairwise, adjust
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
        """Average marginal effects: a number's slope, or the change from a factor's reference.

        `at` sets variables in every row, and `by` averages within subgroups. `scale="ratio"` gives
        adjusted risk ratios; for a number, between its quartiles. `pairwise` and `adjust` are as
        in `odds_ratios_for`, with each variable's comparisons as one family.
        """
        return margins.margins([self._model], variables, by, at, scale, alpha, pairwise, adjust)

    @public
    def adjusted_probabilities(
        self,
        variable: str,
        values: Any = None,
        by: str | None = None,
        at: Settings = None,
        alpha: float = 0.05,
    ) -> pd.DataFrame:
        """The mean probability with every row set to each value: by default levels or quartiles."""
        return margins.adjusted_probabilities([self._model], variable, values, by, at, alpha)

    @public
    def subgroups(
        self,
        variable: str,
        by: str | Sequence[str],
        alpha: float = 0.05,
        per: Mapping[str, float] | None = None,
    ) -> pd.DataFrame:
        """A variable's odds ratio at each level of each column in `by`, with `p_interaction`.

        Each column has a fit of its own, on the rows that have it, with that interaction added.
        """
        return subgroups.subgroups([self._model], variable, by, alpha, per)

    @public
    def interaction(self, a: str, b: str, alpha: float = 0.05) -> pd.DataFrame:
        """For two variables of two levels: their joint odds ratios, RERI and additive measures."""
        return interaction.interaction([self._model], a, b, alpha)

    @public
    def trend_test(self, variable: str, scores: Any = None) -> trend.Trend:
        """The Wald test of a factor's `scores` (1, 2, ... in level order), with `.odds_ratio`."""
        return trend.trend_test([self._model], variable, scores)

    # Checks

    @public
    def residuals(self, kind: str = "deviance") -> pd.Series:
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
        self, groups: int = 10, new: Any = None, **reading: Any
    ) -> calibration.HosmerLemeshow:
        """The test of calibration in groups of risk, with the `.table` of those groups."""
        return calibration.hosmer_lemeshow(self._model, groups, new_rows(new, reading, "groups"))

    @public
    def performance(
        self, new: Any = None, alpha: float = 0.05, unseen: str = "raise", **reading: Any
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
    def recalibrate(self, new: Any, slope: bool = True, **reading: Any) -> "Fit":
        """A fit to `new` whose log-odds are a + b times this one's. Without `slope`, b is 1."""
        rows = new_rows(new, reading, "slope")
        return Fit(warned(recalibration.recalibrate(self._model, rows, slope)))

    @public
    def confusion(
        self, new: Any = None, threshold: float = 0.5, unseen: str = "raise", **reading: Any
    ) -> Any:
        """True and false positives and negatives above `threshold`, and the rates they give.

        For `mlogit` and `ologit`: a table of observed classes, down, by predicted ones.
        """
        rows = new_rows(new, reading, "threshold", "unseen", unseen=unseen)
        found = decisions.confusion(self._model, rows, threshold)
        return Measures(found) if found.ndim == 1 else found

    @public
    def thresholds(self, new: Any = None, unseen: str = "raise", **reading: Any) -> pd.DataFrame:
        """`confusion` at each distinct risk, with `f1`, `youden` and `lift`."""
        return decisions.thresholds(self._model, new_rows(new, reading, "unseen", unseen=unseen))

    @public
    def net_benefit(self, thresholds: Any = None, new: Any = None, **reading: Any) -> pd.DataFrame:
        """The decision curve: the net benefit of the `model` and of `treat_all`, by threshold."""
        return decisions.net_benefit(self._model, thresholds, new_rows(new, reading, "thresholds"))

    # Output

    @public
    def summary(self, alpha: float = 0.05) -> Summary:
        """The fit on one page, anything wrong first. It prints, and shows in a notebook."""
        return summary(self._model, alpha)

    @public
    def describe(self, by: str | None = None, labels: Labels = None) -> table_one.TableOne:
        """Table 1: the model's variables in the fitted rows, by the outcome or by a column."""
        return table_one.describe([self._model], by, labels)

    @public
    def interpret(
        self,
        alpha: float = 0.05,
        labels: Labels = None,
        per: Mapping[str, float] | None = None,
    ) -> list[str]:
        """A plain sentence for each effect. `labels` and `per` are as in `lrstats.table`."""
        return sentences.interpret([self._model], alpha, labels, per)

    @property
    def plot(self) -> Plots:
        """The plots, such as forest, effect, roc, calibration, nomogram and residuals."""
        return Plots(self._model)

    @public
    def report(
        self,
        path: str | os.PathLike[str],
        labels: Labels = None,
        per: Mapping[str, float] | None = None,
        title: str | None = None,
        crude: bool = False,
        new: Any = None,
        unseen: str = "raise",
        *,
        describe_by: str | None = None,
        subgroups: Mapping[str, Any] | None = None,
        scale: str | None = None,
        trend: str | Sequence[str] = (),
        pairwise: str | Sequence[str] = (),
        **reading: Any,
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
