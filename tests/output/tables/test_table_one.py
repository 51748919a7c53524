import numpy as np
import pytest

import lrstats


def statistic(table, *key):
    return table.data.set_index(["variable", "level", "group", "statistic"])["value"].to_dict()[key]


def test_table_one_has_the_numbers_of_pandas(patients):
    table = lrstats.logit("y ~ gappy + group + smoke", patients).describe()
    groups = patients.dropna(subset="gappy").groupby("y")
    assert statistic(table, "gappy", "", 1, "q3") == pytest.approx(groups.gappy.quantile(0.75)[1])
    assert statistic(table, "smoke", 1, 0, "percent") == pytest.approx(100 * groups.smoke.mean()[0])
    smd = np.ptp(groups.gappy.mean()) / np.sqrt(groups.gappy.var().mean())
    assert statistic(table, "gappy", "", "Overall", "smd") == pytest.approx(smd)
    assert statistic(table, "gappy", "", "Overall", "missing") == 7
    assert "7 of 400 observations were excluded" in str(table)


def test_a_share_cannot_head_the_columns_of_table_one(study):
    with pytest.raises(lrstats.LrstatsError, match="has no classes"):
        lrstats.logit("share ~ x", study, fractional=True).describe(by="share")
