"""Rows that BOEMS has, as pandas objects: a sample's, and a tuning run's."""

import os

import pandas as pd

from boems_core.api.running import open_run
from boems_core.lab.tune.script import rows_of
from boems_core.lab.tune.tuning import TuningLog
from boems_core.reading import samples


def load_sample(name: str) -> tuple[pd.Series | pd.DataFrame, pd.Series]:
    """Returns the inputs and the target of the sample with this `name`, such as "airline". One input is a Series.

    >>> from boems_core import load_sample
    >>> x, y = load_sample("airline")
    >>> len(x), x[0].year, int(y[0]), load_sample("concrete")[0].shape
    (144, 1949, 112, (1030, 8))
    """
    data = samples.load_sample(str(name).removeprefix(samples.SAMPLE_PREFIX))
    x = pd.DataFrame({column.name: column.decode(data.x[:, dim]) for dim, column in enumerate(data.inputs)})
    return x.iloc[:, 0] if len(data.inputs) == 1 else x, pd.Series(data.y, name=data.target, copy=True)


def load_tuning_rows(run: str | os.PathLike[str]) -> pd.DataFrame:
    """Returns the inputs and the target of a tuning `run`, as they were read. Give its run file's path, or its id.

    >>> import subprocess, sys, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     command = f"tune sample:diabetes --model svr --budget 1 --out {folder}/run.jsonl"
    ...     _ = subprocess.run([sys.executable, "-m", "boems_core", *command.split()], capture_output=True)
    ...     load_tuning_rows(f"{folder}/run.jsonl").shape
    (442, 11)
    """
    return rows_of(open_run(run, TuningLog).dataset)
