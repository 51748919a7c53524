"""The simulated data, and the few tools that tests in several folders share.

Each `simulate...` fixture is a seeded function. Where a table follows it, that is its usual result,
fresh for each test. Data that stored values rest on are made beside those values, and not here.
"""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lrstats

# It needs Chromium, so `tox -e browser` asks for it by name.
collect_ignore = ["output/writers/test_html_in_browser.py"]


@pytest.fixture(scope="session")
def simulate():
    """Predictors, an outcome for every model, and the columns of every design."""

    def simulate(rows=300, seed=0):
        rng, place = np.random.default_rng(seed), np.arange(rows)
        v, noise = rng.normal(size=(2, rows))
        x, z = 0.4 * v + rng.normal(size=rows), rng.uniform(1, 5, rows)
        g = (np.outer(v, [0, 0.4, 0.8]) + rng.gumbel(size=(rows, 3))).argmax(axis=1)
        b, n, days = rng.integers([[0], [1], [0]], [[2], [5], [1000]], (3, rows))
        sets, site = place // 6, rng.integers(15, size=rows)
        eta = 0.8 * x - 0.5 * v + 0.5 * b + 0.6 * (g == 1) - 0.15 * z + rng.normal(0, 0.6, 15)[site]
        latent = pd.Series(eta + rng.logistic(size=rows))
        y, grade = (latent > 0) * 1, np.digitize(latent, [-0.7, 0.7])
        predictors = {"x": x, "v": v, "z": z, "b": b, "g": np.array([*"abc"])[g]}
        without_effect = {
            "noise": noise,
            "h": rng.choice([*"pqrs"], rows),
            "code": rng.integers(1, 4, rows),
            "days": days,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "shift": rng.normal(0, 0.3, rows),
        }
        outcomes = {
            "y": y,
            "grade": grade,
            "stage": np.digitize(latent, [-1.2, 0, 1.2]),
            "kind": np.array(["bus", "car", "on foot"])[grade],
            "case": (latent == latent.groupby(sets).transform("max")) * 1,
            "share": expit(eta + rng.normal(size=rows)).round(1),
            "successes": rng.binomial(n, expit(eta)),
            "n": n,
        }
        # Sets lie within units, and units within strata. A set's rows share all these but `visit`.
        design = {
            "set": sets,
            "visit": place % 6,
            "unit": place // 12,
            "stratum": place // 60,
            "region": np.where(sets % 2, "north", "south"),
            "fold": sets % 4,
            "inside": sets % 5 > 0,
            "copies": 1 + sets % 3,
            "w": rng.uniform(0.5, 3, rows)[sets],
        }
        troubles = {
            "site": site,  # cuts across the sets, and has a random effect
            "twin": 2 * x,
            "rare": y * (rng.random(rows) < 0.08),
            "gappy": np.where(place % 30 == 7, np.nan, z),
        }
        return pd.DataFrame(predictors | without_effect | outcomes | design | troubles)

    return simulate


@pytest.fixture
def study(simulate):
    return simulate()


@pytest.fixture
def new_rows(simulate):
    """Other rows like those of `study`."""
    return simulate(seed=1)


@pytest.fixture(scope="session")
def simulate_patients():
    """Columns with the names and units of a paper, for tests of words and pictures."""

    def simulate_patients(rows=400, seed=0):
        rng, place = np.random.default_rng(seed), np.arange(rows)
        data = pd.DataFrame(
            {
                "age": rng.normal(50, 10, rows),
                "dose": rng.lognormal(1, 0.5, rows),
                "smoke": rng.integers(0, 2, rows),
                "group": rng.choice(["a", "b", "c"], rows),
                "code": rng.integers(1, 4, rows),
                "copies": rng.integers(1, 4, rows),
                "weight": rng.uniform(0.5, 3, rows),
                "shift": rng.normal(0, 0.3, rows),
                "unit": place % 40,
                "stratum": place % 4,
                "set": place // 8,
            }
        )
        log_odds = 0.04 * (data.age - 50) + 0.7 * data.smoke - 0.5 * (data.group == "b")
        y = rng.binomial(1, expit(log_odds))
        return data.assign(
            y=y,
            successes=rng.binomial(data.copies, expit(log_odds)),
            grade=np.digitize(log_odds + rng.logistic(size=rows), [-0.5, 1]),
            months=12 * data.age,
            rare=y * (place < 20),
            gappy=data.dose.mask(place < 7),
            day=pd.Timestamp("2020-01-01") + pd.to_timedelta(place, "D"),
            sex=place // 3 % 2,
            area=data.code.mask(place < 9),
            site=np.where(place < 30, "a", "b"),
            treated=(place % 5 > 0) * 1,
            wing=1 + place % 2,
        )

    return simulate_patients


@pytest.fixture
def patients(simulate_patients):
    return simulate_patients()


@pytest.fixture(scope="session")
def simulate_panel():
    """Repeated visits, shuffled, of which some were missed."""

    def simulate_panel(seed=0, people=120, visits=(0, 1, 2, 4), kept=0.8):
        rng = np.random.default_rng(seed)
        person = np.repeat(np.arange(people), len(visits))
        rows = len(person)
        data = pd.DataFrame({"id": person, "visit": np.tile(visits, people), "arm": person % 2})
        data = data.assign(x=rng.normal(size=rows), f=rng.choice(list("abc"), rows))
        data = data.assign(shift=rng.normal(0, 0.2, rows), n=rng.integers(1, 6, rows))
        eta = 0.6 * data.x + 0.5 * data.arm - 0.4 + rng.normal(size=people)[person]
        risk = 1 / (1 + np.exp(-eta))
        data = data.assign(y=rng.binomial(1, risk), events=rng.binomial(data.n, risk))
        return data.sample(frac=kept, random_state=seed).reset_index(drop=True)

    return simulate_panel


@pytest.fixture
def panel(simulate_panel):
    return simulate_panel()


@pytest.fixture(scope="session")
def simulate_types():
    """A column of each type for formulas, and an outcome that none of them predicts."""

    def simulate_types(rows=200, seed=0):
        rng = np.random.default_rng(seed)
        return pd.DataFrame(
            {
                "y": rng.integers(0, 2, rows),
                "x": rng.normal(size=rows),
                "z": rng.uniform(1, 5, rows),
                "k": rng.integers(1, 5, rows),
                "f": rng.choice(["a", "b", "c"], rows),
                "g": rng.choice(["u", "v"], rows),
                "h": pd.Categorical(rng.choice(list("pqrs"), rows), list("rspq")),
                "b": rng.random(rows) < 0.5,
            }
        )

    return simulate_types


@pytest.fixture
def typed(simulate_types):
    return simulate_types()


@pytest.fixture(scope="session")
def simulate_for():
    """Few columns, so that rows may be many, and a `y` that suits the model."""

    def simulate_for(model, rows=240, seed=0, levels=3):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)})
        data["g"] = pd.Categorical(rng.permutation(np.arange(rows) % levels))
        latent = data.a - data.b / 2 + rng.logistic(size=rows)
        if model == "clogit":
            data["s"] = np.arange(rows) // 4
            cases = 1 + data.s % 2
            return data.assign(y=(latent.groupby(data.s).rank() > 4 - cases) * 1)
        return data.assign(y=np.digitize(latent, [0] if model == "logit" else [-0.7, 0.7]))

    return simulate_for


@pytest.fixture(scope="session")
def simulate_wide():
    """Any number of columns, of which x0 and x1 have an effect."""

    def simulate_wide(rows, width, seed=0):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("x")
        return data.assign(y=(data.x0 - data.x1 + rng.logistic(size=rows) > 0).astype(int))

    return simulate_wide


@pytest.fixture(scope="session")
def with_gaps():
    """Make columns of a study missing at random, given y and v."""

    def with_gaps(data, *names, seed=1):
        rng, chance = np.random.default_rng(seed), expit(-0.8 + (2 * data["y"] - 1) * data["v"])
        return data.assign(**{n: data[n].mask(rng.random(len(data)) < chance) for n in names})

    return with_gaps


@pytest.fixture
def fitted(study):
    """Fit a model to its own outcome, without the warnings of aliasing, separation or idle sets."""
    outcomes = {"logit": "y", "mlogit": "kind", "ologit": "grade", "clogit": "y"}

    def fitted(model, terms, data=study, outcome=None, **keywords):
        keywords |= {"groups": "set"} if model == "clogit" else {}
        formula = f"{outcome or outcomes[model]} ~ {terms}"
        with warnings.catch_warnings(action="ignore", category=lrstats.LrstatsWarning):
            return getattr(lrstats, model)(formula, data, **keywords)

    return fitted


@pytest.fixture
def reloaded(tmp_path):
    def reloaded(fit):
        fit.save(tmp_path / "model.json")
        return lrstats.load(tmp_path / "model.json")

    return reloaded


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure(layout="constrained").subplots()
