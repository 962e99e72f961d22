"""Where data comes from: a path, a sample, bytes that were uploaded or pasted, a DataFrame, or arrays."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from boems_core.base.errors import InputError
from boems_core.base.files import APP_FOLDER
from boems_core.base.limits import MAX_FILE_BYTES

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_PREFIX = "sample:"


@dataclass(frozen=True)
class Upload:
    """A file's content. `filename` only labels it and is never opened."""

    filename: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, eq=False)
class Arrays:
    """The inputs, the target and each row's standard deviation (or one for all), as lists, arrays or pandas objects."""

    x: Any
    y: Any
    error: Any = None
    name: str = "data"


Source: TypeAlias = Union[str, os.PathLike[str], Upload, Arrays, "pd.DataFrame"]


def fetch(source: str | os.PathLike[str] | Upload) -> Upload:
    """The content of a path or of "sample:NAME". One past the limit of size is refused unread."""
    if isinstance(source, Upload):
        check_file_size(source.filename, len(source.content))
        return source
    if isinstance(source, str) and source.startswith(SAMPLE_PREFIX):
        path = sample_path(source.removeprefix(SAMPLE_PREFIX))
    else:
        path = Path(source)
    name = os.fsencode(path.name).decode(errors="replace")  # a name need not be valid text
    try:
        check_file_size(name, path.stat().st_size)
        with path.open("rb") as file:
            return fetch(Upload(name, file.read(MAX_FILE_BYTES + 1)))  # a pipe has no size to check first
    except OSError as error:
        raise InputError(
            f"Cannot read '{source}': {error.strerror}. Give the path of a data file, or a sample such as "
            "sample:airline."
        ) from error


def sample_path(name: str) -> Path:
    """The file of the sample with this name, in any letter case."""
    paths = {path.stem: path for path in sorted((APP_FOLDER / "sample_data").glob("*.csv"))}
    if name.lower() not in paths:
        raise InputError(f"There is no sample '{name}'. The samples are: {', '.join(paths)}.")
    return paths[name.lower()]


def check_file_size(what: str, size: int) -> None:
    """Raises InputError, which names `what`, if its `size` in bytes is past the limit."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{what} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB. Keep only the rows and columns you need."
        )
