"""The run file's lines: a header, then one for each record. docs/runs.md describes the format."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from boems_core.base.errors import InputError, MissingPlugin
from boems_core.base.files import patiently
from boems_core.base.limits import MAX_FILE_BYTES
from boems_core.base.plugins import LOADED
from boems_core.runs.log import RunLog
from boems_core.runs.storage.codec.header import read_header, write_header
from boems_core.runs.storage.codec.kinds import CODECS
from boems_core.runs.storage.codec.values import UNREADABLE, Stored
from boems_core.runs.storage.migrations import VERSION, migrated

SIZE_LIMIT = f"the limit of {MAX_FILE_BYTES // 10**6} MB"


def to_bytes(log: RunLog, was_stored: bool = False) -> bytes:
    """Raises InputError sooner than give what could not be read back. Records that `was_stored` need no such test."""
    with _unstorable("The run"):
        CODECS[log.kind].check(log)
    lines = (record_line(log, number, record, was_stored) for number, record in enumerate(log.records, 1))
    return b"".join([header_line(log), *lines])


def header_line(log: RunLog) -> bytes:
    with _unstorable("The run"):
        stored = write_header(log)
        read_header(stored)
        plugins = {"plugins": {title: plugin.file for title, plugin in LOADED.items()}} if LOADED else {}
        return _line({"version": VERSION, **stored, **plugins})


def record_line(log: RunLog, number: int, record: object, was_stored: bool = False) -> bytes:
    codec = CODECS[log.kind]
    with _unstorable(f"Evaluation {number:,}"):
        if number > log.total:
            raise ValueError("it is past the run's budget")
        stored = codec.write_record(record)
        if not was_stored:
            codec.read_record(stored, log)
        return _line({"number": number, **stored})


def _line(stored: Stored) -> bytes:
    return json.dumps(stored, separators=(",", ":"), allow_nan=False).encode() + b"\n"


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
    codec, total = CODECS[log.kind], log.total
    records = []
    *lines, last = rest.rstrip(b"\r\n").split(b"\n", total + 1)
    cut_off = bool(last) and not (rest.endswith(b"\n") or _is_json(last))
    if last and not cut_off:
        lines.append(last)
    for number, line in enumerate(lines, 1):
        with _damage_at(filename, number + 1, plugins):
            stored = json.loads(line)
            if stored.pop("number") != number:
                raise ValueError("a line before it is missing or repeated")
            if number > total:
                raise ValueError("it is past the run's budget")
            records.append(codec.read_record(migrate(stored), log))
    log = replace(log, records=tuple(records), cut_off=cut_off or log.cut_off)
    with _damage_at(filename):
        codec.check(log)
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
        return read_header(header), migrate, plugins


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
