"""Rows that lie far from a series' own past, in time or in size. They are often slips, and only the user knows."""

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.limits import MIN_ROWS
from boems_core.base.numerals import numeral
from boems_core.data.columns import DAYS_IN_YEAR, Column
from boems_core.reading.options import AmbiguousError
from boems_core.reading.values.cells import count_rows, quote
from boems_core.reading.values.numeric_times import holds_years

# Far is this many times the past's greatest gap or jump. Less asks about a pause or a boom; more lets a tenfold by.
_FAR = 5.0
_LEVEL_ROWS = 5  # their median is a level, which one or two outliers don't move


def far_in_time(times: pd.Series, trusted: pd.Series | None = None) -> pd.Series:
    """A mask of the `times` that an unheard-of gap parts from the `trusted` ones: by default, all but the outermost."""
    if times.dtype.kind != "M" and not holds_years(times):
        return pd.Series(False, times.index)
    days = _in_days(times)
    distinct = np.unique(days.dropna())
    if trusted is None:
        edge = min(MIN_ROWS - 1, len(distinct) // 4)
        core = distinct[edge : len(distinct) - edge]
    else:
        core = np.unique(_in_days(trusted).dropna())
    if len(core) < MIN_ROWS // 2:
        return pd.Series(False, times.index)
    return (days > _reach(core, distinct)) | (-days > _reach(-core[::-1], -distinct[::-1]))


def _in_days(times: pd.Series) -> pd.Series:
    return (
        (times - pd.Timestamp(0).as_unit("ms")).dt.total_seconds() / 86_400
        if times.dtype.kind == "M"
        else times * DAYS_IN_YEAR
    )


def _reach(core: Floats, distinct: Floats) -> float:
    """The last time before the first far gap that follows the `core`."""
    times = np.concatenate([core, distinct[distinct > core[-1]]])
    gaps = np.diff(times)
    longest, span = np.maximum.accumulate(gaps)[:-1], times[1:-1] - times[0]
    # A pause within a season is no mistyped year, unless it outlasts all that came before.
    least = np.minimum(span, DAYS_IN_YEAR / 2) if np.median(gaps) < DAYS_IN_YEAR / 2 else span
    far = np.flatnonzero((gaps[1:] > np.maximum(_FAR * longest, least)) & (times[1:-1] >= core[-1]))
    return float(times[far[0] + 1] if len(far) else times[-1])


def ask_about_times(times: pd.Series, is_far: pd.Series) -> AmbiguousError:
    """The question about the `times` that are far."""
    first, start, end = map(_spoken, (times[is_far].min(), times[~is_far].min(), times[~is_far].max()))
    return AmbiguousError(
        f"{count_rows(int(is_far.sum()), 'lies', 'lie')} far from the rest, which run from {start} to {end}: "
        f"{quote(times.name)} has {first}. If that is mistyped, mend it or give --far-rows drop. If it is right, give "
        "--far-rows keep.",
        "far_rows",
    )


def _spoken(time: pd.Timestamp | float) -> str:
    return str(time.date()) if isinstance(time, pd.Timestamp) else Column("", unit="years").format_value(time)


def check_unit(past: pd.Series, added: pd.Series, revisions: pd.DataFrame, is_series: bool) -> None:
    """Asks if a column's `added` values, or most `revisions` (before, now), differ in size from its `past`."""
    name, sizes, new = quote(past.name), _sizes(past), _sizes(added)
    pairs = revisions[(revisions != 0).all(axis=1)].dropna().abs().to_numpy()
    jump = _jump_in_series(sizes, new) if is_series else _jump_in_table(sizes, new)
    if len(pairs) >= _LEVEL_ROWS and abs(np.median(np.log(pairs[:, 1] / pairs[:, 0]))) > np.log(_FAR):
        jump = float(np.median(pairs[:, 0])), float(np.median(pairs[:, 1]))
    if jump:
        raise AmbiguousError(
            f"{name} goes from about {numeral(jump[0], 3)} to {numeral(jump[1], 3)} in the new rows, far more than it "
            "ever changed. If they are in another unit, convert them. If they are right, give --far-rows keep.",
            "far_rows",
            answers=("keep",),
        )


def _sizes(values: pd.Series) -> Floats:
    return values[values != 0].dropna().abs().to_numpy()  # 0 is 0 in any unit


def _jump_in_series(past: Floats, new: Floats) -> tuple[float, float] | None:
    rows = min(len(new), _LEVEL_ROWS, len(past) // 4)
    if not rows:
        return None
    levels = pd.Series(np.concatenate([past, new])).rolling(rows).median().dropna().to_numpy()
    before, after = levels[:-rows], levels[rows:]
    factors, steps, seen = np.abs(np.log(after / before)), np.abs(after - before), len(past) - 2 * rows + 1
    # A series that nears 0 changes by a large factor in an ordinary step.
    is_far = (factors > factors[:seen].max() + np.log(_FAR)) & (steps > steps[:seen].max())
    place = int(np.argmax(factors * is_far))
    return (before[place], after[place]) if is_far.any() else None


def _jump_in_table(past: Floats, new: Floats) -> tuple[float, float] | None:
    if not (len(past) and len(new)) or past.min() / _FAR <= np.median(new) <= past.max() * _FAR:
        return None
    return float(np.median(past)), float(np.median(new))
