"""Which writers and readers serve each kind of run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from boems_core.lab.tune.tuning import TuningLog
from boems_core.runs.comparing.comparison import ComparisonLog, histories
from boems_core.runs.log import RunLog
from boems_core.runs.storage.codec import groups, settings
from boems_core.runs.storage.codec.entries import read_entry, write_entry
from boems_core.runs.storage.codec.evaluations import check_order, read_evaluation, write_evaluation
from boems_core.runs.storage.codec.setups import read_measured, write_measured
from boems_core.runs.storage.codec.track_records import read_track_record, write_track_record
from boems_core.runs.storage.codec.trials import read_trial, write_trial
from boems_core.runs.storage.codec.values import Stored
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import SearchLog


@dataclass(frozen=True)
class Codec:
    log_class: type[RunLog]
    write_settings: Callable[[Any], Stored]
    read_settings: Callable[[Stored], Any]
    write_record: Callable[[Any], Stored]
    read_record: Callable[[Stored, RunLog], Any]
    """It is given the run's header too, as a log."""
    check: Callable[[RunLog], None] = lambda log: None
    """Raises ValueError if the records do not fit together."""
    write_setup: Callable[[Any], Stored | None] = lambda log: None
    read_setup: Callable[[Stored, Any], RunLog] = lambda stored, log: log
    """The log with what it had measured of its rows."""
    write_own: Callable[[Any], Stored] = lambda log: {}
    read_own: Callable[[Stored, Any], RunLog] = lambda stored, log: log
    """The log with what only this kind has in its header."""


def _check_lanes(log: RunLog) -> None:
    for evaluations in histories(log).values():
        check_order(evaluations)


CODECS = {
    SearchLog.kind: Codec(
        SearchLog,
        settings.write_search_settings,
        settings.read_search_settings,
        write_evaluation,
        lambda stored, log: read_evaluation(stored, log.dataset),
        lambda log: check_order(log.records),
        lambda log: log.measured and write_measured(log.measured),
        lambda stored, log: log.with_measured(read_measured(stored, log.dataset)),
        write_track_record,
        read_track_record,
    ),
    GroupsLog.kind: Codec(
        GroupsLog,
        groups.write_groups_settings,
        groups.read_groups_settings,
        groups.write_searched,
        groups.read_searched,
        groups.check_groups,
        write_own=groups.write_members,
        read_own=groups.read_members,
    ),
    ComparisonLog.kind: Codec(
        ComparisonLog,
        settings.write_comparison_settings,
        settings.read_comparison_settings,
        write_entry,
        read_entry,
        _check_lanes,
    ),
    TuningLog.kind: Codec(
        TuningLog, settings.write_tuning_settings, settings.read_tuning_settings, write_trial, read_trial
    ),
}
