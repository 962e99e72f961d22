"""The order of day and month, and the decimal mark, that a file settled. A few later rows may not show them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from boems_core.reading.layout.table import Table, loosely
from boems_core.reading.options import ANSWERS, ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.values.cells import spread

_TELLING = {"dayfirst": ("time", r"\d\d?[./-]\d\d?[./-]\d"), "decimal": ("number", r"[^.,]*\d[.,]\d")}
_MOST_COLUMNS = 5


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
