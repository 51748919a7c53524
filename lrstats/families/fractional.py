"""A share from 0 to 1, by the binomial likelihood of one trial (Papke and Wooldridge).

That is not the shares' likelihood. It gives the right mean, and its errors must be robust.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

from lrstats.families.binomial import Binomial
from lrstats.needs import Need

_NO_EVENTS = (
    "needs an outcome of events, and this one is a share. Judge the fit by residuals(), or "
    "compare predict() with the observed shares."
)
_NO_LIKELIHOOD = "needs a true likelihood, and fractional=True models only a share's mean."


class Fractional(Binomial):
    title_form = "fractional {} regression"
    traits = frozenset({"binomial", "probabilities"})
    has_shares = True
    refusals: ClassVar[Mapping[Need, str]] = {
        "binary": _NO_EVENTS,
        "classes": _NO_EVENTS,
        "likelihood": f'{_NO_LIKELIHOOD} Use the Wald form: test="wald", method="wald" or '
        "wald_test().",
        "criteria": f"{_NO_LIKELIHOOD} Use the Wald tests of anova() or wald_test().",
        "pseudo r2": f"{_NO_LIKELIHOOD} Compare deviance with null_deviance.",
    }

    @property
    def keywords(self) -> dict[str, Any]:
        return {"fractional": True}
