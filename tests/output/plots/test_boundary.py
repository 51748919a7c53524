from numpy.testing import assert_allclose

import lrstats


def test_the_boundary_has_a_risk_of_a_half(ax, study):
    fit = lrstats.logit("y ~ x + v + I(v**2)", study)
    a, b = fit.plot.boundary("x", "v", ax=ax).collections[-1].get_paths()[0].vertices.T
    assert_allclose(fit.predict({"x": a, "v": b}), 0.5, atol=1e-3)
