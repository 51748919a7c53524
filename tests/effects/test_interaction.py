import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import lrstats


@pytest.mark.parametrize("keywords", [{}, {"sampling_weights": "weight"}])
def test_a_saturated_interaction_is_that_of_its_four_risks(keywords, patients):
    found = lrstats.logit("y ~ smoke * sex", patients, **keywords).interaction("smoke", "sex")
    weights = patients.weight if keywords else np.ones(400)
    risks = smf.wls("y ~ smoke * sex", patients, weights=weights).fit(cov_type="HC0")
    row = found.loc["risk_difference"]
    assert row["estimate"] == pytest.approx(risks.params["smoke:sex"])
    assert row["upper"] - row["lower"] == pytest.approx(3.92 * risks.bse["smoke:sex"], rel=0.02)
    a, b, both = found["estimate"][:3]
    assert found["estimate"]["reri"] == pytest.approx(both - a - b + 1)


def test_a_threshold_interacts_as_its_column_would(patients):
    made = lrstats.logit("y ~ young * smoke", patients.eval("young = age < 50"))
    inline = lrstats.logit("y ~ I(age < 50) * smoke", patients)
    pd.testing.assert_frame_equal(
        inline.interaction("age", "smoke"), made.interaction("young", "smoke")
    )
