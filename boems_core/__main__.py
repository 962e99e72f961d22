"""The `boems` command, and `python -m boems_core`. It imports next to nothing until Ctrl-C is taken care of."""

import os

from boems_core.cli import process


def start() -> None:
    process.end_at_once()
    process.spare_the_libraries()
    from boems_core.runs.execution.executor import ONE_THREAD

    # Before NumPy loads: OpenBLAS would start threads that only spin, and Apple's Accelerate can't be limited later.
    os.environ.update(ONE_THREAD | os.environ)
    from boems_core.cli.main import main

    main()


if __name__ == "__main__":
    start()
