"""What the data do not determine has no number, whatever the levels are called."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import lrstats

pytestmark = pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")


def nested(seed):
    rng = np.random.default_rng(seed)
    site = rng.integers(6, size=400)
    data = pd.DataFrame({"site": site, "arm": site // 3, "x": rng.normal(size=400)})
    return data.assign(y=rng.integers(2, size=400), m=rng.integers(3, size=400))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("model", "outcome"), [("logit", "y"), ("mlogit", "m"), ("ologit", "m")])
def test_results_do_not_depend_on_the_names_of_nested_levels(model, outcome, seed):
    data, found = nested(seed), []
    for names in (list("abcdef"), np.random.default_rng(seed).permutation(list("abcdef"))):
        renamed = data.assign(site=np.array(names)[data.site])
        fit = getattr(lrstats, model)(f"{outcome} ~ arm + site + x", renamed)
        assert fit.odds_ratios_for("arm").odds_ratio.isna().all()
        assert fit.margins("arm").estimate.isna().all()
        assert "not estimable" in str(lrstats.table(fit))
        assert fit.contrast("1: x" if model == "mlogit" else "x").estimate.notna().all()
        within, across = (fit.odds_ratios_for("site", [names[k]], names[0]) for k in (1, 4))
        assert within.odds_ratio.notna().all() and across.odds_ratio.isna().all()
        new = fit.predict({"arm": [0, 1], "site": [names[0]] * 2, "x": [0, 0]}).to_numpy()
        assert np.isnan(new[1]).all() and np.isfinite(new[0]).all()
        tests = [fit.anova(test=test).statistic for test in ("lr", "wald", "score")]
        found.append(np.concatenate([within.odds_ratio, new.ravel(), *tests]))
    np.testing.assert_allclose(*found, rtol=1e-6)


def test_a_term_has_the_degrees_of_freedom_that_dropping_it_loses():
    data = nested(0)
    fit = lrstats.logit("y ~ arm + C(site)", data)
    assert list(fit.anova().df) == [0, 4]
    assert list(fit.anova(type=1).df) == [1, 4]
    drop = lrstats.logit("y ~ arm", data).deviance - fit.deviance
    assert fit.anova().statistic["C(site)"] == pytest.approx(drop)
    assert fit.contrast("arm").estimate.isna().all()
    with pytest.raises(lrstats.LrstatsError, match="do not determine"):
        fit.wald_test("arm = 0")


def test_separated_rows_cost_a_margin_its_error_only_where_they_matter():
    data = nested(1).assign(rare=lambda d: (d.index < 2) * 1, y=lambda d: d.y * (d.index >= 2))
    errors = lrstats.logit("y ~ arm + rare", data).margins().set_index("variable").std_error
    assert np.isfinite(errors["arm"]) and np.isnan(errors["rare"])


@pytest.mark.parametrize("seed", range(4))
def test_a_prediction_is_nan_just_where_directions_of_separation_disagree(seed):
    rng = np.random.default_rng(seed)
    x, new = rng.normal(size=(14, 4)), rng.normal(size=(25, 4))
    sign = np.sign(x.sum(axis=1))
    data = pd.DataFrame([*x, [0] * 4, [0] * 4], columns=list("abcd")).assign(y=[*(sign > 0), 0, 1])
    fit = lrstats.logit("y ~ a + b + c + d", data.astype(float))

    def can_rise(row):
        return linprog(-row, -x * sign[:, None], np.zeros(14), bounds=(-1, 1)).fun < -1e-9

    is_open = [can_rise(row) and can_rise(-row) for row in new]
    assert list(fit.predict(pd.DataFrame(new, columns=list("abcd"))).isna()) == is_open


@pytest.mark.parametrize("model", ["logit", "mlogit", "ologit"])
@pytest.mark.parametrize("level", ["a", "c"])
@pytest.mark.parametrize("site", ["north", "south"])
def test_what_an_empty_cell_leaves_unknown_is_nan_whichever_cell_it_is(
    model, level, site, fitted, study
):
    fit = fitted(model, "g * region + x", study[(study.g != level) | (study.region != site)])
    odds = fit.odds_ratios_for("g", ["a", "c"], "b", by="region")
    assert odds.odds_ratio.isna().equals((odds.value == level) & (odds.region == site))
    risks = fit.adjusted_probabilities("g", by="region")
    assert risks.estimate.isna().equals((risks.value == level) & (risks.region == site))
    assert fit.margins("region").estimate.isna().all()
    assert fit.margins("x").std_error.notna().all()
    assert fit.margins("x", at={"g": level, "region": site}).estimate.isna().all()
    with pytest.warns(lrstats.LrstatsWarning, match="1 of the new rows"):
        fit.predict({"g": [level, "b"], "region": [site, site], "x": [0, 0]})
