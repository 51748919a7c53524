"""Separation in data large enough for the pilot fit, coded factors and collapsed cells."""

import numpy as np
import pytest
from estimators.checked_fits import MODELS, checked_fit
from numpy.testing import assert_allclose

import lrstats

QUASI = "Quasi-complete"


def assert_same(fit, reference, names):
    assert_allclose(fit.params[names], reference.params[names], rtol=1e-6)
    assert_allclose(fit.bse[names], reference.bse[names], rtol=1e-6)
    assert fit.llf == pytest.approx(reference.llf, rel=1e-10)


@pytest.mark.parametrize("order", ["y", "g"])
def test_hundreds_of_separated_levels(order, simulate_for):
    data = simulate_for("logit", 120_000, levels=1000)
    code = data.g.astype(int)
    data.loc[code % 7 == 1, "y"], data.loc[code % 7 == 2, "y"] = 0, 1
    fit = checked_fit("logit", "y ~ a + g", data.sort_values(order), QUASI)
    expected = {f"g[T.{k}]": np.inf * (2 * (k % 7) - 3) for k in range(1000) if k % 7 in (1, 2)}
    assert fit.params[fit.separated].to_dict() == expected
    rest = checked_fit("logit", "y ~ a + g", data[~(code % 7).isin([1, 2])])
    assert_same(fit, rest, rest.params.index)


@pytest.mark.parametrize("formula", ["y ~ a + g", "y ~ I(a > 0) + g"])
@pytest.mark.parametrize("levels", [5, 200])
def test_a_separated_reference_level(formula, levels, simulate_for):
    data = simulate_for("logit", 100_000, levels=levels)
    data.loc[data.g == 0, "y"] = 0
    fit = checked_fit("logit", formula, data, QUASI)
    assert fit.params["Intercept"] == -np.inf
    assert (fit.params.filter(like="g[") == np.inf).all()
    rest = checked_fit("logit", formula, data[data.g != 0])
    assert_same(fit, rest, [name for name in fit.params.index if name not in fit.separated])
    assert_allclose(fit.predict(), rest.predict().reindex(data.index, fill_value=0), atol=1e-8)


@pytest.mark.parametrize("model", MODELS)
def test_a_rare_column(model, simulate_for):
    data = simulate_for(model, 100_000).assign(rare=0.0)
    data.loc[data.index[data.y == 0][[30, 5000, 5031]], "rare"] = 1.0
    fit = checked_fit(model, "y ~ a + rare", data, QUASI)
    is_rare = fit.params.index.get_level_values(-1) == "rare"
    assert (fit.params[is_rare] == -np.inf).all()
    rest = checked_fit(model, "y ~ a", data[data.rare == 0])
    assert_same(fit, rest, rest.params.index)


@pytest.mark.parametrize("absent", [0, 2])
def test_a_class_that_never_occurs_in_a_level(absent, simulate_for):
    data = simulate_for("mlogit", 100_000, levels=20)
    data.loc[(data.g == 7) & (data.y == absent), "y"] = 1
    fit = checked_fit("mlogit", "y ~ a + g", data, QUASI)
    limits = fit.params[~np.isfinite(fit.params)].to_dict()
    name = "g[T.7]"
    assert limits == ({(2, name): -np.inf} if absent else {(1, name): np.inf, (2, name): np.inf})
    assert_allclose(fit.predict().sum(), np.bincount(data.y))
    assert (fit.predict()[absent][data.g == 7] == 0).all()


@pytest.mark.parametrize("model", MODELS)
def test_complete_separation(model, simulate_for):
    data = simulate_for(model, 100_000)
    score = data.a + data.b
    if model == "clogit":
        data["y"] = (score.groupby(data.s).rank() == 4) * 1
    else:
        data["y"] = np.digitize(score, [0] if model == "logit" else [-1, 1])
    with pytest.raises(lrstats.SeparationError, match="a and b together"):
        checked_fit(model, "y ~ a + b + g", data)
