"""Where our own files are, and replacing a file whole or not at all, on Windows too."""

import errno
import os
import secrets
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_PACKAGE = Path(__file__).resolve().parents[1]
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""Has app.py, pages/ and sample_data/: inside the package in a wheel, and beside it in a checkout."""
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


def replace_whole(path: Path, content: bytes, private: bool = False) -> None:
    """If this raises OSError, or the process is killed, the file is as it was.

    A file that exists keeps its permissions. A new one that is `private` is for its owner alone.
    """
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(path.stat().st_mode):  # such as /dev/stdout, which must not be replaced
            path.write_bytes(content)
            return
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".boems-{secrets.token_hex(6)}.draft")
    # Nobody may read the draft who may not read the file.
    file = open(draft, "xb", opener=partial(os.open, mode=0o600 if private or path.exists() else 0o666))  # noqa: SIM115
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
