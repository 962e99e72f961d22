"""The forecasts of a run's groups as one table, with their sum if it is wanted."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from boems_core.base.errors import InputError, NumericalError
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import first_value
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.sums import GroupSum, check_summable
from boems_core.forecast.table import Band, cautions, check_band, future_inputs, planned_table
from boems_core.reading.grouping import Labels, check_forecast_size, name_of
from boems_core.reading.plans import NewRows, Plan
from boems_core.runs.groups.packing import opened
from boems_core.runs.groups.standings import gathered
from boems_core.runs.groups.starting import check_some
from boems_core.runs.storage.groups import GroupsLog, Searched

ALL = "(all)"
FEW_GROUPS = 30
"""Whose forecasts take less time than starting workers does."""
_TABLES_JOINED_AT_ONCE = 100  # a small table is mostly overhead


@dataclass(frozen=True)
class Request:
    ahead: int | Plan
    """A horizon, or the rows to predict at. Of a plan that names the groups, each takes its own."""
    band: Band = field(default_factory=Band)
    sums: bool = False
    other_columns: bool = True

    def check_size(self, by: Sequence[str], groups: int) -> None:
        check_forecast_size(groups, self.ahead if isinstance(self.ahead, int) else self.ahead.rows_for_each(by))

    def check(self, log: GroupsLog) -> None:
        """Refuses what no group can give. It needs no search."""
        self.check_size(log.settings.by, len(log.datasets))
        labels = dict(zip(log.datasets, (member.labels for member in log.members), strict=True))
        check_some(
            log.datasets,
            lambda one: self.rows_for(one, dict(zip(log.settings.by, labels[one], strict=True))),
            "forecast",
        )

    def rows_for(self, dataset: Dataset, group: dict[str, str] | None = None) -> NewRows:
        if isinstance(self.ahead, int):
            rows = NewRows.at(dataset, future_inputs(dataset, self.ahead))
        else:
            rows = self.ahead.rows_before_search(dataset, group)
        (check_summable if self.sums else check_band)(dataset, rows.x, self.band)
        return rows if self.other_columns else rows.without_other_columns()


class _Task(NamedTuple):
    labels: Labels
    searched: Searched
    rows: NewRows | str
    """Or why there are none."""
    band: Band
    sums: bool


class Part(NamedTuple):
    """One group's forecast, or why it has none."""

    labels: Labels
    table: pd.DataFrame | None = None
    share: GroupSum | None = None
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Forecasts:
    labels: pd.DataFrame
    """For each of `rows`, those of its group."""
    rows: pd.DataFrame
    inputs: Collection[str]
    notes: list[str]
    warnings: list[str]
    """Of the forecasts. Those of the searches are the run's."""

    @property
    def table(self) -> pd.DataFrame:
        return pd.concat([self.labels, others_last(self.rows, self.inputs)], axis=1)

    def of(self, labels: Labels) -> pd.DataFrame:
        """One group's rows, without the columns that only others have."""
        return self.rows[(self.labels == list(labels)).all(axis=1)].dropna(axis=1, how="all").reset_index(drop=True)


def parts_of(
    log: GroupsLog,
    request: Request,
    map_tasks: Callable[[Callable[[Any], Part], Iterable[Any]], Iterable[Part]] = map,
    places: Iterable[int] | None = None,
) -> Iterable[Part]:
    """For the groups at `places`, by default all, that have a search."""

    def tasks() -> Iterator[_Task]:
        for place in searched_among(log, places):
            labels = log.members[place].labels
            try:
                rows: NewRows | str = request.rows_for(
                    log.datasets[place], dict(zip(log.settings.by, labels, strict=True))
                )
            except InputError as error:
                rows = str(error)
            yield _Task(labels, log.searched[place], rows, request.band, request.sums)

    return map_tasks(_forecast, tasks())


def searched_among(log: GroupsLog, places: Iterable[int] | None = None) -> list[int]:
    known = [place for place in (log.searched if places is None else places) if place in log.searched]
    if not known:
        raise InputError("No group has been searched yet. Continue the run first.")
    if not (found := [place for place in known if log.searched[place].packed]):
        name, problem = log.datasets[known[0]].name, log.searched[known[0]].standing.problem
        raise InputError(f"No group could be forecast. The first, '{name}': {problem}")
    return found


def _forecast(task: _Task) -> Part:
    if isinstance(task.rows, str):
        return Part(task.labels, problem=task.rows)
    try:
        forecaster = Forecaster(opened(task.searched).result)
        table = planned_table(forecaster, task.rows, task.band)
        share = GroupSum.of(forecaster, task.rows.x, task.band) if task.sums else None
    except (InputError, NumericalError) as error:
        return Part(task.labels, problem=str(error))
    return Part(task.labels, table, share, task.rows.notes, tuple(cautions(forecaster.dataset, table)))


class Gathering:
    """Takes the groups' forecasts one by one, and keeps of each only its rows and its words."""

    def __init__(self, log: GroupsLog) -> None:
        self._log = log
        self._tables, self._recent = list[pd.DataFrame](), list[pd.DataFrame]()
        self._labels, self._said = list[Labels](), list[Part]()
        self._sum: GroupSum | None = None

    def add(self, part: Part) -> None:
        self._said.append(part._replace(table=None, share=None))
        if part.table is not None:
            self._recent.append(part.table)
            self._labels += [part.labels] * len(part.table)
        if part.share:
            self._sum = self._sum + part.share if self._sum else part.share
        if len(self._recent) == _TABLES_JOINED_AT_ONCE:
            self._tables.append(_stacked(self._recent))
            self._recent = []

    def forecasts(self) -> Forecasts:
        """Raises InputError if no group has one."""
        log, said, labels, tables = self._log, self._said, self._labels, [*self._tables, *self._recent]
        if not (done := [part for part in said if not part.problem]):
            raise InputError(f"No group could be forecast. The first, '{name_of(said[0].labels)}': {said[0].problem}")
        notes = list(dict.fromkeys(note for part in done for note in part.notes))
        warnings = [f"{name_of(part.labels)} has no forecast. {part.problem}" for part in said if part.problem]
        warnings += gathered(((name_of(part.labels), text) for part in done for text in part.cautions), len(done))
        if self._sum:
            tables.append(self._sum.table())
            labels = labels + [(ALL,) * len(log.settings.by)] * len(tables[-1])
            warnings += self._sum.notes
            if len(done) < (count := len(log.members) + len(log.unread)):
                warnings.append(f"{ALL} is the sum of {len(done):,} of the run's {count:,} groups.")
        inputs = {column.name for dataset in log.datasets for column in dataset.inputs}
        return Forecasts(pd.DataFrame(labels, columns=list(log.settings.by)), _stacked(tables), inputs, notes, warnings)


def joined(log: GroupsLog, parts: Iterable[Part]) -> Forecasts:
    gathering = Gathering(log)
    for part in parts:
        gathering.add(part)
    return gathering.forecasts()


def summed_history(log: GroupsLog) -> Dataset:
    """The groups' targets added up, at the times that all of them have."""
    series = [dataset for dataset in log.datasets if dataset.time_input is not None]
    rows = pd.concat(pd.Series(one.y, one.x[:, one.time_input]).groupby(level=0).sum() for one in series).groupby(
        level=0
    )
    sums, first = rows.sum()[rows.size() == rows.size().max()], series[0]
    return Dataset(
        sums.index.to_numpy()[:, None], sums.to_numpy(), (first.inputs[first.time_input or 0],), first.target, ALL, 0
    )


def others_last(table: pd.DataFrame, inputs: Collection[str]) -> pd.DataFrame:
    """A plan's other columns move behind the forecast, which so stands where it would without them."""
    others = [at for at, name in enumerate(table.columns[: first_value(table)]) if name not in inputs]
    return table.iloc[:, [*(at for at in range(table.shape[1]) if at not in others), *others]]


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A group lacks an input that is constant in it, and the sum has only the time. An input may be called 'mean'."""
    splits = [first_value(table) for table in tables]
    inputs = pd.concat([table.iloc[:, :at] for table, at in zip(tables, splits, strict=True)], ignore_index=True)
    values = pd.concat([table.iloc[:, at:] for table, at in zip(tables, splits, strict=True)], ignore_index=True)
    return pd.concat([inputs, values], axis=1)
