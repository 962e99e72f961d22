"""The spellings that a file settled, such as the order of day and month. A few later rows may not show them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boems_core.data.dataset import Dataset
from boems_core.reading.layout.table import Table, loosely
from boems_core.reading.options import ANSWERS, ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.values.cells import spread

_TELLING = {"dayfirst": ("time", r"\d\d?[./-]\d\d?[./-]\d"), "decimal": ("number", r"[^.,]*\d[.,]\d")}
_MOST_COLUMNS = 5
_PERIODS = {  # by their length in weeks: how one is written as a number, and its plain spelling
    1: (r"^(\d{4})[.,]?([0-5]\d)$", r"\1-W\2"),
    4: (r"^X?(\d{4})[.,](0[1-9]|1[012])$", r"\1-\2"),
    13: (r"^X?(\d{4})[.,]([1-4])$", r"\1 Q\2"),
}


def settled_spellings(fields: Fields, options: ReadOptions, names: Iterable[str]) -> dict[str, Any]:
    """Each spelling that the `options` leave open, if one answer alone reads the columns `names` as `fields` did."""
    settled = {}
    for option, (kind, _) in _TELLING.items():
        for name in [name for name in names if fields[name].kind == kind and option not in options.given][
            :_MOST_COLUMNS
        ]:
            readings = _readings(fields.table, name, options, option)
            fitting = [
                answer
                for answer, read in readings.items()
                if len(read) and (read == fields[name].values[read.index]).all()
            ]
            if len(fitting) == 1:
                settled[option] = fitting[0]
                break
    return settled


def spelled_like(table: Table, options: ReadOptions, settled: Mapping[str, Any]) -> ReadOptions:
    """The `options`, with each `settled` spelling that they leave open and that the `table` does not contradict."""
    used = set(map(loosely, [*options.x, options.y or ""]))
    names = [name for name in table.columns if loosely(name) in used]
    for option, answer in settled.items():
        readings = [_readings(table, name, options, option) for name in names]
        if option not in options.given and all(
            len(one[answer]) == max(map(len, one.values())) for one in readings if one
        ):
            options = replace(options, **{option: answer})
    return options


def in_steps_of(dataset: Dataset, table: Table) -> Table:
    """The `table` with such times as 202104 spelled out as weeks, months or quarters, whichever the `dataset` has."""
    rows = dataset.source or dataset
    for column, coords in zip(rows.inputs, rows.x.T, strict=True):
        name = next((name for name in table.columns if loosely(name) == loosely(column.name)), None)
        if name is None or column.kind != "time" or len(coords := np.unique(coords)) < 2:
            continue
        weeks = round(np.median(np.diff(column.decode(coords)) / np.timedelta64(7, "D")))
        cells = table.cells[name]
        cells = cells.str.replace(r"^(X?\d{4}[.,]1)$", r"\g<1>0", regex=True) if weeks == 4 else cells  # October
        if weeks in _PERIODS and cells[cells != ""].str.match(_PERIODS[weeks][0]).all():
            plain = table.cells.assign(**{name: cells.str.replace(*_PERIODS[weeks], regex=True)})
            table = replace(table, cells=plain, stored={key: one for key, one in table.stored.items() if key != name})
    return table


def _readings(table: Table, name: str, options: ReadOptions, option: str) -> dict[Any, pd.Series]:
    """The values of some cells that the `option` bears on, by each answer to it, indexed by their places."""
    kind, pattern = _TELLING[option]
    cells = table.cells[name].reset_index(drop=True)
    if (telling := spread(cells[cells.str.match(pattern)])).empty:
        return {}
    sample, readings = replace(table, cells=telling.to_frame()), {}
    for answer in ANSWERS[option]:
        field = Fields(sample, replace(options, **{option: answer}))[name]
        values = field.values.set_axis(telling.index).dropna()
        readings[answer] = values if field.kind == kind and not field.problem else values.iloc[:0]
    return readings
