"""The searches of many groups as one kind of run. Each record is one group's whole search."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from boems_core.base.errors import InputError
from boems_core.base.stored import Unbounded
from boems_core.forecast.backtest import BacktestSettings
from boems_core.runs.log import RunLog
from boems_core.runs.storage.searches import checked_further
from boems_core.search.settings import SearchSettings

Labels = tuple[str, ...]


@dataclass(frozen=True)
class GroupsSettings:
    by: tuple[str, ...]
    search: SearchSettings
    further: int | None = None
    """In an update, how many models each group tries besides those that it inherits."""
    backtest: BacktestSettings | None = None
    """One that every group is to have."""

    @property
    def budget(self) -> int:
        return self.search.evaluations


class GroupEntry(NamedTuple):
    labels: Labels
    remark: str = ""
    """Why it has no data, or why an update brought it no rows."""


class Score(NamedTuple):
    """An RMSE, that of the best baseline, and the share of rows in the 95% band."""

    rmse: Unbounded
    baseline_rmse: Unbounded
    coverage: float

    @property
    def ratio(self) -> float:
        return self.rmse / self.baseline_rmse if self.baseline_rmse else float("inf") if self.rmse else 1.0


@dataclass(frozen=True, slots=True)
class Standing:
    """What the table of groups shows of one, so that its search need not be opened for that."""

    kernel: str = ""
    tested_on: str = ""
    score: Score | None = None
    baseline: str = ""
    by_step: Mapping[int, Score] = field(default_factory=dict)
    """From its backtest."""
    update: str = ""
    """What its latest update changed."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    problem: str = ""
    """Why it has no search."""
    evaluations: int = 0


class Searched(NamedTuple):
    group: int
    """Its place among the run's datasets."""
    fingerprint: str
    """Of the rows that were searched."""
    standing: Standing
    packed: bytes
    """The search's own run file, compressed. Empty if there is a problem."""


@dataclass(frozen=True, eq=False)
class GroupsLog(RunLog):
    """Its records are in the order in which the groups were finished."""

    kind = "groups"
    spoken_kind = "a run of groups"
    unit = "group"
    record_type = Searched

    settings: GroupsSettings
    members: tuple[GroupEntry, ...] = field(default=(), repr=False)
    """One for each dataset."""
    unread: tuple[GroupEntry, ...] = field(default=(), repr=False)
    earlier: Mapping[int, Searched] = field(default_factory=dict, repr=False)
    """The searches that groups go on from: before an update, a backtest or a larger budget."""

    def check(self) -> None:
        super().check()
        checked_further(self.settings.further)
        if not len({member.labels for member in self.members}) == len(self.members) == len(self.datasets):
            raise ValueError("its groups and its datasets differ in number")
        if any(not 0 < len(one.labels) == len(self.settings.by) for one in (*self.members, *self.unread)):
            raise ValueError("a group lacks a label")
        is_misplaced = any(at != searched.group for at, searched in self.earlier.items())
        if is_misplaced or len({searched.group for searched in self.records}) < len(self.records):
            raise ValueError("a group is in it twice")
        for searched in self.earlier.values():
            self.check_record(searched)

    def check_record(self, record: Searched) -> None:
        """The search itself is read, and checked, when it is opened."""
        if record.group not in range(len(self.datasets)) or bool(record.packed) == bool(record.standing.problem):
            raise ValueError("its group is not one of the run's, or has no search")

    @property
    def planned(self) -> int:
        return len(self.datasets)

    @property
    def contents(self) -> list[tuple[str, str]]:
        return [(self.name, self.dataset.fingerprint)]

    @cached_property
    def searched(self) -> dict[int, Searched]:
        """The latest search of each group that has one on its present rows, in the order of the groups."""
        found = {at: one for at, one in self.earlier.items() if one.fingerprint == self.datasets[at].fingerprint}
        return dict(sorted((found | {one.group: one for one in self.records}).items()))

    @property
    def spent(self) -> int:
        """The budget of each group. If none was given, searches may end early, and it is the length of the longest."""
        search = self.settings.search
        if search.budget is None and search.seconds is None:
            longest = max((one.standing.evaluations for one in self.searched.values()), default=0)
            return min(longest, self.settings.budget)
        return self.settings.budget

    def finished(self, further: Iterable[Searched] = ()) -> Self:
        log = super().finished(further)
        return replace(log, earlier={}) if log.earlier else log

    def continued(self, budget: int | None = None, backtest: BacktestSettings | None = None, **others: Any) -> Self:  # type: ignore[override]
        """With a `budget` for each search, or a `backtest` of each, every group is taken up again."""
        settings = self.settings
        if budget is not None:
            if budget < self.spent and settings.further is None and settings.search.seconds is None:
                raise InputError(
                    f"The run already gives a group {self.spent:,} evaluations. The budget is the new total for each, "
                    "so give a larger one."
                )
            search = replace(settings.search, budget=budget, seconds=None)
            settings = replace(settings, search=search, further=None, backtest=None)
        if backtest is not None:
            settings = replace(settings, backtest=backtest)
        if settings == self.settings:
            return replace(self, cut_off=False)
        earlier = {**self.earlier, **{one.group: one for one in self.records}}
        return replace(self, settings=settings, records=(), earlier=earlier, cut_off=False)
