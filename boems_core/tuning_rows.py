"""What the script of a tuning run reads its rows with."""

import os

import pandas as pd

from boems_core.errors import InputError
from boems_core.storage.run_file import read_log
from boems_core.storage.store import Store
from boems_core.tune.script import rows_of
from boems_core.tune.tuning import TuningLog


def load_tuning_rows(run: str | os.PathLike[str]) -> pd.DataFrame:
    """The inputs and the target of a tuning run, as they were read, by the path of its run file or by its id.

    >>> load_tuning_rows("no-such-run.jsonl")  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    InputError: There is no such run.
    """
    log = read_log(Store().locate(run))
    if not isinstance(log, TuningLog):
        raise InputError(f"This is {log.spoken_kind}, not a tuning run.")
    return rows_of(log.dataset)
