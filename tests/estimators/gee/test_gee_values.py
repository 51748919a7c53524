"""Estimating equations against R's geepack. See geepack.R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lrstats

# Three coefficients, their errors, and the correlation of the first two visits.
GEEPACK = {
    ("exchangeable", "logit"): [
        -0.634011787,
        0.893293853,
        0.747267388,
        0.16439792,
        0.123692144,
        0.233777665,
        0.259559042,
    ],
    ("ar1", "logit"): [
        -0.623864534,
        0.885768835,
        0.717251107,
        0.166574105,
        0.121866466,
        0.236455945,
        0.342861513,
    ],
    ("unstructured", "logit"): [
        -0.638570324,
        0.897282203,
        0.750252376,
        0.163400292,
        0.124338907,
        0.232360853,
        0.166714488,
    ],
    ("exchangeable", "probit"): [
        -0.385603241,
        0.547451119,
        0.453544196,
        0.0995123735,
        0.0745653056,
        0.142424569,
        0.259216464,
    ],
    ("ar1", "cloglog"): [
        -0.843851535,
        0.650570928,
        0.499518389,
        0.129600774,
        0.0899079292,
        0.172215611,
        0.343917239,
    ],
}


@pytest.mark.parametrize(("correlation", "link"), GEEPACK)
def test_geepack_agrees(correlation, link):
    k = np.arange(1, 601)
    d = pd.DataFrame({"id": (k - 1) // 4, "visit": (k - 1) % 4 + 1, "x": np.sin(k**2)})
    d["arm"] = d.id % 2
    d["y"] = np.sin(k**2 / 7) + np.sin(d.id**2) < 0.6 * d.x + 0.4 * d.arm - 0.3
    time = None if correlation == "exchangeable" else "visit"
    fit = lrstats.logit(
        "y ~ x + arm",
        d,
        cluster="id",
        correlation=correlation,
        time=time,
        link=link,
        cov_type="HC0",
    )
    alpha = fit.working_correlation()
    alpha = alpha.loc[1, 2] if correlation == "unstructured" else alpha
    found = [*fit.params, *fit.bse * np.sqrt(149 / 150), alpha]
    assert_allclose(found, GEEPACK[correlation, link], rtol=1e-7)
