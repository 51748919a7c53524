"""The commands' arguments and their help."""

import argparse
from typing import Any, get_args

from lrstats import keywords
from lrstats.cli import paper
from lrstats.cli.quoting import SINGLE_QUOTES
from lrstats.literals import PredictionScale, RandomPart, Unseen
from lrstats.output.writers import REPORT_ENDINGS
from lrstats.version import __version__

_DATA = (
    "a CSV, Excel, Parquet, Stata, SPSS or SAS file, a folder of Parquet files, or - for standard "
    "input"
)
_FIT_EXAMPLES = """examples:
  lrstats fit births.csv "low ~ age + C(race) + smoke" --validate
  lrstats fit births.xlsx "low ~ rcs(age, 4) + smoke" --report report.docx --save model.json
  lrstats fit cohort.xlsx 'Died ~ `Age (years)` + Sex' --table table.docx --crude \\
      --per 'Age (years)=10' --label 'Age (years)=Age'
  lrstats fit survey.dta "obese ~ age + sex" --sampling-weights wt --cluster psu --strata stratum
  lrstats fit pain.csv "pain ~ dose" --model ologit --order none,mild,severe
  lrstats fit pairs.csv "status ~ exposed" --model clogit --groups pair --event case --json"""
_PREDICT_EXAMPLES = """examples:
  lrstats predict model.json new.csv --keep id --output risks.csv
  lrstats predict model.json cohort.xlsx --output risks.csv --report validation.docx
  cat new.csv | lrstats predict model.json - --interval"""
_EXAMPLES = """examples:
  lrstats demo
  lrstats fit births.csv "low ~ age + C(race) + smoke" --save model.json
  lrstats predict model.json new.csv --keep id

Bad input exits with 2, and a failed --validate with 1."""


class _Command(argparse.ArgumentParser):
    """Refuses an unknown flag itself, so that the usage shown is its own and not the program's."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        arguments, unknown = super().parse_known_args(args, namespace)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(unknown)}. See {self.prog} --help.")
        return arguments, unknown


def parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
    top = argparse.ArgumentParser(
        "lrstats",
        description="Logistic regression that you can explain and defend.",
        epilog=_EXAMPLES,
        **layout,
    )
    top.add_argument("--version", action="version", version=f"lrstats {__version__}")
    commands = top.add_subparsers(dest="command", required=True, parser_class=_Command)

    def command(name: str, purpose: str, examples: str, usage: str) -> argparse.ArgumentParser:
        usage = f"lrstats {name} {usage}"
        return commands.add_parser(
            name, help=purpose, description=purpose, epilog=examples, usage=usage, **layout
        )

    fit = command(
        "fit", "fit a model and print its summary", _FIT_EXAMPLES, "DATA FORMULA [options]"
    )
    fit.add_argument("data", metavar="DATA", help=_DATA)
    formula = f"in quotes, such as 'y ~ age + C(race)'. {SINGLE_QUOTES}"
    fit.add_argument("formula", metavar="FORMULA", help=formula)
    kinds = "two classes (default), several, ordered or matched"
    fit.add_argument("--model", choices=keywords.BY_MODEL, default="logit", help=kinds)
    fit.add_argument("--weights", help=argparse.SUPPRESS)  # to be refused with the three meanings
    _add_output(fit)
    _add_imputation(fit)
    for group in keywords.GROUPS:
        _add_keywords(fit, group)
    predict = command(
        "predict",
        "score rows with a saved model, as CSV",
        _PREDICT_EXAMPLES,
        "MODEL DATA [options]",
    )
    _add_prediction(predict)
    _add_keywords(predict, keywords.Reading)
    demo = command(
        "demo",
        "analyse a real data set that statsmodels ships",
        "examples:\n  lrstats demo --report demo.html",
        "[options]",
    )
    _add_output(demo)
    return top


def _add_output(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object in place of the summary")
    add("--save", metavar="FILE", help="save the model, for lrstats predict")
    add("--save-groups", action="store_true", help="also save each group's label and random effect")
    add("--validate", action="store_true", help="refit with statsmodels and compare")
    paper.add_flags(command)


def _add_imputation(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("missing data").add_argument
    add(
        "--impute", type=int, metavar="N", help="fill the gaps N times, and pool; --seed repeats it"
    )
    add("--auxiliary", metavar="COLUMN", help="help to predict the gaps", **_FORMS["COLUMNS"])


def _add_keywords(command: argparse.ArgumentParser, group: type) -> None:
    add = command.add_argument_group(group.__doc__).add_argument
    for name, about in keywords.described(group).items():
        if about.choices == (False, True):
            form: dict[str, Any] = {"action": "store_true"}
        elif about.choices:
            form = {"choices": about.choices}
        else:
            form = {"metavar": about.takes.removesuffix("S"), **_FORMS.get(about.takes, {})}
        if name == "na_values":  # one mark at a time, or it would swallow the arguments after it
            form = {"action": "append", "metavar": "MARK"}
        add(f"--{name.replace('_', '-')}", help=about.help, **form)


def _add_prediction(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL", help="a file written by fit --save")
    add("data", metavar="DATA", help=_DATA)
    add(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="copy this column; may be repeated",
    )
    add("--output", metavar="FILE", help="write the CSV here in place of standard output")
    add(
        "--report",
        metavar="FILE",
        help=f"also validate the model against DATA's outcomes: {', '.join(REPORT_ENDINGS)}",
    )
    add(
        "--scale",
        choices=(*get_args(PredictionScale), "choice"),
        help="default: probability; for clogit log_odds, or choice for the chance within a set",
    )
    add("--interval", action="store_true", help="add the ends of confidence intervals")
    add("--alpha", type=float, default=0.05, help="of the intervals (default: 0.05, for 95%%)")
    add(
        "--random",
        choices=get_args(RandomPart),
        default="fitted",
        help="with random effects: a row's own groups (default), the mean of all, or a median one",
    )
    add(
        "--unseen",
        choices=get_args(Unseen),
        default="raise",
        help="what to do with a new level",
    )


def _numbers(text: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("give numbers with commas between them") from None


def _number_or_word(text: str) -> int | float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


_FORMS: dict[str, dict[str, Any]] = {
    "SETTING": {"type": _number_or_word},
    "TERMS": {"action": "extend", "nargs": "+"},
    "COLUMNS": {"action": "extend", "nargs": "+"},
    "N": {"type": int},
    "NUMBER": {"type": float},
    "NUMBERS": {"type": _numbers, "metavar": "B0,B1"},
    "VALUES": {"nargs": "+", "metavar": "A,B,C"},
}
