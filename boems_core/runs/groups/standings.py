"""The table of groups, and what a reader should know of them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.forecast.backtest import backtest_summary
from boems_core.forecast.level import is_level, why_a_level
from boems_core.reading.grouping import LabelIndex, Labels, name_of
from boems_core.reading.layout.table import find_name
from boems_core.reading.plans import narrowed
from boems_core.reading.values.cells import listing, quote
from boems_core.runs.groups.each_group import BACKTEST, HELD_OUT, NEW_ROWS, OWN_ROWS, UNCHANGED
from boems_core.runs.groups.packing import opened
from boems_core.runs.storage.groups import GroupEntry, GroupsLog, Standing
from boems_core.runs.storage.searches import SearchLog
from boems_core.runs.updating.account import update_summary

RATIO = "against baseline"
ON_HORIZONS = "Medians over the groups. In each, 1 is the RMSE of its best baseline over all steps."
_NAMED_IN_A_NOTE = 8
_TESTS = {
    BACKTEST: "in the backtest",
    NEW_ROWS: "of the last forecast, on the new rows",
    HELD_OUT: "on held-out rows",
    OWN_ROWS: "on a part of their own rows, which flatters the model. A backtest or a hold-out is a true test",
}


class Group(NamedTuple):
    place: int | None
    """Among the run's datasets. None if it could not be read."""
    labels: Labels
    standing: Standing
    warnings: tuple[str, ...]
    """Or why it has no forecast."""
    update: str = ""
    """What the run's last update changed, if it had rows for this group."""

    @property
    def name(self) -> str:
        return name_of(self.labels)

    @property
    def ratio(self) -> float:
        return self.standing.score.ratio if self.standing.score else math.nan


def ranked(log: GroupsLog) -> list[Group]:
    """The finished groups, the worst first: those that failed, then by their error against the best baseline's."""
    groups = [Group(None, labels, Standing(problem=why), (why,)) for labels, why in log.unread]
    for place, searched in log.searched.items():
        (labels, remark), standing = log.members[place], searched.standing
        warnings = tuple(filter(None, (standing.problem, remark, *standing.warnings)))
        groups.append(Group(place, labels, standing, warnings, "" if remark else standing.update))
    return sorted(groups, key=lambda one: (not one.standing.problem, -np.nan_to_num(one.ratio, nan=math.inf)))


def groups_table(log: GroupsLog, groups: Sequence[Group] | None = None) -> pd.DataFrame:
    """A row for each of `groups`, by default all that are finished, the worst first."""
    groups = ranked(log) if groups is None else groups
    standings = [group.standing for group in groups]
    rmse, baseline, coverage = np.reshape([one.score or [math.nan] * 3 for one in standings], (-1, 3)).T
    columns = {
        "kernel": [one.kernel for one in standings],
        "RMSE": rmse,
        "baseline RMSE": baseline,
        RATIO: np.array([group.ratio for group in groups]),
        "% in band": 100 * coverage,
        "tested on": [one.tested_on for one in standings],
        "warnings": [" ".join(group.warnings) for group in groups],
        "update": [group.update for group in groups],
    }
    if not any(columns["update"]):
        del columns["update"]
    names = [f"{name} (group)" if name in columns else name for name in log.settings.by]
    return pd.concat([pd.DataFrame([group.labels for group in groups], columns=names), pd.DataFrame(columns)], axis=1)


def overview(log: GroupsLog) -> list[str]:
    """The table in a few sentences."""
    groups, found = ranked(log), []
    for test, words in _TESTS.items():
        if scores := [g.standing.score for g in groups if g.standing.score and g.standing.tested_on == test]:
            ratios = np.array([score.ratio for score in scores])
            found.append(
                f"{int(np.sum(ratios <= 1)):,} of {len(scores):,} groups beat their best baseline, the median error is "
                f"{numeral(float(np.median(ratios)), 2)} times the baseline's, and the 95% band holds "
                f"{np.mean([score.coverage for score in scores]):.0%} of the rows. These are errors {words}."
            )
    if updates := [group.update for group in groups if group.update]:
        changed = sum(not update.endswith(UNCHANGED) for update in updates)
        found.append(
            f"The last update changed the structure of {changed:,} of the {len(updates):,} groups that it had rows for."
        )
    if failed := sum(bool(group.standing.problem) for group in groups):
        found.append(f"{failed:,} of the {len(groups):,} groups could not be searched.")
    if waiting := len(log.datasets) - len(log.searched):
        found.append(f"{waiting:,} of the groups are yet to be searched, and are left out.")
    return found


def by_horizon(log: GroupsLog) -> pd.DataFrame:
    """Over the groups that have a backtest. Their sizes differ, so each one's errors are relative to its baseline's."""
    rows = [
        (step, score.rmse / unit, score.baseline_rmse / unit, 100 * score.coverage)
        for one in log.searched.values()
        if one.standing.score and (unit := one.standing.score.baseline_rmse)
        for step, score in one.standing.by_step.items()
    ]
    means = {"relative RMSE": "median", "baseline's relative RMSE": "median", "% in band": "mean"}
    table = pd.DataFrame(rows, columns=["steps ahead", *means], dtype=float)
    return table.groupby("steps ahead", as_index=False).agg(means).astype({"steps ahead": int})


def largest(datasets: Sequence[Dataset]) -> Dataset:
    """The group that stands for all: of those with the most inputs, the longest."""
    return max(datasets, key=lambda dataset: (len(dataset.inputs), len(dataset)))


def without_search(name: str, dataset: Dataset | None, problem: str = "") -> str:
    """What a reader is told of a group that could not be searched, whose rows are `dataset` if they could be read."""
    if dataset and is_level(dataset):
        return f"{name} is forecast as the mean of its rows. {why_a_level(dataset)}"
    return f"{name} has no forecast. {problem}"


def remarks(log: GroupsLog) -> tuple[list[str], list[str]]:
    """The notes and the warnings of the groups."""
    groups = ranked(log)

    def notes_of(group: Group) -> Iterator[str]:
        read = () if group.place is None else log.datasets[group.place].notes
        return (note for note in (*read, *group.standing.notes) if note not in group.warnings)

    failed = [(one, None if one.place is None else log.datasets[one.place]) for one in groups if one.standing.problem]
    warnings = [without_search(group.name, dataset, group.standing.problem) for group, dataset in failed]
    searched = [group for group in groups if not group.standing.problem]
    warnings += gathered(((g.name, warning) for g in searched for warning in g.warnings), len(searched))
    return gathered(
        ((g.name, note) for g in searched for note in notes_of(g)), len(searched), _NAMED_IN_A_NOTE
    ), warnings


def gathered(said: Iterable[tuple[str, str]], count: int, most: int | None = None) -> list[str]:
    """From pairs of a name and a message, among `count` groups. What holds for several is said once."""
    names: dict[str, dict[str, None]] = {}
    for name, message in said:
        names.setdefault(message, {})[name] = None

    def whose(of: list[str]) -> str:
        return ", ".join(of[:most]) + f" and {len(of) - len(of[:most]):,} more" * (len(of) > len(of[:most]))

    return [message if len(of) == count > 1 else f"{whose(list(of))}: {message}" for message, of in names.items()]


def only(log: GroupsLog, conditions: Sequence[str]) -> GroupsLog:
    """The run with the groups that meet every COLUMN=VALUE. Several values for one column are alternatives."""
    wanted: dict[int, set[Labels]] = {}
    for name, _, value in (condition.partition("=") for condition in conditions):
        at = log.settings.by.index(find_name(name, list(log.settings.by), "grouping column"))
        found = LabelIndex({one.labels[at : at + 1] for one in (*log.members, *log.unread)}).find((value.strip(),))
        wanted.setdefault(at, set()).update(found)

    def meets(member: GroupEntry) -> bool:
        return all(member.labels[at : at + 1] in allowed for at, allowed in wanted.items())

    if not (places := [place for place, member in enumerate(log.members) if meets(member)]):
        names = listing((name_of(member.labels) for member in log.members), 8)
        raise InputError(f"No group that was searched has {' and '.join(conditions)}. The groups include {names}.")
    return replace(
        log,
        datasets=tuple(log.datasets[place] for place in places),
        members=tuple(log.members[place] for place in places),
        unread=tuple(filter(meets, log.unread)),
        records=tuple(log.searched[at]._replace(group=new) for new, at in enumerate(places) if at in log.searched),
        earlier={},
    )


def search_of(log: GroupsLog, place: int) -> SearchLog:
    """One group's, as a run of its own. It knows its labels, and so takes its own rows of a plan or an update."""
    labels = log.members[place].labels
    if (searched := log.searched.get(place)) is None:
        raise InputError(f"The group {quote(name_of(labels))} has not been searched yet. Continue the run first.")
    if searched.standing.problem:
        raise InputError(f"The group {quote(name_of(labels))} has no search. {searched.standing.problem}")
    search, own = opened(searched), [f"{name}={label}" for name, label in zip(log.settings.by, labels, strict=True)]
    read_with = {**search.dataset.read_with, "where": narrowed(search.dataset.read_with.get("where", ()), own)}
    return replace(search, datasets=(replace(search.dataset, read_with=read_with),))


def track_record(log: SearchLog) -> dict[str, Any]:
    """What `--json` prints of a search's last update and of its backtest."""
    found = {"update": update_summary(log.updates[-1], log.result)} if log.updates else {}
    return found | ({"backtest": backtest_summary(log.backtest, log.dataset)} if log.backtest else {})


def group_summary(log: GroupsLog, group: Group) -> dict[str, Any]:
    """What `--json` prints of every group."""
    standing, score = group.standing, group.standing.score
    test = score and {key: value if math.isfinite(value) else None for key, value in score._asdict().items()}
    record = {}
    if group.place is not None and (group.update or standing.by_step):
        record = track_record(search_of(log, group.place))
    return {
        "group": dict(zip(log.settings.by, group.labels, strict=True)),
        "kernel": standing.kernel or None,
        "test": test and test | {"baseline": standing.baseline, "on": standing.tested_on},
        "notes": list(standing.notes),
        "warnings": list(group.warnings),
        "problem": standing.problem or None,
        **{key: value for key, value in record.items() if key != "update" or group.update},
    }
