"""Tables with periods across the columns, turned into one row for each period."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.data.date_spellings import month_number, possible_days
from boems_core.reading.layout.grid import check_grid_size
from boems_core.reading.layout.table import Table
from boems_core.reading.values.cells import listing, missing_marks, spread
from boems_core.reading.values.dates import is_clock, is_date
from boems_core.reading.values.numbers import is_number
from boems_core.reading.values.numeric_times import YEAR_NAME, periods_in_header

VALUE = "value"


def looks_wide(table: Table) -> bool:
    """Whether most of the table's columns are named after periods."""
    part, periods = _period_columns(table, numbered=False)
    months_down = part == "year" and all(map(month_number, table.cells.iloc[:12, 0]))
    return (
        len(periods) >= (2 if months_down else 4 if part == "quarter" else 6) and len(periods) > len(table.columns) / 2
    )


def to_long(table: Table) -> Table:
    """The cells under the periods become the column 'value'. Columns that label the rows are repeated."""
    part, periods = _period_columns(table, numbered=True)
    if len(periods) < 2:
        raise InputError(
            f"--wide needs years, months or dates as column names, but they are {listing(table.columns, 8)}. "
            "Read the file without it."
        )
    others = [name for name in table.columns if name not in periods]
    labels = [name for name in others if name not in (part, VALUE) and _labels_rows(table, name, part)]
    check_grid_size(len(table.cells) * len(periods), len(labels) + 2)
    rows = np.repeat(np.arange(len(table.cells)), len(periods))
    cells = table.cells[labels].iloc[rows]
    cells[part] = pd.array(np.tile(list(periods.values()), len(table.cells)), dtype=str)
    cells[VALUE] = pd.array(table.cells[list(periods)].to_numpy().ravel(), dtype=str)
    first, *_, last = periods
    notes = [f"The {len(periods):,} columns from '{first}' to '{last}' were read as periods of one series."]
    if dropped := [name for name in others if name not in labels]:
        notes.append(f"Columns that are not periods were left out: {listing(dropped)}.")
    return replace(table, cells=cells, stored={}).noting(*notes)


def _period_columns(table: Table, numbered: bool) -> tuple[str, dict[str, str]]:
    """What the periods are called, and for each of their columns the period as a cell."""
    named = [name for name in table.columns if name not in table.unnamed]
    years = {name: days["ymd"] for name in named if "ymd" in (days := possible_days(name))}
    kinds = {
        "year": {
            name: str(day.year) for name, day in years.items() if day.grain == "year" and 1000 <= day.year <= 2500
        },
        "date": {name: name for name in named if is_date(name) and not (name in years and years[name].grain == "year")},
        "month": {name: name for name in named if month_number(name)},
        "quarter": {name: name for name in named if re.fullmatch(r"(q|qtr) ?[1-4]", name, re.I)},
        "time": {name: name for name in named if is_clock(name)},
    }
    if respelled := periods_in_header(named):
        kinds = {"date": respelled} | {part: found for part, found in kinds.items() if part != "date"}
    counted = [name for name in table.columns if re.fullmatch(r"\d\d?", name) and name not in table.unnamed]
    if numbered and not named and len(table.columns) in (13, 14):
        kinds["month"] = {name: str(month) for month, name in enumerate(table.columns[1:13], 1)}
    elif numbered and (part := {12: "month", 24: "hour", 31: "day"}.get(len(counted))):
        kinds[part] = {name: name for name in counted}
    return max(kinds.items(), key=lambda kind: len(kind[1]))


def _labels_rows(table: Table, name: str, part: str) -> bool:
    """Text and the coarser parts of the time label a row. Other numbers, such as a year's total, do not."""
    cells = table.cells[name]
    sample = spread(cells[~missing_marks(cells)])
    if sample.empty:
        return False
    if name == table.columns[0] or sample.map(is_number).mean() < 0.5:
        return True
    return part != "year" and bool(YEAR_NAME.search(name) or re.fullmatch("month|day|date", name, re.I))
