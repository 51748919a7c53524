import numpy as np
import pytest

import lrstats


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit", "clogit"])
@pytest.mark.parametrize(
    ("small", "big", "nested"),
    [
        ("x", "rcs(x, 4)", True),
        ("total", "x + z", True),
        ("offset(x)", "x", True),
        ("z", "rcs(x, 4)", False),
        ("offset(z)", "x", False),
    ],
)
def test_nesting_is_judged_by_the_columns_and_not_their_names(
    model, small, big, nested, fitted, study
):
    study["total"] = study.x + study.z
    table = lrstats.compare(fitted(model, small, study), fitted(model, big, study))
    expected = -table.deviance.diff().iloc[1] if nested else np.nan
    assert table.statistic.iloc[1] == pytest.approx(expected, nan_ok=True)


def test_nesting_is_judged_by_the_values_that_each_fit_saw(fitted, study):
    def statistic(small, big):
        return lrstats.compare(
            fitted("logit", "total", small), fitted("logit", "x + z", big)
        ).statistic.iloc[1]

    study["total"] = study.x + study.z
    assert statistic(study, study.drop(columns="total")) == pytest.approx(statistic(study, study))
    assert np.isnan(statistic(study.assign(total=study.w), study))


def test_fits_of_other_rows_or_outcomes_are_not_compared(fitted, study):
    with pytest.raises(lrstats.LrstatsError, match="both have 99"):
        lrstats.compare(fitted("logit", "x", study[:99]), fitted("logit", "x + z", study[1:100]))
    with pytest.raises(lrstats.LrstatsError, match="event="):
        lrstats.compare(fitted("logit", "offset(x)", event=0), fitted("logit", "z + offset(x)"))
    with pytest.raises(lrstats.LrstatsError, match="order="):
        lrstats.compare(fitted("ologit", "x"), fitted("ologit", "x + z", order=[1, 0, 2]))
