from dataclasses import replace

import numpy as np
import pytest
from examples import seasonal, table

from boems_core.api.running import finished
from boems_core.base.errors import InputError
from boems_core.lab.tune.result import TuningResult
from boems_core.lab.tune.tuning import TuningSettings, tuning_log
from boems_core.plots.tuning import tuning_race
from boems_core.runs.storage.run_file import from_bytes, to_bytes


def outcomes(log):
    return [trial[:3] for trial in log.records]


def test_a_continued_run_equals_an_unbroken_one_and_takes_a_trial_by_hand():
    log = tuning_log(table(), TuningSettings("svr", ("gp", "tpe"), budget=9, ranges={"C": (1, 2)}))
    whole = finished(log)
    assert outcomes(finished(from_bytes(to_bytes(replace(log, records=whole.records[:6])), "run"))) == outcomes(whole)
    best = TuningResult(whole).scored[0]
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


def test_xgboost_is_tuned_alike_whatever_the_size_of_the_target():
    data, settings = table(), TuningSettings("xgboost", ("random",), budget=5, ranges={"n_estimators": (30, 30)})
    runs = {scale: finished(tuning_log(replace(data, y=scale * data.y), settings)) for scale in (1, 2**-20, 2**20)}
    losses = np.array([[trial.loss / scale**2 for trial in log.records] for scale, log in runs.items()])
    assert np.allclose(losses, losses[0], rtol=1e-6) and losses[0, 1:].min() < data.y.var() / 2


def test_a_range_of_one_value_fixes_it_and_one_from_zero_is_even():
    ranges = {"C": (2, 2), "epsilon": (0, 0.5)}
    result = TuningResult(finished(tuning_log(table(), TuningSettings("svr", budget=9, ranges=ranges))))
    assert {trial.parameters["C"] for trial in result.trials} == {2.0}
    assert set(result.importances) == {"gamma", "epsilon", "kernel"}


def test_on_few_rows_no_trial_has_leaves_too_large_to_split():
    data = table(40)
    log = finished(tuning_log(data, TuningSettings(methods=("grid",), budget=4, ranges={"n_estimators": (20, 20)})))
    assert log.settings.ranges["min_child_weight"] == (1, 5)
    assert tuning_log(data, TuningSettings(ranges={"min_child_weight": (1, 30)})).settings.ranges == {
        "min_child_weight": (1, 30)
    }
    assert max(trial.parameters.get("min_child_weight", 1) for trial in log.records) == 5


def test_terrible_trials_do_not_flatten_the_race():
    log = finished(tuning_log(table(), TuningSettings("svr", ("random",), budget=6)))
    spoilt = [one._replace(loss=1e9) if place > 3 else one for place, one in enumerate(log.records)]
    result = TuningResult(replace(log, records=tuple(spoilt)))
    drawn = tuning_race(result)
    assert drawn.layout.yaxis.range[1] < 4 * max(result.default_loss, result.scored[0].loss)
    assert sum(len(one.x) for one in drawn.data if one.marker.symbol == "triangle-up") >= 3
