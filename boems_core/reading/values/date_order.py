"""One order of day, month and year, and one century, for a whole column of dates."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.data.columns import MONTH_NAMES
from boems_core.data.date_spellings import LATEST_SHORT_YEAR, ORDERS, Day, Order, possible_days
from boems_core.data.month_grid import Times
from boems_core.reading.options import AmbiguousError
from boems_core.reading.values.cells import quote

YEAR_AND_COUNT = re.compile(r"([12]\d{3}) ?[-/–:_ ] ?(\d\d?|[12]\d{3})|(\d\d?)[-/_ ]((?:19|20)\d\d)")
WEEK_NAME = re.compile(r"week|woche|semaine|semana|settimana|(?<![a-z])(wk|kw|yw)(?![a-z])", re.I)


@dataclass(frozen=True)
class Days:
    """For each distinct spelling, its first day (NaT if it is no date) and the period that it names."""

    times: Times
    grains: list[str]
    notes: tuple[str, ...] = ()
    problem: InputError | None = None


def settle_days(spellings: pd.Series, dayfirst: bool | None) -> Days:
    """`spellings` are a column's distinct dates in file order, indexed by the line where each first stands."""
    name, texts = quote(spellings.name), spellings.tolist()
    if any(periods := _counted_periods(texts, name)):
        times_of_periods, grain = _to_times(periods), next(day.grain for day in periods if day)
        note = f"{name} was read as {grain}s: {quote(texts[0])} starts on {times_of_periods[0]}."
        return Days(times_of_periods, [grain] * len(texts), (note,))
    possible = [possible_days(text) for text in texts]
    readings = {order: [days.get(order) for days in possible] for order in ORDERS}
    times = {order: _to_times(days) for order, days in readings.items()}
    order, notes, problem = _choose_order(spellings, times, possible, dayfirst)
    days = readings[order]
    if short := [place for place, day in enumerate(days) if day and day.short]:
        notes.append(f"{name} has no centuries: {quote(texts[short[0]])} was read as {times[order][short[0]]}.")
        if _lacks_years([days[place] for place in short], times[order][short]):
            problem = InputError(f"Dates in {name} such as {quote(texts[short[0]])} need a year of four digits.")
    return Days(times[order], [day.grain if day else "" for day in days], tuple(notes), problem)


def _choose_order(
    spellings: pd.Series, times: dict[Order, Times], possible: list[dict[Order, Day]], dayfirst: bool | None
) -> tuple[Order, list[str], InputError | None]:
    name = quote(spellings.name)
    known = {order: ~np.isnat(values) for order, values in times.items()}
    most = max(mask.sum() for mask in known.values())
    best = [order for order in ORDERS if known[order].sum() == most]

    def cell(mask: np.ndarray) -> str:
        return f"{quote(spellings[mask].iloc[0])} on line {spellings.index[mask][0]}"

    only_day, only_month = known["dmy"] & ~known["mdy"], known["mdy"] & ~known["dmy"]
    has_days = any(day.grain == "day" for days in possible for day in days.values())
    if has_days and dayfirst is not None:
        order: Order = "dmy" if dayfirst else "mdy"
        if (against := only_month if dayfirst else only_day).any():
            first = "day" if dayfirst else "month"
            return (
                order,
                [],
                InputError(f"{cell(against)} of {name} cannot have its {first} first. Drop --{first}first."),
            )
        return order, [], None
    if has_days and only_day.any() and only_month.any() and best != ["ymd"]:
        mixed = f"{name} mixes day-first dates ({cell(only_day)}) with month-first ones ({cell(only_month)})."
        return best[0], [], InputError(f"{mixed} Write them all in one order.")

    rivals = [order for order in best if not np.array_equal(times[order], times[best[0]], equal_nan=True)]
    if not rivals:
        return best[0], [], None
    differs = known[best[0]] & (times[best[0]] != times[rivals[0]])
    example = int(differs.argmax())
    unevenness = {order: _unevenness(times[order][known[order]]) for order in best}
    # A year in front is rare with two digits, so it has to be clearly the most even to count as a rival.
    if has_days and "ymd" in best[1:] and unevenness["ymd"] >= min(unevenness[order] for order in best[:-1]):
        best.remove("ymd")
    even = [order for order in best if unevenness[order] <= 3 * min(unevenness.values())]
    if len(even) > 1 and "dmy" in even and spellings[differs].str.contains(r"^\d+\.\d+\.").all():
        even = ["dmy"]  # nobody writes month.day.year
    if len(even) == 1:
        note = f"In {name}, {cell(differs)} was read as {_spoken(times[even[0]][example])}."
        return even[0], [note + " If that is wrong, give --dayfirst or --monthfirst." * has_days], None
    choices = " or ".join(dict.fromkeys(_spoken(times[order][example]) for order in even))
    question = f"{cell(differs)} of {name} may be {choices}, and no other date settles it."
    if not has_days:
        return best[0], [], InputError(f"{question} Write the years with four digits.")
    return best[0], [], AmbiguousError(f"{question} Give --dayfirst or --monthfirst.")


def _unevenness(times: Times) -> float:
    """The largest gap over the usual one: near 1 for a regular series, and far more when it is misread."""
    gaps = np.diff(np.unique(times)).astype(float)
    return float(gaps.max() / np.median(gaps)) if len(gaps) else 1.0


def _lacks_years(days: list[Day | None], times: Times) -> bool:
    """'Jan 14' may be a month of 2014 or a day of no year. Only months run in order through the file."""
    if any(day and day.grain != "month" for day in days):
        return False
    gaps = np.diff(times).astype(float)
    months = {day.month for day in days if day}
    return len(days) > 2 and (len(months) == 1 or not ((gaps > 0).all() or (gaps < 0).all()) or _unevenness(times) > 8)


def _counted_periods(texts: list[str], name: str) -> list[Day | None]:
    """2019-20, 2019-4 and 2019-37 look like months, but their columns show fiscal years, quarters and weeks."""
    if len(texts) > 1 and all(re.fullmatch(r"[12]\d{3}[-/:]0\d\d", text) for text in texts):
        # 2019-001 is a day of the year, unless the count starts again each year after 12 or 53.
        most = max(int(text[5:]) for text in texts)
        if most <= 53 and len({text[:4] for text in texts}) > 1:
            return [possible_days(f"{text[:4]} {'m' if most <= 16 else 'w'}{text[6:]}").get("ymd") for text in texts]
    pairs = [(one[1] or one[4], one[2] or one[3]) for text in texts if (one := YEAR_AND_COUNT.fullmatch(text))]
    if not pairs or len(pairs) < len(texts):
        return []
    if len(pairs) > 1 and all((int(year) + 1) % 100 == int(count) % 100 for year, count in pairs):
        return [Day(int(year), grain="year") for year, _ in pairs]
    counts = {count for _, count in pairs}
    are_quarters = counts == set("1234") and len(pairs) > 4 and not WEEK_NAME.search(name)
    are_weeks = WEEK_NAME.search(name) or sum(13 < int(count) <= 53 for count in counts) > 2
    if not (are_quarters or are_weeks):
        return []
    return [possible_days(f"{year} {'q' if are_quarters else 'w'}{count}").get("ymd") for year, count in pairs]


def _to_times(days: list[Day | None]) -> Times:
    parts = np.array([(day.year, day.month, day.day, day.short) if day else (0,) * 4 for day in days], dtype=np.int64)
    year, month, day, short = parts.reshape(-1, 4).T
    if short.any():
        # The series ends just before the longest stretch of two-digit years that it does not use.
        used = np.unique(year[short == 1])
        last = used[np.diff(used, append=used[0] + 100).argmax()]
        end = LATEST_SHORT_YEAR - (LATEST_SHORT_YEAR - last) % 100
        year = np.where(short, end - (last - year) % 100, year)
    times = ((year - 1970) * 12 + month - 1).astype("datetime64[M]").astype("datetime64[D]") + (day - 1)
    return np.where(month > 0, times, np.datetime64("NaT", "D"))


def _spoken(time: np.datetime64) -> str:
    year, month, day = map(int, str(time).split("-"))
    return f"{day} {MONTH_NAMES[month - 1]} {year}"
