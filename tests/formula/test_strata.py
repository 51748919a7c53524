import pytest

import lrstats


@pytest.mark.parametrize("right", ["x * strata(set)", "x + strata(set, g)", "x - strata(set)"])
def test_strata_stands_alone(right, study):
    with pytest.raises(lrstats.FormulaError, match=r"\+ strata\(set\)"):
        lrstats.clogit(f"y ~ {right}", study)
