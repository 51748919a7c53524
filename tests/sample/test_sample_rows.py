"""Outcomes, missing values, weights, and rows that collapse into cells."""

import numpy as np
import pandas as pd
import pytest

import lrstats
from lrstats import DataError
from lrstats.data.distribution import Distribution, weighted
from lrstats.engine.parts import InMemory
from lrstats.sample import cells


def simulated(rows):
    rng = np.random.default_rng(2)
    return pd.DataFrame(
        {
            "y": rng.integers(0, 2, rows),
            "x": rng.normal(size=rows).round(2),
            "k": rng.integers(-2, 3, rows).astype("int8"),
            "f": rng.choice(list("abc"), rows),
            "b": rng.random(rows) < 0.4,
            "n": rng.integers(0, 4, rows),
        }
    )


DATA = simulated(150)


@pytest.mark.parametrize(
    ("values", "event"),
    [
        ([False, True], None),
        ([-1, 1], None),
        (["No", "YES"], None),
        (["n", "y"], None),
        (pd.Categorical(["no", "yes"], ["yes", "no"], ordered=True), None),
        (pd.Categorical(["well", "ill"], ["well", "ill"], ordered=True), None),
        ([2, 1], 1),
        (["control", "case"], "case"),
    ],
)
def test_event(values, event):
    fit = lrstats.logit("y ~ x", DATA.assign(y=pd.Series(values).array.take(DATA.y)), event=event)
    assert fit.event == values[1]
    np.testing.assert_allclose(fit.params, lrstats.logit("y ~ x", DATA).params)


@pytest.mark.parametrize(
    ("y", "message"),
    [(DATA.y + 1, "event=2"), (DATA.f, "3 values"), (1, "every row"), (np.nan, "No rows")],
)
def test_outcome_in_doubt_is_refused(y, message):
    with pytest.raises(DataError, match=message):
        lrstats.logit("y ~ x", DATA.assign(y=y))


def test_missing_values_are_counted_by_column():
    data = DATA.assign(x=DATA.x.mask(DATA.index < 3), f=DATA.f.mask(DATA.index.isin([2, 7])))
    assert lrstats.logit("y ~ exp(x) + f", data).n_dropped == 4
    with pytest.raises(DataError, match=r"x \(3\) and f \(2\)"):
        lrstats.logit("y ~ exp(x) + f", data, missing="raise")


@pytest.mark.parametrize("seed", range(30))
def test_quantiles_over_batches_are_those_of_the_expanded_data(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([5, 300, 5000])
    values = rng.standard_cauchy(rows).round(rng.choice([0, 1, 9]))
    values = np.sort(values) if seed % 2 else values
    counts = rng.choice([[1, 1, 1], [0, 1, 2], [1, 1, 200]][seed % 3], rows).astype(float)
    batches = np.split(np.arange(rows), np.sort(rng.integers(0, rows, rng.integers(1, 20))))
    parts = filter(None, (weighted(values[rows], counts[rows]) for rows in batches))
    shares = [0, 1, 0.5, *rng.random(8)]
    expected = np.quantile(np.repeat(values, counts.astype(int)), shares)
    found = Distribution(InMemory(list(parts))).quantiles(shares)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    "term",
    [
        *("scale(x)", "standardize(x)", "poly(x, 3)", "ns(x, 3)", "bs(x, 5)", "rcs(x, 4)"),
        *("cr(x, df=3, constraints='center')", "pd.qcut(x, 3)", "I(x > median(x))"),
    ],
)
def test_frequency_weights_teach_as_repeated_rows_do(term):
    fit = lrstats.logit(f"y ~ {term}", DATA, freq_weights="n")
    expanded = lrstats.logit(f"y ~ {term}", DATA.loc[DATA.index.repeat(DATA.n)])
    pd.testing.assert_frame_equal(fit.tidy(), expanded.tidy(), rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "formula", "keywords"),
    [
        (lrstats.logit, "y ~ f * b + k", {}),
        (lrstats.logit, "y ~ 0 + C(f, Sum):k + I(k^2)", {"freq_weights": "n"}),
        (lrstats.logit, "y ~ C(k) + b", {"sampling_weights": "n"}),
        (lrstats.logit, "y ~ f + n", {"firth": True}),
        (lrstats.logit, "y ~ f + n", {"cov_type": "HC3"}),
        (lrstats.mlogit, "f ~ k * b", {}),
        (lrstats.ologit, "n ~ k + f", {}),
    ],
)
def test_collapsed_fit_equals_the_fit_on_rows(model, formula, keywords, monkeypatch):
    data = simulated(6000)
    collapsed = model(formula, data, **keywords)
    assert collapsed._model.sample.sums.reduce(len) < 200
    monkeypatch.setattr(cells, "_FEWEST_ROWS", np.inf)
    plain = model(formula, data, **keywords)
    pd.testing.assert_frame_equal(collapsed.tidy(), plain.tidy(), rtol=1e-5)
    assert collapsed.deviance == pytest.approx(plain.deviance)
    np.testing.assert_allclose(collapsed.predict(), plain.predict(), rtol=1e-6)
