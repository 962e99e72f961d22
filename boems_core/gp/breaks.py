"""Where a series changes its behaviour, by least squares on the rows alone. `x` is sorted."""

from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.clues import data_clues

_PLACES = 48
_EDGE = 0.06  # of the rows, at each end, within which no break is looked for
_FEWEST_ROWS = 24
_CALM = 0.15  # the most that its steps may be of the others, in root mean square
_AFTER_CALM = 0.25  # of the rows: a forecast rests on these alone


class Lifetime(NamedTuple):
    """A cycle that shows only on one side of a time."""

    location: float
    is_before: bool
    other_periods: tuple[float, ...]
    """The clearest on the other side."""


class Bend(NamedTuple):
    location: float
    lines: tuple[tuple[float, float], ...]
    """Before and after it: the slope, and the level at 0."""


def lifetime(x: Floats, y: Floats, period: float) -> Lifetime | None:
    """None if the cycle fits all the rows about as well as any beginning or end of them."""
    if len(x) < _FEWEST_ROWS:
        return None
    detrended = y - np.polynomial.Polynomial.fit(x, y, 3)(x)
    # A period from all the rows is a little off for a part of them.
    frequencies = 1 / period + np.linspace(-0.5, 0.5, 5)[:, None] / np.ptp(x)
    sums, before = np.cumsum(detrended * np.exp(2j * np.pi * frequencies * x), axis=1), np.arange(1, len(x))
    explained = np.array([np.abs(sums[:, :-1]) ** 2 / before, np.abs(sums[:, -1:] - sums[:, :-1]) ** 2 / before[::-1]])
    explained = explained.max(axis=1) * (np.minimum(before, before[::-1]) > _EDGE * len(x))
    side, split = np.unravel_index(np.argmax(explained), explained.shape)
    if explained[side, split] < 1.15 * np.max(np.abs(sums[:, -1]) ** 2) / len(x):
        return None
    rest = slice(split + 1, None) if side == 0 else slice(split + 1)
    others = data_clues(x[rest], y[rest]).periods[:2] if len(x[rest]) >= _FEWEST_ROWS else ()
    return Lifetime(float(x[split : split + 2].mean()), bool(side == 0), others)


def bend(x: Floats, y: Floats) -> Bend | None:
    """The two joined lines that fit best."""
    if len(x) < _FEWEST_ROWS:
        return None
    places = np.quantile(x, np.linspace(_EDGE, 1 - _EDGE, _PLACES))
    stride = len(x) // 2_000 + 1
    x, y = x[::stride], y[::stride]
    line = np.linalg.qr(np.column_stack([np.ones_like(x), x]))[0]
    hinges = np.maximum(x[:, None] - places, 0.0)
    hinges -= line @ (line.T @ hinges)
    location = float(places[np.argmax((y @ hinges) ** 2 / np.maximum((hinges**2).sum(axis=0), 1e-12))])
    level, slope, change = np.linalg.lstsq(np.column_stack([np.ones_like(x), x, np.maximum(x - location, 0)]), y)[0]
    return Bend(location, ((slope, level), (slope + change, level - change * location)))


def calm_stretch(x: Floats, y: Floats) -> tuple[float, float] | None:
    """Between which times the series all but stands still. The first is −∞ if it begins so."""
    squares = np.diff(y) ** 2
    if (count := len(squares)) < 2 * _FEWEST_ROWS:
        return None
    ends = np.unique(np.linspace(0, (1 - _AFTER_CALM) * count, 4 * _PLACES).astype(int))
    sums = np.append(0.0, np.cumsum(squares))[ends]
    first, stop = np.nonzero(ends - ends[:, None] >= max(_FEWEST_ROWS // 2, _EDGE * count))
    length, within = ends[stop] - ends[first], sums[stop] - sums[first]
    inside, outside = within / length + 1e-4 * squares.mean(), (squares.sum() - within) / (count - length)
    # The likeliest split of the steps into two variances.
    misfit = length * np.log(inside + 1e-300) + (count - length) * np.log(np.maximum(outside, inside) + 1e-300)
    if inside[best := int(np.argmin(misfit))] >= _CALM**2 * outside[best]:
        return None
    since, until = ends[first[best]], ends[stop[best]]
    return float(x[since - 1 : since + 1].mean()) if since else -np.inf, float(x[until : until + 2].mean())
