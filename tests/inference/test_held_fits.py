"""Limits and tests that are found together: as right as one at a time, in a few passes."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import lrstats
from lrstats.estimators.firth import Jeffreys
from lrstats.families import several
from lrstats.inference import anova, held, profile


def table(rows, numbers, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, numbers))).add_prefix("x")
    latent = data.sum(axis=1) / np.sqrt(numbers) + rng.logistic(size=rows)
    terms = " + ".join(data.columns)
    more = {"f": rng.choice(list("abc"), rows), "w": rng.integers(1, 4, rows)}
    return terms, data.assign(y=(latent > 0.5) * 1, k=np.digitize(latent, [-1, 1]), **more)


def counted(monkeypatch, owner, name):
    """The number of thetas in each call."""
    counts, original = [], getattr(owner, name)

    def counting(objective, thetas, information):
        counts.append(len(thetas))
        return original(objective, thetas, information)

    monkeypatch.setattr(owner, name, counting)
    return counts


@pytest.mark.parametrize("rows", [90, 18_000])
@pytest.mark.parametrize(
    ("function", "outcome", "keywords"),
    [
        ("logit", "y", {}),
        ("logit", "y", {"freq_weights": "w", "link": "cloglog"}),
        ("logit", "cbind(y, w)", {"firth": True}),
        ("ologit", "k", {}),
    ],
)
def test_they_agree_with_one_held_fit_at_a_time(function, outcome, keywords, rows):
    terms, data = table(rows, 3)
    model = getattr(lrstats, function)(f"{outcome} ~ {terms} + f", data, **keywords)._model
    with np.errstate(all="ignore"):
        limits, tests = profile.profile_intervals(model, 0.05), anova.anova(model)
        for (_, place), limit in np.ndenumerate(limits):
            best = model.held(model.parameters.rows([place]), np.array([limit]))
            assert 2 * (model.maximum - best.value) == pytest.approx(chi2.isf(0.05, 1), abs=2e-7)
        for term in model.design.effects:
            best = model.held(model.parameters.rows(model.parameters.of_terms([term])))
            expected = pytest.approx(2 * (model.maximum - best.value), rel=1e-8, abs=1e-8)
            assert tests.statistic[term.name] == expected


@pytest.mark.parametrize(("function", "outcome"), [("logit", "y"), ("ologit", "k")])
@pytest.mark.parametrize("terms", ["x0 * time * f", "x0 + year + I(year**2) + I(year**3)"])
def test_tests_do_not_depend_on_a_variables_origin(function, outcome, terms):
    _, data = table(400, 2)
    near = data.assign(time=data.x1 * 3_000, year=(data.x1 * 6).round())
    far = near.assign(time=near.time + 1.7e9, year=near.year + 2_000)
    expected, found = (
        getattr(lrstats, function)(f"{outcome} ~ {terms}", each).anova(type=1).statistic.tolist()
        for each in (near, far)
    )
    assert found == pytest.approx(expected, abs=1e-7)


def test_many_rows_take_one_look_at_each_limit(monkeypatch):
    terms, data = table(20_000, 8)
    fit, counts = lrstats.logit(f"y ~ {terms}", data), counted(monkeypatch, several, "at_each")
    fit.conf_int(method="profile")
    assert counts == [18]


@pytest.mark.parametrize("numbers", [4, 40])
def test_more_terms_take_no_more_passes(numbers, monkeypatch):
    terms, data = table(6_000, numbers)
    fit, counts = lrstats.logit(f"y ~ {terms}", data), counted(monkeypatch, several, "at_each")
    fit.anova()
    assert counts[0] == numbers
    assert len(counts) <= 3


def test_firths_table_takes_a_few_passes(monkeypatch):
    terms, data = table(3_000, 10)
    fit = lrstats.logit(f"y ~ {terms}", data, firth=True)
    counts = counted(monkeypatch, Jeffreys, "at_each")
    fit.tidy()
    assert 2 <= len(counts) <= 5


def test_climbs_that_fail_are_repeated_with_care(monkeypatch):
    terms, data = table(200, 3)
    usual, careful = (lrstats.logit(f"y ~ {terms} + f", data) for _ in range(2))
    expected = usual.conf_int(method="profile"), usual.anova()
    for module in (held, profile):
        monkeypatch.setattr(module, "most_steps", lambda model: 0)
    pd.testing.assert_frame_equal(careful.conf_int(method="profile"), expected[0], rtol=1e-6)
    pd.testing.assert_frame_equal(careful.anova(), expected[1], rtol=1e-7)


@pytest.mark.parametrize("firth", [False, True])
def test_partitions_give_the_same(firth):
    dd = pytest.importorskip("dask.dataframe")
    terms, data = table(600, 2)
    whole, parts = (
        lrstats.logit(f"y ~ {terms} + f", each, firth=firth)
        for each in (data, dd.from_pandas(data, npartitions=3))
    )
    pd.testing.assert_frame_equal(parts.tidy(method="profile"), whole.tidy(method="profile"))
    pd.testing.assert_frame_equal(parts.anova(), whole.anova())
    pd.testing.assert_frame_equal(parts.crude(), whole.crude())


@pytest.mark.filterwarnings("ignore:.*carry no information")
@pytest.mark.parametrize("size", [8, 200])
def test_the_information_of_many_matched_rows_is_the_slope_of_the_score(size):
    terms, data = table(12_000, 2)
    data["set"] = data.index // size
    model = lrstats.clogit(f"y ~ {terms} + f", data, groups="set")._model
    objective, theta = model.objective, model.estimate.theta
    nudges = 1e-5 * np.eye(len(theta))
    slopes = [objective(theta - h, False).score - objective(theta + h, False).score for h in nudges]
    expected = pytest.approx(np.array(slopes) / 2e-5, abs=1e-4)
    assert objective(theta, True).information == expected


@pytest.mark.parametrize("seed", range(40))
def test_a_step_that_is_short_by_luck_is_not_the_last(seed):
    """With one coefficient, the profile is the objective itself."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.lognormal(size=12) ** 3, "y": np.arange(12) % 2})
    fit = lrstats.logit("y ~ x - 1", data, firth=True)
    for limit in fit.conf_int().iloc[0]:
        drop = fit._model.maximum - fit._model.objective(np.array([limit]), False).value
        assert 2 * drop == pytest.approx(chi2.isf(0.05, 1), abs=2e-7)
