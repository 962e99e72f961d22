"""The command's own process: Ctrl-C and garbage while it starts, and an output that never loses a result in silence."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any

from boems_core.base.errors import InputError

STATUS = 130
MESSAGE = "Stopped."
_READER_HAS_LEFT = 141  # what a shell reports for a program that SIGPIPE ended


def end_at_once() -> None:
    """Ctrl-C ends the process outright. Inside an import, a KeyboardInterrupt may be lost or become another error."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _end)


def raise_as_usual() -> None:
    """Undoes `end_at_once`, once there may be something to tidy up."""
    if signal.getsignal(signal.SIGINT) is _end:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def spare_the_libraries() -> None:
    """Their objects last as long as the process. Looking for garbage among them takes a tenth of a short search."""
    gc.disable()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def defer_numpy_tools() -> None:
    """SciPy copies every name of NumPy, which would load its Fortran wrapper and its test tools too."""
    import numpy

    for name in ("f2py", "testing"):
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[spec.name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


def collect_as_usual() -> None:
    """Among all that is made from now on, once the libraries are loaded."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


def _end(*_: object) -> None:
    try:
        os.write(2, f"{MESSAGE}\n".encode())
    finally:
        os._exit(STATUS)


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
    """Files and pipes get UTF-8, since Windows would give them an encoding without ₂ and −. Terminals keep theirs."""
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
