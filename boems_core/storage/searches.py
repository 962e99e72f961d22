"""A kernel search as a kind of run."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.run_log import LOCAL_OWNER, RunLog
from boems_core.search.result import SearchResult
from boems_core.search.setting_up import Measured, Setup
from boems_core.search.settings import SearchSettings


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

    beginning: Beginning | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        known = self.beginning
        if known is None or known.dataset is not self.dataset or known.settings is not self.settings:
            measured = None if known is None else self.measured
            object.__setattr__(self, "beginning", Beginning(self.dataset, self.settings, measured))

    @cached_property
    def result(self) -> SearchResult:
        assert self.beginning
        return SearchResult(self.dataset, self.settings, self.records, self.beginning.setup)

    @property
    def measured(self) -> Measured | None:
        """None for a search that has yet to begin: measuring takes fits, and is a worker's job."""
        assert self.beginning
        return self.beginning.setup.measured if self.records else self.beginning.measured

    def with_measured(self, measured: Measured) -> Self:
        return replace(self, beginning=Beginning(self.dataset, self.settings, measured))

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


def measure(task: tuple[Dataset, SearchSettings]) -> Measured:
    return Setup(*task).measured


def result_of(log: RunLog) -> SearchResult:
    if not isinstance(log, SearchLog):
        raise InputError(f"This is {log.spoken_kind}, not a kernel search. Open it on the Runs page.")
    return log.result
