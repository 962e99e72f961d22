"""The code that a tuning run shows, run as a user would."""

import ctypes
import json
import re
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from examples import houses, seasonal, table

from boems_core.api.running import finished
from boems_core.data.columns import Column
from boems_core.lab.tune import regressors
from boems_core.lab.tune.regressors import REGRESSORS
from boems_core.lab.tune.result import TuningResult
from boems_core.lab.tune.script import error_text, script
from boems_core.lab.tune.tuning import TuningSettings, tuning_log


def printed_by(code, capsys):
    exec(code, {})
    return re.findall(r": (\S+)", capsys.readouterr().out)


def tuned(data, model="svr", budget=1, **settings):
    return TuningResult(finished(tuning_log(data, TuningSettings(model, budget=budget, **settings))))


def shown(result):
    return [error_text(loss) for loss in (result.best.loss, result.final_losses[0]) if loss is not None]


@pytest.mark.parametrize("model", REGRESSORS)
def test_the_commands_output_prints_its_errors_on_a_table_with_text_and_gaps(boems, tmp_path, capsys, model):
    (tmp_path / "houses.csv").write_text(houses(), encoding="utf-8")
    output = boems("tune", tmp_path / "houses.csv", "--y", "price", "--model", model, "--budget", 1, "--seed", 3).stdout
    assert "rows['town'] == value" in output
    assert printed_by(output, capsys) == re.findall(r"(\S+) tuned", output) != []


@pytest.mark.parametrize("data", [seasonal(), table()], ids=["series", "table"])
@pytest.mark.parametrize("settings", [{}, {"holdout": 0, "folds": 4}], ids=str)
def test_a_script_that_holds_its_rows_does_too_when_some_are_left_out(data, settings, capsys, monkeypatch):
    monkeypatch.setitem(REGRESSORS, "svr", replace(REGRESSORS["svr"], most_rows=47))
    result = tuned(replace(data, y=data.y + 10), log_target=True, **settings)
    assert printed_by(script(result), capsys) == shown(result)


def test_users_text_stays_text_in_a_script(capsys):
    odd = "a'\"\nraise SystemExit({x})\r"
    inputs = (*table().inputs[:2], Column("yield"), Column(odd, "category", levels=(odd, "1")))
    result = tuned(replace(table(), inputs=inputs, name=odd, notes=(odd,)))
    assert printed_by(script(result), capsys) == shown(result)


def test_errors_keep_five_figures_and_no_exponent():
    assert [error_text(loss) for loss in (0.000012345678, 4644.04, 123456789.0)] == ["0.000012346", "4644", "123460000"]


@pytest.fixture
def mac_without_libomp(monkeypatch):
    """XGBoost is imported afresh, and fails in its own way when its library can't be loaded."""

    def refuse(path):
        raise OSError(f"dlopen({path}, 0x0006): Library not loaded: @rpath/libomp.dylib")

    for name in [name for name in sys.modules if name.partition(".")[0] == "xgboost"]:
        monkeypatch.delitem(sys.modules, name)
    load = ctypes.cdll.LoadLibrary
    monkeypatch.setattr(ctypes.cdll, "LoadLibrary", lambda path: (refuse if "xgboost" in str(path) else load)(path))
    monkeypatch.setattr(regressors, "sys", SimpleNamespace(platform="darwin"))


def test_without_libomp_the_command_names_the_cure_and_the_other_models(mac_without_libomp, boems, boems_home):
    refused = boems("tune", "sample:diabetes")
    assert refused.exit_code == 2 and not list(boems_home.rglob("*.jsonl"))
    assert all(word in " ".join(refused.stderr.split()) for word in ("brew install libomp", "forest", "svr"))
    assert json.loads(boems("tune", "sample:diabetes", "--model", "svr", "--budget", 1, "--json").stdout)["best_loss"]


def test_without_libomp_the_page_says_so_and_opens_on_another_model(mac_without_libomp, open_app, plain):
    app = open_app("tune")
    model = next(box for box in app.selectbox if box.label == "Model")
    assert "brew install libomp" in plain(app.warning) and model.value == "forest"
    model.select("xgboost").run()
    next(button for button in app.button if button.label == "Start").click().run()
    assert not app.exception and "brew install libomp" in plain(app.error)


def test_the_script_keeps_the_default_settings_unless_a_trial_beats_them(capsys):
    result = tuned(table(), ranges={"C": (1e-6, 1e-5)})
    assert result.scored[0].loss > result.default_loss and result.summary()["best_parameters"] == {}
    assert "SVR()" in (code := script(result)) and printed_by(code, capsys)[0] == error_text(result.default_loss)
    result = tuned(table(), ranges={"C": (10, 10), "gamma": (0.1, 0.1)}, methods="grid", budget=6)
    assert "C=10" in (code := script(result)) and printed_by(code, capsys) == shown(result)
