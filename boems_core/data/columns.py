"""An input column: how its values become the one float coordinate that a kernel sees, and back."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.data.month_grid import MonthGrid, Times, distinct_times, find_month_grid

Kind = Literal["number", "time", "category"]
Unit = Literal["years", "days"]
Precision = Literal["year", "quarter", "month", "day", "minute", "second"]

DAYS_IN_YEAR = 365.25
MS_IN_DAY = 86_400_000
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
BLANK = "(none)"  # the first level of a category that is often left blank, such as the names of holidays
NOT_GIVEN = "(blank)"  # in a table, the level of the few rows that have no label
_NEW_NAME = "(new)"  # in such a category, any coordinate past its levels

_DAYS_IN = {
    spelling: days
    for spellings, days in {
        "y yr yrs year years": DAYS_IN_YEAR,
        "q quarter quarters": DAYS_IN_YEAR / 4,
        "mo month months": DAYS_IN_YEAR / 12,
        "w wk week weeks": 7.0,
        "d day days": 1.0,
        "h hr hrs hour hours": 1 / 24,
        "min mins minute minutes": 1 / 1440,
        "s sec secs second seconds": 1 / 86_400,
    }.items()
    for spelling in spellings.split()
}
_LENGTH = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*([a-z]*)")
# A length is told in the first unit that it reaches, in days.
_SPOKEN_FROM = {"years": 330.0, "days": 1.5, "hours": 1.5 / 24, "minutes": 1.5 / 1440, "seconds": 0.0}


@dataclass(frozen=True)
class Column:
    """One input.

    A number is its own coordinate, and a category's coordinate is its place in `levels`. A time is in years
    if it has a `grid` of months, and otherwise in days since 1970, by the local clock.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    unit: Unit | None = None
    grid: MonthGrid | None = None
    precision: Precision = "day"
    order: tuple[str, ...] = ()
    """Of a category whose source ranks its labels: those, from the lowest."""

    @classmethod
    def for_times(cls, name: str, times: Times) -> "Column":
        """A time column with the calendar that these times follow."""
        distinct = distinct_times(times.astype("datetime64[ms]"))
        if grid := find_month_grid(distinct):
            step = np.gcd.reduce(np.diff(distinct.astype("datetime64[M]").astype(np.int64)))
            precision: Precision = "year" if step % 12 == 0 else "quarter" if step == 3 else "month"
            return cls(name, "time", unit="years", grid=grid, precision=precision)
        clock = distinct.astype(np.int64) % MS_IN_DAY
        precision = "second" if (clock % 60_000).any() else "minute" if clock.any() else "day"
        return cls(name, "time", unit="days", precision=precision)

    @property
    def has_blank(self) -> bool:
        """Whether the coordinate 0 stands for a row without a label."""
        return self.levels[:1] == (BLANK,)

    @property
    def is_ranked(self) -> bool:
        """Whether its `order` has every label."""
        return bool(self.order) and set(self.levels) <= {*self.order, BLANK, NOT_GIVEN}

    def decode(self, coords: ArrayLike) -> NDArray[Any]:
        """The user's values: floats, labels or datetime64. A coordinate may lie between two steps."""
        coords = np.asarray(coords, dtype=float)
        if self.kind == "category":
            labels = np.array([*self.levels, *[_NEW_NAME] * self.has_blank], dtype=object)
            places = np.clip(np.rint(np.nan_to_num(coords)), 0, len(labels) - 1).astype(int)
            return np.where(np.isnan(coords), "", labels[places])
        if self.kind == "number":
            return coords
        if self.grid:
            return self.grid.to_times(coords)
        return np.rint(coords * MS_IN_DAY).astype(np.int64).astype("datetime64[ms]")

    def encode_times(self, times: Times) -> Floats:
        times = times.astype("datetime64[ms]")
        return self.grid.to_years(times) if self.grid else times.astype(np.int64) / MS_IN_DAY

    def format_value(self, coord: float) -> str:
        if self.kind == "category":
            return str(self.decode([coord])[0])
        if self.kind == "number":
            rounded = float(f"{coord:.6g}")
            return f"{coord:.2f}".removesuffix(".00") if self.unit == "years" else f"{rounded:.15g}"
        if self.grid:
            year, month = divmod(round(coord * 12), 12)
            spellings = {"year": f"{year}", "quarter": f"{year} Q{month // 3 + 1}"}
            return spellings.get(self.precision, f"{MONTH_NAMES[month]} {year}")
        date, clock = str(self.decode([coord])[0]).split("T")
        year_text, month_text, day_text = date.rsplit("-", 2)
        shown = {"minute": clock[:5], "second": clock[:8]}.get(self.precision, "")
        return f"{int(day_text)} {MONTH_NAMES[int(month_text) - 1]} {int(year_text)} {shown}".rstrip()

    def format_length(self, length: float) -> str:
        """A period or a lengthscale to three figures, in the unit that a person would say."""
        if self.unit is None:
            return three_figures(length)
        days = length * _DAYS_IN[self.unit]
        unit = next((unit for unit, least in _SPOKEN_FROM.items() if abs(days) >= least), "years")
        if unit == "days" and self.unit == "years" and days >= 30:
            unit = "months"
        count = three_figures(days / _DAYS_IN[unit])
        return f"{count} {unit.removesuffix('s') if count == '1.00' else unit}"

    def parse_length(self, text: str) -> float:
        """The length of "1y", "6 months" or "12h" in coordinates. A bare number is in coordinates already."""
        match = _LENGTH.fullmatch(text.strip().lower())
        if not match or (match[2] and match[2] not in _DAYS_IN) or not math.isfinite(float(match[1])):
            raise InputError(
                f"'{text}' is not a length. Write a number, or one with a unit: 1y, 6mo, 1w, 7d, 12h, 30min, 10s."
            )
        if not match[2]:
            return float(match[1])
        if self.unit is None:
            raise InputError(f"'{self.name}' has no unit of time, so write '{text}' as a plain number.")
        return float(match[1]) * _DAYS_IN[match[2]] / _DAYS_IN[self.unit]


def three_figures(value: float) -> str:
    """The value as text to three significant figures, or whole from 1,000 on."""
    if 999.5 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:#.3g}".removesuffix(".")
