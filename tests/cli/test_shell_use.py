"""What a shell does to a formula, and finished tables from the command line."""

from pathlib import Path

import pytest
from cli.running import run

import lrstats


@pytest.fixture
def study(study):
    return study.assign(**{"Age (years)": 50 + 9 * study.w})


FORMULA = "y ~ `Age (years)` + g"


@pytest.fixture(autouse=True)
def in_folder_with_data(tmp_path, monkeypatch, study):
    monkeypatch.chdir(tmp_path)
    study.to_csv("d.csv", index=False)


@pytest.mark.parametrize(
    "typed",
    [
        *("y ~ @ + x", "y~@+x", "y ~ x + @ + g", "y ~ x + @", "y ~ @", "@ ~ x", "y ~ x + @:g"),
        *("y ~ (@ + x) * g", "y ~ log(@)", "y ~ rcs(@, 4)", "y ~ I(x + @ + w)", "y ~ I(@ - x)"),
        *("y ~ @ - 1 + x", "y ~ I(x * @ - w)", "cbind(y, @) ~ x", "y ~ I(@ > 2)"),
    ],
)
def test_a_vanished_name_is_refused(typed):
    status, out, err = run("fit", "d.csv", typed.replace("@", ""))
    assert (status, out) == (2, "")
    assert "gap" in err and err.count("single quotes") == 1


@pytest.mark.parametrize(
    "formula",
    [FORMULA, "y ~ -1 + x", "y ~ - 1 + x", "y ~ I(x * -2)", "y ~ I(-x)", "y ~ C(g, Sum())"],
)
def test_signs_and_codings_are_not_gaps(formula):
    assert run("fit", "d.csv", formula).status == 0


def test_the_help_asks_for_single_quotes():
    assert "single quotes" in " ".join(run("fit", "--help").out.split())


def test_a_finished_table_and_report(study):
    flags = ["--crude", "--label", "Age (years)=Age", "--per", "Age (years)=10"]
    assert run("fit", "d.csv", FORMULA, *flags, "--table", "t.csv", "--report", "r.md").status == 0
    wording = {"labels": {"Age (years)": "Age"}, "per": {"Age (years)": 10}}
    table = lrstats.table(lrstats.logit(FORMULA, study), crude=True, **wording)
    table.save("expected.csv")
    assert Path("t.csv").read_bytes() == Path("expected.csv").read_bytes()
    report = Path("r.md").read_text(encoding="utf-8")
    assert "Crude" in report
    assert all(cell in report for cell in table.to_frame().loc["Age (per 10 units)"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--crude", "Add --table or --report"),
        ("--table t.csv --label x", "a column and its text"),
        ("--table t.csv --label xx=X", "Did you mean 'x'"),
        ("--table t.csv --per x=ten", "a column and a number"),
        ("--table t.csv --per g=2", "--per names 'g'"),
        ("--nonsense", "usage: lrstats fit DATA FORMULA"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_is_written(flags, message):
    status, _, err = run("fit", "d.csv", "y ~ x + g", "--save", "m.json", *flags.split())
    assert status == 2 and message in err
    assert not Path("m.json").exists()
