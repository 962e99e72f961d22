"""What a user can say about how to read a file. Whatever is left unsaid is guessed, with a note."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args
from zoneinfo import available_timezones

from boems_core.base.declared import check_declared, setting
from boems_core.base.errors import InputError

Every = Literal["minute", "hour", "day", "week", "month", "quarter", "year"]
Aggregate = Literal["mean", "sum", "count"]
DecimalMark = Literal["point", "comma"]
Absent = Literal["zero", "unknown"]
FarRows = Literal["keep", "drop"]
Overlap = Literal["add", "replace"]

NO_ERRORS = "none"
KEEP_CODES = "keep"
ROW = "row"  # the input of a table that has no other
ENCODINGS = {  # the usual ones, to offer. Any name that Python knows will do
    "utf-8": "Unicode",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "mac-roman": "Old Mac",
}


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name.strip())
    except (LookupError, ValueError) as error:
        raise InputError(f"There is no encoding '{name}'. The usual ones are {', '.join(ENCODINGS)}.") from error
    return name.strip()


def _time_zone(name: str) -> str:
    if zone := next((zone for zone in available_timezones() if zone.lower() == name.strip().lower()), None):
        return zone
    raise InputError(f"There is no time zone '{name}'. Give one such as Europe/Berlin, America/Chicago or UTC.")


_SPELLINGS = ("encoding", "missing", "dayfirst", "decimal", "zone")
_FOR_ONE_FILE = ("until", "far_rows", "overlap")
ANSWERS: dict[str, dict[Any, str]] = {  # to the questions that a file may raise, in a page's words
    "dayfirst": {True: "Day first", False: "Month first"},
    "decimal": {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"},
    "x": {(ROW,): "Use the rows' numbers"},
    "pool": {True: "They measure one thing"},
    "aggregate": {"sum": "Their sum", "mean": "Their mean", "count": "A count of the rows"},
    "absent": {"zero": "They count as 0", "unknown": "They were not recorded"},
    "far_rows": {"keep": "Keep them", "drop": "Leave them out"},
    "overlap": {"add": "They are further rows", "replace": "They replace the run's"},
}


@dataclass(frozen=True)
class ReadOptions:
    x: tuple[str, ...] = setting(
        (),
        str,
        "The time, or the columns that explain the target, by name or number. A split date is joined into one.",
        label="Inputs",
        metavar="COLUMN",
        repeatable=True,
    )
    y: str | None = setting(None, str, "The column of numbers to model.", label="Target", metavar="COLUMN")
    error: str | None = setting(
        None,
        str,
        f"The column with each row's standard deviation, in the target's units, or '{NO_ERRORS}'.",
        label="Error bars",
        metavar="COLUMN",
    )
    sheet: str | None = setting(None, str, "The sheet of a workbook.", label="Sheet", metavar="SHEET")
    encoding: str | None = setting(
        None, str, "How a text file stores its letters, such as cp1250.", label="Encoding", convert=_text_encoding
    )
    where: tuple[str, ...] = setting(
        (), str, "Keep only these rows.", label="Keep rows with", metavar="COLUMN=VALUE", repeatable=True
    )
    missing: tuple[str, ...] = setting(
        (),
        str,
        f"A value that means 'missing', such as -999, or '{KEEP_CODES}' if none does.",
        label="Missing codes",
        metavar="CODE",
        repeatable=True,
    )
    dayfirst: bool | None = setting(
        None,
        bool,
        "Whether 01/02/2024 is in February or January.",
        label="Order of dates",
        flags="--dayfirst/--monthfirst",
    )
    decimal: DecimalMark | None = setting(
        None, str, "For a 1,234 that could be read either way.", label="Decimal mark", choices=get_args(DecimalMark)
    )
    zone: str | None = setting(
        None,
        str,
        "The local clock for times that are in UTC or have an offset, such as Europe/Berlin.",
        label="Time zone",
        convert=_time_zone,
    )
    wide: bool | None = setting(
        None,
        bool,
        "Years, months or dates are the names of the columns.",
        label="Periods run across the columns",
        flags="--wide/--long",
    )
    since: str | None = setting(None, str, "Keep rows from this date or number on.", label="From", metavar="DATE")
    until: str | None = setting(
        None, str, "Keep rows up to and including this date or number.", label="To", metavar="DATE"
    )
    every: Every | None = setting(
        None, str, "Make one row for each period.", label="One row each", metavar="PERIOD", choices=get_args(Every)
    )
    aggregate: Aggregate | None = setting(
        None,
        str,
        "How a period's rows are combined: average levels (the default), sum amounts, or count events.",
        label="Combine by",
        choices=get_args(Aggregate),
    )
    pool: bool | None = setting(
        None, bool, "Rows at one time are repeated measurements, however they differ.", label="Pool repeats"
    )
    absent: Absent | None = setting(
        None, str, "What a time without a row means.", label="Times without a row", choices=get_args(Absent)
    )
    far_rows: FarRows | None = setting(
        None, str, "For rows far from the rest, as by a mistyped year.", label="Far rows", choices=get_args(FarRows)
    )
    overlap: Overlap | None = setting(
        None,
        str,
        "In an update, for new rows at a time at which the run has several.",
        label="Rows at the run's times",
        choices=get_args(Overlap),
    )

    def __post_init__(self) -> None:
        check_declared(self)

    @property
    def spellings(self) -> "ReadOptions":
        """The options that say how values are written, which hold for the user's other files too."""
        return ReadOptions(**{name: getattr(self, name) for name in _SPELLINGS})

    def spelled_as(self, read_with: Mapping[str, Any]) -> "ReadOptions":
        """With a dataset's own spellings wherever none is given."""
        unsaid = [name for name in _SPELLINGS if getattr(self, name) in (None, ()) and name in read_with]
        return replace(self, **{name: read_with[name] for name in unsaid})

    def for_more_of(self, read_with: Mapping[str, Any]) -> "ReadOptions":
        """With a dataset's own options wherever none is given, but for those that hold for its first file only."""
        lasting = {name: value for name, value in read_with.items() if name not in _FOR_ONE_FILE}
        missing = tuple(dict.fromkeys([*lasting.get("missing", ()), *self.missing]))
        return replace(ReadOptions(**lasting | self.given), missing=missing)

    @property
    def given(self) -> dict[str, Any]:
        """Those that are not left to be guessed, by name."""
        return {name: value for name, value in vars(self).items() if value not in (None, ())}


class AmbiguousError(InputError):
    """The file can be read in two ways, and the field `option` of ReadOptions settles which, as one of `answers`."""

    def __init__(self, message: str, option: str = "dayfirst", answers: tuple[Any, ...] = ()) -> None:
        super().__init__(message)
        self.option, self.answers = option, answers or tuple(ANSWERS[option])

    def offers(self, options: ReadOptions) -> dict[str, Any]:
        """Each answer in a page's words, with the value that it gives the option among these `options`."""
        if self.option != "missing":
            return {ANSWERS[self.option][answer]: answer for answer in self.answers}
        labels = (f"Treat {self.answers[0]} as missing", "Keep it as a number")
        return {label: (*options.missing, answer) for label, answer in zip(labels, self.answers, strict=True)}
