"""A factor with many levels: the same answers as dense algebra gives, without its cost."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import lrstats
from lrstats.estimators.likelihood import irls
from lrstats.numerics import cholesky, linalg
from lrstats.numerics.blocks import Cells, Dense
from lrstats.numerics.bordered import Bordered, compact_gram, compacted, plus_diagonal
from lrstats.numerics.cholesky import Cholesky, weak_columns
from lrstats.numerics.linalg import quadratic_forms, sandwich, selection
from lrstats.numerics.matrix import Matrix


def design(seed, others, levels=130, rows=3000):
    """The factor's columns are anywhere among the others. Its first level has none."""
    rng = np.random.default_rng(seed)
    width = levels - 1 + others
    places = rng.permutation(width)
    scale = rng.normal(size=rows) if seed % 2 else None
    blocks = [
        Cells(np.append(width, places[others:]), rng.integers(levels, size=rows), None, scale)
    ]
    if others:
        numbers = (rng.normal(size=(others, rows)) + 1) * 10.0 ** rng.integers(-3, 4, (others, 1))
        blocks.append(Dense(places[:others], numbers))
    return Matrix(blocks, rows, width), rng.exponential(size=rows)


@pytest.mark.parametrize("others", [0, 1, 7])
@pytest.mark.parametrize("seed", range(2))
def test_the_factor_is_that_of_the_whole_matrix(seed, others):
    x, weights = design(seed, others)
    whole, compact = (x.toarray() * weights) @ x.toarray().T, compact_gram(x, weights)
    assert isinstance(compact, Bordered)
    assert len(compacted(whole).outer) == others
    assert np.allclose(compact, whole)
    assert np.allclose(plus_diagonal(compact + compact, whole[0]), 2 * whole + np.diag(whole[0]))
    right = np.random.default_rng(seed).normal(size=(3, x.width))
    for factor in (Cholesky.of(whole), Cholesky.of(compact / 4).times(4)):
        assert len(factor.triangle) == others
        assert np.allclose(factor.solve(right), np.linalg.solve(whole, right.T).T)
        assert np.allclose(factor.solve(right[0]), np.linalg.solve(whole, right[0]))
        assert np.allclose(factor.inverse(), np.linalg.inv(whole))
        assert np.allclose(factor.product(), whole)
        assert np.allclose(np.tril(factor.lower) / factor.scale[:, None], np.linalg.cholesky(whole))
        assert factor.log_determinant() == pytest.approx(np.linalg.slogdet(whole)[1])
        assert factor.is_well_conditioned()


def test_a_column_that_the_levels_determine_is_found():
    x, weights = design(0, 3)
    numbers = x.blocks[1]
    numbers.values[0] = x.blocks[0].codes % 7
    gram = compact_gram(x, weights)
    assert Cholesky.of(gram).pivot < 1e-13
    assert len(weak_columns(gram, np.sqrt(gram.diagonal()))[0]) == 1


def test_an_empty_level_takes_a_ridge():
    x, weights = design(0, 3)
    factor = Cholesky.of(compact_gram(x, weights * (x.blocks[0].codes != 5)))
    assert factor.pivot == 0
    assert np.isfinite(factor.solve(np.ones(x.width))).all()


def test_maps_that_only_pick():
    x, weights = design(1, 5, levels=300)
    compact = compact_gram(x, weights)
    whole, chosen = np.asarray(compact), np.random.default_rng(0).permutation(x.width)[:200]
    picks, repeats = (selection(each, x.width).T for each in (chosen, chosen // 2))
    assert isinstance(sandwich(picks, compact), Bordered)
    for mapping in (picks, 2 * picks, repeats, selection(chosen[:9], x.width).T):
        expected = linalg.dense(mapping) @ whole @ linalg.dense(mapping).T
        assert np.allclose(sandwich(mapping, compact), expected)
        assert np.allclose(sandwich(mapping, whole), expected)
        assert np.allclose(quadratic_forms(mapping, whole), expected.diagonal())


def table(rows, levels):
    rng = np.random.default_rng(levels)
    site, x = np.sort(rng.integers(levels, size=rows)), rng.normal(size=rows)
    y = rng.logistic(size=rows) < 0.5 * x + rng.normal(scale=0.2, size=levels)[site]
    arm, weight = rng.choice(list("abc"), rows), rng.integers(1, 4, rows)
    return pd.DataFrame({"y": y * 1, "x": x, "site": pd.Categorical(site), "arm": arm, "w": weight})


@pytest.mark.parametrize("formula", ["y ~ x + site + arm", "y ~ 0 + site", "y ~ arm + site:x"])
def test_fits_agree_with_statsmodels(formula):
    data = table(4000, 105)
    expected = smf.logit(formula, data).fit(disp=0, tol=1e-12)
    for method in ("newton", "irls"):
        fit = lrstats.logit(formula, data, method=method)
        assert np.allclose(fit.params, expected.params[fit.params.index], atol=1e-8)
        assert np.allclose(fit.bse, expected.bse[fit.params.index])


def test_least_squares_merges_batches_and_factorises_no_dummy(monkeypatch):
    data, widths, triangle = table(150_000, 300), set(), irls._triangle
    monkeypatch.setattr(irls, "_triangle", lambda rows: widths.add(rows.shape[1]) or triangle(rows))
    data.iloc[::3, 2] = data.site.to_numpy()[::-3]  # some levels are in several batches
    newton, by_qr = (
        lrstats.logit("y ~ x + site + arm", data, freq_weights="w", method=method)
        for method in ("newton", "irls")
    )
    assert widths == {5}
    assert np.allclose(by_qr.params, newton.params, atol=1e-9)
    assert np.allclose(by_qr.bse, newton.bse)


def test_a_fit_makes_one_square_array():
    data = table(100_000, 2000)
    lrstats.logit("y ~ x + site", table(9000, 200))  # for the imports
    tracemalloc.start()
    errors = lrstats.logit("y ~ x + site", data).bse
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * 8 * len(errors) ** 2


def test_refits_for_tests_factorise_only_the_corner(monkeypatch):
    fit, sizes, factored = (
        lrstats.logit("y ~ x + site + arm", table(9000, 150)),
        [],
        cholesky._factored,
    )
    monkeypatch.setattr(cholesky, "_factored", lambda a, b: sizes.append(len(a)) or factored(a, b))
    fit.anova()
    assert sum(size > 5 for size in sizes) <= 1  # the covariance is dense
