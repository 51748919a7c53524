"""From a CSV file to a printed summary, beside a pandas and statsmodels script; and scoring."""

import tempfile
from pathlib import Path

import lrstats
from benchmarks.measuring import duration, header, python, row, seconds, times
from benchmarks.tables import additive, simulate

SCRIPT = (
    "import sys, pandas, statsmodels.formula.api as smf;"
    "print(smf.logit(sys.argv[2], pandas.read_csv(sys.argv[1])).fit().summary())"
)


def race(path: Path, rows: int) -> None:
    data = simulate(rows, numbers=7)
    data.round(4).to_csv(path, index=False)
    ours = seconds(lambda: python("-m", "lrstats", "fit", path, additive(data)), budget=6)
    theirs = seconds(lambda: python("-c", SCRIPT, path, additive(data)), budget=10)
    row(f"{rows:,}", duration(ours), duration(theirs), times(theirs / ours))


def other_commands(folder: str, rows: int) -> list[float]:
    path, model, data = Path(folder, "data.csv"), Path(folder, "model.json"), simulate(rows, 7)
    data.round(4).to_csv(path, index=False)
    fit = ("fit", path, additive(data))
    commands = [
        (*fit, "--save", model),
        (*fit, "--report", Path(folder, "report.html")),
        ("predict", model, path),
    ]
    return [seconds(lambda each=each: python("-m", "lrstats", *each)) for each in commands]


def score_one_row(path: Path, formula: str) -> None:
    data = simulate(5000, text=True)
    lrstats.logit(formula, data).save(path)
    model, one = lrstats.load(path), data.head(1)
    row(f"`{formula}`", duration(seconds(lambda: model.predict(one), most=500)))


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header("rows of 10 columns", "lrstats fit", "script", "ratio")
        for rows in (200, 10**6):
            race(Path(folder, "data.csv"), rows)
        print()
        header("rows of 10 columns", "fit --save", "fit --report", "predict")
        for rows in (200, 10**6):
            row(f"{rows:,}", *map(duration, other_commands(folder, rows)))
        print()
        header("a loaded model", "one row")
        for formula in ("y ~ .", "y ~ ns(x0, df=4) * f0 + log(x1 + 20) + rcs(x2, 4) + f1"):
            score_one_row(Path(folder, "model.json"), formula)
