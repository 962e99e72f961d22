"""A group's search as a compressed run file. Thousands then take little memory, and each is opened only when needed."""

from dataclasses import replace

import pyarrow

from boems_core.errors import InputError
from boems_core.limits import MAX_FILE_BYTES
from boems_core.search.records import Evaluation
from boems_core.storage.groups import Searched
from boems_core.storage.run_file import from_bytes, to_bytes
from boems_core.storage.searches import SearchLog, as_search

_SIZE_BYTES = 4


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
