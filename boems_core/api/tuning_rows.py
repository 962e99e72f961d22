"""What the script of a tuning run reads its rows with."""

import os

import pandas as pd

from boems_core.api.running import open_run
from boems_core.lab.tune.script import rows_of
from boems_core.lab.tune.tuning import TuningLog


def load_tuning_rows(run: str | os.PathLike[str]) -> pd.DataFrame:
    """The inputs and the target of a tuning run, as they were read, by the path of its run file or by its id.

    >>> import subprocess, sys, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     command = f"tune sample:diabetes --model svr --budget 1 --out {folder}/run.jsonl"
    ...     _ = subprocess.run([sys.executable, "-m", "boems_core", *command.split()], capture_output=True)
    ...     load_tuning_rows(f"{folder}/run.jsonl").shape
    (442, 11)
    """
    return rows_of(open_run(run, TuningLog).dataset)
