"""An expression of a formula in words, for readers who never see code."""

from collections.abc import Callable, Sequence

from lrstats.errors import FormulaError
from lrstats.formula.tokens import Token, tokenize

_UNSAID = """C I Q factor as.factor ordered as.ordered relevel cut qcut as.numeric as.integer astype
    fillna offset cbind"""
_FORMS = {
    **dict.fromkeys(_UNSAID.split(), "{}"),
    **dict.fromkeys(("rcs", "ns", "bs", "cr", "cc"), "spline of {}"),
    **dict.fromkeys(("poly", "pol"), "polynomial of {}"),
    **dict.fromkeys(("scale", "standardize"), "standardised {}"),
    **dict.fromkeys(("isna", "isnull", "is.na", "isnan"), "{} missing"),
    **dict.fromkeys(("notna", "notnull"), "{} known"),
    **dict.fromkeys(("ifelse", "where"), "{1} if {0}, otherwise {2}"),
    **dict.fromkeys(("pmin", "minimum"), "lesser of {} and {}"),
    **dict.fromkeys(("pmax", "maximum"), "greater of {} and {}"),
    **dict.fromkeys(("center", "centre"), "centred {}"),
    "log": "logarithm of {}",
    "log2": "base-2 logarithm of {}",
    "log10": "base-10 logarithm of {}",
    "log1p": "logarithm of (1 + {})",
    "exp": "exponential of {}",
    "sqrt": "square root of {}",
    "abs": "absolute {}",
    "mean": "mean {}",
    "median": "median {}",
    "map": "{} score",
    "isin": "{} in {}",
    "between": "{} from {} to {}",
    "contains": "{} contains {}",
    "startswith": "{} starts with {}",
    "endswith": "{} ends with {}",
}
_SYMBOLS = {"==": "=", "!=": "is not", "&": "and", "&&": "and", "|": "or", "||": "or"}
_SYMBOLS |= {"!": "not ", "~": "not ", "%in%": "in", "**": "^"}
_POWERS = {"2": " squared", "3": " cubed"}
Label = Callable[[str], str]  # of a column


def spoken(text: str, label: Label) -> str:
    """A function that we have no words for keeps its name."""
    try:
        return _words(tokenize(text), label)
    except FormulaError:
        return text


def _words(tokens: Sequence[Token], label: Label) -> str:
    pieces: list[str] = []
    place = 0
    while place < len(tokens):
        token, rest = tokens[place], tokens[place + 1 :]
        following = rest[0].text if rest else ""
        gap = " " if place and token.start > tokens[place - 1].end else ""
        if token.kind == "name" and following == "(":
            inside = rest[1 : next(k for k, t in enumerate(rest) if k and t.depth == token.depth)]
            owner = pieces.pop() if pieces and token.text.startswith(".") else ""
            text = _call(token.text, owner, _arguments(inside, token.depth + 1), label)
            is_part = len(inside) + 3 < len(tokens) and token.text == "I" and len(inside) > 1
            pieces.append(gap + (f"({text})" if is_part else text))
            place += len(inside) + 2
        elif token.text in ("**", "^") and following in _POWERS:
            pieces.append(_POWERS[following])
            place += 1
        elif token.kind in ("name", "quoted"):
            pieces.append(gap + label(token.text.strip("`")))
        else:
            plain = token.text[1:-1] if token.kind == "text" else token.text
            pieces.append(gap + _SYMBOLS.get(token.text, plain))
        place += 1
    return "".join(pieces)


def _arguments(tokens: Sequence[Token], depth: int) -> list[list[Token]]:
    found: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == "," and token.depth == depth:
            found.append([])
        else:
            found[-1].append(token)
    return [each for each in found if each]


def _call(name: str, owner: str, arguments: list[list[Token]], label: Label) -> str:
    """`owner` is what a method is called on, if its name does not begin with that."""
    function = name.rpartition("::")[2].removeprefix("np.").removeprefix("pd.")
    said = [_words(each, label) for each in arguments]
    as_typed = f"{owner}{'' if name == 'c' else name}({', '.join(said)})"
    if function not in _FORMS and "." in function:
        column, _, function = function.rpartition(".")
        arguments, said = [[], *arguments], [owner or label(column.removesuffix(".str")), *said]
    form = _FORMS.get(function)
    has_base = function == "log" and len(said) > 1
    if form is None or has_base or len(said) < form.count("{"):
        return as_typed
    if function == "Q":
        return label(said[0])
    if form.endswith("of {}") and any(t.text in "+-*/" for t in arguments[0]):
        said[0] = f"({said[0]})"
    return form.format(*said)
