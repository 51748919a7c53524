"""How much longer a call takes with ten times the rows, terms, classes or levels."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

import lrstats
from benchmarks.measuring import duration, header, row, seconds, times
from benchmarks.tables import additive, simulate, with_design


def binary(data: pd.DataFrame) -> lrstats.Fit:
    return lrstats.logit(additive(data), data)


def unordered(data: pd.DataFrame) -> lrstats.Fit:
    return lrstats.mlogit(additive(data, "grade"), data)


def ordered(data: pd.DataFrame) -> lrstats.Fit:
    return lrstats.ologit(additive(data, "grade"), data)


def by_irls(data: pd.DataFrame) -> lrstats.Fit:
    return lrstats.logit(additive(data), data, method="irls")


GROWING = {  # the data at a size, and the smaller size
    "rows": (simulate, 300_000),
    "terms": (lambda count: simulate(50_000, count, ()), 10),
    "classes": (lambda count: with_design(simulate(20_000), count), 3),
    "levels": (lambda count: simulate(500_000, levels=(count, 10)), 100),
    "many levels": (lambda count: simulate(500_000, levels=(count,)), 400),
}
CALLS = {
    "margins": lambda fit, data: fit.margins(),
    "anova": lambda fit, data: fit.anova(),
    "predict with intervals": lambda fit, data: fit.predict(data, interval=True),
    "performance": lambda fit, data: fit.performance(),
    "compare_auc": lambda fit, data: lrstats.compare_auc(fit, fit),
    "net_benefit": lambda fit, data: fit.net_benefit(),
    "Brant's test": lambda fit, data: fit.proportional_odds_test(),
}
CASES = [
    ("rows", "logit", binary, ["margins", "performance", "compare_auc", "net_benefit"]),
    ("terms", "logit", binary, ["anova", "margins"]),
    ("classes", "mlogit", unordered, ["predict with intervals", "margins"]),
    ("classes", "ologit", ordered, ["predict with intervals", "margins", "Brant's test"]),
    ("levels", "logit", binary, ["margins"]),
    ("levels", "logit by IRLS", by_irls, []),
    ("many levels", "logit", binary, []),
]


def timed(model: Callable, calls: list[str], data: pd.DataFrame) -> list[float]:
    """The fit, and then each call on a fit that remembers nothing."""
    fitted = model(data)._model

    def afresh(call: Callable) -> float:
        return seconds(lambda: call(lrstats.Fit(replace(fitted, remembered={})), data), 0.5)

    return [seconds(lambda: model(data).bse, 0.5), *(afresh(CALLS[name]) for name in calls)]


def run() -> None:
    header("ten times the", "call", "smaller", "larger", "growth")
    for growing, name, model, calls in CASES:
        data_of, size = GROWING[growing]
        small, large = (timed(model, calls, data_of(each)) for each in (size, 10 * size))
        what = f"{growing.split()[-1]}, from {size:,}"
        for call, before, after in zip(["the fit", *calls], small, large, strict=True):
            row(what, f"{name}: {call}", duration(before), duration(after), times(after / before))
