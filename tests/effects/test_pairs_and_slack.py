"""Every pair of levels, and which margins keep their errors under separation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.stats.multitest import multipletests

import lrstats

pytestmark = pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")


def simulated(seed=0, rows=400):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {"g": random.choice(list("abcd"), rows), "x": random.normal(size=rows)}
    ).assign(drug=np.arange(rows) % 2)
    log_odds = data.x + 0.7 * data.drug + (data.g == "b") - 1
    return data.assign(y=random.binomial(1, expit(log_odds)), kind=random.integers(3, size=rows))


@pytest.mark.parametrize("adjust", ["holm", "bonferroni"])
@pytest.mark.parametrize("seed", range(3))
def test_each_subgroup_is_a_family_of_pairs(adjust, seed):
    fit = lrstats.logit("y ~ g * drug + x", simulated(seed))
    for method in (fit.odds_ratios_for, fit.margins):
        plain = method("g", by="drug", pairwise=True, adjust=None, alpha=0.05 / 6)
        found = method("g", by="drug", pairwise=True, adjust=adjust)
        families = plain.groupby("drug")["p_value"]
        assert families.size().tolist() == [6, 6]
        wanted = families.transform(lambda p: multipletests(p, method=adjust)[1])
        np.testing.assert_allclose(found["p_value"], wanted)
        np.testing.assert_allclose(found[["lower", "upper"]], plain[["lower", "upper"]])


def test_a_pair_is_the_later_level_against_the_earlier_in_every_class():
    fit = lrstats.mlogit("kind ~ g + x", simulated())
    pairs = fit.odds_ratios_for("g", pairwise=True).query("value == 'd' and reference == 'b'")
    wanted = fit.odds_ratios_for("g", ["d"], "b")
    np.testing.assert_allclose(pairs["odds_ratio"], wanted["odds_ratio"])
    every = fit.margins(pairwise=True)
    pd.testing.assert_frame_equal(every.tail(3).reset_index(drop=True), fit.margins("x"))
    with pytest.raises(lrstats.LrstatsError, match="values="):
        fit.odds_ratios_for("x", pairwise=True)


@pytest.mark.parametrize("scale", ["difference", "ratio"])
@pytest.mark.parametrize("keywords", [{}, {"cov_type": "HC0"}])
def test_a_few_separated_rows_leave_other_margins_their_errors(scale, keywords):
    data = simulated()
    data["rare"] = data.index.isin(data.index[data.y == 1][:5]) * 1
    fit = lrstats.logit("y ~ drug + x + rare", data, **keywords)
    errors = fit.margins(scale=scale).set_index("variable")["std_error"]
    rest = lrstats.logit("y ~ drug + x", data[data.rare == 0], **keywords)
    wanted = rest.margins(scale=scale)["std_error"]
    np.testing.assert_allclose(errors[["drug", "x"]], wanted, rtol=0.1)  # their mean risks differ
    assert np.isnan(errors["rare"])


@pytest.mark.parametrize(("separated", "has_error"), [(2, False), (300, True)])
def test_a_separated_cell_counts_as_known_only_if_it_is_large(separated, has_error):
    cells = [(0, 0, 0, 75), (0, 0, 1, 75), (0, 1, 0, 75), (0, 1, 1, 75), (1, 0, 0, 50)]
    cells += [(1, 0, 1, 50), (1, 1, 1, separated)]
    data = pd.DataFrame(cells, columns=["old", "drug", "y", "n"])
    fit = lrstats.logit("y ~ drug * old", data, freq_weights="n")
    assert np.isfinite(fit.margins("drug")["std_error"].item()) == has_error
