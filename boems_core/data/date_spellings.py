"""The days that one written date could stand for. Choosing among them is a matter for the whole column."""

import re
import unicodedata
from datetime import date, timedelta
from typing import Literal, NamedTuple

Order = Literal["dmy", "mdy", "ymd"]
Grain = Literal["day", "week", "month", "quarter", "half", "year"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")
LATEST_SHORT_YEAR = 2040


class Day(NamedTuple):
    """The first day of a period. A `short` year has two digits or fewer, and no century yet."""

    year: int
    month: int = 1
    day: int = 1
    grain: Grain = "day"
    short: bool = False


_MONTHS_IN = (
    "january february march april may june july august september october november december",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_MONTHS = {
    name[:letters]: month
    for language in _MONTHS_IN
    for month, name in enumerate(language.split(), 1)
    for letters in (3, 4, 5, None)
    if name[:letters] != "jui"
} | {"mrz": 3, "mrt": 3, "maerz": 3, "maj": 5}
_WEEKDAYS_IN = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunes martes miercoles jueves viernes sabado domingo",
)
_WEEKDAYS = {name[:letters] for name in " ".join(_WEEKDAYS_IN).split() for letters in (2, 3, 4, 5, None)}
_FILLER = {"st", "nd", "rd", "th", "of", "de", "er", "fy"} | (_WEEKDAYS - {"mar", "mart", "mo"})
_FIRST_WORD = re.compile(r"([a-z]+)\.?,? +(\w+\W+\w+\W+\w+.*)")
ROMAN_QUARTERS = {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_PERIOD_LETTERS: dict[str, tuple[Grain, int]] = {
    **dict.fromkeys(
        ("q", "qtr", "quarter", "quartal", "t", "trim", "trimestre", "k", "kwartaal", "kvartal"), ("quarter", 3)
    ),
    **dict.fromkeys(("h", "s"), ("half", 6)),
    **dict.fromkeys(("m", "mm"), ("month", 1)),
    **dict.fromkeys(("w", "wk", "week", "kw"), ("week", 0)),
}
_COMPACT = re.compile(r"(1[5-9]\d\d|2[01]\d\d)(\d\d)(\d\d)?")
_YEAR = re.compile(r"(?:x|y|yr|fy|cy)? ?(\d{4})(?: \[yr\d{4}\]| ?\*+|年)?")
_FISCAL_YEAR = re.compile(r"(?:fy|cy) ?['-]?(\d\d|\d{4})(?:[-/](?:\d\d){1,2})?")
_DAY_OF_YEAR = re.compile(r"(1[5-9]\d\d|2[01]\d\d)[-/:](\d{3})")
_FULL_YEAR, _CLOSING_YEAR = (
    re.compile(r"(?<!\d)[12]\d{3}(?!\d)|\d[/.]\d\d?[/.]\d\d"),
    re.compile(r"(?:,? |[./-])[12]\d{3}$"),
)
_RANGE_DASH = re.compile(r" (?:to|bis|au|al|a|through) | ?(?:--?|—|~|\.\.|/|_) ?")
_ALLOWED = re.compile(r"[a-z0-9][a-z0-9 ,.:/'_\-年月日]{1,40}")


def month_number(name: str) -> int | None:
    """From 1 to 12 for a month's name or its abbreviation, and None for any other word."""
    return _MONTHS.get(_folded(name).rstrip("."))


def possible_days(text: str) -> dict[Order, Day]:
    """What a date without a clock means under each order of its parts that makes it a real date."""
    text = _folded(text)
    return _of_one_date(text) or (_start_of_range(text) if len(text) > 9 and _FULL_YEAR.search(text) else {})


def _start_of_range(text: str) -> dict[Order, Day]:
    """A period that is written as a range stands for its start, which may leave its month and year to the end."""
    for dash in _RANGE_DASH.finditer(text):
        start, end = text[: dash.start()], text[dash.end() :]
        year = _CLOSING_YEAR.search(end)
        if not year or _FULL_YEAR.search(start):
            spellings = [(start, end)]
        elif start.rstrip(".").isdigit():  # 7-13 Oct 2019
            spellings = [(re.sub(r"^\d+", start.rstrip("."), end), end)] if end[0].isdigit() else []
        else:  # Oct 7 - Oct 13, 2019 and Oct 7-13, 2019
            spellings = [(start.rstrip(".") + year[0], whole) for whole in (end, f"{start.split(' ')[0]} {end}")]
        for first, last in spellings:
            firsts, lasts = _of_one_date(first), _of_one_date(last)
            days = {o: day for o, day in firsts.items() if o in lasts and day.grain == lasts[o].grain != "year"}
            if first != start:  # Dec 30 - Jan 5, 2020
                days = {
                    o: _day(str(d.year - (d.month > lasts[o].month)), d.month, d.day, d.grain) or d
                    for o, d in days.items()
                }
            if days:
                return {order: day for order, day in days.items() if day <= lasts[order]}
    return {}


def _of_one_date(text: str) -> dict[Order, Day]:
    if (opening := _FIRST_WORD.fullmatch(text)) and opening[1] in _WEEKDAYS:
        text = opening[2]
    if year := _YEAR.fullmatch(text):
        return _in_any_order(_day(year[1], grain="year"))
    if fiscal := _FISCAL_YEAR.fullmatch(text):
        return _in_any_order(_day(fiscal[1], grain="year"))
    if ordinal := _DAY_OF_YEAR.fullmatch(text):
        day = date(int(ordinal[1]), 1, 1) + timedelta(int(ordinal[2]) - 1)
        return _in_any_order(Day(day.year, day.month, day.day) if day.year == int(ordinal[1]) else None)
    if compact := _COMPACT.fullmatch(text):
        return _in_any_order(_day(compact[1], compact[2], compact[3] or 1, "day" if compact[3] else "month"))
    if not _ALLOWED.fullmatch(text):
        return {}
    tokens = [token for token in re.findall(r"[a-z]+|[0-9]+", text) if token not in _FILLER]
    numbers = [token for token in tokens if token.isdigit()]
    words = [token for token in tokens if not token.isdigit()]
    if not words:
        return {} if re.match(r"\d\d?:", text) else _from_numbers(numbers, text)
    if len(words) == 1 and words[0] in _MONTHS:
        return _with_month_name(_MONTHS[words[0]], numbers, name_first=tokens[0] == words[0])
    if len(words) == 1 and words[0] in _PERIOD_LETTERS and len(numbers) == 2:
        return _in_any_order(_numbered_period(words[0], numbers, tokens))
    if len(words) == len(numbers) == 1 and words[0] in ROMAN_QUARTERS and len(numbers[0]) == 4:
        return _in_any_order(_day(numbers[0], 3 * ROMAN_QUARTERS[words[0]] - 2, grain="quarter"))
    if words == ["m", "d"] and len(numbers) == 3:
        return _from_numbers(numbers, "")
    return {}


def _from_numbers(numbers: list[str], text: str) -> dict[Order, Day]:
    if len(numbers) == 3 and len(set(re.findall(r"[-/.,]", text))) <= 1 and "," not in text:
        first, second, third = numbers
        if len(first) == 4:
            return _in_any_order(_day(first, second, third))
        year_first = _day(first, second, third) if len(first) == len(third) == 2 else None
        if len(third) == 1:
            return {}
        return _real({"dmy": _day(third, second, first), "mdy": _day(third, first, second), "ymd": year_first})
    if len(numbers) == 2 and not re.search("[.,]", text):
        first, second = numbers
        year_first, year_last = _day(first, second, grain="month"), _day(second, first, grain="month")
        if 4 in (len(first), len(second)):
            return _in_any_order(year_first if len(first) == 4 else year_last)
        return _real({"ymd": year_first, "mdy": year_last})
    return {}


def _with_month_name(month: int, numbers: list[str], name_first: bool) -> dict[Order, Day]:
    if len(numbers) == 1:
        return _in_any_order(_day(numbers[0], month, grain="month"))
    if len(numbers) != 2:
        return {}
    first, second = numbers
    return _in_any_order(
        _day(first, month, second) if len(first) == 4 and not name_first else _day(second, month, first)
    )


def _numbered_period(letter: str, numbers: list[str], tokens: list[str]) -> Day | None:
    grain, months = _PERIOD_LETTERS[letter]
    count_first = tokens[0] == letter or (len(numbers[1]) > len(numbers[0]))
    count, year = numbers if count_first else numbers[::-1]
    if len(year) != 4 and letter != "q":
        return None
    if months:
        return _day(year, (int(count) - 1) * months + 1, grain=grain)
    try:
        monday = date.fromisocalendar(int(year), int(count), 1)
    except (ValueError, OverflowError):
        return None
    return Day(monday.year, monday.month, monday.day, "week")


def _day(year: str, month: str | int = 1, day: str | int = 1, grain: Grain = "day") -> Day | None:
    if len(year) not in (1, 2, 4) or len(str(month)) > 2 or len(str(day)) > 2:
        return None
    short = len(year) < 4
    try:
        date(int(year) + 2000 * short, int(month), int(day))
    except ValueError:
        return None
    return Day(int(year), int(month), int(day), grain, short)


def _in_any_order(day: Day | None) -> dict[Order, Day]:
    return _real(dict.fromkeys(ORDERS, day))


def _real(days: dict[Order, Day | None]) -> dict[Order, Day]:
    return {order: day for order, day in days.items() if day}


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.lower().replace("–", "-"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
