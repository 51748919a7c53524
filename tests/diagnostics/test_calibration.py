import pandas as pd
import pytest
from scipy import stats

import lrstats


def test_hosmer_lemeshow(fitted, new_rows, study):
    groups = pd.DataFrame({"y": study.y, "p": fitted("logit", "x + v").predict(), "n": 1})
    sums = groups.groupby(pd.qcut(groups.p, 10), observed=True).sum()
    statistic = ((sums.y - sums.p) ** 2 / (sums.p * (1 - sums.p / sums.n))).sum()
    found = fitted("logit", "x + v").hosmer_lemeshow()
    assert [found.statistic, found.p_value] == pytest.approx(
        [statistic, stats.chi2.sf(statistic, 8)]
    )
    assert fitted("logit", "x + v").hosmer_lemeshow(new=new_rows).df == 10


def test_new_rows_in_place_of_groups_are_explained(fitted, new_rows):
    with pytest.raises(lrstats.LrstatsError, match="type DataFrame"):
        fitted("logit", "x + v").hosmer_lemeshow(new_rows)
