"""Times that are written as bare numbers: years, 20240131, 1871.01, Excel's day counts and Unix's seconds."""

import re
from dataclasses import replace

import pandas as pd

from boems_core.reading.values.cells import Field, quote, spread
from boems_core.reading.values.date_order import WEEK_NAME
from boems_core.reading.values.dates import is_date, parse_dates

TIME_NAME = re.compile(
    r"date|datum|fecha|time|zeit|period|month|monat|quarter|yyyy|epoch|week|woche|semaine|semana"
    r"|(?<![a-z])(ds|dt|ts|data|day|ym|ymd|yw|wk|kw)(?![a-z])",
    re.I,
)
_INSTANT_NAME = re.compile(
    r"\bdate|date(?![a-z])|datum|fecha|stamp|epoch|unix|^(open.?|close.?)?time$|^(ds|dt|ts|month)$", re.I
)
_UNIX_SECONDS = (3e8, 4e9)  # 1979 to 2096
_EXCEL_DAYS = (10_000, 73_000)  # 1927 to 2099
_EXCEL_DAY_OF_1970 = 25_569
_DAYS_TO_1904 = 1_462
YEAR_NAME = re.compile(
    r"(?<![a-z])(years?|yr|yy|yyyy|fy|jahr|ann[ée]e|añ[oa]|anio|anno|ano|jaar|år|rok|vuosi|év|yıl|год|рік)(?![a-z])"
    r"|^(年度?|年份|연도|년)$",
    re.I,
)
_DATE_NAME = re.compile(r".*(date|period)s?", re.I)
_VAGUE_NAME = re.compile(r"x?\d*|t|time", re.I)


def respelled_periods(cells: pd.Series, written: pd.Series, name: str = "") -> tuple[str, pd.Series] | None:
    """If the `written` ones among these numbers all stand for weeks, quarters or months: which, and plainer cells."""

    def all_match(pattern: str) -> bool:
        return bool(spread(written).str.fullmatch(pattern).all() and written.str.fullmatch(pattern).all())

    if all_match(r"(19|20)\d\d[.,]?[0-5]\d"):
        past_months = written.str.len().max() == 6 and written.str[-2:].drop_duplicates().between("14", "53").sum() > 2
        if past_months or WEEK_NAME.search(name):
            return "weeks", cells.str.replace(r"^(\d{4})[.,]?", r"\1-W", regex=True)
    if all_match(r"X?(1[5-9]|20)\d\d[.,][1-4]") and written.str[-1].nunique() == 4:
        return "quarters", cells.str.lstrip("X").str.replace("[.,]", " Q", regex=True)
    if all_match(r"X?\d{4}[.,](0[1-9]|1[012]?)") and written.str.contains(r"[.,]0[1-9]").any():
        months = cells.str.lstrip("X").str.replace(r"[.,]1$", ".10", regex=True)
        return "months", months.str.replace("[.,]", "-", regex=True)
    if all_match(r"(0?[1-9]|1[012])\.(1[5-9]|20)\d\d"):
        return "months", cells.str.replace(".", "/")
    if all_match(r"(19|20)\d\d([012]\d\d|3[0-6]\d)"):
        return "dates", cells.str.replace(r"^(\d{4})", r"\1-", regex=True)
    return None


def periods_in_header(names: list[str]) -> dict[str, str]:
    """Names such as 2015.01 or 201941 that run in order across a row, each with its plainer spelling."""
    written = [name for name in names if re.fullmatch(r"X?\d+[.,]\d+|\d{6}", name)]
    if len(written) < max(4, len(names) / 2) or len(set(written)) < len(written):
        return {}
    cells = pd.Series(written, dtype=str)
    if not (periods := respelled_periods(cells, cells)):
        return {}
    times = parse_dates(periods[1]).values
    in_order = times.is_monotonic_increasing or times.is_monotonic_decreasing
    return dict(zip(written, periods[1], strict=True)) if in_order else {}


def as_time(
    numbers: Field, cells: pd.Series, unnamed_first: bool, dayfirst: bool | None, counts_from_1904: bool
) -> Field | None:
    """The column as a time, if its name (or its place) and all its values say that it is one."""
    name, known = str(cells.name), numbers.values.dropna()
    if known.empty or not (unnamed_first or TIME_NAME.search(name) or _turns_years(known)):
        return None
    written = cells[numbers.values.notna().to_numpy()]
    if periods := respelled_periods(cells, written, name):
        return _noting(parse_dates(periods[1]), written, periods[0])
    is_packed = written.str.fullmatch(r"\d{6}|\d{8}|\d{10}|\d{12}|\d{14}")
    # A table of years may follow that of the months.
    if is_packed.mean() > 0.8 and written[~is_packed].str.fullmatch(r"(1[5-9]|20)\d\d").all():
        sample = spread(written)
        if sample.map(lambda cell: is_date(cell.ljust(12, "0") if len(cell) == 10 else cell)).mean() > 0.9:
            return _noting(parse_dates(cells), written)
    if not _INSTANT_NAME.search(name):
        return None
    if written.str.fullmatch(r"[0-3]?\d[0-3]\d(19|20)\d\d").all():
        return _noting(
            parse_dates(cells.str.replace(r"^(\d\d?)(\d\d)(\d{4})$", r"\1/\2/\3", regex=True), dayfirst), written
        )
    for per_second in (1, 1e3, 1e6, 1e9):
        if (known / per_second).between(*_UNIX_SECONDS).all():
            field = _from_milliseconds(numbers.values * (1000 / per_second), written, "Unix time, in UTC")
            return replace(field, in_utc=True)
    # A bare time may be seconds, but those do not end in the .2083333 of five o'clock.
    minutes = known * 1440
    has_clocks = ((minutes - minutes.round()).abs() < 1e-3).all() and (known.round(4) != known).any()
    if known.between(*_EXCEL_DAYS).all() and (has_clocks or not name.lower().endswith("time")):
        seconds = ((numbers.values - _EXCEL_DAY_OF_1970 + _DAYS_TO_1904 * counts_from_1904) * 86_400).round()
        return _from_milliseconds(seconds * 1000, written, "Excel's count of days")
    return None


def _turns_years(known: pd.Series) -> bool:
    """Whatever it is called, a count that goes on from 201952 to 202001, or from 201912, is one of weeks or months."""
    if not 190_000 < known.min() < known.max() < 210_000:
        return False
    steps = known.drop_duplicates().sort_values().diff().dropna()
    return bool(steps.isin((48, 49, 89)).any() and steps.isin((1, 48, 49, 89)).mean() > 0.9)


def _from_milliseconds(milliseconds: pd.Series, written: pd.Series, what: str) -> Field:
    times = pd.Series(milliseconds.round().to_numpy().astype("datetime64[ms]"), milliseconds.index, name=written.name)
    return _noting(Field("time", times), written, what)


def _noting(field: Field, written: pd.Series, what: str = "dates") -> Field:
    first = field.values.dropna()
    example = f": {quote(written.iloc[0])} is {first.iloc[0].date()}" if len(first) else ""
    return replace(field, notes=(f"{quote(written.name)} was read as {what}{example}.", *field.notes))


def holds_years(values: pd.Series) -> bool:
    """Whether a numeric column is calendar years, by its name or, where that says little, by its range."""
    name, first, last = str(values.name), values.min(), values.max()
    if YEAR_NAME.search(name):
        return not (first < 0 or last > 3000)
    if _DATE_NAME.fullmatch(name):
        return bool(1500 <= first <= last <= 2200)
    # Seconds and wavelengths lie anywhere, but a record of years ends near the present.
    return bool(_VAGUE_NAME.fullmatch(name) and first >= 1500 and 1900 <= last <= 2100)
