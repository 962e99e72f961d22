"""Every page and tab, run without a browser."""

import pytest
from apptests import after_jobs, charts, charts_by_tab, control, on_tab, stored
from examples import seasonal, table

from boems_core.runs.log import LOCAL_OWNER
from boems_core.runs.storage.searches import search_log
from boems_core.search.settings import SearchSettings
from boems_core.ui.runtime import runtime


@pytest.mark.parametrize("data", [seasonal(), table()], ids=["series", "table"])
def test_explore_draws_each_tab(open_app, data):
    app = open_app("explore", run=stored(search_log(data, SearchSettings(budget=5, holdout=0.2))))
    found = charts_by_tab(app)
    assert found["Explanation"] > found["Downloads"] == found["Checks"] - (4 if data.is_series else 2)


def test_a_backtest_reports_beside_the_baselines(open_app):
    app = open_app("explore", run=stored(search_log(seasonal(), SearchSettings(budget=2))))
    control(on_tab(app, "Test").button, "Run the backtest").click().run()
    assert after_jobs(app).dataframe[0].value["method"].tolist()[:2] == ["BOEMS", "Naive (last value)"]


def test_a_bad_file_gets_a_message_and_changes_no_setting(open_app, plain):
    app = open_app("explore", source="Upload")
    control(app.number_input, "Evaluations").set_value(7)
    app.run().file_uploader[0].set_value(("empty.csv", b"", "text/csv")).run()
    assert "empty" in plain(app.error) and control(app.button, "Start").disabled
    assert control(app.number_input, "Evaluations").value == 7
    assert not runtime().list_runs(LOCAL_OWNER)


def test_an_open_question_about_a_file_is_one_click_to_answer(open_app, plain):
    app = open_app("explore", source="Paste")
    cells = "\n".join(f"{i * 5 % 11 + 1}/{i * 7 % 12 + 1}/2020\t{i * i}" for i in range(10))
    control(app.run().text_area, "Cells").set_value(cells).run()
    assert "Order of dates" in plain(app.warning)
    control(app.button, "Day first").click().run()
    assert not app.warning and not control(app.button, "Start").disabled


def test_learn_steps_through_a_real_search(open_app, plain):
    app = open_app("learn", dataset="yes", sample="nile", tab="Inside the search")
    after_jobs(control(app.button, "Run the search").click().run())
    control(app.button, "Next").click()
    assert charts(app.run()) >= 4 and "The surrogate expected" in plain(app.markdown)


def test_learn_opens_a_kept_search_of_any_strategy(open_app, plain):
    run_id = stored(search_log(seasonal(), SearchSettings("cks", "SE LIN", budget=3)))
    app = open_app("learn", tab="Inside the search")
    control(app.selectbox, "Or open a kept search").set_value(run_id).run()
    control(app.button, "Next").click().run()
    assert charts(app) == 3 and "by the move “neighbour”" in plain(app.markdown) and not app.warning
    assert "Strategy: cks, now gpb" in plain(control(app.selectbox, "Strategy").set_value("gpb").run().warning)


def test_runs_are_overlaid_and_deleted(open_app):
    ids = [stored(search_log(seasonal(), SearchSettings(strategy, budget=2))) for strategy in ("cks", "boems")]
    app = open_app("runs")
    assert charts(app.multiselect[0].set_value(ids).run()) == 1
    app.button(f"really_{ids[0]}").click().run()
    assert [run.id for run in runtime().list_runs(LOCAL_OWNER)] == ids[1:] and charts(app) == 0


def test_a_link_to_no_run_says_so(open_app, plain):
    app = open_app("explore", run="nonesuch")
    assert plain(app.error) == "That is not the id of a run. Check that the link is complete."
    assert "run" not in app.query_params and not control(app.button, "Start").disabled and not app.run().error


def test_a_refusal_leaves_the_page_usable(open_app, plain):
    app = open_app("explore")
    control(app.text_input, "Starting kernel").set_value("SE + FOO").run()
    control(app.button, "Start").click().run()
    assert "FOO" in plain(app.error) and not app.exception
    assert control(app.text_input, "Starting kernel").value == "SE + FOO"
    runs = open_app("runs").file_uploader[0].set_value(("data.csv", b"x,y\n", "text/csv")).run()
    assert "not a run file" in plain(runs.error) and runs.file_uploader


def test_a_search_that_ran_out_of_models_is_done_and_says_so(open_app, plain):
    run_id = stored(search_log(seasonal(), SearchSettings("cks", "SE", max_size=1)))
    assert runtime().list_runs(LOCAL_OWNER)[0].state == "done"
    assert "tried every model" in plain(open_app("explore", run=run_id).caption)


def test_start_uses_a_value_that_was_typed_just_before_the_click(open_app):
    app = open_app("explore")
    control(app.number_input, "Evaluations").set_value(2)
    after_jobs(control(app.button, "Start").click().run())
    assert [run.total for run in runtime().list_runs(LOCAL_OWNER)] == [2]
