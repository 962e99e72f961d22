"""The run file's lines: a header, then one for each record. docs/runs.md describes the format."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from boems_core.base.errors import InputError, MissingPlugin
from boems_core.base.files import patiently
from boems_core.base.limits import MAX_FILE_BYTES
from boems_core.base.plugins import LOADED
from boems_core.data.dataset import Dataset
from boems_core.reading.options import ReadOptions
from boems_core.runs.comparing.comparison import ComparisonLog
from boems_core.runs.log import RunLog
from boems_core.runs.storage.codec import UNREADABLE, Stored, from_stored, to_line, to_stored
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.migrations import VERSION, migrated
from boems_core.runs.storage.searches import SearchLog

SIZE_LIMIT = f"the limit of {MAX_FILE_BYTES // 10**6} MB"
KINDS: dict[str, type[RunLog]] = {one.kind: one for one in (SearchLog, GroupsLog, ComparisonLog)}
_NOT_IN_THE_HEADER = {"records", "ended_at", "beginning"}
# A list of runs reads no further than the key "settings".
_FIRST_KEYS = ("kind", "owner", "name", "created", "total", "contents", "cut_off", "settings")


def to_bytes(log: RunLog, was_stored: bool = False) -> bytes:
    """Raises InputError sooner than give what could not be read back. Records that `was_stored` need no such test."""
    with _unstorable("The run"):
        log.check()
    lines = (record_line(log, number, record, was_stored) for number, record in enumerate(log.records, 1))
    return b"".join([header_line(log), *lines])


def header_line(log: RunLog) -> bytes:
    with _unstorable("The run"):
        stored = to_stored(log, _NOT_IN_THE_HEADER) | {"kind": log.kind, "total": log.total, "contents": log.contents}
        plugins = {"plugins": {title: plugin.file for title, plugin in LOADED.items()}} if LOADED else {}
        line = to_line({"version": VERSION, **dict.fromkeys(_FIRST_KEYS), **stored, **plugins})
        _read_header(json.loads(line))
        return line


def record_line(log: RunLog, number: int, record: object, was_stored: bool = False) -> bytes:
    with _unstorable(f"Evaluation {number:,}"):
        line = to_line({"number": number, **to_stored(record)})
        if not was_stored:
            _read_record(line, number, log)
        return line


def _read_header(stored: Stored) -> RunLog:
    if stored["kind"] not in KINDS:
        raise ValueError("its version or its kind is unknown")
    log = from_stored(KINDS[stored["kind"]], {key: stored[key] for key in stored.keys() - _NOT_IN_THE_HEADER})
    log.check()
    ended_at = max(int(stored["total"]), 0) if stored["total"] < log.total else None
    return replace(log, datasets=tuple(map(_as_it_was_read, log.datasets)), ended_at=ended_at)


def _as_it_was_read(dataset: Dataset) -> Dataset:
    options = ReadOptions(**dataset.read_with)  # which checks them, and turns lists back into tuples
    name = dataset.name.encode(errors="replace").decode()  # a file's name need not be valid text
    return replace(dataset, name=name, read_with={option: getattr(options, option) for option in dataset.read_with})


def _read_record(line: bytes, number: int, log: RunLog, migrate: Callable[[Stored], Stored] = dict) -> Any:
    stored = json.loads(line)
    if stored.pop("number") != number:
        raise ValueError("a line before it is missing or repeated")
    if number > log.total:
        raise ValueError("it is past the run's budget")
    record: Any = from_stored(log.record_type, migrate(stored))
    log.check_record(record)
    return record


def read_log(path: Path) -> RunLog:
    try:
        _check_size(path.stat().st_size, path.name)
        with patiently(lambda: path.open("rb")) as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Give the path of a run file.") from error
    return from_bytes(content, path.name)


def from_bytes(content: bytes, filename: str) -> RunLog:
    _check_size(len(content), filename)
    first, _, rest = content.partition(b"\n")
    log, migrate, plugins = _read_first_line(first, filename)
    records = []
    *lines, last = rest.rstrip(b"\r\n").split(b"\n", log.total + 1)
    cut_off = bool(last) and not (rest.endswith(b"\n") or _is_json(last))
    if last and not cut_off:
        lines.append(last)
    for number, line in enumerate(lines, 1):
        with _damage_at(filename, number + 1, plugins):
            records.append(_read_record(line, number, log, migrate))
    with _damage_at(filename):
        log = replace(log, records=tuple(records), cut_off=cut_off or log.cut_off)
        log.check()
    return log


def _read_first_line(line: bytes, filename: str) -> tuple[RunLog, Callable[[Stored], Stored], Stored]:
    try:
        header = json.loads(line)
        is_newer = header["version"] > VERSION
    except UNREADABLE:
        if line.startswith(b'{"version":') and not line.rstrip().endswith(b"}"):
            cause = "was cut off, or its first line is damaged. Download or copy it again"
        else:
            cause = "is not a run file, or its first line is damaged. Give one that BOEMS saved or offered to download"
        raise InputError(f"{filename} {cause}.") from None
    if is_newer:
        raise InputError(
            f"{filename} was written by a newer BOEMS (format version {header['version']}; this one reads version "
            f"{VERSION}). Upgrade BOEMS to open it."
        )
    with _damage_at(filename, 1):
        plugins = dict(header.get("plugins", ()))
    with _damage_at(filename, 1, plugins):
        if header["version"] not in range(1, VERSION + 1):
            raise ValueError("its version or its kind is unknown")
        header, migrate = migrated(header)
        return _read_header(header), migrate, plugins


def _is_json(line: bytes) -> bool:
    """No part of a line is JSON unless all of it is there."""
    try:
        json.loads(line)
    except UNREADABLE:
        return False
    return True


def _check_size(size: int, filename: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{filename} is larger than {SIZE_LIMIT} for a run file.")


def _reason(error: Exception) -> str:
    known = {KeyError: f"{error} is missing", json.JSONDecodeError: "it is not JSON"}
    return known.get(type(error)) or str(error)[:200].rstrip(".")


@contextmanager
def _unstorable(what: str) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        raise InputError(
            f"{what} cannot be saved: {_reason(error)}. What was saved before is intact. Look for extreme values in "
            "the data."
        ) from error


@contextmanager
def _damage_at(filename: str, line: int | None = None, plugins: Stored | None = None) -> Iterator[None]:
    """`plugins` were loaded when the file was written. It needs only those whose names it can't be read without."""
    try:
        yield
    except UNREADABLE as error:
        lacking = {str(title): file for title, file in (plugins or {}).items() if title not in LOADED}
        for title, file in lacking.items():
            if re.search(f"'{re.escape(title.partition(' ')[2])}['.]", str(error), re.IGNORECASE):
                source = f"the plug-in {str(file)[:80]}" if file else "a plug-in"
                raise MissingPlugin(
                    f"{filename} needs the {title}, from {source}. A run file never loads code, so start BOEMS with "
                    "that plug-in."
                ) from error
        cure = "Use another copy of it"
        if line and line > 1:
            cure += f", or delete line {line:,} and all after it to keep the evaluations before"
        place = f" at line {line:,}" if line else ""
        raise InputError(f"{filename} is damaged{place}: {_reason(error)}. {cure}.") from error
