"""Dask frames and folders give the answers of the same rows in memory."""

import datetime
from operator import methodcaller

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from data.partitioning import assert_same, assert_same_fit, awkward, cut, frame_of, write_folder

import lrstats
from lrstats import DataError, LrstatsError, clogit, logit, mlogit, ologit


@pytest.fixture
def study(simulate):
    """With declared categories, clusters as text, and sets that are spread over the partitions."""
    data = simulate(600).sample(frac=1, random_state=0, ignore_index=True)
    grade = pd.Categorical.from_codes(data.grade, ["low", "mid", "high"], ordered=True)
    return data.assign(grade=grade, unit=data.unit.astype(str))


FITS = {
    "plain": (logit, "y ~ x * g + gappy + C(code)", {}),
    "irls": (logit, "y ~ x + g", {"method": "irls"}),
    "counts": (logit, "y ~ scale(x) + g", {"freq_weights": "n", "offset": "shift"}),
    "trials": (logit, "y ~ x + g", {"trials": "n"}),
    "HC3": (logit, "y ~ x + gappy", {"cov_type": "HC3"}),
    "two-way": (logit, "y ~ x + gappy", {"cluster": ["site", "unit"]}),
    "survey": (
        logit,
        "y ~ x + gappy + g",
        {"sampling_weights": "w", "strata": "stratum", "cluster": "site", "subpop": "inside"},
    ),
    "strata": (logit, "y ~ x + gappy", {"sampling_weights": "w", "strata": "g"}),
    "firth": (logit, "y ~ x + rare", {"firth": True}),
    "separated": (logit, "y ~ x + rare + g", {}),
    "aliased": (logit, "y ~ x + twin + g", {}),
    "splines": (logit, "y ~ rcs(x, 4) + ns(gappy, df=3) + poly(w, 2)", {"freq_weights": "n"}),
    "learned": (logit, "y ~ pd.qcut(x, 3) + I(gappy - gappy.median()) + I(g == 'b')", {}),
    "mlogit": (mlogit, "g ~ x + gappy", {"cluster": "site"}),
    "ologit": (ologit, "grade ~ x + g", {"sampling_weights": "w"}),
    "clogit": (clogit, "y ~ x + gappy + g", {"groups": "set"}),
    "clogit robust": (clogit, "y ~ x + g", {"groups": "set", "cov_type": "HC0"}),
}
CALLS = {
    "anova": methodcaller("anova"),
    "score": methodcaller("anova", 1, "score"),
    "profile": methodcaller("conf_int", method="profile"),
    "margins": methodcaller("margins"),
    "margins by": methodcaller("margins", "x", by="code"),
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
def test_fit(name, study):
    model, formula, keywords = FITS[name]
    assert_same_fit(model(formula, awkward(study), **keywords), model(formula, study, **keywords))


@pytest.mark.parametrize(
    ("model", "outcome", "keywords"),
    [
        (logit, "y", {}),
        (mlogit, "grade", {}),
        (ologit, "grade", {}),
        (clogit, "y", {"groups": "set"}),
    ],
)
def test_calls_after_the_fit(model, outcome, keywords, study):
    formula = f"{outcome} ~ x + I(g == 'b')"
    streamed, whole = (model(formula, data, **keywords) for data in (awkward(study), study))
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


def test_prediction_is_lazy_and_keeps_the_index(study):
    fit = logit("y ~ rcs(x, 3) + gappy + g", study)
    for call in (fit.predict, fit.classify, lambda new: fit.predict(new, interval=True)):
        found = call(awkward(study))
        assert isinstance(found, dd.Series | dd.DataFrame)
        assert_same(found.compute().sort_index().astype(float), call(study).astype(float))
    assert_same(fit.performance(awkward(study.dropna())), fit.performance(study.dropna()))


def test_a_pilot_of_unusual_partitions_changes_nothing(simulate):
    data = simulate(48_000).sort_values(["g", "x"])
    formula = "y ~ x + gappy + g"
    assert_same_fit(logit(formula, dd.from_pandas(data, 16, sort=False)), logit(formula, data))


def test_hundreds_of_partitions(study):
    frame = frame_of(cut(study[["y", "x", "site"]], *range(5, 600, 5)))
    assert_same_fit(logit("y ~ x", frame, cluster="site"), logit("y ~ x", study, cluster="site"))


def test_unknown_categories_are_sorted_and_declared_ones_keep_their_order(tmp_path, study):
    data = study.sort_values("g", ascending=False)
    unknown = dd.from_pandas(data, 4, sort=False).astype({"g": "category"})
    assert_same_fit(logit("y ~ g", unknown), logit("y ~ g", data))
    folder = write_folder(cut(study.sort_values("grade"), 0, 100, 400), tmp_path)
    for source in (folder, dd.read_parquet(folder)):
        assert_same_fit(logit("y ~ grade", source), logit("y ~ grade", study))
        assert ologit("grade ~ x", source).classes == ["low", "mid", "high"]


@pytest.mark.parametrize("gappy", [0, 1])
@pytest.mark.parametrize("as_folder", [False, True])
def test_gaps_in_one_partition_of_whole_numbers(gappy, as_folder, tmp_path, study):
    pieces = cut(study, 300)
    holes = pieces[gappy].index % 17 == 0
    pieces[gappy] = pieces[gappy].assign(
        **{name: pieces[gappy][name].mask(holes) for name in ("code", "site", "set")}
    )
    source = write_folder(pieces, tmp_path) if as_folder else frame_of(pieces)
    whole = pd.concat(pieces)
    for fit in (
        lambda data: logit("y ~ x + C(code)", data, cluster="site"),
        lambda data: clogit("y ~ x + code", data, groups="set"),
    ):
        found, expected = fit(source), fit(whole)
        np.testing.assert_allclose(found.tidy(), expected.tidy(), 1e-8)
        assert found.n_dropped == expected.n_dropped > 0


@pytest.mark.parametrize("empty", [0, 1])
def test_a_file_in_which_a_column_is_all_missing(empty, tmp_path, study):
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(int(n)) for n in study["site"]]
    pieces = cut(study.assign(day=days), 300)
    pieces.insert(empty, pieces[0][:20].assign(g=None, inside=None, day=None))
    formula = "y ~ I(g == 'b') + inside + I(day > '2020-01-10')"
    whole = pd.concat(pieces, ignore_index=True)
    fit = logit(formula, write_folder(pieces, tmp_path))
    assert_same_fit(fit, logit(formula, whole))
    assert_same(fit.predict(tmp_path), fit.predict(whole))


def test_a_filtered_and_fused_graph(tmp_path, study):
    def changed(frame):
        frame = frame[frame["x"] > -1]
        return frame.assign(u=frame["x"] * frame["w"])

    lazy = changed(dd.read_parquet(write_folder(cut(study, *range(50, 600, 50)), tmp_path)))
    found, expected = (logit("y ~ u", data) for data in (lazy, changed(study)))
    wider = ". ~ . + g + w + code + shift + n"
    assert_same_fit(found.update(wider), expected.update(wider))


def test_a_shuffled_graph_is_not_taken_for_changing_data(study):
    frame = dd.from_pandas(study, 4).shuffle("site")
    assert_same_fit(logit("y ~ x + g", frame), logit("y ~ x + g", study))


def test_hive_folders_keep_numbers_as_numbers(tmp_path, study):
    study.to_parquet(tmp_path, partition_cols=["code", "g"])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "notes.txt").write_text("not data")
    assert_same_fit(logit("y ~ x + code + g", tmp_path), logit("y ~ x + code + g", study))


def test_a_missing_value_in_a_hive_folders_name(tmp_path, study):
    data = study.assign(g=study["g"].mask(study.index < 30))
    data.to_parquet(tmp_path, partition_cols=["g"])
    assert_same_fit(logit("y ~ x + g", tmp_path), logit("y ~ x + g", data))


def test_a_folders_rows_are_numbered_through(tmp_path, monkeypatch, study):
    monkeypatch.setattr("lrstats.data.partitions.STRETCH_CELLS", 2000)
    write_folder(cut(study, 250), tmp_path, row_group_size=60)
    for fit in (lambda d: logit("y ~ gappy", d), lambda d: clogit("y ~ gappy", d, groups="set")):
        assert_same(fit(tmp_path).predict(scale="log_odds"), fit(study).predict(scale="log_odds"))
    assert_same(logit("y ~ 1", study).predict(tmp_path), logit("y ~ 1", study).predict(study))


def test_bad_folders(tmp_path, study):
    with pytest.raises(DataError, match="holds no Parquet"):
        logit("y ~ x", tmp_path)
    write_folder([study, study[["y", "gappy"]]], tmp_path)
    with pytest.raises(DataError, match=r"part-001.*no column 'x'"):
        logit("y ~ x", tmp_path)
    (tmp_path / "part-001.parquet").write_text("y,x")
    with pytest.raises(DataError, match="part-001"):
        logit("y ~ x", tmp_path)
    with pytest.raises(DataError, match="No rows"):
        logit("y ~ x", frame_of([study[:0], study[:0]]))


def test_a_streamed_fit_saves(tmp_path, study):
    logit("y ~ rcs(x, 3) + g", awkward(study)).save(tmp_path / "model.json")
    expected = logit("y ~ rcs(x, 3) + g", study).predict(study)
    assert_same(lrstats.load(tmp_path / "model.json").predict(study), expected)
