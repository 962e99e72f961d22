"""What the server keeps for a browser between two loads of a page: its choices and its files, in memory only."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from boems_core.reading.files.source import Upload

MOST_DESKS = 500
MOST_FILES = 12
"""For one purpose, on one desk."""
MOST_BYTES = 10**9
"""Of the files on all desks."""
_MOST_VISITS = 200


class Key(NamedTuple):
    name: str
    scope: str | None = ""
    """None for a value that came by a link, and belongs to the first scope that asks for it."""
    private: bool = False


Chosen = Mapping[Key, str]


@dataclass(frozen=True)
class KeptFile:
    purpose: str
    upload: Upload


@dataclass(eq=False)
class Desk:
    latest: dict[str, Chosen] = field(default_factory=dict)
    """By page."""
    visits: dict[tuple[str, str], Chosen] = field(default_factory=dict)
    """By page and address: all that was chosen then, which is more than the address holds."""
    files: dict[str, KeptFile] = field(default_factory=dict)
    """By a token that means nothing on any other desk. The oldest first."""

    def note(self, page: str, address: str, chosen: Chosen) -> None:
        with _lock:
            self.visits.pop((page, address), None)
            self.latest[page] = self.visits[page, address] = dict(chosen)
            _trim(self.visits, _MOST_VISITS)

    def keep(self, purpose: str, upload: Upload) -> str:
        file = KeptFile(purpose, upload)
        with _lock:
            token = next((token for token, kept in self.files.items() if kept == file), secrets.token_hex(4))
            alike = [other for other, kept in self.files.items() if kept.purpose == purpose and other != token]
            gone = {token, *alike[: 1 - MOST_FILES]}
            self.files = {other: kept for other, kept in self.files.items() if other not in gone} | {token: file}
            _make_room()
        return token


_lock = threading.Lock()
_desks: dict[str, Desk] = {}


def desk_of(secret: str | None) -> Desk:
    """A browser without a cookie gets a new one each time."""
    if secret is None:
        return Desk()
    with _lock:
        desk = _desks[secret] = _desks.pop(secret, Desk())
        _trim(_desks, MOST_DESKS)
    return desk


def _trim(oldest_first: dict, most: int) -> None:
    for key in list(oldest_first)[:-most]:
        del oldest_first[key]


def _make_room() -> None:
    """The files go of those who have stayed away the longest."""
    files = [(desk, token, len(kept.upload.content)) for desk in _desks.values() for token, kept in desk.files.items()]
    excess = sum(size for _, _, size in files) - MOST_BYTES
    for desk, token, size in files:
        if excess <= 0:
            return
        desk.files = {other: kept for other, kept in desk.files.items() if other != token}
        excess -= size
