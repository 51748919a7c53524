"""In double quotes a shell runs what is in backticks, so a column's name drops out of a formula."""

from itertools import pairwise

from lrstats.formula.tokens import Token, pointing, tokenize

SINGLE_QUOTES = (
    "Put a formula that has backticks in single quotes, as in 'y ~ `Age (years)` + sex': in "
    "double quotes the shell removes the backticks and the name between them."
)
_OPERATORS = {*"+-*/:^<>&|", "**", "//", "%%", "%/%", "%in%", "<=", ">=", "==", "!=", "&&", "||"}
_BEFORE_A_NAME = {*_OPERATORS, "~", "(", ",", "=", "!"}
_AFTER_A_NAME = {*_OPERATORS, ")", ","}


def check_no_gap(formula: str) -> None:
    """Some gaps leave a valid formula, such as y ~ + sex, which is not the model that was meant."""
    tokens = tokenize(formula)
    message = f"The formula has a gap where a name should be. {SINGLE_QUOTES}"
    if tokens and tokens[0].text in {*_OPERATORS, "~"}:
        raise pointing(formula, tokens[:1], message)
    for place, (left, right) in enumerate(pairwise(tokens)):
        is_open = left.text in _BEFORE_A_NAME and right.text in _AFTER_A_NAME
        if is_open and not _is_meant(tokens, place):
            raise pointing(formula, [left, right], message)
    if tokens and tokens[-1].text in _BEFORE_A_NAME:
        raise pointing(formula, [], message)


def _is_meant(tokens: list[Token], place: int) -> bool:
    """Whether the symbols at `place` and after it can stand together with no name between."""
    left, right = tokens[place : place + 2]
    spaces = right.start - left.end
    if right.text == "-":  # a sign, unless the spaces on both sides of a lost name are still there
        is_attached = any(after.start == right.end for after in tokens[place + 2 : place + 3])
        return is_attached or spaces <= (0 if left.text == "(" else 1)
    if (left.text, right.text) == ("(", ")"):  # a coding, as in C(x, Sum())
        return place >= 2 and tokens[place - 2].text in (",", "=")
    return (left.text, right.text) == (",", ")") and not spaces  # a tuple, as in (50,)
