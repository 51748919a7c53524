"""Each link against 150-digit arithmetic, far into both tails."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from lrstats.families.links import LINKS

EVENT = {
    "logit": lambda z: -mpmath.log1p(mpmath.exp(-z)),
    "probit": lambda z: mpmath.log(mpmath.ncdf(z)),
    "cloglog": lambda z: mpmath.log(-mpmath.expm1(-mpmath.exp(z))),
}
NONE = {
    "logit": lambda z: EVENT["logit"](-z),
    "probit": lambda z: EVENT["probit"](-z),
    "cloglog": lambda z: -mpmath.exp(z),
}


@pytest.mark.parametrize("name", LINKS)
@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_losses_and_their_derivatives(name, sign):
    eta = np.array([-200, -45, -19, -3, -0.2, 0, 1, 3.5, 6, 35.0])
    with np.errstate(all="ignore"), mpmath.workdps(150):
        found = LINKS[name].losses(eta.copy(), sign, 2)
        curve = (EVENT if sign > 0 else NONE)[name]
        exact = np.array([[float(d) for d in mpmath.diffs(curve, mpmath.mpf(z), 2)] for z in eta])
    assert_allclose(-found.loss, exact[:, 0], rtol=1e-12, atol=2e-16)
    assert_allclose(found.residual, exact[:, 1], rtol=1e-10, atol=1e-140)
    assert_allclose(-found.curvature, exact[:, 2], rtol=1e-7, atol=1e-140)


@pytest.mark.parametrize("name", LINKS)
def test_a_link_inverts_its_curve_and_is_quiet_at_the_limits(name):
    link, eta, ends = LINKS[name], np.array([-30, -2, 0, 0.7, 6.0]), np.array([-np.inf, np.inf])
    with np.errstate(all="ignore"):
        assert_allclose(link.link(link.inverse(eta), link.complement(eta)), eta, atol=1e-9)
        assert list(link.inverse(ends)) == [0, 1]
        assert list(link.density(ends) * link.bend(ends)) == [0, 0]
        assert list(link.log_odds(ends)) == list(ends)
