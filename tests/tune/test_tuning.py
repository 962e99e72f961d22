from dataclasses import replace

import numpy as np
import pytest
from examples import seasonal, table

from boems_core.errors import InputError
from boems_core.execution.workers import open_workers
from boems_core.runtime.recording import run_to_end
from boems_core.storage.run_file import from_bytes, to_bytes
from boems_core.tune.regressors import REGRESSORS
from boems_core.tune.result import TuningResult
from boems_core.tune.tuning import TuningSettings, tuning_log
from boems_core.tune.validation import features, squared_error


def finished(log):
    with open_workers(1) as workers:
        return run_to_end(log, workers)


def outcomes(log):
    return [trial[:3] for trial in log.records]


@pytest.mark.parametrize("model", REGRESSORS)
def test_the_code_to_paste_gives_the_reported_loss(model):
    data, settings, pasted = table(), TuningSettings(model, budget=2), {}
    result = TuningResult(finished(tuning_log(data, settings)))
    exec(result.code, pasted)
    loss = squared_error(pasted["model"], features(data), data.y, settings.split(data).folds)
    assert loss == pytest.approx(result.best.loss, rel=1e-6)


def test_a_continued_run_equals_an_unbroken_one_and_takes_a_trial_by_hand():
    log = tuning_log(table(), TuningSettings("svr", ("gp", "tpe"), budget=9, ranges={"C": (1, 2)}))
    whole = finished(log)
    assert outcomes(finished(from_bytes(to_bytes(replace(log, records=whole.records[:6])), "run"))) == outcomes(whole)
    best = TuningResult(whole).best
    assert 1 <= best.parameters["C"] <= 2
    assert outcomes(finished(whole.continued(manual=(best.parameters,))))[-1] == ("manual", best.parameters, best.loss)
    assert sum(TuningResult(whole).importances.values()) == pytest.approx(1)


def test_the_final_rows_never_touch_the_tuning():
    data, settings = table(), TuningSettings("svr", budget=3)
    spoilt = replace(data, y=data.y + 100 * np.isin(np.arange(len(data)), settings.split(data).final[1]))
    honest, other = (finished(tuning_log(one, settings)) for one in (data, spoilt))
    assert outcomes(honest) == outcomes(other)
    assert TuningResult(honest).final_losses[0] < 9_000 < TuningResult(other).final_losses[0]


def test_a_series_is_only_predicted_forwards():
    split = TuningSettings().split(seasonal())
    assert all(max(past) < min(future) for past, future in (*split.folds, split.final))


def test_a_range_that_the_model_cannot_take_is_refused():
    with pytest.raises(InputError, match="The range of max_depth"):
        TuningSettings(ranges={"max_depth": (-3, 5)})
