"""A forecast's rows added up: over the periods of one series, and over groups whose errors may move together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.draws import time_stamps
from boems_core.forecast.paths import check_paths, enough_paths
from boems_core.forecast.periods import Periods, check_total, rows_so_far, sums_by

_JOINED = {"time": "min", "mean": "sum", "so_far": "sum", "steps": "max", "partial": "max", "groups": "sum"}
_JOINED["period"] = "min"


class Prediction(NamedTuple):
    """Of some rows: each one's mean, and what a band reports of it."""

    mean: Floats
    values: pd.DataFrame
    paths: Callable[[int, bool], Floats]
    """Draws so many joint paths. The flag asks for ones that can be added to other groups'."""


def check_summable(dataset: Dataset, x: Floats, band: Band) -> None:
    """Raises InputError if the rows at `x` can't be added up, to each other or to other groups'. It needs no model."""
    check_paths(len(x))
    if band.total:
        check_total(dataset, band.total)
    if (time := dataset.time_input) is None:
        if not band.total:
            raise InputError("Groups are added up at each time, and this table has none. Add --total all.")
        return
    # Data with several rows at a time, such as one for each shop, may be forecast at as many.
    most = np.unique(np.unique(dataset.x, axis=0)[:, time], return_counts=True)[1].max()
    times, counts = np.unique(x[:, time], return_counts=True)
    if counts.max() > most:
        when = dataset.inputs[time].format_value(times[counts.argmax()])
        raise InputError(
            f"There are {counts.max():,} rows to predict at for {when}, where the data has {most:,} at a time, and a "
            "total would count them all. Keep the rows of one series."
        )


@dataclass(frozen=True, eq=False)
class Sums:
    """One series' totals, made without a look at any other, or several added with `+`, in the room of one."""

    rows: pd.DataFrame
    """For each period, or without a total for each time, indexed by a number that stands for it."""
    paths: Floats
    """With a column for each of `rows`."""
    moments: "Sums | None" = None
    """Of totals by day: the same for each time, those in the data included. The highest is the day's peak."""

    @classmethod
    def of(cls, dataset: Dataset, x: Floats, band: Band, prediction: Prediction, shared: bool = False) -> "Sums":
        """Of the `prediction` at `x`, with what the data has already for the same periods."""
        past, time = rows_so_far(dataset, x, band.total), dataset.time_input or 0
        column, both = dataset.inputs[time], np.vstack([x, past.x])
        stamps, firsts, places = np.unique(time_stamps(column, both[:, time]), return_index=True, return_inverse=True)
        each_time = Periods(stamps, places, firsts, np.zeros(len(stamps), dtype=bool))
        periods = Periods.of(dataset, both, band.total) if band.total else each_time
        drawn = prediction.paths(enough_paths(len(x)), shared)

        def over(parts: Periods) -> "Sums":
            (ahead, behind), count = np.split(parts.of_row, [len(x)]), len(parts.numbers)
            so_far = np.bincount(behind, past.y, count).astype(float)
            rows = {
                "time": column.decode(both[parts.first_rows, time]) if dataset.is_series else 0,
                "mean": so_far + np.bincount(ahead, prediction.mean, count),
                "so_far": so_far,
                "steps": np.bincount(ahead, minlength=count),
                "partial": parts.is_partial | (np.bincount(behind, past.partial_rows, count) > 0),
                "groups": 1,
                "period": periods.numbers[periods.of_row[parts.first_rows]],
            }
            paths = np.tile(so_far, (len(drawn), 1))
            paths[:, np.unique(ahead)] += sums_by(ahead, drawn)
            return cls(pd.DataFrame(rows, index=parts.numbers), paths)

        return replace(over(periods), moments=over(each_time) if band.total == "day" else None)

    def __add__(self, other: "Sums") -> "Sums":
        rows, count = pd.concat([self.rows, other.rows]), min(len(self.paths), len(other.paths))
        paths = sums_by(rows.index.to_numpy(), np.hstack([self.paths[:count], other.paths[:count]]))
        moments = self.moments + other.moments if self.moments and other.moments else None
        return Sums(rows.groupby(level=0).agg(_JOINED), paths, moments)

    def ahead(self) -> "Sums":
        """Without the periods that lie wholly in the data."""
        is_ahead = self.rows["steps"].to_numpy() > 0
        return replace(self, rows=self.rows[is_ahead].reset_index(drop=True), paths=self.paths[:, is_ahead])

    def values(self, band: Band) -> pd.DataFrame:
        """What the band reports of each row, with `steps`, `partial` and `so_far` if they are totals."""
        rows, values = self.rows, band.of_paths(self.rows["mean"].to_numpy(), self.paths)
        if band.total:
            values.insert(3, "steps", rows["steps"].to_numpy())
            values.insert(4, "partial", rows["partial"].to_numpy())
        so_far = {"so_far": rows["so_far"].to_numpy()} if band.total not in (None, "all") else {}
        return pd.concat([values, band.path_columns(self.paths)], axis=1).assign(**so_far, **self._peaks(band))

    def _peaks(self, band: Band) -> dict[str, Floats]:
        """The highest value to be expected in a day is above its highest mean."""
        if not self.moments:
            return {}
        paths, days = self.moments.paths, self.moments.rows["period"].to_numpy()
        highest = np.column_stack([paths[:, days == day].max(axis=1) for day in self.rows["period"]])
        found = band.of_paths(highest.mean(axis=0), highest)
        ends = {f"peak_{name}": found[name].to_numpy() for pair in band.ends.values() for name in pair}
        return {"peak": found[band.centre].to_numpy(), **ends}
