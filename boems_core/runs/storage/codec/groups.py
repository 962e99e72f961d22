"""A run of groups: its settings, its members, and the record of a group's search."""

import base64
import math
from dataclasses import replace

from boems_core.runs.log import RunLog
from boems_core.runs.storage.codec.settings import read_search_settings, write_search_settings
from boems_core.runs.storage.codec.track_records import read_backtest_settings, write_backtest_settings
from boems_core.runs.storage.codec.values import Stored, finite
from boems_core.runs.storage.groups import GroupsLog, GroupsSettings, Member, Score, Searched, Standing
from boems_core.runs.storage.searches import checked_further


def write_groups_settings(settings: GroupsSettings) -> Stored:
    return {
        "by": settings.by,
        "search": write_search_settings(settings.search),
        "further": settings.further,
        "backtest": settings.backtest and write_backtest_settings(settings.backtest),
    }


def read_groups_settings(stored: Stored) -> GroupsSettings:
    return GroupsSettings(
        tuple(map(str, stored["by"])),
        read_search_settings(stored["search"]),
        None if stored["further"] is None else checked_further(stored["further"]),
        None if stored["backtest"] is None else read_backtest_settings(stored["backtest"]),
    )


def write_members(log: GroupsLog) -> Stored:
    return {"members": log.members, "unread": log.unread, "earlier": list(map(write_searched, log.earlier.values()))}


def read_members(stored: Stored, log: GroupsLog) -> GroupsLog:
    members, unread = (
        tuple(Member(tuple(map(str, labels)), str(remark)) for labels, remark in stored[key])
        for key in ("members", "unread")
    )
    widths = {len(member.labels) for member in (*members, *unread)}
    if len({member.labels for member in members}) != len(members) or len(members) != len(log.datasets):
        raise ValueError("its groups and its datasets differ in number")
    if widths != {len(log.settings.by)} or widths == {0}:
        raise ValueError("a group lacks a label")
    earlier = {one.group: one for one in (read_searched(each, log) for each in stored["earlier"])}
    return replace(log, members=members, unread=unread, earlier=earlier)


def write_searched(searched: Searched) -> Stored:
    standing = searched.standing
    return {
        "group": searched.group,
        "fingerprint": searched.fingerprint,
        "kernel": standing.kernel,
        "tested_on": standing.tested_on,
        "score": standing.score and _write_score(standing.score),
        "baseline": standing.baseline,
        "by_step": [[step, *_write_score(score)] for step, score in standing.by_step.items()],
        "update": standing.update,
        "notes": standing.notes,
        "warnings": standing.warnings,
        "problem": standing.problem,
        "search": base64.b64encode(searched.packed).decode(),
    }


def read_searched(stored: Stored, log: RunLog) -> Searched:
    """The search itself is read, and checked, when it is opened."""
    if stored["group"] not in range(len(log.datasets)) or bool(stored["search"]) == bool(stored["problem"]):
        raise ValueError("its group is not one of the run's, or has no search")
    standing = Standing(
        kernel=str(stored["kernel"]),
        tested_on=str(stored["tested_on"]),
        score=None if stored["score"] is None else _read_score(stored["score"]),
        baseline=str(stored["baseline"]),
        by_step={int(step): _read_score(score) for step, *score in stored["by_step"]},
        update=str(stored["update"]),
        notes=tuple(map(str, stored["notes"])),
        warnings=tuple(map(str, stored["warnings"])),
        problem=str(stored["problem"]),
    )
    packed = base64.b64decode(stored["search"], validate=True)
    return Searched(int(stored["group"]), str(stored["fingerprint"]), standing, packed)


def check_groups(log: RunLog) -> None:
    if len({searched.group for searched in log.records}) < len(log.records):
        raise ValueError("a group is in it twice")


def _write_score(score: Score) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in score]


def _read_score(stored: list[float | None]) -> Score:
    return Score(*(math.inf if value is None else finite(value) for value in stored))
