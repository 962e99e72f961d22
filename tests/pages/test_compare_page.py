from dataclasses import replace

import pytest
from apptests import after_jobs, charts_by_tab, control, on_page, run_file
from examples import houses, seasonal, table

from boems_core.runs.comparing.comparison import comparison_log, comparison_settings
from boems_core.runs.log import LOCAL_OWNER
from boems_core.runs.storage.run_file import from_bytes, to_bytes
from boems_core.search.settings import SearchSettings

SMALL = {"strategies": "cks,random", "seeds": "1", "budget": "2", "holdout": "0"}


@pytest.fixture(scope="module")
def race():
    settings = comparison_settings(["auto", "random"], SearchSettings(budget=3, holdout=0.1), 2, 2)
    return run_file(comparison_log([replace(seasonal(30), name="mine"), table(30)], settings))


def started(app, runtime):
    after_jobs(control(app.button, "Start").click().run())
    return runtime.view_run(runtime.list_runs(LOCAL_OWNER)[0].id).log


def test_it_draws_each_tab_and_its_sidebar_is_the_races_own(open_app, runtime, race, plain):
    app = open_app("compare", comparison=runtime.import_run(race, LOCAL_OWNER))
    assert charts_by_tab(app) == {"Results": 2, "Winners": 6, "How they searched": 5} and not app.warning
    assert "Seeds: 2, now 5" in plain(control(app.number_input, "Seeds").set_value(5).run().warning)


def test_starting_again_races_the_same_own_data_and_no_sample(open_app, runtime, race):
    app = open_app("compare", comparison=runtime.import_run(race, LOCAL_OWNER), **SMALL)
    for _ in range(2):
        log = started(app, runtime)
        assert [dataset.name for dataset in log.datasets] == ["mine", "data"] and log.settings.budget == 2


def test_an_upload_stays_itself_when_another_page_shows_a_sample(open_app, runtime, plain):
    app = open_app("compare", samples="", **SMALL)
    app.file_uploader[0].set_value([("houses.csv", houses().encode(), "text/csv")]).run()
    on_page(on_page(app, "tune"), "compare")
    assert [(dataset.name, dataset.target) for dataset in started(app, runtime).datasets] == [("houses", "price")]
    assert "Data: houses, now none" in plain(control(app.multiselect, "In use").set_value([]).run().warning)


def test_a_file_that_cannot_be_read_holds_up_the_start(open_app):
    app = open_app("compare")
    app.file_uploader[0].set_value([("empty.csv", b"", "text/csv")]).run()
    assert app.error and control(app.button, "Start").disabled


def test_a_stopped_race_says_so_beside_its_tables(open_app, runtime, race, plain):
    log = from_bytes(race, "race")
    app = open_app("compare", comparison=runtime.import_run(to_bytes(replace(log, records=log.records[:-2])), "local"))
    assert "unfinished" in plain(app.warning) and app.dataframe[1].value["verdict"].str.startswith("unfinished").all()


def test_seconds_alone_are_a_race_against_the_clock_which_can_go_on(open_app, runtime):
    app = open_app("compare", samples="nile", strategies="cks", seeds="1", holdout="0")
    log = started(control(app.number_input, "Seconds").set_value(0.1).run(), runtime)
    assert (log.settings.seconds, log.settings.budget) == (0.1, 5000) and not app.warning
    after_jobs(control(app.button, "Go on").click().run())
    assert control(app.number_input, "Seconds").value == 0.2 and not app.warning
