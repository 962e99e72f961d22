"""A run's header: all of its log but the records."""

from dataclasses import replace

from boems_core.runs.log import RunLog
from boems_core.runs.storage.codec.datasets import read_dataset, write_dataset
from boems_core.runs.storage.codec.kinds import CODECS
from boems_core.runs.storage.codec.values import Stored

_YEAR_3000 = 32_503_680_000


def write_header(log: RunLog) -> Stored:
    """What a list of runs needs comes before the settings, so that the rest need not be read."""
    return {
        "kind": log.kind,
        "owner": log.owner,
        "name": log.name,
        "created": log.created,
        "total": log.total,
        "contents": log.contents,
        "cut_off": log.cut_off,
        "settings": CODECS[log.kind].write_settings(log.settings),
        "setup": CODECS[log.kind].write_setup(log),
        **CODECS[log.kind].write_own(log),
        "datasets": [write_dataset(dataset) for dataset in log.datasets],
    }


def read_header(stored: Stored) -> RunLog:
    if (codec := CODECS.get(stored["kind"])) is None:
        raise ValueError("its version or its kind is unknown")
    if not (stored["datasets"] and 0 <= stored["created"] < _YEAR_3000):
        raise ValueError("it has no dataset or no date")
    log = codec.log_class(
        tuple(map(read_dataset, stored["datasets"])),
        codec.read_settings(stored["settings"]),
        name=str(stored["name"]),
        owner=str(stored["owner"]),
        created=float(stored["created"]),
        cut_off=bool(stored["cut_off"]),
    )
    log = codec.read_own(stored, log)
    if stored["setup"] is not None:
        log = codec.read_setup(stored["setup"], log)
    return replace(log, ended_at=int(stored["total"])) if stored["total"] < log.total else log
