"""A sheet of past experiments: its inputs with what may be tried of each, its results, and the rows under way."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.lab.bayesopt.space import Dimension, Nominal, Range, Space, is_number
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table, find_name, keep_rows
from boems_core.reading.loading import open_table
from boems_core.reading.options import ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.guessing import ID_NAME
from boems_core.reading.values.cells import Field, label_key, listing, quote

OUTLOOK = ("expected", "lower", "upper", "reason")
"""The columns that come with a suggestion. They are no inputs when the sheet comes back."""
_FAILED = r"(?i)fail|error|diverg|crash|abort|^[+-]?inf(?:inity)?$"
_MOST_ROWS = 20_000
_FEW = 5
_STEPS = (30, 1_000)  # in a range: the sheet's own decimals serve if they give at least and at most about so many
_LOG_FIGURES = 3
_LOG_SPAN = 100


@dataclass(frozen=True)
class Factor(Range):
    """Numbers as a person would set them, rounded to `decimals`. Its ends may be equal, and past rows lie anywhere."""

    decimals: int = 0
    among: tuple[float, ...] = ()
    """If there are any, the only numbers to choose from."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.high - self.low) and self.low <= self.high):
            raise InputError("Its ends must be finite, and the low one must come first.")

    @cached_property
    def ends(self) -> tuple[float, float]:
        low, high = self.low - 0.5 * 10.0**-self.decimals, self.high + 0.5 * 10.0**-self.decimals
        return (math.log(self.low), math.log(high)) if self.log else (low, high)

    def numbers_at(self, x: ArrayLike) -> Floats:
        values = super().numbers_at(x)
        if self.among:
            return np.array(self.among)[np.abs(np.subtract.outer(values, self.among)).argmin(axis=-1)]
        if self.log:
            values = np.vectorize(lambda value: float(f"{value:.{_LOG_FIGURES}g}"))(values)
        values, step = np.round(values, self.decimals), 10.0**-self.decimals
        inside = np.round(values + step * (values < self.low) - step * (values > self.high), self.decimals)
        return np.clip(inside + 0.0, self.low, self.high)

    def snap(self, x: Floats) -> Floats:
        return self._places(self.numbers_at(x))

    def encode(self, value: Any) -> float:
        return float(self._places(float(value)))

    def __str__(self) -> str:
        kinds = ", whole" * self.integer + ", on a log scale" * self.log
        ends = f"{self.low:.8g}" + f" to {self.high:.8g}{kinds}" * (self.low < self.high)
        return ", ".join(f"{one:.8g}" for one in self.among) or ends


@dataclass(frozen=True)
class Levels(Nominal):
    retired: tuple[Any, ...] = ()
    """Those of past rows that are not to be tried again. They lie past the end of the unit interval."""

    def encode(self, value: Any) -> float:
        return ((*self.options, *self.retired).index(value) + 0.5) / self.count

    def __str__(self) -> str:
        return ", ".join(map(str, self.options))


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows are indexed by their line in the file."""

    frame: pd.DataFrame
    """All of it, with numbers as numbers."""
    inputs: pd.DataFrame
    """Of the rows that have every input."""
    results: pd.Series
    """Of the same rows. One that is under way has NaN, and one that failed has infinity."""
    notes: tuple[str, ...]

    @classmethod
    def of(cls, whole: Table, options: ReadOptions) -> "Sheet":
        """Unless the `options` say otherwise, the last column of numbers is the result and the others are inputs."""
        table = keep_rows(whole, options.where)
        names = [name for name in table.columns if name not in OUTLOOK or not set(OUTLOOK) <= set(table.columns)]
        failures = table.cells.apply(lambda cells: cells.str.contains(_FAILED))
        fields, measured = Fields(table, options), Fields(replace(table, cells=table.cells.mask(failures, "")), options)
        numeric = [name for name in names if measured[name].kind == "number" and not measured[name].problem]
        y = table.column(options.y or (numeric or names)[-1])
        if measured[y].kind != "number" and measured[y].values.count():
            raise InputError(f"The result {quote(y)} does not hold numbers. Choose another column with --y.")
        results = measured[y].values.astype(float).mask(failures[y].to_numpy(), np.inf)
        x = list(dict.fromkeys(map(table.column, options.x)))
        x = x or [name for name in names if name != y and _is_setting(fields[name], results, len(names) > 2)]
        if y in x or not x or any(fields[name].kind == "time" for name in x):
            raise InputError(f"Choose the inputs with --x: columns of numbers or labels, other than {quote(y)}.")
        if taken := [name for name in (*x, y) if name in OUTLOOK]:
            raise InputError(f"Suggestions come with columns of their own called {listing(taken)}. Rename yours.")
        notes = [*table.notes]
        for field in [measured[y], *(fields[name] for name in x)]:
            if field.problem:
                raise field.problem
            notes += field.notes
        if not options.x and (unused := [name for name in names if name not in (*x, y)]):
            notes.append(f"Not taken as inputs: {listing(unused, 8)}. Choose others with --x.")
        inputs = pd.DataFrame({name: fields[name].values for name in x}).set_axis(lines := table.cells.index)
        frame = table.cells.copy()
        for name in numeric:
            values = measured[name].values.set_axis(lines)
            frame[name] = values.astype(object).where(values.notna() | (frame[name] == ""), frame[name]).infer_objects()
        if len(lacking := lines[inputs.isna().any(axis=1)]):
            notes.append(f"Left out for a blank input: {lines_in_words(lacking)}.")
        return cls(frame, inputs.drop(lacking), results.set_axis(lines).drop(lacking), tuple(notes))

    @property
    def under_way(self) -> pd.DataFrame:
        return self.inputs[self.results.isna()]

    def space(self, ranges: Mapping[str, Any]) -> Space:
        """What may be tried of each input: its entry in `ranges`, or else what the sheet has. See `suggest`."""
        given = {find_name(str(name), list(self.inputs), "input"): spec for name, spec in ranges.items()}
        found = {}
        for name, values in self.inputs.items():
            try:
                found[str(name)] = _dimension(values, given.get(str(name)))
            except InputError as error:
                raise InputError(f"The range of {quote(name)}: {error}") from None
        return Space.of(found)


def open_sheet(source: Source, options: ReadOptions) -> Table:
    """The table of a file or a DataFrame, with any last rows that lack a result."""
    wanted = [*options.x, *filter(None, [options.y])]
    return open_table(source, options.sheet, wanted, options.encoding, _MOST_ROWS, is_report=False)


def lines_in_words(lines: Collection[object]) -> str:
    """Such as "line 3" or "lines 3, 7 and 2 more"."""
    return f"line{'s' * (len(lines) > 1)} {listing(lines, 8)}".replace("'", "")


def _is_setting(field: Field, results: pd.Series, may_count: bool) -> bool:
    """Not a date, a remark, the number of a run, or a further result, which the rows under way all lack."""
    known, under_way = field.values.dropna(), field.values[results.isna()]
    if field.kind == "time" or ID_NAME.fullmatch(str(known.name)) or len(known) < len(results) / 2:
        return False
    if len(under_way) and not under_way.count():
        return False
    if field.kind == "text":
        return known.nunique() <= max(len(known) / 2, _FEW)
    return not (may_count and len(known) > _FEW and (known.diff().iloc[1:] == 1).all())


def _dimension(values: pd.Series, spec: Any) -> Dimension:
    is_text, seen = values.dtype.kind != "f", values.unique().tolist()
    if spec is None and not seen:
        raise InputError("The sheet has no value of it. Give one with --range.")
    if isinstance(spec, str):
        spec = _parsed(spec, is_text or not seen)
    if spec is None:
        spec = seen if is_text else tuple(end if end % 1 else int(end) for end in (min(seen), max(seen)))
    if isinstance(spec, list | set):
        if spec and not is_text and all(map(is_number, spec)):
            return replace(_factor(np.array([*seen, *spec], float), min(spec), max(spec)), among=tuple(spec))
        if seen and not is_text:
            raise InputError("The sheet has numbers for it. Write LOW..HIGH, or the numbers to choose from.")
        usual = {label_key(str(label)): label for label in seen}
        options = [usual.get(label_key(str(one)), one) for one in (sorted(spec) if isinstance(spec, set) else spec)]
        return Levels(tuple(options), tuple(label for label in seen if label not in options))
    if is_text and seen:
        raise InputError(f"It is a category. List the labels to choose from, such as {listing(seen)}.")
    if not (isinstance(spec, tuple) and sum(map(is_number, spec[:2])) == 2 and set(spec[2:]) <= {"int", "log"}):
        raise InputError('Write (low, high), which "int" or "log" may follow, or a list of choices.')
    return _factor(np.array(seen, dtype=float), *spec)


def _parsed(text: str, has_labels: bool) -> Any:
    def number(word: str) -> float:
        try:
            return int(word) if re.fullmatch(r"\s*[+-]?\d+\s*", word) else float(word)
        except ValueError:
            raise InputError(f"{quote(word.strip())} is not a number. Write LOW..HIGH, such as 0.5..2.") from None

    if ".." in text:
        ends, *flags = text.split(":")
        return (*map(number, ends.split("..", 1)), *flags)
    return [word.strip() if has_labels else number(word) for word in text.split(",") if word.strip()]


def _factor(seen: Floats, low: float, high: float, *flags: str) -> Factor:
    """Whole if the sheet's values and the ends are written so. On a log scale if the values spread evenly on one."""
    Factor(low, high)
    is_written_whole = len(seen) and not (seen % 1).any() and not any(isinstance(end, float) for end in (low, high))
    is_whole, least = bool(is_written_whole or "int" in flags), seen.min(initial=low)
    if (is_whole and (low % 1 or high % 1)) or ("log" in flags and least <= 0):
        raise InputError("Whole numbers need whole ends, and a log scale needs values above 0.")
    is_log = "log" in flags or bool(0 < _LOG_SPAN * least <= high and len(seen) and np.median(seen) < high / 6)
    span = low if is_log else high - low or abs(low) or 1.0
    fewest, most = (math.ceil(math.log10(steps / span)) for steps in _STEPS)
    written = next((d for d in range(fewest, most) if np.allclose(seen.round(d), seen, rtol=1e-9, atol=0)), most)
    return Factor(low, high, is_log, is_whole, 0 if is_whole else written)
