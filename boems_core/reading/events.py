"""A user's own calendar of promotions and closures: a file with the columns date, name and, optionally, end."""

import re
from datetime import date
from typing import NamedTuple

import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_HORIZON
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table, loosely
from boems_core.reading.loading import open_table
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.values.cells import listing, missing_marks, quote
from boems_core.reading.values.dates import parse_periods, period_length

_NAMES = {
    "date": r"date|(start|begin|first|from)(.?da(te|y))?|ds|day|datum|von|fecha",
    "end": r"(end|last|until|to)(.?da(te|y))?|ende|bis|fin",
    "name": r"(event.?)?name|event|holiday|label|title|ereignis|nom|nombre",
}


class DatedEvent(NamedTuple):
    first: date
    last: date  # included
    name: str


def read_events(source: Source, options: ReadOptions | None = None) -> tuple[DatedEvent, ...]:
    """In file order. A date that names a month or a week lasts for all of it. Of `options`, the spellings apply."""
    spellings = (options or ReadOptions()).spellings
    table = open_table(source, encoding=spellings.encoding, most_rows=MAX_HORIZON, is_report=False)
    fields = Fields(table, spellings)
    columns = _columns(fields)
    if table.cells.empty:
        return ()
    firsts, lasts = _days(fields, columns, spellings.dayfirst)
    firsts, lasts = firsts + _window(fields, "lower_window"), lasts + _window(fields, "upper_window")
    written = table.cells[columns["name"]]
    names = fields[columns["name"]].values if fields[columns["name"]].kind == "text" else written.where(written != "")
    events = []
    for line, first, last, name in zip(table.cells.index, firsts, lasts, names, strict=True):
        for what, value in (("usable date", first), ("usable end", last), ("name", name)):
            if pd.isna(value):
                raise InputError(f"Line {line} of {table.name} has no {what}. Fill it in or remove the row.")
        if last < first:
            raise InputError(f"On line {line} of {table.name}, {quote(name)} ends before it starts. Swap its dates.")
        events.append(DatedEvent(first.date(), last.date(), name))
    return tuple(dict.fromkeys(events))


def _window(fields: Fields, wanted: str) -> pd.Series:
    """The days by which Prophet's table of holidays extends each date."""
    table = fields.table
    name = next((name for name in table.columns if loosely(name) == loosely(wanted)), None)
    cells = table.cells[name].reset_index(drop=True) if name else pd.Series("0", range(len(table.cells)))
    days = pd.to_numeric(cells.mask(missing_marks(cells), "0").str.replace("\N{MINUS SIGN}", "-"), errors="coerce")
    way = -1 if wanted == "lower_window" else 1
    if (is_wrong := ~((way * days).between(0, 366) & (days % 1 == 0))).any():
        raise InputError(
            f"On line {table.cells.index[is_wrong.idxmax()]} of {table.name}, {quote(name)} must be a whole number of "
            f"days from 0 to {366 * way}."
        )
    return pd.to_timedelta(days, "D")


def _columns(fields: Fields) -> dict[str, str]:
    """By their names or, failing that, by what they hold."""
    table = fields.table
    found = {
        part: name
        for part, pattern in _NAMES.items()
        for name in table.columns[::-1]
        if re.fullmatch(pattern, name, re.I)
    }
    rest = [name for name in table.columns if name not in found.values()]
    dated = [name for name in rest if fields[name].kind == "time"]
    worded = [name for name in rest if fields[name].kind == "text"]
    if "date" not in found:
        found = dict(zip(("date", "end"), dated, strict=False)) | found
    if "name" not in found and worded:
        found["name"] = worded[0]
    if not {"date", "name"} <= set(found):
        raise InputError(
            f"{table.name} needs the columns 'date', 'name' and, for events of several days, 'end'. It has "
            f"{listing(table.columns, 8)}."
        )
    return found


def _days(fields: Fields, columns: dict[str, str], dayfirst: bool | None) -> tuple[pd.Series, pd.Series]:
    table = fields.table
    names = [columns[part] for part in ("date", "end") if part in columns]
    cells = pd.concat([_date_cells(fields, name) for name in names]).rename(names[0])
    _check_order_is_clear(cells, dayfirst, table)
    field, _ = parse_periods(cells, dayfirst, keep_mixed=True)
    if field.problem:
        raise field.problem
    starts = field.values.dt.normalize().reset_index(drop=True)
    stops = pd.Series(
        [start + period_length(cell) - pd.Timedelta(days=1) for start, cell in zip(starts, cells, strict=True)]
    )
    count = len(table.cells)
    is_open = missing_marks(cells.iloc[-count:]).to_numpy()
    return starts[:count], stops[-count:].reset_index(drop=True).mask(is_open, stops[:count])


def _date_cells(fields: Fields, name: str) -> pd.Series:
    """Day counts and Unix times are written out."""
    cells = fields.table.cells[name]
    if fields[name].kind == "time" and cells.str.fullmatch(r"(\d{5}|\d{9,})?(\.\d+)?").all():
        return fields[name].values.astype(str).fillna("").set_axis(cells.index)
    return cells


def _check_order_is_clear(cells: pd.Series, dayfirst: bool | None, table: Table) -> None:
    """Events come at any time, so their spacing says nothing on the order of day and month."""
    if dayfirst is not None:
        return
    one, other = (parse_periods(cells, first, keep_mixed=True)[0] for first in (True, False))
    differs = (one.values.to_numpy() != other.values.to_numpy()) & cells.str.match(r"\d+[/-]").to_numpy()
    differs &= one.values.notna().to_numpy()
    if not (one.problem or other.problem) and differs.any():
        raise AmbiguousError(
            f"{quote(cells[differs].iloc[0])} on line {cells.index[differs][0]} of {table.name} may have its day or "
            "its month first. Write it like 2024-01-31, or give --dayfirst or --monthfirst."
        )
