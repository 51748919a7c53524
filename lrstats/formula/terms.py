"""The algebra of terms: + - * / : ** ^ %in% and the dot.

patsy's parser recurses once for each term and expands powers before it can be stopped, so long
formulas overflow it and `(.)^9` exhausts memory. This one gives the same terms within limits.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from patsy.tokens import normalize_token_spacing

from lrstats import limits
from lrstats.errors import FormulaError, quoted
from lrstats.formula.tokens import OPENING, Token, pointing, tokenize

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "%in%": 3, ":": 4, "**": 5, "^": 5}
_NOT_PYTHON = re.compile(
    r"""  `.* | %.+ | && | \|\|                     # R's quoted names and operators
        | [^-+*/^%<>=&|~,:()\[\]{}\w.'"]            # any other symbol
        | .*::.*                                    # a function with its package
        | .*\.[^a-zA-Z_].*                          # a dotted name such as x.1""",
    re.VERBOSE | re.DOTALL,
)
_SPACED_COLON = re.compile(r"""("[^"]*"|'[^']*')|: """)
_BURIED_ZERO = (
    "R would remove the intercept here, and patsy would keep it. To remove it, end the formula "
    "with - 1; for arithmetic, use I()."
)
_BARS = ("|", "||")
_RANDOM_EFFECT = (
    "A random effect is a term of its own, in brackets, as in y ~ x + (1 + x | site). For a "
    "logical or, write I(a | b)."
)


@dataclass(frozen=True)
class Atom:
    """An expression that the algebra treats as one variable."""

    name: str  # as it appears in coefficients' names
    text: str
    tokens: tuple[Token, ...]  # none if it came from the dot: it is then the column `name`

    @property
    def is_bare_name(self) -> bool:
        return len(self.tokens) <= 1


@dataclass(frozen=True)
class Bar:
    """A random term with one grouping, such as (1 + x | a:b)."""

    groups: tuple[str, ...]  # the names of atoms
    intercept: bool
    terms: tuple[tuple[str, ...], ...]
    is_correlated: bool

    def spelt(self, atoms: dict[str, Atom]) -> str:
        *terms, groups = (":".join(atoms[n].text for n in t) for t in (*self.terms, self.groups))
        effects = " + ".join(["1" if self.intercept else "0", *terms])
        return f"({effects} {'|' if self.is_correlated else '||'} {groups})"


@dataclass(frozen=True)
class Syntax:
    formula: str
    response: Atom
    intercept: bool
    terms: tuple[tuple[str, ...], ...]  # the names of each term's atoms, in the order typed
    offsets: tuple[str, ...]
    atoms: dict[str, Atom]  # those that were subtracted too
    most: int = limits.COEFFICIENTS  # coefficients that the estimator can take
    random: tuple[Bar, ...] = ()

    def spelt(self, terms: Iterable[Sequence[str]] | None = None) -> str:
        """The right-hand side with every term written out."""
        chosen = [*(self.terms if terms is None else terms), *((name,) for name in self.offsets)]
        pieces = [":".join(self.atoms[name].text for name in term) for term in chosen]
        pieces += [bar.spelt(self.atoms) for bar in self.random]
        return " + ".join(pieces if self.intercept else ["0", *pieces]) or "1"


def parse(
    formula: str, dot: Callable[[Atom], Sequence[str]], most: int = limits.COEFFICIENTS
) -> Syntax:
    """`dot` gives the columns that '.' stands for, given the response."""
    tokens = tokenize(formula)
    tilde = _tilde(formula, tokens)
    if tilde == 0:
        raise pointing(formula, tokens[:1], "The outcome is missing: write it before the ~.")
    response = _atom(formula, tokens[:tilde])
    parser = _Parser(formula, tokens[tilde + 1 :], lambda: dot(response), most)
    result = parser.whole()
    offsets = [name for name, atom in parser.atoms.items() if re.match(r"offset\s*\(", atom.text)]
    terms, random = [], []
    for term in result.terms.values():
        if bars := [parser.bars[name] for name in term if name in parser.bars]:
            inside = {name for each in (*bars[0].terms, bars[0].groups) for name in each}
            if len(term) > 1 or inside.intersection([*offsets, response.name, *parser.bars]):
                message = "A random term cannot interact, or hold an offset or the outcome."
                raise pointing(formula, parser.atoms[bars[0].groups[0]].tokens, message)
            random += bars
            continue
        if len(term) > 1 and (mixed := set(term).intersection(offsets)):
            message = "An offset cannot be part of an interaction. Add it with +."
            raise pointing(formula, parser.atoms[mixed.pop()].tokens, message)
        if response.name in term:
            message = "The outcome cannot also be a predictor. Remove it from the right-hand side."
            raise pointing(formula, parser.atoms[response.name].tokens, message)
        if term[0] not in offsets:
            terms.append(term)
    kept = tuple(name for name in offsets if frozenset([name]) in result.terms)
    intercept = result.intercept is not False
    return Syntax(
        formula, response, intercept, tuple(terms), kept, parser.atoms, most, tuple(random)
    )


def group_columns(formula: str) -> list[str]:
    """The names after the bars, which must be known before the data are read."""
    tokens, found = tokenize(formula), []
    is_call, depth = [True], None
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.text in OPENING:
            is_call[token.depth + 1 :] = [is_call[token.depth] and token.depth > 0]
            is_call[-1] |= before is not None and before.kind == "name"
        if token.text in _BARS and not is_call[token.depth]:
            depth = token.depth
        elif depth is not None and token.depth < depth:
            depth = None
        elif depth is not None and token.kind in ("name", "quoted"):
            found.append(token.text.strip("`"))
    return found


def updated(old: Syntax, change: str) -> str:
    """The formula `change`, with '.' on each side standing for that side of `old`."""
    tokens = tokenize(change)
    tilde = _tilde(change, tokens)
    left, right = tokens[:tilde], tokens[tilde + 1 :]

    def filled(side: Sequence[Token], text: str) -> str:
        starts = [token.start for token in side[1:]] + [token.end for token in side[-1:]]
        return "".join(
            (text if token.text == "." else token.text) + change[token.end : next_start]
            for token, next_start in zip(side, starts, strict=True)
        )

    response = filled(left, old.response.text) or old.response.text
    has_dot = any(token.text == "." for token in right)
    if has_dot and not old.intercept and (old.terms or old.offsets):
        # The 0 stays outside the brackets, which may be crossed with something.
        side = "0 + " + filled(right, f"({replace(old, intercept=True).spelt()})")
    else:
        side = filled(right, f"({old.spelt()})")
    new = parse(f"{response} ~ {side}", lambda _: (), old.most)
    used = [*new.terms, new.offsets, *(t for bar in new.random for t in (*bar.terms, bar.groups))]
    for name, atom in new.atoms.items():
        if name not in old.atoms and not any(name in term for term in used):
            message = f"{name} is not in the model, so it cannot be removed. Check its spelling."
            raise pointing(new.formula, atom.tokens, message)
    return f"{response} ~ {new.spelt()}"


_Terms = dict[frozenset[str], tuple[str, ...]]  # a:b and b:a are one term, as first typed


class _Sum(NamedTuple):
    terms: _Terms
    intercept: bool | None = None  # None unless it was asked for or removed


class _Parser:
    def __init__(
        self, formula: str, tokens: Sequence[Token], dot: Callable[[], Sequence[str]], most: int
    ) -> None:
        self.formula, self.tokens, self.dot, self.most = formula, tokens, dot, most
        self.at = self.steps = 0
        self.atoms: dict[str, Atom] = {}
        self.bars: dict[str, Bar] = {}  # the algebra treats each as an atom of this name

    def whole(self) -> _Sum:
        result = self.expression(1)
        if self.at < len(self.tokens):
            raise self.unexpected("An operator such as + is missing before this.")
        return result

    def peek(self) -> str:
        return self.tokens[self.at].text if self.at < len(self.tokens) else ""

    def unexpected(self, message: str) -> FormulaError:
        here = self.tokens[self.at : self.at + 1]
        return pointing(self.formula, here, _RANDOM_EFFECT if "|" in self.peek() else message)

    def expression(self, weakest: int) -> _Sum:
        first = self.at
        left = _Sum({}) if weakest == 1 and self.peek() in ("+", "-") else self.operand()
        while _PRECEDENCE.get(operator := self.peek(), 0) >= weakest:
            self.at += 1
            if operator in ("**", "^"):
                left = self.power(left, first)
            else:
                start = self.at
                right = self.expression(_PRECEDENCE[operator] + 1)
                is_bare_zero = all(token.text in "(0)" for token in self.tokens[start : self.at])
                if right.intercept is False and not is_bare_zero:
                    raise self.spanning(start, _BURIED_ZERO)
                left = self.combine(operator, left, right, first)
            self.check_size(len(left.terms), first)
        return left

    def operand(self) -> _Sum:
        if [token.text for token in self.tokens[self.at : self.at + 2]] == ["-", "1"]:
            raise pointing(self.formula, self.tokens[self.at : self.at + 2], _BURIED_ZERO)
        if self.peek() in ("", ")", *_BARS, *_PRECEDENCE):
            raise self.unexpected("A term is missing here. For no predictors, write y ~ 1.")
        if self.peek() == "(":
            self.at += 1
            inside = self.expression(1)
            if self.peek() in _BARS:
                inside = self.random(inside)
            if self.peek() != ")":
                raise self.unexpected("An operator such as + is missing before this.")
            self.at += 1
            return inside
        first, depth = self.at, self.tokens[self.at].depth
        while self.at < len(self.tokens):
            token = self.tokens[self.at]
            if token.depth < depth or (token.depth == depth and token.text in _PRECEDENCE):
                break
            if token.depth == depth and token.text in _BARS:
                break
            self.at += 1
        return self.single(self.tokens[first : self.at])

    def random(self, effects: _Sum) -> _Sum:
        is_correlated, first = self.peek() == "|", self.at
        self.at += 1
        groupings, intercept = self.expression(1), effects.intercept is not False
        inside = {name for term in effects.terms for name in term}
        names = [name for term in groupings.terms for name in term]
        are_columns = all(
            name in self.atoms and len(self.atoms[name].tokens) == 1 for name in names
        )
        if (
            not (names and are_columns)
            or groupings.intercept is not None
            or inside & self.bars.keys()
        ):
            message = f"After the bar, name the groups' columns: g, a:b or a/b. {_RANDOM_EFFECT}"
            raise self.spanning(first, message)
        if not (intercept or effects.terms):
            raise self.spanning(first, "This random term is empty. Remove it, or its 0.")
        terms = tuple(effects.terms.values())
        bars = [Bar(each, intercept, terms, is_correlated) for each in groupings.terms.values()]
        self.bars |= (named := {bar.spelt(self.atoms): bar for bar in bars})
        return _Sum({frozenset([name]): (name,) for name in named})

    def single(self, tokens: Sequence[Token]) -> _Sum:
        if len(tokens) == 1 and tokens[0].kind == "number":
            if tokens[0].text not in ("0", "1"):
                message = "Only 0 and 1 can stand alone. For arithmetic, wrap the term in I()."
                raise pointing(self.formula, tokens, message)
            return _Sum({}, tokens[0].text == "1")
        if len(tokens) == 1 and tokens[0].text == ".":
            atoms = [Atom(name, quoted(name), ()) for name in self.dot()]
        else:
            atoms = [_atom(self.formula, tokens)]
        for atom in atoms:
            if self.atoms.setdefault(atom.name, atom).is_bare_name != atom.is_bare_name:
                message = f"{atom.name} is both a column and an expression. Rename the column."
                raise pointing(self.formula, tokens, message)
        self.spend(10 * len(atoms), self.at - 1)  # an atom costs about as much as ten crossings
        self.check_size(len(atoms), self.at - 1)
        return _Sum({frozenset([atom.name]): (atom.name,) for atom in atoms})

    def combine(self, operator: str, left: _Sum, right: _Sum, first: int) -> _Sum:
        # The left side is changed in place, or a long sum would take quadratic time.
        if operator == "+":
            intercept = left.intercept if right.intercept is None else right.intercept
            return _Sum(_extended(left.terms, right.terms), intercept)
        if operator == "-":
            for key in right.terms:
                left.terms.pop(key, None)
            intercept = left.intercept if right.intercept is None else not right.intercept
            return _Sum(left.terms, intercept)
        if operator == "/":
            return _Sum(_extended(left.terms, self.crossed(_merged(left), right, first)))
        crossed = self.crossed(left, _merged(right) if operator == "%in%" else right, first)
        return _Sum(_extended(left.terms, right.terms, crossed) if operator == "*" else crossed)

    def crossed(self, left: _Sum, right: _Sum, first: int) -> _Terms:
        if not (left.terms and right.terms):
            raise self.spanning(first, "Only variables can interact. For arithmetic, use I().")
        self.check_no_intercept(left, first)
        self.check_no_intercept(right, first)
        terms: _Terms = {}
        for a_key, a in left.terms.items():
            for b_key, b in right.terms.items():
                if (key := a_key | b_key) not in terms:
                    terms[key] = tuple(dict.fromkeys(a + b))
            self.check_size(len(terms), first)
            self.spend(len(right.terms), first)
        if max(map(len, terms)) > limits.INTERACTION_ORDER:
            message = f"A term may have at most {limits.INTERACTION_ORDER} variables. Use fewer."
            raise self.spanning(first, message)
        return terms

    def power(self, base: _Sum, first: int) -> _Sum:
        exponent = self.peek()
        self.at += 1
        has_dot = any(token.text == "." for token in self.tokens[first : self.at])
        if len(base.terms) <= 1 and not has_dot:
            typed = self.formula[self.tokens[first].start : self.tokens[: self.at][-1].end]
            raise self.spanning(
                first,
                "Outside I(), a power means interactions, and does not raise a variable to "
                f"that power. Write I({typed}).",
            )
        if not re.fullmatch(r"[1-9][0-9]{0,5}", exponent):
            raise self.spanning(
                first,
                "Outside I(), a power is the highest order of interaction, and must be a whole "
                "number, as in (a + b)^2.",
            )
        self.check_no_intercept(base, first)
        result = _Sum(dict(base.terms))
        for _ in range(min(int(exponent), len(base.terms)) - 1):
            _extended(result.terms, self.crossed(base, result, first))
        return result

    def check_no_intercept(self, side: _Sum, first: int) -> None:
        """In a*(b - 1), R removes the model's intercept and patsy keeps it."""
        if side.intercept is not None:
            raise self.spanning(
                first,
                "A 0 or 1 cannot be part of an interaction. To remove the intercept, end the "
                "formula with - 1; for arithmetic, use I().",
            )

    def spend(self, steps: int, first: int) -> None:
        self.steps += steps
        if self.steps > limits.EXPANSION_STEPS:
            raise self.spanning(
                first,
                f"Multiplying this out takes more than the limit of {limits.EXPANSION_STEPS:,} "
                "steps. Leave out repeated terms, or lower the order of interaction.",
            )

    def check_size(self, terms: int, first: int) -> None:
        if terms > self.most:
            raise self.spanning(
                first,
                f"This expands to more than the limit of {self.most:,} coefficients. "
                "Use fewer variables or a lower order of interaction.",
            )

    def spanning(self, first: int, message: str) -> FormulaError:
        return pointing(self.formula, self.tokens[first : self.at], message)


def _extended(terms: _Terms, *others: _Terms) -> _Terms:
    for other in others:
        for key, term in other.items():
            terms.setdefault(key, term)
    return terms


def _merged(side: _Sum) -> _Sum:
    """All the variables as one term."""
    names = tuple(dict.fromkeys(name for term in side.terms.values() for name in term))
    return _Sum({frozenset(names): names} if names else {}, side.intercept)


def _tilde(formula: str, tokens: Sequence[Token]) -> int:
    found = [i for i, token in enumerate(tokens) if token.text == "~" and token.depth == 0]
    if len(found) != 1:
        message = "A formula has one ~, between the outcome and the predictors: y ~ age + C(race)."
        raise pointing(formula, [tokens[i] for i in found[1:2]], message)
    return found[0]


def _atom(formula: str, tokens: Sequence[Token]) -> Atom:
    text = formula[tokens[0].start : tokens[-1].end]
    if len(tokens) == 1:
        return Atom(text[1:-1] if tokens[0].kind == "quoted" else text, text, tuple(tokens))
    return Atom(_spaced(tuple(token.text for token in tokens)), text, tuple(tokens))


@lru_cache(maxsize=1024)
def _spaced(texts: tuple[str, ...]) -> str:
    """patsy's spacing of an expression. What Python's tokenizer would refuse is masked."""
    masks = {text: f"_{i}_mask_" for i, text in enumerate(texts) if _NOT_PYTHON.fullmatch(text)}
    try:
        spaced = normalize_token_spacing(" ".join(masks.get(text, text) for text in texts))
    except Exception:  # the expression is faulty, and compiling it will say how
        return "".join(texts)
    if ":" in texts and "{" not in texts:  # patsy would space 1:3 as it does a dict
        spaced = _SPACED_COLON.sub(lambda match: match[1] or ":", spaced)
    for text, mask in masks.items():
        spaced = spaced.replace(mask, f" {text} " if text[0] in "%&|" else text)
    return str(spaced)
