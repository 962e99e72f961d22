"""A group's search as a compressed run file. Thousands then take little memory, and each is opened only when needed."""

from dataclasses import replace

import pyarrow

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FILE_BYTES
from boems_core.runs.storage.groups import GroupsLog, Searched
from boems_core.runs.storage.run_file import SIZE_LIMIT, from_bytes, to_bytes
from boems_core.runs.storage.searches import SearchLog, as_search
from boems_core.search.records import Evaluation

_SIZE_BYTES = 4
# What each adds to a run file, roughly.
_BYTES_OF_GROUP, _BYTES_OF_EVALUATION, _BYTES_OF_NUMBER = 3_000, 230, 12


def packed(log: SearchLog) -> bytes:
    content = to_bytes(replace(log, records=tuple(map(_lean, log.records))))
    compressed: bytes = pyarrow.Codec("zstd", compression_level=9).compress(content, asbytes=True)
    return len(content).to_bytes(_SIZE_BYTES) + compressed


def _lean(evaluation: Evaluation) -> Evaluation:
    """The candidates that were passed over would take as much room as all the rest."""
    return replace(evaluation, origin=replace(evaluation.origin, candidates=evaluation.origin.candidates[:1]))


def opened(searched: Searched) -> SearchLog:
    if not searched.packed:
        raise InputError(searched.standing.problem)
    size, name = int.from_bytes(searched.packed[:_SIZE_BYTES]), f"The search of group {searched.group + 1:,}"
    try:
        content = pyarrow.decompress(searched.packed[_SIZE_BYTES:], min(size, MAX_FILE_BYTES), "zstd", asbytes=True)
    except OSError:
        raise InputError(f"{name} is damaged. Use another copy of the run file.") from None
    return as_search(from_bytes(content, name))


def check_room(log: GroupsLog) -> None:
    """Refuses a run whose file would fill up part-way. A search that is limited by time can't be foreseen."""
    numbers, settings = sum(dataset.x.size + len(dataset) for dataset in log.datasets), log.settings
    evaluations = (
        0 if settings.search.seconds else settings.budget if settings.further is None else settings.further + 6
    )
    size = _BYTES_OF_NUMBER * numbers + len(log.datasets) * (_BYTES_OF_GROUP + _BYTES_OF_EVALUATION * evaluations)
    size += sum(len(searched.packed) * 4 // 3 for searched in log.earlier.values())
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The searches of {len(log.datasets):,} groups would take about {size // 10**6:,} MB, past {SIZE_LIMIT} "
            "for a run file. Choose a smaller --budget, or split the groups with --where."
        )
