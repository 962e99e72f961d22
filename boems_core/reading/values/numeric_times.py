"""Times that are written as bare numbers: 20240131, 1871.01, Excel's day counts and Unix's seconds."""

import re
from dataclasses import replace

import pandas as pd

from boems_core.reading.values.cells import Field, quote, spread
from boems_core.reading.values.dates import is_date, parse_dates

TIME_NAME = re.compile(
    r"date|datum|fecha|time|zeit|period|month|monat|quarter|yyyy|epoch|(?<![a-z])(ds|dt|ts|data|day|week|ym|ymd)(?![a-z])",
    re.I,
)
_INSTANT_NAME = re.compile(r"date|datum|fecha|stamp|epoch|unix|^(open.?|close.?)?time$|^(ds|dt|ts|month)$", re.I)
_UNIX_SECONDS = (3e8, 4e9)  # 1979 to 2096
_EXCEL_DAYS = (10_000, 73_000)  # 1927 to 2099
_EXCEL_DAY_OF_1970 = 25_569


def as_time(numbers: Field, cells: pd.Series, unnamed_first: bool, dayfirst: bool | None) -> Field | None:
    """The column as a time, if its name (or its place) and all its values say that it is one."""
    name, known = str(cells.name), numbers.values.dropna()
    if known.empty or not (unnamed_first or TIME_NAME.search(name)):
        return None
    written = cells[numbers.values.notna().to_numpy()]
    if "week" in name.lower() and written.str.fullmatch(r"(19|20)\d\d[0-5]\d").all():
        return _noting(parse_dates(cells.str.replace(r"^(\d{4})", r"\1-W", regex=True)), written, "weeks")
    if written.str.fullmatch(r"(1[5-9]|20)\d\d[.,][1-4]").all() and written.str[-1].nunique() == 4:
        return _noting(parse_dates(cells.str.replace("[.,]", " Q", regex=True)), written, "quarters")
    is_packed = written.str.fullmatch(r"\d{6}|\d{8}|\d{10}|\d{12}|\d{14}")
    # A table of years may follow that of the months.
    if is_packed.mean() > 0.8 and written[~is_packed].str.fullmatch(r"(1[5-9]|20)\d\d").all():
        sample = spread(written)
        if sample.map(lambda cell: is_date(cell.ljust(12, "0") if len(cell) == 10 else cell)).mean() > 0.9:
            return _noting(parse_dates(cells), written)
    if written.str.fullmatch(r"\d{4}[.,](0[1-9]|1[012]?)").all() and written.str.contains(r"[.,]0[1-9]").any():
        months = cells.str.replace(r"[.,]1$", ".10", regex=True).str.replace("[.,]", "-", regex=True)
        return _noting(parse_dates(months), written)
    if written.str.fullmatch(r"(0?[1-9]|1[012])\.(1[5-9]|20)\d\d").all():
        return _noting(parse_dates(cells.str.replace(".", "/")), written)
    if not _INSTANT_NAME.search(name):
        return None
    if written.str.fullmatch(r"[0-3]?\d[0-3]\d(19|20)\d\d").all():
        return _noting(
            parse_dates(cells.str.replace(r"^(\d\d?)(\d\d)(\d{4})$", r"\1/\2/\3", regex=True), dayfirst), written
        )
    for per_second in (1, 1e3, 1e6, 1e9):
        if (known / per_second).between(*_UNIX_SECONDS).all():
            return _from_milliseconds(numbers.values * (1000 / per_second), written, "Unix time, in UTC")
    if known.between(*_EXCEL_DAYS).all() and not name.lower().endswith("time"):
        seconds = ((numbers.values - _EXCEL_DAY_OF_1970) * 86_400).round()
        return _from_milliseconds(seconds * 1000, written, "Excel's count of days")
    return None


def _from_milliseconds(milliseconds: pd.Series, written: pd.Series, what: str) -> Field:
    times = pd.Series(milliseconds.round().to_numpy().astype("datetime64[ms]"), milliseconds.index, name=written.name)
    return _noting(Field("time", times), written, what)


def _noting(field: Field, written: pd.Series, what: str = "dates") -> Field:
    first = field.values.dropna()
    example = f": {quote(written.iloc[0])} is {first.iloc[0].date()}" if len(first) else ""
    return replace(field, notes=(f"{quote(written.name)} was read as {what}{example}.", *field.notes))
