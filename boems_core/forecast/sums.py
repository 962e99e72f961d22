"""The sum of several groups' forecasts, whose errors may move together."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.draws import draws_for_sums, time_stamps
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.paths import check_paths, enough_paths, paths_of
from boems_core.forecast.periods import Periods, sums_by
from boems_core.forecast.table import check_band, checked_values

_JOINED = {"time": "min", "mean": "sum", "steps": "max", "partial": "max", "groups": "sum"}


def check_summable(dataset: Dataset, x: Floats, band: Band) -> None:
    """Raises InputError if this group's forecast can't be added to others. It needs no model."""
    if dataset.time_input is None and not band.total:
        raise InputError("Groups are added up at each time, and this table has none. Add --total all.")
    check_band(dataset, x, band)
    check_paths(len(x))


@dataclass(frozen=True, eq=False)
class GroupSum:
    """One group's forecast, made without a look at any other, or several added with `+`.

    Its size does not grow with their number.
    """

    band: Band
    time_name: str | None
    rows: pd.DataFrame
    """For each time or period, indexed by a number that stands for it."""
    paths: Floats
    """With a column for each of `rows`."""
    groups: int = 1

    @classmethod
    def of(cls, forecaster: Forecaster, x: Floats, band: Band) -> "GroupSum":
        dataset = forecaster.dataset
        check_summable(dataset, x, band)
        predictive = checked_values(forecaster, x, band)[0]
        paths = paths_of(forecaster, x, predictive, draws_for_sums(forecaster, enough_paths(len(x))), band.noise)
        column, times = dataset.inputs[dataset.time_input or 0], x[:, dataset.time_input or 0]
        if band.total:
            periods = Periods.of(dataset, x, band.total)
        else:
            stamps, firsts, of_row = np.unique(time_stamps(column, times), return_index=True, return_inverse=True)
            periods = Periods(stamps, of_row, firsts, np.zeros(len(stamps), dtype=bool))
        rows = {
            "time": column.decode(times[periods.first_rows]) if dataset.is_series else 0,
            "mean": periods.sums(predictive.mean),
            "steps": periods.steps,
            "partial": periods.is_partial,
            "groups": 1,
        }
        name = column.name if dataset.is_series else None
        return cls(band, name, pd.DataFrame(rows, index=periods.numbers), periods.sums(paths))

    def __add__(self, other: "GroupSum") -> "GroupSum":
        rows, count = pd.concat([self.rows, other.rows]), min(len(self.paths), len(other.paths))
        paths = sums_by(rows.index.to_numpy(), np.hstack([self.paths[:count], other.paths[:count]]))
        return replace(self, rows=rows.groupby(level=0).agg(_JOINED), paths=paths, groups=self.groups + other.groups)

    def table(self) -> pd.DataFrame:
        """As `forecast_table` gives for one group, with the time as the only input."""
        rows = self.rows.reset_index(drop=True)
        values = self.band.of_paths(rows["mean"].to_numpy(), self.paths)
        if self.band.total:
            values.insert(3, "steps", rows["steps"])
            values.insert(4, "partial", rows["partial"] | (rows["groups"] < self.groups))
        time = [] if self.time_name is None else [rows["time"].rename(self.time_name)]
        return pd.concat([*time, values, self.band.path_columns(self.paths)], axis=1)

    @property
    def notes(self) -> list[str]:
        if self.time_name is None:
            return [
                "Without a time, nothing shows whether the groups err together. Their sum takes it that they don't."
            ]
        if not (short := int((self.rows["groups"] < self.groups).sum())):
            return []
        return [
            f"The groups' forecasts are not all for the same times. {short:,} of the sum's {len(self.rows):,} rows "
            f"lack some of the {self.groups:,} groups, and add up the others."
        ]
