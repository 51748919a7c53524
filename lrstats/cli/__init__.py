"""The command line. Results go to standard output, and everything else to standard error."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from lrstats.calling import READING_KEYWORDS
from lrstats.cli.arguments import parser
from lrstats.cli.fitting import run_demo, run_fit
from lrstats.cli.scoring import run_predict
from lrstats.engine.threads import working
from lrstats.errors import LrstatsError, LrstatsWarning
from lrstats.sample.options import Options

_COMMANDS = {"fit": run_fit, "predict": run_predict, "demo": run_demo}
_KEYWORDS = [*(field.name for field in fields(Options)), *READING_KEYWORDS, "unseen", "scale"]
_KEYWORD = re.compile(rf"(?<![\w(])({'|'.join(_KEYWORDS)})=(True)?")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), working(arguments.command):
            warnings.simplefilter("always", LrstatsWarning)
            warnings.showwarning = _show_warning
            status = _COMMANDS[arguments.command](arguments)
            sys.stdout.flush()
            return status
    except LrstatsError as error:
        print(f"lrstats: error: {_with_flags(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"lrstats: warning: {_with_flags(str(message))}", file=sys.stderr)


def _with_flags(message: str) -> str:
    """The library's `freq_weights=` as `--freq-weights`. A quoted formula below stays as typed."""

    def flag(match: re.Match[str]) -> str:
        has_value = not match[2] and message[match.end() : match.end() + 1] not in " .,;:)"
        return "--" + match[1].replace("_", "-") + " " * has_value

    first, newline, rest = message.partition("\n")
    return _KEYWORD.sub(flag, first) + newline + rest
