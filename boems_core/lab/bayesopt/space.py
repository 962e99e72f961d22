"""The parameters to choose, and their map to the unit cube in which every method works.

A point is a dict of the user's values. Its `x` (d,) has one number from 0 to 1 for each parameter; an integer
or a category owns a cell of that interval.
"""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_CATEGORY_LEVELS, MAX_INPUTS

Point = dict[str, Any]

_LARGEST_INTEGER = 1e12
_FORMS = 'Write (low, high), (low, high, "log"), (low, high, "int"), (low, high, "int", "log") or a list of choices.'


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included."""

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        if not (is_number(self.low) and is_number(self.high) and math.isfinite(self.high - self.low)):
            raise InputError("Both ends of a range must be finite numbers.")
        if self.low >= self.high:
            raise InputError(f"The low end ({self.low:g}) must be below the high end ({self.high:g}).")
        if self.log and self.low <= 0:
            raise InputError("A range on a log scale must start above 0.")
        if self.integer and any(end % 1 or abs(end) > _LARGEST_INTEGER for end in (self.low, self.high)):
            raise InputError(f"A range of integers needs whole ends, within ±{_LARGEST_INTEGER:g}.")

    @property
    def count(self) -> float:
        return self.high - self.low + 1 if self.integer else math.inf

    @cached_property
    def ends(self) -> tuple[float, float]:
        """What 0 and 1 stand for: logs on a log scale."""
        margin = 0.5 if self.integer else 0.0
        low, high = self.low - margin, self.high + margin
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def numbers_at(self, x: ArrayLike) -> Floats:
        start, end = self.ends
        along = start + np.asarray(x) * (end - start)
        values = np.clip(np.exp(along) if self.log else along, self.low, self.high)
        return np.rint(values) if self.integer else values

    def _places(self, values: ArrayLike) -> Floats:
        start, end = self.ends
        return ((np.log(values) if self.log else np.asarray(values)) - start) / (end - start)

    def snap(self, x: Floats) -> Floats:
        return self._places(self.numbers_at(x)) if self.integer else x

    def decode(self, x: float) -> float:
        return (int if self.integer else float)(self.numbers_at(x))

    def encode(self, value: Any) -> float:
        if not is_number(value) or not self.low <= value <= self.high or (self.integer and value % 1):
            kind = "a whole number" if self.integer else "a number"
            raise InputError(f"It must be {kind} from {self.low:g} to {self.high:g}, not {value!r}.")
        return float(self._places(float(value)))


@dataclass(frozen=True)
class Nominal:
    """Values that have no order."""

    options: tuple[Any, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.options) <= MAX_CATEGORY_LEVELS:
            raise InputError(f"There must be from 1 to {MAX_CATEGORY_LEVELS} choices.")
        if any(self.options.index(option) != place for place, option in enumerate(self.options)):
            raise InputError("A choice is listed twice.")

    @property
    def count(self) -> int:
        return len(self.options)

    def codes_at(self, x: ArrayLike) -> Floats:
        return np.minimum(np.floor(np.asarray(x) * self.count), self.count - 1)

    def snap(self, x: Floats) -> Floats:
        return (self.codes_at(x) + 0.5) / self.count

    def decode(self, x: float) -> Any:
        return self.options[int(self.codes_at(x))]

    def encode(self, value: Any) -> float:
        if value not in self.options:
            raise InputError(f"It must be one of {', '.join(map(repr, self.options))}, not {value!r}.")
        return (self.options.index(value) + 0.5) / self.count


Dimension = Range | Nominal


def _dimension(spec: Any) -> Dimension:
    if isinstance(spec, Range | Nominal):
        return spec
    if isinstance(spec, range) and spec.step == 1:
        return Range(spec.start, spec.stop - 1, integer=True)
    if isinstance(spec, set | frozenset):
        return Nominal(tuple(sorted(spec, key=repr)))
    if isinstance(spec, list):
        if len(spec) == 2 and all(map(is_number, spec)):
            low, high = spec
            raise InputError(f"Write ({low}, {high}) for a range, or {{{low}, {high}}} for just these two.")
        return Nominal(tuple(spec))
    if isinstance(spec, tuple) and len(spec) >= 2 and is_number(spec[0]):
        low, high, *flags = spec
        if all(flag in ("log", "int") for flag in flags):
            return Range(low, high, "log" in flags, "int" in flags)
    raise InputError(_FORMS)


@dataclass(frozen=True)
class Space:
    names: tuple[str, ...]
    parameters: tuple[Dimension, ...]

    @classmethod
    def of(cls, specs: Mapping[str, Any]) -> "Space":
        if not isinstance(specs, Mapping) or not 1 <= len(specs) <= MAX_INPUTS:
            raise InputError(f'A space is a dict of 1 to {MAX_INPUTS} parameters, such as {{"x": (0, 1)}}.')
        parameters = []
        for name, spec in specs.items():
            try:
                parameters.append(_dimension(spec))
            except InputError as error:
                raise InputError(f"Parameter '{name}': {error}") from None
        return cls(tuple(specs), tuple(parameters))

    def __len__(self) -> int:
        return len(self.names)

    def items(self) -> list[tuple[str, Dimension]]:
        return list(zip(self.names, self.parameters, strict=True))

    @cached_property
    def is_ordered(self) -> np.ndarray:
        return np.array([isinstance(parameter, Range) for parameter in self.parameters])

    @property
    def count(self) -> float:
        """How many different points there are."""
        return math.prod(float(parameter.count) for parameter in self.parameters)

    def snap(self, x: Floats) -> Floats:
        """(m, d) places, with each integer and category moved to the one place that stands for its value."""
        return np.column_stack([p.snap(column) for p, column in zip(self.parameters, x.T, strict=True)])

    def decode(self, x: Floats) -> Point:
        return {name: p.decode(place) for (name, p), place in zip(self.items(), x, strict=True)}

    def encode(self, point: Mapping[str, Any]) -> Floats:
        if not isinstance(point, Mapping) or set(point) != set(self.names):
            raise InputError(f"A point is a dict with just these keys: {', '.join(map(str, self.names))}.")
        places = []
        for name, parameter in self.items():
            try:
                places.append(parameter.encode(point[name]))
            except InputError as error:
                raise InputError(f"Parameter '{name}': {error}") from None
        return np.array(places)
