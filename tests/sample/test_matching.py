import numpy as np
import pandas as pd
import pytest

import lrstats

PAIRS = pd.DataFrame(
    {
        "set": np.repeat([1, 2, 3, 4], 2),
        "case": [1, 0] * 4,
        "x": [1, 1, 1, 0, 0, 1, 0, 0],
        "n": np.repeat([8, 30, 10, 8], 2),
    }
)


def test_a_table_of_pairs_is_warned_of_and_the_advice_gives_mcnemars_ratio():
    with pytest.warns(lrstats.LrstatsWarning, match="as a count of sets"):
        lrstats.clogit("case ~ x + strata(set)", PAIRS, freq_weights="n")
    rows = PAIRS.loc[PAIRS.index.repeat(PAIRS.n)]
    rows["set"] = 100 * rows["set"] + rows.groupby(level=0).cumcount()
    assert lrstats.clogit("case ~ x + strata(set)", rows).params["x"] == pytest.approx(np.log(3))


def test_one_id_with_and_without_a_zero_is_warned_of(tmp_path):
    PAIRS.assign(set=np.repeat(["01", "02", "03", "04"], 2)).to_csv(path := tmp_path / "d.csv")
    assert lrstats.clogit("case ~ x + strata(set)", path).nobs == 8
    PAIRS.assign(set=np.repeat(["01", "02", "1", "2"], 2)).to_csv(path)
    with pytest.warns(lrstats.LrstatsWarning, match="as 01 and 1"):
        lrstats.clogit("case ~ x + strata(set)", path)
