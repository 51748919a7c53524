import pytest

import lrstats


def test_a_type_in_roman_numerals_is_refused(fitted):
    with pytest.raises(lrstats.LrstatsError, match="one of 1, 2, 3"):
        fitted("logit", "x + g + b").anova("II")
