"""What a time without a row means: that nothing happened, or that nothing is known."""

import re

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.limits import MAX_ROWS
from boems_core.data.columns import DAYS_IN_YEAR, MS_IN_DAY, Column
from boems_core.data.month_grid import Times

_HOUR = 3_600_000
_LONGEST_CLOSURE = 7  # days. A shop that is shut for longer says nothing about its usual sales
_MOST_LOST = 0.1  # of a meter's readings. A series that lacks more keeps no steady beat
_AMOUNT = re.compile(
    r"sales|sold|revenue|turnover|takings|orders|units|quantity|qty|amount|demand|spen[dt]|umsatz|menge|ventes|ventas",
    re.I,
)


def absent_times(times: Times) -> Times:
    """The hours, days, weeks or months that these sorted, distinct times skip, but for those that they always skip."""
    column = Column.for_times("", times)
    ticks = times.astype("datetime64[M]" if column.grid else "datetime64[ms]").astype(np.int64)
    tick = int(np.gcd.reduce(np.diff(ticks)))
    if not tick or not (column.grid or tick >= _HOUR) or np.ptp(ticks) // tick >= MAX_ROWS:
        return times[:0]
    absent = np.setdiff1d(np.arange(ticks[0], ticks[-1], tick), ticks, assume_unique=True)
    if column.grid:
        return column.grid.dates(absent)
    for phase in (lambda ms: ms // MS_IN_DAY % 7, lambda ms: ms % MS_IN_DAY):
        if len(ticks) >= 5 * len(seen := np.unique(phase(ticks))):  # in fewer rows, one may be lacking by chance
            absent = absent[np.isin(phase(absent), seen)]
    return absent.astype("datetime64[ms]")


def may_lack_zeros(values: pd.Series, absent: int) -> bool:
    """Whether values that are never 0 reach so near to it that some of the `absent` ones would be."""
    if not absent or values.min() <= 0:
        return False
    units = values / (1 if (values % 1 == 0).all() else values.min())  # the price of one, perhaps
    if np.allclose(units, units.round()) and _unseen_zeros(units.round().to_numpy()) > 3:  # none by chance: 5%
        return True
    is_amount = bool(_AMOUNT.search(str(values.name))) and values.mean() < 2 * values.std()
    return is_amount and absent > _MOST_LOST * len(values)


def lacks_only_zeros(values: pd.Series, absent: int) -> bool:
    """Whether these are counts that are mostly 1, and whose unseen zeros are about as many as the `absent` ones."""
    is_rare = (values % 1 == 0).all() and values.median() == 1
    return bool(is_rare and absent / 3 < _unseen_zeros(values.to_numpy()) < 3 * absent)


def _unseen_zeros(counts: Floats) -> float:
    """How many zeros go with so many ones and twos (Chao 1987)."""
    ones, twos = np.sum(counts == 1), np.sum(counts == 2)
    return float(ones * (ones - 1) / (2 * (twos + 1)))


def outages(times: Times, totals: Floats, every_gap: bool = False) -> tuple[Times, Times]:
    """The starts and the ends of the stretches in which the record was not kept.

    `times` are sorted and distinct, and `totals` holds what was counted or summed at each. `every_gap` says
    that no time is skipped for any other reason.
    """
    if len(times) < 3:
        return times[:0], times[:0]
    if Column.for_times("", times).grid:  # whichever day stands for a month, it is the whole month that is skipped
        times = times.astype("datetime64[M]").astype(times.dtype)
    coords = (column := Column.for_times("", times)).encode_times(times)
    gaps = np.diff(coords)
    step = np.quantile(gaps, 0.5, method="lower")
    skipped = np.maximum(np.rint(gaps / step) - 1, 0)
    is_long, is_seasonal = _long_gaps(times)
    # A meter or a monthly report lacks what it skips. A day that is skipped is a holiday, and rare events skip much.
    is_steady = skipped[~is_long].sum() < _MOST_LOST * len(times) and _unseen_zeros(totals) < 1
    is_daily = not column.grid and round(step, 1) == 1
    lost = np.flatnonzero(
        skipped if every_gap else (is_long | (skipped > 0) & (is_steady and not is_daily)) & ~is_seasonal
    )
    return column.decode(coords[lost] + step), column.decode(coords[lost + 1])


def _long_gaps(times: Times) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the gaps that the others can't explain, and of those that come back a year later, as a winter does."""
    days = times.astype("datetime64[D]").astype(np.int64)
    gaps = np.diff(days)
    between = gaps[gaps > 0] if gaps.any() else np.ones(1)
    # Were their tail exponential, one series in a hundred would have a longer one.
    is_long = gaps > max(np.quantile(between, 0.9) * np.log10(100 * len(between)), _LONGEST_CLOSURE + 1)
    middles = (days[:-1] + days[1:]) / 2
    is_seasonal = np.zeros_like(is_long)
    for shift in (-DAYS_IN_YEAR, DAYS_IN_YEAR):
        other = np.searchsorted(days, middles + shift)
        is_seasonal |= np.concatenate([[False], is_long, [False]])[other] & (other != np.arange(1, len(days)))
    return is_long, is_long & is_seasonal
