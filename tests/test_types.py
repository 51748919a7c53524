"""What editors, notebooks and type checkers make of the public calls."""

import inspect
import re
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_overloads

import numpy as np
import pandas as pd
import pytest

import lrstats
from lrstats import keywords
from lrstats.output.plots import Plots

# mypy must refuse just the lines that are marked.
SCRIPT = """
from typing import assert_type
import pandas as pd
from matplotlib.axes import Axes
import lrstats

class LikeDask:
    def __dask_graph__(self) -> object: ...

data = pd.DataFrame()
fit = lrstats.logit("y ~ x", data, cluster="site", method="irls", penalty=0.5)
many = lrstats.mlogit("y ~ x", data, reference="a", cov_type="HC3")
ordered = lrstats.ologit("y ~ x", data, link="probit", unequal=["x"])
matched = lrstats.clogit("y ~ x", data, "set", event=1)
pooled = lrstats.pool(lrstats.logit("y ~ x", each) for each in lrstats.impute("y ~ x", data))

assert_type(fit.predict(), pd.Series)
assert_type(fit.predict(data, scale="link"), pd.Series)
assert_type(fit.predict("new.csv", separator=";"), pd.Series)
assert_type(fit.predict(data, interval=True), pd.DataFrame)
assert_type(fit.predict(scale="terms"), pd.DataFrame)
assert_type(fit.update(". ~ . + z").predict(), pd.Series)
assert_type(matched.predict(scale="choice"), pd.Series)
assert_type(many.predict(), pd.DataFrame)
assert_type(ordered.confusion(), pd.DataFrame)
assert_type(pooled.predict(data), pd.Series)
assert_type(fit.predict(LikeDask()).compute(), pd.Series | pd.DataFrame)
assert_type(many.classify(data), pd.Series)
assert_type(fit.plot.roc(), Axes)
lrstats.table(fit, many, pooled, lrstats.load("model.json"), scale="risk_ratio")

lrstats.logit("y ~ x", data, method="newtn")  # wrong
lrstats.mlogit("y ~ x", data, method="newtn")  # wrong
lrstats.ologit("y ~ x", data, method="newtn")  # wrong
lrstats.clogit("y ~ x", data, method="newtn")  # wrong
lrstats.logit("y ~ x", data, clusters="site")  # wrong
lrstats.logit("y ~ x", data, penalty="laso")  # wrong
lrstats.mlogit("y ~ x", data, firth=True)  # wrong
lrstats.impute("y ~ x", data, cluster="site")  # wrong
lrstats.read("data.csv", sep=";")  # wrong
lrstats.table(fit, scale="risk")  # wrong
fit.update(". ~ .", method="newton")  # wrong
fit.predict(scale="response")  # wrong
fit.conf_int(method="profil")  # wrong
fit.performance(data, sheets=1)  # wrong
fit.plot.residuals("person")  # wrong
pooled.margins(scale="ratios")  # wrong
pooled.aic  # wrong
"""


def test_mypy_passes_a_users_script_but_for_its_slips(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    pytest.importorskip("pandas-stubs")
    script = tmp_path / "analysis.py"
    script.write_text(SCRIPT)
    monkeypatch.chdir(Path(__file__).parents[1])  # for the project's settings and cache
    output = mypy.run([str(script), "--follow-imports=silent"])[0]
    refused = set(map(int, re.findall(r"analysis\.py:(\d+): error", output)))
    lines = enumerate(SCRIPT.split("\n"), 1)
    assert refused == {number for number, line in lines if line.endswith("# wrong")}, output


@pytest.mark.parametrize("model", keywords.BY_MODEL)
def test_a_notebook_finds_every_keyword_in_the_signature(model):
    shown = inspect.signature(getattr(lrstats, model)).parameters
    assert set(shown) == {"formula", "data", *keywords.BY_MODEL[model].__annotations__}


def public_calls():
    for owner in (lrstats, lrstats.Fit, lrstats.Pooled, Plots):
        for name, member in inspect.getmembers(owner):
            function = member.fget if isinstance(member, property) else member
            if inspect.isfunction(function) and not name.startswith("_"):
                yield owner, function


def test_no_public_call_returns_any():
    for owner, function in public_calls():
        for each in get_overloads(function) or [function]:
            assert owner is Plots or each.__annotations__["return"] is not Any, each


def test_the_choices_that_a_type_offers_are_those_that_the_call_takes(tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"y": rng.integers(2, size=60), "x": rng.normal(size=60)})
    fit = lrstats.logit("y ~ x", data)
    needed = {"formula": "y ~ x", "data": data, "variable": "x", "path": tmp_path / "report.md"}
    needed |= {"new": data}
    owners, tried = {lrstats: lrstats, lrstats.Fit: fit, Plots: fit.plot}, 0
    for owner, function in public_calls():
        parameters = inspect.signature(function).parameters
        for name, parameter in parameters.items():
            if owner in owners and get_origin(parameter.annotation) is Literal:
                given = {key: needed[key] for key in parameters.keys() & needed}
                fits = [fit] if "fits" in parameters else []
                with pytest.raises(lrstats.LrstatsError, match="Use one of") as caught:
                    getattr(owners[owner], function.__name__)(*fits, **given, **{name: "?"})
                told = str(caught.value).partition("Use one of ")[2].rstrip(".").split(", ")
                assert set(told) == set(map(repr, get_args(parameter.annotation))), function
                tried += 1
    assert tried > 20
