"""Standard output that is UTF-8 on every system, and that never loses a result in silence."""

import io
import sys
from typing import Any

from boems_core.base.errors import InputError

_READER_HAS_LEFT = 141  # what a shell reports for a program that SIGPIPE ended


class _Destination(io.FileIO):
    _has_failed = False

    def write(self, content: Any, /) -> int:
        if self._has_failed:
            return len(content)  # or the flush at exit would report it a second time
        try:
            return super().write(content)
        except OSError as error:
            self._has_failed = True
            if isinstance(error, BrokenPipeError):  # as after `| head`, which is no cause for a message
                raise SystemExit(_READER_HAS_LEFT) from None
            raise InputError(
                f"The output could not be written in full: {error.strerror}. Free some space, or send it elsewhere."
            ) from error


def prepare_streams() -> None:
    """A terminal keeps its own encoding. Windows would give a file or a pipe one that lacks ₂ and −."""
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="replace")
    if sys.stdout is None:
        raise InputError("Standard output is closed, so the result would be lost. Send it to a file.")
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.isatty():
        sys.stdout.reconfigure(errors="replace")
    else:
        # Always buffered: without that layer, as under PYTHONUNBUFFERED, the rest of a short write is dropped.
        buffered = io.BufferedWriter(_Destination(sys.stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffered, encoding="utf-8", errors="replace", line_buffering=True)
