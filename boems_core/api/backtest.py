"""A backtest, from Python."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from boems_core.data.dataset import Dataset
from boems_core.forecast.backtest import Backtest, backtest_summary, in_plain_words, pooled
from boems_core.forecast.error_tables import horizons_table, origins_table, outcomes_table, tested_rows
from boems_core.forecast.holdout import verdict
from boems_core.plots.forecast import backtest_figure
from boems_core.plots.theme import template


@dataclass(frozen=True, eq=False, repr=False)
class BacktestResult:
    """How forecasts from earlier times did, beside the baselines."""

    _backtest: Backtest
    _dataset: Dataset

    def __repr__(self) -> str:
        tested = self._backtest.tested
        return f"{self._backtest.method}\n{verdict(pooled(tested))}\n{in_plain_words(tested, self._dataset)}"

    def rows(self) -> pd.DataFrame:
        """Returns each forecast row: its `origin`, its `time`, the `actual` value and the `forecast`."""
        return tested_rows(self._backtest.tested, self._dataset)

    def table(self) -> pd.DataFrame:
        """Returns a row for each method, with its errors over all origins and steps."""
        return outcomes_table(pooled(self._backtest.tested))

    def by_horizon(self) -> pd.DataFrame:
        """Returns a row for each step ahead: each method's RMSE, and the band's coverage."""
        return horizons_table(self._backtest.tested)

    def by_origin(self) -> pd.DataFrame:
        """Returns a row for each origin: its time, its RMSE, and the kernel that was found there."""
        return origins_table(self._backtest.tested, self._dataset)

    def summary(self) -> dict[str, Any]:
        """Returns the figures as `boems backtest --json` prints them."""
        return backtest_summary(self._backtest, self._dataset)

    def plot(self) -> go.Figure:
        """Returns a Plotly figure of each method's error against the steps ahead."""
        return backtest_figure(self.by_horizon()).update_layout(template=template())
