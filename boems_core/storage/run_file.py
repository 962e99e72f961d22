"""The run file's format: a header line, then one line for each record. docs/runs.md describes it."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.limits import MAX_FILE_BYTES
from boems_core.storage.kinds import KIND_MODULES, kind_named
from boems_core.storage.log import RunLog

VERSION = 1
SIZE_LIMIT = f"the limit of {MAX_FILE_BYTES // 10**6} MB"
_YEAR_3000 = 32_503_680_000
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def header_line(log: RunLog) -> bytes:
    """What a list of runs needs comes before the settings, so that the rest need not be read."""
    return _line(
        {
            "version": VERSION,
            "kind": log.kind,
            "owner": log.owner,
            "name": log.name,
            "created": log.created,
            "total": log.total,
            "contents": [[dataset.name, dataset.fingerprint] for dataset in log.datasets],
            "settings": log.settings.to_json(),
            "datasets": [dataset.to_json() for dataset in log.datasets],
        }
    )


def record_line(number: int, record: Any) -> bytes:
    return _line({"number": number, **record.to_json()})


def to_bytes(log: RunLog) -> bytes:
    return header_line(log) + b"".join(record_line(*numbered) for numbered in enumerate(log.records, 1))


def _line(values: dict[str, Any]) -> bytes:
    return json.dumps(values, separators=(",", ":")).encode() + b"\n"


def read_log(path: Path) -> RunLog:
    try:
        with path.open("rb") as file:
            _check_size(path.stat().st_size, path.name)
            return from_bytes(file.read(MAX_FILE_BYTES + 1), path.name)
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Give the path of a run file.") from error


def from_bytes(content: bytes, filename: str) -> RunLog:
    _check_size(len(content), filename)
    first, _, rest = content.partition(b"\n")
    log = _read_header(first, filename)
    kind, total = kind_named(log.kind), log.total
    records: list[Any] = []
    *lines, last = rest.rstrip(b"\r\n").split(b"\n", total + 1)
    if last and (rest.endswith(b"\n") or _is_json(last)):
        lines.append(last)
    for number, line in enumerate(lines, 1):
        with _damage_at(filename, number + 1):
            stored = json.loads(line)
            if stored.pop("number") != number:
                raise ValueError("a line before it is missing or repeated")
            if number > total:
                raise ValueError("it is past the run's budget")
            records.append(kind.read_record(stored, log.datasets, log.settings))
    log = replace(log, records=tuple(records))
    with _damage_at(filename):
        kind.check(log)
    return log


def _read_header(line: bytes, filename: str) -> RunLog:
    try:
        header = json.loads(line)
        version, kind_name = header["version"], str(header.get("kind"))
        newer = version > VERSION
    except _UNREADABLE:
        raise InputError(
            f"{filename} is not a run file, or its first line is damaged. Give a file that was written by "
            "'boems search --out' or downloaded from the Runs page."
        ) from None
    if newer:
        raise InputError(
            f"{filename} was written by a newer BOEMS (format version {version}; this one reads version "
            f"{VERSION}). Upgrade BOEMS to open it."
        )
    with _damage_at(filename, 1):
        if version != VERSION or kind_name not in KIND_MODULES:
            raise ValueError("its version or its kind is unknown")
        created = float(header["created"])
        if not (header["datasets"] and math.isfinite(created) and 0 <= created < _YEAR_3000):
            raise ValueError("it has no dataset or no date")
        log = RunLog(
            kind_name,
            tuple(Dataset.from_json(dataset) for dataset in header["datasets"]),
            kind_named(kind_name).read_settings(header["settings"]),
            name=str(header["name"]),
            owner=str(header["owner"]),
            created=created,
        )
        return replace(log, ended_at=int(header["total"])) if header["total"] < log.total else log


def _is_json(line: bytes) -> bool:
    """No part of a line is JSON unless all of it is there."""
    try:
        json.loads(line)
    except _UNREADABLE:
        return False
    return True


def _check_size(size: int, filename: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{filename} is larger than {SIZE_LIMIT} for a run file.")


@contextmanager
def _damage_at(filename: str, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        reason = {KeyError: f"{error} is missing", json.JSONDecodeError: "it is not JSON"}.get(type(error))
        cure = "Use another copy of it"
        if line and line > 1:
            cure += f", or delete line {line:,} and all after it to keep the evaluations before"
        place = f" at line {line:,}" if line else ""
        raise InputError(f"{filename} is damaged{place}: {reason or str(error)[:200].rstrip('.')}. {cure}.") from error
