"""The Python interface: search, fit and load."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pandas as pd

from boems_core.api.display import summary_html
from boems_core.api.keywords import (
    UPDATE_OPTIONS,
    FitKeywords,
    SearchKeywords,
    UpdateKeywords,
    settings_from,
    with_keywords,
    with_reading,
)
from boems_core.api.model import MODEL_PLOTS, Model, headline_of, public
from boems_core.api.running import Callback, carry_out_backtest, finished, open_run
from boems_core.base.arrays import Floats
from boems_core.base.declared import check_keywords, one_of
from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS_TO_FIT
from boems_core.base.seeds import Seed, seed_from
from boems_core.data.dataset import Dataset
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe
from boems_core.explain.summary import evaluations_table
from boems_core.explain.warnings import set_aside_table, warnings_of
from boems_core.forecast.backtest import DEFAULT_ORIGINS, BacktestSettings
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import OURS, holdout_outcomes
from boems_core.forecast.paths import sample_paths
from boems_core.forecast.periods import Total
from boems_core.forecast.table import Request, on_new_values
from boems_core.forecast.what_if import WhatIf, between_requests
from boems_core.kernels.written import Written, text_of
from boems_core.reading.additions import with_arrays
from boems_core.reading.coordinates import encode_rows
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import PlanFile, open_plan
from boems_core.runs.execution.workers import open_workers
from boems_core.runs.log import RunLog
from boems_core.runs.storage.searches import SearchLog, as_search, result_of, search_log, updated_log
from boems_core.runs.storage.writer import Recorder, RunWriter
from boems_core.runs.updating.account import update_summary
from boems_core.search.result import fit_model
from boems_core.search.strategies import CUSTOM, name_of
from boems_core.search.strategies.custom import UserStrategy, as_strategy

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from boems_core.api.backtest import BacktestResult

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A kernel search and everything that it evaluated.

    >>> from boems_core import load_sample, search_kernels
    >>> run = search_kernels(*load_sample("airline"), budget=2)
    >>> list(run.forecast(12)), len(run.components()), len(run.checks)
    (['month', 'mean', 'lower', 'upper'], 144, 4)
    >>> figure = run.plot("forecast")
    """

    _log: RunLog

    def __repr__(self) -> str:
        return f"Run({self._log.name!r}, evaluations={len(self._log.records)})"

    def _repr_html_(self) -> str:
        count = f"{len(self._log.records):,} evaluation{'s' * (len(self._log.records) != 1)}"
        if not result_of(self._log).ranked:
            return summary_html(f"No model, after {count}")
        doubts = [f"Warning: {text}" for text in self.warnings]
        notes = [note for note in self.notes if f"Warning: {note}" not in doubts]
        return summary_html(f"The best of {count}: {headline_of(self.best)}", [*self.description, *doubts, *notes])

    @property
    def best(self) -> Model:
        """The Model that the strategy chose."""
        return public(result_of(self._log).best)

    @property
    def description(self) -> list[str]:
        """The best model in sentences, its largest component first."""
        return describe(self.best)

    @property
    def inputs(self) -> pd.DataFrame:
        """The best model's `inputs`: how much each matters."""
        return self.best.inputs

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
        if len(self._log.records) < self._log.total:
            ending = [f"The search was stopped after evaluation {len(self._log.records):,}, before its budget ran out."]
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

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each check on the best model's errors: whether it `passed`, and else its `finding`."""
        return self.best.checks

    def components(self, x: Any = None, std: bool = False) -> pd.DataFrame:
        """Returns the best model's `components` at the inputs `x`, or with `std` their uncertainty."""
        return self.best.components(x, std)

    @with_keywords
    def plot(
        self,
        kind: str = "fit",
        horizon: int | None = None,
        level: float | Sequence[float] = 95,
        *,
        at: Any = None,
        total: Total | None = None,
        paths: int = 0,
    ) -> "go.Figure":
        """Returns a Plotly figure.

        kind: "fit", "forecast", "components", "inputs", "checks", "tree", "search" (the scores) or "sizes".
        horizon: How many steps ahead the first three reach.
        level, at, total, paths: As for `forecast`.
        """
        from boems_core.api.figures import run_figure  # Plotly is slow to import

        kind = one_of("plot", kind, (*MODEL_PLOTS, "forecast", "search", "sizes"))
        if at is not None and kind != "forecast":
            raise InputError('Only the plot "forecast" takes a plan. Give that kind, or leave out at.')
        ahead = horizon if at is None else horizon_or_plan(horizon, at, self._log.dataset)
        return run_figure(result_of(self._log), kind, ahead, Band.at(level, total=total, paths=paths))

    @with_keywords
    def predict(self, x_new: Any, noise: bool = True) -> tuple[Floats, Floats]:
        """Returns the mean and the standard deviation at each row of `x_new`, averaged over models and given all rows.

        x_new: Inputs, as the search's `x` was. One outside the data's range is named in a Python warning.
        noise: Whether it is of new observations, or else of their expected values.
        """
        forecaster = Forecaster(result_of(self._log))
        x = encode_rows(self._log.dataset, x_new, forecaster.inputs_used)
        found = forecaster.predictive(x, noise=noise)
        return with_warnings((found.mean, found.std), on_new_values(forecaster.dataset, x, forecaster.inputs_used))

    @with_keywords
    def sample(self, x_new: Any, count: int = 1000, seed: Seed = 0, noise: bool = True) -> Floats:
        """Returns `count` joint paths by `seed`: (count, len(x_new)). `x_new` and `noise` are as for `predict`."""
        forecaster = Forecaster(result_of(self._log))
        x = encode_rows(self._log.dataset, x_new, forecaster.inputs_used)
        paths = sample_paths(forecaster, x, count, seed_from(seed), noise)
        return with_warnings(paths, on_new_values(forecaster.dataset, x, forecaster.inputs_used))

    @with_keywords
    def forecast(
        self,
        horizon: int | None = None,
        level: float | Sequence[float] = 95,
        median: bool = False,
        *,
        at: Any = None,
        total: Total | None = None,
        noise: bool = True,
        above: float | None = None,
        paths: int = 0,
    ) -> pd.DataFrame:
        """Returns a DataFrame of the inputs, `mean`, `lower` and `upper`. Doubts about it are Python warnings.

        horizon, at: How many steps ahead, or else a plan: a file or a DataFrame of the rows to forecast.
        level: The band's probability, in percent. After the first of several, each adds two columns.
        median: Whether to give the median in place of the mean.
        total: Adds the rows up by "day", "week", "month", "quarter", "year" or "all".
        noise: Whether the band is of new observations, or else of their expected values.
        above, paths: Add each row's chance of passing this value, and this many possible futures.
        """
        ahead = horizon_or_plan(horizon, at, self._log.dataset)
        band = Band.at(level, median, noise, total, above, paths)
        found = Request(ahead, band).answered_by(Forecaster(result_of(self._log)))
        return with_warnings(found.table, found.warnings)

    @with_keywords
    def what_if(
        self, plan: Any, base: Any, level: float | Sequence[float] = 95, *, total: Total | None = None
    ) -> WhatIf:
        """Returns what a `plan` changes against a `base`: a `table` of the rows, and the `total`, with their bands.

        plan, base: Files or DataFrames with the same times, as `at` takes them.
        level, total: As for `forecast`.
        """
        both = [Request(open_plan(one, run=self._log.dataset), Band.at(level, total=total)) for one in (plan, base)]
        found = between_requests(Forecaster(result_of(self._log)), *both)
        return with_warnings(found, found.warnings)

    def report(
        self,
        path: str | os.PathLike[str],
        horizon: int | None = None,
        at: Any = None,
        level: float | Sequence[float] = 95,
    ) -> None:
        """Writes the page of `boems report` as a new HTML file at `path`.

        `horizon`, `at` and `level` are as for `forecast`.
        """
        from boems_core.plots.report import report_html  # Plotly is slow to import

        log, band, forecast = as_search(self._log), Band.at(level), None
        if at is not None:
            forecast = Request(horizon_or_plan(horizon, at, log.dataset), band).answered_by(Forecaster(log.result))
        page = report_html(
            log.result, None, horizon, forecast=forecast, band=band, backtest=log.backtest, updates=log.updates
        )
        with open(path, "x", encoding="utf-8", errors="replace") as file:
            file.write(page)

    @with_keywords
    def resume(
        self,
        budget: int | None = None,
        workers: int | None = None,
        *,
        callback: Callback | None = None,
        progress: bool = True,
    ) -> "Run":
        """Returns a new Run: the same search carried on to `budget` evaluations in all, or to its own.

        workers, callback, progress: As for `search_kernels`.
        """
        return Run(finished(self._log.continued(budget=budget), workers, callback=callback, progress=progress))

    @with_keywords
    def update(
        self,
        x: Any,
        y: Any,
        budget: int | None = None,
        *,
        error: Any = None,
        events: Any = None,
        workers: int | None = None,
        **reading: UpdateKeywords,
    ) -> "Run":
        """Returns a new Run with these rows too. Its `last_update` says how this one's forecast did.

        x, y, error, workers: As for `search_kernels`. The rows may be the new ones or all.
        budget: How many other models to try, once the leading ones are refitted.
        events: Further events, as a file or a DataFrame.
        reading: Options for reading the rows, which are otherwise read as the run's own were.
        """
        check_keywords(reading, UPDATE_OPTIONS)
        longer = with_arrays(self._log.dataset, Arrays(x, y, error), ReadOptions(**reading))
        log = updated_log(as_search(self._log), longer, budget, settings_from(events=events).events)
        return Run(finished(log, workers))

    @property
    def last_update(self) -> dict[str, Any] | None:
        """What `boems update --json` prints as `update`, if this run came from one."""
        log = as_search(self._log)
        return update_summary(log.updates[-1], log.result) if log.updates else None

    def backtest(self, horizon: int, origins: int = DEFAULT_ORIGINS, workers: int | None = None) -> "BacktestResult":
        """Searches again at earlier times, and returns how the forecasts from them did. The run keeps that.

        horizon, origins: How many steps are forecast, and from how many times.
        workers: As for `search_kernels`.
        """
        recorder, wanted = Recorder(self._log), BacktestSettings(horizon, origins)
        try:
            with open_workers(workers) as pool:
                carry_out_backtest(recorder, wanted, pool)
        finally:  # an interrupt keeps the finished origins
            object.__setattr__(self, "_log", recorder.log)
        return cast("BacktestResult", self.last_backtest)

    @property
    def last_backtest(self) -> "BacktestResult | None":
        """What `backtest` last returned, if the run has had one."""
        from boems_core.api.backtest import BacktestResult  # Plotly is slow to import

        backtest = as_search(self._log).backtest
        return BacktestResult(backtest, self._log.dataset) if backtest else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a new run file at `path`, for `load_run`, the command line or the Runs page."""
        RunWriter.create(Path(path), self._log).close()


@with_keywords
def search_kernels(
    x: Any,
    y: Any,
    strategy: str | type | UserStrategy = "auto",
    *,
    error: Any = None,
    callback: Callback | None = None,
    progress: bool = True,
    workers: int | None = None,
    **settings: SearchKeywords,
) -> Run:
    """Searches for the kernel that best explains `y`, and returns the Run. An interrupt keeps what was evaluated.

    x, y: The inputs and the target, as arrays, lists or pandas objects.
    strategy: A name, a subclass of Strategy, or an object with `ask(rng)` and `tell(evaluation)`.
    error: Each row's standard deviation.
    callback: Gets each Evaluation, and stops the search by returning True.
    progress: Whether a notebook or a terminal shows a bar.
    workers: Processes to use. By default, one for each core, up to 8.
    settings: Those of `boems search`, and its options for reading.

    >>> from boems_core import load_sample, search_kernels
    >>> x, y = load_sample("airline")
    >>> run = search_kernels(x, y, callback=lambda evaluation: evaluation.index == 2)
    >>> len(run.history), "PER" in run.best.kernel
    (3, True)
    """
    name = name_of(strategy)
    own = None if isinstance(strategy, str) or isinstance(name, str) else as_strategy(strategy)
    options, chosen = with_reading({**settings, "strategy": CUSTOM if own else name})
    log = search_log(load_dataset(Arrays(x, y, error), options), chosen)
    return Run(finished(log, workers, callback=callback, progress=progress, strategy=own))


@with_keywords
def fit_kernel(x: Any, y: Any, kernel: str | Written, *, error: Any = None, **settings: FitKeywords) -> Model:
    """Returns the Model of one `kernel`, as text or as an object. Doubts about the rows are Python warnings.

    x, y, error, settings: As for `search_kernels`, but three rows are enough.

    >>> from boems_core import LIN, PER, fit_kernel, load_sample
    >>> model = fit_kernel(*load_sample("airline"), LIN() * PER(period="1y") + LIN())
    >>> round(model.parameters["PER.period"], 1)
    1.0
    """
    options, chosen = with_reading(settings)
    dataset = load_dataset(Arrays(x, y, error), options, MIN_ROWS_TO_FIT)
    return with_warnings(public(fit_model(dataset, text_of(kernel), chosen).best), dataset.warnings)


def load_run(run: str | os.PathLike[str]) -> Run:
    """Returns the Run of a stored search. `run` is the path of its run file, or its id.

    >>> import tempfile
    >>> from boems_core import load_run, search_kernels
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     search_kernels(range(20), range(20), "cks", budget=2).save(f"{folder}/run.jsonl")
    ...     load_run(f"{folder}/run.jsonl")
    Run('data, cks', evaluations=2)
    """
    return Run(open_run(run, SearchLog))


def horizon_or_plan(horizon: int | None, at: Any, run: Dataset, by: Sequence[str] = ()) -> int | PlanFile:
    """Returns the `horizon`, or the plan `at`, read as the data of the `run` and its groups `by` were."""
    if (at is None) == (horizon is None):
        raise InputError("Say where to forecast with either horizon or at.")
    return open_plan(at, by=by, run=run) if horizon is None else horizon


def with_warnings(result: T, texts: Sequence[str]) -> T:
    """Returns the `result`, once each of the `texts` is a Python warning at the user's own call."""
    for text in texts:
        warnings.warn(text, stacklevel=4)
    return result
