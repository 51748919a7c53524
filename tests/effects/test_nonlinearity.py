import pytest

import lrstats


def test_a_straight_line_has_no_test(fitted):
    with pytest.raises(lrstats.LrstatsError, match="straight line only"):
        fitted("logit", "x + g + b").nonlinearity_test("x")
