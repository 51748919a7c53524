import numpy as np
import pandas as pd
import pytest

import lrstats


def test_an_unknown_level_is_refused(fitted):
    with pytest.raises(lrstats.LrstatsError, match="not a value of g"):
        fitted("logit", "x + g + b").odds_ratios_for("g", "e")


def test_effects_of_a_date_are_shown_as_dates(study):
    table = lrstats.logit("y ~ day", study).odds_ratios_for("day", "2021-01-01", "2020-01-01")
    assert table.loc[0, "value"] == pd.Timestamp("2021-01-01")
    slope = lrstats.logit("y ~ days", study).params["days"]
    assert table.loc[0, "odds_ratio"] == pytest.approx(np.exp(366 * slope))
