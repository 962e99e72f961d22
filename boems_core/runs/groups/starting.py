"""From a long file to a run of groups that has yet to start."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from boems_core.base.errors import InputError
from boems_core.data.calendar import Event
from boems_core.data.dataset import Dataset
from boems_core.data.matching import joined_events
from boems_core.forecast.backtest import BacktestSettings, origins_of
from boems_core.forecast.level import check_searchable
from boems_core.reading.additions import open_additions, with_selected
from boems_core.reading.files.source import Source
from boems_core.reading.grouping import GroupedRows, LabelIndex, Labels, asked_of, grouped, name_of
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.runs.groups.packing import check_room, packed
from boems_core.runs.log import LOCAL_OWNER, RunLog
from boems_core.runs.storage.groups import GroupEntry, GroupsLog, GroupsSettings, Searched, Standing
from boems_core.runs.storage.searches import checked_further, search_log, updated_name
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings

Watch = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on items, of which it is told the number, and may show how far they have come."""

NO_NEW_ROWS = "The latest file has nothing new for this group, so its forecast begins where it did before."


def _unwatched(items: Iterable[Any], count: int) -> Iterable[Any]:
    return items


def groups_log(rows: GroupedRows, settings: SearchSettings, watch: Watch = _unwatched) -> GroupsLog:
    """A run of these groups that has yet to start. Raises InputError if none can be searched with the `settings`."""
    return started_anew(read_groups(rows, watch), settings, LOCAL_OWNER)


def read_groups(rows: GroupedRows, watch: Watch = _unwatched) -> GroupsLog:
    """Each group's dataset, or why it has none, as a run whose settings are yet to be given."""
    read = dict(watch(rows.datasets(), len(rows.members)))
    datasets = {labels: one for labels, one in read.items() if isinstance(one, Dataset)}
    unread = tuple(GroupEntry(labels, str(one)) for labels, one in read.items() if labels not in datasets)
    if not datasets:
        raise InputError(f"No group could be read. The first, '{name_of(unread[0].labels)}': {unread[0].remark}")
    return GroupsLog(
        tuple(datasets.values()),
        GroupsSettings(rows.by, SearchSettings()),
        name=f"{rows.selection.fields.table.name} by {', '.join(rows.by)}",
        members=tuple(map(GroupEntry, datasets)),
        unread=unread,
    )


def started_anew(log: GroupsLog, settings: SearchSettings, owner: str) -> GroupsLog:
    """A run that has yet to start, on all the rows of `log`, with these `settings`."""

    def check(dataset: Dataset) -> None:
        check_searchable(dataset)
        Setup(dataset, settings).check()

    check_some(log.datasets, check, "searched")
    wanted = GroupsSettings(log.settings.by, settings)
    return GroupsLog(log.datasets, wanted, name=log.name, owner=owner, members=log.members, unread=log.unread)


def with_one_anew(log: GroupsLog, place: int, settings: SearchSettings, owner: str) -> GroupsLog:
    """A new run in which the group at `place` is yet to be searched, with these `settings`. The others keep theirs."""
    waiting = Searched(place, "", Standing(), packed(search_log(log.datasets[place], settings)))
    records = tuple(one for one in log.searched.values() if one.group != place)
    return replace(log, records=records, earlier={**log.earlier, place: waiting}, owner=owner, created=time.time())


def check_some(datasets: Iterable[Dataset], check: Callable[[Dataset], object], verb: str) -> None:
    """What fails for every group is refused before any work."""
    first = ""
    for dataset in datasets:
        try:
            check(dataset)
        except InputError as error:
            first = first or f"No group could be {verb}. The first, '{dataset.name}': {error}"
        else:
            return
    raise InputError(first)


def updated_groups_log(
    earlier: GroupsLog,
    source: Source,
    options: ReadOptions | None = None,
    further: int | None = None,
    events: tuple[Event, ...] | None = None,
    watch: Watch = _unwatched,
) -> GroupsLog:
    """A new run with the file's rows. A group that is new gets a whole search."""
    search = replace(
        earlier.settings.search, events=joined_events(earlier.settings.search.events, events, earlier.datasets)
    )
    settings = GroupsSettings(earlier.settings.by, search, checked_further(further))
    rows = grouped(*open_additions(source, earlier.dataset, options or ReadOptions()), settings.by)
    places = {member.labels: place for place, member in enumerate(earlier.members)}
    known, taken = LabelIndex(places), dict[Labels, list[np.ndarray]]()
    for labels, members in rows.members.items():
        taken.setdefault(labels if labels in places else next(iter(known.find(labels)), labels), []).append(members)
    datasets = dict(zip(places, earlier.datasets, strict=True))
    remarks = dict.fromkeys(places, NO_NEW_ROWS)
    unread = {member.labels: member for member in earlier.unread}
    for labels, parts in watch(taken.items(), len(taken)):
        try:
            if labels in places:
                longer = with_selected(before := datasets[labels], rows.selection, np.sort(np.concatenate(parts)))
                datasets[labels], remarks[labels] = longer, NO_NEW_ROWS * (longer.fingerprint == before.fingerprint)
            else:
                datasets[labels], remarks[labels] = rows.dataset(labels), ""
                unread.pop(labels, None)
        except AmbiguousError as question:
            raise asked_of(labels, question) from None
        except InputError as error:
            if labels in places:
                remarks[labels] = f"Its new rows were not added. {error}"
            else:
                unread[labels] = GroupEntry(labels, str(error))
    if all(remarks.values()) and search == earlier.settings.search:
        failures = (
            f"The first group, '{name_of(labels)}': {text}" for labels, text in remarks.items() if text != NO_NEW_ROWS
        )
        raise InputError(f"No group has new rows. {next(failures, 'Give the run newer ones.')}")
    return GroupsLog(
        tuple(datasets.values()),
        settings,
        name=updated_name(earlier, list(datasets.values())),
        owner=earlier.owner,
        members=tuple(GroupEntry(labels, remarks[labels]) for labels in datasets),
        unread=tuple(unread.values()),
        earlier={**earlier.earlier, **{one.group: one for one in earlier.records}},
    )


def with_backtests(log: RunLog, wanted: BacktestSettings) -> GroupsLog:
    """The same run, with the work of a backtest for each group still to do."""
    assert isinstance(log, GroupsLog)
    check_some(log.datasets, lambda dataset: origins_of(dataset, log.settings.search, wanted), "backtested")
    check_room(log := log.continued(backtest=wanted))
    return log
