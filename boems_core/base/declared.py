"""Settings declared once, as fields of a dataclass. Flags, controls, checks and run files derive from that."""

import dataclasses
import difflib
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from boems_core.base.errors import InputError


@dataclass(frozen=True)
class Declaration:
    default: Any
    kind: type
    """Of one value, as a user gives it: bool, int, float or str."""
    help: str
    """One line, for the command line and for a page's tooltip alike."""
    label: str = ""
    """On a page. A setting without one is internal, and gets neither a flag nor a control."""
    metavar: str | None = None
    flags: str = ""
    """The command line's spelling, if it is not the field's name."""
    limits: tuple[float, float] | None = None
    choices: Collection[str] | None = None
    repeatable: bool = False
    """Whether its value is a tuple of such values."""
    convert: Callable[[Any], Any] | None = None
    """Checks a value and gives its one form, in place of `limits` and `choices`. Raises InputError."""


def setting(default: Any, kind: type, help: str, **details: Any) -> Any:
    """A dataclass field. `details` are the other fields of Declaration."""
    return dataclasses.field(default=default, metadata={"declared": Declaration(default, kind, help, **details)})


def declarations(settings: Any) -> dict[str, Declaration]:
    """By name, for a dataclass or an instance of one."""
    return {one.name: one.metadata["declared"] for one in dataclasses.fields(settings) if one.metadata}


def check_declared(settings: Any) -> None:
    """For `__post_init__`: refuses what a declaration does not allow, and brings the rest to one form."""
    for name, declared in declarations(settings).items():
        value = getattr(settings, name)
        if value is not None or declared.default is not None:
            object.__setattr__(settings, name, _checked(name, declared, value))


def check_keywords(given: Iterable[str], known: Collection[str], what: str = "setting") -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            cure = f"Did you mean '{close[0]}'?" if close else f"Choose from {', '.join(known)}."
            raise InputError(f"There is no {what} '{name}'. {cure}")


def one_of(what: str, value: object, options: Collection[str]) -> str:
    """The option that the value spells, in any letter case."""
    by_lower = {option.lower(): option for option in options}
    if (name := str(value).strip().lower()) not in by_lower:
        raise InputError(f"There is no {what} '{value}'. Choose from {', '.join(options)}.")
    return by_lower[name]


def _checked(name: str, declared: Declaration, value: Any) -> Any:
    if declared.convert:
        return declared.convert(value)
    if declared.repeatable:
        return tuple(_one_value(name, declared, one) for one in ([value] if isinstance(value, str) else value))
    return _one_value(name, declared, value)


def _one_value(name: str, declared: Declaration, value: Any) -> Any:
    spoken = name.replace("_", " ")
    if declared.choices is not None:
        return one_of(spoken, value, declared.choices)
    if declared.kind is bool and value not in (True, False):
        raise InputError(f"The setting '{spoken}' must be True or False, not {value}.")
    if declared.limits is not None:
        low, high = declared.limits
        if declared.kind is int and not (isinstance(value, Integral) and low <= int(value) <= high):
            raise InputError(f"The setting '{spoken}' must be a whole number from {low} to {high:,}, not {value}.")
        if not (isinstance(value, Real) and math.isfinite(value) and low <= declared.kind(value) <= high):
            raise InputError(f"The setting '{spoken}' must be a number from {low:g} to {high:,.8g}, not {value}.")
    return declared.kind(value)
