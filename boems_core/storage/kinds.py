"""The kinds of run. A kind is a module with a `KIND`, and a line in `KIND_MODULES`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from boems_core.dataset.dataset import Dataset
    from boems_core.execution.workers import Workers
    from boems_core.storage.log import RunLog

KIND_MODULES = {
    "search": "boems_core.storage.searches",
    "comparison": "boems_core.compare.comparison",
    "tuning": "boems_core.tune.tuning",
}
CLUSTER_KINDS = {"comparison"}
"""Those whose tasks are long enough to be worth sending to a Dask cluster."""


@dataclass(frozen=True)
class RunKind:
    """Settings are a frozen dataclass with a `budget`. Both they and the records have `to_json()`."""

    read_settings: Callable[[Any], Any]
    read_record: Callable[[Any, tuple["Dataset", ...], Any], Any]
    total: Callable[[tuple["Dataset", ...], Any], int]
    """The most records that a run with these datasets and settings can have."""
    produce: Callable[["RunLog", "Workers"], Iterator[Any]]
    """The records that follow those in the log."""
    check: Callable[["RunLog"], None] = lambda log: None
    """Raises ValueError if records that were read from a file do not fit together."""
    continued: Callable[["RunLog", dict[str, Any]], dict[str, Any]] = lambda log, changes: changes
    """The changes of settings with which a run goes on, given those that the user asked for."""
    seconds_allowed: Callable[["RunLog"], float | None] = lambda log: None
    """What is left of a limit on time, if there is one."""


def kind_named(name: str) -> RunKind:
    return import_module(KIND_MODULES[name]).KIND
