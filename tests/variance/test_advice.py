"""Advice can be followed with the errors that the fit has."""

import pytest

import lrstats

ROWS = {
    "y": [0, 1, 0, 1, 1, 0, 1, 1],
    "rare": [0, 0, 0, 0, 0, 0, 1, 1],
    "copy": [0, 1, 0, 1, 1, 0, 1, 1],
    "site": [1, 1, 2, 2, 3, 3, 1, 2],
}


@pytest.mark.parametrize("keyword", [None, "cluster", "strata", "sampling_weights"])
def test_firths_method_is_advised_only_where_it_is_allowed(keyword):
    given = {keyword: "site"} if keyword else {}
    with pytest.warns(lrstats.LrstatsWarning, match="Quasi-complete") as told:
        lrstats.logit("y ~ rare", ROWS, **given)
    with pytest.raises(lrstats.SeparationError) as error:
        lrstats.logit("y ~ copy", ROWS, **given)
    for message in (str(told[0].message), str(error.value)):
        assert ("firth=True" in message) == (keyword is None)


def test_advice_on_overdispersion_does_not_add_robust_errors_to_firths_method():
    counts = {"hits": [0, 29, 2, 27, 1, 30, 3, 25], "n": 30}
    summary = lrstats.logit("hits ~ 1", counts, trials="n", firth=True).summary()
    assert '"HC3" in place of firth=True' in str(summary).replace("\n! ", " ")
