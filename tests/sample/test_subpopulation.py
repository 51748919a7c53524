import numpy as np
import pytest

import lrstats


def test_subpop_takes_an_expression(patients):
    least = 45  # noqa: F841
    fit = lrstats.logit("y ~ age", patients, subpop="age >= least & (gappy.isna() | group != 'a')")
    rows = patients[(patients.age >= 45) & (patients.gappy.isna() | (patients.group != "a"))]
    np.testing.assert_allclose(fit.params, lrstats.logit("y ~ age", rows).params)
    assert fit.update(". ~ . + dose").nobs == len(rows)
    np.testing.assert_allclose(fit.performance(patients), fit.performance())
    with pytest.raises(lrstats.LrstatsError, match="agee"):
        lrstats.logit("y ~ age", patients, subpop="agee > 4")


def is_old(age):
    return age > 45


@pytest.mark.parametrize("text", ["age > mean(age) & group != 'a'", "is_old(age) & group != 'a'"])
def test_new_rows_are_chosen_by_the_expression_as_it_was_fitted(patients, text, tmp_path):
    fit = lrstats.logit("y ~ dose + group", patients, subpop=text)
    new = patients.assign(age=patients.age + 5)
    least = patients.age.mean() if "mean" in text else 45
    rows = new[(new.age > least) & (new.group != "a")]
    fit.save(tmp_path / "model.json")
    with pytest.warns(lrstats.LrstatsWarning, match="lack age, so all"):
        want = fit.performance(rows.drop(columns="age"))
    loaded = lrstats.load(tmp_path / "model.json", functions={"is_old": is_old})
    for each in (fit, loaded, fit.update(". ~ .")):
        np.testing.assert_allclose(each.performance(new), want)
        assert each.recalibrate(new).nobs == len(rows)
    fit.report(tmp_path / "report.md", new=new)
    assert f"{len(rows):,}" in (tmp_path / "report.md").read_text()
