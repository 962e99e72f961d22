"""The controls that overrule each guess about a file, and the questions that only the user can answer."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, get_args

import streamlit as st

from boems_core.errors import InputError
from boems_core.reading.files.formats import open_table
from boems_core.reading.files.source import Upload
from boems_core.reading.layout.table import Table
from boems_core.reading.options import Aggregate, AmbiguousError, Every, ReadOptions
from boems_core.reading.samples import SAMPLE_PREFIX, Sample
from boems_core.reading.selection import Reading, column_names, read_table
from boems_core.ui.data_state import DataChoice
from boems_core.ui.state import Choice, OneOf, Several, Text, session_cached
from boems_core.ui.text import literal

T = TypeVar("T")

_ANSWERS: dict[str, dict[Any, str]] = {
    "dayfirst": {True: "Day first", False: "Month first"},
    "decimal": {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"},
}
_LIMIT = "A date such as 2024-01-31, a month, a year or a number. It is included."
_CHOICES: dict[str, Choice[Any]] = {
    choice.name: choice
    for choice in (
        Several("x", (), "Inputs", "The time, or the columns that explain the target.", free=True),
        Text("y", None, "Target", "The column of numbers to model."),
        Text("sheet", None, "Sheet", "The sheet of the workbook to read."),
        Several("where", (), "Keep rows with", "Pick or type COLUMN=VALUE.", free=True),
        Text("since", None, "From", _LIMIT),
        Text("until", None, "To", _LIMIT),
        OneOf("every", None, "One row each", "Combine transactions or readings by period.", options=get_args(Every)),
        OneOf("aggregate", None, "Combine by", "Sum amounts, average levels.", options=get_args(Aggregate)),
        Several("missing", (), "Missing codes", "Values that mean 'missing', such as -999.", free=True),
        OneOf("dayfirst", None, "Order of dates", "Whether 01/02/2024 is in February.", options=(True, False)),
        OneOf("decimal", None, "Decimal mark", "How to read 1,234.", options=("point", "comma")),
        OneOf("wide", None, "Periods run across the columns", "Dates name the columns.", options=(True, False)),
    )
}
_FLAG = re.compile(
    rf"""--({"|".join(_CHOICES)}|monthfirst)\b(?: or --monthfirst| point or --decimal comma|=\S*\d| ".*")?"""
)
_FOR_OPENING = ("sheet",)


def in_page_words(message: object) -> str:
    """A note or an error as Markdown, naming the page's controls where it names the command line's options."""
    return literal(_FLAG.sub(lambda flag: f"“{_CHOICES.get(flag[1], _CHOICES['dayfirst']).label}”", str(message)))


def read_with_controls(origin: Sample | Upload, place: str = "") -> DataChoice | None:
    """Draws what is wrong with it, and its controls. Files that are drawn side by side each need a `place`."""
    sample = origin if isinstance(origin, Sample) else None
    source = origin if isinstance(origin, Upload) else SAMPLE_PREFIX + origin.name
    name = origin.filename if isinstance(origin, Upload) else origin.name
    opening = {one: replace(_CHOICES[one], scope=_digest(place, name), private=not sample) for one in _FOR_OPENING}
    how = {one: choice.value for one, choice in opening.items()}
    table = _cached(("table", source, *how.values()), lambda: open_table(source, **how))
    if isinstance(table, InputError):
        st.error(in_page_words(table))
        if any(how.values()):
            st.button("Go back to the guesses", key=f"reopen_{place}", on_click=_forget, args=[*opening.values()])
        return None
    # A newer export with the same columns is read with the same options.
    scope = _digest(place, name if sample else table.columns)
    choices = {one: replace(choice, scope=scope, private=not sample) for one, choice in _CHOICES.items()} | opening
    controls = _Controls(table, choices)
    controls.draw(is_sample=sample is not None)
    return DataChoice(source, controls.options, controls.reading, table, sample) if controls.reading else None


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def _cached(key: tuple[Any, ...], compute: Callable[[], T]) -> T | InputError:
    def attempt() -> T | InputError:
        try:
            with st.spinner("Reading the data"):
                return compute()
        except InputError as error:
            return error

    with st.container(gap=None):
        return session_cached(key, attempt)


def _forget(*choices: Choice[Any]) -> None:
    for choice in choices:
        choice.forget()


@dataclass(frozen=True)
class _Controls:
    table: Table
    choices: dict[str, Any]

    @cached_property
    def options(self) -> ReadOptions:
        options = ReadOptions(**{name: choice.value for name, choice in self.choices.items()})
        return options if options.every else replace(options, aggregate=None)

    @cached_property
    def outcome(self) -> Reading | InputError:
        return _cached((self.table, self.options), lambda: read_table(self.table, self.options))

    @property
    def reading(self) -> Reading | None:
        return self.outcome if isinstance(self.outcome, Reading) else None

    def draw(self, is_sample: bool) -> None:
        outcome = self.outcome
        # One place for whatever comes and goes, so that the controls below it stay open.
        with st.container():
            if isinstance(outcome, InputError):
                (st.warning if isinstance(outcome, AmbiguousError) else st.error)(in_page_words(outcome))
            self._questions()
            if not is_sample:
                self._columns()
        is_stuck = isinstance(outcome, InputError) and not isinstance(outcome, AmbiguousError)
        with st.expander("Columns and rows" if is_sample else "Rows and spellings", is_stuck):
            if is_sample:
                self._columns()
            self._others()
            if self.options != ReadOptions():
                self._offer(
                    "Go back to the guesses", "Undo every choice about this file.", _forget, *self.choices.values()
                )

    def _questions(self) -> None:
        """What the file leaves open, each with its answers one click away."""
        if isinstance(self.outcome, AmbiguousError):
            for answer, label in _ANSWERS[self.outcome.option].items():
                self._offer(label, "Read the whole column this way.", self.choices[self.outcome.option].set, answer)
        for code in self.reading.likely_missing if self.reading else ():
            tip = "It looks like a code for a missing value, and counts as a number until you say so."
            self._offer(f"Treat {code} as missing", tip, self.choices["missing"].set, (*self.options.missing, code))

    def _offer(self, label: str, tip: str, action: Callable[..., None], *arguments: Any) -> None:
        key = f"{self.choices['x'].widget_key}_{label}"
        st.button(label, key=key, help=tip, on_click=action, args=arguments, width="stretch")

    def _columns(self) -> None:
        x, y, reading = self.choices["x"], self.choices["y"], self.reading
        if len(self.table.sheets) > 1:
            self._as(OneOf, "sheet", self.table.sheet, options=self.table.sheets).draw()
        names = column_names(self.table, self.options)
        inputs = self._as(Several, "x", tuple(reading.x if reading else ()), options=names)
        target = self._as(OneOf, "y", reading.y if reading and reading.y in names else None, options=names)

        def keep_target() -> None:
            y.set(None if target.value in x.value else target.value)

        def free_target() -> None:
            x.set(tuple(name for name in x.value if name != y.value))
            if not x.value:
                x.forget()

        inputs.draw(on_change=keep_target, placeholder="Guess")
        target.draw(on_change=free_target, placeholder="Guess")

    def _as(self, kind: Callable[..., Choice[Any]], name: str, guess: Any, **details: Any) -> Choice[Any]:
        """The same choice as another kind of control, which shows the guess until it is overruled."""
        choice = self.choices[name]
        return kind(name, guess, choice.label, choice.help, scope=choice.scope, private=choice.private, **details)

    def _others(self) -> None:
        conditions = [f"{name}={value}" for name, values in self.table.labels.items() for value in values]
        offered = {"where": conditions, "missing": self.reading.likely_missing if self.reading else ()}
        for name, choice in self.choices.items():
            if name in offered:
                replace(choice, options=offered[name]).draw(placeholder="None")
            elif name in _ANSWERS:
                replace(choice, titles=_ANSWERS[name].get).draw(placeholder="Guess")
            elif name == "wide":
                replace(choice, titles=lambda yes: "Yes" if yes else "No").draw(
                    placeholder="Guess", on_change=lambda: _forget(self.choices["x"], self.choices["y"])
                )
            elif name not in ("x", "y", "sheet"):
                choice.draw(disabled=name == "aggregate" and not self.options.every)
