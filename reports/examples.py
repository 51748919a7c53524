"""Write the example reports beside this file: python reports/examples.py."""

import re
import subprocess
import sys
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


if __name__ == "__main__":
    for write in (demo, multinomial, ordinal, matched):
        write()
