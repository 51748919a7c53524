"""Write the example reports beside this file: python reports/examples.py."""

import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.datasets import anes96, fair

import lrstats
from lrstats.cli.demo import FORMULA, demo_data

FOLDER = Path(__file__).parent


def demo():
    command = [sys.executable, "-m", "lrstats", "demo"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    (FOLDER / "demo.txt").write_text(printed, encoding="utf-8")
    fit = lrstats.logit(FORMULA, demo_data())
    labels = {
        "voted_dole": "a vote for Dole",
        "conservatism": "Conservatism",
        "age": "Age",
        "education": "Education",
        "income_band": "Income band",
    }
    title = "Who expected to vote for Dole in 1996?"
    for ending in ("html", "docx", "md"):
        fit.report(FOLDER / f"demo.{ending}", labels, {"age": 10, "income_band": 5}, title)
    undate(FOLDER / "demo.docx")


def undate(path):
    """A Word file holds the time of writing, which would make every run a change."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            if name == "docProps/core.xml":
                content = re.sub(rb"<dcterms:(created|modified).*?</dcterms:\1>", b"", content)
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def multinomial():
    parties = ["Democrat", "Independent", "Republican"]
    party = pd.cut(anes96.load_pandas().data["PID"], [-1, 1, 4, 6], labels=parties)
    fit = lrstats.mlogit(
        "party ~ conservatism + rcs(age, 4) + education", demo_data().assign(party=party)
    )
    title = "Party identification in the 1996 American National Election Study"
    fit.report(FOLDER / "multinomial.html", title=title)


def ordinal():
    data = fair.load_pandas().data
    data["parent"] = np.where(data["children"] > 0, "yes", "no")
    fit = lrstats.ologit("rate_marriage ~ log(yrs_married) + C(religious) + parent + educ", data)
    labels = {
        "rate_marriage": "marriage rating",
        "yrs_married": "years married",
        "educ": "schooling",
    }
    fit.report(FOLDER / "ordinal.html", labels, title="How women rate their marriage (Fair, 1978)")


def matched():
    """300 sets of four. One case is drawn from each, in proportion to its members' odds."""
    random = np.random.default_rng(1)
    shape = (300, 4)
    smoker, bmi = random.random(shape) < 0.3, random.normal(26, 4, shape).round(1)
    score = np.log(2.5) * smoker + np.log(1.5) / 5 * bmi + random.gumbel(size=shape)
    columns = {
        "case": score == score.max(axis=1, keepdims=True),
        "smoker": np.where(smoker, "yes", "no"),
        "bmi": bmi,
        "set": np.indices(shape)[0],
    }
    data = {name: values.ravel() for name, values in columns.items()}
    fit = lrstats.clogit("case ~ smoker + bmi", data, groups="set")
    title = "A simulated matched study (true odds ratios: smoker 2.5, BMI 1.5 per 5 units)"
    fit.report(FOLDER / "matched.html", {"case": "being a case", "bmi": "BMI"}, {"bmi": 5}, title)


def cohort(path):
    """A simulated cohort as a labelled Stata file with gaps. Smoking matters more in diabetes."""
    random, rows = np.random.default_rng(7), 2400
    age, female = random.normal(64, 11, rows).round(), random.integers(2, size=rows)
    diabetes = random.random(rows) < 0.15 + 0.004 * (age - 40)
    smoke = random.random(rows) < 0.34 - 0.08 * female
    stage = 1 + random.binomial(2, 0.35, rows)
    creat = random.lognormal(4.4 + 0.004 * (age - 64) + 0.12 * diabetes, 0.33).round()
    creat[:6] = [520, 640, 710, 880, 930, 1200]
    kidney = 1.6 * np.log(creat / 75).clip(max=1) ** 2
    risk = -2.7 + 0.045 * (age - 64) + smoke * (0.45 + 0.7 * diabetes) + 0.4 * (stage - 1) + kidney
    data = pd.DataFrame(
        {
            "died": (risk + 0.3 * diabetes + random.logistic(size=rows) > 0) * 1,
            "smoke": smoke * 1,
            "age": age,
            "sex": female + 1,
            "stage": np.where(random.random(rows) < 0.03, np.nan, stage),
            "creat": np.where(random.random(rows) < 0.07, np.nan, creat),
            "diab": diabetes * 1,
            "region": np.where(random.random(rows) < 0.02, np.nan, random.integers(1, 4, rows)),
        }
    )
    names = ["Death", "Smoking", "Age (years)", "Sex", "Stage", "Creatinine (µmol/L)", "Diabetes"]
    levels = {
        "died": {0: "No", 1: "Yes"},
        "sex": {1: "Male", 2: "Female"},
        "stage": {1: "I", 2: "II", 3: "III"},
        "diab": {0: "No", 1: "Yes"},
        "region": {1: "North", 2: "Midlands", 3: "South"},
    }
    labels = dict(zip(data, [*names, "Region"], strict=True))
    data.to_stata(path, write_index=False, variable_labels=labels, value_labels=levels, version=118)


def paper():
    """The same Word report from Python and from the shell."""
    formula, by = (
        "died ~ smoke + age + sex + stage + diab + rcs(creat, 4)",
        ["sex", "diab", "region"],
    )
    title = "Smoking and death in a simulated cohort"
    with tempfile.TemporaryDirectory() as folder:
        data, from_shell = Path(folder, "cohort.dta"), Path(folder, "paper.docx")
        cohort(data)
        contents = {"per": {"age": 10}, "crude": True, "subgroups": {"smoke": by}, "trend": "stage"}
        lrstats.logit(formula, data).report(FOLDER / "paper.docx", title=title, **contents)
        flags = ["--per", "age=10", "--crude", "--subgroups", "smoke", *by, "--trend", "stage"]
        command = ["fit", data, formula, "--report", from_shell, "--title", title, *flags]
        subprocess.run([sys.executable, "-m", "lrstats", *command], capture_output=True, check=True)
        undate(FOLDER / "paper.docx")
        undate(from_shell)
        if from_shell.read_bytes() != (FOLDER / "paper.docx").read_bytes():
            raise SystemExit("The shell's report differs from Python's.")


if __name__ == "__main__":
    for write in (demo, multinomial, ordinal, matched, paper):
        write()
