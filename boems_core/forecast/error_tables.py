"""A test's errors as tables, the same on the page, in the report, in a download and from a command."""

from collections.abc import Mapping, Sequence

import pandas as pd

from boems_core.data.dataset import Dataset
from boems_core.forecast.backtest import Tested, by_step
from boems_core.forecast.holdout import OURS, Outcomes


def outcomes_table(outcomes: Mapping[str, Outcomes]) -> pd.DataFrame:
    """A row for each method in `outcomes`."""
    summaries = {name: one.summary() for name, one in outcomes.items()}
    return pd.DataFrame(
        {
            "method": name,
            "RMSE": one["rmse"],
            "negative log density": one["nlpd"],
            "% in the 95% band": 100 * one["coverage"],
            "rows": len(outcomes[name].errors),
        }
        for name, one in summaries.items()
    )


def origins_table(tested: Sequence[Tested], dataset: Dataset) -> pd.DataFrame:
    """A row for each origin of a backtest of this `dataset`."""
    time = dataset.inputs[dataset.time_input or 0]
    return pd.DataFrame(
        {
            "origin": time.format_value(one.time),
            "steps ahead": int(one.steps.max()),
            "RMSE": one.outcomes[OURS].rmse,
            "best kernel": one.kernel,
        }
        for one in tested
    )


def horizons_table(tested: Sequence[Tested]) -> pd.DataFrame:
    """A row for each step ahead: each method's RMSE, and our band's coverage."""
    return pd.DataFrame(
        {"steps ahead": step}
        | {name: one.rmse for name, one in outcomes.items()}
        | {"% in the 95% band": 100 * outcomes[OURS].covered.mean()}
        for step, outcomes in by_step(tested).items()
    )


def tested_rows(tested: Sequence[Tested], dataset: Dataset) -> pd.DataFrame:
    """Each forecast of a backtest of this `dataset`, against what came."""
    time = dataset.inputs[dataset.time_input or 0]
    rows = [
        (time.format_value(one.time), *row)
        for one in tested
        if one.came is not None
        for row in zip(
            time.decode(one.came[:, 0]),
            one.came[:, 1],
            one.came[:, 1] + one.outcomes[OURS].errors,
            one.outcomes[OURS].covered,
            strict=True,
        )
    ]
    return pd.DataFrame(rows, columns=["origin", "time", "actual", "forecast", "in the 95% band"])
