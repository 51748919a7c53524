"""Simulated data, every statistic as a function of a fit, and a way to compare their results."""

import dataclasses
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

import lrstats

OUTCOMES = {"logit": "y", "mlogit": "m", "ologit": "o", "clogit": "y"}


def simulated(rows=240, seed=1):
    rng, place = np.random.default_rng(seed), np.arange(rows)
    data = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "z": rng.uniform(1, 5, rows),
            "b": rng.integers(2, size=rows),
            "g": rng.choice(list("abc"), rows),
            "site": np.where(place // 6 % 2, "north", "south"),
            "shift": rng.normal(0, 0.4, rows),
            "matched": place // 6,
            "unit": place // 12,
            "stratum": place // 60,
            "copies": 1 + place // 6 % 3,
            "weight": rng.uniform(0.5, 3, rows // 6).repeat(6),
            "inside": place // 6 % 5 > 0,
        }
    )
    log_odds = 0.7 * data.x + 0.5 * data.b + 0.5 * (data.g == "b") - 0.15 * data.z
    data["y"] = (rng.random(rows) < expit(log_odds)).astype(int)
    data["o"] = np.digitize(log_odds + rng.logistic(size=rows), [-0.7, 0.7])
    data["m"] = np.array(["bus", "car", "on foot"])[data.o]
    data["n"] = rng.integers(1, 5, rows)
    data["k"] = rng.binomial(data.n, expit(log_odds))
    return data


def fitted(model, terms, data, outcome=None, **keywords):
    """A fit, without the warnings of aliasing, separation and idle sets."""
    keywords |= {"groups": "matched"} if model == "clogit" else {}
    with warnings.catch_warnings(action="ignore", category=lrstats.LrstatsWarning):
        return getattr(lrstats, model)(f"{outcome or OUTCOMES[model]} ~ {terms}", data, **keywords)


NEW = simulated(60, seed=2).assign(twin=lambda d: 2 * d.x)
BARE = NEW.drop(columns=["copies", "weight"])
NUMBERS = "params bse pvalues deviance null_deviance llf llnull aic bic llr llr_pvalue nobs"
NUMBERS += " df_model df_resid cost pseudo_r2"


def smaller(fit):
    return fit.update(". ~ . - b")


STATISTICS = {
    **{name: lambda fit, name=name: getattr(fit, name) for name in NUMBERS.split()},
    "profile": lambda fit: fit.conf_int(method="profile"),
    **{
        f"anova {kind} {test}": lambda fit, kind=kind, test=test: fit.anova(kind, test)
        for kind in (1, 2, 3)
        for test in ("lr", "wald", "score")
    },
    "wald_test": lambda fit: fit.wald_test(f"{named(fit, 'x')} = 0, {named(fit, 'b')} = 0.1"),
    "contrast": lambda fit: fit.contrast(f"{named(fit, 'x')} + 2 * {named(fit, 'b')}"),
    "nonlinearity_test": lambda fit: fit.nonlinearity_test("z"),
    "odds_ratios_for factor": lambda fit: fit.odds_ratios_for("g"),
    "odds_ratios_for number": lambda fit: fit.odds_ratios_for("x", [1, 2], 0),
    "odds_ratios_for quartiles": lambda fit: fit.odds_ratios_for("z"),
    "margins": lambda fit: fit.margins(["x", "z", "b", "g"], by="site"),
    "risk ratios": lambda fit: fit.margins("g", at={"z": 2}, scale="ratio"),
    "adjusted_probabilities": lambda fit: fit.adjusted_probabilities("g"),
    "crude": lambda fit: fit.crude(),
    "update": lambda fit: smaller(fit).bse,
    "compare": lambda fit: lrstats.compare(smaller(fit), fit).reset_index(drop=True),
    "compare_auc": lambda fit: lrstats.compare_auc(smaller(fit), fit),
    "pool": lambda fit: lrstats.pool([fit, fit]).tidy(),
    "predict": lambda fit: fit.predict(NEW, interval=True),
    "predict log_odds": lambda fit: fit.predict(NEW, "log_odds", interval=True),
    "predict own rows": lambda fit: fit.predict(interval=True),
    "classify": lambda fit: fit.classify(NEW),
    "residuals": lambda fit: fit.residuals(),
    "influence": lambda fit: fit.influence(),
    "vif": lambda fit: fit.vif(),
    "hosmer_lemeshow": lambda fit: fit.hosmer_lemeshow(),
    "performance": lambda fit: fit.performance(),
    "performance new": lambda fit: fit.performance(BARE),
    "optimism": lambda fit: fit.optimism(2, seed=0),
    "confusion": lambda fit: fit.confusion(),
    "net_benefit": lambda fit: fit.net_benefit([0.2, 0.6]),
    "proportional_odds_test": lambda fit: fit.proportional_odds_test(),
}


def named(fit, name):
    return f"{fit.classes[-1]}: {name}" if fit.params.index.nlevels > 1 else name


def results(fit, without=()):
    """Each statistic as a table, or None where it is refused."""
    found = {}
    for name, statistic in STATISTICS.items():
        if not name.startswith(tuple(without)):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore", lrstats.LrstatsWarning)
                    found[name] = _as_table(statistic(fit))
            except lrstats.ConvergenceError:
                raise
            except lrstats.LrstatsError:
                found[name] = None
    return found


def _as_table(value):
    if dataclasses.is_dataclass(value):
        return pd.DataFrame({"value": [value.statistic, value.p_value]})
    return pd.DataFrame([value] if np.isscalar(value) else value)


def differing(first, second):
    """The names of the results that differ, in the rows of the second."""
    return [name for name in second if not _agree(first[name], second[name])]


def _agree(a, b):
    if a is None or b is None:
        return a is b
    try:
        pd.testing.assert_frame_equal(a.loc[b.index], b, check_dtype=False, rtol=2e-5, atol=1e-7)
    except (AssertionError, KeyError):
        return False
    return True
