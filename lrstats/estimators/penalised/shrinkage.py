"""What a penalised fit finds beside its coefficients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lrstats.errors import listed
from lrstats.estimators.extra import Extra

RULES = {
    "min": "the one with the least deviance",
    "1se": "the strongest within one standard error of the least deviance",
}
PAGE = 40  # terms
_SHOWN_STEP = 11  # every eleventh of the 100 strengths, with both ends


def penalty_name(share: float) -> str:
    if share in (0, 1):
        return "lasso" if share else "ridge"
    return f"elastic net ({share * 100:g}% lasso)"


@dataclass(frozen=True, eq=False)
class Shrinkage(Extra):
    kind = "shrinkage"

    share: float
    strength: float
    terms: int  # in the formula
    selected: list[str]
    leading: list[str]  # a page of the selected terms, the largest first
    unpenalised: list[str]
    # The rest is there only if cross-validation chose the strength.
    rule: str | None = None
    folds: int = 0
    path: dict[str, np.ndarray] | None = None
    sizes: dict[str, np.ndarray] | None = None  # the leading terms' standard deviations along it

    @property
    def choice(self) -> str:
        """How the strength came about."""
        if self.rule is None:
            return "given"
        return f"{RULES[self.rule]} in {self.folds:,}-fold cross-validation"

    def featured(self, is_brief: bool) -> list[str] | None:
        if self.terms <= PAGE:
            return None
        return self.leading if is_brief else self.selected

    def methods(self) -> list[str]:
        chosen = f", {self.choice}" if self.rule else ""
        spared = f" It did not apply to {listed(self.unpenalised)}." if self.unpenalised else ""
        return [
            f"The penalty's strength was {self.strength:.4g}{chosen}, and it kept "
            f"{len(self.selected):,} of {self.terms:,} terms.{spared}",
            "The estimates are shrunk, so no confidence intervals or p-values are given.",
        ]

    def facts(self) -> list[tuple[str, str]]:
        found = [
            ("Penalty", penalty_name(self.share)),
            ("Strength", f"{self.strength:.4g} ({self.choice})"),
            ("Terms kept", f"{len(self.selected):,} of {self.terms:,}"),
        ]
        return [*found, ("Not penalised", listed(self.unpenalised))] if self.unpenalised else found

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.path is None:
            return {}
        path = pd.DataFrame(self.path)
        is_chosen = path["strength"] == self.strength
        path = path[is_chosen | (path.index % _SHOWN_STEP == 0)]
        labels = [
            f"{each:.4g} (chosen)" if each == self.strength else f"{each:.4g}"
            for each in path.pop("strength")
        ]
        path.columns = pd.Index(["Terms", "Deviance", "Cross-validated", "Its SE"])
        return {"Along the path": path.set_axis(pd.Index(labels, name="Strength"))}
