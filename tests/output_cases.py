"""Simulated data, and a fit of it for every model and option."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

import lrstats


def study(rows=400, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "age": random.normal(50, 10, rows),
            "dose": random.lognormal(1, 0.5, rows),
            "smoke": random.integers(0, 2, rows),
            "group": random.choice(["a", "b", "c"], rows),
            "code": random.integers(1, 4, rows),
            "copies": random.integers(1, 4, rows),
            "weight": random.uniform(0.5, 3, rows),
            "shift": random.normal(0, 0.3, rows),
            "unit": np.arange(rows) % 40,
            "stratum": np.arange(rows) % 4,
            "set": np.arange(rows) // 8,
        }
    )
    log_odds = 0.04 * (data.age - 50) + 0.7 * data.smoke - 0.5 * (data.group == "b")
    y = random.binomial(1, expit(log_odds))
    return data.assign(
        y=y,
        successes=random.binomial(data.copies, expit(log_odds)),
        grade=np.digitize(log_odds + random.logistic(size=rows), [-0.5, 1]),
        months=12 * data.age,
        rare=y * (np.arange(rows) < 20),
        gappy=data.dose.mask(np.arange(rows) < 7),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows), "D"),
    )


PLAIN = "y ~ age + group"
CASES = {
    "trials": ("logit", "successes ~ age + group", {"trials": "copies"}),
    "frequencies": ("logit", PLAIN, {"freq_weights": "copies"}),
    "offset and HC3": ("logit", PLAIN, {"offset": "shift", "cov_type": "HC3"}),
    "survey": (
        "logit",
        PLAIN,
        {"strata": "stratum", "cluster": "unit", "sampling_weights": "weight"},
    ),
    "firth": ("logit", "y ~ rare + ns(age, df=2)", {"firth": True}),
    "aliased": ("logit", "y ~ age + months", {}),
    "separated": ("logit", "y ~ age + rare", {"cluster": "unit"}),
    "no intercept": ("logit", "y ~ 0 + group + gappy", {}),
    "unconverged": ("logit", PLAIN, {"method": "gd", "max_iter": 2, "allow_unconverged": True}),
    "intercept only": ("logit", "y ~ 1", {}),
    "mlogit": ("mlogit", "grade ~ age * smoke", {}),
    "ologit": ("ologit", "grade ~ log(dose) + group", {}),
    "clogit": ("clogit", "y ~ age + group + set", {"groups": "set"}),
}


def fitted(case):
    model, formula, keywords = CASES[case]
    with warnings.catch_warnings(action="ignore", category=lrstats.LrstatsWarning):
        return getattr(lrstats, model)(formula, study(), **keywords)
