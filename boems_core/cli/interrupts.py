"""Ctrl-C while the command starts. Inside an import, a KeyboardInterrupt may be lost or become another error."""

import os
import signal

STATUS = 130
MESSAGE = "Stopped."


def end_at_once() -> None:
    """For as long as there is nothing to tidy up."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _end)


def raise_as_usual() -> None:
    if signal.getsignal(signal.SIGINT) is _end:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _end(*_: object) -> None:
    try:
        os.write(2, f"{MESSAGE}\n".encode())
    finally:
        os._exit(STATUS)
