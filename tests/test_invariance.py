"""Whatever the estimator, the way in which data are written down changes no conclusion."""

import numpy as np
import pandas as pd
import pytest

import lrstats

GEE = {"cluster": "set", "time": "visit"}
REPLICATED = {"sampling_weights": "w", "replicate_weights": r"rep\d", "replicate_scale": 0.2}
FITS = {
    "probit": ("logit", "y", "", {"link": "probit", "cluster": "site"}),
    "firth": ("logit", "y", "", {"firth": True}),
    "share": ("logit", "share", "", {"fractional": True}),
    "replicates": ("logit", "y", "", REPLICATED),
    "finite survey": ("mlogit", "grade", "", {"strata": "stratum", "cluster": "set", "fpc": "f"}),
    "unequal slopes": ("ologit", "grade", "", {"unequal": ["g"], "link": "cloglog"}),
    "exchangeable": ("logit", "y", "", {"cluster": "site", "correlation": "exchangeable"}),
    "ar1": ("logit", "successes", "", GEE | {"correlation": "ar1", "trials": "n"}),
    "unstructured": ("logit", "y", "", GEE | {"correlation": "unstructured"}),
    "random intercepts": ("logit", "y", "+ (1 | site)", {}),
    "ordinal intercepts": ("ologit", "grade", "+ (1 | site)", {}),
    "random slopes": ("logit", "varied", "+ (x | site)", {"trials": "tries", "quadrature": 1}),
    "crossed": ("logit", "varied", "+ (1 | site) + (1 | unit)", {"trials": "tries"}),
    "lasso": ("logit", "y", "", {"penalty": "lasso", "strength": 0.02, "folds": "fold"}),
    "elastic net": ("mlogit", "grade", "", {"penalty": 0.5, "strength": 0.01, "folds": "fold"}),
}
UNCOUNTED = ("exchangeable", "ar1", "unstructured")  # they refuse freq_weights=
every_fit = pytest.mark.parametrize("name", FITS)


@pytest.fixture(params=[1, 2])
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def data(simulate, rng):
    data = simulate(seed=rng)
    intercept, slope = rng.normal(0, 0.7, (2, 15))[:, data.site]
    latent = intercept + (0.5 + slope) * data.x + rng.normal(0, 0.7, 25)[data.unit]
    varied = (rng.logistic(size=(4, len(data))) < latent.to_numpy()).sum(axis=0)
    replicates = {f"rep{k}": data.w * rng.uniform(0.2, 1.8, 50)[data.set] for k in range(8)}
    return data.assign(varied=varied, tries=4, f=0.3, **replicates)


def conclusions(name, data, new, unit=1, **more):
    """What does not depend on the coding. One of the original x is `unit` of this one."""
    model, outcome, random, keywords = FITS[name]
    fit = getattr(lrstats, model)(f"{outcome} ~ x + v + g {random}", data, **keywords, **more)
    slopes = fit.margins("x")
    found = {"deviance": fit.deviance, "slope": slopes["estimate"] * unit}
    if "penalty" in keywords:
        # The path and not its choice, since two neighbours may tie within the path's four digits.
        path = fit.path()[["strength", "deviance", "cv_deviance"]]
        return found | {"risks": fit.predict(new), "path": path}
    if random:
        found["risks in the groups"] = fit.predict(new)
    return found | {
        "risks": fit.predict(new, interval=True, **({"random": "average"} if random else {})),
        "error of the slope": slopes["std_error"] * abs(unit),
        "tests": fit.anova(test="wald").loc[["x", "v", "g"], ["df", "statistic", "p_value"]],
    }


def assert_same(name, found, expected):
    # Random effects and penalties are searched for less exactly than Newton's method ends.
    rtol = 1e-3 if FITS[name][2] or "penalty" in FITS[name][3] else 1e-6
    for key, values in expected.items():
        np.testing.assert_allclose(found[key], values, rtol=rtol, atol=rtol / 100, err_msg=key)


@every_fit
def test_row_order_and_the_names_of_groups(name, data, rng):
    renamed = data.copy()
    for column in ("site", "set", "unit", "stratum", "fold"):
        renamed[column] = np.array([f"no. {k}" for k in rng.permutation(50)])[data[column]]
    shuffled = renamed.sample(frac=1, random_state=rng)
    assert_same(name, conclusions(name, shuffled, renamed[:9]), conclusions(name, data, data[:9]))


@every_fit
def test_units_and_origins(name, data, rng):
    unit = rng.choice([-1, 1]) * 10 ** rng.uniform(-4, 4)
    moved = data.assign(x=unit * (data.x + rng.uniform(-50, 50)), v=1e4 * data.v + 1.7e9)
    assert_same(name, conclusions(name, moved, moved[:9], unit), conclusions(name, data, data[:9]))


@every_fit
def test_the_reference_level(name, data, rng):
    turned = data.assign(g=pd.Categorical(data.g, np.roll([*"abc"], rng.integers(1, 3))))
    assert_same(name, conclusions(name, turned, turned[:9]), conclusions(name, data, data[:9]))


@pytest.mark.parametrize("name", [name for name in FITS if name not in UNCOUNTED])
def test_frequency_weights_are_repeated_rows(name, data, rng):
    data["copies"] = rng.integers(4, size=len(data))
    repeated = data.loc[data.index.repeat(data.copies)]
    counted = conclusions(name, data, repeated[:9], freq_weights="copies")
    assert_same(name, counted, conclusions(name, repeated, repeated[:9]))
