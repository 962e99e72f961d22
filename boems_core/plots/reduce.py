"""A reduced view of a long series, which keeps charts light and still shows every peak and dip."""

import numpy as np

from boems_core.base.arrays import Floats, Indices

MOST_POINTS = 3_000


def reduced_rows(*curves: Floats, limit: int = MOST_POINTS) -> Indices:
    """At most `limit` rows, in order: both ends, and each curve's lowest and highest in every stretch.

    The curves share one x axis and are sorted along it. Short ones keep every row.
    """
    length = len(curves[0])
    if length <= limit:
        return np.arange(length)
    stretches = max((limit - 2) // (2 * len(curves)), 1)
    width = -(-length // stretches)
    starts = np.arange(0, length, width)
    # The last stretch is filled up with copies of the last row.
    rows = np.minimum(starts[:, None] + np.arange(width), length - 1)
    extremes = [starts + pick(curve[rows], axis=1) for curve in curves for pick in (np.argmin, np.argmax)]
    return np.unique(np.concatenate([[0, length - 1], *extremes]))
