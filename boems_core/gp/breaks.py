"""Where a series stands still, by its rows alone. `x` is sorted."""

import numpy as np

from boems_core.base.arrays import Floats

_PLACES = 48
_EDGE = 0.06  # of the rows, at each end, within which no break is looked for
_FEWEST_ROWS = 24
_CALM = 0.15  # the most that its steps may be of the others, in root mean square
_AFTER_CALM = 0.25  # of the rows: a forecast rests on these alone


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
