"""A forecast as a table in the user's values."""

from dataclasses import dataclass

import pandas as pd

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.observations.predictive import check_level
from boems_core.reading.plans import NewRows
from boems_core.reading.values.cells import listing


@dataclass(frozen=True)
class Band:
    """What is reported of each predictive distribution."""

    level: float = 95.0
    median: bool = False

    def __post_init__(self) -> None:
        check_level(self.level)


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


def forecast_table(forecaster: Forecaster, x: Floats, band: Band) -> pd.DataFrame:
    """The inputs, then `mean` (or `median`), `lower` and `upper`."""
    predictive = forecaster.predictive(x)
    centre = predictive.median if band.median else predictive.mean
    lower, upper = predictive.interval(band.level)
    values = pd.DataFrame({"median" if band.median else "mean": centre, "lower": lower, "upper": upper})
    return pd.concat([forecaster.dataset.inputs_frame(x), values], axis=1)


def planned_table(forecaster: Forecaster, rows: NewRows, band: Band) -> pd.DataFrame:
    """The same for the rows of a plan: the inputs that they give, their other columns, and then the forecast."""
    rows.require(forecaster.inputs_used)
    values = forecast_table(forecaster, rows.x, band).iloc[:, rows.x.shape[1] :]
    return pd.concat([rows.frame, values], axis=1)


def cautions(dataset: Dataset, table: pd.DataFrame) -> list[str]:
    """What a reader of this forecast table could be misled by."""
    centre, lower, upper = table.iloc[:, -3:].to_numpy().T
    found = []
    if (centre > upper).any():
        found.append(
            "A mean lies above its own band, which under logs happens far from the data. Check the inputs, "
            "or ask for the median."
        )
    if dataset.y.min() >= 0 > lower.min():
        found.append(f"'{dataset.target}' was never negative, but the model allows it. Read negative values as 0.")
    return found
