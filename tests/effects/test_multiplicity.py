import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import lrstats


@pytest.mark.parametrize("adjust", ["holm", "bonferroni"])
@pytest.mark.parametrize("seed", range(3))
def test_each_subgroup_is_a_family_of_pairs(adjust, seed, simulate):
    fit = lrstats.logit("y ~ h * b + x", simulate(seed=seed))
    for method in (fit.odds_ratios_for, fit.margins):
        plain = method("h", by="b", pairwise=True, adjust=None, alpha=0.05 / 6)
        found = method("h", by="b", pairwise=True, adjust=adjust)
        families = plain.groupby("b")["p_value"]
        assert families.size().tolist() == [6, 6]
        wanted = families.transform(lambda p: multipletests(p, method=adjust)[1])
        np.testing.assert_allclose(found["p_value"], wanted)
        np.testing.assert_allclose(found[["lower", "upper"]], plain[["lower", "upper"]])


def test_a_pair_is_the_later_level_against_the_earlier_in_every_class(study):
    fit = lrstats.mlogit("grade ~ h + x", study)
    pairs = fit.odds_ratios_for("h", pairwise=True).query("value == 's' and reference == 'q'")
    wanted = fit.odds_ratios_for("h", ["s"], "q")
    np.testing.assert_allclose(pairs["odds_ratio"], wanted["odds_ratio"])
    every = fit.margins(pairwise=True)
    pd.testing.assert_frame_equal(every.tail(3).reset_index(drop=True), fit.margins("x"))
    with pytest.raises(lrstats.LrstatsError, match="values="):
        fit.odds_ratios_for("x", pairwise=True)
