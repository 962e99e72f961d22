"""A tuning run's trial."""

from boems_core.lab.tune.tuning import DEFAULTS, TuningTrial
from boems_core.runs.log import RunLog
from boems_core.runs.storage.codec.values import Stored, finite


def write_trial(trial: TuningTrial) -> Stored:
    return {"method": trial.method, "parameters": trial.parameters, "loss": trial.loss, "seconds": trial.seconds}


def read_trial(stored: Stored, log: RunLog) -> TuningTrial:
    method, parameters = stored["method"], stored["parameters"]
    if method not in log.settings.trials_wanted:
        raise ValueError("its method is not one of the run's")
    if method != DEFAULTS:
        log.settings.space.encode(parameters)
    loss = None if stored["loss"] is None else finite(stored["loss"])
    return TuningTrial(method, {} if method == DEFAULTS else parameters, loss, finite(stored["seconds"]))
