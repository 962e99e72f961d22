"""Rows that stand out before any model is fitted. Those that recur are structure, and the rest may be outliers."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects, label, median_filter
from scipy.special import bdtrc

from boems_core.base.arrays import Floats, Indices, Mask
from boems_core.data.dataset import Dataset

_WILD = 10.0  # times the range between the quartiles, beyond them
# In robust standard deviations about a running median: how far a suspect stretch reaches, and where it ends.
_DEPTH, _EDGE = 5.0, 2.0
_MOST_PHASES, _WIDEST_MEDIAN, _MOST_RUNS = 52, 1_000, 300
_BY_CHANCE = 0.01
_MOSTLY = 0.6  # of its occasions, on which what recurs must have come
_STEPS_PER_CYCLE = 24


def mask_of(rows: Sequence[int] | Indices, count: int) -> Mask:
    mask = np.zeros(count, dtype=bool)
    mask[list(rows)] = True
    return mask


def runs_of(outliers: Mask, is_series: bool = True) -> list[slice]:
    if not is_series:
        return [slice(row, row + 1) for row in np.flatnonzero(outliers).tolist()]
    return [run for (run,) in find_objects(label(outliers)[0])]


def wild(y: Floats, reach: float = _WILD) -> Mask:
    """Values so far out that they would decide a mean or a periodogram alone."""
    low, high = np.quantile(y, [0.25, 0.75])
    if low == high:
        low, high = np.quantile(y, [0.02, 0.98])
    return (high > low) & (np.abs(y - np.clip(y, low, high)) > reach * (high - low))


def standing_out(data: Dataset, y: Floats) -> Floats:
    """1 in a stretch far above the course of `y`, −1 in one far below, and else 0. A model would bend to them."""
    found = np.sign(y - np.median(y)) * wild(y)
    if data.time_input is None or len(y) < 4:
        return found
    times, lag = data.x[:, data.time_input], len(y) // 2
    away = y - times * np.median((y[lag:] - y[:-lag]) / np.maximum(times[lag:] - times[:-lag], 1e-12))
    for period, steps in [(0.0, 0), *zip(data.seasons, np.minimum(data.season_steps, _MOST_PHASES), strict=True)]:
        if period and np.ptp(times) > 2.9 * period:
            phases = np.rint(times / period * steps).astype(int) % steps
            for phase in np.unique(phases):
                away[phases == phase] -= np.median(away[phases == phase])
        away -= median_filter(away, min(lag, _WIDEST_MEDIAN) | 1, mode="mirror")
    away /= 1.4826 * np.median(np.abs(away)) or np.inf
    for stretch in runs_of(away > _EDGE) + runs_of(away < -_EDGE):
        is_stuck = stretch.stop - stretch.start > _DEPTH and not np.ptp(y[stretch])
        if is_stuck or np.abs(away[stretch]).max() > _DEPTH:
            found[stretch] = np.where(found[stretch], found[stretch], np.sign(away[stretch]))
    return found


class Recurrence(NamedTuple):
    """Its lengths are in the coordinates of time."""

    period: float
    width: float
    rows: Mask


def recurrence_of(data: Dataset, odd: Mask) -> Recurrence | None:
    """The runs of `odd` rows that keep to a season, or to a period of their own, as chance would hardly let them."""
    if data.time_input is None or not 2 <= len(runs := runs_of(odd)) <= _MOST_RUNS:
        return None
    times, count = data.x[:, data.time_input], len(runs)
    centres, span = np.array([times[run].mean() for run in runs]), np.ptp(times)
    width = float(np.median([run.stop - run.start for run in runs])) * span / len(times)
    frequencies = np.arange(2 * _STEPS_PER_CYCLE, _STEPS_PER_CYCLE * (count / _MOSTLY + 1)) / (_STEPS_PER_CYCLE * span)
    strength = _strength(frequencies, centres)
    peak = int(np.argmax(strength >= 0.9 * strength.max()))  # the longest period, since its fractions do as well
    own = 1 / frequencies[peak + strength[peak : peak + _STEPS_PER_CYCLE // 2].argmax()]
    for period in (*data.seasons, own):
        turns = centres / period
        turns -= max(turns, key=lambda one: np.cos(2 * np.pi * (turns - one)).clip(0.9).sum())
        slack, occasions = width / 2 / period, max(int(span / period), 1)
        is_near, fitted = np.abs(turns - np.rint(turns)) < max(slack, 0.06), 1 + (period is own)
        if (came := len(np.unique(np.rint(turns[is_near])))) <= fitted or came < _MOSTLY * occasions:
            continue
        line = np.polyfit(np.rint(turns[is_near]), centres[is_near], 1)
        late = centres[is_near] - (line[0] if period is own else period) * np.rint(turns[is_near])
        slack = max(slack, np.ptp(late) / 2 / period)
        each = min(2 * slack * (count - fitted) / occasions, 1.0)
        if math.comb(count, fitted) * bdtrc(came - fitted - 1, max(occasions, came) - fitted, each) < _BY_CHANCE:
            rows = [row for run in compress(runs, is_near) for row in range(run.start, run.stop)]
            return Recurrence(float(line[0]) if period is own else period, width, mask_of(rows, len(times)))
    return None


def _strength(frequencies: Floats, times: Floats) -> Floats:
    """Of the first three harmonics."""
    phases = np.exp(2j * np.pi * np.outer(frequencies, times))
    return np.sum([np.abs((phases**order).sum(axis=1)) ** 2 for order in (1, 2, 3)], axis=0)
