"""Robust errors, surveys, matched sets and Firth's method, against the values from r_fits.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from estimators.checked_fits import told
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import lrstats

R = json.loads(Path(__file__).with_name("r_fits.json").read_text())


def rows():
    i = np.arange(1, 901)
    a, b, o, noise = ((i * i * k + i * 7 * k) % 1009 / 1009 for k in (31, 57, 91, 123))
    a, noise = 4 * a - 2, logit(noise + 0.0004)
    d = pd.DataFrame({"a": a, "b": b, "g": np.array(list("abc"))[i % 3], "o": o - 0.5})
    d = d.assign(w=1 + i % 4, n=2 + i % 5, c1=i % 23, c2=i // 60, h=i % 23 % 4)
    d = d.assign(small=np.floor(np.sqrt(3 * i)), large=i % 2, pair=(i - 1) // 4)
    return d.assign(
        y=a + noise > 0.5,
        strong=8 * a + noise > 0,
        k=np.floor(d.n * expit(a + noise) + 0.5),
        grade=np.digitize(a + noise, [-1, 0, 1.5]),
        first=(d.a + noise).groupby(d.pair).rank() == 4,
        pair_weight=1 + d.pair % 3,
        pair_cluster=d.pair % 15,
        split=a > 0,
        lone=np.where(d.c1 == 0, 9, d.h),
        inside=(d.c1 > 2) & (b > 0.3),
    )


ERRORS = {kind: {"cov_type": kind} for kind in ("HC0", "HC1", "HC2", "HC3")}
ERRORS |= {"one way": {"cluster": "c1"}, "two way": {"cluster": ["c1", "c2"]}}
SURVEY = {"sampling_weights": "w", "strata": "h", "cluster": "c1"}
CASES = {
    **{f"plain {name}": ("y", keywords) for name, keywords in ERRORS.items()},
    **{f"trials {name}": ("k", {"trials": "n", "offset": "o"} | k) for name, k in ERRORS.items()},
    "survey weights": ("y", {"sampling_weights": "w"}),
    "survey strata": ("y", {"sampling_weights": "w", "strata": "h"}),
    "survey units": ("y", SURVEY),
    "survey lonely": ("y", SURVEY | {"strata": "lone", "lonely": "adjust"}),
    "survey subpop": ("y", SURVEY | {"subpop": "inside"}),
    "ologit": ("grade", {}),
    "ologit HC0": ("grade", ERRORS["HC0"]),
    "ologit two way": ("grade", ERRORS["two way"]),
    "ologit survey": ("grade", SURVEY),
    "clogit mixed sets": ("y", {"groups": "small", "offset": "o"}),
    "clogit large sets": ("y", {"groups": "large"}),
    "clogit strong": ("strong", {"groups": "c2"}),
    "clogit counts": ("y", {"groups": "small", "freq_weights": "w"}),
    "clogit weights": ("first", {"groups": "pair", "sampling_weights": "pair_weight"}),
    "clogit clusters": ("first", {"groups": "pair", "cluster": "pair_cluster"}),
}


@pytest.mark.parametrize("name", CASES)
def test_estimates_and_errors(name):
    outcome, keywords = CASES[name]
    model = name[:6] if "logit" in name else "logit"
    if "strata" not in keywords and {"cluster", "sampling_weights"} & keywords.keys():
        keywords = keywords | {"cov_type": "HC0"}  # R's default
    fit, _ = told(model, f"{outcome} ~ g + a", rows().sample(frac=1, random_state=0), **keywords)
    tolerance = 1e-4 if model == "ologit" else 1e-6  # polr differentiates numerically
    assert_allclose(fit.params, R[name]["params"], atol=tolerance)
    assert_allclose(fit.bse, R[name]["bse"], rtol=tolerance)


@pytest.mark.parametrize(
    ("name", "outcome", "keywords"),
    [
        ("firth", "y", {}),
        ("firth separated", "split", {}),
        ("firth offset", "y", {"offset": "o"}),
        ("firth counts", "y", {"freq_weights": "w"}),
        ("firth trials", "k", {"trials": "n"}),
    ],
)
@pytest.mark.parametrize("twin", ["", "+ I(2 * a)"])
def test_firth(name, outcome, keywords, twin):
    fit, said = told("logit", f"{outcome} ~ g + a {twin}", rows()[:40], firth=True, **keywords)
    assert bool(said) == bool(twin)
    assert_allclose(fit.params.dropna(), R[name]["params"], rtol=1e-6)


def test_what_matched_sets_cannot_tell_is_counted_and_left_out():
    data = rows()
    caseless = data[:9].assign(small=-1, y=False)
    formula = "y ~ g + a + sqrt(small + 1) + offset(o)"
    fit, said = told("clogit", formula, pd.concat([data, caseless]), groups="small")
    assert "carry no information" in said
    assert fit.aliased == ["sqrt(small + 1)"]
    assert_allclose(fit.params.dropna(), R["clogit mixed sets"]["params"], atol=1e-6)


def test_mlogit_sandwich_against_statsmodels():
    other = smf.mnlogit("grade ~ g + a", rows()).fit(disp=0, cov_type="HC0")
    fit = lrstats.mlogit("grade ~ g + a", rows(), cov_type="HC0")
    assert_allclose(fit.bse, other.bse.T.to_numpy().ravel(), rtol=1e-7)
