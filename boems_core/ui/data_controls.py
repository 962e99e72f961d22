"""A page's data, with the controls that overrule each guess about it and the questions that it leaves open."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.reading.files.source import SAMPLE_PREFIX, Upload
from boems_core.reading.layout.table import Table
from boems_core.reading.loading import open_table
from boems_core.reading.options import ANSWERS, ENCODINGS, KEEP_CODES, NO_ERRORS, AmbiguousError, ReadOptions
from boems_core.reading.samples import Sample
from boems_core.reading.selection import Reading, column_names, read_table
from boems_core.runs.log import RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.ui.state import Choice, OneOf, Several, declared, session_cached
from boems_core.ui.text import in_page_words

T = TypeVar("T")

_CHOICES = {
    name: declared(name, one) for name, one in declarations(ReadOptions).items() if one.label and name != "overlap"
}
_FOR_OPENING = ("sheet", "encoding")
_COLUMNS = ("sheet", "x", "y")


@dataclass(frozen=True, eq=False)
class DataChoice:
    source: str | Upload
    options: ReadOptions
    reading: Reading
    table: Table
    sample: Sample | None
    where: Several
    """The choice behind `options.where`."""
    pool: Choice[bool | None]
    groups: Callable[[], GroupsLog] | None = None
    """Reads all the groups, which is slow, if `reading` is of the one that stands for them."""

    @property
    def datasets(self) -> tuple[Dataset, ...]:
        return self.groups().datasets if self.groups else (self.dataset,)

    def differs_from(self, log: RunLog) -> bool:
        """Whether its rows are other than those of the run."""
        return [one.fingerprint for one in self.datasets] != [one.fingerprint for one in log.datasets]

    @property
    def dataset(self) -> Dataset:
        return self.reading.dataset

    def keep_only(self, column: str, value: str) -> None:
        self.where.set((*self.options.where, f"{column}={value}"))

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The columns that the rows could be grouped by, likeliest first."""
        used = (*self.reading.x, self.reading.y)
        labels = (name for name in self.table.labels if name not in used)
        return tuple(dict.fromkeys((*self.reading.series_labels, *labels)))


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
        _pick_encoding(opening["encoding"])
        return None
    # A newer export with the same columns is read with the same options.
    scope = _digest(place, name if sample else table.columns)
    choices = {one: replace(choice, scope=scope, private=not sample) for one, choice in _CHOICES.items()} | opening
    controls = _Controls(table, choices)
    controls.draw(is_sample=sample is not None)
    if controls.reading is None or controls.question:
        return None
    return DataChoice(
        source, controls.options, controls.reading, table, sample, controls.choices["where"], controls.choices["pool"]
    )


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


def _as(kind: Callable[..., Choice[Any]], choice: Choice[Any], guess: Any, **details: Any) -> Choice[Any]:
    """The same choice as another kind of control, which shows the guess until it is overruled."""
    return kind(choice.name, guess, choice.label, choice.help, scope=choice.scope, private=choice.private, **details)


def _pick_encoding(choice: Choice[Any]) -> None:
    encodings = _as(OneOf, choice, None, options=list(ENCODINGS), titles=lambda name: f"{ENCODINGS[name]} ({name})")
    encodings.draw(placeholder="Guess")


def _forget(*choices: Choice[Any]) -> None:
    for choice in choices:
        choice.forget()


@dataclass(frozen=True)
class _Controls:
    table: Table
    choices: dict[str, Any]

    @cached_property
    def _chosen(self) -> ReadOptions | InputError:
        """An error is kept, so that the control with the wrong value is still drawn."""
        try:
            options = ReadOptions(**{name: choice.value for name, choice in self.choices.items()})
        except InputError as error:
            return error
        return options if options.every else replace(options, aggregate=None)

    @property
    def options(self) -> ReadOptions:
        return ReadOptions() if isinstance(self._chosen, InputError) else self._chosen

    @cached_property
    def outcome(self) -> Reading | InputError:
        if isinstance(self._chosen, InputError):
            return self._chosen
        return _cached((self.table, self.options), lambda: read_table(self.table, self.options))

    @property
    def reading(self) -> Reading | None:
        return self.outcome if isinstance(self.outcome, Reading) else None

    @property
    def question(self) -> AmbiguousError | None:
        """One about several named series is left to the page, which may search each."""
        if isinstance(self.outcome, Reading):
            is_about_groups = self.outcome.series_labels and getattr(self.outcome.question, "option", "") != "missing"
            return None if is_about_groups else self.outcome.question
        return self.outcome if isinstance(self.outcome, AmbiguousError) else None

    def draw(self, is_sample: bool) -> None:
        outcome = self.outcome
        # One place for whatever comes and goes, so that the controls below it stay open.
        with st.container():
            if self.question:
                self._ask(self.question)
            elif isinstance(outcome, InputError):
                st.error(in_page_words(outcome))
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

    def _ask(self, question: AmbiguousError) -> None:
        """What the file leaves open, with its answers one click away."""
        st.warning(in_page_words(question))
        for label, answer in question.offers(self.options).items():
            self._offer(label, "Read the whole file this way.", self.choices[question.option].set, answer)

    def _offer(self, label: str, tip: str, action: Callable[..., None], *arguments: Any) -> None:
        key = f"{self.choices['x'].widget_key}_{label}"
        st.button(label, key=key, help=tip, on_click=action, args=arguments, width="stretch")

    def _columns(self) -> None:
        x, y, reading = self.choices["x"], self.choices["y"], self.reading
        if len(self.table.sheets) > 1:
            _as(OneOf, self.choices["sheet"], self.table.sheet, options=self.table.sheets).draw()
        names = column_names(self.table, self.options)
        inputs = _as(Several, x, tuple(reading.x if reading else ()), options=names)
        target = _as(OneOf, y, reading.y if reading and reading.y in names else None, options=names)

        def keep_target() -> None:
            y.set(None if target.value in x.value else target.value)

        def free_target() -> None:
            x.set(tuple(name for name in x.value if name != y.value))
            if not x.value:
                x.forget()

        inputs.draw(on_change=keep_target, placeholder="Guess")
        target.draw(on_change=free_target, placeholder="Guess")

    def _others(self) -> None:
        conditions = [f"{name}={value}" for name, values in self.table.labels.items() for value in values]
        offered = {"where": conditions, "missing": (KEEP_CODES,)}
        for name, choice in self.choices.items():
            if name in offered:
                replace(choice, options=offered[name]).draw(placeholder="None")
            elif name in ANSWERS and name not in ("x", "pool", "aggregate"):
                replace(choice, titles=ANSWERS[name].get).draw(placeholder="Guess")
            elif name == "pool":
                replace(choice, titles=lambda yes: "Yes" if yes else "No").draw(placeholder="Guess")
            elif name == "wide":
                replace(choice, titles=lambda yes: "Yes" if yes else "No").draw(
                    placeholder="Guess", on_change=lambda: _forget(self.choices["x"], self.choices["y"])
                )
            elif name == "encoding":
                if not self.table.sheets:
                    _pick_encoding(choice)
            elif name == "error":
                columns = [NO_ERRORS, *column_names(self.table, self.options)]
                guess = self.reading.error if self.reading else None
                _as(OneOf, choice, guess, options=columns).draw(placeholder="None found")
            elif name not in _COLUMNS:
                choice.draw(disabled=name == "aggregate" and not self.options.every)
