"""The flags that make a paper's tables and report, and the writing of those files."""

import argparse
from argparse import Namespace
from typing import Any, get_args

from lrstats.effects.comparisons import Models
from lrstats.effects.subjects import subjects_of
from lrstats.engine.threads import working
from lrstats.errors import LrstatsError, listed, suggestion
from lrstats.inference.compatibility import imputation_of
from lrstats.literals import TableScale
from lrstats.model import Model
from lrstats.output.report import Contents, report
from lrstats.output.tables.paper import TableOptions, table_for
from lrstats.output.tables.table_one import describe
from lrstats.output.words.naming import UserLabels, check_wording
from lrstats.output.writers import REPORT_ENDINGS, TABLE_ENDINGS, check_ending

_ENDINGS = {"report": REPORT_ENDINGS, "table": TABLE_ENDINGS, "describe": TABLE_ENDINGS}
_SHAPES = {  # the files that each flag shapes
    **dict.fromkeys(("label", "level"), ("table", "report", "describe")),
    **dict.fromkeys(("crude", "per", "scale"), ("table", "report")),
    **dict.fromkeys(("variables", "tests", "stars"), ("table",)),
    **dict.fromkeys(("title", "subgroups", "trend", "pairwise"), ("report",)),
    "describe_by": ("describe", "report"),
}


def add_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the paper").add_argument
    tables = ", ".join(TABLE_ENDINGS)
    repeated: dict[str, Any] = {"action": "append", "default": []}
    several: dict[str, Any] = {"action": "extend", "nargs": "+", "metavar": "VARIABLE"}
    add("--report", metavar="FILE", help=f"write the whole analysis: {', '.join(REPORT_ENDINGS)}")
    add("--table", metavar="FILE", help=f"write the table of odds ratios: {tables}")
    add("--describe", metavar="FILE", help=f"write Table 1: {tables}")
    add("--describe-by", metavar="COLUMN", help="split Table 1 by this, and not by the outcome")
    add("--crude", action="store_true", help="in --table and --report, add unadjusted odds ratios")
    add(
        "--label",
        type=_label,
        metavar="COLUMN=TEXT",
        help="what these files call a column; may be repeated",
        **repeated,
    )
    add(
        "--level",
        nargs=3,
        metavar=("COLUMN", "VALUE", "TEXT"),
        help="what they call one of its values; may be repeated",
        **repeated,
    )
    add(
        "--per",
        type=_units,
        metavar="COLUMN=UNITS",
        help="in --table and --report, an odds ratio per so many units; may be repeated",
        **repeated,
    )
    scales = [each for each in get_args(TableScale) if each]
    add("--scale", choices=scales, help="of --table; --report adds a table of risks")
    add("--variables", help="in --table, show only these", **several)
    add("--tests", action="store_true", help="in --table, add each variable's overall p-value")
    add("--stars", action="store_true", help="in --table, mark small p-values")
    add("--title", metavar="TEXT", help="of --report")
    add(
        "--subgroups",
        nargs="+",
        metavar=("VARIABLE", "COLUMN"),
        help="in --report, a variable's forest plot by these columns; may be repeated",
        **repeated,
    )
    add("--trend", help="in --report, test these factors for a trend", **several)
    add("--pairwise", help="in --report, compare every pair of these factors' levels", **several)


def checked_paths(arguments: Namespace) -> dict[str, str | None]:
    """By flag."""
    for name, endings in _ENDINGS.items():
        if (path := getattr(arguments, name)) is not None:
            check_ending(path, endings)
    for name, files in _SHAPES.items():
        if getattr(arguments, name) and not any(getattr(arguments, file) for file in files):
            flags = " or ".join(f"--{file}" for file in files)
            raise LrstatsError(
                f"--{name.replace('_', '-')} only changes a table or a report. Add {flags}."
            )
    if any(len(each) < 2 for each in arguments.subgroups):
        raise LrstatsError("--subgroups takes a variable and then columns, as in: smoke sex race.")
    return {f"--{name}": getattr(arguments, name) for name in _ENDINGS}


def other_columns(arguments: Namespace) -> list[str]:
    """Those that split the rows, and need not be in the model."""
    splitting = [column for _, *columns in arguments.subgroups for column in columns]
    return [*splitting, *filter(None, [arguments.describe_by])]


def checked_labels(model: Model, arguments: Namespace) -> UserLabels:
    """The library lets one dict serve many models. With one model, a stray name is a slip."""
    names, levels = dict(arguments.label), dict[str, dict[str, str]]()
    for column, value, text in arguments.level:
        levels.setdefault(column, {})[value] = text
    if not (names or levels or arguments.per):
        return None
    subjects = (each.name for each in subjects_of(model))
    known = [model.outcome.name, *model.design.inputs, *subjects, *model.roles.columns]
    known += [
        *other_columns(arguments),
        *(made.auxiliary if (made := imputation_of(model)) else []),
    ]
    for flag, given in (("--label", names), ("--level", levels)):
        if strays := [name for name in given if name not in known]:
            raise LrstatsError(
                f"{flag} names {listed(map(repr, strays))}, which is not in the model. "
                f"{suggestion(strays[0], known)}"
            )
    labels = names | {
        key: (names[key], each) if key in names else each for key, each in levels.items()
    }
    check_wording([model], labels, dict(arguments.per))
    return labels


def write_files(models: Models, labels: UserLabels, arguments: Namespace) -> None:
    per, scale = dict(arguments.per), arguments.scale
    if arguments.table:
        shape = {
            name: getattr(arguments, name) for name in ("crude", "variables", "tests", "stars")
        }
        with working("table"):
            table = table_for(
                [models], None, TableOptions(labels=labels, per=per, scale=scale, **shape)
            )
            table.save(arguments.table)
    if arguments.describe:
        with working("describe"):
            describe(models, arguments.describe_by, labels).save(arguments.describe)
    if arguments.report:
        subgroups: dict[str, list[str]] = {}
        for name, *columns in arguments.subgroups:
            subgroups.setdefault(name, []).extend(columns)
        names = ("title", "crude", "describe_by", "trend", "pairwise")
        shape = {name: getattr(arguments, name) for name in names}
        scale = None if scale == "coefficient" else scale  # every report has them
        with working("report"):
            contents = Contents(labels, per, subgroups=subgroups, scale=scale, **shape)
            report(models, arguments.report, contents)


def _label(text: str) -> tuple[str, str]:
    column, _, label = map(str.strip, text.partition("="))
    if not (column and label):
        raise argparse.ArgumentTypeError("give a column and its text, as in 'age=Age in years'")
    return column, label


def _units(text: str) -> tuple[str, float]:
    try:
        column, units = text.rsplit("=", 1)
        return column.strip(), float(units)
    except ValueError:
        raise argparse.ArgumentTypeError("give a column and a number, as in age=10") from None
