import numpy as np
import pytest
import statsmodels.formula.api as smf

import lrstats


def test_a_trend_follows_the_levels_and_not_the_reference(patients):
    test = lrstats.logit("y ~ relevel(group, 'b')", patients).trend_test("group")
    assert test.scores == {"a": 1, "b": 2, "c": 3}
    peer = smf.logit("y ~ s", patients.assign(s=patients.group.map(test.scores))).fit(disp=False)
    assert test.odds_ratio == pytest.approx(np.exp(peer.params["s"]))
