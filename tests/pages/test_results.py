"""Figures and downloads belong to the settings on the screen, or say that they don't."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from apptests import after_jobs, charts, control, on_tab, read_csv, run_file, stored
from examples import seasonal, table

from boems_core.lab.teaching.canvas import Canvas, points_text
from boems_core.runs.storage.searches import search_log
from boems_core.search.settings import SearchSettings


def shops(further=False):
    rows = [
        f"{2020 + i // 12}-{i % 12 + 1:02},{shop},{f'{i * 7 % 5 + 1.5},' * further}{level * (9 + i + i * 7 % 5):.0f}"
        for shop, level in (("North", 4000), ("South", 9))
        for i in range(24)
    ]
    return "\n".join([f"month,shop,{'price,' * further}sales", *rows])


def figure(app, key):
    chart = next(one for one in app.get("bidi_component") if one.proto.id.endswith(f"-{key}"))
    return json.loads(json.loads(chart.proto.json)["figure"])


def test_downloads_follow_the_band_and_the_median_and_name_the_band(open_app, downloads):
    app = open_app("explore", run=stored(search_log(seasonal(), SearchSettings(budget=3))), tab="Forecast", steps="5")
    usual = read_csv(downloads["Download the forecast"][1]())
    control(app.number_input, "Band (%)").set_value(50.0)
    control(app.toggle, "Median").set_value(True).run()
    shown = app.dataframe[0].value
    on_tab(app, "Downloads")
    given = read_csv(downloads["Forecast"][1]())
    assert list(given) == ["year", "median", "lower", "upper", "band (%)"] and set(given["band (%)"]) == {50}
    assert np.allclose(given["upper"], shown["upper"]) and (given["upper"] < usual["upper"]).all()
    assert "50% band" in downloads["Report"][1]()


def test_a_replay_is_announced_wherever_it_reaches(open_app, downloads, plain):
    run_id = stored(search_log(seasonal(), SearchSettings("cks", budget=8, holdout=0.2)))
    app = open_app("explore", run=run_id, tab="Test")
    whole = app.dataframe[0].value["RMSE"][0]
    assert not app.info
    control(on_tab(app, "All models").slider, "Replay the search").set_value(1).run()
    early = on_tab(app, "Test").dataframe[0].value["RMSE"][0]
    assert early != whole and "after 1 of the 8" in plain(app.info)
    on_tab(app, "Downloads")
    name, content = downloads["Hold-out errors"]
    assert "after-1" in name and read_csv(content())["RMSE"][0] == pytest.approx(early)
    assert "after 1 of the 8" in downloads["Report"][1]()
    assert not control(app.button, "Show the best of all").click().run().info


def test_a_backtest_reaches_the_report_and_says_when_it_is_out_of_date(open_app, downloads, plain):
    run_id = stored(search_log(seasonal(), SearchSettings(budget=2, holdout=0.1)))
    app = open_app("explore", run=run_id, tab="Test", origins="2")
    after_jobs(control(app.button, "Run the backtest").click().run())
    assert "Out of date" not in plain(app.warning)
    assert "Origins: 2, now 3" in plain(control(app.number_input, "Origins").set_value(3).run().warning)
    assert "Origins: 2, now 3" in plain(on_tab(app, "Downloads").warning)
    assert len(read_csv(downloads["Backtest by origin"][1]())) == 2
    assert re.findall("<h2>(On held-out rows|Rolling backtest)", downloads["Report"][1]())[1:] == ["Rolling backtest"]


def test_components_reach_as_far_as_the_fit_under_a_holdout(open_app):
    app = open_app("explore", run=stored(search_log(seasonal(), SearchSettings(budget=3, holdout=0.3))))
    assert figure(app, "component_0")["data"][0]["x"] == figure(app, "fit")["data"][0]["x"]


def test_a_warning_about_the_data_reaches_the_page_and_the_report(open_app, downloads, plain):
    run_id = stored(search_log(replace(seasonal(), warnings=("Try --where.",)), SearchSettings(budget=1)))
    assert "Try “Keep rows with”" in plain(open_app("explore", run=run_id, tab="Downloads").warning)
    assert 'class="warning">Try “Keep rows with”' in downloads["Report"][1]()


def test_at_my_inputs_keeps_ids_and_needs_only_what_the_model_uses(open_app, downloads, plain):
    run_id = stored(search_log(table(), SearchSettings("random", budget=1, start="SE_1*CAT_4")))
    app = open_app("explore", run=run_id, tab="Forecast")

    def predict_at(text):
        return control(app.file_uploader, "Inputs to predict at").set_value(("at.csv", text, "text/csv")).run()

    assert charts(predict_at(b"id,heat,site\nA7,1,north\nB2,0,south\nAverage,0.5,north"))
    given = read_csv(downloads["Download the forecast"][1]())
    assert list(given["id"]) == ["A7", "B2", "Average"] and "idle" not in given
    assert "'site'" in plain(predict_at(b"heat,site\n1,north\n0,west").warning)


def test_the_duel_stays_when_a_point_is_added(open_app, plain):
    x = np.linspace(0.2, 9.8, 14)
    points = points_text(Canvas.drawn(zip(x, np.sin(2 * x), strict=True)))
    app = after_jobs(control(open_app("learn", points=points).button, "Beat the search").click().run())
    assert len(set(re.findall("[Ll]og evidence|Log marginal likelihood", plain(app.markdown)))) == 2
    later = open_app("learn", **app.query_params | {"points": points + "_5_3"})
    assert "Observations: 14, now 15" in plain(later.warning) and charts(later) == charts(app)


def test_a_run_downloads_under_its_new_name(open_app, runtime, downloads):
    run_id = stored(search_log(seasonal(), SearchSettings(budget=2)))
    runtime.rename_run(run_id, "local", "Spring plan")
    open_app("explore", run=run_id, tab="Downloads")
    assert all(name.startswith("Spring-plan") for name, _ in downloads.values()) and len(downloads) > 4


def test_a_run_file_that_is_cut_off_says_so_on_both_pages(open_app, plain):
    content = run_file(search_log(seasonal(), SearchSettings(budget=3)))[:-40]
    app = open_app("runs").file_uploader[0].set_value(("run.jsonl", content, "text/plain")).run()
    assert "cut off" in plain(app.warning)
    assert "cut off" in plain(control(app.button, "Open").click().run().warning)
