import numpy as np
import pytest

import lrstats


def test_compare_auc_never_pairs_different_rows_whose_outcomes_line_up(study):
    rows = study.sort_values("y")
    a, b = lrstats.logit("y ~ x", rows), lrstats.logit("y ~ v", study.sort_values(["y", "v"]))
    with pytest.raises(lrstats.LrstatsError, match="same order"):
        lrstats.compare_auc(a, b)
    rows.loc[0, "x"] = rows.loc[50, "v"] = np.nan
    with (
        pytest.warns(lrstats.LrstatsWarning, match="left out"),
        pytest.raises(lrstats.LrstatsError, match="same rows"),
    ):
        lrstats.compare_auc(a, b, rows)


def test_delongs_test_of_nested_fits_names_compare(new_rows, study):
    data = study
    small, big, other = (lrstats.logit(f, data) for f in ("y ~ x", "y ~ x + v", "y ~ v + noise"))
    with pytest.warns(lrstats.LrstatsWarning, match=r"nested.*compare\(\)"):
        lrstats.compare_auc(big, small)
    lrstats.compare_auc(big, small, new=new_rows)
    lrstats.compare_auc(small, other)
