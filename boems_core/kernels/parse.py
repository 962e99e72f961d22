"""Kernel text to a tree: `LIN*PER(period==1y) + CP_1(SE, MAT12, location=1899)`."""

import difflib
import math
import re
from collections.abc import Sequence
from typing import NoReturn

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BASE_KERNELS, MAX_INPUTS, MAX_KERNEL_DEPTH
from boems_core.data.columns import Column
from boems_core.data.month_grid import MonthGrid
from boems_core.data.ranges import typed_period
from boems_core.kernels.definitions import (
    BASE_KERNELS,
    CALENDAR_TERMS,
    CHANGEPOINT,
    Parameter,
    definition_of,
    first_that,
)
from boems_core.kernels.expand import check_limits
from boems_core.kernels.tree import ChangePoint, Kernel, Parametrized, add, base, calendar_terms, leaves, multiply

_NAME = re.compile(r"([A-Za-z][A-Za-z0-9]*)(?:_(\d{1,9}))?", re.ASCII)
_ASSIGNMENT = re.compile(r"([A-Za-z_]+)\s*(==?)\s*([^,()]*)")
_SPACE = re.compile(r"\s*")
_CONTEXT = 30


class KernelSyntaxError(InputError):
    """Its last two lines show the text and a caret under `position`."""

    def __init__(self, problem: str, text: str = "", position: int = 0) -> None:
        start = max(0, position - _CONTEXT)
        excerpt = re.sub(r"\s", " ", text[start : position + _CONTEXT])
        pointer = f"\n  {excerpt}\n  {' ' * (position - start)}^"
        super().__init__(problem + pointer if text else problem)
        self.position = position


def parse_kernel(text: str, inputs: Sequence[Column] | None = None, is_table: bool = False) -> Kernel:
    """With the data's `inputs`, values may carry units or be dates, and each `_N` is checked.

    If the data `is_table`, a category's levels have positions, along which a function may drift.
    """
    return _parsed(_Parser(text, inputs, is_table=is_table))


def parse_structure(text: str) -> Kernel:
    """For text whose data is not known yet. Lengths and positions that have a unit or are dates are passed over."""
    return _parsed(_Parser(text, None, passes_units=True))


def _parsed(parser: "_Parser") -> Kernel:
    if parser.at_end():
        raise KernelSyntaxError("The kernel is empty. Write one such as LIN*PER + SE.")
    tree = parser.sum(depth=1)
    if not parser.at_end():
        parser.fail("This ')' closes nothing." if parser.sees(")") else "Expected + or * here.")
    check_limits(tree)
    placed = [leaf.name for leaf in leaves(tree) if leaf.definition.is_calendar]
    if len(placed) > len({term.name for term in calendar_terms(tree)}):
        raise KernelSyntaxError(f"{placed[-1]} can only be added to a kernel, and only once, as in SE + {placed[-1]}.")
    return tree


class _Parser:
    def __init__(
        self, text: str, inputs: Sequence[Column] | None, passes_units: bool = False, is_table: bool = False
    ) -> None:
        self.text, self.inputs, self.passes_units, self.is_table = text, inputs, passes_units, is_table
        self.position = self.leaf_count = 0
        self.advance(0)

    def advance(self, position: int) -> None:
        self.position = _SPACE.match(self.text, position).end()  # type: ignore[union-attr]

    def at_end(self) -> bool:
        return self.position == len(self.text)

    def sees(self, symbols: str) -> bool:
        return not self.at_end() and self.text[self.position] in symbols

    def takes(self, symbols: str) -> bool:
        if found := self.sees(symbols):
            self.advance(self.position + 1)
        return found

    def expect(self, symbol: str, purpose: str) -> None:
        if not self.takes(symbol):
            self.fail(f"Expected '{symbol}' {purpose}.")

    def fail(self, problem: str, position: int | None = None) -> NoReturn:
        position = self.position if position is None else position
        raise KernelSyntaxError(f"Kernel, character {position + 1}: {problem}", self.text, position)

    def sum(self, depth: int) -> Kernel:
        if depth > MAX_KERNEL_DEPTH:
            self.fail(f"A kernel may have at most {MAX_KERNEL_DEPTH} levels.")
        parts = [self.product(depth)]
        while self.takes("+"):
            parts.append(self.product(depth))
        return add(parts)

    def product(self, depth: int) -> Kernel:
        parts = [self.factor(depth)]
        while self.takes("*×·"):
            parts.append(self.factor(depth))
        return multiply(parts)

    def factor(self, depth: int) -> Kernel:
        if self.takes("("):
            inner = self.sum(depth + 1)
            self.expect(")", "to close the bracket")
            return inner
        match = _NAME.match(self.text, self.position)
        if not match:
            self.fail("Expected a kernel such as SE here.")
        name = match[1].upper()
        if name != CHANGEPOINT and name not in BASE_KERNELS and name not in CALENDAR_TERMS:
            self.fail(_unknown("kernel", match[1][:_CONTEXT], [*BASE_KERNELS, CHANGEPOINT]))
        dim = self.input_of(name, match[2])
        if name == CHANGEPOINT:
            self.advance(match.end())
            return self.changepoint(dim, depth)
        self.leaf_count += 1
        if self.leaf_count > MAX_BASE_KERNELS:
            self.fail(f"A kernel may have at most {MAX_BASE_KERNELS} base kernels.")
        self.advance(match.end())
        node: Parametrized = base(name, dim)
        if not self.takes("(") or self.takes(")"):
            return node
        return self.rest_of_values(self.value(node))

    def changepoint(self, dim: int, depth: int) -> Kernel:
        self.expect("(", "and two kernels, as in CP(SE, LIN)")
        before = self.sum(depth + 1)
        self.expect(",", "and the kernel that holds after the change")
        return self.rest_of_values(ChangePoint((before, self.sum(depth + 1)), dim))

    def input_of(self, name: str, number: str | None) -> int:
        takes = "number" if name == CHANGEPOINT else definition_of(name).takes
        count = MAX_INPUTS if self.inputs is None else len(self.inputs)
        if number is not None and not 1 <= int(number) <= count:
            self.fail(f"There is no input {number}: inputs are counted from 1 to {count}.")
        dim = int(number or 1) - 1
        if self.inputs is None or takes in ("nothing", "calendar"):
            return dim
        if number is None and count > 1:
            self.fail(f"The data has {count} inputs, so say which one: {name}_1 to {name}_{count}.")
        column = self.inputs[dim]
        is_placed = self.is_table and name != CHANGEPOINT and definition_of(name).is_drift
        if column.kind == "category" and takes != "category" and not is_placed:
            suitable = first_that(lambda kernel: kernel.is_category)
            self.fail(f"Input {dim + 1} ('{column.name}') is a category, so use {suitable}_{dim + 1}.")
        return dim

    def rest_of_values(self, node: Parametrized) -> Parametrized:
        while self.takes(","):
            node = self.value(node)
        self.expect(")", f"to close {node.name}(")
        return node

    def value(self, node: Parametrized) -> Parametrized:
        parameters = {parameter.name: parameter for parameter in node.parameters}
        match = _ASSIGNMENT.match(self.text, self.position)
        if not match:
            self.fail(f"Expected a value such as {node.parameters[-1].name}=1 here.")
        name = match[1].lower()
        if name not in parameters:
            self.fail(_unknown(f"parameter of {node.name}", match[1][:_CONTEXT], list(parameters)))
        if node.get(name) is not None:
            self.fail(f"The {name} is given twice.")
        if self.passes_units and parameters[name].role in ("length", "position") and _has_unit(match[3]):
            self.advance(match.end())
            return node
        column = None if self.inputs is None or node.dim is None else self.inputs[node.dim]
        try:
            number = _read_number(match[3].strip(), parameters[name], column)
        except InputError as error:
            self.fail(str(error), match.start(3))
        self.advance(match.end())
        return node.with_values({name: number}, hold=match[2] == "==")


def _has_unit(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return any(character.isdigit() for character in text)
    return False


def _read_number(text: str, parameter: Parameter, column: Column | None) -> float:
    if column and text and parameter.role == "length":
        number = column.parse_length(text)
    elif column and text and parameter.role == "position" and column.kind == "time":
        start, stop = period = typed_period(text)
        if column.grid and (stop - start).astype("timedelta64[D]").astype(int) in range(28, 32):
            return float(MonthGrid().to_years(period)[0])  # a month means its own row, even among month ends
        number = float(column.encode_times(period)[0])
    else:
        try:
            number = float(text)
        except ValueError:
            raise InputError(f"The {parameter.name} must be a number.") from None
    if not math.isfinite(number) or (number <= 0 and parameter.role != "position"):
        kind = "finite" if parameter.role == "position" else "positive"
        raise InputError(f"The {parameter.name} must be a {kind} number.")
    return number


def _unknown(kind: str, name: str, known: list[str]) -> str:
    by_lower = {option.lower(): option for option in known}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[close[0]]}?" if close else ""
    return f"'{name}' is not a {kind}.{hint} Choose from {', '.join(known)}."
