"""What cannot be imputed rightly, refused by name."""

import re
from collections.abc import Collection, Sequence
from typing import get_args

from lrstats.errors import FormulaError, LrstatsError, check_choice, listed
from lrstats.formula.specification import Specification
from lrstats.formula.tree import calls_in, columns_of
from lrstats.literals import ImputedModel

_ELSEWHERE = "Make the copies with a multilevel method, such as R's jomo, and pool() their fits."
_GROUPED = f"it assumes that the rows are independent. {_ELSEWHERE}"
_SURVEY = (
    "it assumes a simple random sample. Impute without it, with the weights and strata as "
    "auxiliary columns, and then, in Python, fit the copies with the design."
)
_COUNTED = "all the people in one row would get the same value. Give each person a row."
_REASONS = {
    **dict.fromkeys(("cluster", "correlation", "time"), _GROUPED),
    **dict.fromkeys(("sampling_weights", "strata", "fpc", "replicate_weights"), _SURVEY),
    **dict.fromkeys(("freq_weights", "trials"), _COUNTED),
    "subpop": "it fills every row from one model. Choose the rows first.",
    "penalty": "penalised fits have no errors for Rubin's rules to pool. Leave it out.",
}
_UNKNOWN = "its model of the outcome does not allow for it. Leave it out."
_RANDOM_EFFECT = re.compile(r"[~+]\s*\((?:[^()|]|\([^()]*\))*\|")
_SETS = re.compile(r"(?<![\w.])strata\s*\(")
_ABOUT_GAPS = ("fillna", "isna", "isnull", "notna", "notnull", "is.na", "isnan", "nan_to_num")


def check_model(model: object, formula: object) -> None:
    if model == "clogit" or _SETS.search(str(formula)):
        raise LrstatsError(
            "impute() cannot take matched sets, since each set has its own baseline risk. Impute "
            'with model="logit" and the matching variables as auxiliary columns, and then fit '
            "clogit."
        )
    check_choice("model", model, get_args(ImputedModel))
    if _RANDOM_EFFECT.search(str(formula)):
        raise FormulaError(f"impute() cannot take random effects, since {_GROUPED}")


def refuse_keywords(names: Collection[str]) -> None:
    for name in sorted(names, key=lambda each: each not in _REASONS):
        raise LrstatsError(f"impute() cannot take {name}=, since {_REASONS.get(name, _UNKNOWN)}")


def check_formula(spec: Specification, incomplete: Sequence[str]) -> None:
    if spec.failures:
        raise FormulaError(f"impute() cannot take cbind(), since {_COUNTED}")
    trees = [*(each.expression for each in spec.predictors.values()), *spec.offsets.values()]
    for call in calls_in(*trees):
        used = [name for name in columns_of(call) if name in incomplete]
        if used and call.function.endswith(_ABOUT_GAPS):
            raise FormulaError(
                f"The formula deals with the gaps in {listed(used)} itself, by "
                f"{call.function.lstrip('.')}(). To impute them, leave that out; to keep it, make "
                "it a column of the data."
            )
