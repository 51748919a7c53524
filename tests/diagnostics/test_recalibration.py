import pytest
from diagnostics.designs import GEE
from numpy.testing import assert_allclose

import lrstats


@pytest.mark.parametrize("slope", [True, False])
@pytest.mark.parametrize(
    ("formula", "keywords"),
    [
        ("y ~ ns(x, df=2) * g + C(code, Sum) * v + day", {"offset": "noise"}),
        ("y ~ 0 + g + I(x > 0) + scale(v)", {"link": "probit"}),
        ("successes ~ x + v", {"trials": "n", "cluster": "set"}),
        ("y ~ x + v", GEE[1]),
    ],
)
def test_a_recalibration_is_a_line_in_the_old_predictions(
    formula, keywords, slope, tmp_path, new_rows, study
):
    fit = lrstats.logit(formula, study, **keywords)
    updated = fit.recalibrate(new_rows, slope)
    a, b = updated.params if slope else (*updated.params, 1)
    updated.save(tmp_path / "model.json")
    for each in (updated, lrstats.load(tmp_path / "model.json")):
        assert_allclose(each.predict(study, "link"), a + b * fit.predict(study, "link"), atol=1e-9)
        assert "Intercept" in str(each.summary())


def test_a_recalibration_treats_unseen_levels_as_a_fit_does(new_rows, study):
    updated = lrstats.logit("y ~ x + g", study).recalibrate(new_rows)
    with pytest.raises(lrstats.DataError, match="unseen"):
        updated.predict({"x": 0, "g": "z"})
    assert updated.predict({"x": 0, "g": "z"}, unseen="missing").isna().all()
