"""The Python interface: search, fit and load."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from boems_core.arrays import Floats
from boems_core.errors import InputError
from boems_core.execution.workers import open_workers
from boems_core.explain.intervals import ExplainedModel, explained
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe
from boems_core.explain.summary import evaluations_table
from boems_core.explain.warnings import set_aside_table, warnings_of
from boems_core.forecast.backtest import DEFAULT_ORIGINS, BacktestSettings, backtesting
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import OURS, holdout_outcomes
from boems_core.forecast.paths import sample_paths
from boems_core.forecast.periods import Total
from boems_core.forecast.table import Band, forecast_table, future_inputs
from boems_core.reading.additions import with_rows
from boems_core.reading.arrays import dataset_from_arrays, rows_from_arrays
from boems_core.reading.coordinates import encode_rows
from boems_core.run_log import RunLog
from boems_core.runtime.recording import run_to_end
from boems_core.search.result import fit_model
from boems_core.search.setting_up import Setup
from boems_core.search.settings import settings_from
from boems_core.search.strategies import CUSTOM
from boems_core.search.strategies.base import Strategy
from boems_core.search.strategies.custom import UserStrategy, as_strategy
from boems_core.search.study import Study
from boems_core.storage.run_file import read_log
from boems_core.storage.searches import SearchLog, as_search, result_of, search_log, updated_log, with_backtest
from boems_core.storage.store import Store
from boems_core.storage.writer import RunWriter
from boems_core.updating.account import update_summary

if TYPE_CHECKING:
    from boems_core.backtest_result import BacktestResult


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A kernel search and everything that it evaluated."""

    _log: RunLog

    def __repr__(self) -> str:
        return f"Run({self._log.name!r}, evaluations={len(self._log.records)})"

    @property
    def best(self) -> ExplainedModel:
        return explained(result_of(self._log).best)

    @property
    def description(self) -> list[str]:
        """The best model in sentences, its largest component first."""
        return describe(self.best)

    @property
    def rivals(self) -> list[str]:
        """Models that do without something that the best one claims, and are nearly as likely."""
        return rival_structures(result_of(self._log))

    @property
    def history(self) -> pd.DataFrame:
        """A row for each evaluation."""
        return evaluations_table(result_of(self._log))

    @property
    def notes(self) -> list[str]:
        """What was left out of the data, and what a reader of the scores should know."""
        result = result_of(self._log)
        has_ended = self._log.ended_at is not None
        ending = result.notes_on_ending if has_ended else []
        return [*self._log.notes, *self._log.dataset.notes, *result.notes, *ending]

    @property
    def warnings(self) -> list[str]:
        """What puts the result in doubt: an odd last row, a missing calendar, a failed check of the errors."""
        return warnings_of(result_of(self._log))

    @property
    def set_aside(self) -> pd.DataFrame:
        """The rows that no model was fitted to, with the value that was `expected` and the `reason`."""
        return set_aside_table(result_of(self._log))

    @property
    def holdout(self) -> dict[str, float] | None:
        """`rmse`, `nlpd` and `coverage` on the held-out rows, if there are any."""
        outcomes = holdout_outcomes(result_of(self._log))
        return outcomes[OURS].summary() if outcomes else None

    def predict(self, x_new: Any, noise: bool = True) -> tuple[Floats, Floats]:
        """The mean and standard deviation, averaged over models and given all rows."""
        x = encode_rows(self._log.dataset.inputs, x_new)
        predictive = Forecaster(result_of(self._log)).predictive(x, noise=noise)
        return predictive.mean, predictive.std

    def sample(self, x_new: Any, count: int = 1000, seed: int = 0, noise: bool = True) -> Floats:
        """Joint paths of the same prediction: (count, len(x_new))."""
        x = encode_rows(self._log.dataset.inputs, x_new)
        return sample_paths(Forecaster(result_of(self._log)), x, count, seed, noise)

    def forecast(
        self,
        horizon: int,
        level: float = 95,
        median: bool = False,
        *,
        total: Total | None = None,
        noise: bool = True,
        above: float | None = None,
        paths: int = 0,
    ) -> pd.DataFrame:
        """The next steps of a series: its inputs, `mean` (or `median`), `lower` and `upper`.

        `total` adds them up by "week", "month", "quarter", "year" or "all". `above` adds each row's chance of
        passing a value, and `paths` that many possible futures.
        """
        forecaster, band = Forecaster(result_of(self._log)), Band(level, median, noise, total, above, paths)
        return forecast_table(forecaster, future_inputs(forecaster.dataset, horizon), band)

    def resume(self, budget: int, workers: int | None = None) -> "Run":
        """The same search carried on to `budget` evaluations in all. This one stays as it is."""
        return _finished(self._log.continued(budget=budget), workers)

    def update(
        self,
        x: Any,
        y: Any,
        budget: int | None = None,
        *,
        error: Any = None,
        events: Any = None,
        workers: int | None = None,
    ) -> "Run":
        """A run with these rows too, which may be the new ones or all. This one stays as it is.

        It refits the leading models and tries `budget` others. Its `last_update` says how this one's forecast did.
        """
        notes: list[str] = []
        longer = with_rows(self._log.dataset, rows_from_arrays(x, y, error, notes), notes)
        return _finished(
            updated_log(as_search(self._log), longer, budget, settings_from(events=events).events), workers
        )

    @property
    def last_update(self) -> dict[str, Any] | None:
        """What `boems update --json` prints as `update`, if this run came from one."""
        log = as_search(self._log)
        return update_summary(log.updates[-1], log.result) if log.updates else None

    def backtest(self, horizon: int, origins: int = DEFAULT_ORIGINS, workers: int | None = None) -> "BacktestResult":
        """Searches again at earlier times, and forecasts from each. The result stays with this run, and is saved."""
        log, wanted = as_search(self._log), BacktestSettings(horizon, origins)
        with open_workers(workers) as pool:
            for backtest in backtesting(log.dataset, log.fresh_settings, wanted, log.backtest, pool.map):
                object.__setattr__(self, "_log", with_backtest(log, backtest))
        return cast("BacktestResult", self.last_backtest)

    @property
    def last_backtest(self) -> "BacktestResult | None":
        from boems_core.backtest_result import BacktestResult  # Plotly is slow to import

        backtest = as_search(self._log).backtest
        return BacktestResult(backtest, self._log.dataset) if backtest else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a new run file, for `load_run`, the command line or the Runs page."""
        RunWriter.create(Path(path), self._log).close()


def search_kernels(
    x: Any,
    y: Any,
    strategy: str | type[Strategy] | UserStrategy = "auto",
    *,
    error: Any = None,
    workers: int | None = None,
    **settings: Any,
) -> Run:
    """Searches for the kernel that best explains `y`. `x` and `y` are arrays, lists or pandas objects.

    The settings are those of `boems search`: budget, seconds, seed, kernels, score, engine, holdout,
    inner_budget, start, period, max_size, priors, transform, population, crossover, mutation, holidays, events,
    counts, bounds, outliers and exclude. `error` gives each row's standard deviation.
    `strategy` is a name, or an object with `ask(rng)`, which returns kernel text, and `tell(evaluation)`.
    """
    dataset = dataset_from_arrays(x, y, error=error)
    if isinstance(strategy, str):
        return _finished(search_log(dataset, settings_from(strategy=strategy, **settings)), workers)
    chosen = settings_from(strategy=CUSTOM, **settings)
    with open_workers(workers, gradual=True) as pool:
        evaluations = tuple(Study(Setup(dataset, chosen), strategy=as_strategy(strategy)).run(pool.map))
    return Run(SearchLog((dataset,), chosen, evaluations))


def fit_kernel(x: Any, y: Any, kernel: str, *, error: Any = None, **settings: Any) -> ExplainedModel:
    """Fits one kernel, such as "LIN*PER + SE". The settings are score, engine, seed, priors and transform."""
    return explained(fit_model(dataset_from_arrays(x, y, error=error), kernel, settings_from(**settings)).best)


def load_run(run: str | os.PathLike[str]) -> Run:
    """Opens a search by the path of its run file, or by its id."""
    log = read_log(Store().locate(run))
    if log.kind == "groups":
        raise InputError("This is a run of groups. Open it with load_groups.")
    result_of(log)
    return Run(log)


def _finished(log: RunLog, workers: int | None) -> Run:
    with open_workers(workers, gradual=True) as pool:
        return Run(run_to_end(log, pool))
