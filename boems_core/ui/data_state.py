"""A visitor's choice of data. It lives outside the widgets, so it outlasts a change of page or a bad file."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import streamlit as st

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.reading.files.formats import open_table
from boems_core.reading.files.source import Upload
from boems_core.reading.layout.table import Table
from boems_core.reading.options import ReadOptions
from boems_core.reading.samples import SAMPLE_PREFIX, SAMPLES, Sample
from boems_core.reading.selection import Reading, read_table

SAMPLE, UPLOAD, PASTE = "Sample", "Upload", "Paste"


@dataclass(frozen=True, eq=False)
class Attempt:
    """A source that opened, and one way to read it. A page never opens a path, only samples and uploads."""

    origin: Sample | Upload
    table: Table
    options: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def opening(cls, origin: Sample | Upload, sheet: str | None = None) -> "Attempt":
        return cls(origin, open_table(_source(origin), sheet), ReadOptions(sheet=sheet))

    @cached_property
    def outcome(self) -> Reading | InputError:
        try:
            return read_table(self.table, self.options)
        except InputError as error:
            return error


@dataclass(frozen=True, eq=False)
class DataChoice:
    """What a page works on. While there is a `problem` with newer input, it is the last data that was read."""

    source: str | Upload
    options: ReadOptions
    reading: Reading
    table: Table
    sample: Sample | None
    problem: InputError | None = None

    @property
    def dataset(self) -> Dataset:
        return self.reading.dataset

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The columns that `load_groups` could split the rows by, likeliest first."""
        used = (*self.reading.x, self.reading.y)
        labels = (name for name in self.table.labels if name not in used)
        return tuple(dict.fromkeys((*self.reading.series_labels, *labels)))


@dataclass
class DataState:
    mode: str = SAMPLE
    sample: str | None = None  # None until the visitor picks one, so that each page opens with its own
    attempts: dict[str, Attempt] = field(default_factory=dict)  # by a sample's name, UPLOAD or PASTE
    refusal: InputError | None = None  # why the newest file did not open
    last_read: DataChoice | None = None
    shown: dict[str, tuple[str, str]] = field(default_factory=dict)  # by kind: a run, and the data beside it

    def slot(self, default: str) -> str:
        return (self.sample or default) if self.mode == SAMPLE else self.mode

    def attempt(self, slot: str) -> Attempt | None:
        if slot in SAMPLES and slot not in self.attempts:
            self.attempts[slot] = Attempt.opening(SAMPLES[slot])
        return self.attempts.get(slot)

    def open(self, slot: str, origin: Sample | Upload, sheet: str | None = None) -> None:
        """A newer export with the same columns is read with the same options."""
        try:
            opened = Attempt.opening(origin, sheet)
        except InputError as error:
            self.refusal = error
            return
        if (before := self.attempts.get(slot)) and before.table.columns == opened.table.columns:
            opened = replace(opened, options=replace(before.options, sheet=sheet))
        self.attempts[slot], self.refusal = opened, None

    def overrule(self, slot: str, **changes: Any) -> None:
        attempt = self.attempts[slot]
        self.attempts[slot] = replace(attempt, options=replace(attempt.options, **changes))
        self.refusal = None

    def choice(self, default: str) -> DataChoice:
        attempt = self.attempt(self.slot(default))
        problem = self.refusal
        if attempt and isinstance(attempt.outcome, InputError):
            problem = problem or attempt.outcome
        elif attempt:
            self.last_read = _choice(attempt)
        self.last_read = self.last_read or _choice(Attempt.opening(SAMPLES[default]))
        return replace(self.last_read, problem=problem)


def data_state() -> DataState:
    state: DataState = st.session_state.setdefault("data_state", DataState())
    return state


def _source(origin: Sample | Upload) -> str | Upload:
    return origin if isinstance(origin, Upload) else SAMPLE_PREFIX + origin.name


def _choice(attempt: Attempt) -> DataChoice:
    assert isinstance(attempt.outcome, Reading)
    sample = attempt.origin if isinstance(attempt.origin, Sample) else None
    return DataChoice(_source(attempt.origin), attempt.options, attempt.outcome, attempt.table, sample)
