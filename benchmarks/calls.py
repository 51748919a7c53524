"""Every call on a fit with 6 numbers and 2 factors, as a multiple of one plain binary fit."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

import lrstats
from benchmarks.growth import Case, tabulate
from benchmarks.tables import additive

FOLDER = tempfile.TemporaryDirectory()
MODELS = {
    "logit": lambda data: lrstats.logit(additive(data), data),
    "mlogit": lambda data: lrstats.mlogit(additive(data, "grade"), data),
    "ologit": lambda data: lrstats.ologit(additive(data, "grade"), data),
    "clogit": lambda data: lrstats.clogit(additive(data), data, groups="set"),
}


def drawn(name: str, *arguments: str) -> Callable:
    def draw(fit: lrstats.Fit, data: object) -> None:
        figure = Figure()
        getattr(fit.plot, name)(*arguments, ax=figure.subplots())
        figure.savefig(io.BytesIO())

    return draw


SHARED = {
    "summary": lambda fit, data: str(fit.summary()),
    "describe": lambda fit, data: str(fit.describe()),
    "interpret": lambda fit, data: fit.interpret(),
    "profile intervals": lambda fit, data: fit.conf_int(method="profile"),
    "anova": lambda fit, data: fit.anova(),
    "predict(new)": lambda fit, data: fit.predict(data, scale="log_odds"),
    "crude": lambda fit, data: fit.crude(),
    "save": lambda fit, data: fit.save(Path(FOLDER.name, "model.json")),
    "report": lambda fit, data: fit.report(Path(FOLDER.name, "report.html")),
}
PROBABILITIES = {
    "predict(new, interval)": lambda fit, data: fit.predict(data, interval=True),
    "classify": lambda fit, data: fit.classify(),
    "margins": lambda fit, data: fit.margins(),
    "adjusted_probabilities": lambda fit, data: fit.adjusted_probabilities("f0"),
}
OWN = {
    "logit": {
        **PROBABILITIES,
        "odds_ratios": lambda fit, data: fit.odds_ratios(),
        "odds_ratios_for": lambda fit, data: fit.odds_ratios_for("x0"),
        "wald_test, contrast": lambda fit, data: (
            fit.wald_test("x0 = x1"),
            fit.contrast("x0 + x1"),
        ),
        "anova by score": lambda fit, data: fit.anova(test="score"),
        "update, compare": lambda fit, data: lrstats.compare(fit.update(". ~ . - x0"), fit),
        "margins(by)": lambda fit, data: fit.margins(by="f1"),
        "residuals": lambda fit, data: fit.residuals(),
        "influence": lambda fit, data: fit.influence(),
        "vif": lambda fit, data: fit.vif(),
        "hosmer_lemeshow": lambda fit, data: fit.hosmer_lemeshow(),
        "performance": lambda fit, data: fit.performance(),
        "compare_auc": lambda fit, data: lrstats.compare_auc(fit, fit),
        "confusion": lambda fit, data: fit.confusion(),
        "net_benefit": lambda fit, data: fit.net_benefit(),
        "thresholds": lambda fit, data: fit.thresholds(),
        "cross_validate": lambda fit, data: fit.cross_validate(seed=1),
        "recalibrate": lambda fit, data: fit.recalibrate(data),
        "subgroups": lambda fit, data: fit.subgroups("x0", by="f0"),
        "trend_test": lambda fit, data: fit.trend_test("f1"),
        "margins(pairwise)": lambda fit, data: fit.margins("f1", pairwise=True),
        "margins(ratio)": lambda fit, data: fit.margins("f1", scale="ratio"),
        "screen": lambda fit, data: lrstats.screen("y ~ x0 + f0", data, ["x1", "x2", "x3", "f1"]),
        "optimism(n=20)": lambda fit, data: fit.optimism(n=20, seed=1),
        "pool of 5": lambda fit, data: lrstats.pool([fit] * 5).tidy(),
        "table": lambda fit, data: str(lrstats.table(fit)),
        "validate": lambda fit, data: fit.validate(),
        "plot.effect": drawn("effect", "x0"),
        **{
            f"plot.{name}": drawn(name)
            for name in (
                "forest",
                "roc",
                "precision_recall",
                "calibration",
                "decision",
                "residuals",
                "influence",
                "cost",
            )
        },
    },
    "mlogit": PROBABILITIES,
    "ologit": {**PROBABILITIES, "Brant's test": lambda fit, data: fit.proportional_odds_test()},
    "clogit": {},
}


def on_a_fit(model: str, call: Callable) -> Case:
    def prepare(data: object) -> Callable[[], object]:
        fitted = MODELS[model](data)._model
        # A fit remembers some results, and that must not count as speed.
        return lambda: call(lrstats.Fit(replace(fitted, remembered={})), data)

    return prepare


def run() -> None:
    for model, fit in MODELS.items():
        cases = {name: on_a_fit(model, call) for name, call in (SHARED | OWN[model]).items()}
        tabulate(model, {"the fit": lambda data, fit=fit: lambda: fit(data), **cases})
        print()
