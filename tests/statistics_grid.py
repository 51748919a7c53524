"""Every statistic as a function of a fit, and a way to compare their results."""

import dataclasses
import warnings
from functools import partial

import numpy as np
import pandas as pd

import lrstats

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
    "margins": lambda fit: fit.margins(["x", "z", "b", "g"], by="region"),
    "risk ratios": lambda fit: fit.margins("g", at={"z": 2}, scale="ratio"),
    "adjusted_probabilities": lambda fit: fit.adjusted_probabilities("g"),
    "crude": lambda fit: fit.crude(),
    "update": lambda fit: smaller(fit).bse,
    "compare": lambda fit: lrstats.compare(smaller(fit), fit).reset_index(drop=True),
    "compare_auc": lambda fit: lrstats.compare_auc(smaller(fit), fit),
    "pool": lambda fit: lrstats.pool([fit, fit]).tidy(),
    "predict own rows": lambda fit: fit.predict(interval=True),
    "residuals": lambda fit: fit.residuals(),
    "influence": lambda fit: fit.influence(),
    "vif": lambda fit: fit.vif(),
    "hosmer_lemeshow": lambda fit: fit.hosmer_lemeshow(),
    "performance": lambda fit: fit.performance(),
    "optimism": lambda fit: fit.optimism(2, seed=0),
    "confusion": lambda fit: fit.confusion(),
    "net_benefit": lambda fit: fit.net_benefit([0.2, 0.6]),
    "proportional_odds_test": lambda fit: fit.proportional_odds_test(),
}
OF_NEW_ROWS = {
    "predict": lambda fit, new: fit.predict(new, interval=True),
    "predict log_odds": lambda fit, new: fit.predict(new, "log_odds", interval=True),
    "classify": lambda fit, new: fit.classify(new),
    "performance new": lambda fit, new: fit.performance(new.drop(columns=["copies", "w"])),
}
NAMES = STATISTICS.keys() | OF_NEW_ROWS.keys()


def named(fit, name):
    return f"{fit.classes[-1]}: {name}" if fit.params.index.nlevels > 1 else name


def results(fit, new, without=()):
    """Each statistic as a table, or None where it is refused."""
    found, of_new = {}, {name: partial(each, new=new) for name, each in OF_NEW_ROWS.items()}
    for name, statistic in (STATISTICS | of_new).items():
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
