import os
import shlex
import subprocess

import numpy as np
import pytest
from cli.running import run, spawn

import lrstats
from lrstats.keywords import KEYWORDS


@pytest.fixture
def study(study):
    return study.assign(status=np.where(study.y, "case", "control"))


@pytest.fixture(autouse=True)
def in_folder_with_data(tmp_path, monkeypatch, study):
    monkeypatch.chdir(tmp_path)
    study.to_csv("d.csv", index=False)


def fit(formula, flags=""):
    return run("fit", "d.csv", formula, *shlex.split(flags))


@pytest.mark.filterwarnings("ignore::lrstats.LrstatsWarning")
@pytest.mark.parametrize(
    ("formula", "flags", "keywords"),
    [
        ("y ~ x + g", "--missing raise", {}),
        ("y ~ x", "--event 0", {"event": 0}),
        ("inside ~ x", "--event false", {"event": False}),
        ("status ~ x", "--event case --method irls", {"event": "case"}),
        ("y ~ x", "--trials code --offset w", {"trials": "code", "offset": "w"}),
        (
            "y ~ x",
            "--freq-weights code --cov-type HC1",
            {"freq_weights": "code", "cov_type": "HC1"},
        ),
        ("y ~ x", "--cluster site set", {"cluster": ["site", "set"]}),
        ("y ~ x", "--cluster site --cluster set", {"cluster": ["site", "set"]}),
        (
            "y ~ x",
            "--sampling-weights w --strata g --subpop inside --lonely adjust",
            {"sampling_weights": "w", "strata": "g", "subpop": "inside", "lonely": "adjust"},
        ),
        ("y ~ x + rare", "--firth", {"firth": True}),
        ("y ~ x", "--method gd --learning-rate 2 --tol 1e-10 --max-iter 999 --start=-1,0.5", {}),
        ("g ~ x", "--model mlogit --reference b", {"reference": "b"}),
        ("code ~ x", "--model mlogit --reference 2", {"reference": 2}),
        ("g ~ x", "--model ologit --order c,a,b", {"order": ["c", "a", "b"]}),
        ("code ~ x", "--model ologit --order 3 2 1", {"order": [3, 2, 1]}),
        ("y ~ x", "--model clogit --groups set", {"groups": "set"}),
    ],
)
def test_flags_mean_what_keywords_mean(formula, flags, keywords, study):
    found = fit(formula, flags + " --json").json()
    expected = getattr(lrstats, found["model"])(formula, study, **keywords)
    table = [[row[key] for key in ("estimate", "std_error")] for row in found["coefficients"]]
    np.testing.assert_allclose(table, expected.tidy()[["estimate", "std_error"]], 1e-6)
    assert (found["nobs"], found["deviance"]) == pytest.approx((expected.nobs, expected.deviance))


def test_every_keyword_has_a_flag():
    shown = run("fit", "--help").out
    for name in KEYWORDS:
        assert f"--{name.replace('_', '-')} " in shown


def test_reading_flags(study):
    rows = study.assign(x=study["x"].mask(study.index < 3, -99), g=study["g"] + "ő")
    with open("d.csv", "w", encoding="cp1250", newline="") as file:
        file.write("y and x\n" + rows.to_csv(sep="\t", decimal=",", index=False))
    flags = "--separator tab --decimal , --encoding cp1250 --header-row 2 --na-values -99 --json"
    found = fit("y ~ x + g", flags).json()
    assert (found["n_dropped"], found["coefficients"][1]["name"]) == (3, "g[T.bő]")
    study.to_excel("d.xlsx", sheet_name="rows")
    for sheet in ("rows", "1"):
        assert run("fit", "d.xlsx", "y ~ x", "--sheet", sheet, "--json").json()["nobs"] == 300


def test_json_is_strict_and_warnings_go_to_standard_error():
    result = fit("y ~ x + I(2 * x) + rare", "--json")
    assert [row["estimate"] for row in result.json()["coefficients"][2:]] == [None, "inf"]
    assert "lrstats: warning:" in result.err and "--firth," in result.err
    stopped = fit("y ~ x", "--method gd --max-iter 1 --allow-unconverged --json").json()
    assert not stopped["converged"] and stopped["coefficients"][0]["std_error"] is None


@pytest.mark.parametrize(
    ("formula", "flags", "message"),
    [
        ("y ~ sitee", "", "'site'"),
        ("", "", "formula"),
        ("y ~ (x", "", "^"),
        ("status ~ x", "", "--event"),
        ("y ~ x", "--weights w", "--freq-weights if"),
        ("y ~ x", "--cluster sight", "--cluster 'sight'"),
        ("y ~ x", "--learning-rate 1", '--method "gd"'),
        ("y ~ x", "--max-iter 0", "--max-iter must"),
        ("y ~ x", "--max-iter 1", "--allow-unconverged"),
        ("y ~ x", "--tol nan", "--tol"),
        ("y ~ x", "--start 1,2,3", "--start"),
        ("y ~ x", "--start a", "--start"),
        ("y ~ x", "--model clogit", "--groups"),
        ("y ~ x", "--groups set", "--groups"),
        ("g ~ x", "--model ologit", "--order"),
        ("g ~ x", "--model mlogit --firth", "--firth"),
        ("y ~ x + status", "", "--firth"),
        ("y ~ scale(x, scale='a')", "", "scale(x, scale='a')"),
        ("y ~ x", "--encoding klingon", "--encoding"),
        ("y ~ x", "--sheet 1", "--sheet"),
        ("y ~ x", "--report r.pdf", ".docx"),
        ("y ~ x", "--save ./d.csv", "overwrite"),
        ("y ~ x", "--table d.csv", "overwrite"),
        ("y ~ x", "--save ''", "--save"),
        ("y ~ x", "--save nowhere/m.json", "does not exist"),
        ("y ~ x", "--report a.md --table a.md", "both name"),
    ],
)
def test_bad_input_exits_2(formula, flags, message):
    status, out, err = fit(formula, flags)
    assert (status, out) == (2, "")
    assert message in err
    assert os.listdir() == ["d.csv"]


def test_summary_validation_and_files():
    status, out, _ = fit("y ~ x + g", "--validate --report r.md --table t.csv --save m.json")
    assert status == 0 and "g[T.b]" in out and "statsmodels" in out
    assert sorted(os.listdir()) == ["d.csv", "m.json", "r.md", "t.csv"]


def test_demo():
    assert run("demo", "--json", "--validate").json()["validation"]["passed"]


def test_standard_input(study):
    process = spawn("fit", "-", "y ~ x", "--json", stdin=subprocess.PIPE)
    out, err = process.communicate(study.to_csv().encode())
    assert (process.returncode, err) == (0, b"") and b'"nobs": 300' in out


def test_a_closed_pipe_is_quiet_and_the_model_is_still_saved():
    process = spawn("fit", "d.csv", "y ~ x + C(set)", "--json", "--save", "m.json")
    process.stdout.close()
    assert b"Error" not in process.communicate()[1]
    assert process.returncode == 0 and lrstats.load("m.json").nobs == 300


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk():
    with open("/dev/full", "wb") as full:
        process = spawn("fit", "d.csv", "y ~ x", "--json", stdout=full)
    assert process.communicate()[1].decode().startswith("lrstats: error: Cannot write")
    assert process.returncode == 2
