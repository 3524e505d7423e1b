"""A loss that an instructor types: parsed into a tree of listed operations, and computed on arrays.

The text is never run. It can reach numbers, `y`, `p` and the columns that it is given, and nothing else.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.wording import quote

MAX_LENGTH = 500
MAX_DEPTH = 30
MAX_EXPONENT = 10


class Operation(NamedTuple):
    """`python` and `r` write it in those languages, with `{}` for each argument."""

    compute: Callable[..., Any]
    python: str
    r: str


def _infix(compute: Callable[..., Any], sign: str, r_sign: str = "") -> Operation:
    return Operation(compute, f"({{}} {sign} {{}})", f"({{}} {r_sign or sign} {{}})")


def _truth(compute: Callable[..., Any], sign: str) -> Operation:
    """Gives 1 or 0, since NumPy adds and subtracts truth values otherwise than numbers."""
    return Operation(compute, f"(1.0 * ({{}} {sign} {{}}))", f"({{}} {sign} {{}})")


def _function(compute: np.ufunc, r_name: str = "") -> Operation:
    arguments = ", ".join(["{}"] * compute.nin)
    name = compute.__name__
    return Operation(compute, f"np.{name}({arguments})", f"{r_name or name}({arguments})")


_FUNCTIONS = {
    "abs": _function(np.absolute, "abs"),
    "sqrt": _function(np.sqrt),
    "exp": _function(np.exp),
    "log": _function(np.log),
    "log1p": _function(np.log1p),
    "sign": _function(np.sign),
    "floor": _function(np.floor),
    "ceil": _function(np.ceil, "ceiling"),
    "round": _function(np.rint, "round"),
    "min": _function(np.minimum, "pmin"),
    "max": _function(np.maximum, "pmax"),
    "where": Operation(np.where, "np.where({}, {}, {})", "ifelse({} + 0 * y, {}, {})"),
}
# As NumPy and R spell them.
_SYNONYMS = {"minimum": "min", "pmin": "min", "maximum": "max", "pmax": "max", "ifelse": "where"}
_OPERATIONS = _FUNCTIONS | {
    "Add": _infix(np.add, "+"),
    "Sub": _infix(np.subtract, "-"),
    "Mult": _infix(np.multiply, "*"),
    "Div": _infix(np.divide, "/"),
    "Pow": _infix(np.power, "**", "^"),
    "Lt": _truth(np.less, "<"),
    "LtE": _truth(np.less_equal, "<="),
    "Gt": _truth(np.greater, ">"),
    "GtE": _truth(np.greater_equal, ">="),
    "Eq": _truth(np.equal, "=="),
    "NotEq": _truth(np.not_equal, "!="),
    "And": Operation(np.logical_and, "(1.0 * np.logical_and({}, {}))", "({} & {})"),
    "Or": Operation(np.logical_or, "(1.0 * np.logical_or({}, {}))", "({} | {})"),
    "Not": Operation(np.logical_not, "(1.0 * np.logical_not({}))", "(!{})"),
    "USub": Operation(np.negative, "(-{})", "(-{})"),
    "UAdd": Operation(np.positive, "{}", "{}"),
}
_NEVER_NEGATIVE = {"abs", "sqrt", "exp", "Lt", "LtE", "Gt", "GtE", "Eq", "NotEq", "And", "Or", "Not"}

_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    rf"|(?P<function>{_NAME})(?=\s*\()|(?P<name>{_NAME})|`(?P<quoted>[^`]+)`"
    r"|(?P<sign>\*\*|[<>=!]=|[-+*/^<>&|!(),])|(?P<other>\S)"
)
# With the precedence that they have in R, which is that of Python's words.
_SIGNS = {"^": "**", "&": "and", "|": "or", "!": "not", "and": "and", "or": "or", "not": "not"}


@dataclass(frozen=True)
class Node:
    """An operation on `arguments`, or else a leaf: a number, `y`, `p` or a column."""

    kind: str
    arguments: tuple["Node", ...] = ()
    number: float = 0.0
    column: str = ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    def uses(self, *kinds: str) -> bool:
        return any(node.kind in kinds for node in self.walk())

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(node.column for node in self.walk() if node.kind == "column"))

    def evaluate(self, y: Floats | float, p: Floats | float, columns: Mapping[str, Floats]) -> Floats:
        """NaN wherever a step on the way is undefined or infinite, so that no later step can hide it."""
        if not self.arguments:
            leaf = columns[self.column] if self.column else {"y": y, "p": p}.get(self.kind, self.number)
            return np.asarray(leaf, np.float64)
        values = [argument.evaluate(y, p, columns) for argument in self.arguments]
        with np.errstate(all="ignore"):
            result = _OPERATIONS[self.kind].compute(*values)
        is_defined = np.isfinite(result)
        for value in values[:1] if self.kind == "where" else values:  # the branch not taken is no step
            is_defined = is_defined & np.isfinite(value)
        return np.asarray(result if is_defined.all() else np.where(is_defined, result, np.nan), np.float64)

    def is_undefined(self, y: Floats | float, p: Floats) -> Bools:
        """Where it is undefined whatever the columns hold."""
        if not self.uses("column"):
            return np.broadcast_to(np.isnan(self.evaluate(y, p, {})), p.shape)
        steps = self.arguments[:1] if self.kind == "where" else self.arguments
        return reduce(np.logical_or, (step.is_undefined(y, p) for step in steps), np.zeros(p.shape, bool))

    @property
    def is_never_negative(self) -> bool:
        """As far as its form shows."""
        signs = [argument.is_never_negative for argument in self.arguments]
        if self.kind == "Pow":
            return signs[0] or (self.arguments[1].kind == "number" and self.arguments[1].number % 2 == 0)
        if self.kind in ("Add", "Mult", "Div", "min", "where"):
            return all(signs[-2:])
        if self.kind == "max":
            return any(signs)
        return self.kind in _NEVER_NEGATIVE or (self.kind == "number" and self.number >= 0)

    def code(self, language: str, variables: Mapping[str, str]) -> str:
        """In `python` or `r`, with these variables for the columns."""
        if self.kind == "number":
            return repr(self.number) if self.number >= 0 else f"({self.number!r})"
        if not self.arguments:
            return variables[self.column] if self.column else self.kind
        pattern: str = getattr(_OPERATIONS[self.kind], language)
        return pattern.format(*(argument.code(language, variables) for argument in self.arguments))


@lru_cache(maxsize=64)
def parse_formula(text: str) -> Node:
    """Raises Refusal for anything but the listed syntax."""
    if len(text) > MAX_LENGTH:
        raise _refusal(_("It is longer than {most} characters.", most=MAX_LENGTH))
    leaves: list[Node] = []
    source = " ".join(_as_python(token, leaves) for token in _TOKEN.finditer(text))
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise _refusal(_("Check its brackets and commas, and write each product with *.")) from None
    formula = _node(tree.body, leaves, 0)
    if not formula.uses("p"):
        raise _refusal(_("It doesn't use the prediction p, so every file would get the same score."))
    return formula


def with_columns_renamed(text: str, names: Mapping[str, str]) -> str:
    """The formula as it was typed, but for the names of these columns."""

    def renamed(token: re.Match[str]) -> str:
        if (name := names.get(_column(token))) is None:
            return token[0]
        is_plain = re.fullmatch(_NAME, name) and name not in ("y", "p", *_SIGNS)
        return name if is_plain else f"`{name}`"

    return _TOKEN.sub(renamed, text)


def _column(token: re.Match[str]) -> str:
    return token["quoted"] or ("" if token["name"] in (None, "y", "p", *_SIGNS) else token["name"])


def _as_python(token: re.Match[str], leaves: list[Node]) -> str:
    """Only listed signs and functions reach Python's parser. Each leaf goes as its place in `leaves`."""
    if token["sign"] or token[0] in _SIGNS:
        return _SIGNS.get(token[0], token[0])
    if token["other"]:
        raise _refusal(_("It can't use the sign {sign}.", sign=quote(token[0])))
    if name := token["function"]:
        if (name := _SYNONYMS.get(name, name)) not in _FUNCTIONS:
            known = ", ".join(_FUNCTIONS)
            raise _refusal(
                _("There is no function {name}. There are {known}.", name=quote(name), known=known)
            )
        return name
    if token["number"]:
        leaves.append(_number(float(token[0])))
    else:
        leaves.append(Node("column", column=name) if (name := _column(token)) else Node(token[0]))
    return str(len(leaves) - 1)


def _node(tree: ast.expr, leaves: list[Node], depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise _refusal(_("It is more than {most} steps deep.", most=MAX_DEPTH))

    def below(*trees: ast.expr) -> list[Node]:
        return [_node(each, leaves, depth + 1) for each in trees]

    def chained(kind: str, nodes: list[Node]) -> Node:
        if depth + len(nodes) > MAX_DEPTH:
            raise _refusal(_("It is more than {most} steps deep.", most=MAX_DEPTH))
        return reduce(lambda left, right: _applied(kind, left, right), nodes)

    match tree:
        case ast.Constant(int(place)):
            return leaves[place]
        case ast.UnaryOp(op, operand):
            return _applied(type(op).__name__, *below(operand))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return _applied(type(op).__name__, *below(left, right))
        case ast.Compare():
            raise _refusal(_("Write a < b < c as a < b & b < c."))
        case ast.BoolOp(op, values):
            return chained(type(op).__name__, below(*values))
        case ast.Call(ast.Name(name), arguments, []):
            count = _FUNCTIONS[name].python.count("{}")
            if name in ("min", "max") and len(arguments) >= count:
                return chained(name, below(*arguments))
            if len(arguments) != count:
                raise _refusal(
                    _("The number of arguments to {name} must be {count}.", name=name, count=count)
                )
            return _applied(name, *below(*arguments))
    raise _refusal(_("Check its brackets and commas, and write each product with *."))


def _applied(kind: str, *arguments: Node) -> Node:
    node = Node(kind, arguments)
    if all(argument.kind == "number" for argument in arguments):
        return _number(float(node.evaluate(0, 0, {})))
    if kind == "Pow" and abs(arguments[1].number) > MAX_EXPONENT:
        raise _refusal(_("A power may be at most {most}.", most=MAX_EXPONENT))
    return node


def _number(value: float) -> Node:
    if not np.isfinite(value):
        raise _refusal(_("A number in it is undefined or too large."))
    return Node("number", number=value)


def _refusal(cause: str) -> Refusal:
    return Refusal(Fault("bad_formula", _("The formula can't be used. {cause}", cause=cause)))
