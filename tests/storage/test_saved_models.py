"""A loaded, pickled or copied model answers as the fit did."""

import copy
import datetime
import json
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from storage.version1_models import KEPT, KEPT_FITS, answers, halved, kept_rows

import lrstats
from lrstats import LrstatsError, logit
from lrstats.formula.functions import FUNCTIONS

DATA, NEW = kept_rows(), kept_rows(30, seed=2)
MOMENT, DAY = pd.Timestamp("2020-06-01 12:00"), datetime.date(2020, 11, 1)
SCORES, EDGES = {"a": 1.0, "b": 3.0, "é": 4.0}, np.array([0, 2.5, 9])
FITS = KEPT_FITS | {
    "contrasts": lambda d: logit("y ~ C(g, Helmert) + C(k, Poly) + C(h, Treatment('q')):x0", d),
    "levels": lambda d: logit("flag ~ C(half) + C(k) + grade + C(x0 > 3) + C(day.dt.year)", d),
    "dates": lambda d: logit("y ~ day + I(day > MOMENT) + I(day < DAY)", d),
    "constants": lambda d: logit("y ~ g.map(SCORES) + pd.cut(x0, EDGES) + pd.qcut(x1, 3)", d),
    "no intercept": lambda d: logit("y ~ 0 + g + x0", d, offset="x1", cov_type="HC2"),
    "intercept": lambda d: logit("y ~ 1", d),
    "trials": lambda d: logit("cbind(y, n) ~ x0", d, freq_weights="k"),
    "survey": lambda d: logit("y ~ x0", d, strata="g", cluster="site", subpop="flag"),
    "text event": lambda d: logit("I(g == 'a') ~ x0", d, method="gd", max_iter=np.int64(999)),
    "numbered classes": lambda d: lrstats.mlogit("half ~ x0", d, cluster=["site", "set"]),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*(Aliased|separation|matched sets|no Wald test)")


def reloaded(fit, folder):
    fit.save(folder / "model.json")
    return lrstats.load(folder / "model.json", functions={"halved": halved})


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_answers_identically(name, tmp_path):
    fit = FITS[name](DATA)
    loaded = reloaded(fit, tmp_path)
    assert answers(loaded, NEW) == answers(fit, NEW)
    for attribute in ("nobs", "deviance", "df_design", "aliased", "separated", "classes"):
        assert repr(getattr(loaded, attribute)) == repr(getattr(fit, attribute))
    pd.testing.assert_frame_equal(loaded.cov_params(), fit.cov_params(), check_exact=True)
    pd.testing.assert_series_equal(loaded.pseudo_r2, fit.pseudo_r2)
    pd.testing.assert_frame_equal(loaded.anova(3, "wald"), fit.anova(3, "wald"))
    assert str(loaded.summary()) == str(fit.summary())
    assert loaded.interpret() == fit.interpret()
    if name != "clogit":
        assert loaded.predict(NEW).equals(fit.predict(NEW))
        assert loaded.classify(NEW).equals(fit.classify(NEW))
    first = json.loads((tmp_path / "model.json").read_text(), parse_constant=refuse)
    reloaded(loaded, tmp_path)
    assert json.loads((tmp_path / "model.json").read_text()) == first


@pytest.mark.parametrize("name", KEPT_FITS)
def test_version_1_files_still_answer(name):
    loaded = lrstats.load(KEPT / f"{name}.json", functions={"halved": halved})
    found = answers(loaded, pd.read_csv(KEPT / "rows.csv", parse_dates=["day"]))
    assert loaded.formula[:20] in str(loaded.summary())
    for key, expected in json.loads((KEPT / f"{name}.expected.json").read_text()).items():
        np.testing.assert_allclose(np.array(found[key], float), np.array(expected, float), 1e-8)


def test_every_function_that_version_1_may_name_still_exists():
    assert set((KEPT / "function_names.txt").read_text().splitlines()) <= FUNCTIONS.keys()


def test_the_file_holds_no_rows(tmp_path):
    sizes = []
    for rows in (400, 20_000):
        data = kept_rows(rows).assign(person=lambda d: "person-" + d.index.astype(str))
        loaded = reloaded(logit("y ~ x0 + g", data, cluster="person"), tmp_path)
        text = (tmp_path / "model.json").read_text()
        assert "person-" not in text
        sizes.append(len(text))
    assert sizes[1] < 1.2 * sizes[0]
    with pytest.raises(LrstatsError, match="loaded model"):
        loaded.residuals()


def test_own_functions_must_be_passed(tmp_path):
    logit("y ~ halved(x0)", DATA).save(tmp_path / "model.json")
    for functions in (None, {"halved": 2}, [halved]):
        with pytest.raises(LrstatsError, match=r"functions=\{"):
            lrstats.load(tmp_path / "model.json", functions)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
@pytest.mark.parametrize("name", KEPT_FITS)
def test_pickle_and_deepcopy(name, duplicate, tmp_path):
    fit = FITS[name](DATA)
    expected = answers(fit, NEW)
    assert answers(duplicate(reloaded(fit, tmp_path)), NEW) == expected
    twin = duplicate(fit)
    assert answers(twin, NEW) == expected
    assert twin.predict(scale="log_odds").equals(fit.predict(scale="log_odds"))
    assert twin.update(". ~ . - x0").deviance == fit.update(". ~ . - x0").deviance


@pytest.mark.parametrize("source", ["csv", "parquet", "dta", "xlsx", "folder", "dask", "discrete"])
def test_pickle_whatever_the_source(source, tmp_path):
    rows, data = DATA[["y", "k", "h", "n"]].assign(name="Kowalska"), tmp_path / f"rows.{source}"
    if source in ("dask", "discrete"):
        data = dd.from_pandas(rows, 2) if source == "dask" else pd.concat([rows] * 12)
    elif source == "folder":
        rows.to_parquet(data, partition_cols=["h"])
    else:
        getattr(rows, "to_" + {"dta": "stata", "xlsx": "excel"}.get(source, source))(data)
    fit = logit("y ~ k + h", data)
    assert copy.deepcopy(fit).update(". ~ . + n").deviance == fit.update(". ~ . + n").deviance
    stored = pickle.dumps(fit)
    assert b"Kowalska" not in stored
    twin = pickle.loads(pickle.dumps(pickle.loads(stored)))
    assert str(twin.summary()) == str(fit.summary())
    with pytest.raises(LrstatsError):
        twin.update(". ~ . + n")


def test_no_way_out_has_text_that_is_not_a_level(tmp_path):
    data = DATA.assign(email=[f"person{i}@{h}.org" for i, h in enumerate(DATA["h"])], pet="Rex")
    fit = logit("y ~ x0 + email.str.endswith('p.org')", data)
    loaded = reloaded(fit, tmp_path)
    assert loaded.predict(data).equals(fit.predict(data))
    assert "person" not in (tmp_path / "model.json").read_text()
    assert b"person" not in pickle.dumps(loaded)
    for holder in (fit, fit.plot, lrstats.pool([fit, fit]), lrstats.table(fit), fit.summary()):
        assert b"Rex" not in pickle.dumps(holder)
