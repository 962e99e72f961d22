"""The steps from each released format to the next. They change stored JSON values, before the codec sees them.

To change the format, change the codec and add a step, which raises VERSION. A released step is never edited, and
imports nothing whose meaning may change. The keys before `settings` keep their meaning in every version, because
a list of runs reads them without migrating.
"""

from collections.abc import Callable
from dataclasses import dataclass

from boems_core.runs.storage.codec.values import Stored


@dataclass(frozen=True)
class Migration:
    header: Callable[[Stored], Stored] = lambda header: header
    record: Callable[[Stored, Stored], Stored] = lambda record, header: record
    """It is given the header as this step leaves it."""


# What version 2 added, with the values under which a run of version 1 was made.
_NEW_IN_DATASET: Stored = {"errors": None, "warnings": [], "partial_times": [], "read_with": {}}
_NEW_IN_SETTINGS: dict[str, Stored] = {
    "search": dict.fromkeys(("holidays", "events", "counts", "bounds", "outliers"))
    | {"exclude": [], "everyday": False, "solver": "dense"},
    "comparison": {"seconds": None},
    "tuning": {"absolute_gamma": True},
}


def _header_of_version_2(header: Stored) -> Stored:
    """Without a `setup`, the rows are measured again: by their means and standard deviations, as in version 1."""
    settings = _NEW_IN_SETTINGS.get(header["kind"], {}) | header["settings"]
    if header["kind"] == "comparison":
        settings["entrants"] = [[label, _NEW_IN_SETTINGS["search"] | own] for label, own in settings["entrants"]]
    datasets = [_NEW_IN_DATASET | dataset for dataset in header["datasets"]]
    own: Stored = {"updates": [], "backtest": None} if header["kind"] == "search" else {}
    return header | own | {"cut_off": False, "settings": settings, "setup": None, "datasets": datasets}


MIGRATIONS = {1: Migration(_header_of_version_2)}
"""By the version that each starts from."""
VERSION = 1 + len(MIGRATIONS)


def migrated(header: Stored) -> tuple[Stored, Callable[[Stored], Stored]]:
    """The header in the current format, and what brings each record of its file there."""
    steps = []
    for version in range(header["version"], VERSION):
        header = MIGRATIONS[version].header(header)
        steps.append((MIGRATIONS[version].record, header))

    def migrate_record(record: Stored) -> Stored:
        for step, its_header in steps:
            record = step(record, its_header)
        return record

    return header, migrate_record
