import re
from dataclasses import replace

import pytest
from apptests import after_jobs, charts_by_tab, control, on_tab, run_file, upload
from examples import houses, table

from boems_core.lab.tune import script
from boems_core.lab.tune.tuning import TuningSettings, tuning_log
from boems_core.runs.log import LOCAL_OWNER
from boems_core.runs.storage.run_file import from_bytes, to_bytes


@pytest.fixture(scope="module")
def tuning():
    return run_file(tuning_log(table(), TuningSettings("svr", ("gp", "random"), budget=4, ranges={"C": (2, 2)})))


def printed_by(app, capsys):
    capsys.readouterr()
    exec(app.code[0].value, {})
    return dict(re.findall(r"(.*): (.*)", capsys.readouterr().out))


def test_it_draws_each_tab_and_its_sidebar_is_the_runs_own(open_app, runtime, tuning, plain):
    app = open_app("tune", tuning=runtime.import_run(tuning, LOCAL_OWNER))
    assert charts_by_tab(app) == {"Best parameters": 1, "What mattered": 5, "Trials": 1}
    assert "Out of date" not in plain(app.warning)
    assert "C: 2 to 2, now 1 to 2" in plain(control(app.number_input, "`C`").set_value(1).run().warning)


def test_the_code_runs_as_copied_and_prints_the_errors_shown_on_a_table_with_text_and_gaps(open_app, capsys):
    app = upload(open_app("tune", source="Upload", methods="random", budget="2"), "houses.csv", houses())
    after_jobs(control(app.button, "Start").click().run())
    assert len(app.metric) == 2 and printed_by(app, capsys) == {metric.label: metric.value for metric in app.metric}
    assert "XGBRegressor" in app.code[0].value and "--" not in app.code[0].value


def test_the_code_for_many_rows_reads_the_downloaded_run(open_app, runtime, tuning, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(script, "MOST_CELLS_WRITTEN_OUT", 10)
    monkeypatch.chdir(tmp_path)
    app = open_app("tune", tuning=(run_id := runtime.import_run(tuning, LOCAL_OWNER)))
    (tmp_path / "tuning.jsonl").write_bytes(runtime.export_run(run_id))
    assert printed_by(app, capsys) == {metric.label: metric.value for metric in app.metric}


def test_try_these_adds_one_trial_to_a_stopped_run_each_time(open_app, runtime, tuning, plain):
    log = from_bytes(tuning, "run")
    run_id = runtime.import_run(to_bytes(replace(log, records=log.records[:3])), LOCAL_OWNER)
    app = on_tab(open_app("tune", tuning=run_id), "Trials")
    for epsilon in (0.1, 0.2, 0.3):
        control(app.main.number_input, "`epsilon`").set_value(epsilon)
        after_jobs(control(app.button, "Try these").click().run())
    view = runtime.view_run(run_id)
    assert [(t.method, t.parameters["epsilon"]) for t in view.log.records[3:]] == [
        ("manual", e) for e in (0.1, 0.2, 0.3)
    ]
    assert view.status.state == "stopped" and script.error_text(view.log.records[-1].loss) in plain(app.markdown)


def test_a_second_upload_gets_its_own_target(open_app):
    app = upload(open_app("tune", source="Upload"), "houses.csv", houses())
    control(app.selectbox, "Target").select("size").run()
    upload(
        app, "sales.csv", "size,price,sold\n" + "\n".join(f"{i * 7 % 13},{i * 5 % 11},{i * i % 17}" for i in range(40))
    )
    assert control(app.selectbox, "Target").value == "sold"


def test_a_run_that_the_defaults_won_shows_them_and_still_takes_a_trial(open_app, runtime, plain):
    run = run_file(tuning_log(table(), TuningSettings("svr", budget=2, ranges={"C": (1e-6, 1e-5)})))
    app = open_app("tune", tuning=runtime.import_run(run, LOCAL_OWNER))
    assert "SVR()" in app.code[0].value and "keeps those" in plain(app.warning)
    assert 1e-6 <= control(on_tab(app, "Trials").main.number_input, "`C`").value <= 1e-5


def test_it_opens_without_importing_the_models(open_app, monkeypatch):
    monkeypatch.setattr("boems_core.lab.tune.regressors.import_module", pytest.fail)
    assert not open_app("tune").exception
