"""The `boems` command, and `python -m boems_core`. It imports next to nothing until Ctrl-C is taken care of."""

import gc
import os

from boems_core.cli import process


def start() -> None:
    process.end_at_once()
    # Apple's Accelerate can be held to one thread only before NumPy loads.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    # At the default threshold, looking for garbage among the libraries' objects takes a tenth of a short search.
    gc.set_threshold(50_000)
    from boems_core.cli.main import main

    main()


if __name__ == "__main__":
    start()
