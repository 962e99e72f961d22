"""The folder in which runs are kept, each under an id that cannot be guessed."""

import json
import os
import re
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from mmap import ACCESS_READ, mmap
from pathlib import Path

from platformdirs import user_data_path

from boems_core.base.errors import InputError
from boems_core.runs.log import LOCAL_OWNER, RunLog
from boems_core.runs.storage.migrations import VERSION
from boems_core.runs.storage.run_file import read_log
from boems_core.runs.storage.writer import RunWriter

_ID = re.compile(r"[0-9a-f]{24}")
_NUMBER = re.compile(rb'\{"number":(\d{1,9}),')
_OWNER = re.compile(rb'"owner": ?"([^"]*)"')
_SUMMARY_BYTES = 65_536
_LOGS_KEPT = 24
_NO_SUCH_RUN = "There is no such run. It may have been deleted."


@dataclass(frozen=True)
class RunSummary:
    id: str
    kind: str
    name: str
    owner: str
    created: float
    datasets: tuple[str, ...] = ()
    done: int = 0
    total: int = 0
    state: str = "failed"
    problem: str = ""
    """Why the run cannot be opened, if its first line shows that."""


class Store:
    """By default the `runs` folder under BOEMS_HOME, or under the system's folder for application data.

    It holds visitors' data, and its files' names are the ids that open them. So only its owner may read or list it.
    """

    def __init__(self, folder: Path | None = None) -> None:
        home = os.environ.get("BOEMS_HOME")
        self.folder = folder or (Path(home).expanduser() if home else user_data_path("boems", appauthor=False)) / "runs"
        self._known: dict[str, tuple[tuple[int, ...], RunLog]] = {}
        """The logs last read, the latest at the end, each with the state that its file was in."""
        self._remembering = threading.Lock()
        with suppress(OSError):  # it may not exist yet, or not be ours to change
            if self.folder.is_dir() and self.folder.stat().st_mode & 0o077:
                self.folder.chmod(self.folder.stat().st_mode & 0o700)
                for path in self.folder.glob("*.jsonl"):
                    if not path.is_symlink():
                        path.chmod(path.stat().st_mode & 0o700)

    def create(self, log: RunLog) -> tuple[str, RunWriter]:
        """The new run's id, and its writer."""
        run_id = secrets.token_hex(12)
        return run_id, RunWriter.create(self.path_of(run_id), log, private=True)

    def path_of(self, run_id: str) -> Path:
        if not _ID.fullmatch(run_id):
            raise InputError("That is not the id of a run. Check that the link is complete.")
        return self.folder / f"{run_id}.jsonl"

    def stored_path(self, run_id: str) -> Path:
        path = self.path_of(run_id)
        if not os.path.isfile(path):
            raise InputError(_NO_SUCH_RUN)
        return path

    def locate(self, run: str | os.PathLike[str]) -> Path:
        """The file that a user means by a path or by an id."""
        if _ID.fullmatch(str(run)) and not os.path.exists(run):
            return self.stored_path(str(run))
        if not os.path.exists(run):
            raise InputError(f"There is no run file '{run}'. Give its path, or the id that 'boems search' printed.")
        return Path(run)

    def read(self, run_id: str) -> RunLog:
        """Cheap enough to poll: a file is read again only when it has changed."""
        state, known = self._state_of(run_id), self._known.get(run_id)
        log = known[1] if known and known[0] == state else read_log(self.path_of(run_id))
        self._keep(run_id, state, log)
        return log

    def remember(self, run_id: str, writer: RunWriter) -> None:
        """Spares the next `read` the work, for a file that this writer still holds."""
        with suppress(InputError):
            if (state := self._state_of(run_id))[0] == writer.size:
                self._keep(run_id, state, writer.log)

    def summaries(self, owner: str) -> list[RunSummary]:
        """Newest first."""
        found = []
        for path in self.folder.glob("*.jsonl"):
            try:
                if _ID.fullmatch(path.stem) and (summary := summarize(path)).owner == owner:
                    found.append(summary)
            except OSError:
                continue  # deleted since the folder was listed
        return sorted(found, key=lambda summary: summary.created, reverse=True)

    def _state_of(self, run_id: str) -> tuple[int, ...]:
        try:
            state = self.path_of(run_id).stat()
        except OSError:
            raise InputError(_NO_SUCH_RUN) from None
        return state.st_size, state.st_ino, state.st_mtime_ns

    def _keep(self, run_id: str, state: tuple[int, ...], log: RunLog) -> None:
        with self._remembering:
            self._known.pop(run_id, None)
            self._known[run_id] = state, log
            if len(self._known) > _LOGS_KEPT:
                del self._known[next(iter(self._known))]


def is_run(name: str) -> bool:
    """Whether a name that may be of data or of a run is that of a run."""
    if not os.path.isfile(name):
        return bool(_ID.fullmatch(name))
    with suppress(OSError), open(name, "rb") as file:
        return file.read(11) == b'{"version":'
    return False


def summarize(path: Path) -> RunSummary:
    """From the start of the first line and the start of the last, however large the file is."""
    modified = path.stat().st_mtime
    with path.open("rb") as file:
        start = file.read(_SUMMARY_BYTES)
        # Even a damaged run is listed for its owner, who may want to delete it.
        owner = found[1].decode(errors="replace") if (found := _OWNER.search(start)) else LOCAL_OWNER
        unreadable = RunSummary(path.stem, "unknown", path.name, owner, modified)
        try:
            header = json.loads(start.partition(b',"settings":')[0] + b"}")
            if header["version"] > VERSION:
                return replace(unreadable, problem="It was written by a newer BOEMS. Upgrade to open it.")
            names, _ = zip(*header["contents"], strict=True)
            done, total = _last_number(file.fileno()), int(header["total"])
            return replace(
                unreadable,
                kind=str(header["kind"]),
                name=str(header["name"]),
                owner=str(header["owner"]),
                created=float(header["created"]),
                datasets=names,
                done=done,
                total=total,
                state="done" if done >= total else "stopped",
            )
        except (ValueError, TypeError, KeyError):
            return replace(unreadable, problem="Its first line is damaged.")


def _last_number(descriptor: int) -> int:
    with mmap(descriptor, 0, access=ACCESS_READ) as content:
        end = content.rfind(b"\n")
        start = content.rfind(b"\n", 0, max(end, 0)) + 1
        found = _NUMBER.match(content[start : start + 32])
    return int(found[1]) if found else 0
