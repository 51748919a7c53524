"""An atom's text, in R's or Python's spelling, to a tree. Names are resolved here, once."""

import ast
import copy
import inspect
import keyword
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import patsy

from lrstats import limits
from lrstats.errors import FormulaError, suggestion
from lrstats.formula.functions import FUNCTIONS
from lrstats.formula.learning import LEARNERS
from lrstats.formula.terms import Atom
from lrstats.formula.tokens import CLOSING, OPENING, Token, pointing
from lrstats.formula.tree import Call, Constant, Node, Ref, call

# Python would read x^2+1 as x^(2+1), and a>1 & b>1 as a>(1&b)>1.
_SYMBOLS = {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
# These bind more tightly than any operator that Python could lend, so `a %% b` is written
# `a @ "%" @ b` and regrouped after parsing.
_PERCENT_OPERATORS = {"%in%": "in", "%%": "%", "%/%": "//"}
_SYMBOLS |= {symbol: f"@ {name!r} @" for symbol, name in _PERCENT_OPERATORS.items()}
_ESCAPE = re.compile(r"""\\([\\'"])|\\""")
_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Mod: "%",
    ast.FloorDiv: "//", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">",
    ast.GtE: ">=", ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or",
    ast.Not: "not", ast.Invert: "not", ast.USub: "np.negative", ast.UAdd: "I",
}  # fmt: skip
_CONTRASTS = ("Treatment", "Sum", "Poly", "Helmert", "Diff", "ContrastMatrix")
_CONSTANTS: dict[str, Any] = {
    "TRUE": True, "FALSE": False, "T": True, "F": False, "NA": np.nan, "NULL": None, "pi": np.pi,
    "Inf": np.inf, "np.pi": np.pi, "np.e": np.e, "np.inf": np.inf, "np.nan": np.nan,
    "int": "int", "float": "float", "str": "str", "bool": "bool", "np.float64": "float",
    **{name: getattr(patsy, name) for name in _CONTRASTS},
    "contr.sum": patsy.Sum, "contr.poly": patsy.Poly, "contr.treatment": patsy.Treatment,
    "contr.helmert": patsy.Helmert,
}  # fmt: skip
_MODULES = {"numpy": "np", "pandas": "pd", "math": "np"}
_LIBRARIES = {
    "builtins",
    "math",
    "numpy",
    "pandas",
    "patsy",
    "scipy",
    "sklearn",
    "statistics",
    "statsmodels",
}
_R_PACKAGES = ("base", "stats", "splines", "rms", "Hmisc", "mgcv", "survival")
_R_VECTORS = ("c", "seq", ":", "quantile")
_ADVICE = {
    "strata": "It names the sets in a call of clogit; for a survey pass strata=.",
    "cluster": "Pass cluster= beside the formula.",
    "s": "For a smooth curve write rcs(x, 4) or ns(x, df=3).",
}
_OURS = FUNCTIONS.keys() | LEARNERS.keys() | {"cbind", "offset", "relevel"}
_NUMPY_UFUNCS = {f: f"np.{f.__name__}" for f in vars(np).values() if isinstance(f, np.ufunc)}
_ABSENT = object()


class Compiler:
    """Compiles the atoms of one formula, and gathers the caller's functions that they use."""

    def __init__(self, formula: str, columns: Collection[str], scope: Mapping[str, Any]) -> None:
        self.formula, self.columns, self.scope = formula, dict.fromkeys(columns), scope
        self.functions: dict[str, Callable[..., Any]] = {}
        self._tokens: tuple[Token, ...] = ()
        self._names: dict[str, Token] = {}

    def compile(self, atom: Atom) -> Node:
        if atom.is_bare_name and atom.name in self.columns:
            return Ref(atom.name)
        self._tokens, self._names = atom.tokens, {}
        python = self._python()
        try:
            tree = ast.parse(f"({python})", mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            message = "This cannot be read as an expression. Is a + or a comma missing?"
            raise self._error(message) from None
        _regroup_colons(tree)
        _regroup_percent_operators(tree)
        return self._node(tree.body, 0)

    def _python(self) -> str:
        """The tokens as Python, with a stand-in for every name: R's have dots, or are keywords."""
        pieces, brackets = [], ["("]
        befores, afters = [None, *self._tokens], [*self._tokens[1:], None]
        for before, token, after in zip(befores, self._tokens, afters, strict=False):
            if token.text in OPENING:
                brackets.append(token.text)
            elif token.text in CLOSING:
                brackets.pop()
            is_name = token.text in self.columns or (after is not None and after.text == "=")
            is_word = keyword.iskeyword(token.text) and not is_name
            if token.kind == "quoted" or (token.kind == "name" and not is_word):
                stand_in = f"_{len(self._names)}"
                self._names[stand_in] = token
                pieces.append(f".{stand_in}" if before and token.text[0] == "." else stand_in)
            elif token.text in ("#", "@", "$", "\\"):
                message = f"A formula cannot hold a {token.text}. Write the column's name alone."
                raise self._error(message, token)
            elif token.text == ":" and brackets[-1] == "(":
                pieces.append("@ ':' @")
            elif token.kind == "text":  # a backslash is itself, unless before a quote or another
                pieces.append(_ESCAPE.sub(lambda m: m[0] if m[1] else 2 * m[0], token.text))
            else:
                pieces.append(_SYMBOLS.get(token.text, token.text))
        return " ".join(pieces)

    def _node(self, tree: ast.expr, depth: int) -> Node:
        if depth > limits.EXPRESSION_DEPTH:
            raise self._error(
                f"A term may chain at most {limits.EXPRESSION_DEPTH} operations. Compute it as a "
                "column of the data."
            )

        def sub(child: ast.expr) -> Node:
            return self._node(child, depth + 1)

        match tree:
            case ast.Constant(value=str() | int() | float() | None as value):
                return Constant(value)
            case ast.Name(id=name):
                return self._value(self._names[name])
            case ast.Attribute(value=owner, attr=name):
                return self._method(sub(owner), self._names[name], (), {})
            case ast.Call(func=function, args=args, keywords=keywords) if all(
                each.arg for each in keywords
            ):
                names = [self._names[str(each.arg)].text.replace(".", "_") for each in keywords]
                kwargs = dict(zip(names, (sub(each.value) for each in keywords), strict=True))
                if isinstance(function, ast.Name):
                    return self._call(self._names[function.id], tuple(map(sub, args)), kwargs)
                if isinstance(function, ast.Attribute):
                    token = self._names[function.attr]
                    return self._method(sub(function.value), token, tuple(map(sub, args)), kwargs)
            case ast.BinOp(
                ast.BinOp(left, ast.MatMult(), ast.Constant(str(name))), ast.MatMult(), right
            ):
                return call(name, sub(left), sub(right))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return call(_OPERATORS[type(op)], sub(left), sub(right))
            case ast.UnaryOp(op=op, operand=operand):
                return call(_OPERATORS[type(op)], sub(operand))
            case ast.BoolOp(op=op, values=values):
                return call(_OPERATORS[type(op)], *map(sub, values))
            case ast.Compare(left=left, ops=ops, comparators=rights) if all(
                type(op) in _OPERATORS for op in ops
            ):
                sides = [sub(side) for side in (left, *rights)]
                tests = [call(_OPERATORS[type(op)], *sides[i : i + 2]) for i, op in enumerate(ops)]
                return tests[0] if len(tests) == 1 else call("and", *tests)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return call("ifelse", sub(test), sub(body), sub(otherwise))
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return call("list of", *map(sub, items))
            case ast.Dict(keys=keys, values=values) if all(keys):
                pairs = (sub(x) for pair in zip(keys, values, strict=True) for x in pair if x)
                return call("dict of", *pairs)
            case ast.Subscript(value=owner, slice=index) if not isinstance(index, ast.Slice):
                vector = sub(owner)
                if isinstance(vector, Call) and vector.function in _R_VECTORS:
                    raise self._error(
                        "R counts positions from 1 and Python from 0. Write the value itself, as "
                        "in quantile(x, 0.25)."
                    )
                return call("item of", vector, sub(index))
        raise self._error("A formula cannot hold this expression. Compute it as a column.")

    def _value(self, token: Token) -> Node:
        name = token.text[1:-1] if token.kind == "quoted" else token.text
        if name in self.columns:
            return Ref(name)
        if owner := self._column_before_dot(token):
            return self._method(Ref(owner), token._replace(text=name[len(owner) :]), (), {})
        found = self._callers(name)
        if found is _ABSENT:
            found = _CONSTANTS.get(name, _ABSENT)
        if found is _ABSENT or len(self._tokens) == 1:
            trouble = "" if found is _ABSENT else " A variable cannot stand in for a column."
            advice = suggestion(name, self.columns)
            if len(self._tokens) > 1 and not advice.startswith("Did"):
                advice += f" If it is a level, write it in quotes: {name!r}."
            raise self._error(f"The data have no column {name!r}.{trouble} {advice}", token)
        if isinstance(found, pd.Series | pd.Index):
            found = found.to_numpy()
        found = found.item() if isinstance(found, np.generic) else found
        is_mutable = isinstance(found, np.ndarray | list | dict | set)
        return Constant(copy.deepcopy(found) if is_mutable else found)

    def _call(self, token: Token, args: tuple[Node, ...], kwargs: dict[str, Node]) -> Node:
        name = token.text
        match name, args:
            case "Q", [Constant(str(column))]:
                return self._value(token._replace(kind="quoted", text=f"`{column}`"))
        package, _, name = name.rpartition("::")
        if package and package not in _R_PACKAGES:
            raise self._error(
                f"Formulas do not know {package}::. Compute this as a column of the data.",
                token,
            )
        if name.startswith("contr.") and name in _CONSTANTS and (args or kwargs):
            raise self._error(
                f"Write {name} without arguments. For a reference, write Treatment(level).",
                token,
            )
        found, ours = _ABSENT if package else self._callers(name), self._our_name(name)
        if ours in _OURS and not _is_callers_own(found):
            return Call(ours, args, kwargs)
        if owner := self._column_before_dot(token):
            return self._method(Ref(owner), token._replace(text=name[len(owner) :]), args, kwargs)
        if isinstance(found, np.ufunc) and _NUMPY_UFUNCS.get(found) in _OURS:
            return Call(_NUMPY_UFUNCS[found], args, kwargs)
        found = found if callable(found) else _CONSTANTS.get(name)
        if callable(found) and not ours.startswith("np."):
            self.functions[name] = found
            return Call(name, args, kwargs, own=True)
        known = [each for each in _OURS if each[0].isalpha() and " " not in each]
        near = suggestion(name, known)
        advice = "Compute this as a column of the data, or define it as a function of one row."
        advice = f"{near} If not: {advice}" if near.startswith("Did") else advice
        if name in self.columns:
            advice = f"{name} is a column: is an operator such as * missing after it?"
        advice = _ADVICE.get(name, advice)
        raise self._error(f"{name}() is not a function that formulas know. {advice}", token)

    def _method(
        self, owner: Node, token: Token, args: tuple[Node, ...], kwargs: dict[str, Node]
    ) -> Node:
        if token.text not in _OURS:
            raise self._error(
                f"{token.text} is not among the methods that work row by row. Compute this as a "
                "column of the data.",
                token,
            )
        return Call(token.text, (owner, *args), kwargs)

    def _column_before_dot(self, token: Token) -> str | None:
        name = token.text if token.kind == "name" else ""
        while "." in name:
            name = name.rpartition(".")[0]
            if name in self.columns and token.text[len(name) :] in _OURS:
                return name
        return None

    def _our_name(self, name: str) -> str:
        """`numpy.log` as `np.log`, under whatever name the caller imported NumPy."""
        head, _, rest = name.partition(".")
        module = self.scope.get(head)
        if rest and inspect.ismodule(module) and module.__name__ in _MODULES:
            return f"{_MODULES[module.__name__]}.{rest}"
        return name

    def _callers(self, name: str) -> Any:
        head, *rest = name.split(".")
        found = self.scope.get(head, _ABSENT)
        for part in rest:
            found = _ABSENT if part.startswith("_") else getattr(found, part, _ABSENT)
        return found

    def _error(self, message: str, token: Token | None = None) -> FormulaError:
        return pointing(self.formula, [token] if token else self._tokens, message)


def _is_callers_own(found: Any) -> bool:
    """Whether it hides our function of the same name. A library's namesake does not."""
    found = found.pyfunc if isinstance(found, np.vectorize) else found
    library = str(getattr(found, "__module__", "")).partition(".")[0]
    return callable(found) and not isinstance(found, np.ufunc | type) and library not in _LIBRARIES


def _regroup_colons(tree: ast.AST) -> None:
    """Turn (a %in% b):c into a %in% (b:c), unless the brackets were typed."""
    for node in reversed(list(ast.walk(tree))):
        match node:
            case ast.BinOp(
                ast.BinOp(
                    ast.BinOp(op=ast.MatMult()) as percent,
                    ast.MatMult(),
                    ast.Constant(":") as colon,
                ),
                ast.MatMult(),
                last,
            ) if percent.col_offset == node.col_offset:
                start = ast.BinOp(percent.right, ast.MatMult(), colon, col_offset=-1)
                node.left, node.right = (
                    percent.left,
                    ast.BinOp(start, ast.MatMult(), last, col_offset=-1),
                )


def _regroup_percent_operators(tree: ast.AST) -> None:
    """Turn (a * b) @ c into a * (b @ c), unless the brackets were typed."""
    for node in reversed(list(ast.walk(tree))):  # children before their parents
        match node:
            case ast.BinOp(ast.BinOp(op=ast.Mult() | ast.Div()) as product, ast.MatMult(), last):
                if product.col_offset == node.col_offset:
                    node.left, node.op = product.left, product.op
                    node.right = ast.BinOp(product.right, ast.MatMult(), last)
