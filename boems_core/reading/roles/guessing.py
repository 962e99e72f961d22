"""Guessing which columns are the time, the inputs, the target and its error bars. An id is never one of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_CATEGORY_LEVELS, MAX_INPUTS, MAX_TABLE_LEVELS
from boems_core.reading.options import ROW, AmbiguousError
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.split_time import find_time_parts
from boems_core.reading.values.cells import Field, listing, quote
from boems_core.reading.values.durations import past_midnight
from boems_core.reading.values.numeric_times import TIME_NAME, YEAR_NAME, holds_years

ID_NAME = re.compile(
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
    r"(.*[ _])?(sales|revenue|turnover|demand|sold)|umsatz|absatz|ventes|ventas|vendas|vendite|omzet",
    r"adj.?close|last",
    r"(.*[ _])?amount|betrag|montant|importe",
    r"quantity|qty|units|orders|menge|anzahl|quantité|cantidad|visitors|customers",
    r"yield|price|total|count|average|mean",
)
_CALENDAR_NAME = re.compile(
    r"(decimal.?)?(date|year)|month|day|week(day)?|quarter|hour|minute|lat(itude)?|lon(gitude)?|elevation", re.I
)
# What drives a series is seldom the series itself.
_DRIVER_NAME = re.compile(r"(unit.?)?(preis|prix|precio|prezzo|preço|prijs|cena)|discount|rabatt|promo.*|holiday", re.I)
_DAY_COUNT_NAME = re.compile(r"([mhbr]{1,2}|bt)?jd([ _](tdb|utc))?", re.I)  # astronomers' Julian dates
_TIME_AXIS_NAME = re.compile(r"(t|time)( ?[(\[].*)?", re.I)
_AXIS_NAME = re.compile(r"(x|t|time|days?|phase|epoch|wavelength)( ?[(\[].*)?", re.I)
_MOST_TO_GUESS_AMONG = 500
_WORD = r"err(?:or)?s?|unc(?:ert(?:ainty)?)?|sig(?:ma)?|std(?:err(?:or)?|dev)?|standard(?:error|deviation)|s[de]|sem|±"
_OF_A_COLUMN = re.compile(rf"(?P<before>.+?)(?:{_WORD})|(?:{_WORD})(?:of|on|in)?(?P<after>.+)")
_BY_ONE_LETTER = re.compile(r"e_.+|d_?(y|mag|flux|rv)", re.I)
_ALONE = re.compile(_WORD)


@dataclass(frozen=True)
class Roles:
    """`x` is empty if only the row's number can be an input, and `y` is None if the rows themselves are counted."""

    x: list[str]
    y: str | None
    error: str | None = None
    notes: tuple[str, ...] = ()


def guess_roles(fields: Fields, given: Roles, reserved: Sequence[str] = (), counting: bool = False) -> Roles:
    """Fills in what was not `given`. The `reserved` columns group the rows, and are nothing else."""
    x, y = given.x, given.y
    others = [name for name in fields.table.columns if name not in (*x, y, given.error, *reserved)]
    if counting:
        return _roles_for_counting(fields, given, others)
    if len(others) > _MOST_TO_GUESS_AMONG and not (x and y):
        raise InputError(
            f"There are {len(others):,} columns, and the limit is {MAX_INPUTS} inputs. Choose with --x and --y."
        )
    bars = _error_columns(fields, others)
    if not (x and y):
        others = [name for name in others if name not in bars]
        ids = [name for name in others if _is_id(fields, name)]
        others = [name for name in others if name not in ids]
        all_numeric = all(fields[name].kind == "number" for name in others)
        time = [] if x else _time_among(fields, others, bool(y or reserved) or not all_numeric, reserved)
        if bars and others and not (x or time) and _TIME_AXIS_NAME.fullmatch(others[0]):
            time = others[:1]  # a record of measurements, whose further columns are flags
    else:
        ids, all_numeric, time = [], False, []
    is_dated = any(name != ROW and (fields[name].kind == "time" or YEAR_NAME.search(name)) for name in x)
    axis = x or time or others[:1]
    if not bars and (time or is_dated or (len(axis) == 1 and _AXIS_NAME.fullmatch(axis[0]))):
        rest = [name for name in fields.table.columns if name in (*others, y) and name not in axis]
        bars = _bare_error_column(fields, rest) if len(rest) < 10 and y not in rest[1:] else {}
    candidates = [name for name in others if name not in (*time, *bars)]
    measured = [name for name in candidates if name in bars.values() and name not in others[:1]]
    # Numbers alone, with one row for each year or none, follow the convention that the target comes last.
    by_year = all_numeric and len(time) == 1 and not reserved and _is_called_year(time[0])
    is_series = (bool(time) or is_dated) and not by_year
    target = y or _guess_target(fields, measured or candidates, is_series, all_numeric and not (time or is_dated))

    notes = [f"{listing(ids)} only {'identifies' if len(ids) == 1 else 'identify'} rows."] if ids and not x else []
    inputs = x or time
    if not inputs:
        rest = [name for name in candidates if name != target]
        inputs = [name for name in rest if _can_be_input(fields, name)]
        if unread := next((name for name in rest if _is_unread_time(fields[name])), None):
            raise AmbiguousError(
                f"{quote(unread)} looks like a time, but one such as {quote(fields[unread].values.dropna().iloc[0])} "
                f"cannot be read. Write it like 2024-01-31, 2024-W05 or 2024 Q1, or choose other inputs with --x. If "
                f"the rows are in order and evenly spaced, --x {ROW} takes their numbers.",
                "x",
            )
        if unfit := [name for name in rest if name not in inputs]:
            notes.append(f"Left out as free text or mostly empty: {listing(unfit)}.")
    if len(fields.table.columns) > 2 and inputs and not (x and y):
        guessed = [f"{listing(inputs, 6)} as the {'time' if time else 'inputs'}"] * (not x)
        guessed += [f"{quote(target)} as the target"] * (not y)
        notes.append(f"Guessed {' and '.join(guessed)}. Choose others with --x and --y.")
        if time and (unused := [name for name in candidates if name != target and _varies(fields[name].values)]):
            notes[-1] += f" Not used: {listing(unused, 6)}."
    return Roles(inputs, target, given.error or next((bar for bar in bars if bars[bar] == target), None), tuple(notes))


def _roles_for_counting(fields: Fields, given: Roles, others: list[str]) -> Roles:
    if given.x:
        return Roles(given.x, given.y)
    if not (time := _time_among(fields, others[:_MOST_TO_GUESS_AMONG], True, ())):
        time = list(find_time_parts(fields, others[:_MOST_TO_GUESS_AMONG]).values())
    return Roles(time, given.y, notes=(f"Guessed {listing(time, 6)} as the time. Choose another with --x.",))


def _time_among(fields: Fields, names: list[str], years_too: bool, groups: Sequence[str]) -> list[str]:
    varied = [name for name in names if _varies(fields[name].values)]
    if time := guess_time(fields, varied, years_too, groups):
        return time
    # In the file of one year or one day, that part of the time is constant.
    parts = list(find_time_parts(fields, names).values())
    return parts if set(parts) - set(varied) and _tells_rows_apart(fields, parts, varied) else []


def _is_called_year(name: str) -> bool:
    return bool(YEAR_NAME.search(name) or re.fullmatch("date|period", name, re.I))


def _varies(values: pd.Series) -> bool:
    known = values.dropna()
    return bool(len(known) and (known != known.iloc[0]).any())


def guess_time(fields: Fields, names: list[str], years_too: bool = True, groups: Sequence[str] = ()) -> list[str]:
    """The column, or the columns, that hold the time."""
    dates = [name for name in names if fields[name].kind == "time"]
    # Beside the time of each row there may be a date of revision or export, which varies less.
    if len(dates) > 1:
        dates.sort(key=lambda name: -round(np.log2(max(1, fields[name].values.nunique()))))
    parts = find_time_parts(fields, dates[:1] + [name for name in names if name not in dates])
    if dates:
        return list(parts.values()) or dates[:1]
    years = [name for name in names if fields[name].kind == "number" and holds_years(fields[name].values)]
    by_name = not fields.table.unnamed.issuperset(parts.values())
    if parts and (by_name or years_too) and _tells_rows_apart(fields, [*parts.values(), *groups], names):
        return list(parts.values())
    if days := [name for name in names if _DAY_COUNT_NAME.fullmatch(name) and fields[name].kind == "number"]:
        return days[:1]
    if not years_too:  # among numbers alone, a year is the time if it is called one and each has a row of its own
        years = [name for name in years if _is_called_year(name) and fields[name].values.min() >= 1000]
    clocks = [name for name in names if fields[name].kind == "clock"]
    if running := [name for name in clocks if past_midnight(fields[name].values, fields.table.cells) is not None]:
        return running[:1]
    return next(([name] for name in years + clocks if _tells_rows_apart(fields, [name, *groups], names)), [])


def _tells_rows_apart(fields: Fields, time: list[str], names: list[str]) -> bool:
    labels = [
        name
        for name in names
        if fields[name].kind == "text" and fields[name].values.nunique() <= len(fields.table.cells) / 3
    ]
    return bool(fields.table.cells.duplicated([*time, *labels]).mean() < 0.01)


def _is_id(fields: Fields, name: str) -> bool:
    field, table = fields[name], fields.table
    if not (ID_NAME.fullmatch(name) or _COUNTER_NAME.fullmatch(name) or name in table.unnamed):
        return False
    known = field.values.dropna()
    if field.kind in ("time", "clock") or (field.kind == "number" and (known % 1).any()):
        return False
    if ID_NAME.fullmatch(name):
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
            "Give a table with one, and name it with --y. To count the rows of each period, give --every and "
            "--aggregate count."
        )
    if last:
        return numeric[-1]
    varied = [name for name in numeric if _varies(fields[name].values)] or numeric
    measured = [
        name for name in varied if not (_CALENDAR_NAME.fullmatch(name) or holds_years(fields[name].values))
    ] or varied
    most = max(fields[name].values.count() for name in measured)
    measured = [name for name in measured if fields[name].values.count() >= most / 2]
    for pattern in _TARGET_NAMES:
        if named := [name for name in measured if re.fullmatch(rf"<?({pattern})>?( ?[(\[].*)?", name, re.I)]:
            return named[0]
    if is_series:
        drivers = [n for n in measured if _DRIVER_NAME.fullmatch(n) or fields[n].values.dropna().isin((0, 1)).all()]
        measured = [name for name in measured if name not in drivers] or measured
    return measured[0] if is_series else measured[-1]


def _is_unread_time(field: Field) -> bool:
    """Text that differs from row to row, and is called a time or holds a year."""
    if field.kind != "text" or field.values.nunique() <= len(field.values) / 2:
        return False
    pattern = r"\d" if TIME_NAME.search(str(field.values.name)) else r"(?:^|\D)(?:19|20)\d\d(?:\D|$)"
    return bool(field.values.dropna().str.contains(pattern).mean() > 0.9)


def _can_be_input(fields: Fields, name: str) -> bool:
    values = fields[name].values
    if values.count() < len(values) / 2:
        return False
    # Text that seldom repeats names a row, and a long list of labels has to show more clearly that it does not.
    most = max(min(MAX_CATEGORY_LEVELS, len(values) / 2), min(MAX_TABLE_LEVELS, len(values) / 4))
    return fields[name].kind != "text" or values.nunique() <= most


def _error_columns(fields: Fields, names: list[str]) -> dict[str, str]:
    """For each of `names` that is called after another column and could be its error bars, that column."""
    by_letters = {_letters(name): name for name in fields.table.columns}
    found = {}
    for name in names:
        named = _OF_A_COLUMN.fullmatch(_letters(name))
        stems = [named["before"] or named["after"]] if named else []
        if _BY_ONE_LETTER.fullmatch(name):
            stems.append(_letters(name)[1:])
        measured = next((by_letters[stem] for stem in stems if stem in by_letters), None)
        if measured and fields[measured].kind == "number" and _can_be_errors(fields, name):
            found[name] = measured
    return found


def _bare_error_column(fields: Fields, names: list[str]) -> dict[str, str]:
    """The same for a plain 'err' or 'sigma' that follows the one measurement among `names`."""
    numeric = [name for name in names if fields[name].kind == "number"]
    if len(numeric) == 2 and _ALONE.fullmatch(_letters(numeric[1])) and _can_be_errors(fields, numeric[1]):
        return {numeric[1]: numeric[0]}
    return {}


def _letters(name: str) -> str:
    """Without a unit, and without the signs between its words."""
    return re.sub(r"[(\[].*|[\s_.-]", "", name.lower())


def _can_be_errors(fields: Fields, name: str) -> bool:
    """A residual is often negative. Error bars have at most a code such as -99."""
    field = fields[name]
    if field.kind != "number" or field.problem:
        return False
    return bool((field.values > 0).mean() > 0.5 and field.values[field.values < 0].nunique() <= 1)
