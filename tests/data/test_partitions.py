"""Dask frames and folders give the answers of the same rows in memory."""

import datetime
from operator import methodcaller

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from large_helpers import (
    assert_same,
    assert_same_fit,
    awkward,
    cut,
    frame_of,
    simulated,
    write_folder,
)

import lrstats
from lrstats import DataError, LrstatsError, clogit, logit, mlogit, ologit

DATA = simulated()
FITS = {
    "plain": (logit, "y ~ x * g + z + C(k)", {}),
    "irls": (logit, "y ~ x + g", {"method": "irls"}),
    "counts": (logit, "y ~ scale(x) + g", {"freq_weights": "n", "offset": "off"}),
    "trials": (logit, "y ~ x + g", {"trials": "n"}),
    "HC3": (logit, "y ~ x + z", {"cov_type": "HC3"}),
    "two-way": (logit, "y ~ x + z", {"cluster": ["site", "ward"]}),
    "survey": (
        logit,
        "y ~ x + z + g",
        {"sampling_weights": "w", "strata": "stratum", "cluster": "site", "subpop": "adult"},
    ),
    "strata": (logit, "y ~ x + z", {"sampling_weights": "w", "strata": "g"}),
    "firth": (logit, "y ~ x + rare", {"firth": True}),
    "separated": (logit, "y ~ x + rare + g", {}),
    "aliased": (logit, "y ~ x + twice + g", {}),
    "splines": (logit, "y ~ rcs(x, 4) + ns(z, df=3) + poly(w, 2)", {"freq_weights": "n"}),
    "learned": (logit, "y ~ pd.qcut(x, 3) + I(z - z.median()) + I(g == 'b')", {}),
    "mlogit": (mlogit, "g ~ x + z", {"cluster": "site"}),
    "ologit": (ologit, "grade ~ x + g", {"sampling_weights": "w"}),
    "clogit": (clogit, "y ~ x + z + g", {"groups": "set"}),
    "clogit robust": (clogit, "y ~ x + g", {"groups": "set", "cov_type": "HC0"}),
}
CALLS = {
    "anova": methodcaller("anova"),
    "score": methodcaller("anova", 1, "score"),
    "profile": methodcaller("conf_int", method="profile"),
    "margins": methodcaller("margins"),
    "margins by": methodcaller("margins", "x", by="k"),
    "adjusted": methodcaller("adjusted_probabilities", "x"),
    "quartiles": methodcaller("odds_ratios_for", "x"),
    "update": lambda fit: fit.update(". ~ . + w").tidy(),
    "performance": methodcaller("performance"),
    "calibration": lambda fit: fit.hosmer_lemeshow().table,
    "pseudo_r2": lambda fit: fit.pseudo_r2,
    "predict": lambda fit: fit.predict(scale="log_odds", interval=True).sort_index(),
    "influence": lambda fit: fit.influence().sort_index(),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*(Aliased|separation|matched sets)")


@pytest.mark.parametrize("name", FITS)
def test_fit(name):
    model, formula, keywords = FITS[name]
    assert_same_fit(model(formula, awkward(DATA), **keywords), model(formula, DATA, **keywords))


@pytest.mark.parametrize(
    ("model", "outcome", "keywords"),
    [
        (logit, "y", {}),
        (mlogit, "grade", {}),
        (ologit, "grade", {}),
        (clogit, "y", {"groups": "set"}),
    ],
)
def test_calls_after_the_fit(model, outcome, keywords):
    formula = f"{outcome} ~ x + I(g == 'b')"
    streamed, whole = (model(formula, data, **keywords) for data in (awkward(DATA), DATA))
    for name, call in CALLS.items():
        if name == "profile" and model is mlogit:  # many passes through the same code
            continue
        try:
            expected = call(whole)
        except LrstatsError:
            assert model is not logit
            with pytest.raises(LrstatsError):
                call(streamed)
        else:
            assert_same(call(streamed), expected)


def test_prediction_is_lazy_and_keeps_the_index():
    fit = logit("y ~ rcs(x, 3) + z + g", DATA)
    for call in (fit.predict, fit.classify, lambda new: fit.predict(new, interval=True)):
        found = call(awkward(DATA))
        assert isinstance(found, dd.Series | dd.DataFrame)
        assert_same(found.compute().sort_index().astype(float), call(DATA).astype(float))
    assert_same(fit.performance(awkward(DATA.dropna())), fit.performance(DATA.dropna()))


def test_a_pilot_of_unusual_partitions_changes_nothing():
    data = simulated(48_000).sort_values(["g", "x"])
    formula = "y ~ x + z + g"
    assert_same_fit(logit(formula, dd.from_pandas(data, 16, sort=False)), logit(formula, data))


def test_hundreds_of_partitions():
    frame = frame_of(cut(DATA[["y", "x", "site"]], *range(5, 600, 5)))
    assert_same_fit(logit("y ~ x", frame, cluster="site"), logit("y ~ x", DATA, cluster="site"))


def test_unknown_categories_are_sorted_and_declared_ones_keep_their_order(tmp_path):
    data = DATA.sort_values("g", ascending=False)
    unknown = dd.from_pandas(data, 4, sort=False).astype({"g": "category"})
    assert_same_fit(logit("y ~ g", unknown), logit("y ~ g", data))
    folder = write_folder(cut(DATA.sort_values("grade"), 0, 100, 400), tmp_path)
    for source in (folder, dd.read_parquet(folder)):
        assert_same_fit(logit("y ~ grade", source), logit("y ~ grade", DATA))
        assert ologit("grade ~ x", source).classes == ["low", "mid", "high"]


@pytest.mark.parametrize("gappy", [0, 1])
@pytest.mark.parametrize("as_folder", [False, True])
def test_gaps_in_one_partition_of_whole_numbers(gappy, as_folder, tmp_path):
    pieces = cut(DATA, 300)
    holes = pieces[gappy].index % 17 == 0
    pieces[gappy] = pieces[gappy].assign(
        **{name: pieces[gappy][name].mask(holes) for name in ("k", "site", "set")}
    )
    source = write_folder(pieces, tmp_path) if as_folder else frame_of(pieces)
    whole = pd.concat(pieces)
    for fit in (
        lambda data: logit("y ~ x + C(k)", data, cluster="site"),
        lambda data: clogit("y ~ x + k", data, groups="set"),
    ):
        found, expected = fit(source), fit(whole)
        np.testing.assert_allclose(found.tidy(), expected.tidy(), 1e-8)
        assert found.n_dropped == expected.n_dropped > 0


@pytest.mark.parametrize("empty", [0, 1])
def test_a_file_in_which_a_column_is_all_missing(empty, tmp_path):
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(int(n)) for n in DATA["site"]]
    pieces = cut(DATA.assign(day=days), 300)
    pieces.insert(empty, pieces[0][:20].assign(g=None, adult=None, day=None))
    formula = "y ~ I(g == 'b') + adult + I(day > '2020-01-10')"
    whole = pd.concat(pieces, ignore_index=True)
    fit = logit(formula, write_folder(pieces, tmp_path))
    assert_same_fit(fit, logit(formula, whole))
    assert_same(fit.predict(tmp_path), fit.predict(whole))


def test_a_filtered_and_fused_graph(tmp_path):
    def changed(frame):
        frame = frame[frame["x"] > -1]
        return frame.assign(u=frame["x"] * frame["w"])

    lazy = changed(dd.read_parquet(write_folder(cut(DATA, *range(50, 600, 50)), tmp_path)))
    found, expected = (logit("y ~ u", data) for data in (lazy, changed(DATA)))
    wider = ". ~ . + g + w + k + off + n"
    assert_same_fit(found.update(wider), expected.update(wider))


def test_a_shuffled_graph_is_not_taken_for_changing_data():
    frame = dd.from_pandas(DATA, 4).shuffle("site")
    assert_same_fit(logit("y ~ x + g", frame), logit("y ~ x + g", DATA))


def test_hive_folders_keep_numbers_as_numbers(tmp_path):
    DATA.to_parquet(tmp_path, partition_cols=["k", "g"])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "notes.txt").write_text("not data")
    assert_same_fit(logit("y ~ x + k + g", tmp_path), logit("y ~ x + k + g", DATA))


def test_a_missing_value_in_a_hive_folders_name(tmp_path):
    data = DATA.assign(g=DATA["g"].mask(DATA.index < 30))
    data.to_parquet(tmp_path, partition_cols=["g"])
    assert_same_fit(logit("y ~ x + g", tmp_path), logit("y ~ x + g", data))


def test_a_folders_rows_are_numbered_through(tmp_path, monkeypatch):
    monkeypatch.setattr("lrstats.data.partitions.STRETCH_CELLS", 2000)
    write_folder(cut(DATA, 250), tmp_path, row_group_size=60)
    for fit in (lambda d: logit("y ~ z", d), lambda d: clogit("y ~ z", d, groups="set")):
        assert_same(fit(tmp_path).predict(scale="log_odds"), fit(DATA).predict(scale="log_odds"))
    assert_same(logit("y ~ 1", DATA).predict(tmp_path), logit("y ~ 1", DATA).predict(DATA))


def test_bad_folders(tmp_path):
    with pytest.raises(DataError, match="holds no Parquet"):
        logit("y ~ x", tmp_path)
    write_folder([DATA, DATA[["y", "z"]]], tmp_path)
    with pytest.raises(DataError, match=r"part-001.*no column 'x'"):
        logit("y ~ x", tmp_path)
    (tmp_path / "part-001.parquet").write_text("y,x")
    with pytest.raises(DataError, match="part-001"):
        logit("y ~ x", tmp_path)
    with pytest.raises(DataError, match="No rows"):
        logit("y ~ x", frame_of([DATA[:0], DATA[:0]]))


def test_a_streamed_fit_saves(tmp_path):
    logit("y ~ rcs(x, 3) + g", awkward(DATA)).save(tmp_path / "model.json")
    expected = logit("y ~ rcs(x, 3) + g", DATA).predict(DATA)
    assert_same(lrstats.load(tmp_path / "model.json").predict(DATA), expected)
