"""A time that is spread over several columns: a date and a clock, or a year, a month and a day."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from boems_core.data.columns import MONTH_NAMES
from boems_core.data.date_spellings import ROMAN_QUARTERS, month_number
from boems_core.reading.roles.fields import Fields
from boems_core.reading.values.cells import Field, listing, quote, spread
from boems_core.reading.values.dates import add_hours
from boems_core.reading.values.durations import past_midnight
from boems_core.reading.values.numeric_times import YEAR_NAME

_NAMES = {
    "month": r"months?|mon?|mm|mth|mnth|monat|mois|mes|mese|maand|period",
    "quarter": r"quarter|qtr|q|quartal|trim(estre|ester)?|kwartaa?[lł]|kvartal|çeyrek"
    r"|квартал|季度|四半期|per[ií]od[oe]?|période",
    "half": r"half( year)?|semest(re|er)|halbjahr",
    "week": r"week|wk|woche|kw|semaine|semana|settimana|week ?(no|nr|num|number)|iso ?week|kalenderwoche",
    "day of year": r"doy|yday|day ?of ?year|julian ?day",
    "day": r"day|dd|dy|da|day ?of ?month|tag|jour|d[ií]a|giorno|dag",
    "hour": r"hour|hh|hr|stunde|heure|hora|hour ending",
    "minute": r"minute|min|mn|mm",
}
_LETTERS = {
    "month": "m",
    "quarter": "q|qtr|quarter|quartal|t|trim|trimestre|k|kw|kv|kwartaal|kvartal",
    "half": "h|s|half|semestre|semester|hj|halbjahr",
    "week": "w|wk|kw|week|s|sem|semaine|semana",
}
_RANGES = {
    "month": (1, 13),  # some agencies give the year's total as month 13
    "quarter": (1, 4),
    "half": (1, 2),
    "week": (1, 53),
    "day of year": (1, 366),
    "day": (1, 31),
    "hour": (0, 24),
    "minute": (0, 59),
}
_FOLLOWS = {
    "year": ("month", "quarter", "half", "week", "day of year"),
    "month": ("day",),
    **dict.fromkeys(("date", "day", "day of year"), ("clock", "hour")),
    "hour": ("minute",),
}


def input_fields(fields: Fields, names: list[str]) -> list[Field]:
    """One field for each input. Columns that make up one time become one, in the place of the first."""
    parts = find_time_parts(fields, names)
    inputs = [fields[name] for name in names if name not in parts.values()]
    if parts:
        joined = join_time_parts(fields, parts)
        if any(field.values.name == joined.values.name for field in inputs):
            joined = replace(joined, values=joined.values.rename(" ".join(parts.values())))
        inputs.insert(min(map(names.index, parts.values())), joined)
    return [_in_hours(field, fields, len(inputs) == 1) if field.kind == "clock" else field for field in inputs]


def _in_hours(field: Field, fields: Fields, alone: bool) -> Field:
    name, hours = quote(field.values.name), field.values
    if alone and (running := past_midnight(hours, fields.table.cells)) is not None:
        note, hours = f"{name} passes midnight, and was read as hours since the start of its first day.", running
    else:
        note = f"{name} was read as hours{' since midnight' * bool(hours.max() <= 24)}."
    return replace(field, values=hours, notes=(*field.notes, note))


def find_time_parts(fields: Fields, names: Sequence[str]) -> dict[str, str]:
    """The columns among `names` that make up one time, by the part that each plays. Empty if none do."""
    dated = next((name for name in names if fields[name].kind == "time" and not _is_year(fields, name)), None)
    yearly = next((name for name in names if _is_year(fields, name)), None)
    if not (first := dated or yearly):
        return {}
    part = "date" if dated else "year"
    if dated and (_has_clocks(spread(fields[dated].values)) or _has_clocks(fields[dated].values)):
        return {}
    parts = {part: first}
    while True:
        found = [
            (following, name)
            for following in _FOLLOWS.get(part, ())
            for name in names
            if name not in parts.values() and _plays(fields, name, following, after=parts[part])
        ]
        if not found:
            return parts if len(parts) > 1 else {}
        part, parts[found[0][0]] = found[0]


def join_time_parts(fields: Fields, parts: dict[str, str]) -> Field:
    """The one time that the `parts` from `find_time_parts` make up."""
    numbers = {part: _numbers(fields[name], part) for part, name in parts.items() if part != "date"}
    fiscal = []
    if "year" in parts and "month" in parts and (first := _first_month(numbers["year"], numbers["month"])) > 1:
        numbers["year"] = numbers["year"] + (numbers["month"] < first)
        fiscal = [f"{quote(parts['year'])} changes in {MONTH_NAMES[first - 1]}, so each was taken to start then."]
    times = fields[parts["date"]].values if "date" in parts else _dates(numbers)
    if "clock" in parts or "hour" in parts:
        times = add_hours(times, numbers.get("clock", numbers.get("hour")) + numbers.get("minute", 0) / 60)  # type: ignore[operator]
    used = [fields[name] for name in parts.values()]
    notes = (
        *(note for field in used for note in field.notes),
        f"{listing(parts.values(), 6)} were joined into one time.",
        *fiscal,
    )
    problem = next((field.problem for field in used if field.problem), None)
    return Field("time", times.rename(parts.get("date", "date")), notes, problem)


def _has_clocks(times: pd.Series) -> bool:
    return bool((times.dt.normalize() < times).any())


def _first_month(year: pd.Series, month: pd.Series) -> int:
    """Of a fiscal year, in which December runs on into January and the year's number changes later."""
    starts = month[(year.diff() == 1) & (month.diff() == 1)].unique()
    return int(starts[0]) if len(starts) == 1 and ((year.diff() == 0) & (month.diff() == -11)).any() else 1


def _is_year(fields: Fields, name: str) -> bool:
    field = fields[name]
    if field.kind == "time":  # 2021/22 or FY2022
        return bool(YEAR_NAME.search(name) and field.values.dropna().dt.is_year_start.all())
    if field.kind != "number" or not (YEAR_NAME.search(name) or name in fields.table.unnamed):
        return False
    known = field.values.dropna()
    return bool(len(known) and known.between(1000, 2500).all() and (known % 1 == 0).all())


def _plays(fields: Fields, name: str, part: str, after: str) -> bool:
    field = fields[name]
    if part == "clock":
        return field.kind == "clock" or (_is_packed_clock(field) and not fields[after].values.is_unique)
    if field.kind not in ("number", "text") or (field.kind == "text" and field.values.nunique() > 60):
        return False
    known = _numbers(field, part).dropna()
    low, high = _RANGES[part]
    if len(known) <= field.values.count() / 2 or not known.between(low, high).all() or (known % 1).any():
        return False
    # II and T2 may as well be the second treatment, so they need the column's name.
    is_spelled_out = field.kind == "text" and not field.values.str.fullmatch(r"(?i)i+|iv|[tksh]\d+|\d+\W*[a-z]?").any()
    if is_spelled_out or re.fullmatch(_NAMES[part], name.lower().replace("_", " ").strip("# ")):
        return True
    # Without a name, a column must stand next in line and run through its whole range.
    columns = fields.table.columns
    is_next = name in fields.table.unnamed and columns.index(name) == columns.index(after) + 1
    least = {"month": 12, "day": 28, "hour": 23}.get(part, np.inf)
    return is_next and least <= known.nunique() and known.max() <= {"month": 12}.get(part, high)


def _is_packed_clock(field: Field) -> bool:
    """930 for 09:30, or 93000 for 09:30:00."""
    if field.kind != "number" or not re.fullmatch(r"(?i)<?(time|(uhr)?zeit|hhmm(ss)?)>?", str(field.values.name)):
        return False
    known = field.values.dropna()
    in_range = (known % 1 == 0) & (known % 100 < 60) & (known // 100 % 100 < 60) & known.between(0, 240_000)
    return bool(known.max() >= 100 and in_range.all())


def _numbers(field: Field, part: str) -> pd.Series:
    if field.kind == "time":
        return field.values.dt.year.astype(float)
    if part == "clock" and field.kind == "number":
        packed = field.values * (100 if field.values.max() <= 2400 else 1)
        return packed // 10_000 + packed // 100 % 100 / 60 + packed % 100 / 3600
    if field.kind != "text":
        return field.values
    letter = _LETTERS.get(part)

    def number(label: str) -> float:
        if part == "month" and (month := month_number(label)):
            return month
        if part == "quarter" and label.lower() in ROMAN_QUARTERS:
            return ROMAN_QUARTERS[label.lower()]
        either_way = rf"(?:{letter})\.? ?(\d\d?)|(\d\d?)(?:\.?[º°ª]|\.|st|nd|rd|th|er|e|ème)? ?(?:{letter})\.?"
        numbered = letter and re.fullmatch(either_way, label.lower())
        return int(numbered[1] or numbered[2]) if numbered else np.nan

    return field.values.map({label: number(label) for label in field.values.dropna().unique()}).astype(float)


def _dates(numbers: dict[str, pd.Series]) -> pd.Series:
    year = numbers["year"]
    month = numbers.get("month", 3 * numbers.get("quarter", 2 * numbers.get("half", 1) - 1) - 2)
    months = ((year - 1970) * 12 + month - 1).where(np.less_equal(month, np.full(len(year), 12)))
    first = months.to_numpy().astype("datetime64[M]")
    if "week" in numbers:
        monday = np.busday_offset(first.astype("datetime64[D]") + 3, 0, roll="backward", weekmask="Mon")
        dates = monday + (7 * (numbers["week"] - 1)).to_numpy().astype("timedelta64[D]")
    else:
        day = numbers.get("day", numbers.get("day of year", year * 0 + 1))
        dates = first + (day - 1).to_numpy().astype("timedelta64[D]")
        if "day" in numbers:
            dates = np.where(dates.astype("datetime64[M]") == first, dates, np.datetime64("NaT", "D"))
    return pd.Series(dates.astype("datetime64[ms]"), year.index)
