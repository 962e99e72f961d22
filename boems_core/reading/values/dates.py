"""Columns of dates, with or without a clock and a UTC offset."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boems_core.base.errors import InputError
from boems_core.data.date_spellings import Grain, possible_days
from boems_core.reading.values.cells import (
    FIGURES,
    LONGEST_VALUE,
    Field,
    account_for_unread,
    cast,
    extract,
    holds_only,
    quote,
    spread,
    to_floats,
)
from boems_core.reading.values.date_order import YEAR_AND_COUNT, settle_days
from boems_core.reading.values.durations import is_duration, parse_durations

_CLOCK = (
    r"(?P<hour>\d{1,2})(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?P<half>[ap]\.? ?m\.?)?"
    r" ?(?:z|utc|gmt|mes?z|[a-z]{1,3}t)? ?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?(?: [a-z]{3,4})?"
)
# A bare hour follows only a whole ISO date, so that the year of "1 Jan 20" is not taken for one.
_DATE_AND_CLOCK = (
    r"(?P<date>.*?\d)(?:t|,? +(?:at |- )?|_)"
    r"(?P<clock>\d{1,2}(?::\d\d|h\d\d|\.\d\d\.\d\d| ?[ap]\.?m).*)"
    r"|(?P<iso>\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4})[t ](?P<hour>\d\d?(?:\.\d\d)?z?)"
)
# Rarer layouts, each with the way to write it as a date and then a clock.
_REWRITES = (
    (r" \([a-z ]+\)$| uhr$", ""),
    (r"^(.*:.*[\dm]) (?:[-–]|to|bis) \d[^;|\t]*:[^;|\t]*$", r"\1"),  # an interval stands for its start
    (r"^(\d{4}-\d\d-\d\d[t ]\d\d:[^/]*)/\d{4}-\d\d-\d\d.*$", r"\1"),
    (r"^(?:week|wk|kw|w) ?\d\d? \((.+)\)$", r"\1"),
    (r"^(\d{8}) ?[-–_] ?\d{8}$", r"\1"),
    (r" [-–] (\d\d?\.\d\d?\.\d{2,4})$", r"-\1"),  # the end of a range, which is no clock
    (r"^(\d{8})(\d\d)$", r"\1 \2:00"),
    (r"^(\d{8})[t _]?(\d\d)(\d\d)(z?)$", r"\1 \2:\3\4"),
    (r"^(\d{8})[t _]?(\d\d)(\d\d)(\d\d)(z?)$", r"\1 \2:\3:\4\5"),
    (r"^([a-z]{3} [a-z]{3} +\d+) (\d\d:\d\d:\d\d(?: [a-z]+| [+-]\d{4})?) (\d{4})$", r"\1 \3 \2"),
    (r"^(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?),? (\d.{5,})$", r"\2 \1"),
    (r"^([^: ]+\d{4}):(\d\d:\d\d)", r"\1 \2"),
)
_COMPILED_REWRITES = [(re.compile(pattern), plainer) for pattern, plainer in _REWRITES]
_ONLY_A_NUMBER = re.compile(r"-?\d+[.,]\d+|-?\d{0,3}")
_COMMON_SHAPE = r"[\d./-]{9}\d[t ]\d\d?:\d\d.*"
_SPLIT, _IS_CLOCK = re.compile(_DATE_AND_CLOCK), re.compile(_CLOCK)
_FINEST_FIRST: tuple[Grain, ...] = ("day", "week", "month", "quarter", "half", "year")


@lru_cache(maxsize=4096)
def is_date(cell: str) -> bool:
    """Whether the cell is a date in some order of its parts, with or without a clock."""
    if len(cell) > LONGEST_VALUE or _ONLY_A_NUMBER.fullmatch(cell):
        return False
    text = _rewritten(cell)
    if split := _SPLIT.fullmatch(text):
        clock = _IS_CLOCK.fullmatch(split["clock"] or split["hour"])
        return bool(clock and possible_days(split["date"] or split["iso"]))
    return bool(YEAR_AND_COUNT.fullmatch(text) or possible_days(text))


def is_clock(cell: str) -> bool:
    """A time of day, or a time that has elapsed."""
    if len(cell) > LONGEST_VALUE or _ONLY_A_NUMBER.fullmatch(cell):
        return False
    clock = _IS_CLOCK.fullmatch(_rewritten(cell))
    is_of_day = clock and int(clock["hour"]) <= 24 and (":" in cell or clock["second"] or clock["half"])
    return bool(is_of_day) or is_duration(cell)


def _rewritten(cell: str) -> str:
    text = cell.lower()
    for pattern, plainer in _COMPILED_REWRITES:
        text = pattern.sub(plainer, text)
    return text


def _all_rewritten(cells: pd.Series) -> pd.Series:
    text = cells if holds_only(cells, FIGURES) else cells.str.lower()
    for pattern, plainer in _REWRITES:
        if spread(text, 1_000).str.count(pattern).any():
            text = text.str.replace(pattern, plainer, regex=True)
    return text


def parse_clocks(cells: pd.Series) -> Field:
    """Times of day and durations, as hours."""
    hours, _ = _hours_and_offsets(_all_rewritten(cells))
    if hours.hasnans:
        hours = hours.fillna(parse_durations(cells))
    notes, problem = account_for_unread(cells, hours.notna(), "time")
    return Field("clock", hours.rename(cells.name), tuple(notes), problem)


def parse_dates(cells: pd.Series, dayfirst: bool | None = None) -> Field:
    """The cells as times. Without `dayfirst`, the column itself must settle the order."""
    return parse_periods(cells, dayfirst)[0]


def parse_periods(
    cells: pd.Series, dayfirst: bool | None = None, keep_mixed: bool = False
) -> tuple[Field, Grain | None]:
    """The first instant of each cell's period, and the kind of period: None if the cells have a clock."""
    if iso := _iso_times(cells):
        return iso
    text = _all_rewritten(cells)
    dates, clocks = _dates_and_clocks(text)
    distinct = dates.drop_duplicates()
    spellings = distinct[distinct.str.contains(r"\d")].rename(cells.name)
    days = settle_days(spellings, dayfirst)
    notes, places = list(days.notes), pc.index_in(pa.array(dates), pa.array(spellings)).fill_null(-1).to_numpy()
    first_days = np.append(days.times, np.datetime64("NaT", "D")).astype("datetime64[ms]")
    times = pd.Series(first_days[places], cells.index, name=cells.name)

    offsets = None
    if clocks.notna().any():
        hours, offsets = _hours_and_offsets(clocks.fillna("0"))
        times = add_hours(times, hours)
    unread_notes, unread_problem = account_for_unread(cells, times.notna(), "date")

    grains = np.array([*days.grains, ""])
    counts = {grain: int((grains == grain)[places].sum()) for grain in _FINEST_FIRST}
    grain = max(counts, key=counts.__getitem__)
    if not keep_mixed and (other := ((grains != grain) & (grains != ""))[places]).any():
        notes.append(
            f"{quote(cells.name)} mixes periods. Each {grain} was kept, and others such as "
            f"{quote(cells[other].iloc[0])} count as missing."
        )
        times = times.mask(other)
    problem = days.problem or _half_converted(spellings) or unread_problem
    in_utc = bool(spread(clocks.dropna()).str.contains(r"(?:z|utc|gmt|\+00:?(?:00)?)$").all() and clocks.count())
    field = Field("time", times, (*notes, *unread_notes), problem, offsets, in_utc)
    return field, None if clocks.notna().any() else grain


def _iso_times(cells: pd.Series) -> tuple[Field, Grain | None] | None:
    """The short way to the same result, for a column of nothing but ISO dates or times, local or in UTC."""
    if not holds_only(cells, b"0123456789-:. TZ") or not spread(cells, 20).str.match(r"$|[12]\d{3}-\d\d-").all():
        return None
    in_utc = bool(spread(cells, 20).str.endswith("Z").any())
    try:
        ticks = cast(cells, pa.timestamp("us", "UTC" if in_utc else None)).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if in_utc and not (cells.str.endswith("Z") | (cells == "")).all():
        return None
    times = pd.Series((ticks + np.timedelta64(500, "us")).astype("datetime64[ms]"), cells.index, name=cells.name)
    return Field("time", times, in_utc=in_utc), "day" if holds_only(cells, b"0123456789-") else None


def _dates_and_clocks(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The clock is NaN where there is none. Cells of the commonest shape are cut without a costly match."""
    if holds_only(text, b"0123456789-./"):
        return text, text.where(np.zeros(len(text), dtype=bool))
    dates, clocks = text.str.slice(0, 10), text.str.slice(11)
    if not (is_other := ~text.str.fullmatch(_COMMON_SHAPE)).any():
        return dates, clocks
    parts = extract(text.where(is_other), _DATE_AND_CLOCK)
    dates = dates.mask(is_other, (parts["date"] + parts["iso"]).fillna(text).array)
    return dates, clocks.mask(is_other, (parts["clock"] + parts["hour"]).array)


def _half_converted(spellings: pd.Series) -> InputError | None:
    """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
    converted = extract(spellings, r"\d{4}-\d\d-(?P<day>\d\d)")["day"].dropna().astype(int)
    left = extract(spellings, r"(?P<a>\d\d?)[/.-](?P<b>\d\d?)[/.-]\d{2,4}").dropna().astype(int)
    if min(len(converted), len(left)) < 2 or converted.max() > 12 or left.max(axis=1).min() <= 12:
        return None
    return InputError(
        f"In {quote(spellings.name)}, only the dates past the 12th are text, first on line {left.index[0]}. A "
        "spreadsheet has probably swapped day and month in the others. Import the original with the right order."
    )


def period_length(cell: str) -> pd.DateOffset:
    """Of the day, week, month or longer period that a date names."""
    grain = next((day.grain for day in possible_days(cell.strip()).values()), "day")
    months = {"month": 1, "quarter": 3, "half": 6, "year": 12}.get(grain, 0)
    return pd.DateOffset(months=months, days={"day": 1, "week": 7}.get(grain, 0))


def add_hours(times: pd.Series, hours: pd.Series) -> pd.Series:
    """Each time so many hours later, to the millisecond."""
    return (times + (hours * 3_600_000).round().to_numpy().astype("timedelta64[ms]")).rename(times.name)


def _hours_and_offsets(clocks: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    """A long column repeats its clocks, so each is read once."""
    places, distinct = pd.factorize(clocks, use_na_sentinel=False)
    hours, offsets = _of_distinct_clocks(pd.Series(distinct))
    hours = hours.take(places).set_axis(clocks.index)
    return hours, None if offsets is None else offsets.take(places).set_axis(clocks.index)


def _of_distinct_clocks(clocks: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    parts = extract(clocks, _CLOCK)
    hour, minute, second, zone_hour, zone_minute = (
        to_floats(parts[name].str.replace(",", "."))
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    hour = hour.mask((parts["half"] != "") & (hour <= 12), hour % 12 + 12 * parts["half"].str.startswith("p"))
    hours = hour + minute.fillna(0) / 60 + second.fillna(0) / 3600
    hours = hours.mask((hours > 24) | (minute > 59) | (second >= 61))
    if zone_hour.isna().all():
        return hours, None
    offsets = (zone_hour * 60 + zone_minute.fillna(0)) * np.where(parts["sign"] == "-", -1, 1)
    return hours, offsets.mask(clocks.str.contains("(?:z|utc|gmt)$") & offsets.isna(), 0.0)


def format_offset(minutes: float) -> str:
    """A UTC offset such as +01:00, and nothing for NaN."""
    if np.isnan(minutes):
        return ""
    return "{}{:02}:{:02}".format("-" if minutes < 0 else "+", *divmod(abs(int(minutes)), 60))
