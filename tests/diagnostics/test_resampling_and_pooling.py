import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lrstats


def people(seed, rows=400, columns="abc"):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, len(columns))), columns=list(columns))
    return data.assign(y=(rng.random(rows) < expit(data["a"])) * 1)


def test_optimism_is_the_same_with_two_units_in_each_stratum():
    data = people(0, columns="abcdefgh").eval("unit = index // 2").eval("stratum = unit // 2")
    formula = "y ~ a + b + c + d + e + f + g + h"
    plain, survey = (
        lrstats.logit(formula, data, **design).optimism(300, seed=1).loc["brier", "optimism"]
        for design in ({}, {"cluster": "unit", "strata": "stratum"})
    )
    assert survey == pytest.approx(plain, rel=0.25)


def test_pool_takes_copies_and_refuses_other_rows():
    def fit(data):
        return lrstats.logit("y ~ a + b", data)

    data, other = people(1), people(2)
    copy = data.assign(a=data["a"].where(data.index % 3 > 0, other["a"]))
    for same in (copy, copy.sample(frac=1, random_state=0)):
        assert lrstats.pool([fit(data), fit(same)]).params.notna().all()
    with pytest.raises(lrstats.LrstatsError, match="400 and 399 rows"):
        lrstats.pool([fit(data), fit(copy[1:])])
    with pytest.raises(lrstats.LrstatsError, match="separate samples"):
        lrstats.pool([fit(data), fit(other)])


def test_overdispersion_is_told_and_binomial_counts_pass():
    rng = np.random.default_rng(3)
    x, n = rng.normal(size=80), rng.integers(2, 60, 80)

    def fit(spread, shift=0, **keywords):
        y = rng.binomial(n, expit(shift + x + rng.normal(0, spread, 80)))
        return lrstats.logit("y ~ x", {"y": y, "x": x, "n": n}, trials="n", **keywords)

    assert "Overdispersion" in str(fit(0.7).summary())
    assert "Overdispersion" not in str(fit(0.7, cov_type="HC3").summary())
    for shift in (0, -2, -4) * 5:
        assert "Overdispersion" not in str(fit(0, shift).summary())


def test_delongs_test_of_nested_fits_names_compare():
    data = people(4)
    small, big, other = (lrstats.logit(f, data) for f in ("y ~ a", "y ~ a + b", "y ~ b + c"))
    with pytest.warns(lrstats.LrstatsWarning, match=r"nested.*compare\(\)"):
        lrstats.compare_auc(big, small)
    lrstats.compare_auc(big, small, new=people(5))
    lrstats.compare_auc(small, other)


def test_checks_read_new_rows_as_a_fit_does(tmp_path):
    data, path = people(6), tmp_path / "new.csv"
    data.assign(a=data["a"].mask(data.index == 3, -99)).to_csv(path, index=False)
    fit, complete = lrstats.logit("y ~ a", data), data.drop(index=3)
    for check in (fit.performance, fit.confusion, fit.net_benefit):
        with pytest.warns(lrstats.LrstatsWarning, match="1 of the new rows"):
            np.testing.assert_allclose(check(new=path, na_values=[-99]), check(new=complete))
    assert lrstats.read(path, ["a"], na_values=[-99])["a"].isna().sum() == 1
