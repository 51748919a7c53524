"""Robust errors against their definitions, computed a unit at a time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import lrstats
from lrstats.data import readers
from lrstats.variance import jackknife, units

MODELS = {
    "logit": ("y", {}),
    "probit": ("y", {"link": "probit"}),
    "counts": ("hits", {"trials": "n", "link": "cloglog"}),
    "mlogit": ("k", {}),
    "ologit": ("k", {}),
    "ordered cloglog": ("k", {"link": "cloglog"}),
    "clogit": ("y", {"groups": "set"}),
    "one case": ("first", {"groups": "set"}),
}
FUNCTIONS = {"mlogit": "mlogit", "ologit": "ologit", "ordered cloglog": "ologit"}
pytestmark = pytest.mark.filterwarnings("ignore:.*matched sets")


def study(seed, rows=360):
    """Whole sets of four lie in clusters of very unequal size, in no order."""
    rng = np.random.default_rng(seed)
    x, sets = rng.normal(size=rows), rng.permutation(rows) // 4
    by_set = (40 * rng.random(rows // 4) ** 3).astype(int)
    return pd.DataFrame(
        {
            "x": x,
            "g": rng.choice(list("abcd"), rows),
            "y": (rng.random(rows) < expit(x)) * 1,
            "first": ~pd.Series(sets).duplicated() * 1,
            "k": np.digitize(x + rng.logistic(size=rows), [-1, 0, 1]),
            "hits": rng.binomial(3, expit(x)),
            "n": 3,
            "set": sets,
            "site": by_set[sets],
            "w": rng.lognormal(0, 0.5, rows // 4)[sets],
            "copies": rng.integers(1, 3, rows),
        }
    )


def fitted(name, data, terms="x + g", **keywords):
    outcome, own = MODELS[name]
    model = getattr(lrstats, "clogit" if "groups" in own else FUNCTIONS.get(name, "logit"))
    return model(f"{outcome} ~ {terms}", data, **own, **keywords)


def moves(fit, column):
    """One Newton step without each unit, from the family's plain sums."""
    model = fit._model
    family, theta = model.family, model.estimate.point
    shares = {}
    with np.errstate(all="ignore"):
        for batch in model.sample.batches.collect(lambda batch: batch):
            keys = batch.table.columns[column].values if column else batch.table.index.to_numpy()
            for key in np.unique(keys):
                _, s, h = family.evaluate(batch.take(np.flatnonzero(keys == key)), theta, True)
                shares[key] = shares.get(key, 0) + np.column_stack([h, s])
    whole = sum(shares.values())[:, :-1]
    found = {k: np.linalg.pinv(whole - e[:, :-1], 1e-9) @ e[:, -1] for k, e in shares.items()}
    return pd.DataFrame(found).T.sort_index()


@pytest.fixture(params=["one batch", "many batches and rounds"])
def layout(request, monkeypatch):
    if request.param != "one batch":
        monkeypatch.setattr(
            readers, "batch_bounds", lambda t, _: [len(t) * k // 5 for k in range(6)]
        )
        monkeypatch.setattr(units, "_ROUND_CELLS", 100)
        monkeypatch.setattr(units, "CHUNK_CELLS", 600)


@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize("name", MODELS)
def test_clusters_and_weighted_rows(name):
    data = study(0)
    fit = fitted(name, data, cluster="site", sampling_weights="w")
    d = moves(fit, "site").to_numpy()
    assert_allclose(fit.cov_params(), d.T @ d, rtol=1e-7, atol=1e-12)
    assert fit.df_design == data.loc[fit.predict(scale="link").index, "site"].nunique() - 1
    fit = fitted(name, data, sampling_weights="w")
    d = moves(fit, MODELS[name][1].get("groups")).to_numpy()
    assert_allclose(fit.cov_params(), d.T @ d, rtol=1e-7, atol=1e-12)
    assert fit.df_design is None


@pytest.mark.parametrize("name", ["logit", "mlogit", "ologit", "clogit"])
@pytest.mark.parametrize("design", [{"cluster": "site"}, {"sampling_weights": "w"}])
def test_frequency_weights_are_copies(name, design):
    data = study(1)
    counted = fitted(name, data, freq_weights="copies", **design)
    repeated = fitted(name, data.loc[data.index.repeat(data["copies"])], **design)
    assert_allclose(counted.cov_params(), repeated.cov_params(), rtol=1e-7, atol=1e-12)


@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize("name", ["logit", "mlogit", "ologit"])
@pytest.mark.parametrize("keywords", [{}, {"cov_type": "HC0"}, {"strata": "half"}])
def test_only_what_rests_on_one_cluster_loses_its_error(name, keywords):
    data = study(2).eval("alone = (site == 0) * 1").eval("half = site % 2")
    with pytest.warns(lrstats.LrstatsWarning, match="No standard error for .*alone"):
        fit = fitted(name, data, "x + alone", cluster="site", **keywords)
    is_alone = fit.params.index.get_level_values(-1) == "alone"
    assert fit.params.notna().all()
    assert list(fit.bse.isna()) == list(is_alone)
    assert fit.cov_params().isna().all(axis=1).tolist() == list(is_alone)
    ends = fit.predict(interval=True).isna().any(axis=1)
    assert list(ends) == list(data["alone"] == 1)
    margins = fit.margins().set_index("variable")["std_error"]
    assert margins[["alone"]].isna().all()
    if not keywords:
        assert_allclose(fit.bse[~is_alone], np.linalg.norm(moves(fit, "site"), axis=0)[~is_alone])


def test_a_joint_test_is_hotellings():
    data = study(3).eval("few = set % 3")
    fit = fitted("logit", data, cluster="site")
    b, n = fit.params.filter(like="g["), fit.df_design
    f = b @ np.linalg.solve(fit.cov_params().loc[b.index, b.index], b) * (n - 2) / (3 * n)
    expected = {
        "df": 3,
        "df_denominator": n - 2,
        "statistic": f,
        "p_value": stats.f.sf(f, 3, n - 2),
    }
    assert fit.anova().loc["g"].to_dict() == pytest.approx(expected)
    with pytest.warns(lrstats.LrstatsWarning, match="fewer clusters"):
        assert np.isnan(fitted("logit", data, cluster="few").anova().loc["g", "p_value"])


@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize("name", ["counts", "mlogit", "ordered cloglog"])
@pytest.mark.parametrize("cluster", [None, "site"])
def test_weighted_means_allow_for_which_rows_were_drawn(name, cluster):
    data = study(4).eval("half = x > 0")
    fit = fitted(name, data, sampling_weights="w", cluster=cluster)
    d, model = moves(fit, cluster), fit._model
    inside = data["w"] * data["half"] / data["w"][data["half"]].sum()

    def risks(theta, level):
        x = np.column_stack(
            [np.ones(len(data)), *([[level == c] * len(data) for c in "bcd"]), data.x]
        )
        matrix = lrstats.numerics.matrix.Matrix.of(x.T[model.basis.kept])
        return model.family.probabilities(model.family.eta(matrix, theta))[-1]

    def log_ratio(theta):
        return np.log(inside @ risks(theta, "b") / (inside @ risks(theta, "a")))

    theta = model.estimate.theta
    gradient = [
        (log_ratio(theta + h) - log_ratio(theta - h)) / 2e-5 for h in 1e-5 * np.eye(len(theta))
    ]
    b, a = (risks(theta, level) / (inside @ risks(theta, level)) for level in "ba")
    own = (inside * (b - a)).groupby(data[cluster] if cluster else data.index).sum()
    found = (
        fit.margins("g", by="half", scale="ratio").query("half and contrast == 'b / a'").iloc[-1]
    )
    assert found["std_error"] / found["estimate"] == pytest.approx(
        np.linalg.norm(own + d @ gradient)
    )


def test_a_domain_has_the_degrees_of_freedom_of_its_own_strata():
    data = study(5).eval("stratum = set // 3").eval("north = stratum < 4")
    data.loc[data["stratum"] == 9, "set"] = 27  # lonely, and outside the domain
    fit = fitted("logit", data, "x", strata="stratum", cluster="set", subpop="north")
    assert fit.df_design == 12 - 4
    with pytest.raises(lrstats.DataError, match="no degrees of freedom"):
        fitted(
            "logit",
            data.eval("north = set % 3 == 0"),
            "x",
            strata="stratum",
            cluster="set",
            subpop="north",
            lonely="adjust",
        )


@pytest.mark.parametrize("name", ["logit", "counts", "ologit"])
def test_the_series_for_many_clusters_is_the_same(name, monkeypatch):
    data = study(6, rows=8000).eval("site = set % 1500")
    used, series = [], jackknife.by_series
    monkeypatch.setattr(jackknife, "by_series", lambda *a: used.append(series(*a)) or used[0])
    quick = fitted(name, data, cluster="site", sampling_weights="w")
    assert used[0] is not None
    monkeypatch.setattr(jackknife, "by_series", lambda *_: None)
    exact = fitted(name, data, cluster="site", sampling_weights="w")
    assert_allclose(quick.bse, exact.bse, rtol=3e-8)


def test_among_many_clusters_one_that_alone_has_a_level_is_found():
    data = study(7, rows=8000).eval("site = set % 400").eval("alone = (site == 3) * 1")
    with pytest.warns(lrstats.LrstatsWarning, match="No standard error for alone"):
        assert fitted("logit", data, "x + alone", cluster="site").bse.isna().sum() == 1
