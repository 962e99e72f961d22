"""The folder in which runs are kept, each under an id that cannot be guessed."""

import json
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from mmap import ACCESS_READ, mmap
from pathlib import Path

from platformdirs import user_data_path

from boems_core.errors import InputError
from boems_core.storage.log import LOCAL_OWNER
from boems_core.storage.run_file import VERSION
from boems_core.storage.status import State

_ID = re.compile(r"[0-9a-f]{24}")
_NUMBER = re.compile(rb'\{"number":(\d{1,9}),')
_OWNER = re.compile(rb'"owner": ?"([^"]*)"')
_SUMMARY_BYTES = 65_536


@dataclass(frozen=True)
class RunSummary:
    id: str
    kind: str
    name: str
    owner: str
    created: float
    modified: float
    datasets: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()
    done: int = 0
    total: int = 0
    state: State = "failed"
    problem: str = ""
    """Why the run cannot be opened, if its first line shows that."""


def runs_folder() -> Path:
    home = os.environ.get("BOEMS_HOME")
    return (Path(home).expanduser() if home else user_data_path("boems", appauthor=False)) / "runs"


def new_id() -> str:
    return secrets.token_hex(12)


def path_of(run_id: str) -> Path:
    if not _ID.fullmatch(run_id):
        raise InputError("That is not the id of a run. Check that the link is complete.")
    return runs_folder() / f"{run_id}.jsonl"


def stored_path(run_id: str) -> Path:
    path = path_of(run_id)
    if not os.path.isfile(path):
        raise InputError("There is no such run. It may have been deleted.")
    return path


def locate(run: str | os.PathLike[str]) -> Path:
    """The file that a user means by a path or by an id."""
    if _ID.fullmatch(str(run)) and not os.path.exists(run):
        return stored_path(str(run))
    if not os.path.exists(run):
        raise InputError(f"There is no run file '{run}'. Give its path, or the id that 'boems search' printed.")
    return Path(run)


def is_run(name: str) -> bool:
    """Whether a name that may be of data or of a run is that of a run."""
    if not os.path.isfile(name):
        return bool(_ID.fullmatch(name))
    with suppress(OSError), open(name, "rb") as file:
        return file.read(11) == b'{"version":'
    return False


def summaries(owner: str) -> list[RunSummary]:
    """Newest first."""
    found = []
    for path in runs_folder().glob("*.jsonl"):
        try:
            if _ID.fullmatch(path.stem) and (summary := summarize(path)).owner == owner:
                found.append(summary)
        except OSError:
            continue  # deleted since the folder was listed
    return sorted(found, key=lambda summary: summary.created, reverse=True)


def summarize(path: Path) -> RunSummary:
    """From the start of the first line and the start of the last, however large the file is."""
    modified = path.stat().st_mtime
    with path.open("rb") as file:
        start = file.read(_SUMMARY_BYTES)
        # Even a damaged run is listed for its owner, who may want to delete it.
        owner = found[1].decode(errors="replace") if (found := _OWNER.search(start)) else LOCAL_OWNER
        unreadable = RunSummary(path.stem, "unknown", path.name, owner, modified, modified)
        try:
            header = json.loads(start.partition(b',"settings":')[0] + b"}")
            if header["version"] > VERSION:
                return replace(unreadable, problem="It was written by a newer BOEMS. Upgrade to open it.")
            names, fingerprints = zip(*header["contents"], strict=True)
            done, total = _last_number(file.fileno()), int(header["total"])
            return replace(
                unreadable,
                kind=str(header["kind"]),
                name=str(header["name"]),
                owner=str(header["owner"]),
                created=float(header["created"]),
                datasets=names,
                fingerprints=fingerprints,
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
