"""Times that keep to days of the month: the 1st and the 15th, paydays, or each third Friday."""

from collections.abc import Callable
from functools import partial

import numpy as np

from boems_core.data.month_grid import WEEKENDS, MonthGrid, Months, Times, Weekend, on_working_days

Rule = Callable[[Months], Times]  # the sorted days that a series has in these months

_MONTH_END = 31
_RECENT = 100


def following_month_days(days: Times, count: int) -> Times | None:
    """The next `count` days, if a rule on the days of the month explains these sorted, distinct ones."""
    days = days[-_RECENT:]
    months = np.arange(*(days[[0, -1]].astype("datetime64[M]").astype(np.int64) + np.array([0, 1])))
    if len(months) < 3 or len(np.unique(np.diff(days))) == 1:
        return None

    def agreement(rule: Rule) -> float:
        expected = rule(months)
        expected = expected[(days[0] <= expected) & (expected <= days[-1])]
        return len(np.intersect1d(expected, days)) / len(np.union1d(expected, days))

    rule = max(_rules(days, max(1, round(len(days) / len(months)))), key=agreement)
    if agreement(rule) < 0.8:
        return None
    ahead = rule(np.arange(months[-1], months[-1] + count + 2))
    return ahead[ahead > days[-1] + 2][:count]  # a holiday may have brought the last one forward


def _rules(days: Times, each_month: int) -> list[Rule]:
    starts = days.astype("datetime64[M]")
    numbers = (days - starts).astype(np.int64) + 1
    is_last = (days + 1).astype("datetime64[M]") != starts
    rules: list[Rule] = [
        partial(_on_days, _commonest(counted, each_month), roll, weekend)
        for weekend in ((), *WEEKENDS)
        for roll in ("preceding", "following")
        for counted in (numbers, np.where(is_last, _MONTH_END, numbers), np.where(numbers > 25, _MONTH_END, numbers))
    ]
    weekday = _commonest((days.astype(np.int64) + 3) % 7, 1)[0]  # 1 January 1970 was a Thursday
    mask = "".join("01"[day == weekday] for day in range(7))
    return [
        *rules,
        partial(_on_weekdays, _commonest((numbers - 1) // 7, each_month), mask),
        partial(_on_weekdays, [-1], mask),
    ]


def _commonest(values: np.ndarray, count: int) -> list[int]:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:count]].tolist()


def _on_days(numbers: list[int], roll: str, weekend: Weekend, months: Months) -> Times:
    days = np.concatenate([MonthGrid(number).dates(months) for number in numbers]).astype("datetime64[D]")
    return np.unique(on_working_days(days, roll, weekend))


def _on_weekdays(places: list[int], mask: str, months: Months) -> Times:
    """The place 0 is a month's first such weekday, and -1 its last."""
    starts = [(months + (place < 0)).astype("datetime64[M]").astype("datetime64[D]") for place in places]
    return np.unique([np.busday_offset(at, place, "forward", mask) for at, place in zip(starts, places, strict=True)])
