"""Deviance, information criteria and pseudo-R², as R's glm defines them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.inference.distributions import chi_square_test
from lrstats.model import Model
from lrstats.sample.batch import Batch


@dataclass(frozen=True)
class Goodness:
    model: Model

    @property
    def rank(self) -> int:
        estimate = self.model.estimate
        return len(estimate.theta) + (estimate.extra.size if estimate.extra else 0)

    @property
    def null_value(self) -> float:
        """The null model keeps any random effects, so it takes a fit, made when first wanted."""
        model, parameters = self.model, self.model.parameters
        if not (model.design.random and model.estimate.converged):
            return model.estimate.null_value
        effects = parameters.rows(parameters.of_terms(model.design.effects))
        if not len(effects):
            return model.estimate.value
        return float(model.remember("null value", lambda: model.held(effects).value))

    @property
    def df_model(self) -> int:
        self._check_countable()
        parameters = self.model.parameters
        return int((parameters.is_effect & ~parameters.is_aliased).sum())

    @property
    def df_resid(self) -> int:
        self._check_countable()
        return self.model.tally.nobs - self.rank

    def _check_countable(self) -> None:
        if "errors" not in self.model.estimator.offers:  # a shrunk coefficient is not a whole one
            self.model.require("A count of degrees of freedom", "errors")

    @property
    def llf(self) -> float:
        return self.model.estimate.value + self.model.tally.constant

    @property
    def llnull(self) -> float:
        return self.null_value + self.model.tally.constant

    @property
    def deviance(self) -> float:
        return max(2 * (self.model.tally.saturated - self.model.estimate.value), 0.0)

    @property
    def null_deviance(self) -> float:
        return max(2 * (self.model.tally.saturated - self.null_value), 0.0)

    @property
    def cost(self) -> float:
        return -self.model.estimate.value / sum(self.model.tally.class_totals)

    @property
    def aic(self) -> float:
        self.model.require("AIC", "criteria")
        return 2 * self.rank - 2 * self.llf

    @property
    def bic(self) -> float:
        self.model.require("BIC", "criteria")
        return float(np.log(self.model.tally.nobs)) * self.rank - 2 * self.llf

    @property
    def llr(self) -> float:
        self.model.require("The likelihood ratio", "errors", "criteria")
        if self.model.design.random:
            return max(2 * (self.model.estimate.value - self.null_value), 0.0)
        return self.model.estimate.likelihood_ratio

    @property
    def llr_pvalue(self) -> float:
        self.model.require("The likelihood-ratio test", "errors", "likelihood")
        return chi_square_test(self.llr, self.df_model).p_value

    @property
    def pseudo_r2(self) -> pd.Series:
        """With trials, each trial is an observation, as if the rows were expanded."""
        model = self.model
        model.require("Pseudo-R²", "pseudo r2")
        value, null = model.estimate.value, np.float64(model.estimate.null_value)
        count = sum(model.tally.class_totals)
        cox_snell = -np.expm1(2 * (null - value) / count)
        has_risks = model.has("binary") and model.has("residuals")
        measures = {
            "mcfadden": 1 - value / null,
            "cox_snell": cox_snell,
            "nagelkerke": cox_snell / -np.expm1(2 * null / count),
            "tjur": model.remember("tjur", lambda: _tjur(model)) if has_risks else np.nan,
        }
        return pd.Series(measures, name="pseudo_r2")


def _tjur(model: Model) -> float:
    """The mean prediction of the events less that of the others."""
    link, theta = model.family.link, model.estimate.point

    def sums(batch: Batch) -> np.ndarray:
        others = (1 if batch.trials is None else batch.trials) - batch.y
        return np.asarray(batch.total(np.array([others, batch.y]) * link.inverse(batch.eta(theta))))

    others, events = model.sample.sums.reduce(sums) / model.tally.class_totals
    return float(events - others)
