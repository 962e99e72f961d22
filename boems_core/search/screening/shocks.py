"""Finds a long stretch in which a series left its course, and after which it came back."""

import numpy as np
from scipy.ndimage import median_filter

from boems_core.base.arrays import Floats
from boems_core.gp.model import Model
from boems_core.gp.observations.idle import idle_stretches
from boems_core.kernels.tree import add, has, terms

_SHORTEST = 3  # rows
_LONGEST_SHARE = 0.25
_MOST_CLOSURES = 4
# In robust standard deviations about the course: how far the stretch reaches, and where it ends.
_DEPTH = 5.0
_EDGE = 2.0


def likely_shock(model: Model) -> tuple[float, float] | None:
    """The times of its first and last rows. Whether it is one is for the evidence to say."""
    rows, posterior = model.posterior.rows, model.posterior
    time = rows.time_input or 0
    recurring = [t for t in terms(model.fit.tree) if has(t, lambda kernel: kernel.is_cycle or kernel.is_calendar)]
    level = rows.y - posterior.over_rows(add(recurring))[0] if recurring else rows.y
    away = _off_course(rows.x[:, time], level)
    smooth = median_filter(away, max(_SHORTEST, len(away) // 200 * 2 + 1), mode="nearest")
    deepest = int(np.abs(smooth).argmax())
    if abs(smooth[deepest]) < _DEPTH:
        return None
    back = np.flatnonzero(np.sign(smooth[deepest]) * smooth < _EDGE)
    before, after = back[back < deepest], back[back > deepest]
    if not len(before) or not len(after):
        return None
    first, stop = before[-1] + 1, after[0]
    length = stop - first
    if not _SHORTEST <= length <= _LONGEST_SHARE * len(away) or len(away) - stop < max(_SHORTEST, length / 4):
        return None
    times = model.dataset.x[model.rows, time]
    return float(times[first]), float(times[stop - 1])


def _off_course(times: Floats, level: Floats) -> Floats:
    """In robust standard deviations from a long running median, which follows a lasting step but not a dip."""
    lag = len(level) // 2
    slope = np.median((level[lag:] - level[:-lag]) / np.maximum(times[lag:] - times[:-lag], 1e-12))
    level = level - slope * times
    away = level - median_filter(level, int(2 * _LONGEST_SHARE * len(level)) | 1, mode="reflect")
    return away / (1.4826 * np.median(np.abs(away)) or np.inf)


def passing_closures(y: Floats) -> np.ndarray:
    """A mask of the longer runs of zeros after which the series came back. Many of them are a pattern instead."""
    runs = [run for run in idle_stretches(y) if run.start and run.stop < len(y) and run.stop - run.start > _SHORTEST]
    closed = np.zeros(len(y), dtype=bool)
    for run in runs:
        closed[run] = True
    return closed & (len(runs) <= _MOST_CLOSURES and closed.mean() <= _LONGEST_SHARE)
