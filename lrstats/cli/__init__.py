"""The command line. Results go to standard output, and everything else to standard error."""

import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from lrstats.cli.arguments import parser
from lrstats.cli.fitting import run_demo, run_fit
from lrstats.cli.scoring import run_predict
from lrstats.engine.threads import working
from lrstats.errors import LrstatsError, LrstatsWarning
from lrstats.keywords import KEYWORDS

_COMMANDS = {"fit": run_fit, "predict": run_predict, "demo": run_demo}
_KEYWORDS = [
    *KEYWORDS,
    *("model", "weights", "unseen", "random", "scale", "alpha", "per", "crude"),
    *("tests", "stars"),
]
_KEYWORD = re.compile(rf"(?<![\w(])({'|'.join(_KEYWORDS)})=(True)?")
_CALL = re.compile(r"\w\([^()]*$")  # text that ends inside a function's brackets


def run() -> int:
    """The program itself. `main` is the same, for a process that goes on afterwards."""
    gc.freeze()  # collecting the imports' objects, at exit above all, costs a tenth of a small fit
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), working(None):
            warnings.simplefilter("always", LrstatsWarning)
            warnings.showwarning = _show_warning
            status = _COMMANDS[arguments.command](arguments)
            sys.stdout.flush()
            return status
    except LrstatsError as error:
        return _failed(_with_flags(str(error)))
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        return _failed("The data do not fit in memory. Pass them as a folder of Parquet files.")
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        _discard_output()
        return 0
    except OSError as error:  # such as a full disk behind standard output
        _discard_output()
        return _failed(f"Cannot write the results: {error.strerror or error}.")


def _failed(message: str) -> int:
    print(f"lrstats: error: {message}", file=sys.stderr)
    return 2


def _discard_output() -> None:
    """Python would try once more to flush it at exit, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"lrstats: warning: {_with_flags(str(message))}", file=sys.stderr)


def _with_flags(message: str) -> str:
    """The library's `freq_weights=` as `--freq-weights`. A quoted formula below stays as typed."""
    first, newline, rest = message.partition("\n")

    def flag(match: re.Match[str]) -> str:
        if _CALL.search(first, 0, match.start()):  # as in scale(x, scale=2)
            return match[0]
        following = first[match.end() : match.end() + 1]
        has_value = not match[2] and following not in " .,;:)"
        name = match[1].replace("_", "-")
        return f"--{name} " if has_value else f"--{name}"

    return _KEYWORD.sub(flag, first) + newline + rest
