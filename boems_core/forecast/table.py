"""What is asked of a forecast, and its answer. The pages, the commands, the report and Python all come this way."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FORECAST_MAGNITUDE, MAX_HORIZON, MAX_PATH_POINTS
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.draws import OwnDraws, draws_for_sums
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.future_inputs import future_inputs, possible_futures, rows_at_steps, with_doubt
from boems_core.forecast.paths import check_paths, enough_paths, paths_of
from boems_core.forecast.sums import Prediction, Sums, check_summable
from boems_core.gp.observations.transforms import Angle
from boems_core.reading.coordinates import encode_values
from boems_core.reading.plans import Columns, NewRows, PlanFile
from boems_core.reading.values.cells import listing


@dataclass(frozen=True)
class Request:
    ahead: int | PlanFile
    """A horizon, or the rows to predict at. Of a plan that names the groups, each takes its own."""
    band: Band = field(default_factory=Band)
    sums: bool = False
    """Whether groups are added up."""
    skip_missing: bool = False
    """Whether their sum goes without those that have no forecast, in place of asking."""
    other_columns: bool = True

    def rows_for(
        self, dataset: Dataset, group: Mapping[str, str] | None = None, needed: Collection[int] | None = None
    ) -> NewRows:
        """Raises InputError if they can't give what is asked. It needs no model, nor the inputs `needed` by one."""
        if not isinstance(self.ahead, PlanFile):
            rows = rows_at_steps(dataset, future_inputs(dataset, self.ahead))
        else:
            rows = self.ahead.rows_for(dataset, group, self.ahead.inputs_given(dataset) if needed is None else needed)
        _check(dataset, rows.x, self.band, self.sums)
        return rows if self.other_columns else replace(rows, others={})

    def rows_ahead(self, forecaster: Forecaster) -> tuple[NewRows, Floats | None]:
        """The rows to forecast, `completed`."""
        return self.completed(forecaster, self.rows_for(forecaster.dataset, needed=forecaster.inputs_used))

    def completed(self, forecaster: Forecaster, rows: NewRows) -> tuple[NewRows, Floats | None]:
        """The `rows` with a forecast of the further inputs that a horizon lacks. If so, also draws of them all."""
        dataset, used = forecaster.dataset, forecaster.inputs_used
        rows.require(used)
        if not rows.not_given:
            return rows, None
        x, futures = possible_futures(dataset, rows, used, self.sums)
        inputs = {dataset.inputs[dim].name: dataset.inputs[dim].decode(x[:, dim]) for dim in used}
        if not (names := [dataset.inputs[dim].name for dim in used if dim != dataset.time_input]):
            return NewRows(x, inputs), None
        note = (
            f"The data has no values of {listing(names, 6)} for {rows.not_given:,} of the {len(x):,} steps. They were "
            "forecast too, and the band includes that doubt. If you know them, give a plan."
        )
        return NewRows(x, inputs, notes=(note,)), futures

    def predicted_at(self, forecaster: Forecaster, rows: NewRows) -> tuple[NewRows, Prediction]:
        """The `rows` as they are `completed`, and the prediction there."""
        rows, futures = self.completed(forecaster, rows)
        given = predicted(forecaster, rows.x, self.band)
        return rows, given if futures is None else with_doubt(forecaster, given, rows.x, futures, self.band)

    def answered_by(self, forecaster: Forecaster) -> "Forecast":
        """The forecast of one series or table."""
        dataset, used, band = forecaster.dataset, forecaster.inputs_used, self.band
        rows, prediction = self.predicted_at(forecaster, self.rows_for(dataset, needed=used))
        found = Forecast.of(dataset, rows, band, prediction, used)
        notes = (*found.notes, forecaster.note, *_on_passing(prediction, band))
        is_angle = forecaster.models[0].transform == Angle.name
        in_all = None if is_angle else partial(_in_all, dataset, rows.x, band, prediction)
        return replace(found, notes=notes, in_all=in_all)


@dataclass(frozen=True, eq=False)
class Forecast:
    """A row for each row that was asked for, or with a total for each period. Its tables are kept as plain arrays."""

    band: Band
    times: Floats
    """Their coordinates, which mean nothing in a table."""
    inputs: Columns
    values: Columns
    """`mean` or `median`, `lower` and `upper`, and then whatever else the band asks for."""
    others: Columns = field(default_factory=dict)
    """A plan's further columns, such as an id."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    in_all: Callable[[], str] | None = None
    """Gives a sentence on one series' rows together, for which it has to draw paths."""

    @classmethod
    def of(
        cls, dataset: Dataset, rows: NewRows, band: Band, prediction: Prediction, used: Collection[int] = ()
    ) -> "Forecast":
        """From the `prediction` at these `rows`, whose models use the inputs `used`."""
        times, values = rows.x[:, dataset.time_input or 0], prediction.values
        if band.total:
            found = cls.of_sums(dataset, band, Sums.of(dataset, rows.x, band, prediction))
            if len(times) == 1 and not np.any(found.values.get("so_far")):  # then it is known exactly
                found = replace(found, values=found.values | _columns(values))
        else:
            paths = [band.path_columns(prediction.paths(band.paths, False))] if band.paths else []
            found = cls(band, times, rows.inputs, _columns(pd.concat([values, *paths], axis=1)), rows.others)
        on_rows = (*_on_times(dataset, rows.x), *on_new_values(dataset, rows.x, used))
        warnings = (*on_rows, *_on_values(dataset, values), *found.warnings)
        return replace(found, notes=(*rows.notes, *found.notes), warnings=warnings)

    @classmethod
    def of_sums(cls, dataset: Dataset, band: Band, sums: Sums) -> "Forecast":
        """With the time of `dataset` as the only input."""
        sums, column = sums.ahead(), dataset.inputs[dataset.time_input or 0]
        rows, notes, warnings = sums.rows, [], []
        if rows["so_far"].any():
            notes.append(f"A {band.total} that has begun includes what the data has for it, which is its so_far.")
        if rows["partial"].any():
            warnings.append(
                f"A total marked partial is not that of a whole {band.total}: some of its times are neither in the "
                "data nor in the forecast."
            )
        times = encode_values(column, rows["time"]) if dataset.is_series else np.zeros(len(rows))
        inputs = {column.name: rows["time"].to_numpy()} if dataset.is_series else {}
        return cls(band, times, inputs, _columns(sums.values(band)), {}, tuple(notes), tuple(warnings))

    @property
    def table(self) -> pd.DataFrame:
        """The inputs, the values and the other columns. An input may have a value's name."""
        return pd.concat([pd.DataFrame(part) for part in (self.inputs, self.values, self.others) if part], axis=1)


def forecast_table(forecaster: Forecaster, x: Floats, band: Band) -> pd.DataFrame:
    """`Forecast.table` at the (m, d) coordinates `x`."""
    _check(dataset := forecaster.dataset, x, band)
    return Forecast.of(dataset, NewRows.at(dataset, x), band, predicted(forecaster, x, band)).table


def most_steps(dataset: Dataset) -> int:
    """The longest horizon. A table has none, and inputs that must be forecast too go only as far as paths do."""
    furthest = MAX_HORIZON if len(dataset.inputs) == 1 else max(len(dataset.future_x), MAX_PATH_POINTS)
    return furthest * dataset.is_series


def predicted(forecaster: Forecaster, x: Floats, band: Band) -> Prediction:
    """At the (m, d) coordinates `x`. Raises InputError where the arithmetic gives out."""

    def paths(count: int, shared: bool) -> Floats:
        draws = draws_for_sums(forecaster, count) if shared else OwnDraws(count, np.random.default_rng(0))
        return paths_of(forecaster, x, predictive, draws, band.noise)

    with np.errstate(all="ignore"):
        predictive = forecaster.predictive(x, noise=band.noise)
        values = band.of_distribution(predictive)
    is_sound = (values.abs() <= MAX_FORECAST_MAGNITUDE).all(axis=1) & (values["lower"] <= values["upper"])
    if is_sound.all():
        return Prediction(predictive.mean, values, paths)
    dataset, row = forecaster.dataset, int(is_sound.argmin())
    time = dataset.time_input
    place = "" if time is None else f" ({dataset.inputs[time].format_value(x[row, time])})"
    is_horizon = time is not None and row and not is_sound[row:].any()
    cure = f"Forecast at most {row:,} steps" if is_horizon else "Check that row's inputs"
    raise InputError(
        f"The forecast of '{dataset.target}' grows past {MAX_FORECAST_MAGNITUDE:g} at its row {row + 1:,}{place}, "
        f"too far from the data to be computed. {cure}."
    )


def _check(dataset: Dataset, x: Floats, band: Band, sums: bool = False) -> None:
    if band.total or sums:
        check_summable(dataset, x, band)
    elif band.paths:
        check_paths(len(x))


def _columns(table: pd.DataFrame) -> Columns:
    return {str(name): values.to_numpy() for name, values in table.items()}


def _on_times(dataset: Dataset, x: Floats) -> list[str]:
    if (time := dataset.time_input) is None or x[:, time].min() > (last := dataset.x[:, time].max()):
        return []
    return [
        f"Some of these times lie within the data, which runs to {dataset.inputs[time].format_value(last)}. There the "
        "figures are a fit to what has happened, and no forecast."
    ]


def on_new_values(dataset: Dataset, x: Floats, used: Collection[int]) -> list[str]:
    """A warning for each of the inputs `used`, but the time, that the coordinates `x` take outside the data's range."""
    found = []
    for dim, column in enumerate(dataset.inputs):
        asked, low, high = x[:, dim], dataset.x[:, dim].min(), dataset.x[:, dim].max()
        if dim in used and (count := int(np.isnan(asked).sum())):
            lack = "has no label that the data has" if column.levels else "is blank"
            found.append(f"In {count:,} of the rows '{column.name}' {lack}. The band allows for what it might be.")
        asked = asked[~np.isnan(asked)]
        if dim != dataset.time_input and dim in used and column.kind == "number" and len(asked):
            farthest = asked[np.abs(asked - (low + high) / 2).argmax()]
            if not low <= farthest <= high:
                found.append(
                    f"'{column.name}' reaches {column.format_value(farthest)}, outside the data's "
                    f"{column.format_value(low)} to {column.format_value(high)}. No row shows what it does there."
                )
    return found


def _on_values(dataset: Dataset, values: pd.DataFrame) -> list[str]:
    centre, lower, upper = values.to_numpy(float).T[:3]
    found = []
    if ((centre > upper) | (centre < lower)).any():
        found.append("A mean lies outside its own band, because rare large values raise it. The median lies inside.")
    if dataset.y.min() >= 0 > centre.min():
        found.append(f"'{dataset.target}' was never negative, but heads below 0. If it cannot, set --bounds from 0.")
    return found


def _on_passing(prediction: Prediction, band: Band) -> list[str]:
    """The chance that any row passes the band's value, which the rows' own chances don't give."""
    if band.above is None or band.total or not 1 < (count := len(prediction.mean)) <= MAX_PATH_POINTS:
        return []
    chance = float(np.mean(prediction.paths(enough_paths(count), False).max(axis=1) > band.above))
    told = "under 1%" if chance < 0.005 else "over 99%" if chance > 0.995 else f"{chance:.0%}"
    what = f"{'a value' if band.noise else 'an expected value'} above {numeral(band.above, 7)}"
    return [f"The chance of {what} in at least one of these {count:,} rows is {told}."]


def _in_all(dataset: Dataset, x: Floats, band: Band, prediction: Prediction) -> str:
    if (time := dataset.time_input) is None or len(x) > MAX_PATH_POINTS:
        return ""
    paths, last = prediction.paths(enough_paths(len(x)), False), x[:, time].argmax()

    def told(of: Callable[[Floats], Any]) -> str:
        found = band.of_paths(of(prediction.mean[None]), of(paths)[:, None]).iloc[0]
        return f"{numeral(found[band.centre], 5)} ({band.spoken(found, 5)})"

    start, end = map(dataset.inputs[time].format_value, (x[:, time].min(), x[last, time]))
    opening = f"From {start} to {end}, {dataset.target}"
    total, combined = partial(np.sum, axis=1), dataset.read_with.get("aggregate")
    if band.total or combined in ("sum", "count"):
        return f"{opening} adds up to {told(total)}."
    # Nothing in the rows tells sales, which add up, from a balance or a temperature.
    text = f"{opening} averages {told(partial(np.mean, axis=1))}, and ends at {told(lambda rows: rows[:, last])}."
    return text + f" If its rows add up, their total is {told(total)}." * (combined != "mean")
