"""The marginal likelihood against brute force, and its derivatives against differences."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import lrstats
from lrstats.estimators.mixed import curvature, layout, modes
from lrstats.estimators.mixed.marginal import Method
from lrstats.families.links import LINKS

pytestmark = pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning", "ignore::RuntimeWarning")

OUTCOMES = [(kind, link) for kind in ("binary", "trials", "ordered") for link in LINKS]


@pytest.fixture(autouse=True)
def exact_modes(monkeypatch):
    """Differences would magnify what the usual tolerance leaves."""
    monkeypatch.setattr(modes, "_TOLERANCE", 1e-11)


def fitted(kind, link, terms, seed=0, groups=12, **keywords):
    rng = np.random.default_rng(seed)
    g = rng.permutation(np.repeat(np.arange(groups), rng.integers(1, 16, groups)))
    rows = len(g)
    data = pd.DataFrame({"g": g, "top": g % 4, "h": rng.integers(5, size=rows)})
    data = data.assign(x=rng.normal(size=rows), o=rng.normal(size=rows) / 4)
    data = data.assign(n=rng.integers(1, 4, rows), w=rng.integers(1, 3, rows))
    eta = 0.5 * data.x + rng.normal(size=groups)[g] + data.top / 2 - 0.7
    if kind == "ordered":
        data["y"] = np.digitize(eta + rng.logistic(size=rows), [-1, 0, 1.5])
        model, keywords = lrstats.ologit, keywords | {"freq_weights": "w"}
    else:
        data["n"], data["w"] = data.n if kind == "trials" else 1, 1
        data["y"] = rng.binomial(data.n, 1 / (1 + np.exp(-eta)))
        model, keywords = lrstats.logit, keywords | ({"trials": "n"} if kind == "trials" else {})
    return model(f"y ~ x + {terms}", data, link=link, offset="o", **keywords), data


def somewhere(kind, link, terms, method):
    """The likelihood, and a point away from its top."""
    model = fitted(kind, link, terms, quadrature=1, max_iter=1, allow_unconverged=True)[0]._model
    marginal = replace(model.objective.marginal, method=method)
    values = np.random.default_rng(1).uniform(0.3, 0.9, model.estimate.extra.size)
    return marginal, np.append(model.estimate.theta, values)


def check_derivatives(marginal, theta, tolerance):
    found, steps = marginal(theta), 1e-4 * np.eye(len(theta))
    pairs = [(marginal(theta + step, False), marginal(theta - step, False)) for step in steps]
    assert_allclose(found.score, [(a.value - b.value) / 2e-4 for a, b in pairs], atol=2e-4)
    wanted = np.array([(b.score - a.score) / 2e-4 for a, b in pairs])
    assert_allclose(found.information, wanted, atol=tolerance * np.abs(wanted).max())


@pytest.mark.parametrize(("kind", "link"), OUTCOMES)
@pytest.mark.parametrize("terms", ["(x | g)", "(1 | top) + (1 | g)", "(x | g) + (x || h)"])
def test_laplaces_derivatives(kind, link, terms):
    check_derivatives(*somewhere(kind, link, terms, Method(1, is_exact=True)), 2e-5)


def test_sparse_and_costly_crossings_give_the_same_derivatives(monkeypatch):
    monkeypatch.setattr(layout, "_DENSE_SHARE", 2.0)
    monkeypatch.setattr(curvature, "_CHEAP_CELLS", 0)
    method = Method(1, is_exact=True)
    check_derivatives(*somewhere("binary", "logit", "(x | g) + (x | h)", method), 2e-5)


@pytest.mark.parametrize(("kind", "link"), OUTCOMES)
@pytest.mark.parametrize(("terms", "points"), [("(1 | g)", 25), ("(x | g)", 3)])
def test_quadratures_derivatives(kind, link, terms, points):
    method = Method(points, is_exact=points < 10)  # with few, the nodes' moving matters
    check_derivatives(*somewhere(kind, link, terms, method), 1e-3)


@pytest.mark.parametrize("terms", ["(1 | top) + (1 | g)", "(1 | g) + (1 | top)"])
def test_nested_quadratures_derivatives(terms):
    check_derivatives(*somewhere("ordered", "probit", terms, Method(9)), 1e-3)


def row_logs(fit, data, link, effects):
    """Each row's log-likelihood, with (rows, nodes) added to eta."""
    curve, b = LINKS[link], fit.params
    eta = (b["x"] * data.x + data.o).to_numpy()[:, None] + effects
    y, n, w = (data[name].to_numpy()[:, None] for name in "ynw")
    if "Intercept" in b:
        eta = eta + b["Intercept"]
        p, q = curve.inverse(eta) + 1e-300, curve.complement(eta) + 1e-300
        return y * np.log(p) + (n - y) * np.log(q)
    cuts = np.r_[-np.inf, b.iloc[1:], np.inf]
    return w * np.log(curve.inverse(cuts[y + 1] - eta) - curve.inverse(cuts[y] - eta) + 1e-300)


@pytest.mark.parametrize(("kind", "link"), OUTCOMES)
@pytest.mark.parametrize("terms", ["(x | g)", "(1 | top) + (1 | g)"])
def test_the_likelihood_is_the_integral(kind, link, terms):
    fit, data = fitted(kind, link, terms, seed=3)
    grid = np.linspace(-6, 6, 81)
    weights = -(grid**2) / 2 - logsumexp(-(grid**2) / 2)
    u = np.array(np.meshgrid(grid, grid, indexing="ij")).reshape(2, -1)
    first, second, *rest = np.nan_to_num(fit.variance_components()["estimate"])
    if rest:
        slopes = second * (rest[0] * u[0] + np.sqrt(1 - rest[0] ** 2) * u[1])
        effects = first * u[0] + np.outer(data.x, slopes)
    else:
        effects = (first * u[0] + second * u[1])[None]
    logs = pd.DataFrame(row_logs(fit, data, link, effects)).groupby(data.g).sum().to_numpy()
    inner = logsumexp(logs.reshape(-1, 81, 81) + weights, axis=2)
    if not rest:
        inner = pd.DataFrame(inner).groupby(np.arange(len(inner)) % 4).sum().to_numpy()
    assert_allclose(fit._model.estimate.value, logsumexp(inner + weights, axis=1).sum(), atol=2e-3)
