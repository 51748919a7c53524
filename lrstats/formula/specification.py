"""A formula with its names resolved: what to compute from the data, before any levels are known."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import patsy

from lrstats import limits
from lrstats.errors import FormulaError
from lrstats.formula.compiler import Compiler
from lrstats.formula.interpreter import OwnFunctions, Teacher, blaming
from lrstats.formula.terms import Atom, Syntax, group_columns, parse
from lrstats.formula.tokens import backtick_advice, pointing, tokenize
from lrstats.formula.tree import Call, Constant, Node, Ref, call, columns_of

_FACTOR_CALLS = {
    "C": ("contrast", "levels"),
    "factor": ("levels", "labels"),
    "ordered": ("levels", "labels"),
    "as.ordered": (),
    "relevel": ("ref",),
}


@dataclass(frozen=True)
class CodedAtom:
    """One atom of the right-hand side. The rest is what C() and relevel() say of its coding."""

    expression: Node
    contrast: Any = None
    first_level: Any = None
    typed: Node | None = None  # before it was settled, if that took knots or the like from the rows


@dataclass(frozen=True)
class Specification:
    syntax: Syntax
    response: Node
    failures: Node | None  # the second argument of cbind()
    predictors: dict[str, CodedAtom]
    offsets: dict[str, Node]
    own: OwnFunctions
    random_predictors: dict[str, CodedAtom] = field(default_factory=dict)  # before the bars
    subpop: Node | None = None  # if that is an expression, and not a column

    @property
    def every_predictor(self) -> dict[str, CodedAtom]:
        return self.random_predictors | self.predictors

    @property
    def columns(self) -> list[str]:
        outcome = [self.response, *([self.failures] if self.failures else [])]
        expressions = [predictor.expression for predictor in self.every_predictor.values()]
        return columns_of(*outcome, *expressions, *self.offsets.values())

    def settled(self, teacher: Teacher, known: "Specification | None" = None) -> "Specification":
        """With knots, means and the like learned. Terms that `known` has keep what it learned."""
        predictors = known.every_predictor if known else {}
        offsets = known.offsets if known else {}
        outcome = self.syntax.response.name
        if known and known.syntax.response.name == outcome:
            response, failures = known.response, known.failures
        else:
            response = teacher.settle(outcome, self.response)
            failures = self.failures and teacher.settle(outcome, self.failures)
        return replace(
            self,
            response=response,
            failures=failures,
            predictors={
                name: predictors.get(name) or _taught(name, each.expression, teacher)
                for name, each in self.predictors.items()
            },
            random_predictors={
                name: predictors.get(name) or _taught(name, each.expression, teacher)
                for name, each in self.random_predictors.items()
            },
            offsets={
                name: offsets.get(name) or teacher.with_labels(teacher.settle(name, node))
                for name, node in self.offsets.items()
            },
        )


def specify(
    formula: str,
    names: Sequence[str],
    scope: Mapping[str, Any],
    reserved: Collection[str] = (),
    offset: str | None = None,
    known: Specification | None = None,
    most: int = limits.COEFFICIENTS,
) -> Specification:
    """`reserved` columns, such as weights, are left out of the dot. `offset` names a column.

    What an earlier specification, `known`, has under the same name keeps its meaning.
    """
    try:
        return _specified(Compiler(formula, names, scope), reserved, offset, known, most)
    except FormulaError as error:
        if advice := backtick_advice(formula, names):
            raise FormulaError(f"{advice} Without them: {error}") from None
        raise


def with_subpop(
    spec: Specification, text: str, names: Sequence[str], scope: Mapping[str, Any]
) -> Specification:
    compiler = Compiler(text, names, scope)
    node = compiler.compile(Atom(text, text, tuple(tokenize(text))))
    if not columns_of(node):
        raise FormulaError(f"subpop={text!r} uses no column of the data.")
    return replace(spec, subpop=node, own={**spec.own, **compiler.functions})


def _specified(
    compiler: Compiler,
    reserved: Collection[str],
    offset: str | None,
    known: Specification | None,
    most: int,
) -> Specification:
    formula = compiler.formula
    old: dict[str, Node] = {}
    if known:
        compiler.functions.update(known.own)
        old |= {name: predictor.expression for name, predictor in known.every_predictor.items()}
        old |= {name: call("offset", known.offsets[name]) for name in known.syntax.offsets}
        both = call("cbind", known.response, known.failures)
        old[known.syntax.response.name] = both if known.failures else known.response

    def compiled(atom: Atom) -> Node:
        return old.get(atom.name) or compiler.compile(atom)

    def dot(response: Atom) -> list[str]:
        taken = {*columns_of(compiled(response)), *reserved, *group_columns(formula)}
        return [name for name in compiler.columns if name not in taken]

    syntax = parse(formula, dot, known.syntax.most if known else most)
    response, failures = compiled(syntax.response), None
    trees = {name: compiled(atom) for name, atom in syntax.atoms.items()}

    def arguments(atom: Atom, node: Node, count: int, example: str) -> tuple[Node, ...]:
        if not isinstance(node, Call) or node.kwargs or len(node.args) != count:
            raise pointing(formula, atom.tokens, f"Write this as {example}.")
        return node.args

    if isinstance(response, Call) and response.function == "cbind":
        response, failures = arguments(syntax.response, response, 2, "cbind(successes, failures)")
    offsets = {
        name: arguments(syntax.atoms[name], trees[name], 1, "offset(x)")[0]
        for name in syntax.offsets
    }
    if offset is not None:
        offsets[offset] = Ref(offset)
    predictors = {name: CodedAtom(trees[name]) for term in syntax.terms for name in term}
    random = {n: CodedAtom(trees[n]) for bar in syntax.random for term in bar.terms for n in term}
    return Specification(
        syntax, response, failures, predictors, offsets, compiler.functions, random
    )


def _taught(name: str, node: Node, teacher: Teacher) -> CodedAtom:
    coded = _coded(name, node, teacher)
    return replace(coded, typed=node) if name in teacher.learners else coded


def _coded(name: str, node: Node, teacher: Teacher) -> CodedAtom:
    """Take the contrast out of C() and the reference out of relevel(): both need the levels."""
    if not (isinstance(node, Call) and node.function in _FACTOR_CALLS and node.args) or node.own:
        return CodedAtom(teacher.settle(name, node))
    with blaming(name):
        keywords = _FACTOR_CALLS[node.function]
        if len(node.args) > 1 + len(keywords):
            raise TypeError("it has too many arguments")
        given = {**dict(zip(keywords, node.args[1:], strict=False)), **node.kwargs}
        settled = {key: teacher.settle(name, each) for key, each in given.items()}
        constants = {k: v.value for k, v in settled.items() if isinstance(v, Constant)}
        if len(constants) < len(settled):
            raise TypeError("only its first argument may be a column")
        if "labels" in constants and "levels" not in constants:
            raise TypeError("labels= needs levels= beside it, to say which value gets which")
        if node.function == "relevel" and "ref" not in constants:
            raise TypeError("it needs the reference level, as ref=")
        inner = _coded(name, node.args[0], teacher)
        contrast = constants.pop("contrast", inner.contrast)
        if node.function.endswith("ordered") or (
            node.function == "factor" and constants.pop("ordered", False)
        ):
            contrast = patsy.Poly  # as in R
        if node.function == "relevel" and contrast is patsy.Poly:
            raise TypeError("an ordered factor has no reference level; use factor()")
        if "levels" in constants:
            inner = CodedAtom(teacher.with_labels(inner.expression))
        first = constants.pop("ref", inner.first_level)
        return CodedAtom(call("C", inner.expression, **constants), contrast, first)
