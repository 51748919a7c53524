"""Imports run one way, and heavy libraries load only when they are needed."""

import ast
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import lrstats
from lrstats import keywords
from lrstats.data.files import FileOptions

LAYERS = [
    *("version", "errors", "limits", "needs", "literals", "keywords", "atomic", "engine"),
    *("numerics", "data", "formula", "sample", "families", "variance", "estimators", "model"),
    *("conflicts", "fitting", "imputation", "inference", "effects", "diagnostics", "public"),
    *("output", "storage", "habits", "result", "fit", "pooled", "planning", "api", "classifier"),
    *("cli", "__main__", "__init__"),
]
PACKAGE = Path(lrstats.__file__).parent
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))


def imports(module):
    for node in ast.walk(ast.parse((PACKAGE / module).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_module_imports_only_from_earlier_layers():
    wrong = [
        (str(module), name)
        for module in MODULES
        for name in imports(module)
        if name.startswith("lrstats.")
        and LAYERS.index(name.split(".")[1]) > LAYERS.index(module.parts[0].removesuffix(".py"))
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("library", "users"),
    [
        (
            "statsmodels",
            {"diagnostics/validation.py", "diagnostics/second_opinion.py", "cli/demo.py"},
        ),
        ("sklearn", {"classifier.py"}),
        ("dask", {"engine/streamed.py", "data/partitions.py"}),
    ],
)
def test_a_library_stays_in_its_place(library, users):
    found = {m.as_posix() for m in MODULES if any(n.split(".")[0] == library for n in imports(m))}
    assert found <= users


def test_only_the_ways_in_know_the_keywords():
    found = {
        module.parts[0]
        for module in MODULES
        for name in imports(module)
        if name.startswith("lrstats.keywords") and not name.endswith(".Reading")
    }
    assert found <= {"api.py", "classifier.py", "planning.py", "cli"}


def test_the_table_of_keywords_has_just_the_readers_options():
    assert list(keywords.described(keywords.Reading)) == [f.name for f in fields(FileOptions)]


def test_only_links_and_intervals_on_the_logit_scale_name_the_logistic_curve():
    found = {m.as_posix() for m in MODULES if "scipy.special.expit" in imports(m)}
    allowed = ("families/", "diagnostics/", "effects/margins.py", "formula/")
    assert [name for name in found if not name.startswith(allowed)] == []


def test_a_fit_and_its_summary_load_no_heavy_library():
    script = (
        "import sys, lrstats, lrstats.cli;"
        "fit = lrstats.logit('y ~ x', {'y': [0, 1, 0, 1, 1], 'x': [1.5, 2, 3, 4, 5]});"
        "str(fit.summary()); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"statsmodels", "matplotlib", "dask", "docx", "scipy.stats", "scipy.optimize"}
    assert heavy.isdisjoint(done.stdout.split())
