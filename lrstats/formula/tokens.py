"""A formula's text as tokens, and errors that point into it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from lrstats import limits
from lrstats.errors import FormulaError

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<quoted>`[^`]+`)
      | (?P<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
      | (?P<name>[\w.]+(?:::[\w.]+)?)
      | (?P<symbol>%in%|%/%|%%|\*\*|//|[<>=!]=|&&|\|\||\S)""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'""")
_PLAIN_NAME = re.compile(r"(?!\d+$)[\w.]+")
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")
_UNCLOSED_QUOTE = (
    "This quotation mark is never closed. Close it or, if it is part of a column's name, put the "
    "name in backticks."
)


class Token(NamedTuple):
    kind: str  # text, quoted, number, name or symbol
    text: str
    start: int
    end: int
    depth: int  # brackets around it; a bracket is outside itself


def tokenize(formula: str) -> list[Token]:
    if not isinstance(formula, str):
        raise FormulaError(
            f'The formula comes first and is text, such as "y ~ age + C(race)"; it cannot be of '
            f"the type {type(formula).__name__}. With an outcome y and a frame X, write "
            'logit("y ~ .", X.assign(y=y)), which adds the intercept itself; for arrays, use '
            "lrstats.Classifier().fit(X, y)."
        )
    if len(formula) > limits.FORMULA_LENGTH:
        raise FormulaError(
            f"The formula has {len(formula):,} characters; the limit is "
            f"{limits.FORMULA_LENGTH:,}. Write '.' for all the other columns."
        )
    return list(_tokens(formula))


@lru_cache(maxsize=16)  # a fit reads its formula several times
def _tokens(formula: str) -> list[Token]:
    tokens: list[Token] = []
    opened: list[Token] = []
    for match in _TOKEN.finditer(formula):
        text = match[0]
        unmatched = text in CLOSING and (
            not opened or OPENING.index(opened.pop().text) != CLOSING.index(text)
        )
        token = Token(match.lastgroup or "", text, match.start(), match.end(), len(opened))
        if unmatched:
            raise pointing(
                formula,
                [token],
                "This closing bracket has no opening one. Remove it, or add the other.",
            )
        if text in ("'", '"', "`"):
            raise pointing(formula, [token], _UNCLOSED_QUOTE)
        if text in OPENING:
            opened.append(token)
        if len(opened) > limits.NESTING:
            message = f"Brackets are nested more than {limits.NESTING} deep. Simplify the formula."
            raise pointing(formula, [token], message)
        tokens.append(token)
    if opened:
        raise pointing(formula, opened[-1:], "This bracket is never closed. Close it.")
    return tokens


def words(formula: str) -> set[str]:
    """Everything in the formula that could be a column's name."""
    tokens = tokenize(formula)
    found = set()
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        is_first_argument = before is not None and before.text == "("
        is_function_or_keyword = after is not None and after.text in ("(", "=")
        if token.kind == "quoted" or (token.kind == "text" and is_first_argument):
            found.add(token.text[1:-1])
        elif token.kind == "name" and not is_function_or_keyword:
            found.add(token.text)
    return found - {"."}


def backtick_advice(formula: str, columns: Iterable[str]) -> str:
    """Advice if the formula has, bare, a column's name that it would read as something else."""
    outside_quotes = _QUOTED.sub(" ", formula)
    for name in sorted(columns, key=len, reverse=True):
        is_awkward = name.strip() not in ("", "0", "1") and not _PLAIN_NAME.fullmatch(name)
        if is_awkward and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", outside_quotes):
            return f"The column {name!r} needs backticks: write `{name}`."
    return ""


def pointing(formula: str, tokens: Sequence[Token], message: str) -> FormulaError:
    """An error that shows the formula, with carets under these tokens."""
    start, end = (tokens[0].start, tokens[-1].end) if tokens else (len(formula), len(formula) + 1)
    left = max(start - 60, 0)
    end = min(end, start + 60)
    line = re.sub(r"\s", " ", formula[left : end + 40])
    return FormulaError(f"{message}\n    {line}\n    {' ' * (start - left)}{'^' * (end - start)}")
