"""What a `Fit` and a `Pooled` share. Each method is a docstring and one call."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, Protocol, TypeVar, Unpack, get_args, overload

import pandas as pd

from lrstats.data.columns import Level
from lrstats.data.files import file_options
from lrstats.effects import curves, interaction, margins, odds, prediction, subgroups, trend
from lrstats.effects.choices import choices
from lrstats.effects.group_prediction import prediction_of
from lrstats.effects.pooled_prediction import pooled_predictions
from lrstats.effects.term_parts import term_parts
from lrstats.errors import check_choice
from lrstats.inference import wald
from lrstats.inference.distributions import Test
from lrstats.keywords import Reading
from lrstats.literals import Adjustment, MarginScale, PredictionScale, RandomPart, Unseen
from lrstats.model import Model
from lrstats.output.summary import Summary, summary
from lrstats.output.tables import table_one
from lrstats.output.words import sentences
from lrstats.output.words.naming import UserLabels
from lrstats.public import public

FixedValues = Mapping[str, Any] | None
AnyScale = Literal[PredictionScale, "terms", "choice"]
# A Series for logit and clogit; for mlogit and ologit a frame, with a column for each class.
Predicted = TypeVar("Predicted", bound=pd.Series | pd.DataFrame, covariant=True)


class DaskFrame(Protocol):
    def __dask_graph__(self) -> Any: ...


class DaskResult(Protocol):
    """Dask's Series or frame. Dask is optional, so its classes cannot be named."""

    def compute(self, **options: Any) -> pd.Series | pd.DataFrame: ...

    def __getattr__(self, name: str) -> Any: ...


class Result(Generic[Predicted]):
    """One model, or one for each imputed copy of the data."""

    _models: tuple[Model, ...]

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    # What was fitted

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self._models[0].formula

    @property
    def event(self) -> Level | None:
        """The outcome's value that is modelled. None for `mlogit` and `ologit`."""
        return self.classes[1] if self._models[0].family.has_one_prediction else None

    @property
    def classes(self) -> list[Level]:
        """The outcome's values, the reference or the lowest first."""
        return list(self._models[0].outcome.classes)

    @property
    def nobs(self) -> int:
        """The number of rows fitted, each counted as often as its frequency weight says."""
        return self._models[0].tally.nobs

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped because a value was missing."""
        return self._models[0].tally.dropped

    # Predictions

    @overload
    def predict(
        self,
        new: DaskFrame,
        scale: AnyScale = ...,
        interval: bool = ...,
        alpha: float = ...,
        unseen: Unseen = ...,
        random: RandomPart = ...,
        **reading: Unpack[Reading],
    ) -> DaskResult: ...

    @overload
    def predict(
        self,
        new: Any = ...,
        scale: Literal[PredictionScale, "choice"] = ...,
        interval: Literal[False] = ...,
        alpha: float = ...,
        unseen: Unseen = ...,
        random: RandomPart = ...,
        **reading: Unpack[Reading],
    ) -> Predicted: ...

    @overload
    def predict(
        self,
        new: Any = ...,
        scale: AnyScale = ...,
        *,
        interval: Literal[True],
        alpha: float = ...,
        unseen: Unseen = ...,
        random: RandomPart = ...,
        **reading: Unpack[Reading],
    ) -> pd.DataFrame: ...

    @overload
    def predict(
        self,
        new: Any = ...,
        *,
        scale: Literal["terms"],
        unseen: Unseen = ...,
        **reading: Unpack[Reading],
    ) -> pd.DataFrame: ...

    @overload
    def predict(
        self,
        new: Any = ...,
        scale: AnyScale = ...,
        interval: bool = ...,
        alpha: float = ...,
        unseen: Unseen = ...,
        random: RandomPart = ...,
        **reading: Unpack[Reading],
    ) -> Predicted | pd.DataFrame: ...

    @public
    def predict(
        self,
        new: Any = None,
        scale: AnyScale = "probability",
        interval: bool = False,
        alpha: float = 0.05,
        unseen: Unseen = "raise",
        random: RandomPart = "fitted",
        **reading: Unpack[Reading],
    ) -> Any:
        """Predictions for `new`, on its index, or for the fitted rows. NaN if a value is missing.

        `scale` may be "log_odds" or, with any link, "link"; "terms" gives each term's part of it.
        For `clogit`, "choice" gives each row's chance of being the one case in its set.
        `interval` gives the columns `estimate`, `lower` and `upper`.
        `mlogit` and `ologit` give a column for each class. `unseen="missing"` gives NaN for a
        level that the fit never saw. A Dask frame gives a Dask result, which is not yet computed.
        With random effects, `random` is "fitted" for each row's own groups, "average" for the mean
        over all groups, or "zero" for a median group.
        A pool has neither "terms" nor "choice", and pools a fitted row over its imputed values.
        `reading` says how to read a file, as in `logit`.
        """
        files = file_options(reading, "scale", "interval", "alpha", "unseen", "random")
        if len(models := self._models) > 1:
            return pooled_predictions(models, new, scale, interval, alpha, unseen, random, files)
        check_choice("scale", scale, get_args(AnyScale))
        if scale == "terms":
            return term_parts(models[0], new, interval, unseen, files)
        if scale == "choice":
            return choices(models[0], new, interval, unseen, files)
        kind = prediction_of(models[0], scale, interval, alpha, unseen, random)
        return prediction.predict(models[0], kind, new, files)

    # Tests

    @public
    def wald_test(self, hypotheses: str | Sequence[str]) -> Test:
        """The joint Wald test of equations in the coefficients, such as "age = 0, lwt = 0"."""
        return wald.wald_test(self._models, hypotheses)

    @public
    def nonlinearity_test(self, variable: str) -> Test:
        """The Wald test that a variable's curve is straight, in every group it interacts with."""
        return curves.nonlinearity_test(self._models, variable)

    # Effects

    @public
    def contrast(self, expression: str | Sequence[str], alpha: float = 0.05) -> pd.DataFrame:
        """A sum of coefficients, such as "smoke + 30 * smoke:age", with its odds ratio."""
        return wald.contrast(self._models, expression, alpha)

    @public
    def odds_ratios_for(
        self,
        variable: str,
        values: Any = None,
        reference: Any = None,
        by: str | None = None,
        at: FixedValues = None,
        alpha: float = 0.05,
        per: Mapping[str, float] | None = None,
        pairwise: bool = False,
        adjust: Adjustment = "auto",
    ) -> pd.DataFrame:
        """The odds at each of `values` against `reference`, through every term of the variable.

        By default a factor's levels against its first, and a number's upper quartile against its
        lower. Each variable that it interacts with must be named by `by` or fixed by `at`.
        `per` is as in `lrstats.table`. `pairwise` compares every pair of levels, with Holm's
        p-values and Bonferroni's intervals; `adjust` may be "holm", "bonferroni" or None.
        """
        return odds.odds_ratios_for(
            self._models, variable, values, reference, by, at, alpha, per, pairwise, adjust
        )

    @public
    def margins(
        self,
        variables: str | Sequence[str] | None = None,
        by: str | None = None,
        at: FixedValues = None,
        scale: MarginScale = "difference",
        alpha: float = 0.05,
        pairwise: bool = False,
        adjust: Adjustment = "auto",
    ) -> pd.DataFrame:
        """Average marginal effects: a number's slope, or the change from a factor's reference.

        `at` sets variables in every row, and `by` averages within subgroups. `scale="ratio"` gives
        adjusted risk ratios; for a number, between its quartiles. `pairwise` and `adjust` are as
        in `odds_ratios_for`, with each variable's comparisons as one family.
        """
        return margins.margins(self._models, variables, by, at, scale, alpha, pairwise, adjust)

    @public
    def adjusted_probabilities(
        self,
        variable: str,
        values: Any = None,
        by: str | None = None,
        at: FixedValues = None,
        alpha: float = 0.05,
    ) -> pd.DataFrame:
        """The mean probability with every row set to each value: by default levels or quartiles."""
        return margins.adjusted_probabilities(self._models, variable, values, by, at, alpha)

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
        For a pool, impute with these interactions in the formula.
        """
        return subgroups.subgroups(self._models, variable, by, alpha, per)

    @public
    def interaction(self, a: str, b: str, alpha: float = 0.05) -> pd.DataFrame:
        """For two variables of two levels: their joint odds ratios, RERI and additive measures."""
        return interaction.interaction(self._models, a, b, alpha)

    @public
    def trend_test(self, variable: str, scores: Any = None) -> trend.Trend:
        """The Wald test of a factor's `scores` (1, 2, ... in level order), with `.odds_ratio`."""
        return trend.trend_test(self._models, variable, scores)

    # Output

    @public
    def summary(self, alpha: float = 0.05) -> Summary:
        """The fit on one page, anything wrong first. It prints, and shows in a notebook."""
        return summary(self._models, alpha)

    @public
    def describe(self, by: str | None = None, labels: UserLabels = None) -> table_one.TableOne:
        """Table 1: the model's variables in the fitted rows, by the outcome or by a column."""
        return table_one.describe(self._models, by, labels)

    @public
    def interpret(
        self, alpha: float = 0.05, labels: UserLabels = None, per: Mapping[str, float] | None = None
    ) -> list[str]:
        """A plain sentence for each effect. `labels` and `per` are as in `lrstats.table`."""
        return sentences.interpret(self._models, alpha, labels, per)
