"""A forecast as a table in the user's values."""

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FORECAST_MAGNITUDE, MAX_PATH_POINTS
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band, first_value, values_of
from boems_core.forecast.draws import OwnDraws
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.paths import check_paths, enough_paths, paths_of, sample_paths
from boems_core.forecast.periods import Periods, check_total, rows_so_far
from boems_core.gp.observations.predictive import Predictive
from boems_core.reading.coordinates import encode_values
from boems_core.reading.plans import NewRows
from boems_core.reading.values.cells import listing

__all__ = [
    "Band",
    "cautions",
    "check_band",
    "forecast_table",
    "future_inputs",
    "note_on_passing",
    "note_on_the_first_total",
    "planned_table",
    "values_of",
]


def future_inputs(dataset: Dataset, horizon: int) -> Floats:
    """The (horizon, d) coordinates that follow the last row."""
    times = dataset.future_times(horizon)
    if len(dataset.inputs) == 1:
        return times[:, None]
    if (known := len(dataset.future_x)) < horizon:
        others = [column.name for dim, column in enumerate(dataset.inputs) if dim != dataset.time_input]
        raise InputError(
            f"A forecast needs the future values of {listing(others, 6)}, and the data has them for {known} of "
            f"the {horizon} steps. Add rows without a target to its end, or give the inputs with --at."
        )
    return dataset.future_x[:horizon]


def check_band(dataset: Dataset, x: Floats, band: Band) -> None:
    """Raises InputError if these rows can't give what is asked. It needs no model."""
    if band.total:
        check_total(dataset, band.total)
    if band.total or band.paths:
        check_paths(len(x))


def forecast_table(forecaster: Forecaster, x: Floats, band: Band) -> pd.DataFrame:
    """The inputs, then `mean` (or `median`), `lower` and `upper`, then whatever else the band asks for.

    With a total, a row for each period: its first time, those three, `steps` and `partial`, then the rest.
    """
    dataset = forecaster.dataset
    check_band(dataset, x, band)
    predictive, values = checked_values(forecaster, x, band)
    if not band.total and not band.paths:
        return pd.concat([dataset.inputs_frame(x), values], axis=1)
    draws = OwnDraws(enough_paths(len(x)) if band.total else band.paths, np.random.default_rng(0))
    paths = paths_of(forecaster, x, predictive, draws, band.noise)
    if not band.total:
        return pd.concat([dataset.inputs_frame(x), values, band.path_columns(paths)], axis=1)
    periods = Periods.of(dataset, x, band.total)
    totals = band.of_paths(periods.sums(predictive.mean), paths := periods.sums(paths))
    totals.loc[periods.steps == 1] = values.iloc[periods.first_rows[periods.steps == 1]].to_numpy()
    totals.insert(3, "steps", periods.steps)
    totals.insert(4, "partial", periods.is_partial)
    time = [] if dataset.time_input is None else [dataset.time_input]
    return pd.concat(
        [dataset.inputs_frame(x[periods.first_rows]).iloc[:, time], totals, band.path_columns(paths)], axis=1
    )


def planned_table(forecaster: Forecaster, rows: NewRows, band: Band) -> pd.DataFrame:
    """The same for the rows of a plan: the inputs that they give, their other columns, and then the forecast."""
    rows.require(forecaster.inputs_used)
    table = forecast_table(forecaster, rows.x, band)
    return table if band.total else pd.concat([rows.frame, table.iloc[:, first_value(table) :]], axis=1)


def checked_values(forecaster: Forecaster, x: Floats, band: Band) -> tuple[Predictive, pd.DataFrame]:
    """Each row's distribution and what the band reports of it. Raises InputError where the arithmetic gives out."""
    with np.errstate(all="ignore"):
        predictive = forecaster.predictive(x, noise=band.noise)
        values = band.of_distribution(predictive)
    is_sound = (values.abs() <= MAX_FORECAST_MAGNITUDE).all(axis=1) & (values["lower"] <= values["upper"])
    if is_sound.all():
        return predictive, values
    dataset, row = forecaster.dataset, int(is_sound.argmin())
    time = dataset.time_input
    place = "" if time is None else f" ({dataset.inputs[time].format_value(x[row, time])})"
    is_horizon = time is not None and row and not is_sound[row:].any()
    cure = f"Forecast at most {row:,} steps" if is_horizon else "Check that row's inputs"
    raise InputError(
        f"The forecast of '{dataset.target}' grows past {MAX_FORECAST_MAGNITUDE:g} at its row {row + 1:,}{place}, "
        f"too far from the data to be computed. {cure}."
    )


def cautions(dataset: Dataset, table: pd.DataFrame) -> list[str]:
    """What a reader of this forecast table could be misled by."""
    centre, lower, upper = values_of(table).to_numpy(float).T
    after = table.iloc[:, first_value(table) :]
    found = []
    if (centre > upper).any():
        found.append(
            "A mean lies above its own band, which under logs happens far from the data. Check the inputs, "
            "or ask for the median."
        )
    if (centre < lower).any():
        found.append("A mean lies below its own band, because the forecast is skewed. Ask for the median.")
    if dataset.y.min() >= 0 > lower.min():
        found.append(f"'{dataset.target}' was never negative, but the model allows it. Read negative values as 0.")
    if (last := _last_time_if_reached(dataset, table)) is not None:
        found.append(
            f"Some of these times lie within the data, which runs to {last}. There the figures are a fit to what "
            "has happened, and no forecast."
        )
    if "partial" in after and after["partial"].any():
        found.append(
            "A total marked partial covers only the forecast's steps in its period. It leaves out rows that the data "
            "has already, and those past the forecast's end."
        )
    return found


def _last_time_if_reached(dataset: Dataset, table: pd.DataFrame) -> str | None:
    if (time := dataset.time_input) is None or (column := dataset.inputs[time]).name not in table:
        return None
    times, last = encode_values(column, table.iloc[:, list(table).index(column.name)]), dataset.x[-1, time]
    return column.format_value(last) if times.min() <= last else None


def note_on_the_first_total(dataset: Dataset, x: Floats, band: Band) -> list[str]:
    """What to add to it for the whole of a period that has begun."""
    if not band.total or band.total == "all" or dataset.time_input is None:
        return []
    if not (rows := rows_so_far(dataset, x[:, dataset.time_input].min(), band.total)).any():
        return []
    return [
        f"The data has {numeral(dataset.y[rows].sum(), 7)} for the first {band.total} already. Add that to its total "
        "and band, and take it off a value to pass."
    ]


def note_on_passing(forecaster: Forecaster, x: Floats, band: Band) -> list[str]:
    """The chance that any row passes the band's value, which the rows' own chances don't give."""
    if band.above is None or band.total or not 1 < len(x) <= MAX_PATH_POINTS:
        return []
    paths = sample_paths(forecaster, x, enough_paths(len(x)), noise=band.noise)
    chance = float(np.mean(paths.max(axis=1) > band.above))
    told = "under 1%" if chance < 0.005 else "over 99%" if chance > 0.995 else f"{chance:.0%}"
    what = f"{'a value' if band.noise else 'an expected value'} above {numeral(band.above, 7)}"
    return [f"The chance of {what} in at least one of these {len(x):,} rows is {told}."]
