import numpy as np
import pytest

import lrstats


def test_subpop_takes_an_expression(patients):
    least = 45  # noqa: F841
    fit = lrstats.logit("y ~ age", patients, subpop="age >= least & (gappy.isna() | group != 'a')")
    rows = patients[(patients.age >= 45) & (patients.gappy.isna() | (patients.group != "a"))]
    np.testing.assert_allclose(fit.params, lrstats.logit("y ~ age", rows).params)
    assert fit.update(". ~ . + dose").nobs == len(rows)
    with pytest.warns(lrstats.LrstatsWarning, match="All the new rows"):
        fit.performance(patients)
    with pytest.raises(lrstats.LrstatsError, match="agee"):
        lrstats.logit("y ~ age", patients, subpop="agee > 4")
