import pytest

import lrstats


def test_a_confidence_level_given_as_alpha_is_pointed_out(fitted):
    with pytest.warns(lrstats.LrstatsWarning, match="gives a 5% interval"):
        fitted("logit", "x").conf_int(0.95)


def test_a_percentage_given_as_alpha_is_refused(fitted):
    with pytest.raises(lrstats.LrstatsError, match=r"it is 0\.05"):
        fitted("logit", "x + g + b").conf_int(95)
