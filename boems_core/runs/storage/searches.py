"""A kernel search as a kind of run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BUDGET
from boems_core.data.calendar import Event
from boems_core.data.dataset import Dataset
from boems_core.data.matching import joined_events
from boems_core.forecast.backtest import Backtest
from boems_core.runs.checks import check_backtest, check_evaluation, check_measured, check_order, check_outcomes
from boems_core.runs.log import LOCAL_OWNER, MAX_NAME_LENGTH, RunLog
from boems_core.runs.updating.inheriting import DEFAULT_FURTHER, measured_again, settings_for
from boems_core.runs.updating.record import Update, update_of
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult
from boems_core.search.setting_up import Lender, Measured, Setup
from boems_core.search.settings import SearchSettings

_UPDATED = ", updated to "


@dataclass(frozen=True, eq=False)
class Beginning:
    """A search before any evaluation. The snapshots of a growing run share it, and so its setup and its models."""

    dataset: Dataset
    settings: SearchSettings
    measured: Measured | None = None

    @cached_property
    def setup(self) -> Setup:
        return Setup(self.dataset, self.settings, self.measured)


@dataclass(frozen=True, eq=False)
class SearchLog(RunLog):
    """A copy with more rows keeps what was measured of the first ones, so its models keep their meaning."""

    kind = "search"
    spoken_kind = "a kernel search"
    record_type = Evaluation

    settings: SearchSettings
    measured: Measured | None = field(default=None, repr=False)
    """None for a search that has yet to begin."""
    beginning: Beginning | None = field(default=None, repr=False)
    updates: tuple[Update, ...] = field(default=(), repr=False)
    """Those that led to this run, the latest last."""
    backtest: Backtest | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        known = self.beginning or Beginning(self.dataset, self.settings, self.measured)
        if self.records and self.measured is None:
            object.__setattr__(self, "measured", known.setup.measured)
        if known.dataset is not self.dataset or known.settings is not self.settings:
            known = Beginning(self.dataset, self.settings, self.measured)
        object.__setattr__(self, "beginning", known)

    def check(self) -> None:
        super().check()
        check_order(self.records)
        if self.measured:
            check_measured(self.measured, self.dataset)
        if self.backtest:
            check_backtest(self.backtest, self.dataset)
        for update in self.updates:
            if update.outcomes or update.span:
                check_outcomes(update.outcomes)
        _ = self.fresh_settings  # which checks the first budget

    def check_record(self, record: Evaluation) -> None:
        check_evaluation(record, self.dataset)

    @cached_property
    def result(self) -> SearchResult:
        assert self.beginning
        return SearchResult(self.dataset, self.settings, self.records, self.beginning.setup)

    @property
    def fresh_settings(self) -> SearchSettings:
        """For a search that inherits nothing, and so needs the budget that the first one had."""
        if not self.updates:
            return self.settings
        return replace(self.settings, budget=self.updates[0].budget_before, seconds=self.updates[0].seconds_before)

    def with_measured(self, measured: Measured) -> Self:
        return replace(self, measured=measured, beginning=None)

    @property
    def planned(self) -> int:
        return self.settings.evaluations

    @property
    def seconds_allowed(self) -> float | None:
        if self.settings.seconds is None:
            return None
        return self.settings.seconds - (self.records[-1].seconds if self.records else 0.0)

    def _changes_for(self, asked: dict[str, Any]) -> dict[str, Any]:
        """A new budget lifts a limit on time, which would otherwise end the run again at once."""
        return {"seconds": None} | asked if "budget" in asked else asked


def search_log(dataset: Dataset, settings: SearchSettings, owner: str = LOCAL_OWNER) -> SearchLog:
    """A search that has yet to start. Settings that don't suit the data raise InputError here."""
    log = SearchLog((dataset,), settings, name=f"{dataset.name}, {settings.strategy}", owner=owner)
    log.result.setup.check()
    return log


def updated_log(
    earlier: SearchLog,
    longer: Dataset,
    further: int | None = None,
    events: tuple[Event, ...] | None = None,
    lender: Lender | None = None,
) -> SearchLog:
    """A new search, yet to start, that refits the leading models to `longer` and tries `further` others."""
    further, result = checked_further(further), earlier.result
    comparable = longer.with_inputs_of(earlier.dataset)
    events = joined_events(earlier.settings.events, events, [earlier.dataset])
    settings, update = replace(settings_for(result, comparable), events=events), update_of(result, comparable)
    if not (update.added or update.revised) and (len(longer), events) == (
        len(earlier.dataset),
        earlier.settings.events,
    ):
        raise InputError("The run has all of these rows already, with the same values. Give it newer ones.")
    log = SearchLog((longer,), settings, name=updated_name(earlier, [longer]), owner=earlier.owner)
    log = replace(log, updates=(*earlier.updates, update))
    if comparable is not longer:  # an input has begun to vary, of which the earlier models know nothing
        return replace(log, settings=log.fresh_settings)
    measured = measured_again(result, longer, settings, lender)
    budget = min(len(measured.inherited) + further, MAX_BUDGET)
    return replace(log, settings=replace(settings, budget=budget)).with_measured(measured)


def with_backtest(log: RunLog, backtest: Backtest) -> SearchLog:
    return replace(as_search(log), backtest=backtest)


def checked_further(further: int | None) -> int:
    if further is not None and not (isinstance(further, Integral) and 0 <= further <= MAX_BUDGET):
        raise InputError(f"An update's budget must be a whole number from 0 to {MAX_BUDGET:,}, not {further}.")
    return DEFAULT_FURTHER if further is None else int(further)


def updated_name(earlier: RunLog, datasets: Sequence[Dataset]) -> str:
    """So that a list of runs tells one month's from the next."""
    data = max(datasets, key=lambda one: one.x[-1, one.time_input] if one.is_series else 0)
    reach = data.place_of(-1) if data.is_series else f"{sum(map(len, datasets)):,} rows"
    return f"{earlier.name.partition(_UPDATED)[0][: MAX_NAME_LENGTH - 40]}{_UPDATED}{reach}"


def as_search(log: RunLog) -> SearchLog:
    if not isinstance(log, SearchLog):
        raise InputError(f"This is {log.spoken_kind}, not a kernel search. Open it on the Runs page.")
    return log


def result_of(log: RunLog) -> SearchResult:
    return as_search(log).result
