"""Stretches in which a series that is seldom zero drops to zero, as a shop's sales do while it is closed."""

import numpy as np
from scipy.ndimage import find_objects, label

from boems_core.base.arrays import Floats
from boems_core.gp.observations.bounds import are_counts

_NEIGHBOURS = 14  # rows on each side
_MOST_ZEROS_NEARBY = 0.15
_LEAST_COUNT_NEARBY = 3  # below it, a count drifts into a run of zeros by itself


def idle_stretches(y: Floats) -> list[slice]:
    """The runs of exact zeros that the rows around them make no likelier. `y` is in the order of time."""
    if not len(y) or y.min() != 0:
        return []
    least, found = _LEAST_COUNT_NEARBY if are_counts(y) else 0, []
    for (run,) in find_objects(label(y == 0)[0]):
        nearby = np.append(y[max(run.start - _NEIGHBOURS, 0) : run.start], y[run.stop : run.stop + _NEIGHBOURS])
        if len(nearby) and np.mean(nearby == 0) <= _MOST_ZEROS_NEARBY and np.median(nearby) >= least:
            found.append(run)
    return found
