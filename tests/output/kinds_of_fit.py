"""A fit of the simulated patients for every model and option."""

import warnings

import lrstats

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


def fit_of(case, patients):
    model, formula, keywords = CASES[case]
    with warnings.catch_warnings(action="ignore", category=lrstats.LrstatsWarning):
        return getattr(lrstats, model)(formula, patients, **keywords)
