"""The one writer of a run file. Whenever it is killed, the file is a run with every finished record."""

import errno
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from boems_core.base.errors import InputError
from boems_core.base.files import patiently, replace_whole
from boems_core.base.limits import MAX_FILE_BYTES
from boems_core.runs.log import RunLog
from boems_core.runs.storage.run_file import SIZE_LIMIT, read_log, record_line, to_bytes

_CLOSE_IT = "If another program has it open, close that and try again"
_OTHER_KINDS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".html", ".htm", ".pdf", ".png", ".svg")


class Recorder:
    """A growing run, in memory only."""

    def __init__(self, log: RunLog) -> None:
        self._turn = threading.RLock()
        self._log, self._records = log, list(log.records)

    @property
    def log(self) -> RunLog:
        """The run so far. It is put together only when asked for, so that appending never grows dearer."""
        with self._turn:
            if len(self._log.records) < len(self._records):
                self._log = replace(self._log, records=tuple(self._records))
            return self._log

    def amend(self, change: Callable[[RunLog], RunLog]) -> None:
        """`change` may alter anything but the records."""
        with self._turn:
            if (changed := change(self.log)) is not self._log:
                self._keep(changed)

    def append(self, record: Any) -> None:
        self._records.append(record)

    def close(self) -> None:
        """Lets go of its file, if it has one."""

    def _keep(self, log: RunLog) -> None:
        self._log = log


class RunWriter(Recorder):
    """Keeps the run in a file too, and holds the file's lock until it is closed."""

    def __init__(self, path: Path, first_log: Callable[[], RunLog], was_stored: bool, private: bool = False) -> None:
        self.path, self._private = Path(os.path.realpath(path)), private
        with ExitStack() as stack:
            stack.enter_context(_locked(self.path))
            super().__init__(first_log())
            self._keep(self._log, was_stored)
            self._held = stack.pop_all()

    @classmethod
    def create(cls, path: Path, log: RunLog, private: bool = False) -> Self:
        """Begins a new file. One that is `private` is for its owner alone, and so is a folder that is made for it."""

        def new_log() -> RunLog:
            _check_unused(path)
            return log

        with _explained(path):
            _check_unused(path)
            if private:
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
            return cls(path, new_log, was_stored=False, private=private)

    @classmethod
    def reopen(cls, path: Path, change: Callable[[RunLog], RunLog]) -> Self:
        """The file is written anew, which drops a half-written last line."""
        with _explained(path):
            if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
                raise InputError(f"'{path}' is not a file that can be written to. Continue a copy of it.")
        return cls(path, lambda: change(read_log(path)), was_stored=True)

    def append(self, record: Any) -> None:
        with self._turn, _explained(self.path):
            line = record_line(self._log, len(self._records) + 1, record)
            _check_room(self.size + len(line))
            # Without O_CREAT, so that a file deleted meanwhile does not come back without its header.
            with patiently(lambda: self.path.open("r+b")) as file:
                file.seek(self.size)
                file.write(line)
            self.size += len(line)
            super().append(record)

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _keep(self, log: RunLog, was_stored: bool = True) -> None:
        content = to_bytes(log, was_stored)
        _check_room(len(content))
        with _explained(self.path):
            replace_whole(self.path, content, self._private)
        self._log, self.size = log, len(content)


def delete_file(path: Path) -> None:
    with _locked(path):
        try:
            patiently(path.unlink)
        except OSError as error:
            raise InputError(f"Cannot delete '{path}': {error.strerror}. {_CLOSE_IT}.") from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system releases the lock when its process ends, however it ends."""
    lock = FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)
    with _explained(path):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{path.name} is being written by another process or job. Stop that one, or let it end."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # leave no litter; filelock notices a lock file that is removed under it
            os.unlink(lock.lock_file)
        lock.release()


def _check_unused(path: Path) -> None:
    if path.suffix.lower() in _OTHER_KINDS:
        raise InputError(f"This writes a run, which is no {path.suffix} file. Give a name such as {path.stem}.jsonl.")
    if path.exists() and not path.is_file():
        raise InputError(f"'{path}' is not an ordinary file. Give the run a file name, such as run.jsonl.")
    if path.exists() and path.stat().st_size:
        raise InputError(f"'{path}' already exists. Choose another name, or continue that run with 'boems resume'.")


def _check_room(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"The run file would pass {SIZE_LIMIT}. Keep only the rows and columns you need.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cure = "What was saved before is intact: free some space and continue"
        elif isinstance(error, PermissionError) and os.path.exists(path) and os.access(path.parent, os.W_OK):
            cure = _CLOSE_IT
        else:
            cure = "Choose a folder that you can write to, for this run or in BOEMS_HOME"
        raise InputError(f"Cannot write the run to '{path}': {error.strerror}. {cure}.") from error
