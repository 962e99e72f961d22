"""A typed formula such as `-sin 3x - x^2 + 0.7x`, read into array operations. The text is never run."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError

VARIABLES = ("x", "y")
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "exp": np.exp,
    "log": np.log,
    "ln": np.log,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
    "sign": np.sign,
    "min": np.minimum,
    "max": np.maximum,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_LONGEST = 300
_DEEPEST = 30
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "π": "pi", "√": "sqrt", "²": "^2 ", "³": "^3 "}
)
_NAMES = sorted([*FUNCTIONS, *_CONSTANTS, *VARIABLES], key=len, reverse=True)
_TOKEN = re.compile(rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|{'|'.join(_NAMES)}|[-+*/^(),]")
_HEADING = re.compile(r"^\s*(?:f\s*\([xy, ]*\)|[yz])\s*=")


# From the loosest to the tightest. A term's binding decides where its text needs brackets.
_SUM, _POWER, _SIGNED, _PRODUCT, _ATOM = range(5)
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}


class Expression(NamedTuple):
    value: Callable[[Mapping[str, Any]], Any]
    text: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


@dataclass(frozen=True)
class Formula:
    variables: tuple[str, ...]
    """("x",), or ("x", "y") if it mentions y."""
    term: Expression

    @property
    def text(self) -> str:
        """As it was read: with every product's sign, and brackets wherever a reader could be in doubt."""
        return self.term.text

    def __call__(self, point: Mapping[str, Any]) -> Floats:
        """At numbers or at arrays of them. NaN where it is not defined or not finite."""
        values = {name: np.asarray(point[name], dtype=float) for name in self.variables}
        with np.errstate(all="ignore"):
            result = self.term.value(values) + np.zeros_like(values["x"])
        return np.where(np.isfinite(result), result, np.nan)


def parse_formula(text: str) -> Formula:
    if len(text) > _LONGEST:
        raise InputError(f"A formula may have at most {_LONGEST} characters.")
    plain = _HEADING.sub("", text.lower()).translate(_TYPOGRAPHY).replace("**", "^")
    for word in re.findall(r"[^\W\d]+|[^\w\s.]|\.(?!\d)(?<!\d\.)", plain):
        if _TOKEN.sub("", word):
            raise InputError(
                f"The formula has '{word}', which is not known. Use x and y, numbers, + - * / ^, "
                f"pi, e and {', '.join(FUNCTIONS)}."
            )
    if rest := _TOKEN.sub("", plain).strip():
        raise InputError(f"The formula has a stray '{rest[0]}'.")
    tokens = _TOKEN.findall(plain)
    if not set(tokens) & set(VARIABLES):
        raise InputError("The formula needs an x. Write one such as sin(3x) - x^2.")
    parser = _FormulaParser(tokens)
    term = parser.sum()
    if parser.next:
        parser.fail("an operator")
    return Formula(VARIABLES if "y" in tokens else VARIABLES[:1], term)


def _applied(operation: Callable[..., Any], text: str, binding: int, *terms: Expression) -> Expression:
    return Expression(lambda point: operation(*[term.value(point) for term in terms]), text, binding)


def _joined(left: Expression, symbol: str, right: Expression) -> Expression:
    if symbol == "^":
        text, binding = f"{left.within(_ATOM)}^{right.within(_ATOM)}", _POWER
    elif symbol in "*/":
        text, binding = f"{left.within(_SIGNED)} {symbol} {right.within(_ATOM)}", _PRODUCT
    else:
        text, binding = f"{left.text} {symbol} {right.within(_POWER)}", _SUM
    return _applied(_OPERATORS[symbol], text, binding, left, right)


def _called(name: str, *arguments: Expression) -> Expression:
    return _applied(FUNCTIONS[name], f"{name}({', '.join(term.text for term in arguments)})", _ATOM, *arguments)


class _FormulaParser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens, self.place, self.depth = [*tokens, ""], 0, 0

    @property
    def next(self) -> str:
        return self.tokens[self.place]

    def takes(self, *symbols: str) -> str:
        if self.next not in symbols:
            return ""
        self.place += 1
        return self.tokens[self.place - 1]

    def fail(self, wanted: str) -> NoReturn:
        where = f"before '{self.next}'" if self.next else "at its end"
        raise InputError(f"The formula needs {wanted} {where}.")

    def sum(self) -> Expression:
        term = self.product()
        while sign := self.takes("+", "-"):
            term = _joined(term, sign, self.product())
        return term

    def product(self) -> Expression:
        term, divided = self.signed(), False
        while (symbol := self.takes("*", "/")) or self.next in ("(", *_NAMES):
            if divided and not symbol:
                raise InputError("A formula such as 1/2x can be read two ways. Write (1/2)x or 1/(2x).")
            divided = symbol == "/"
            term = _joined(term, symbol or "*", self.signed())
        return term

    def signed(self) -> Expression:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise InputError(f"A formula may be nested at most {_DEEPEST} deep.")
        if sign := self.takes("+", "-"):
            term = self.signed()
            if sign == "-":
                term = _applied(np.negative, f"-{term.within(_ATOM)}", _SIGNED, term)
        else:
            term = self.atom()
            if self.takes("^"):
                term = _joined(term, "^", self.signed())
        self.depth -= 1
        return term

    def atom(self) -> Expression:
        if name := self.takes(*VARIABLES):
            return Expression(itemgetter(name), name)
        if name := self.takes(*FUNCTIONS):
            return self.call(name)
        if self.takes("("):
            return self.closed(self.sum())
        if self.next not in _CONSTANTS and not self.next.lstrip(".")[:1].isdigit():
            self.fail("a number, a name or a bracket")
        token = self.takes(self.next)
        number = _CONSTANTS.get(token) or float(token)
        return Expression(lambda _: number, token)

    def closed(self, term: Expression) -> Expression:
        if not self.takes(")"):
            self.fail("a ')'")
        return term

    def call(self, name: str) -> Expression:
        takes_two = name in ("min", "max")
        if not self.takes("("):
            if takes_two:
                self.fail("a '('")
            # As on paper, "sin 3x cos x" is sin(3x)·cos(x).
            factors = [self.signed()]
            while self.next in (*VARIABLES, *_CONSTANTS):
                factors.append(self.signed())
            return _called(name, reduce(lambda a, b: _joined(a, "*", b), factors))
        arguments = [self.sum()]
        if takes_two:
            if not self.takes(","):
                self.fail("a comma")
            arguments.append(self.sum())
        return self.closed(_called(name, *arguments))
