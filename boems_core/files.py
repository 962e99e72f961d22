"""Replacing a file whole or not at all, on Windows too."""

import os
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 2.0


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to replace or delete a file while anyone reads it, be it another page or a virus scanner."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def replace_whole(path: Path, content: bytes) -> None:
    """If this raises OSError, or the process is killed, the file is as it was."""
    path = path.resolve()
    draft = path.with_name(f".boems-{secrets.token_hex(6)}.draft")
    file = draft.open("xb")
    try:
        with file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        patiently(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)
