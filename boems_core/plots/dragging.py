"""From a stretch of a chart's time axis to the text of a range."""

from typing import Any

import numpy as np

from boems_core.data.dataset import Dataset
from boems_core.data.export import iso_times


def range_text(dataset: Dataset, one_end: Any, other_end: Any) -> str | None:
    """FROM..TO for the rows between two values of the axis, which gives a date as text. None if there are none."""
    column, coords = dataset.inputs[dataset.time_input or 0], np.unique(dataset.x[:, dataset.time_input or 0])
    values = column.decode(coords)
    low, high = np.sort(np.array([one_end, other_end], dtype=values.dtype))
    if not len(within := np.flatnonzero((low <= values) & (values <= high))):
        return None
    if column.kind == "time":
        return "..".join(iso_times(values)[within[[0, -1]]])
    # A little beyond the rows, because a whole number of years would mean all of that year.
    margin = np.diff(coords).min(initial=dataset.step) / 4 * bool((coords % 1).any())
    digits = 1 - int(np.floor(np.log10(margin))) if margin else 0
    return f"{coords[within[0]] - margin:.{max(digits, 0)}f}..{coords[within[-1]] + margin:.{max(digits, 0)}f}"
