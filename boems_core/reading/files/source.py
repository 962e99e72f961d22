"""Where data comes from: a path, a sample, or bytes that were uploaded or pasted."""

from dataclasses import dataclass, field
from pathlib import Path

from boems_core.errors import InputError
from boems_core.limits import MAX_FILE_BYTES
from boems_core.reading.samples import SAMPLE_PREFIX, find_sample


@dataclass(frozen=True)
class Upload:
    """A file's content. `filename` only labels it and is never opened."""

    filename: str
    content: bytes = field(repr=False)


Source = str | Path | Upload


def fetch(source: Source) -> Upload:
    if isinstance(source, Upload):
        check_file_size(source.filename, len(source.content))
        return source
    if isinstance(source, str) and source.startswith(SAMPLE_PREFIX):
        path = find_sample(source.removeprefix(SAMPLE_PREFIX)).path
    else:
        path = Path(source)
    try:
        check_file_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            return fetch(Upload(path.name, file.read(MAX_FILE_BYTES + 1)))  # a pipe has no size to check first
    except OSError as error:
        raise InputError(
            f"Cannot read '{source}': {error.strerror}. Give the path of a data file, or a sample such as "
            "sample:airline."
        ) from error


def check_file_size(what: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{what} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB. Keep only the rows and columns you need."
        )
