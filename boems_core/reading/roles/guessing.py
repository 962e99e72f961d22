"""Guessing which columns are the time, the inputs and the target. An index or an id is never one of them."""

import re

import numpy as np

from boems_core.errors import InputError
from boems_core.limits import MAX_CATEGORY_LEVELS, MAX_INPUTS
from boems_core.reading.assemble import YEAR_NAME, holds_years
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.split_time import find_time_parts
from boems_core.reading.values.cells import listing, quote
from boems_core.reading.values.numeric_times import TIME_NAME

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|code|key|zip|plz|fips|sku|blz)|id[ _.-].*|unnamed: \d+.*"
    r"|row.?(names?|id|num(ber)?)|__index.*)|.*[a-z]I[Dd]"
)
_COUNTER_NAME = re.compile(
    r"index|idx|(.*[ _.])?(no|nr|num|number)\.?|n|i|#|row|obs|record|case|serial|level_0|\.+1", re.I
)
_TARGET_NAMES = (
    r"y|target|label|outcome|response",
    r"(obs.?)?value|wert|valeur|valor",
    r"close(/last)?|closing price|schluss(kurs)?",
    r"adj.?close|last|price",
    r"(.*[ _])?(sales|revenue|amount|demand)|umsatz|betrag|montant|importe|total|count|average|mean",
)
_CALENDAR_NAME = re.compile(
    r"(decimal.?)?(date|year)|month|day|week(day)?|quarter|hour|minute|lat(itude)?|lon(gitude)?|elevation", re.I
)
_MOST_TO_GUESS_AMONG = 500


def guess_roles(
    fields: Fields, x: list[str], y: str | None, reserved: str | None = None
) -> tuple[list[str], str, list[str]]:
    """The inputs (none if only the row's number can be one), the target, and notes on what was guessed."""
    if x and y:
        return x, y, []
    others = [name for name in fields.table.columns if name not in (*x, y, reserved)]
    if len(others) > _MOST_TO_GUESS_AMONG:
        raise InputError(
            f"There are {len(others):,} columns, and the limit is {MAX_INPUTS} inputs. Choose with --x and --y."
        )
    ids = [name for name in others if _is_id(fields, name)]
    varied = [name for name in others if name not in ids and fields[name].values.nunique() > 1]
    all_numeric = all(fields[name].kind == "number" for name in others if name not in ids)
    time = [] if x else guess_time(fields, varied, bool(y or reserved) or not all_numeric, reserved)
    if not (x or time):  # in the file of one year or one day, that part of the time is constant
        parts = list(find_time_parts(fields, others).values())
        time = parts if set(parts) - set(varied) and _tells_rows_apart(fields, parts, varied) else []
    is_series = bool(time) or any(fields[name].kind == "time" or YEAR_NAME.search(name) for name in x)
    candidates = [name for name in others if name not in (*ids, *time)]
    target = y or _guess_target(fields, candidates, is_series, last=all_numeric and not is_series)

    notes = [f"{listing(ids)} only {'identifies' if len(ids) == 1 else 'identify'} rows."] if ids and not x else []
    inputs = x or time
    if not inputs:
        rest = [name for name in others if name not in (*ids, target)]
        inputs = [name for name in rest if _can_be_input(fields, name)]
        if unfit := [name for name in rest if name not in inputs]:
            notes.append(f"Left out as free text or mostly empty: {listing(unfit)}.")
    if len(fields.table.columns) > 2 and inputs:
        guessed = [f"{listing(inputs, 6)} as the {'time' if time else 'inputs'}"] * (not x)
        guessed += [f"{quote(target)} as the target"] * (not y)
        notes.append(f"Guessed {' and '.join(guessed)}. Choose others with --x and --y.")
    return inputs, target, notes


def guess_time(fields: Fields, names: list[str], years_too: bool = True, group: str | None = None) -> list[str]:
    """The column, or the columns, that hold the time."""
    dates = [name for name in names if fields[name].kind == "time"]
    # Beside the time of each row there may be a date of revision or export, which varies less.
    dates.sort(key=lambda name: -round(np.log2(max(1, fields[name].values.nunique()))))
    parts = find_time_parts(fields, dates[:1] + [name for name in names if name not in dates])
    if dates:
        return list(parts.values()) or dates[:1]
    years = [name for name in names if fields[name].kind == "number" and holds_years(fields[name].values)]
    groups = [group] if group else []
    by_name = not fields.table.unnamed.issuperset(parts.values())
    if parts and (by_name or years_too) and _tells_rows_apart(fields, [*parts.values(), *groups], names):
        return list(parts.values())
    if not years_too:
        return []
    clocks = [name for name in names if fields[name].kind == "clock"]
    return next(([name] for name in years + clocks if _tells_rows_apart(fields, [name, *groups], names)), [])


def series_labels(fields: Fields, time: list[str], names: list[str]) -> list[str]:
    """The columns that each split a long file into series in which no time repeats."""
    cells = fields.table.cells
    return [
        name
        for name in names
        if name not in time
        and 1 < cells[name].nunique() <= len(cells) / 3
        and (
            fields[name].kind == "text"
            or _ID_NAME.fullmatch(name)
            or cells[name].nunique() * len(cells[time].drop_duplicates()) <= 1.5 * len(cells)
        )
        and cells.duplicated([*time, name]).mean() < 0.01
    ]


def _tells_rows_apart(fields: Fields, time: list[str], names: list[str]) -> bool:
    labels = [
        name
        for name in names
        if fields[name].kind == "text" and fields[name].values.nunique() <= len(fields.table.cells) / 3
    ]
    return bool(fields.table.cells.duplicated([*time, *labels]).mean() < 0.01)


def _is_id(fields: Fields, name: str) -> bool:
    field, table = fields[name], fields.table
    known = field.values.dropna()
    if field.kind in ("time", "clock") or (field.kind == "number" and (known % 1).any()):
        return False
    if _ID_NAME.fullmatch(name):
        return not (field.kind == "number" and name.lower().startswith("unnamed") and known.between(1500, 2200).all())
    if field.kind != "number" or not known.is_unique:
        return False
    if name in table.unnamed:  # a saved index has no name, in a header that names the rest
        return name == table.columns[0] and len(table.unnamed) < len(table.columns) and not holds_years(known)
    # "Order No" may skip numbers, but a rising "Sunspot Number" is a measurement.
    counts = (known.diff() == 1).mean() > 0.5 or re.search(r"(?i)[ _.](no|nr)\.?$", name)
    return bool(_COUNTER_NAME.fullmatch(name) and not TIME_NAME.search(name) and counts)


def _guess_target(fields: Fields, names: list[str], is_series: bool, last: bool) -> str:
    numeric = [name for name in names if fields[name].kind == "number" and fields[name].values.count()]
    if not numeric:
        raise InputError(
            f"No column of numbers was found to be the target among {listing(fields.table.columns, 8)}. "
            "Give a table with one, and name it with --y."
        )
    if last:
        return numeric[-1]
    varied = [name for name in numeric if fields[name].values.nunique() > 1] or numeric
    measured = [
        name for name in varied if not (_CALENDAR_NAME.fullmatch(name) or holds_years(fields[name].values))
    ] or varied
    most = max(fields[name].values.count() for name in measured)
    measured = [name for name in measured if fields[name].values.count() >= most / 2]
    for pattern in _TARGET_NAMES:
        if named := [name for name in measured if re.fullmatch(rf"<?({pattern})>?( ?[(\[].*)?", name, re.I)]:
            return named[0]
    return measured[0] if is_series else measured[-1]


def _can_be_input(fields: Fields, name: str) -> bool:
    values = fields[name].values
    if values.count() < len(values) / 2:
        return False
    return fields[name].kind != "text" or values.nunique() <= min(MAX_CATEGORY_LEVELS, len(values) / 2)
